"""The experiments of Li et al.: predicting each owner's future tags from their past."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from scipy.special import entr

from tagger.arrays import Floats
from tagger.evaluation.collection import Collection, shuffled
from tagger.evaluation.findings import Cell, Findings, Heatmap, Table
from tagger.evaluation.histories import LENGTHS, MIN_OWNERS, Community, History
from tagger.evaluation.predictions import Predictions
from tagger.evaluation.trials import Study
from tagger.personal.metrics import METRICS
from tagger.personal.model import MIN_PHOTOS
from tagger.personal.preference import (
    tag_distribution,
)

_MEASURES = [metric.upper() for metric in METRICS]
_OWNERS_A_LENGTH, _OWNERS_SHOWN, _TAGS_SHOWN = 100, 10, 5

# By model, a row of `_MEASURES` for each history.
Scores = Mapping[str, Floats]


def personalization(study: Study) -> Findings:
    collection, metric = study.collection, study.metric
    community = Community(collection)
    owners = [Predictions(community, history) for history in community.histories]
    scores = {
        **_compare(owners, metric, as_published=True),
        "The whole pipeline": _whole_pipeline(collection, community, owners),
    }
    with_repeats = Community(collection, keep_batch_tagged=True)
    repeating = (Predictions(with_repeats, history) for history in with_repeats.histories)
    repeats = _compare(repeating, metric, as_published=False)
    histories = community.histories
    notes = [
        f"The earlier half of each owner's batches predicts the later half: {len(histories):,} "
        f"owners, and the {len(community.keys):,} tags that {MIN_OWNERS} or more owners use. "
        f"Dropping the photos that repeat an owner's set of tags leaves {len(community.photos):,} "
        f"of {len(with_repeats.photos):,}. The search optimizes {metric.upper()}.",
        "“Three” are the owner's habit by batch, Visual, and the habits of owners with a similar "
        "vocabulary. The whole pipeline knows less than they do, because it is trained once, with "
        "every owner's future hidden.",
    ]
    tables = [
        *(
            _by_length(f"{name} by length of history", histories, scores, column)
            for column, name in enumerate(_MEASURES)
        ),
        _by_length("AP with batch-tagged photos kept", with_repeats.histories, repeats, -1),
        *_long_histories(collection, community, owners, metric),
    ]
    consistency, divergences = _consistency(histories)
    return Findings(notes, [*tables, consistency], [divergences])


def _compare(owners: Iterable[Predictions], metric: str, as_published: bool) -> Scores:
    rows: dict[str, list[list[float]]] = {}
    for owner in owners:
        models = owner.baselines()
        if as_published:
            models["Both, cross-entropy as published"] = owner.as_published(metric)
        models["Three, equal weights"] = owner.equal_weights()
        models["Three, cross-entropy with a prior"] = owner.personalized(metric)
        for name, scores in models.items():
            rows.setdefault(name, []).append(owner.measure(scores))
    return {name: np.array(each) for name, each in rows.items()}


def _whole_pipeline(
    collection: Collection, community: Community, owners: Sequence[Predictions]
) -> Floats:
    future = {id for history in community.histories for id in history.future.ids}
    library = [replace(p, typed=frozenset()) if p.id in future else p for p in community.photos]
    rankings = collection.rank(collection.train(library), library, future)
    columns = {key: column for column, key in enumerate(community.keys)}
    rows = []
    for owner in owners:
        scores = np.zeros(owner.history.future.tags.shape)
        for row, id in zip(scores, owner.history.future.ids, strict=True):
            listed = [columns[tag.key] for tag in rankings[id].tags if tag.key in columns]
            row[listed] = np.arange(len(listed), 0, -1)
        rows.append(owner.measure(scores))
    return np.array(rows)


def _groups(histories: Sequence[History]) -> dict[str, list[int]]:
    groups = {name: [i for i, h in enumerate(histories) if h.length == name] for name in LENGTHS}
    return {name: group for name, group in groups.items() if group}


def _by_length(title: str, histories: Sequence[History], scores: Scores, measure: int) -> Table:
    groups = _groups(histories) | {"All": list(range(len(histories)))}
    rows: list[list[Cell]] = [["Owners", *map(len, groups.values())]]
    rows += [[name, *(s[g, measure].mean() for g in groups.values())] for name, s in scores.items()]
    return Table(title, ["Photos in the past", *groups], rows)


def _long_histories(
    collection: Collection, community: Community, everyone: Sequence[Predictions], metric: str
) -> list[Table]:
    """What only owners with enough photos for the search to run can show."""
    owners = [owner for owner in everyone if len(owner.history.past.ids) >= MIN_PHOTOS]
    owners.sort(key=lambda owner: -len(owner.history.past.ids))
    if not owners:
        return []
    choices: list[list[Cell]] = [
        ["Nothing", *np.mean([o.measure(o.equal_weights()) for o in owners], axis=0)],
        *(
            [goal.upper(), *np.mean([o.measure(o.personalized(goal)) for o in owners], axis=0)]
            for goal in METRICS
        ),
    ]

    def leading(values: Floats, counts: Floats) -> str:
        own = (column for column in np.lexsort([-counts, -values]) if counts[column])
        return ", ".join(collection.name(community.keys[c]) for c in islice(own, _TAGS_SHOWN))

    tags: list[list[Cell]] = []
    for owner in owners[:_OWNERS_SHOWN]:
        counts, importance = owner.history.past.tags.sum(axis=0), owner.fit(metric).importance_
        name = community.owners[owner.history.owner]
        tags.append([name, leading(counts, counts), leading(importance, counts)])
    title = f"The choice of metric, for the {len(owners)} owners with {MIN_PHOTOS} photos or more"
    return [
        Table(title, ["Optimized", *_MEASURES], choices),
        Table("Frequent and important tags", ["Owner", "Frequent", "Important"], tags),
    ]


def jensen_shannon(left: Floats, right: Floats) -> Floats:
    """The divergence in bits between each row of `left` and each row of `right`."""
    mixed = np.array([entr((row + right) / 2).sum(axis=1) for row in left])
    return (mixed - (entr(left).sum(axis=1)[:, None] + entr(right).sum(axis=1)) / 2) / np.log(2)


def _consistency(histories: Sequence[History]) -> tuple[Table, Heatmap]:
    groups = _groups(histories).values()
    chosen = [histories[i] for group in groups for i in shuffled(group)[:_OWNERS_A_LENGTH]]
    chosen.sort(key=lambda history: len(history.past.ids))
    divergences = jensen_shannon(
        np.array([tag_distribution(history.past.tags) for history in chosen]),
        np.array([tag_distribution(history.future.tags) for history in chosen]),
    )
    own = np.diag(divergences)
    others = (divergences.sum(axis=1) - own) / max(len(chosen) - 1, 1)
    rows: list[list[Cell]] = [
        [name, len(group), own[group].mean(), others[group].mean() if len(chosen) > 1 else None]
        for name, group in _groups(chosen).items()
    ]
    title = "Jensen-Shannon divergence of past from future tags"
    axes = "Owners' futures", "Owners' pasts, the shortest first"
    return (
        Table(title, ["Photos in the past", "Owners", "Own future", "Others' futures"], rows),
        Heatmap("consistency", title, *axes, divergences.round(3).tolist()),
    )
