"""The sections of an evaluation, by name."""

from collections.abc import Callable
from typing import NamedTuple

from tagger.evaluation import errors, learning, personal, quality, retagging
from tagger.evaluation.findings import Findings, Unsupported
from tagger.evaluation.trials import Study


class Section(NamedTuple):
    title: str
    measure: Callable[[Study], Findings]

    def run(self, study: Study) -> Findings:
        try:
            return self.measure(study)
        except Unsupported as lack:
            return Findings([f"Not measured. {lack}"])


SECTIONS = {
    "search": Section("Search", quality.search),
    "words": Section("The top five tags", quality.words),
    "reliability": Section("Reliability of confidence", errors.reliability),
    "mistakes": Section("The worst examples", errors.mistakes),
    "learning": Section("Teaching by example", learning.learning),
    "ablation": Section("What each stage adds", quality.ablation),
    "retagging": Section("Batch re-tagging (Chen et al., Table 1)", retagging.retagging),
    "personalization": Section("Personalization (Li et al., Table 3)", personal.personalization),
}
