"""What an owner's own tags and removals add to their other photos. It needs no training."""

from collections.abc import Set

import numpy as np
from scipy.special import expit, logit

from tagger.arrays import Floats
from tagger.examples import Examples
from tagger.likeness import Likeness
from tagger.meanings import UNSEEN_AT_MOST, Meanings
from tagger.sheet import Sheet
from tagger.spreading import carry
from tagger.statements import Statements

# Examples more alike than this show a thing, and are no mere habit.
_INCOHERENT = 0.08
# Examples more alike than this show one particular thing.
_PARTICULAR = 0.35


def teach(
    sheet: Sheet,
    history: Statements,
    meanings: Meanings,
    novelty: Floats,
    likeness: Likeness,
    without: Set[str],
) -> None:
    """`novelty` (T,) is the share of each tag's examples that no classifier has trained on."""
    columns = sheet.columns(history.keys)
    seen = sheet.confidence[:, columns]
    examples = Examples(sheet.photos, history, likeness)
    if "spreading" not in without:
        carried = carry(sheet.photos, history, meanings, likeness)
        sheet.from_photo[:, columns] = carried.from_photo
        sheet.raise_to(columns, carried.confidence, "batch")
    habitual = _habitual(sheet.personal[:, columns], history, meanings, examples)
    sheet.raise_to(columns, habitual, "personal")
    if "examples" not in without:
        supported = expit(logit(seen) + examples.evidence() * novelty)
        # The text match beats a few varied examples, but not those of a dog called Daisy.
        particular = np.where(
            meanings.descriptive, expit(30 * (examples.coherence - _PARTICULAR)), 1
        )
        taught = np.maximum(examples.confidence() * particular, supported * meanings.descriptive)
        sheet.raise_to(columns, taught * ~meanings.unseen, "visual")
        sheet.confidence[:, columns] *= examples.spared()


def _habitual(
    preference: Floats, history: Statements, meanings: Meanings, examples: Examples
) -> Floats:
    """The chance of a tag that the owner puts on batch after batch, whatever the photos show."""
    steadiness = np.maximum(history.batch_counts - 1, 0) / (history.batch_counts + 2)
    ceiling = np.where(
        meanings.occasion, UNSEEN_AT_MOST, expit(50 * (_INCOHERENT - examples.coherence))
    )
    return np.clip(2 * preference, 0, 1) * steadiness * ceiling * ~meanings.descriptive
