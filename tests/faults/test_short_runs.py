import os
import sys

from tests.needs import require


def test_a_site_loses_nothing_to_one_fault_of_each_kind():
    require(sys.platform == "linux" and os.environ.get("TAGRANK_TEST_SERVERS"), "servers to kill")
    from tests.faults.run import Site, fault_run

    assert "6 faults" in fault_run(Site, faults=6, seed=1)


def test_the_embedded_set_up_loses_nothing_to_kills_and_a_full_disk():
    require(sys.platform == "linux", "Linux")
    from tests.faults.run import Embedded, fault_run

    assert "4 faults" in fault_run(Embedded, faults=4, seed=1)
