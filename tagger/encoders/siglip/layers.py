"""The transformer layers that both towers are made of. Tokens are the rows of one input."""

from typing import NamedTuple

import numpy as np

from tagger.encoders.siglip.checkpoint import Affine, Checkpoint, Shape
from tagger.encoders.siglip.graph import CONTRIB, Graph, Node
from tagger.encoders.siglip.linear import CENTRED, MOSTLY_POSITIVE, Linear


class Attended(NamedTuple):
    tokens: Node  # (count, width)
    keys: Node  # (count, width)
    attention: Node  # (heads, count, count)


class Layers:
    def __init__(
        self, op: Graph, checkpoint: Checkpoint, tower: str, shape: Shape, linear: Linear
    ) -> None:
        self._op = op
        self._checkpoint = checkpoint
        self._tower = tower
        self._shape = shape
        self._linear = linear

    def affine(self, name: str) -> Affine:
        return self._checkpoint.affine(f"{self._tower}.{name}")

    def norm(self, x: Node, norm: Affine) -> Node:
        return self._op("LayerNormalization", x, *norm, epsilon=self._shape.layer_norm_eps)

    def attend(self, x: Node, layer: str, sizes: Node | None = None) -> Attended:
        """A token that stands for several patches, by `sizes`, draws the attention of them all."""
        op, heads = self._op, self._shape.num_attention_heads
        depth = self._shape.hidden_size // heads
        query, key, value = (self.affine(f"{layer}.self_attn.{part}_proj") for part in "qkv")
        query = Affine(query.weight * depth**-0.5, query.bias * depth**-0.5)
        # As one product they would not fit in a core's cache, and need a copy to be parted.
        parts = self.normed_linear(x, f"{layer}.layer_norm1", query, key, value)
        queries, keys, values = (
            op("Transpose", op("Reshape", part, [0, heads, depth]), perm=[1, 0, 2])
            for part in parts
        )
        scores = op("FusedMatMul", queries, keys, transB=1, domain=CONTRIB)
        attention = op("Softmax", op("Add", scores, op("Log", sizes)) if sizes else scores)
        mixed = op("Flatten", op("Transpose", op("MatMul", attention, values), perm=[1, 0, 2]))
        update = self._linear(op, mixed, CENTRED)(self.affine(f"{layer}.self_attn.out_proj"))
        return Attended(op("Add", x, update), parts[1], attention)

    def feed_forward(self, x: Node, layer: str, norm: str = "layer_norm2") -> Node:
        op = self._op
        [hidden] = self.normed_linear(x, f"{layer}.{norm}", self.affine(f"{layer}.mlp.fc1"))
        hidden = op("FastGelu", hidden, domain=CONTRIB)
        update = self._linear(op, hidden, MOSTLY_POSITIVE)(self.affine(f"{layer}.mlp.fc2"))
        return op("Add", x, update)

    def normed_linear(self, x: Node, norm: str, *layers: Affine) -> list[Node]:
        """A layer norm and linear layers, with the channels' scales shared out between them.

        A few channels are huge and have tiny weights. Scaling each by the size of its weights
        evens out both sides for 8 bits, as SmoothQuant does (Xiao et al. 2023), but without data.
        """
        folded = [layer.after(self.affine(norm)) for layer in layers]
        weights = np.concatenate([layer.weight for layer in folded])
        scale = np.maximum(np.linalg.norm(weights, axis=0), 1e-8)
        apply = self._linear(self._op, self.norm(x, Affine(scale, np.zeros_like(scale))), CENTRED)
        return [apply(Affine(weight / scale, bias)) for weight, bias in folded]
