from collections import Counter

import pytest

from indexer.catalog.jobs import Stage
from indexer.pipeline import waiting
from tagrank._cli.common import finish_with_progress


@pytest.mark.parametrize("stage", Stage)
def test_a_command_waits_for_work_of_any_stage(monkeypatch, stage):
    reported = []

    def finish_work(library, batch_ids, report, least):
        reported.append(report(Counter({stage: 1})))

    monkeypatch.setattr(waiting, "finish_work", finish_work)
    finish_with_progress(None)
    assert len(reported) == 1
