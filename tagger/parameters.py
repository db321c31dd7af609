"""The fitted numbers, which are the same for all words. `benchmarks/fitting.py` writes them.

Each model has a file named by its fingerprint. One that has none borrows the default's weights.
"""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from tagger import storage
from tagger.arrays import Floats

FOLDER = Path(__file__).parent / "encoders" / "siglip" / "fitted"
VERSION = 1
_DEFAULT_MODEL = "d9a4d1ec1de62800"


@dataclass(frozen=True)
class Ordinary:
    """How ordinary photos lie in the model's space. A library cannot tell: it may be all dogs."""

    whole: Floats  # (d,), their mean
    region: Floats  # (d,), their regions' mean
    axes: Floats  # (k, d): those in which regions vary most, each at its deviation's length
    rest: float  # the regions' variance in any other direction


@dataclass(frozen=True)
class Refinement:
    smoothing: float  # μ of Eq. 3 in Chen et al.
    proximity: float  # its λ
    sharpness: float  # how fast an edge of the photos' graph weakens as they differ
    weights: Floats  # (2,), for `Refiner.evidence`


@dataclass(frozen=True)
class Parameters:
    """The text match's weights have a row for photos without regions, and one for those with."""

    ordinary: Ordinary | None
    word: Floats  # (2, 4), for `TextMatch.evidence` of a word
    sentence: Floats  # (2, 4), for that of a whole sentence
    related: Floats  # (2, 5), for `TextMatch.related_evidence`
    # (2, 5), for `recognition.evidence`: where the calibration starts for a word of many owners,
    # and for one of a single thorough owner.
    fusion: Floats
    refinement: Refinement


@cache
def load(fingerprint: str = "") -> Parameters:
    if not (path := FOLDER / f"{fingerprint}.npz").is_file() and fingerprint != _DEFAULT_MODEL:
        return replace(load(_DEFAULT_MODEL), ordinary=None)
    with path.open("rb") as file:
        return storage.read(file, Parameters, VERSION)
