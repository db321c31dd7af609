"""Plain BM25 over each photo's confident tags, with the job that the engines have.

Both return the top 50 that a viewer may see with the exact total, and on request the same facets.
"""

import json
import sqlite3

from indexer.search.elastic.server import WRITE_SECONDS


def _confident(photo):
    return [tag.key for tag in photo.ranking.tags if tag.confident]


class Fts5:
    _RESULTS = """FROM words JOIN photos ON photos.id = words.rowid
                  WHERE words MATCH ? AND (shared OR owner = ?)"""

    def __init__(self, path):
        self.db = sqlite3.connect(path)
        self.db.executescript("""
            CREATE TABLE IF NOT EXISTS photos (id INTEGER PRIMARY KEY, owner, shared, year, tags);
            CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(tags);
        """)

    def write(self, photos):
        with self.db:
            for photo in photos:
                tags = _confident(photo)
                row = photo.id, photo.owner, photo.shared, photo.taken.year, json.dumps(tags)
                self.db.execute("REPLACE INTO photos VALUES (?, ?, ?, ?, ?)", row)
                words = photo.id, " ".join(tags)
                self.db.execute("REPLACE INTO words (rowid, tags) VALUES (?, ?)", words)

    def search(self, tags, viewer, facets):
        selects = [
            f"SELECT id {self._RESULTS} ORDER BY bm25(words) LIMIT 50",
            f"SELECT count(*) {self._RESULTS}",
        ]
        if facets:
            selects += [
                f"SELECT year, count(*) {self._RESULTS} GROUP BY year",
                f"""SELECT value, count(*) FROM (SELECT photos.tags {self._RESULTS}),
                    json_each(tags) GROUP BY value ORDER BY 2 DESC LIMIT 20""",
            ]
        answers = [self.db.execute(each, [" ".join(tags), viewer]).fetchall() for each in selects]
        return answers[1][0][0]

    def count(self):
        return self.db.execute("SELECT count(*) FROM photos").fetchone()[0]

    def drop(self):
        self.db.close()


class ServerBm25:
    def __init__(self, server, index):
        self.server, self.index = server, index
        if not server.call("GET", f"/{index}?ignore_unavailable=true"):
            kinds = {"words": "text", "tags": "keyword", "owner": "keyword", "shared": "boolean"}
            fields = {name: {"type": kind} for name, kind in (kinds | {"year": "short"}).items()}
            server.call("PUT", f"/{index}", {"mappings": {"properties": fields}}, WRITE_SECONDS)

    def write(self, photos):
        lines = []
        for photo in photos:
            tags = _confident(photo)
            fields = {"owner": photo.owner, "shared": photo.shared, "year": photo.taken.year}
            lines += [
                {"index": {"_id": photo.id}},
                fields | {"words": " ".join(tags), "tags": tags},
            ]
        body = "".join(json.dumps(line) + "\n" for line in lines).encode()
        assert not self.server.call("POST", f"/{self.index}/_bulk", body, WRITE_SECONDS)["errors"]

    def search(self, tags, viewer, facets):
        words = {"match": {"words": {"query": " ".join(tags), "operator": "and"}}}
        visible = {"bool": {"should": [{"term": {"shared": True}}, {"term": {"owner": viewer}}]}}
        query = {"bool": {"must": words, "filter": visible}}
        body = {"query": query, "size": 50, "track_total_hits": True, "stored_fields": "_none_"}
        if facets:
            body["aggs"] = {
                "tags": {"terms": {"field": "tags", "size": 20}},
                "years": {"terms": {"field": "year", "size": 100}},
            }
        return self.server.call("POST", f"/{self.index}/_search", body)["hits"]["total"]["value"]

    def count(self):
        self.server.call("POST", f"/{self.index}/_refresh", seconds=WRITE_SECONDS)
        return self.server.call("GET", f"/{self.index}/_count")["count"]

    def drop(self):
        self.server.call("DELETE", f"/{self.index}")
