"""What people asked for, and how far each edit has come.

An edit is recorded whole, with a backlog of the photos that it has yet to reach. A photo's edits
are always carried out in the order in which they were made, so one that is under way gives the
same result as if it had been done at once.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple, NotRequired, TypedDict

from more_itertools import map_reduce
from sqlalchemy import ColumnElement, Connection, Select, Table, bindparam, func, literal, select

from indexer.catalog.clock import Now
from indexer.catalog.sql import AnySelect, conflicting_insert, delete_unlocked
from indexer.catalog.tables import backlog, edits, photos, replacements
from indexer.catalog.verdicts import Verdict, Verdicts

_UNDO_SECONDS = 7 * 24 * 3600

Kind = Literal["tag", "rename", "undo", "trash", "restore", "erase", "choose"]
# Their ids, or a query for them. A query's never leave the database, so any number is quick.
Photos = Collection[int] | AnySelect


class Action(TypedDict):
    kind: Kind
    # The tags that it may change. A rename has the old one, then the new.
    keys: list[str]
    verdicts: NotRequired[list[Verdict]]  # of a "tag", one for each key
    name: NotRequired[str]  # of a "rename", the new one as it was typed
    rejections: NotRequired[int]  # of a "rename", how many photos so far had rejected the tag
    edit: NotRequired[int]  # of an "undo"


class Recorded(NamedTuple):
    id: int
    action: Action
    undone_by: int | None


class Due(NamedTuple):
    edit_id: int
    action: Action
    ids: list[int]


_record = edits.insert().values(made=Now()).returning(edits.c.id)
_take = backlog.delete().where(backlog.c.photo_id.in_(bindparam("ids"))).returning(backlog)
_note = replacements.insert()


def record(connection: Connection, editor: str | None, action: Action, *chosen: Photos) -> int:
    edit_id: int = connection.execute(_record, {"editor": editor, "action": action}).scalar_one()
    for ids in chosen:
        insert = conflicting_insert(connection, backlog).on_conflict_do_nothing()
        if isinstance(ids, Select):
            rows = ids.add_columns(literal(edit_id))
            connection.execute(insert.from_select(["photo_id", "edit_id"], rows))
        elif ids:
            connection.execute(insert, [{"edit_id": edit_id, "photo_id": id} for id in ids])
    return edit_id


def record_undo(connection: Connection, editor: str | None, edit: Recorded) -> int:
    action = Action(kind="undo", keys=edit.action["keys"], edit=edit.id)
    reached, owed = _photos_of(replacements, edit.id), _photos_of(backlog, edit.id)
    id = record(connection, editor, action, reached, owed)
    connection.execute(edits.update().filter_by(id=edit.id).values(undone_by=id))
    return id


def find(connection: Connection, edit_id: int, editor: str | None) -> Recorded | None:
    """An edit of tags. The editor None is the operator, who finds everyone's."""
    query = select(*edits.c[Recorded._fields]).filter_by(id=edit_id).where(~_is_expired())
    edit = connection.execute(query if editor is None else query.filter_by(editor=editor)).first()
    return Recorded._make(edit) if edit and edit.action["kind"] in ("tag", "rename") else None


def count_pending(connection: Connection, edit_id: int) -> int:
    return _count(connection, backlog, edit_id)


def count_photos(connection: Connection, edit_id: int, action: Action | None) -> int:
    """Those whose tags it changed, and those that it has yet to reach."""
    changed = _count(connection, replacements, edit_id) + count_pending(connection, edit_id)
    return changed - (action.get("rejections", 0) if action else 0)


def action_of(connection: Connection, edit_id: int) -> Action | None:
    return connection.scalar(select(edits.c.action).filter_by(id=edit_id))


def next_photos(connection: Connection, edit_id: int, most: int) -> Sequence[int]:
    newest_first = _photos_of(backlog, edit_id).order_by(backlog.c.photo_id.desc())
    return connection.scalars(newest_first.limit(most)).all()


def unsettled(connection: Connection, key: str) -> AnySelect:
    """The photos on which an edit under way may yet change this tag."""
    busy = connection.execute(select(edits.c.id, edits.c.action).where(_busy(edits.c.id)))
    related = [id for id, action in busy if key in action["keys"]]
    return select(backlog.c.photo_id).where(backlog.c.edit_id.in_(related))


def being_erased(connection: Connection, ids: Collection[int]) -> set[int]:
    owed = select(backlog.c.photo_id, edits.c.action).join(edits, edits.c.id == backlog.c.edit_id)
    trashed = select(photos.c.id).where(photos.c.id.in_(ids), photos.c.standing == "trashed")
    rows = connection.execute(owed.where(backlog.c.photo_id.in_(trashed)))
    return {id for id, action in rows if action["kind"] == "erase"}


def take_due(connection: Connection, ids: Collection[int]) -> list[Due]:
    """All that these photos are owed, in order. It must be carried out in this transaction."""
    taken = connection.execute(_take, {"ids": list(ids)})
    if not (by_edit := map_reduce(taken, lambda r: r.edit_id, lambda r: r.photo_id)):
        return []
    actions = select(edits.c.id, edits.c.action).where(edits.c.id.in_(by_edit)).order_by(edits.c.id)
    return [Due(id, action, by_edit[id]) for id, action in connection.execute(actions)]


def note_replaced(connection: Connection, edit_id: int, before: Verdicts, after: Verdicts) -> None:
    by_photo = map_reduce(after, lambda s: s[0], lambda s: [s[1], before.get(s), after[s]])
    rows = [{"edit_id": edit_id, "photo_id": id, "verdicts": by_photo[id]} for id in by_photo]
    if rows:
        connection.execute(_note, rows)


def note_rejections(connection: Connection, edit_id: int, action: Action, after: Verdicts) -> None:
    """A renaming also renames rejections, on photos that do not count as having the tag."""
    old = [each for (_, key), each in after.items() if each and key == action["keys"][0]]
    if count := sum(each.verdict in ("removed", "outdated") for each in old):
        counted = {**action, "rejections": action.get("rejections", 0) + count}
        connection.execute(edits.update().filter_by(id=edit_id).values(action=counted))


def load_replaced(
    connection: Connection, edit_id: int, ids: Collection[int]
) -> Mapping[tuple[int, str], tuple[Verdict | None, Verdict]]:
    """By photo and tag, the verdict before the edit and the one after."""
    query = select(replacements.c.photo_id, replacements.c.verdicts).filter_by(edit_id=edit_id)
    return {
        (id, key): (before and Verdict(*before), Verdict(*after))
        for id, verdicts in connection.execute(query.where(replacements.c.photo_id.in_(ids)))
        for key, before, after in verdicts
    }


def expire(connection: Connection) -> None:
    """Forget the edits that are too old to be undone."""
    delete_unlocked(connection, edits, _is_expired())


def _is_expired() -> ColumnElement[bool]:
    finished = ~_busy(edits.c.id) & ~_busy(edits.c.undone_by)
    return (edits.c.made < Now() - _UNDO_SECONDS) & finished


def _busy(edit_id: ColumnElement[int]) -> ColumnElement[bool]:
    return select(backlog).where(backlog.c.edit_id == edit_id).exists()


def _photos_of(table: Table, edit_id: int) -> AnySelect:
    return select(table.c.photo_id).filter_by(edit_id=edit_id)


def _count(connection: Connection, table: Table, edit_id: int) -> int:
    return connection.scalar(select(func.count()).where(table.c.edit_id == edit_id)) or 0
