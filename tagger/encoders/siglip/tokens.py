"""From words to the text tower's input."""

import re
import string

import numpy as np
from sentencepiece import SentencePieceProcessor

from tagger.arrays import Floats
from tagger.encoders.siglip.checkpoint import Checkpoint

_ARTICLE = re.compile(r"^(an?|the) +(?=\S)")
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def prompt(word: str) -> str:
    """The article is there whatever the grammar. Without it, things are matched much worse."""
    return f"a photo of a {_ARTICLE.sub('', word.lower())}."


class Tokenizer:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        try:
            self._pieces = SentencePieceProcessor(model_proto=checkpoint.tokenizer.read_bytes())
        except (OSError, RuntimeError) as error:
            raise checkpoint.refusal(f"{checkpoint.tokenizer.name} cannot be read") from error
        # The first SigLIP saw no punctuation in training, and was padded with its end marker.
        self._first_generation = checkpoint.tokenizer.name == "spiece.model"

    def ids(self, text: str) -> list[int]:
        """Always of full length: the tower has no mask, and reads its result at the last place."""
        if self._first_generation:
            text = text.translate(_NO_PUNCTUATION)
        length = self._checkpoint.text.max_position_embeddings
        end = self._pieces.eos_id()
        padding = end if self._first_generation else self._pieces.pad_id()
        # Bytes, because a lone surrogate from a file name or a command line is no valid UTF-8.
        clean = " ".join(text.lower().split()).encode(errors="replace")
        ids = [*self._pieces.encode(clean)[: length - 1], end]
        return ids + [padding] * (length - len(ids))

    def embed(self, texts: list[str]) -> Floats:
        """Embedded tokens (len(texts), length, width)."""
        ids = np.array([self.ids(text) for text in texts])
        distinct, places = np.unique(ids, return_inverse=True)
        table = "text_model.embeddings.token_embedding.weight"
        positions = self._checkpoint.tensor("text_model.embeddings.position_embedding.weight")
        return self._checkpoint.rows(table, distinct.tolist())[places] + positions
