"""What 8 bits and token merging cost in mean average precision, against float32.

    python -m benchmarks.encoder_quality LABELS.jsonl

Each line has a photo's `path`, relative to the file, and its `labels`. The float32 features take
most of the time: about half a second of one core for each photo.
"""

import json
from collections import Counter
from pathlib import Path

import click
import numpy as np
from more_itertools import chunked
from PIL import Image
from platformdirs import user_cache_path
from sklearn.metrics import average_precision_score

from benchmarks.encoder_baseline import Baseline
from tagger.arrays import Booleans, Floats
from tagger.encoders import DEFAULT_ENCODER, open_encoder
from tagger.encoders.siglip.checkpoint import Checkpoint
from tagger.encoders.siglip.download import locate
from tagger.encoders.siglip.linear import in_float32
from tagger.encoders.siglip.runtime import Session
from tagger.encoders.siglip.tokens import Tokenizer, prompt
from tagger.encoders.siglip.towers import text_tower

FEWEST_EXAMPLES = 10
RESAMPLES = 100


@click.command()
@click.argument("labels", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--model", default=DEFAULT_ENCODER)
@click.option("--photos", default=2048, help="How many of the first lines to use.")
def main(labels: Path, model: str, photos: int) -> None:
    rows = [json.loads(line) for line in labels.read_bytes().splitlines()[:photos]]
    baseline, encoder = Baseline(model), open_encoder(model, user_cache_path("tagrank"))
    exact, tuned = [], []
    for paths in chunked((labels.parent / row["path"] for row in rows), 64):
        exact.extend(baseline.encode(list(map(baseline.prepare, paths))))
        prepared = [encoder.prepare(Image.open(path).convert("RGB")) for path in paths]
        tuned.extend(each.whole for each in encoder.encode(prepared))
    report(model, [row["labels"] for row in rows], np.array(exact), np.array(tuned))


def report(model: str, labels: list[list[str]], exact: Floats, tuned: Floats) -> None:
    counts = Counter(label for row in labels for label in row)
    concepts = sorted(label for label, count in counts.items() if count >= FEWEST_EXAMPLES)
    truth = np.array([[concept in row for concept in concepts] for row in labels])
    words = [concept.replace("_", " ") for concept in concepts]
    checkpoint = Checkpoint(locate(model))
    tokens = Tokenizer(checkpoint).embed(list(map(prompt, words)))
    exact_words = np.stack([*Session(text_tower(checkpoint, in_float32)).run(tokens)])
    tuned_words = open_encoder(model, user_cache_path("tagrank")).text.encode(words)

    cosine = (exact * tuned).sum(axis=1).mean()
    print(f"{len(labels)} photos, {len(concepts)} concepts, mean cosine to float32 {cosine:.3f}")
    compare("text match", truth, exact @ exact_words.T, tuned @ tuned_words.T)
    compare("kernel ridge", truth, left_out_scores(exact, truth), left_out_scores(tuned, truth))


def left_out_scores(features: Floats, truth: Booleans) -> Floats:
    """Each photo's scores from an RBF kernel ridge model that learned from all the others."""
    kernel = np.exp(2 * (features @ features.T - 1))
    inverse = np.linalg.inv(kernel + 0.3 * np.eye(len(kernel)))
    targets = truth - truth.mean(axis=0)
    return targets - inverse @ targets / np.diag(inverse)[:, None]


def compare(method: str, truth: Booleans, exact: Floats, tuned: Floats) -> None:
    """The standard error comes from resampling the photos, the same ones for both sides."""

    def both(chosen: object) -> list[float]:
        return [average_precision_score(truth[chosen], each[chosen]) for each in (exact, tuned)]

    before, after = both(slice(None))
    samples = np.random.default_rng(0).integers(len(truth), size=(RESAMPLES, len(truth)))
    error = np.diff([both(sample) for sample in samples]).std()
    print(
        f"{method}: MAP {before:.4f} → {after:.4f}, a change of {after - before:+.4f} ± {error:.4f}"
    )


if __name__ == "__main__":
    main()
