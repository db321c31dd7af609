"""From what a viewer types to tags' keys, and back, without giving away others' private words."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, func, select

from indexer.access.viewing import Viewing
from indexer.catalog import words
from indexer.catalog.consent import SEEN_BY_ALL
from indexer.catalog.sql import as_dict, select_among
from indexer.catalog.tables import photos, shared_words, statements
from indexer.catalog.tables import words as owned_words
from tagger.words.normal_forms import normal_form, unaccented


class Speller(Viewing):
    def keys(self, name: str) -> list[str]:
        """The tags that `name` means. Accents count only if people use both spellings."""
        key = normal_form(name)
        bare = unaccented(key)
        with self.catalog.reading() as connection:
            typed = {
                *connection.scalars(select(shared_words.c.key).filter_by(unaccented=bare)),
                *connection.scalars(
                    select(owned_words.c.key)
                    .where(owned_words.c.unaccented == bare, self._may_know())
                    .distinct()
                ),
            }
        if key in typed and len(typed) > 1:
            return [key]
        return sorted(typed.union(words.built_in_by_bare_key().get(bare, ())))

    def names(self, keys: Collection[str]) -> dict[str, str]:
        with self.catalog.reading() as connection:
            known = self.known_names(connection, keys)
        return {key: known.get(key, key) for key in keys}

    def known_names(self, connection: Connection, keys: Collection[str]) -> dict[str, str]:
        """The viewer's own spelling, else the common one, else that on a shared photo.

        Another owner's private word is left out, though it may be inferred on a shared photo.
        """
        spelled = select(owned_words.c.key, func.min(owned_words.c.name)).group_by("key")
        names = words.common_spellings(connection, keys)
        private = [key for key in keys if key not in names]
        for allowed, wanted in (
            (self._may_know(), private),
            (self.owns(owned_words.c.owner), keys),
        ):
            found = select_among(connection, spelled.where(allowed), owned_words.c.key, wanted)
            names.update(as_dict(found))
        return names

    def _may_know(self) -> ColumnElement[bool]:
        """True of the viewer's own words, and of those typed on a photo that is shared."""
        on_shared_photo = (
            select(statements.c.photo_id)
            .select_from(statements.join(photos))
            .where(statements.c.owner == owned_words.c.owner, statements.c.key == owned_words.c.key)
            .where(statements.c.present, SEEN_BY_ALL)
        )
        return self.owns(owned_words.c.owner) | on_shared_photo.exists()
