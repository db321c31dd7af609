"""Work that falls due with time: another try at a source, and what an erasure leaves to do."""

from indexer.catalog import changes, erasing, items, jobs, models, photos, progress
from indexer.catalog.jobs import Stage, Urgency
from indexer.library import Library

_RETRIES_AT_ONCE = 200


def retry_sources(library: Library) -> None:
    with library.catalog.reading() as connection:
        due = items.due_for_retry(connection, _RETRIES_AT_ONCE)
    if due:
        with library.catalog.storing({each.owner for each in due if each.owner}) as connection:
            # Behind new uploads, which a source that hangs would hold up again and again.
            jobs.owe(connection, Stage.ENCODE, items.end_pause(connection, due), Urgency.IMPORT)
        library.workers.wake()


def forget_if_due(library: Library) -> None:
    with library.catalog.reading() as connection:
        if not erasing.is_forgetting_due(connection):
            return
    with library.catalog.writing([]) as connection:
        # In this order, so that the training sees every erasure that is ticked off.
        erasing.note_forgetting(connection)
        models.owe_forgetting(connection)
    library.workers.wake()


def fail_crashed(library: Library) -> None:
    """An item whose job was set aside would otherwise be waiting for ever."""
    with library.catalog.reading() as connection:
        ids = [int(job.subject) for job in progress.list_stuck(connection, None, Stage.ENCODE)]
        waiting = [id for id, item in items.load(connection, ids).items() if item.pending]
        rows = photos.load(connection, waiting).values()
    for photo in rows:
        with library.catalog.storing([photo.owner]) as connection:
            for item in items.load(connection, [photo.id]).values():
                failed = item._replace(pending=False, cause="it crashed its worker")
                items.store(connection, [failed])
                changes.note(connection, [photo.item or ""])
