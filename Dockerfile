FROM python:3.12-slim

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt '/source[site,raw]' \
    && useradd --uid 1000 --create-home tagrank \
    && install --directory --owner tagrank /library /cache

USER tagrank
ENV TAGRANK_LIBRARY=/library TAGRANK_CACHE=/cache HF_HOME=/cache/huggingface
VOLUME /library /cache
EXPOSE 8000

ENTRYPOINT ["tagrank"]
CMD ["serve", "--host", "0.0.0.0"]
