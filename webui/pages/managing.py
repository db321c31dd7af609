"""The trash, the queue, one's account and the help."""

from flask import Blueprint, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from webui.api.schemas import id_cursor
from webui.context import accounts, browser, monitor, user
from webui.pages.search import PHOTOS_A_PAGE
from webui.parsing import IdCursor, arguments

blueprint = Blueprint("managing", __name__)


@blueprint.get("/trash")
@arguments(IdCursor())
def trash(cursor: int | None) -> str:
    page = browser().trash(PHOTOS_A_PAGE, cursor)
    # A large trash is emptied in the background.
    emptying = "edit" in monitor().status(limit=0).queue
    after = id_cursor(page, PHOTOS_A_PAGE)
    return render_template("trash.html", photos=page, cursor=after, emptying=emptying)


@blueprint.get("/status")
def status() -> str:
    return render_template("status.html", status=monitor().status())


@blueprint.get("/account")
def account() -> ResponseReturnValue:
    if not (current := user()):
        return redirect(url_for("sessions.setup"))
    users = accounts().users() if current.admin else []
    unseen = accounts().owners_without_account() if current.admin else {}
    tokens = accounts().tokens(current.name)
    return render_template("account.html", tokens=tokens, users=users, unseen=unseen)


@blueprint.get("/help")
def guide() -> str:
    return render_template("help.html")
