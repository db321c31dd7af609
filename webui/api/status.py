"""The queue and its failures."""

from marshmallow import Schema, fields

from indexer.access import records
from webui.api.blueprint import ApiBlueprint
from webui.api.schemas import Affected, described, many
from webui.context import monitor

blueprint = ApiBlueprint("status", "The queue and its failures")


class Failure(Schema):
    file = fields.String()
    cause = fields.String()
    photo = fields.Integer(allow_none=True, metadata=described("Its id, if it has one."))
    at = fields.Function(
        lambda failure: failure.at.astimezone().isoformat(),
        metadata={"type": "string", "format": "date-time"},
    )


class Status(Schema):
    photos = fields.Integer()
    waiting = fields.Integer(metadata=described("Photos that have not been tagged yet."))
    queue = fields.Dict(fields.String(), fields.Integer(), metadata=described("Jobs by stage."))
    obstacle = fields.String(allow_none=True, metadata=described("Why the queue is held up."))
    failed = fields.Integer()
    failures = many(Failure)


@blueprint.route("/status")
@blueprint.response(200, Status)
def status() -> records.Status:
    """Count your photos, the work owed and the failures"""
    return monitor().status()


@blueprint.route("/status/retry", methods=["POST"])
@blueprint.response(200, Affected)
def retry() -> dict[str, int]:
    """Try the failed files again"""
    return {"count": monitor().retry()}
