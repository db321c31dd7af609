import os
import sys

from tests.needs import require


def test_a_site_loses_nothing_to_one_fault_of_each_kind():
    require(sys.platform == "linux" and os.environ.get("TAGRANK_TEST_SERVERS"), "servers to kill")
    from tests.faults.run import Site, fault_run

    assert "16 faults" in fault_run(Site, faults=16, seed=1, seconds=0.3)


def test_the_embedded_set_up_loses_nothing_to_one_fault_of_each_kind():
    require(sys.platform == "linux", "Linux")
    from tests.faults.run import Embedded, fault_run

    assert "5 faults" in fault_run(Embedded, faults=5, seed=1, seconds=0.3)
