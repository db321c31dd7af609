"""Once an owner's last photo is gone, the index keeps neither their name nor their words."""

import json
from sqlite3 import Connection

import numpy as np

from indexer.search.embedded.database import FIRST_WORD, PHOTO, POSTING


def forget_departed(db: Connection) -> bool:
    """Whether anybody had left. Dead rows may keep their ids, since nothing reads those."""
    alive = {
        id: np.frombuffer(flags, bool) for id, flags in db.execute("SELECT id, alive FROM segments")
    }
    owners: set[int] = set()
    for segment, data in db.execute("SELECT segment, data FROM photos"):
        owners.update(np.unique(np.frombuffer(data, PHOTO)["owner"][alive[segment]]).tolist())
    if not _keep_only(db, "owners", owners):
        return False
    whole = {segment for segment, flags in alive.items() if flags.all()}
    lists = db.execute("SELECT id >> 32, (id & 0xFFFFFFFF) >> 2, data FROM postings")
    used = {
        named
        for segment, named, data in lists
        if segment in whole or alive[segment][np.frombuffer(data, POSTING)["row"]].any()
    }
    _keep_only(db, "tags", {id for id in used if id < FIRST_WORD})
    _keep_only(db, "words", {id - FIRST_WORD for id in used if id >= FIRST_WORD})
    return True


def _keep_only(db: Connection, table: str, ids: set[int]) -> int:
    delete = f"DELETE FROM {table} WHERE id NOT IN (SELECT value FROM json_each(?))"
    return db.execute(delete, [json.dumps(list(ids))]).rowcount
