"""Who may see and change which photos. Every other part of this package asks here."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from sqlalchemy import ColumnElement, Connection, select, true

from indexer.access.records import MAX_ID, Photo
from indexer.catalog import facts, words
from indexer.catalog.consent import BATCH_SEEN_BY_ALL, SEEN_BY_ALL, SHARED
from indexer.catalog.sql import AnyRow, AnySelect, select_among
from indexer.catalog.tables import batches, photos
from indexer.errors import Forbidden, NotFound
from indexer.library import Library
from tagger.ranking import Ranking


class Viewing:
    """A library as one person sees it. The viewer None is the operator, who owns everything."""

    def __init__(self, library: Library, viewer: str | None) -> None:
        self.library, self.viewer = library, viewer
        self.catalog = library.catalog

    def owns(self, owner: ColumnElement[Any]) -> ColumnElement[bool]:
        return true() if self.viewer is None else owner == self.viewer

    def sees_batch(self) -> ColumnElement[bool]:
        return self.owns(batches.c.owner) | BATCH_SEEN_BY_ALL

    def acting_owner(self, connection: Connection) -> str:
        """Whose photos the viewer's uploads become."""
        return facts.get(connection, "default_owner") if self.viewer is None else self.viewer

    def visible_photos(self) -> AnySelect:
        """Their own in any state, and the listed ones that others have shared."""
        own = self.owns(photos.c.owner) & (photos.c.standing != "reference")
        return select(photos, SHARED.label("shared")).where(own | SEEN_BY_ALL)

    def hidden_tags(
        self, connection: Connection, rows: Iterable[AnyRow], lists: Mapping[int, Ranking]
    ) -> dict[int, frozenset[str]]:
        """For each of these photos, the tags of its list that the viewer must not learn of."""
        owners = {row.id: row.owner for row in rows}
        foreign = {id: lists[id] for id in lists if self.viewer not in (None, owners[id])}
        return dict.fromkeys(owners, frozenset[str]()) | words.private_tags(connection, foreign)

    def rows(self, connection: Connection, ids: Iterable[int]) -> dict[int, AnyRow]:
        storable = (id for id in ids if 0 < id <= MAX_ID)
        found = select_among(connection, self.visible_photos(), photos.c.id, storable)
        return {row.id: row for row in found}

    def row(self, connection: Connection, id: int) -> AnyRow:
        if row := self.rows(connection, [id]).get(id):
            return row
        raise NotFound(f"There is no photo {id}.")

    def own_rows(self, connection: Connection, ids: Collection[int]) -> list[AnyRow]:
        """Raises unless the viewer may change every one of these photos."""
        rows = self.rows(connection, ids)
        for id in ids:
            if id not in rows:
                raise NotFound(f"There is no photo {id}.")
            if self.viewer not in (None, rows[id].owner):
                raise Forbidden(f"Only its owner can change photo {id}.")
        return list(rows.values())

    def record(self, row: AnyRow) -> Photo:
        return Photo(
            id=row.id,
            name=row.name,
            path=self.library.locate(row.path),
            media_type=row.media_type,
            owner=row.owner,
            taken=row.taken,
            width=row.width,
            height=row.height,
            batch=row.batch_id,
            shared=row.shared,
            trashed=row.standing == "trashed",
            uploaded=not row.path.is_absolute(),
            damage=row.damage,
        )
