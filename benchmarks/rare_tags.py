"""Whether tags that are on ten photos each get classifiers, and reach a stranger's new uploads.

python -m benchmarks.rare_tags NEW_FOLDER --photos 100000

The baseline is the tags that the joint model has room for.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.synthetic import World
from indexer.catalog import classifiers, rankings
from indexer.library import Library
from indexer.pipeline.waiting import finish_work
from indexer.settings import Settings
from tagger.words.lexicon import OwnedWord

EXAMPLES, UPLOADS, OWNERS = 10, 240, 10


def main(folder: Path, size: int) -> None:
    with Library(Settings.from_environment(library=folder)) as library:
        world, tags = World(library, OWNERS, 12, size // EXAMPLES), size // EXAMPLES
        world.grow(0, size)
        seconds = time.process_time() - world.seconds_inventing
        print(f"{size:,} photos and {tags:,} tags: {1000 * seconds / size:.1f} CPU ms a photo")

        keys, tagger = set(map(world.rare_tag, range(tags))), library.models.tagger()
        assert tagger
        owners = ["", *(f"owner {number}" for number in range(OWNERS))]
        joint = {k for k in keys for each in owners if tagger.has_classifier(OwnedWord(each, k))}
        with library.catalog.reading() as connection:
            own = classifiers.sketches(connection, library.models.encoder().name, owners)
        alone = keys & {word.key for word in own}
        print(f"classifiers: {len(joint):,} in the joint model, and {len(alone):,} of their own")

        numbers = range(size, size + UPLOADS)
        untagged = [
            (replace(a, owner="stranger", description=replace(a.description, keywords=())), encoded)
            for a, encoded in map(world.photo, numbers)
        ]
        ids = world.add(untagged)
        finish_work(library)
        with library.catalog.reading() as connection:
            lists = rankings.load(connection, ids)
        given = [keys & {tag.key for tag in lists[id].tags if tag.confident} for id in ids]
        right = sum(world.rare_tag(n) in each for n, each in zip(numbers, given, strict=True))
        wrong = sum(map(len, given)) - right
        print(f"{UPLOADS} untagged uploads: {right} got their rare tag, and {wrong} a wrong one")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=100_000)
    options = parser.parse_args()
    main(options.folder, options.photos)
