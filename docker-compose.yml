# A whole site on one machine. docs/operations.md says how to start it.
name: tagrank

x-tagrank: &tagrank
  build: .
  restart: unless-stopped
  init: true
  # Any setting can go into .env, apart from those below, which tie the services together.
  env_file:
    - { path: .env, required: false }
  environment:
    TAGRANK_LIBRARY: /library
    TAGRANK_CACHE: /cache
    HF_HOME: /cache/huggingface
    TAGRANK_DATABASE_URL: postgresql://tagrank@postgres/tagrank
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD=... into .env}
    TAGRANK_BROKER_URL: redis://redis/0
    TAGRANK_SEARCH_URL: http://elasticsearch:9200
    TAGRANK_SEARCH_INDEX: ${TAGRANK_SEARCH_INDEX:-tagrank}
    TAGRANK_LOG_FORMAT: ${TAGRANK_LOG_FORMAT:-json}
    # The first account is made in the browser, with a code from the web service's log.
    TAGRANK_SETUP: "1"
  group_add:
    - ${PHOTOS_GROUP:-1000}
  volumes:
    - library:/library
    - cache:/cache
    - ${PHOTOS:-photos}:/photos:ro
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
    elasticsearch: { condition: service_healthy }

services:
  web:
    <<: *tagrank
    command: [serve, /photos, --host, 0.0.0.0]
    ports:
      - ${PORT:-8000}:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        # Past any HTTP_PROXY in .env.
        - >-
          from urllib.request import ProxyHandler, build_opener;
          build_opener(ProxyHandler({})).open("http://127.0.0.1:8000/healthz")
      interval: 15s
      start_period: 30s

  worker:
    <<: *tagrank
    command: [worker]
    stop_grace_period: 1m
    healthcheck:
      test: [CMD, tagrank, doctor, --quick]
      interval: 1m
      start_period: 30s

  postgres:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tagrank
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tagrank]
      interval: 5s
      start_period: 30s

  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  elasticsearch:
    image: elasticsearch:8.18.0
    restart: unless-stopped
    environment:
      discovery.type: single-node
      # Only the other services can reach it.
      xpack.security.enabled: "false"
      # By default it takes no new index on a disk that is 90% full, however much is free.
      cluster.routing.allocation.disk.watermark.low: 2gb
      cluster.routing.allocation.disk.watermark.high: 1gb
      cluster.routing.allocation.disk.watermark.flood_stage: 500mb
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    volumes:
      - elasticsearch:/usr/share/elasticsearch/data
    healthcheck:
      # Not its colour: Tagrank must start beside an index that has no place, to say why.
      test: [CMD, curl, --fail, --silent, "127.0.0.1:9200/_cluster/health"]
      interval: 10s
      start_period: 2m

volumes:
  library:
  cache:
  photos:
  postgres:
  redis:
  elasticsearch:
