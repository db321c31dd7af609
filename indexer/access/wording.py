"""An owner's say in what is guessed for them, and under which name."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import IO

from indexer.access.editing import Editor
from indexer.catalog import Connection, choosing, facts, own_words, owners
from indexer.errors import NotFound, Refused
from indexer.library import Library
from indexer.names import one_tag, owner_name
from indexer.reading.keyword_list import MAX_LIST_BYTES as MAX_LIST_BYTES
from indexer.reading.keyword_list import read_keyword_list
from tagger.words.normal_forms import normal_form
from tagger.words.vocabulary import built_in_keys, twins

MAX_NEVER = 2000


@dataclass(frozen=True)
class OwnName:
    word: str
    name: str


@dataclass(frozen=True)
class OwnWords:
    # Of the list, and those of them that are built in, name a built-in word or are on a photo.
    keywords: int
    guessable: int
    only_listed: bool
    never: list[str]
    names: list[OwnName]
    warnings: Sequence[str] = ()
    # Photos that a change has yet to reach.
    pending: int = 0


class Wording(Editor):
    """The operator chooses for the default owner. A choice also reaches the earlier photos."""

    def __init__(self, library: Library, viewer: str | None) -> None:
        with library.catalog.reading() as connection:
            default = facts.get(connection, "default_owner")
            self.owner = owners.spelling(connection, owner_name(viewer)) if viewer else default
        super().__init__(library, self.owner)

    def show(self) -> OwnWords:
        with self.catalog.reading() as connection:
            chosen, size = self._chosen(connection), choosing.list_size(connection, self.owner)
        never = [chosen.names.get(key, name) for key, name in chosen.never.items()]
        names = [
            OwnName(built_in_keys().get(key, key), name) for key, name in chosen.called.items()
        ]
        return OwnWords(*size, chosen.only_listed, sorted(never, key=str.casefold), names)

    def import_list(self, file: IO[bytes], name: str) -> OwnWords:
        """It replaces the earlier list."""
        synonyms, warnings = read_keyword_list(file, name)
        done = self._change(lambda connection: choosing.set_list(connection, self.owner, synonyms))
        return replace(done, warnings=tuple(warnings))

    def forget_list(self) -> OwnWords:
        def change(connection: Connection) -> None:
            choosing.set_list(connection, self.owner, {})
            choosing.withdraw(connection, self.owner, "only")

        return self._change(change)

    def guess_only_listed(self, only: bool) -> OwnWords:
        def change(connection: Connection) -> None:
            if not only:
                choosing.withdraw(connection, self.owner, "only")
            elif choosing.list_size(connection, self.owner).keywords:
                choosing.choose(connection, self.owner, "only")
            else:
                raise Refused("Import a keyword list first.")

        return self._change(change)

    def never_guess(self, *words: str) -> OwnWords:
        names = dict(map(one_tag, words))

        def change(connection: Connection) -> None:
            chosen = self._chosen(connection)
            meant = {chosen.meaning(key): name for key, name in names.items()}
            if len(chosen.never | meant) > MAX_NEVER:
                raise Refused(f"You can rule out {MAX_NEVER:,} words at most. Use a list instead.")
            for key, name in meant.items():
                spelled = name if key in names else built_in_keys().get(key, key)
                choosing.choose(connection, self.owner, "never", key, spelled)

        return self._change(change)

    def guess_again(self, *words: str) -> OwnWords:
        names = dict(map(one_tag, words))

        def change(connection: Connection) -> None:
            chosen = self._chosen(connection)
            for key, name in names.items():
                keys = {key, chosen.meaning(key)}
                if not sum(choosing.withdraw(connection, self.owner, "never", k) for k in keys):
                    raise NotFound(f"You have not ruled out {name}.")

        return self._change(change)

    def call(self, word: str, name: str) -> OwnWords:
        """Give a built-in word a name of one's own. Where the word was typed, it is renamed."""
        (key, word), (own, name) = one_tag(word), one_tag(name)
        if "|" in name:
            raise Refused("A name cannot hold a bar. Its place in your tree comes from your list.")

        def change(connection: Connection) -> None:
            nonlocal key
            chosen = self._chosen(connection)
            key = key if key in built_in_keys() else chosen.meaning(key)
            if key not in built_in_keys():
                raise Refused(f"{word} is not a built-in word. A tag of your own can be renamed.")
            for other, taken in chosen.called.items():
                if normal_form(taken) == own and other not in twins(key):
                    raise Refused(f"{name} is already your name for {built_in_keys()[other]}.")
            choosing.choose(connection, self.owner, "called", key, name)

        pending = self._change(change).pending
        with suppress(NotFound):
            pending = max(pending, self.rename(built_in_keys()[key], name).pending)
        return replace(self.show(), pending=pending)

    def uncall(self, word: str) -> OwnWords:
        """The word, or its name. What was typed under that name keeps it."""
        key, word = one_tag(word)

        def change(connection: Connection) -> None:
            chosen = self._chosen(connection)
            meant = key if key in chosen.names else chosen.meaning(key)
            if not choosing.withdraw(connection, self.owner, "called", meant):
                raise NotFound(f"You have no name of your own for {word}.")

        return self._change(change)

    def _chosen(self, connection: Connection) -> own_words.Choices:
        return own_words.choices_of(connection, self.owner)

    def _change(self, change: Callable[[Connection], None]) -> OwnWords:
        def record(connection: Connection) -> int:
            owners.enrol(connection, self.owner)
            change(connection)
            return choosing.record(connection, self.owner)

        edit = self._make(record)
        return replace(self.show(), pending=edit.pending)
