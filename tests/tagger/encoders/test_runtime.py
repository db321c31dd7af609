import subprocess
import sys

SCRIPT = """
import onnxruntime
onnxruntime.disable_telemetry_events = lambda: print("off")
import tagger.encoders.siglip.runtime
"""


def test_telemetry_is_also_switched_off_by_the_call_that_windows_needs(monkeypatch):
    # The script imports the runtime before Tagrank can set this.
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True) == "off\n"
