import json
from itertools import product
from pathlib import Path

import lxml.html
import pytest
from click.testing import CliRunner

from tagger.evaluation.sections import SECTIONS
from tagger.personal.metrics import METRICS
from tagrank._cli import evaluate, main
from tests.scenes import save

MARKUP = "<img src=x onerror=alert(1)>[/bold]"
WORDS = ["dog", "boat", "tree", MARKUP]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Ten owners' photos of four scenes on two days. Some lack tags, and half have a wrong one."""
    folder = tmp_path_factory.mktemp("collection")
    manifest, labels = [], []
    for take, (owner, day, scene) in enumerate(product(range(10), (1, 2), range(4))):
        path = save(folder / f"{take}.jpg", WORDS[scene], take).name
        other = WORDS[(scene + 1 + owner % 3) % 4]
        tags = [] if take % 7 == 0 else [WORDS[scene], other][: 1 + (owner + day) % 2]
        manifest.append(
            {"path": path, "owner": str(owner), "taken": f"2020-01-0{day}", "tags": tags}
        )
        labels.append({"path": path, "labels": [WORDS[scene]]})
    for name, rows in [("manifest", manifest), ("labels", labels)]:
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder


@pytest.fixture
def run(tmp_path):
    runner = CliRunner(env={"TAGRANK_ENCODER": "classic", "TAGRANK_LIBRARY": str(tmp_path / "lib")})

    def run(*arguments):
        line = ["evaluate", "--out", tmp_path / "out", *arguments]
        return runner.invoke(main, list(map(str, line)), catch_exceptions=False)

    return run


def test_it_prints_tables_writes_json_and_draws_a_page(run, folder, tmp_path):
    result = run(folder / "manifest.jsonl", "--labels", folder / "labels.jsonl")
    assert result.exit_code == 0, result.output
    sections = json.loads((tmp_path / "out/results.json").read_text())["sections"]
    assert [name for name, each in sections.items() if "Not measured" in each["notes"][0]] == [
        "learning"
    ]
    method, by_relevance, by_confidence, *_ = sections["search"]["tables"][0]["rows"][0]
    assert method == "Tagrank" and by_confidence > 0.6
    assert f"{by_relevance:.3f}" in result.stdout
    assert "spatial pyramids" in sections["retagging"]["notes"][-1]

    page = lxml.html.parse(tmp_path / "out/report.html")
    assert page.xpath("//h2/text()") == [section.title for section in SECTIONS.values()]
    assert MARKUP in page.xpath("//td/text()") and page.xpath("//figure/img")
    assert all(source.startswith("data:image/") for source in page.xpath("//@src"))
    assert not (tmp_path / "lib").exists()


def test_without_labels_it_hides_tags(run, folder, tmp_path):
    result = run(folder / "manifest.jsonl", "--only", "words")
    assert "were hidden" in result.stdout
    assert list(json.loads((tmp_path / "out/results.json").read_text())["sections"]) == ["words"]


def test_one_untagged_photo_is_told_what_each_section_lacks(run, tmp_path):
    result = run(save(tmp_path / "alone/one.jpg").parent)
    assert result.exit_code == 0
    assert result.stdout.count("Not measured.") == len(SECTIONS)


def test_a_manifest_without_pixels_is_pointed_to_stored_features(run, tmp_path):
    (manifest := tmp_path / "rows.jsonl").write_text('{"tags": ["dog"]}')
    result = run(manifest)
    assert result.exit_code == 2
    assert "rows.jsonl: no photo could be read" in result.stderr and "--features" in result.stderr


def test_a_folder_that_cannot_be_made_is_named(run, folder):
    result = run(folder, "--out", folder / "0.jpg/out")
    assert result.exit_code == 1 and "0.jpg" in result.stderr


def test_the_choices_are_complete_and_documented():
    assert list(SECTIONS) == evaluate.SECTIONS and set(METRICS) == set(evaluate.METRICS)
    manual = (Path(__file__).parents[2] / "docs/evaluation.md").read_text(encoding="utf-8")
    flags = [option.opts[0] for option in evaluate.evaluate.params[1:]]
    assert [name for name in [*SECTIONS, *flags] if f"`{name}" not in manual] == []
