"""The default model's vectors for the built-in vocabulary, which save a first run minutes.

Any other word or model goes through the text tower. To bring the file up to date:

    python -m tagger.encoders.siglip.starter
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from tagger.arrays import Floats
from tagger.encoders import DEFAULT_ENCODER
from tagger.encoders.siglip.checkpoint import Checkpoint
from tagger.encoders.siglip.download import locate
from tagger.encoders.siglip.tokens import Tokenizer, prompt

STARTER = Path(__file__).with_name("starter.npz")


def starter_vectors(checkpoint: Checkpoint, path: Path = STARTER) -> dict[str, Floats]:
    """Unit vectors by prompt, or none if the file was written for another model."""
    with np.load(path) as file:
        if file["fingerprint"] != checkpoint.fingerprint:
            return {}
        rows = file["lowest"] + file["levels"] * file["steps"]
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        return dict(zip(file["prompts"].tolist(), rows, strict=True))


def write_starter(checkpoint: Checkpoint, words: Sequence[str], path: Path = STARTER) -> None:
    """Computed in float32, and kept in a byte for each number."""
    from tagger.encoders.siglip.linear import in_float32
    from tagger.encoders.siglip.runtime import Session
    from tagger.encoders.siglip.towers import text_tower

    prompts = sorted(set(map(prompt, words)))
    computed = Session(text_tower(checkpoint, in_float32)).run(Tokenizer(checkpoint).embed(prompts))
    rows = np.stack([*tqdm(computed, total=len(prompts), unit="word", disable=None)])
    lowest, steps = rows.min(axis=0), np.ptp(rows, axis=0) / 255
    np.savez_compressed(
        path,
        fingerprint=checkpoint.fingerprint,
        prompts=prompts,
        lowest=lowest,
        steps=steps,
        levels=np.rint((rows - lowest) / steps).astype(np.uint8),
    )


if __name__ == "__main__":
    from tagger.words.vocabulary import built_in_words

    words = [word.name for word in built_in_words().values()]
    write_starter(Checkpoint(locate(DEFAULT_ENCODER)), words)
