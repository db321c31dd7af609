"""Each owner's keyword list, and what they want guessed under which name.

A choice changes no key. A guess stays "dog" for whoever calls it "Hund", so the models and other
people need to know nothing of it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from sqlalchemy import Connection, bindparam, select

from indexer.catalog import facts
from indexer.catalog.conditions import owned_by
from indexer.catalog.sql import Lookup, as_dict, select_among
from indexer.catalog.tables import listed_synonyms, listed_words, photos, word_choices, words
from indexer.reading.keywords import typed_levels
from indexer.reading.records import Keyword
from indexer.search.folding import fold
from tagger.ranking import Ranking
from tagger.words.normal_forms import normal_form, unaccented
from tagger.words.vocabulary import built_in_keys, twins

Said = Mapping[str, tuple[str, bool]]

_chosen = select(*word_choices.c["owner", "kind", "key", "name"])
_choices = Lookup(_chosen.order_by(word_choices.c.key), word_choices.c.owner)
_has_chosen = _chosen.where(word_choices.c.owner == photos.c.owner).exists()
_of_choosers = Lookup(select(*photos.c["id", "owner"]).where(_has_chosen), photos.c.id)
_listed = select(listed_words).filter_by(owner=bindparam("owner"))
_with_parents = Lookup(_listed.where(listed_words.c.parents != ""), listed_words.c.key)


@dataclass
class Choices:
    """One owner's. Each mapping has names by key."""

    only_listed: bool = False
    never: dict[str, str] = field(default_factory=dict)
    called: dict[str, str] = field(default_factory=dict)

    @cached_property
    def names(self) -> dict[str, str]:
        """The owner's own name for each built-in word that has one, and for its twins."""
        return {twin: name for key, name in self.called.items() for twin in twins(key)}

    def meaning(self, key: str) -> str:
        """The built-in word for which an own name stands. Any other word stands for itself."""
        return self._meanings.get(key, key)

    def implied(self, said: Said) -> dict[str, tuple[str, bool]]:
        """What a photo's statements on own names say of the built-in words."""
        meant = {self._meanings[key]: said[key][1] for key in said if key in self._meanings}
        return {key: (built_in_keys().get(key, key), present) for key, present in meant.items()}

    def repeated(self, said: Said) -> set[str]:
        """The built-in words that only repeat such a statement, and need not be shown."""
        implied = self.implied(said).items()
        return {key for key, (_, present) in implied if key in said and said[key][1] == present}

    def forbids(self, key: str) -> bool:
        """An own name is never guessed beside the built-in word for which it stands."""
        return key in self._banned or (key in self._meanings and key not in self.names)

    @cached_property
    def _meanings(self) -> dict[str, str]:
        pairs = ((normal_form(name), key) for key, name in self.called.items())
        return {own: key for own, key in pairs if own not in twins(key)}

    @cached_property
    def _banned(self) -> set[str]:
        return {twin for key in self.never for twin in twins(self.meaning(key))}


def choices(connection: Connection, owners: Iterable[str]) -> defaultdict[str, Choices]:
    found: defaultdict[str, Choices] = defaultdict(Choices)
    for owner, kind, key, name in _choices(connection, owners):
        if kind == "only":
            found[owner].only_listed = True
        else:
            (found[owner].never if kind == "never" else found[owner].called)[key] = name
    return found


def choices_of(connection: Connection, owner: str) -> Choices:
    return choices(connection, [owner])[owner]


def choices_by_photo(connection: Connection, ids: Iterable[int]) -> dict[int, Choices]:
    """Only for the photos whose owner has made any."""
    owners = _choosers(connection, ids)
    found = choices(connection, set(owners.values()))
    return {id: found[owner] for id, owner in owners.items()}


def names(connection: Connection, viewer: str | None, keys: Iterable[str]) -> dict[str, str]:
    """The viewer's own names for those of these tags that have one."""
    own = _of_viewer(connection, viewer).names
    return {key: own[key] for key in keys if key in own}


def called(connection: Connection, viewer: str | None, prefix: str) -> list[str]:
    """The built-in words whose own name starts with `prefix`, whatever the accents and case."""
    own, start = _of_viewer(connection, viewer).names, fold(prefix)
    return [key for key, name in own.items() if fold(name).startswith(start)]


def meanings_of(
    connection: Connection, viewer: str | None, names: Collection[str]
) -> dict[str, set[str]]:
    """The other tags that each stands for: as an own name, a synonym in the list, or a path."""
    leaves = {name: unaccented(normal_form(typed_levels(name)[-1])) for name in names}
    chosen = select(*word_choices.c["unaccented", "key"]).filter_by(kind="called")
    # A keyword that is on no photo is no tag, and is better looked for as a phrase.
    listed = select(*listed_synonyms.c["unaccented", "key"]).join(
        words, (words.c.owner == listed_synonyms.c.owner) & (words.c.key == listed_synonyms.c.key)
    )
    paths = {leaf for name, leaf in leaves.items() if "|" in name}
    found = defaultdict(set)
    for table, query, wanted in (
        (word_choices, chosen, set(leaves.values())),
        (listed_synonyms, listed, set(leaves.values())),
        (words, select(*words.c["unaccented", "key"]), paths),
    ):
        theirs = query.where(owned_by(viewer, table.c.owner))
        for bare, key in select_among(connection, theirs, table.c.unaccented, wanted):
            found[bare].add(key)
    return {name: found[leaf] for name, leaf in leaves.items()}


def listed_places(connection: Connection, owner: str, keys: Collection[str]) -> dict[str, Keyword]:
    """Of those of these words that have a parent in the owner's list."""
    rows = _with_parents(connection, keys, owner=owner)
    return {row.key: Keyword(row.name, tuple(row.parents.split("\t"))) for row in rows}


def restrain(
    connection: Connection, ids: Iterable[int], ranking_of: Callable[[int], Ranking]
) -> dict[int, Ranking]:
    """The lists of the photos whose owner has made choices, less what is not to be guessed."""
    theirs = defaultdict(list)
    for id, owner in _choosers(connection, ids).items():
        theirs[owner].append(id)
    result: dict[int, Ranking] = {}
    for owner, own in theirs.items():
        result.update(zip(own, restrained(connection, owner, [*map(ranking_of, own)]), strict=True))
    return result


def restrained(connection: Connection, owner: str, rankings: Sequence[Ranking]) -> list[Ranking]:
    chosen = choices_of(connection, owner)
    keys = {key for each in rankings for key in (*each.afsvm, *each.refined, *each.personal)}
    keys.update(tag.key for each in rankings for tag in each.tags)
    allowed = {key: key for key in keys if not chosen.forbids(key)}
    if chosen.only_listed:
        allowed = _as_listed(connection, owner, allowed, chosen.names)
    return [_keeping(each, allowed) for each in rankings]


def _as_listed(
    connection: Connection, owner: str, keys: Iterable[str], own_names: Mapping[str, str]
) -> dict[str, str]:
    """Those that the list has, each with its twin if that is the one listed."""
    forms = {key: [normal_form(own_names[key])] if key in own_names else [] for key in keys}
    wanted = {form for key, own in forms.items() for form in (*own, *twins(key))}
    query = select(listed_words.c.key).filter_by(owner=owner)
    listed = {key for (key,) in select_among(connection, query, listed_words.c.key, wanted)}
    found = {key: twin for key in forms for twin in twins(key) if twin in listed}
    return found | {key: key for key in forms if not listed.isdisjoint([key, *forms[key]])}


def _keeping(ranking: Ranking, allowed: Mapping[str, str]) -> Ranking:
    allowed = {**allowed, **{tag.key: tag.key for tag in ranking.tags if tag.source == "owner"}}
    return replace(
        ranking,
        tags=[tag._replace(key=allowed[tag.key]) for tag in ranking.tags if tag.key in allowed],
        afsvm={allowed[key]: each for key, each in ranking.afsvm.items() if key in allowed},
        refined=[allowed[key] for key in ranking.refined if key in allowed],
        personal=[allowed[key] for key in ranking.personal if key in allowed],
    )


def _choosers(connection: Connection, ids: Iterable[int]) -> dict[int, str]:
    return as_dict(_of_choosers(connection, ids))


def _of_viewer(connection: Connection, viewer: str | None) -> Choices:
    owner = facts.get(connection, "default_owner") if viewer is None else viewer
    return choices_of(connection, owner)
