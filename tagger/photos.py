"""What the tagger is told about photos."""

from dataclasses import dataclass

from tagger.arrays import Floats


@dataclass(frozen=True, slots=True, eq=False)
class Photo:
    """A photo's features and what people said about it. Tags are in normal form."""

    id: int
    owner: str
    batch: int
    features: Floats  # (d,), unit length
    typed: frozenset[str] = frozenset()
    removed: frozenset[str] = frozenset()
    regions: bytes | None = None  # as `tagger.regions` packs them
    # Its batch is one period or one upload. A folder of undated photos may span years.
    one_occasion: bool = True
