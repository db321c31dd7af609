"""Who may see and change which photos. Every other part of this package asks here."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager

from indexer.access.records import MAX_ID, Photo
from indexer.catalog import Connection, facts, visible, words
from indexer.catalog.details import PhotoDetails
from indexer.catalog.photos import StoredPhoto
from indexer.errors import Forbidden, NotFound
from indexer.library import Library
from tagger.ranking import Ranking


class Viewing:
    """A library as one person sees it. The viewer None is the operator, who owns everything."""

    def __init__(self, library: Library, viewer: str | None) -> None:
        self.library, self.viewer = library, viewer
        self.catalog = library.catalog

    def owns(self, owner: str) -> bool:
        """Whether the viewer has this owner's rights."""
        return self.viewer in (None, owner)

    def acting_owner(self, connection: Connection) -> str:
        """Whose photos the viewer's uploads become."""
        return facts.get(connection, "default_owner") if self.viewer is None else self.viewer

    def writing(self, ids: Collection[int] | None = None) -> AbstractContextManager[Connection]:
        """For the viewer's photos. The operator's are everyone's, unless `ids` names them."""
        if self.viewer is not None:
            return self.catalog.writing([self.viewer])
        if ids is None:
            return self.catalog.writing()
        return self.catalog.writing_for(
            lambda connection: {row.owner for row in self.rows(connection, ids).values()}
        )

    def hidden_tags(
        self, connection: Connection, rows: Iterable[StoredPhoto], lists: Mapping[int, Ranking]
    ) -> dict[int, frozenset[str]]:
        """For each of these photos, the tags of its list that the viewer must not learn of."""
        owners = {row.id: row.owner for row in rows}
        foreign = {id: lists[id] for id in lists if not self.owns(owners[id])}
        return dict.fromkeys(owners, frozenset[str]()) | words.private_tags(connection, foreign)

    def details_seen(self, row: StoredPhoto, details: PhotoDetails) -> PhotoDetails:
        return details if self.owns(row.owner) else details.for_others()

    def rows(self, connection: Connection, ids: Iterable[int]) -> dict[int, StoredPhoto]:
        storable = (id for id in ids if 0 < id <= MAX_ID)
        return visible.load_photos(connection, self.viewer, storable)

    def row(self, connection: Connection, id: int) -> StoredPhoto:
        if row := self.rows(connection, [id]).get(id):
            return row
        raise NotFound(f"There is no photo {id}.")

    def own_rows(self, connection: Connection, ids: Collection[int]) -> list[StoredPhoto]:
        """Raises unless the viewer may change every one of these photos."""
        rows = self.rows(connection, ids)
        for id in ids:
            if id not in rows:
                raise NotFound(f"There is no photo {id}.")
            if not self.owns(rows[id].owner):
                raise Forbidden(f"Only its owner can change photo {id}.")
        return list(rows.values())

    def record(self, row: StoredPhoto) -> Photo:
        return Photo(
            id=row.id,
            name=row.name,
            path=self.library.files.locate(row.path),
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
            missing=row.standing == "missing",
            item=row.item,
        )
