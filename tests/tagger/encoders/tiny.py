"""Tiny SigLIP models with random weights, laid out as the published ones are."""

import io
import json

import numpy as np
from PIL import Image
from safetensors.numpy import save_file
from sentencepiece import SentencePieceTrainer
from skimage import data

from tagger.words.vocabulary import built_in_words

WIDTH, HIDDEN, LAYERS, PIECES, LENGTH, SIDE, PATCH = 64, 128, 4, 200, 32, 56, 8


def sample_photos():
    """Photos that come inside scikit-image."""
    loaders = [data.chelsea, data.astronaut, data.coffee, data.rocket, data.camera, data.coins]
    return [Image.fromarray(load()).convert("RGB") for load in loaders]


def wholes(encoder, photos):
    return np.array([each.whole for each in encoder.encode(list(map(encoder.prepare, photos)))])


def write_model(folder, generation=2, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    tower = {
        "hidden_size": WIDTH,
        "intermediate_size": HIDDEN,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": 4,
    }
    tokens = {"vocab_size": PIECES, "bos_token_id": None, "eos_token_id": 1}
    config = {
        "model_type": "siglip",
        "vision_config": tower | {"image_size": SIDE, "patch_size": PATCH},
        "text_config": tower | tokens | {"max_position_embeddings": LENGTH},
    }
    preprocessor = {"resample": 3 if generation == 1 else 2}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "preprocessor_config.json").write_text(json.dumps(preprocessor))
    (folder / ("spiece.model" if generation == 1 else "tokenizer.model")).write_bytes(_tokenizer())
    save_file(_weights(np.random.default_rng(seed)), folder / "model.safetensors")
    return folder


def _tokenizer():
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=(f"a photo of {word}." for word in built_in_words()),
        model_writer=model,
        model_type="bpe",
        vocab_size=PIECES,
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()


def _weights(random):
    weights = {}

    def tensor(name, *shape, mean=0.0, spread=0.3):
        weights[name] = random.normal(mean, spread, shape).astype(np.float32)

    def linear(name, outputs, *inputs, separator="."):
        tensor(f"{name}{separator}weight", outputs, *inputs, spread=np.prod(inputs) ** -0.5)
        tensor(f"{name}{separator}bias", outputs, spread=0.1)

    def norm(name):
        tensor(f"{name}.weight", WIDTH, mean=1)
        tensor(f"{name}.bias", WIDTH, spread=0.1)

    def mlp(name):
        linear(f"{name}.mlp.fc1", HIDDEN, WIDTH)
        linear(f"{name}.mlp.fc2", WIDTH, HIDDEN)

    for tower in ("vision_model", "text_model"):
        for layer in (f"{tower}.encoder.layers.{index}" for index in range(LAYERS)):
            for part in ("q", "k", "v", "out"):
                linear(f"{layer}.self_attn.{part}_proj", WIDTH, WIDTH)
            norm(f"{layer}.layer_norm1")
            norm(f"{layer}.layer_norm2")
            mlp(layer)
    linear("vision_model.embeddings.patch_embedding", WIDTH, 3, PATCH, PATCH)
    tensor("vision_model.embeddings.position_embedding.weight", (SIDE // PATCH) ** 2, WIDTH)
    norm("vision_model.post_layernorm")
    tensor("vision_model.head.probe", 1, 1, WIDTH, spread=1)
    linear("vision_model.head.attention.in_proj", 3 * WIDTH, WIDTH, separator="_")
    linear("vision_model.head.attention.out_proj", WIDTH, WIDTH)
    norm("vision_model.head.layernorm")
    mlp("vision_model.head")
    tensor("text_model.embeddings.token_embedding.weight", PIECES, WIDTH, spread=1)
    tensor("text_model.embeddings.position_embedding.weight", LENGTH, WIDTH)
    norm("text_model.final_layer_norm")
    linear("text_model.head", WIDTH, WIDTH)
    tensor("logit_scale", 1, mean=4)
    tensor("logit_bias", 1, mean=-10)
    return weights
