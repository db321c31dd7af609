"""Text to syntax tree, with Lark."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken
from lark.exceptions import VisitError
from lark.visitors import Transformer_NonRecursive
from more_itertools import windowed

from indexer.query.fields import read_field
from indexer.query.syntax import (
    FIELD,
    FIELD_NAMES,
    MAX_DEPTH,
    MAX_TERMS,
    OPERATORS,
    QUOTED,
    WORD,
    Group,
    Parsed,
    QueryError,
    Words,
    check_text,
    unquote,
)

_GRAMMAR = rf"""
    either: every (OR every)*
    every: _term (AND? _term)*
    _term: WORD | quoted | field | without | brackets
    quoted: QUOTED
    field: FIELD
    without: MINUS _term | NOT WORD+ | NOT (quoted | field | without | brackets)
    brackets: OPEN either CLOSE

    OR.3: /OR(?![^\s()"“„])/
    AND.3: /AND(?![^\s()"“„])/
    NOT.3: /NOT(?![^\s()"“„])/
    FIELD.2: /{FIELD}(?:{QUOTED}|{WORD})?/
    MINUS.2: /-(?=[^\s)])/
    QUOTED: /{QUOTED}/
    WORD: /{WORD}/
    OPEN: "("
    CLOSE: ")"
    %ignore /\s+/
"""
# The tokens that can end a term, and those that can start one.
_ENDS = {"WORD", "QUOTED", "FIELD", "CLOSE"}
_STARTS = {"WORD", "QUOTED", "FIELD", "OPEN", "MINUS"}


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="either", parser="lalr", lexer="basic")


def parse(text: str, verbatim: Iterable[tuple[int, int]] = ()) -> Parsed:
    """Read a query. Each (start, end) in `verbatim` is one word, whatever it holds."""
    check_text(text)
    if not text.strip():
        return Group("AND", (), 0)
    masked = text
    for start, end in verbatim:
        masked = masked[:start] + "x" * (end - start) + masked[end:]
    try:
        masked = _with_capital_operators(masked)
        tree = _parser().parse(masked)
    except UnexpectedCharacters as error:
        raise QueryError("This quotation mark is never closed.", error.pos_in_stream) from None
    except UnexpectedToken as error:
        raise _explain(masked, error.token) from None
    terms = [token for token in _parser().lex(masked) if token.type in ("WORD", "QUOTED", "FIELD")]
    if len(terms) > MAX_TERMS:
        raise QueryError(f"A query can have {MAX_TERMS} terms at most.", terms[MAX_TERMS].start_pos)
    try:
        return _Builder(text).transform(tree)
    except VisitError as wrapped:
        raise wrapped.orig_exc from None


def _with_capital_operators(text: str) -> str:
    """Beside a bracket, a field or quoted text, "or" can be no word of a phrase or a tag."""
    for before, token, after in windowed([None, *_parser().lex(text), None], 3):
        if token and after and token.type == "WORD" and token.upper() in OPERATORS:
            left = before.type if before else None
            between = left in _ENDS or token.upper() == "NOT"
            if between and after.type in _STARTS and {left, after.type} - {"WORD", None}:
                text = text[: token.start_pos] + token.upper() + text[token.end_pos :]
    return text


def _explain(text: str, unexpected: Token) -> QueryError:
    at_end = unexpected.type == "$END"
    before = list(_parser().lex(text if at_end else text[: unexpected.start_pos]))
    unclosed = []
    for token in before:
        if token.type == "OPEN":
            unclosed.append(token)
        elif token.type == "CLOSE":
            unclosed.pop()
    if before and before[-1].type in OPERATORS:
        return QueryError(f"{before[-1]} needs something after it.", before[-1].start_pos)
    if at_end:
        return QueryError("This bracket is never closed.", unclosed[-1].start_pos)
    if unexpected.type != "CLOSE":
        return QueryError(f"{unexpected} needs something before it.", unexpected.start_pos)
    if unclosed:
        return QueryError("These brackets are empty.", unclosed[-1].start_pos)
    return QueryError("This bracket was never opened.", unexpected.start_pos)


class _Builder(Transformer_NonRecursive[Token, Parsed]):
    """One method for each rule of the grammar."""

    def __init__(self, text: str) -> None:
        super().__init__(visit_tokens=False)
        self.text = text

    def either(self, children: list[Any]) -> Parsed:
        return _group("OR", children[::2])

    def every(self, children: list[Any]) -> Parsed:
        return _group("AND", list(self._runs(children)))

    def without(self, children: list[Any]) -> Parsed:
        return _shallow(_group("NOT", list(self._runs(children[1:]))), children[0])

    def brackets(self, children: list[Any]) -> Parsed:
        return _shallow(children[1], children[0])

    def quoted(self, children: list[Any]) -> Parsed:
        (token,) = children
        if not unquote(token).strip():
            raise QueryError("These quotation marks are empty.", token.start_pos)
        return Words((unquote(token),), token.start_pos, quoted=True)

    def field(self, children: list[Any]) -> Parsed:
        (token,) = children
        name, _, value = token.partition(":")
        if not value and name.lower() in FIELD_NAMES:
            raise QueryError(f"{name}: needs a value straight after the colon.", token.start_pos)
        value = unquote(value) if value.startswith(('"', "“", "„")) else value
        return read_field(name.lower(), value, token.start_pos + len(name) + 1)

    def _runs(self, children: list[Any]) -> Iterator[Parsed]:
        """The terms, with neighbouring bare words joined. An AND ends a run."""
        for bare, run in groupby(children, lambda child: getattr(child, "type", "") == "WORD"):
            if bare:
                tokens = list(run)
                words = tuple(self.text[token.start_pos : token.end_pos] for token in tokens)
                yield Words(words, tokens[0].start_pos)
            else:
                yield from (child for child in run if not isinstance(child, Token))


def _group(operator: str, parts: list[Parsed]) -> Parsed:
    if len(parts) == 1 and operator != "NOT":
        return parts[0]
    depths = [part.depth for part in parts if isinstance(part, Group)]
    return Group(operator, tuple(parts), 1 + max(depths, default=0))


def _shallow(parsed: Parsed, opening: Token) -> Parsed:
    if isinstance(parsed, Group) and parsed.depth > MAX_DEPTH:
        raise QueryError(f"A query can be nested {MAX_DEPTH} levels deep.", opening.start_pos)
    return parsed
