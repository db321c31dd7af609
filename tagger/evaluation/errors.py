"""Whether confidence means what it says, and where it is most wrong."""

import numpy as np

from tagger.arrays import Floats
from tagger.evaluation.findings import Cell, Curves, Example, Findings, Table, Unsupported
from tagger.evaluation.trials import Study

_BINS = 10
_EXAMPLES = 12


def reliability(study: Study) -> Findings:
    outcome = study.main
    inferred = outcome.listed & ~outcome.typed
    if not inferred.any():
        raise Unsupported("None of the scored words was suggested for any photo.")
    stated, right = outcome.confidence[inferred], outcome.right[inferred]
    bins = np.minimum((stated * _BINS).astype(int), _BINS - 1)
    filled = np.unique(bins)
    sizes = np.bincount(bins)[filled]
    said, seen = (np.bincount(bins, each)[filled] / sizes for each in (stated, right))
    rows: list[list[Cell]] = [
        [f"{low / _BINS:.1f} to {(low + 1) / _BINS:.1f}", *row]
        for low, *row in zip(filled, sizes.tolist(), said, seen, strict=True)
    ]
    notes = [
        outcome.trial.method,
        "Typed tags are left out. The mean gap between confidence and the share that is right "
        f"is {np.average(abs(said - seen), weights=sizes):.3f}.",
    ]
    line = {"Suggested tags": list(zip(said, seen, strict=True))}
    return Findings(
        notes,
        [Table("By confidence", ["Confidence", "Tags", "Mean confidence", "Share right"], rows)],
        [Curves("reliability", "Reliability", "Confidence", "Share that is right", line)],
    )


def mistakes(study: Study) -> Findings:
    outcome, collection = study.main, study.collection

    def worst(badness: Floats, fault: str) -> list[Example]:
        """Each word's worst photo, so that one troublesome word does not fill the page."""
        examples: dict[int, Example] = {}
        for column in np.argsort(-badness.max(axis=0), kind="stable"):
            row = int(badness[:, column].argmax())
            if badness[row, column] > 0 and row not in examples:
                id, word = outcome.ids[row], collection.name(outcome.trial.keys[column])
                examples[row] = Example(
                    id,
                    collection.sources[id] if collection.sources else f"photo {id}",
                    f"“{word}” {fault}, at {outcome.confidence[row, column]:.2f}",
                    [collection.name(tag.key) for tag in outcome.lists[row][:8]],
                    sorted(map(collection.name, outcome.trial.truth[id])),
                )
        return list(examples.values())[:_EXAMPLES]

    wrong = outcome.confident & ~outcome.right & ~outcome.typed
    missed = outcome.right & ~outcome.confident
    return Findings(
        ["The surest suggestions that the truth lacks, then the true words that were least sure."],
        examples=[
            *worst(wrong * outcome.confidence, "suggested"),
            *worst(missed * (1 - outcome.confidence), "missed"),
        ],
    )
