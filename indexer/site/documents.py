"""An item as its site gets it: in an answer, in an event, and in the site's own document."""

import hmac
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from indexer.access.browsing import Browser
from indexer.access.records import Tag
from indexer.catalog import Connection, changes, photos, rankings, words
from indexer.catalog.changes import Change
from indexer.library import Library
from indexer.names import name_key
from indexer.search.elastic import Json
from indexer.search.elastic.documents import ranked_fields
from tagger.ranking import Ranking

# The one object of a site's document that is Tagrank's.
OBJECT = "tagrank"


class Report(NamedTuple):
    change: Change
    tags: Sequence[Json]
    # None for a deleted item.
    fields: Json | None

    def to_json(self) -> Json:
        about = {name: getattr(self.change, name) for name in ("id", "version", "state", "cause")}
        return about | {"tags": self.tags, "fields": self.fields}


def report(library: Library, ids: Collection[str], *, with_tags: bool = True) -> list[Report]:
    """Of those of these ids that the site ever named, as they are now."""
    with library.catalog.reading() as connection:
        known = changes.load(connection, ids).values()
        living = {
            each.photo_id: each for each in known if each.photo_id and each.state != "deleted"
        }
        fields = _fields(library, connection, living)
        tags = _tags(library, connection, living) if with_tags else {}
    return [Report(each, tags.get(each.id, []), fields.get(each.id)) for each in known]


def tag_to_json(tag: Tag) -> Json:
    return {name: getattr(tag, name) for name in ("name", "confidence", "source", "confident")}


def owner_mark(library: Library, owner: str) -> str:
    """Stands for an owner in the site's index, without naming them."""
    text = f"owner {name_key(owner)}".encode()
    return hmac.new(library.secret.encode(), text, "sha256").hexdigest()[:24]


def _fields(library: Library, connection: Connection, living: dict[int, Change]) -> dict[str, Json]:
    rows, stored = photos.load(connection, living), rankings.load(connection, living)
    lists = {id: _valid(stored.get(id, rankings.EMPTY), living[id]) for id in living}
    private = words.private_tags(connection, {id: lists[id] for id in lists if rows[id].shared})
    found = {}
    for id, ranking in lists.items():
        hidden = private.get(id, frozenset())
        shown = [tag.key for tag in ranking.tags if tag.confident and tag.key not in hidden]
        fields = ranked_fields(ranking) | {"tags": shown}
        if hidden:
            fields |= {"private": sorted(hidden), "owner": owner_mark(library, rows[id].owner)}
        found[living[id].id] = fields
    return found


def _tags(
    library: Library, connection: Connection, living: dict[int, Change]
) -> dict[str, list[Json]]:
    rows = list(photos.load(connection, living).values())
    return {
        living[each.photo.id].id: [
            tag_to_json(tag)
            for tag in each.tags
            if tag.source == "owner" or living[each.photo.id].state != "failed"
        ]
        for each in Browser(library, None).tagged(connection, rows)
    }


def _valid(ranking: Ranking, change: Change) -> Ranking:
    """What was inferred for an item that failed is about the picture that it had before."""
    if change.state != "failed":
        return ranking
    return replace(rankings.EMPTY, tags=[tag for tag in ranking.tags if tag.source == "owner"])
