import json
import multiprocessing
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file, save_file

from tagger.encoders import open_encoder
from tagger.encoders.interface import EncoderError
from tagger.encoders.siglip.checkpoint import Checkpoint
from tagger.encoders.siglip.starter import starter_vectors, write_starter
from tagger.encoders.siglip.store import Store
from tagger.encoders.siglip.tokens import prompt
from tests.tagger.encoders.tiny import WIDTH, wholes, write_model


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


def everything(encoder, photos):
    return np.concatenate([wholes(encoder, photos), encoder.text.encode(["dog", "red kite"])])


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def python(script, *arguments):
    start = "import sys, pathlib; from tagger.encoders import open_encoder\n"
    start += "encoder = open_encoder(sys.argv[1], pathlib.Path(sys.argv[2]))\n"
    command = [sys.executable, "-c", start + script, *arguments]
    return subprocess.check_output(command, text=True).strip()


def test_a_result_depends_on_neither_its_batch_nor_the_threads(model, cache, photos):
    one, many = open_encoder(str(model), cache / "1", 1), open_encoder(str(model), cache / "3", 3)
    prepared = list(map(one.prepare, photos))
    np.testing.assert_equal(many.encode(prepared), [one.encode([p])[0] for p in prepared])
    words = [f"dog {'a' * count}" for count in range(70)]
    np.testing.assert_array_equal(many.text.encode(words), [one.text.encode([w])[0] for w in words])


def test_odd_photos_and_words_give_unit_rows(model, cache):
    encoder = open_encoder(str(model), cache)
    photos = [Image.new("RGB", (1, 1)), Image.new("RGB", (3000, 2), "white")]
    words = ["", " ", "{}", "犬", "\udcff", "a\0b", "long " * 10_000]
    rows = [*wholes(encoder, photos), *encoder.text.encode(words)]
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-5)
    assert encoder.encode([]) == []
    assert encoder.text.encode([]).shape == (0, WIDTH)


def test_a_name_follows_the_weights_and_not_their_folder(model, cache, tmp_path):
    folders = [model, shutil.copytree(model, tmp_path / "b"), write_model(tmp_path / "c", seed=1)]
    first, moved, other = (open_encoder(str(folder), cache) for folder in folders)
    assert first.name == moved.name != other.name
    assert not np.allclose(first.text.encode(["dog"]), other.text.encode(["dog"]), atol=0.01)


def test_a_later_start_builds_nothing_and_a_known_word_loads_nothing(model, cache):
    open_encoder(str(model), cache).text.encode(["dog"])
    assert len(files(cache)) == 2, "the text tower and one word"
    script = """
for word in ("Dog", "cat"):
    encoder.text.encode([word])
    print([name for name in ("onnx", "onnxruntime", "torch") if name in sys.modules])
"""
    assert python(script, model, cache).splitlines() == ["[]", "['onnxruntime']"]


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: bytes(len(b)), lambda b: b[:-9] + b[-8:]],
)
def test_a_damaged_cache_is_rebuilt(model, cache, photos, damage):
    expected = everything(open_encoder(str(model), cache), photos)
    whole = {path: path.read_bytes() for path in files(cache)}
    for path, content in whole.items():
        path.write_bytes(damage(content))
    np.testing.assert_array_equal(everything(open_encoder(str(model), cache), photos), expected)
    assert {path: path.read_bytes() for path in files(cache)} == whole


def test_a_killed_writers_draft_is_cleared_away(cache):
    store = Store(cache)
    store.put("graph", b"whole")
    [path] = files(cache)
    path.rename(path.with_suffix(".draft"))
    assert store.get("graph") is None
    store.put("graph", b"whole")
    assert files(cache) == [path]


def test_a_full_disk_only_costs_the_cache(model, cache):
    pytest.importorskip("resource")
    script = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
print(encoder.text.encode(["dog"]).tolist())
"""
    vectors = json.loads(python(script, model, cache))
    assert files(cache) == []
    assert vectors == open_encoder(str(model), cache).text.encode(["dog"]).tolist()


def test_threads_share_an_encoder_from_its_first_use(model, cache, photos):
    expected = everything(open_encoder(str(model), cache / "alone"), photos)
    with ThreadPoolExecutor(6) as pool:
        for result in pool.map(everything, [open_encoder(str(model), cache)] * 6, [photos] * 6):
            np.testing.assert_array_equal(result, expected)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.parametrize("loaded", [False, True])
def test_forked_workers_share_a_cache(model, cache, photos, loaded):
    expected = everything(open_encoder(str(model), cache / "alone"), photos)
    encoder = open_encoder(str(model), cache, threads=2)
    if loaded:
        everything(encoder, photos)
    fork = multiprocessing.get_context("fork")
    results = fork.Queue()
    for _ in range(3):
        fork.Process(target=lambda: results.put(everything(encoder, photos)), daemon=True).start()
    for _ in range(3):
        np.testing.assert_array_equal(results.get(timeout=120), expected)


def test_telemetry_is_off_before_the_runtime_loads(model, cache, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    script = """
import os
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ["ORT_DISABLE_TELEMETRY"])
sys.addaudithook(watch)
encoder.text.encode(["dog"])
"""
    assert python(script, model, cache) == "1"


def test_starter_vectors_serve_only_the_model_that_they_came_from(model, cache, tmp_path):
    words, path = ["dog", "cat", "red kite"], tmp_path / "starter.npz"
    write_starter(Checkpoint(model), words, path)
    vectors = starter_vectors(Checkpoint(model), path)
    computed = open_encoder(str(model), cache).text.encode(words)
    np.testing.assert_allclose([vectors[prompt(word)] for word in words], computed, atol=0.02)
    assert starter_vectors(Checkpoint(write_model(tmp_path / "other", seed=1)), path) == {}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("config.json", None, "lacks config.json"),
        ("config.json", b"[1", "config.json cannot be read"),
        ("config.json", b'{"model_type": "clip"}', "the type 'clip'"),
        ("config.json", b'{"model_type": "siglip"}', "does not fit"),
        ("tokenizer.model", b"<html>", "tokenizer.model cannot be read"),
        ("model.safetensors", b"version https://git-lfs", "model.safetensors cannot be read"),
    ],
)
def test_an_unusable_folder_is_named_with_the_cause(model, cache, photos, name, content, cause):
    (model / name).unlink()
    if content:
        (model / name).write_bytes(content)
    with pytest.raises(EncoderError, match=cause) as caught:
        everything(open_encoder(str(model), cache), photos)
    assert str(model) in str(caught.value)


def test_weights_in_half_precision_give_the_same_features(model, cache, photos):
    expected = everything(open_encoder(str(model), cache), photos)
    path = model / "model.safetensors"
    save_file({name: each.astype(np.float16) for name, each in load_file(path).items()}, path)
    np.testing.assert_allclose(
        everything(open_encoder(str(model), cache), photos), expected, atol=0.04
    )


def test_a_folder_that_is_not_there_is_named(cache, tmp_path):
    with pytest.raises(EncoderError, match="nowhere is not a folder"):
        open_encoder(str(tmp_path / "nowhere"), cache).text.encode(["dog"])
