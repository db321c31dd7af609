"""The language's words, limits and errors: all that is needed without running the parser."""

import re
from dataclasses import dataclass

from indexer.errors import Refused
from indexer.query.tree import Filter, Written

MAX_LENGTH = 1000
MAX_TERMS = 64
MAX_DEPTH = 12
# With twins, longer tags and each word of a text. A server takes three clauses for each, of 1,024.
MAX_SIZE = 300
# Each phrase and each `similar:` runs a model.
MAX_MODEL_TERMS = 4
MAX_MODEL_PHOTOS = 10_000

OPERATORS = ("OR", "AND", "NOT")
FIELD_NAMES = (
    "tag title caption place folder name camera rating taken owner batch is similar".split()
)
# Any other word before a colon is taken for a mistyped field, unless a space follows.
FIELD = rf"(?:(?ai:{'|'.join(FIELD_NAMES)}):|[A-Za-z]+:(?=[^\s)\/]))"
# Phones and word processors curl the quotation marks.
QUOTED = r'"(?:[^"\\]|\\[\s\S])*"|[“„][^“”]*[”“]'
WORD = r'[^\s()"“„][^\s()]*'
_PLAIN_WORD = re.compile(rf"(?!-|{FIELD}|(?:{'|'.join(OPERATORS)})(?:\Z|[\"“„])){WORD}")


class QueryError(Refused):
    """A fault in what the user asked for. `position` counts characters of the query from 0."""

    def __init__(self, message: str, position: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.position = position


@dataclass(frozen=True)
class Words:
    """A run of bare words, or one quoted text."""

    words: tuple[str, ...]
    position: int
    quoted: bool = False


@dataclass(frozen=True)
class TagName:
    """The value of `tag:`."""

    name: str


@dataclass(frozen=True)
class Similar:
    photo: int
    position: int


@dataclass(frozen=True)
class Group:
    operator: str  # AND, OR or NOT
    parts: tuple["Parsed", ...]
    depth: int


Parsed = Words | TagName | Similar | Written | Filter | Group


def check_text(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise QueryError(f"A query can have {MAX_LENGTH:,} characters at most.", MAX_LENGTH)
    # Undecodable bytes on a command line arrive as surrogates. No database takes those, or NUL.
    if found := re.search(r"[\x00\ud800-\udfff]", text):
        raise QueryError("This is not a character of valid text.", found.start())


def is_plain(text: str) -> bool:
    """Whether `text` is one word that the parser takes as it stands."""
    return _PLAIN_WORD.fullmatch(text) is not None


def quote(name: str) -> str:
    """A tag's or an owner's name, written so that it stays one term in any query."""
    bare = is_plain(name) and name.upper() not in OPERATORS
    return name if bare else always_quote(name)


def always_quote(name: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", name) + '"'


def unquote(text: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", text[1:-1])
