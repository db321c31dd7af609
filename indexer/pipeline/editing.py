"""The edit stage: carries out what people asked for, in steps that keep no other writer waiting."""

from collections.abc import Collection, Sequence
from itertools import product, starmap

from indexer.catalog import (
    Connection,
    choosing,
    edits,
    jobs,
    rankings,
    reconciling,
    standing,
    trash,
    trees,
    verdicts,
)
from indexer.catalog.database import Catalog
from indexer.catalog.edits import Action, Due
from indexer.catalog.jobs import Claim, Stage, Urgency
from indexer.catalog.verdicts import Verdict, Verdicts
from indexer.photo_files import PhotoFiles
from indexer.search_index import SearchIndex

PHOTOS_AT_ONCE = 250
_CORRECTIONS_AT_ONCE = 1000


def run(claim: Claim, catalog: Catalog, files: PhotoFiles, index: SearchIndex) -> None:
    [edit_id] = claim.ids
    # The operator's edits are nobody's, and may concern everyone's photos.
    with catalog.storing(claim.owners) if claim.owners else catalog.writing() as connection:
        # Ranking all these photos again must not hold up uploads.
        ids = advance(connection, edit_id, Urgency.IMPORT)
        jobs.release(connection, claim)
    index.show_now(ids)
    files.sweep()


def advance(connection: Connection, edit_id: int, urgency: Urgency) -> Sequence[int]:
    """Take an edit to its next photos, and return those. It needs no lease."""
    most = photos_a_step(edits.action_of(connection, edit_id))
    ids = edits.next_photos(connection, edit_id, most + 1)
    if len(ids) <= most:
        jobs.cancel(connection, Stage.EDIT, edit_id)
        # The last step owes the lessons that carry the whole edit to the owner's other photos.
        urgency = Urgency.WAITED_FOR
    carry_out(connection, ids[:most], urgency)
    return ids[:most]


def photos_a_step(action: Action | None) -> int:
    keys = len(action["keys"]) if action else 0
    return min(PHOTOS_AT_ONCE, _CORRECTIONS_AT_ONCE // (keys or 1)) or 1


def carry_out(connection: Connection, ids: Collection[int], urgency: Urgency, *then: Due) -> None:
    """Every edit that these photos are owed, and `then` those that have no backlog."""
    corrected: set[int] = set()
    for due in [*edits.take_due(connection, ids), *then]:
        trashed, others = trash.sort_out(connection, due.ids)
        match due.action["kind"]:
            case "trash":
                standing.change(connection, others, "trashed", urgency)
            case "restore":
                standing.change(connection, trashed, "listed", urgency)
            case "erase":
                trash.erase(connection, trashed, urgency)
            case "choose":
                choosing.apply(connection, others, urgency)
            case _:
                corrected |= _correct(connection, due._replace(ids=trashed + others))
                # They have no statements, so only their version tells a renaming of the change.
                rankings.publish(connection, trashed, urgency)
    reconciling.reconcile(connection, corrected, urgency)


def _correct(connection: Connection, due: Due) -> set[int]:
    edit_id, action, ids = due
    before = verdicts.load(connection, ids)
    wanted: Verdicts
    if action["kind"] == "undo":
        replaced = edits.load_replaced(connection, action["edit"], ids)
        # A later edit that overruled it stands.
        wanted = {each: old for each, (old, new) in replaced.items() if before.get(each) == new}
    else:
        if action["kind"] == "rename":
            wanted = trees.renamed(connection, ids, action["keys"][0], action["name"])
            edits.note_rejections(connection, edit_id, action, wanted)
        else:
            given = dict(zip(action["keys"], starmap(Verdict, action["verdicts"]), strict=True))
            typed = {(id, key): given[key] for id, key in product(ids, given)}
            wanted = trees.placed(connection, typed)
        edits.note_replaced(connection, edit_id, before, wanted)
    verdicts.write(connection, wanted)
    return {id for id, _ in wanted}
