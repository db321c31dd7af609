"""From what a viewer types to tags' keys, and back, without giving away others' private words."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache

from more_itertools import map_reduce

from indexer.access.viewing import Viewing
from indexer.catalog import spellings
from tagger.words.normal_forms import normal_form, unaccented
from tagger.words.vocabulary import built_in_keys


class Speller(Viewing):
    def keys(self, name: str) -> list[str]:
        """The tags that `name` means. Accents count only if people use both spellings."""
        key = normal_form(name)
        bare = unaccented(key)
        with self.catalog.reading() as connection:
            typed = spellings.keys_apart_from_accents(connection, self.viewer, bare)
        if key in typed and len(typed) > 1:
            return [key]
        return sorted(typed.union(_built_in_by_bare_key().get(bare, ())))

    def names(self, keys: Collection[str]) -> dict[str, str]:
        with self.catalog.reading() as connection:
            known = spellings.known_to(connection, self.viewer, keys)
        return {key: known.get(key, key) for key in keys}


@cache
def _built_in_by_bare_key() -> Mapping[str, Sequence[str]]:
    return map_reduce(built_in_keys(), unaccented)
