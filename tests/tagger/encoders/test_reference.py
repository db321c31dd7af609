"""The towers against `transformers`, in which the models were published."""

import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from benchmarks.encoder_baseline import Baseline
from tagger.encoders import DEFAULT_ENCODER, open_encoder
from tagger.encoders.interface import EncoderError
from tagger.encoders.siglip.checkpoint import Checkpoint
from tagger.encoders.siglip.download import locate
from tagger.encoders.siglip.linear import in_float32
from tagger.encoders.siglip.runtime import Session
from tagger.encoders.siglip.starter import starter_vectors
from tagger.encoders.siglip.tokens import Tokenizer, prompt
from tagger.encoders.siglip.towers import image_tower, text_tower
from tagger.kernels import unit
from tagger.words.vocabulary import built_in_words
from tests.needs import require
from tests.tagger.encoders.tiny import wholes, write_model

WORDS = ["cat", "Astronaut", "cup of coffee", "rocket", "new year's eve", "very " * 80]


@pytest.fixture(scope="module")
def transformers():
    require(find_spec("torch") and find_spec("transformers"), 'the extra "reference"')
    import transformers

    return transformers


@pytest.fixture(scope="module")
def default():
    try:
        return Checkpoint(locate(DEFAULT_ENCODER))
    except EncoderError as error:
        return require(None, f"the default model ({error})")


def published(transformers, checkpoint, photos, ids):
    import torch

    side = checkpoint.vision.image_size
    processor = transformers.SiglipImageProcessorPil(
        size={"height": side, "width": side}, resample=checkpoint.preprocessor["resample"]
    )
    model = transformers.SiglipModel.from_pretrained(checkpoint.folder)
    with torch.no_grad():
        output = model(input_ids=torch.tensor(ids), **processor(photos, return_tensors="pt"))
    return output.image_embeds.numpy(), output.text_embeds.numpy()


def cosines(first, second):
    return (first * second).sum(axis=1)


@pytest.mark.parametrize("generation", [1, 2])
def test_tiny_models_give_the_published_results(transformers, generation, photos, tmp_path):
    checkpoint = Checkpoint(write_model(tmp_path, generation))
    encoder, tokenizer = open_encoder(str(tmp_path), tmp_path), Tokenizer(checkpoint)
    prompts, prepared = list(map(prompt, WORDS)), list(map(encoder.prepare, photos))
    ids = list(map(tokenizer.ids, prompts))
    images, texts = published(transformers, checkpoint, photos, ids)

    exact_images = Session(image_tower(checkpoint, in_float32, merges={})).run(prepared)
    exact_texts = Session(text_tower(checkpoint, in_float32)).run(tokenizer.embed(prompts))
    np.testing.assert_allclose([rows[0] for rows in exact_images], images, atol=1e-5)
    np.testing.assert_allclose([*exact_texts], texts, atol=1e-5)
    assert cosines(wholes(encoder, photos), images).min() > 0.99
    assert cosines(encoder.text.encode(WORDS), texts).min() > 0.995


def test_a_region_is_what_the_published_head_makes_of_one_token(transformers, model, photos):
    import torch

    checkpoint, side = Checkpoint(model), Checkpoint(model).vision.image_size
    photo = photos[0].resize((side, side))
    pixels = torch.tensor(np.asarray(photo) / 127.5 - 1).float().permute(2, 0, 1)[None]
    vision = transformers.SiglipModel.from_pretrained(model).vision_model
    with torch.no_grad():
        expected = vision.head(vision(pixels).last_hidden_state.transpose(0, 1)).numpy()

    prepared = open_encoder(str(model), model).prepare(photo)
    [rows] = Session(image_tower(checkpoint, in_float32, merges={})).run([prepared])
    np.testing.assert_allclose(rows[1:], unit(expected), atol=1e-5)


def test_the_speed_baseline_is_the_published_model(transformers, model, photos):
    checkpoint, baseline = Checkpoint(model), Baseline(str(model))
    images, _ = published(transformers, checkpoint, photos[:1], [Tokenizer(checkpoint).ids("")])
    photos[0].save(model / "photo.png")
    features = baseline.encode([baseline.prepare(model / "photo.png")])
    np.testing.assert_allclose(features, images, atol=1e-5)


def test_the_first_generation_is_tokenized_as_published(transformers, tmp_path):
    checkpoint = Checkpoint(write_model(tmp_path, generation=1))
    tokenizer = transformers.SiglipTokenizer(str(checkpoint.tokenizer))
    prompts = list(map(prompt, WORDS))
    length = checkpoint.text.max_position_embeddings
    expected = tokenizer(prompts, padding="max_length", truncation=True, max_length=length)
    assert list(map(Tokenizer(checkpoint).ids, prompts)) == expected["input_ids"]


def test_the_default_model_stays_close_to_the_published_one(
    transformers, default, photos, tmp_path
):
    words, photos = [*WORDS[:4], "Sonnenuntergang", "東京タワー"], photos[:4]
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_ENCODER)
    ids = tokenizer(list(map(prompt, words)), padding="max_length", max_length=64)["input_ids"]
    images, texts = published(transformers, default, photos, ids)

    encoder = open_encoder(DEFAULT_ENCODER, tmp_path)
    features = wholes(encoder, photos)
    vectors = encoder.text.encode(words)
    assert cosines(features, images).min() > 0.94
    assert cosines(vectors, texts).min() > 0.997
    assert (features @ vectors.T).argmax(axis=1).tolist() == [0, 1, 2, 3]


def test_the_starter_vectors_cover_the_vocabulary(default):
    assert set(map(prompt, built_in_words())) == starter_vectors(default).keys()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_both_towers_are_built_and_run_within_a_workers_memory(default, tmp_path):
    script = f"""
from pathlib import Path
from PIL import Image
from tagger.encoders import open_encoder
encoder = open_encoder({DEFAULT_ENCODER!r}, Path({str(tmp_path)!r}), threads=2)
encoder.encode([encoder.prepare(Image.new("RGB", (9, 9)))] * 2)
encoder.text.encode(["Oma", "Opa"])
print(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 1_300_000
