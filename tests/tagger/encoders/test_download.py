import ast
import re
import threading
from pathlib import Path

import huggingface_hub
import pytest

from tagger.encoders import DEFAULT_ENCODER
from tagger.encoders.siglip import download
from tests.tagger.encoders.hub import FIRST, LATER, NAME, WEIGHTS, Hub
from tests.waiting import eventually


@pytest.fixture
def hub(model, tmp_path):
    with Hub(model, tmp_path / "home") as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        yield hub
        hub.shutdown()


def test_processes_download_once_between_them_and_never_ask_again(hub):
    outputs = [client.communicate() for client in [hub.client() for _ in range(3)]]
    assert hub.downloaded()
    assert hub.downloads == 1
    assert all(output.strip().endswith(FIRST) for output, _ in outputs)
    assert any(f"{WEIGHTS}: 100%" in progress for _, progress in outputs)
    assert all(NAME in path for path in hub.requests), "no telemetry"

    hub.requests.clear()
    assert hub.ask() == hub.ask(pinned=True) == (outputs[0][0].strip(), "")
    assert hub.requests == []


def test_the_pinned_revision_is_used_after_main_has_moved_on(hub):
    hub.publish({WEIGHTS: b"other weights"})
    assert hub.ask()[0].endswith(LATER), "as another program would leave it in the cache"
    folder, _ = hub.ask(pinned=True)
    assert Path(folder, WEIGHTS).read_bytes() == hub.files[WEIGHTS]


@pytest.mark.parametrize(
    "refusal", [(404, {"X-Error-Code": "RevisionNotFound"}), (403, {})], ids=["404", "403"]
)
def test_a_mirror_that_serves_only_main_will_do(hub, refusal):
    hub.refusal = refusal
    hub.publish({"README.md": b"A later text."})
    folder, _ = hub.ask(pinned=True)
    assert folder.endswith(LATER)
    assert hub.downloaded()

    hub.requests.clear()
    assert hub.ask(pinned=True) == (folder, "")
    assert hub.requests == []


def test_other_weights_on_a_mirror_are_refused_and_fetched_only_once(hub):
    hub.refusal = (404, {})
    hub.publish({WEIGHTS: b"other weights"})
    for _ in range(2):
        assert f"is not that of revision {FIRST}" in hub.ask(pinned=True)[1]
    assert hub.downloads == 1


def test_the_default_model_has_the_pinned_weights():
    weights = download.locate(DEFAULT_ENCODER) / WEIGHTS
    assert download._sha256(weights) == download.PINS[DEFAULT_ENCODER].weights_sha256


def test_only_the_public_names_of_the_hubs_client_are_imported():
    imports = [
        (node.module, alias.name)
        for node in ast.walk(ast.parse(Path(download.__file__).read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("huggingface_hub")
        for alias in node.names
    ]
    assert {module for module, _ in imports} == {"huggingface_hub", "huggingface_hub.errors"}
    assert {name for module, name in imports if "." not in module} <= set(huggingface_hub.__all__)


def test_a_killed_download_leaves_nothing_behind_once_it_is_repeated(hub):
    hub.alter = lambda content: content[: len(content) // 2]
    with hub.client() as client:
        eventually(lambda: hub.downloads and list(hub.home.rglob("*.incomplete")))
        client.kill()
    assert not hub.downloaded()
    hub.alter = bytes
    hub.ask()
    assert hub.downloaded()
    assert list(hub.home.rglob("*.incomplete")) == []


def test_a_damaged_download_is_discarded(hub):
    hub.alter = lambda content: content[::-1]
    assert "arrived damaged" in hub.ask()[1]
    hub.alter = bytes
    hub.ask()
    assert hub.downloaded()


def test_weights_are_not_used_if_their_check_was_cut_short(hub):
    hub.alter = lambda content: content[::-1]
    hub.ask("import os; download._check = lambda *_: os._exit(9)", pinned=True)
    assert "arrived damaged" in hub.ask(pinned=True)[1]


def test_a_full_disk_is_named(hub):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))"
    _, error = hub.ask(limit)
    assert f"Could not download {NAME}" in error
    assert "File too large" in error
    hub.ask()
    assert hub.downloaded()


def test_without_a_network_the_message_names_the_alternatives(hub):
    _, error = hub.ask("huggingface_hub.constants.HF_HUB_OFFLINE = True", pinned=True)
    assert 'name a folder that holds the model, or use "classic"' in error
    assert hub.requests == []


def test_a_model_of_another_kind_costs_no_weights(hub):
    del hub.files["tokenizer.model"]
    assert "no SigLIP model" in hub.ask()[1]
    assert hub.downloads == 0


def test_each_pinned_model_is_documented_with_its_licence():
    page = (Path(__file__).parents[3] / "docs/install.md").read_text(encoding="utf-8")
    for name, pin in download.PINS.items():
        assert re.search(rf"`{name}`.* `{pin.revision[:7]}` \| Apache 2\.0", page)
    assert DEFAULT_ENCODER in Path(download.__file__).with_name("NOTICE.txt").read_text("utf-8")
