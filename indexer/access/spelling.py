"""From what a viewer types to tags' keys, and back, without giving away others' private words."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache

from more_itertools import map_reduce, unique_everseen

from indexer.access.viewing import Viewing
from indexer.catalog import own_words, spellings
from indexer.query.terms import words_of
from tagger.words.normal_forms import normal_form, unaccented
from tagger.words.vocabulary import built_in_keys

# One word stands for at most so many longer tags, the most used ones.
_LONGER_TAGS = 10


class Speller(Viewing):
    def keys(self, name: str) -> list[str]:
        return self.keys_of([name])[name]

    def keys_of(self, names: Collection[str]) -> dict[str, list[str]]:
        """The tags that each name means. Accents count only if people use both spellings."""
        bare = {name: unaccented(normal_form(name)) for name in names}
        with self.catalog.reading() as connection:
            typed = spellings.keys_apart_from_accents(connection, self.viewer, set(bare.values()))
            own = own_words.meanings_of(connection, self.viewer, names)

        def meant(name: str) -> set[str]:
            key, alike = normal_form(name), typed[bare[name]]
            if key in alike and len(alike) > 1:
                return {key}
            return alike.union(_built_in_by_bare_key().get(bare[name], ()))

        return {name: sorted(meant(name) | own[name], key=_built_in_first) for name in names}

    def longer_tags(self, words: Collection[str]) -> dict[str, list[str]]:
        """The viewer's own and the common tags that hold each word, such as a first name."""
        wanted = {word: words_of(word) for word in words}
        with self.catalog.reading() as connection:
            starts = {parts[0] for parts in wanted.values() if parts}
            keys = spellings.keys_containing(connection, self.viewer, starts) if starts else []
        spaced = {key: f" {' '.join(words_of(key))} " for key in keys}
        return {
            word: [key for key in keys if f" {' '.join(parts)} " in spaced[key]][:_LONGER_TAGS]
            for word, parts in wanted.items()
        }

    def names(self, keys: Collection[str]) -> dict[str, str]:
        known = self._spellings(keys)
        return {key: known.get(key, key) for key in keys}

    def known(self, keys: Sequence[str]) -> dict[str, str]:
        """In their order, without those that the viewer may not know, and each name once."""
        known = self._spellings(keys)
        return {key: known[key] for key in unique_everseen(filter(known.get, keys), known.get)}

    def called(self, prefix: str) -> list[str]:
        """The built-in words whose own name, such as "Hund", begins so."""
        with self.catalog.reading() as connection:
            return own_words.called(connection, self.viewer, prefix)

    def _spellings(self, keys: Collection[str]) -> dict[str, str]:
        with self.catalog.reading() as connection:
            known = spellings.known_to(connection, self.viewer, keys)
            return known | own_words.names(connection, self.viewer, keys)


def _built_in_first(key: str) -> tuple[bool, str]:
    return key not in built_in_keys(), key


@cache
def _built_in_by_bare_key() -> Mapping[str, Sequence[str]]:
    return map_reduce(built_in_keys(), unaccented)
