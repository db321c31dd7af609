"""The baseline for tagging speed: the image tower in ONNX Runtime, float32, one photo at a time.

python -m benchmarks.encoder_baseline PHOTO...
"""

import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from joblib import cpu_count
from onnx import ModelProto, TensorProto, helper, numpy_helper
from PIL import Image

from tagger.arrays import Floats
from tagger.encoders import DEFAULT_ENCODER
from tagger.encoders.siglip.checkpoint import Affine, Checkpoint
from tagger.encoders.siglip.download import locate
from tagger.encoders.siglip.runtime import onnxruntime


def float32_baseline(paths: Sequence[Path], spec: str = DEFAULT_ENCODER) -> float:
    """Photos a second on all cores. Only the model is timed, not its loading or the decoding."""
    baseline = Baseline(spec)
    inputs = [baseline.prepare(path) for path in paths]
    baseline.encode(inputs[:1])
    start = time.perf_counter()
    baseline.encode(inputs)
    return len(inputs) / (time.perf_counter() - start)


class Baseline:
    def __init__(self, spec: str, threads: int | None = None) -> None:
        self._checkpoint = Checkpoint(locate(spec))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or cpu_count()
        graph = _ImageTower(self._checkpoint).build().SerializeToString()
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def prepare(self, path: Path) -> Floats:
        side = self._checkpoint.vision.image_size
        resampling = self._checkpoint.preprocessor.get("resample", Image.Resampling.BICUBIC)
        with Image.open(path) as photo:
            pixels = np.asarray(photo.convert("RGB").resize((side, side), resampling), np.float32)
        return np.ascontiguousarray(pixels.transpose(2, 0, 1)[None] / 127.5 - 1)

    def encode(self, inputs: Sequence[Floats]) -> Floats:
        rows = np.concatenate([self._session.run(None, {"pixels": x})[0][0] for x in inputs])
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)


class _ImageTower:
    """The published model, operation by operation, as an exporter would write it."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint, self._shape = checkpoint, checkpoint.vision
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []

    def build(self) -> ModelProto:
        x = self._embed()
        for index in range(self._shape.num_hidden_layers):
            layer = f"encoder.layers.{index}"
            normed = self._norm(x, f"{layer}.layer_norm1")
            parts = [self._linear(normed, f"{layer}.self_attn.{part}_proj") for part in "qkv"]
            x = self._op("Add", x, self._attend(parts, f"{layer}.self_attn"))
            x = self._feed_forward(x, layer, "layer_norm2")
        output = self._pool(self._norm(x, "post_layernorm"))
        side = self._shape.image_size
        graph = helper.make_graph(
            self._nodes,
            "image tower",
            [helper.make_tensor_value_info("pixels", TensorProto.FLOAT, [1, 3, side, side])],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=10)

    def _embed(self) -> str:
        strides = [self._shape.patch_size] * 2
        x = self._op("Conv", "pixels", *self._affine("embeddings.patch_embedding"), strides=strides)
        x = self._op("Transpose", self._op("Reshape", x, np.array([0, 0, -1])), perm=[0, 2, 1])
        return self._op("Add", x, self._tensor("embeddings.position_embedding.weight"))

    def _pool(self, x: str) -> str:
        weights = np.split(self._tensor("head.attention.in_proj_weight"), 3)
        biases = np.split(self._tensor("head.attention.in_proj_bias"), 3)
        inputs = [self._op("Identity", self._tensor("head.probe")), x, x]
        parts = list(map(self._linear, inputs, map(Affine, weights, biases)))
        return self._feed_forward(self._attend(parts, "head.attention"), "head", "layernorm")

    def _attend(self, parts: list[str], name: str) -> str:
        heads = self._shape.num_attention_heads
        queries, keys, values = (
            self._op("Transpose", self._op("Reshape", part, np.array([0, 0, heads, -1])), perm=perm)
            for part, perm in zip(parts, ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3]), strict=True)
        )
        scale = np.array((self._shape.hidden_size / heads) ** -0.5, np.float32)
        weights = self._op("Softmax", self._op("Mul", self._op("MatMul", queries, keys), scale))
        mixed = self._op("Transpose", self._op("MatMul", weights, values), perm=[0, 2, 1, 3])
        return self._linear(self._op("Reshape", mixed, np.array([0, 0, -1])), f"{name}.out_proj")

    def _feed_forward(self, x: str, layer: str, norm: str) -> str:
        hidden = self._linear(self._norm(x, f"{layer}.{norm}"), f"{layer}.mlp.fc1")
        hidden = self._op("Gelu", hidden, approximate="tanh")
        return self._op("Add", x, self._linear(hidden, f"{layer}.mlp.fc2"))

    def _norm(self, x: str, name: str) -> str:
        epsilon = self._shape.layer_norm_eps
        return self._op("LayerNormalization", x, *self._affine(name), epsilon=epsilon)

    def _linear(self, x: str, layer: str | Affine) -> str:
        weight, bias = self._affine(layer) if isinstance(layer, str) else layer
        return self._op("Add", self._op("MatMul", x, weight.T), bias)

    def _affine(self, name: str) -> Affine:
        return self._checkpoint.affine(f"vision_model.{name}")

    def _tensor(self, name: str) -> Floats:
        return self._checkpoint.tensor(f"vision_model.{name}")

    def _op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, values: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values, name))
        return name


if __name__ == "__main__":
    print(f"{float32_baseline([Path(name) for name in sys.argv[1:]]):.2f} photos a second")
