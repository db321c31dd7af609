"""Users, passwords and API tokens."""

from typing import Any

from flask import request
from marshmallow import Schema, fields

from indexer import accounts as stored
from indexer.errors import Forbidden, NotFound, Refused
from indexer.names import name_key
from webui import identity
from webui.api.blueprint import ApiBlueprint
from webui.api.schemas import many
from webui.context import accounts, viewer
from webui.parsing import Text

blueprint = ApiBlueprint("accounts", "Users, passwords and API tokens")


class User(Schema):
    name = fields.String()
    admin = fields.Boolean()


class Users(Schema):
    users = many(User)


class NewUser(Schema):
    name = Text("Not one that owns photos already.", required=True)
    password = Text(f"At least {stored.MIN_PASSWORD} characters.", required=True)
    admin = fields.Boolean(load_default=False)


class PasswordChange(Schema):
    current = Text("The present password.", required=True)
    new = Text(f"At least {stored.MIN_PASSWORD} characters.", required=True)


class PasswordReset(Schema):
    password = Text(f"At least {stored.MIN_PASSWORD} characters.", required=True)


class Label(Schema):
    label = Text("What the token is for.", required=True)


class Token(Label):
    id = fields.Integer()
    created = fields.DateTime()


class NewToken(Token):
    secret = Text("Shown only this once.")


class Tokens(Schema):
    tokens = many(Token)


@blueprint.route("/account")
@blueprint.response(200, User)
def account() -> stored.User:
    """Say who you are"""
    return identity.require_user()


@blueprint.route("/account/password", methods=["PUT"])
@blueprint.arguments(PasswordChange, as_kwargs=True)
@blueprint.response(204)
def change_password(current: str, new: str) -> None:
    """Change your password, and sign out of every other browser"""
    name = identity.require_user().name
    if not accounts().authenticate(name, current, request.remote_addr or ""):
        raise Forbidden("The current password is wrong.")
    accounts().set_password(name, new)
    if identity.has_session():
        identity.sign_in(name)


@blueprint.route("/tokens")
@blueprint.response(200, Tokens)
def tokens() -> dict[str, Any]:
    """List your API tokens"""
    return {"tokens": accounts().tokens(identity.require_user().name)}


@blueprint.route("/tokens", methods=["POST"])
@blueprint.arguments(Label, as_kwargs=True)
@blueprint.response(201, NewToken)
def issue_token(label: str) -> stored.Token:
    """Make an API token"""
    name = identity.require_user().name
    if not label.strip():
        raise Refused("Say what the token is for, so that you can tell it from others.")
    return accounts().issue(name, "api", label.strip())


@blueprint.route("/tokens/<id:token_id>", methods=["DELETE"])
@blueprint.response(204)
def revoke_token(token_id: int) -> None:
    """Revoke one of your API tokens"""
    accounts().revoke(identity.require_user().name, token_id)


@blueprint.route("/users")
@blueprint.response(200, Users)
def users() -> dict[str, Any]:
    """List the users (administrators only)"""
    identity.require_admin()
    return {"users": accounts().users()}


@blueprint.route("/users", methods=["POST"])
@blueprint.arguments(NewUser, as_kwargs=True)
@blueprint.response(201, User)
def add_user(name: str, password: str, admin: bool) -> stored.User:
    """Add a user (administrators only)"""
    identity.require_admin()
    # A new user must not be given the photos of a former one who had that name.
    operator = viewer() is None
    return accounts().add(name, password, admin=admin, first=operator, may_own_photos=operator)


@blueprint.route("/users/<name>", methods=["DELETE"])
@blueprint.response(204)
def remove_user(name: str) -> None:
    """Remove a user, keep their photos and stop sharing them (administrators only)"""
    accounts().remove(_another(name, "You cannot remove your own account."))


@blueprint.route("/users/<name>/password", methods=["PUT"])
@blueprint.arguments(PasswordReset, as_kwargs=True)
@blueprint.response(204)
def reset_password(name: str, password: str) -> None:
    """Set another user's password, and sign them out of every browser (administrators only)"""
    refusal = "Change your own password by giving the current one."
    accounts().set_password(_another(name, refusal), password)


def _another(name: str, refusal: str) -> str:
    """The name, if an administrator asks, and it is not their own."""
    identity.require_admin()
    if name_key(name) == name_key(viewer() or ""):
        raise Refused(refusal)
    if not name.isprintable():
        raise NotFound("There is no such user.")
    return name
