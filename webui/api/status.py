"""The queue and its failures."""

from typing import Any

from marshmallow import Schema, fields

from indexer.site.receivers import backlogs
from webui.api.blueprint import ApiBlueprint
from webui.api.schemas import Affected, described, many
from webui.context import monitor, site, user
from webui.parsing import Text

blueprint = ApiBlueprint("status", "The queue and its failures")


class Damaged(Schema):
    file = fields.String()
    cause = fields.String()
    photo = fields.Integer(allow_none=True, metadata=described("Its id, if it has one."))


class Failure(Damaged):
    id = fields.String(allow_none=True, metadata=described("To dismiss it by, if it can be."))
    at = fields.Function(
        lambda failure: failure.at.astimezone().isoformat(),
        metadata={"type": "string", "format": "date-time"},
    )


class Backlog(Schema):
    size = fields.Integer(metadata=described("How many items wait for it."))
    seconds = fields.Float(allow_none=True, metadata=described("The longest such wait."))
    error = fields.String(allow_none=True)


class Status(Schema):
    photos = fields.Integer()
    waiting = fields.Integer(metadata=described("Photos that have not been tagged yet."))
    queue = fields.Dict(fields.String(), fields.Integer(), metadata=described("Jobs by stage."))
    obstacle = fields.String(allow_none=True, metadata=described("Why the queue is held up."))
    failed = fields.Integer()
    failures = many(Failure)
    damaged = many(Damaged, metadata=described("The newest photos that show only in part."))
    site = fields.Dict(
        fields.String(),
        fields.Nested(Backlog),
        metadata=described("For an administrator: a site's `sink`, `webhook` and `sources`."),
    )


class Dismissal(Schema):
    id = Text("A failure's id. Without one, all of yours.", load_default=None)


@blueprint.route("/status")
@blueprint.response(200, Status)
def status() -> dict[str, Any]:
    """Count your photos, the waiting jobs and the failures"""
    current = user()
    held = backlogs(site().library) if current is None or current.admin else {}
    return vars(monitor().status()) | {"site": {name: held[name]._asdict() for name in held}}


@blueprint.route("/status/retry", methods=["POST"])
@blueprint.response(200, Affected)
def retry() -> dict[str, int]:
    """Try the failed files again"""
    return {"count": monitor().retry()}


@blueprint.route("/status/dismiss", methods=["POST"])
@blueprint.arguments(Dismissal, as_kwargs=True)
@blueprint.response(200, Affected)
def dismiss(id: str | None) -> dict[str, int]:
    """Take failed files off the list"""
    return {"count": monitor().dismiss(id)}
