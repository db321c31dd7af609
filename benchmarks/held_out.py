"""Search quality on words that the fit left out: fit on half of them, score the others, and swap.

python -m benchmarks.held_out DATA KEPT
"""

from itertools import compress
from pathlib import Path

import click
import numpy as np

from benchmarks.fitting import Sets, fit, load
from benchmarks.labelled import Labelled


def halves(sets: Sets) -> tuple[Sets, Sets]:
    """A word that two sets share is in the same half of both."""
    half: dict[str, int] = {}
    for labelled in sets:
        new = [key for key in labelled.keys if key not in half]
        half |= {key: turn % 2 for turn, key in enumerate(new)}

    def part(labelled: Labelled, wanted: int) -> Labelled:
        return labelled.only(
            [*compress(labelled.words, (half[k] == wanted for k in labelled.keys))]
        )

    return Sets(*(part(each, 0) for each in sets)), Sets(*(part(each, 1) for each in sets))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("kept", type=click.Path(file_okay=False, path_type=Path))
def main(data: Path, kept: Path) -> None:
    sets, captions = load(data, kept)
    first, second = halves(sets)
    fits = [(fit(seen, captions), unseen) for seen, unseen in [(first, second), (second, first)]]
    click.echo(f"{'':10} MAP by relevance, MAP by confidence, precision, recall")
    for number, name in enumerate(Sets._fields):
        scores = [unseen[number].under(fitted).scores() for fitted, unseen in fits]
        click.echo(f"{name:10} {np.vstack(scores).mean(axis=0).round(3)}")


if __name__ == "__main__":
    main()
