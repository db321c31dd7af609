"""Sources of features: SigLIP, and the papers' own."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tagger.encoders.interface import Encoder

DEFAULT_ENCODER = "google/siglip2-base-patch16-224"


def open_encoder(spec: str, cache: Path, threads: int | None = None) -> "Encoder":
    """The encoder for a Hugging Face name, a model's folder or "classic". Nothing loads yet.

    Built graphs and word vectors are kept in `cache`. `threads` defaults to the usable cores.
    """
    if spec == "classic":
        from tagger.encoders.classic.encoder import ClassicEncoder

        return ClassicEncoder()

    from tagger.encoders.siglip.encoder import SiglipEncoder

    return SiglipEncoder(spec, cache, threads)
