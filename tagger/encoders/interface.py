"""What every source of features provides."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from numpy.typing import NDArray

from tagger.arrays import Floats

if TYPE_CHECKING:
    from PIL.Image import Image

    from tagger.parameters import Parameters


class EncoderError(Exception):
    """The model cannot be fetched or used. The message names it and the cause."""


class Encoded(NamedTuple):
    whole: Floats  # (d,), unit length
    regions: bytes | None = None  # as `tagger.regions` packs them


class TextTower(Hashable, Protocol):
    def encode(self, words: Sequence[str], *, bare: bool = False) -> Floats:
        """Unit rows (len(words), d) in the photos' space. Each word is computed only once.

        Unless it is `bare`, a word is read within an English caption.
        """

    def is_known(self, word: str) -> bool:
        """Whether `encode` has it at hand. A new word takes as long as a photo."""

    @property
    def parameters(self) -> "Parameters":
        """The numbers that were fitted for this model."""


class Encoder(Protocol):
    """Cheap to create. The model loads on first use."""

    @property
    def name(self) -> str:
        """Features of two encoders may be mixed only if their names are equal."""

    @property
    def side(self) -> int:
        """Photos need not be decoded with a shorter side above this many pixels."""

    @property
    def text(self) -> TextTower | None: ...

    def prepare(self, image: "Image") -> NDArray[Any]:
        """The model's input for an upright RGB image. Safe to call from several threads."""

    def encode(self, prepared: Sequence[NDArray[Any]]) -> list[Encoded]: ...
