"""Signing in and out, and making the first account."""

import hmac
import re

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from marshmallow import EXCLUDE, Schema

from indexer.errors import Forbidden, Refused
from webui import identity
from webui.context import accounts, site
from webui.errors import status_of
from webui.parsing import Text, parser

blueprint = Blueprint("sessions", __name__)


class _Credentials(Schema):
    name = Text("The user's name.", load_default="")
    password = Text("Their password.", load_default="")
    code = Text("The set-up code, for the first account.", load_default="")


@blueprint.route("/login", methods=["GET", "POST"])
@identity.public
def login() -> ResponseReturnValue:
    if not accounts().exist():
        return redirect(url_for(".setup"), 303)
    if request.method != "POST":
        if identity.signed_in():
            return redirect(_destination(), 303)
        return render_template("login.html")
    try:
        form = parser.parse(_Credentials(unknown=EXCLUDE), location="form")
        found = accounts().authenticate(form["name"], form["password"], request.remote_addr or "")
        if not found:
            raise Forbidden("The name or the password is wrong.")
    except (Forbidden, Refused) as error:
        return render_template("login.html", problem=error), status_of(error)
    identity.sign_in(found.name)
    return redirect(_destination(), 303)


@blueprint.post("/logout")
@identity.public
def logout() -> ResponseReturnValue:
    """Needs no CSRF token, since a page of an earlier session must still end the present one."""
    response = redirect(url_for(".login"), 303)
    identity.sign_out(response)
    return response


@blueprint.route("/setup", methods=["GET", "POST"])
@identity.public
def setup() -> ResponseReturnValue:
    if accounts().exist():
        return redirect(url_for(".login"), 303)
    if local := identity.is_operator():
        g.user = None
    elif not site().setup_code:
        raise Forbidden("This library has no accounts. Make one with `tagrank user add NAME`.")
    if request.method != "POST":
        return render_template("setup.html")
    try:
        form = parser.parse(_Credentials(unknown=EXCLUDE), location="form")
        if not (local or _is_setup_code(form["code"])):
            raise Forbidden("That is not the set-up code in the server's log.")
        first = accounts().add(form["name"], form["password"], first=True)
    except (Forbidden, Refused) as error:
        return render_template("setup.html", problem=error), status_of(error)
    identity.sign_in(first.name)
    return redirect(url_for("browsing.home"), 303)


def _is_setup_code(typed: str) -> bool:
    code = site().setup_code
    return code is not None and hmac.compare_digest(typed.strip().lower().encode(), code.encode())


def _destination() -> str:
    """Where the visitor was going, if that is on this site."""
    wanted = request.args.get("next", "")
    is_ours = re.fullmatch(r"/(?!/)[^\\]*", wanted) and wanted.isprintable()
    return wanted if is_ours else url_for("browsing.home")
