"""What an owner's vocabulary looks like, and which answers would teach a tag most."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from more_itertools import unique_everseen

from indexer.access.likeness import Likeness
from indexer.access.records import Count, Hit, Review, Vocabulary
from indexer.access.searching import Searcher
from indexer.access.spelling import Speller
from indexer.access.viewing import Viewing
from indexer.catalog import (
    Connection,
    examples,
    facts,
    own_words,
    photos,
    progress,
    rankings,
    statements,
    words,
)
from indexer.names import one_tag, tag_names
from indexer.query.tree import And, Not, Owner, Query, any_twin
from tagger.ranking import CONFIDENT
from tagger.words.vocabulary import twins

# The engines list the most confident first, so the least confident of these are looked for.
_CONFIDENT_PHOTOS = 2000
_EXAMPLES = 16
_RECENT_PHOTOS = 200
# The stages that can change which photos a tag finds.
_MOVING_TAGS = frozenset(["edit", "teach", "train", "learn", "rank", "index"])


@dataclass(frozen=True)
class Reach:
    name: str
    photos: list[int]


@dataclass(frozen=True)
class Spread:
    tags: list[Reach]
    learning: bool


class Reviewer(Viewing):
    def review(self, name: str, limit: int = 24) -> Review:
        speller, (key, name) = Speller(self.library, self.viewer), one_tag(name)
        if (meant := speller.keys(name)) and key not in meant:
            key = meant[0]
        with self.catalog.reading() as connection:
            learning = self._is_learning(connection)
            key = self._choices(connection).meaning(key)
            answered = statements.answers(connection, self.viewer, twins(key))
            key = self._as_typed(connection, key)
        confirmed = [id for id, present in answered.items() if present]

        searcher, tag = Searcher(self.library, self.viewer), any_twin(key)
        shown = searcher.match(self._own(tag), possible=False, sort="date", limit=_CONFIDENT_PHOTOS)
        unshown = searcher.match(
            self._own(tag, Not(tag)), possible=True, sort="confidence", limit=limit
        )
        hits = sorted(shown.hits + unshown.hits, key=lambda hit: abs(hit.confidence - CONFIDENT))
        doubtful = {hit.photo.id: hit for hit in hits if self._is_open(hit, answered)}
        if len(doubtful) < limit:
            for hit in self._like(confirmed[:_EXAMPLES], limit + len(answered)):
                if self._is_open(hit, answered):
                    doubtful.setdefault(hit.photo.id, hit)
        return Review(
            name=speller.names([key])[key] if meant else name,
            doubtful=list(doubtful.values())[:limit],
            confirmed=len(confirmed),
            rejected=len(answered) - len(confirmed),
            inferred=max(shown.total - len(confirmed), 0),
            learning=learning,
        )

    def spread(self, ids: Collection[int], names: Iterable[str]) -> Spread:
        """Which other photos of these photos' batches have each tag, without anyone saying so."""
        tags = tag_names(names)
        with self.catalog.reading() as connection:
            learning = self._is_learning(connection)
            batches = {row.batch_id for row in self.own_rows(connection, ids)}
            others = set(photos.listed_ids_in(connection, batches)).difference(ids)
            lists, choices = rankings.load(connection, others), self._choices(connection)

        def inferred(key: str) -> list[int]:
            found = {id: ranking.find(key) for id, ranking in sorted(lists.items())}
            return [
                id for id, tag in found.items() if tag and tag.confident and tag.source != "owner"
            ]

        return Spread(
            [Reach(name, inferred(choices.meaning(key))) for key, name in tags.items()], learning
        )

    def vocabulary(self, limit: int = 100) -> Vocabulary:
        with self.catalog.reading() as connection:
            frequent = words.most_used(connection, self.viewer, limit)
        important = self._important()[:limit]
        names = Speller(self.library, self.viewer).names({*important, *frequent})
        # A built-in word and the owner's own name for it are two keys with one name.
        return Vocabulary(
            [Count(names[key], frequent[key]) for key in unique_everseen(frequent, names.get)],
            list(unique_everseen(names[key] for key in important)),
        )

    def suggestions(self, limit: int = 12) -> list[str]:
        """The tags that the viewer has been typing lately."""
        with self.catalog.reading() as connection:
            typed = statements.typed_lately(
                connection, self.acting_owner(connection), _RECENT_PHOTOS
            )
        keys = [key for key, _ in Counter(typed).most_common(limit)]
        return list(unique_everseen(Speller(self.library, self.viewer).names(keys).values()))

    def _choices(self, connection: Connection) -> own_words.Choices:
        return own_words.choices_of(connection, self.acting_owner(connection))

    def _own(self, *parts: Query) -> Query:
        return And(parts if self.viewer is None else (*parts, Owner(self.viewer)))

    def _is_open(self, hit: Hit, answered: dict[int, bool]) -> bool:
        return hit.photo.id not in answered and self.owns(hit.photo.owner)

    def _like(self, confirmed: list[int], most: int) -> list[Hit]:
        """A new tag is on no list yet. The photos most like its examples are worth asking about."""
        cosines = Likeness(self.library, self.viewer).near(confirmed, most)
        with self.catalog.reading() as connection:
            rows = self.rows(connection, cosines).values()
        nearest = sorted(rows, key=lambda row: -cosines[row.id])
        return [Hit(self.record(row), 0.0, 0.0) for row in nearest if row.standing == "listed"]

    def _is_learning(self, connection: Connection) -> bool:
        """Ask this before counting, or the count may be older than the answer."""
        return not _MOVING_TAGS.isdisjoint(progress.count_for(connection, self.viewer))

    def _as_typed(self, connection: Connection, key: str) -> str:
        """Of "sea" and "ocean", the one that the viewer typed, and so can rename."""
        for twin in (key, *twins(key)):
            if any(statements.answers(connection, self.viewer, [twin]).values()):
                return twin
        return key

    def _important(self) -> list[str]:
        from tagger.pipeline import MAX_HISTORY

        with self.catalog.reading() as connection:
            if facts.get(connection, "model") is None:
                return []
            owner, encoder = self.acting_owner(connection), facts.get(connection, "encoder")
            history = examples.histories(connection, encoder["name"], [owner], MAX_HISTORY)[owner]
        tagger = self.library.models.tagger() if history else None
        return tagger.important_tags(history) if tagger else []
