"""When the tagger is trained again."""

from sqlalchemy import Connection

from indexer.catalog import facts, jobs
from indexer.catalog.jobs import Owed, Stage, Urgency

# Training and rescoring each time the library grows by a share keeps the cost per photo flat.
_GROWTH = 0.2
# A few tags on a large library change little that the owner's history does not already carry.
_PHOTOS_PER_STATEMENT = 10
# Below this, training is quick enough for someone to wait for it.
_SMALL_LIBRARY = 300
# The subject of a training that must begin after something was erased.
FORGETTING = "forgetting"
_FORGETTING_WAITS_SECONDS = 6 * 3600


def owe_training_if_due(connection: Connection, urgency: Urgency) -> None:
    photos, statements = progress(connection).values()
    model = facts.get(connection, "model")
    if model is None:
        due = photos > 0
    else:
        evidence = model["statements"] + model["photos"] / _PHOTOS_PER_STATEMENT
        due = (
            photos - model["photos"] > _GROWTH * model["photos"]
            or statements - model["statements"] > _GROWTH * evidence
        )
        if photos > _SMALL_LIBRARY:
            urgency = max(urgency, Urgency.IMPORT)
        # Every owner would write its row otherwise. A training looks again when it ends.
        due = due and not jobs.is_owed(connection, Stage.TRAIN, "", urgency)
    if due:
        jobs.owe(connection, Stage.TRAIN, [Owed()], urgency)


def owe_forgetting(connection: Connection) -> None:
    """The model holds copies of some photos' features, owners and tags, until the next training."""
    if facts.get(connection, "encoder"):
        jobs.owe(connection, Stage.TRAIN, [Owed(FORGETTING)], Urgency.UPKEEP)


def hasten_forgetting(connection: Connection) -> None:
    """More urgent work may never let up."""
    jobs.hasten(connection, Stage.TRAIN, FORGETTING, _FORGETTING_WAITS_SECONDS)


def discard(connection: Connection, urgency: Urgency) -> None:
    """Forget a model that can no longer be used. Ranking waits for the next one."""
    facts.put(connection, "model", None)
    owe_training_if_due(connection, urgency)


def progress(connection: Connection) -> dict[str, int]:
    return {
        "photos": facts.get(connection, "photos") or 0,
        "statements": facts.get(connection, "statements") or 0,
    }
