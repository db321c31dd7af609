"""A small photo site with its own uploads, ids and index. It imports nothing of Tagrank's."""

import os
import time
import uuid

import fsspec
import requests
from celery import Celery
from flask import Flask, abort, redirect, render_template, request, send_file, url_for

FILES = os.environ["SITE_FILES"].rstrip("/")
INDEX = os.environ["SITE_INDEX"]
TAGRANK = os.environ["SITE_TAGRANK"] + "/api/v1"
AUTHORIZATION = {"Authorization": f"Bearer {os.environ['SITE_TAGRANK_TOKEN']}"}
FIELDS = {
    "owner": {"type": "keyword"},
    "title": {"type": "text"},
    "place": {"type": "text"},
    "typed": {"type": "keyword"},
}
MOST_WORDS = 8

app = Flask(__name__)
app.config["MAX_CONTENT_LENGTH"] = 50 * 2**20
celery = Celery(broker=os.environ["SITE_BROKER_URL"])


@app.cli.command()
def create_index():
    """Only the site's own fields. Tagrank adds the mapping of its object."""
    ask_index("PUT", "", {"mappings": {"dynamic": "strict", "properties": FIELDS}})


@app.post("/photos")
def upload():
    id = uuid.uuid4()
    photo = {name: request.form[name] for name in ("owner", "title", "place")} | typed_tags()
    with fsspec.open(f"{FILES}/{id}", "wb") as original:
        request.files["photo"].save(original)
    ask_index("PUT", f"/_doc/{id}?refresh=true", photo)
    announce(id, photo)
    return redirect(url_for("search"), 303)


@app.post("/photos/<uuid:id>/tags")
def retag(id):
    # A partial update, which leaves Tagrank's object where it is.
    answer = ask_index("POST", f"/_update/{id}?refresh=true&_source=true", {"doc": typed_tags()})
    announce(id, answer["get"]["_source"])
    return redirect(url_for("search"), 303)


@app.post("/photos/<uuid:id>/delete")
def delete(id):
    tell_tagrank("tagrank.delete", id)
    ask_index("DELETE", f"/_doc/{id}?refresh=true")
    fsspec.open(f"{FILES}/{id}").fs.rm_file(f"{FILES}/{id}")
    return redirect(url_for("search"), 303)


@app.get("/photos/<uuid:id>")
def picture(id):
    ask_index("GET", f"/_doc/{id}?_source=false")
    return send_file(fsspec.open(f"{FILES}/{id}").open(), "image/jpeg")


@app.get("/")
def search():
    words = request.args.get("q", "").split()[:MOST_WORDS]
    body = {
        "query": {"bool": {"must": [anywhere(word) for word in words]}},
        "aggs": {"tags": {"terms": {"field": "tagrank.tags"}}},
        "size": 50,
    }
    answer = ask_index("POST", "/_search", body)
    facets = answer["aggregations"]["tags"]["buckets"]
    return render_template("search.html", words=words, hits=answer["hits"]["hits"], facets=facets)


def anywhere(word):
    """A word may be a tag, or stand in the title or the place."""
    clauses = [{"multi_match": {"query": word, "fields": ["title", "place"]}}]
    try:
        answer = requests.get(f"{TAGRANK}/query", {"q": word}, headers=AUTHORIZATION, timeout=5)
        answer.raise_for_status()
        clauses.append(answer.json()["query"])
    except requests.RequestException as error:
        app.logger.warning("Searching without tags: %s", error)
    return {"bool": {"should": clauses}}


def announce(id, photo):
    fields = {"owner": photo["owner"], "title": photo["title"], "tags": photo["typed"]}
    tell_tagrank("tagrank.put", id, source=f"{FILES}/{id}", **fields)


def tell_tagrank(task, id, **fields):
    version = time.time_ns() // 1000
    celery.send_task(task, queue="tagrank", kwargs={"id": str(id), "version": version, **fields})


def typed_tags():
    return {"typed": [tag.strip() for tag in request.form["tags"].split(",") if tag.strip()]}


def ask_index(method, path, body=None):
    answer = requests.request(method, INDEX + path, json=body, timeout=30)
    if answer.status_code == 404:
        abort(404)
    answer.raise_for_status()
    return answer.json()
