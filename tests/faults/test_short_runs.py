"""A run raises if anything was lost, or a read failed."""

import os
import sys

from tests.needs import require


def test_a_site_loses_nothing_to_one_fault_of_each_kind():
    require(sys.platform == "linux" and os.environ.get("TAGRANK_TEST_SERVERS"), "servers to kill")
    from tests.faults.run import Site, fault_run

    assert "'frozen owner': 1" in fault_run(Site, seconds=0.3)


def test_the_embedded_set_up_loses_nothing_to_one_fault_of_each_kind():
    require(sys.platform == "linux", "Linux")
    from tests.faults.run import Embedded, fault_run

    assert "'full disk': 1" in fault_run(Embedded, seconds=0.3)
