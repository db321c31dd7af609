"""An owner's keyword list, and their say in what is guessed."""

from flask import request
from marshmallow import Schema, fields
from werkzeug.datastructures import FileStorage

from indexer.access import wording
from webui.api.blueprint import ApiBlueprint
from webui.api.schemas import described, many
from webui.api.uploads import file_field
from webui.context import site, viewer
from webui.limits import MAX_BODY_BYTES
from webui.parsing import Text

blueprint = ApiBlueprint("words", "Your own words")


class ListFile(Schema):
    file = file_field("file", required=True)


class Only(Schema):
    only_listed = fields.Boolean(required=True)


class Word(Schema):
    word = Text("A tag's name.", required=True)


class OwnName(Schema):
    word = Text("A built-in word.", required=True)
    name = Text("What you call it.", required=True)


class OwnWords(Schema):
    keywords = fields.Integer(metadata=described("How many your list has."))
    guessable = fields.Integer(
        metadata=described("Those that are built in, name a built-in word or are on a photo.")
    )
    only_listed = fields.Boolean()
    never = fields.List(fields.String())
    names = many(OwnName)
    warnings = fields.List(fields.String())
    pending = fields.Integer(metadata=described("Photos that this change has yet to reach."))


def own_words() -> wording.Wording:
    return wording.Wording(site().library, viewer())


@blueprint.before_request
def allow_a_long_list() -> None:
    if request.endpoint == "api_words.import_list":
        request.max_content_length = wording.MAX_LIST_BYTES + MAX_BODY_BYTES


@blueprint.route("/words")
@blueprint.response(200, OwnWords)
def show() -> wording.OwnWords:
    """See what you chose to have guessed"""
    return own_words().show()


@blueprint.route("/words/list", methods=["PUT"])
@blueprint.arguments(ListFile, location="form", content_type="multipart/form-data", as_kwargs=True)
@blueprint.response(200, OwnWords)
def import_list(file: FileStorage) -> wording.OwnWords:
    """Import a keyword list as Lightroom exports it"""
    return own_words().import_list(file.stream, file.filename or "The list")


@blueprint.route("/words/list", methods=["DELETE"])
@blueprint.response(200, OwnWords)
def forget_list() -> wording.OwnWords:
    """Forget your keyword list"""
    return own_words().forget_list()


@blueprint.route("/words/only", methods=["PUT"])
@blueprint.arguments(Only, as_kwargs=True)
@blueprint.response(200, OwnWords)
def guess_only_listed(only_listed: bool) -> wording.OwnWords:
    """Have only the words of your list guessed, or any word"""
    return own_words().guess_only_listed(only_listed)


@blueprint.route("/words/never", methods=["POST"])
@blueprint.arguments(Word, as_kwargs=True)
@blueprint.response(200, OwnWords)
def never_guess(word: str) -> wording.OwnWords:
    """Never have a word guessed"""
    return own_words().never_guess(word)


@blueprint.route("/words/never", methods=["DELETE"])
@blueprint.arguments(Word, location="query", as_kwargs=True)
@blueprint.response(200, OwnWords)
def guess_again(word: str) -> wording.OwnWords:
    """Have a word guessed again"""
    return own_words().guess_again(word)


@blueprint.route("/words/names", methods=["POST"])
@blueprint.arguments(OwnName, as_kwargs=True)
@blueprint.response(200, OwnWords)
def call(word: str, name: str) -> wording.OwnWords:
    """Call a built-in word by a name of your own"""
    return own_words().call(word, name)


@blueprint.route("/words/names", methods=["DELETE"])
@blueprint.arguments(Word, location="query", as_kwargs=True)
@blueprint.response(200, OwnWords)
def uncall(word: str) -> wording.OwnWords:
    """Give a built-in word its name back"""
    return own_words().uncall(word)
