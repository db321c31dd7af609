"""The transformer layers that both towers are made of. Tokens are (batch, count, width)."""

from collections.abc import Callable

from tagger.encoders.siglip.checkpoint import Affine, Checkpoint, Shape
from tagger.encoders.siglip.runtime import Node, floats, integers, ops

# Applies linear layers to one input, which has a name. Quantization comes in through here.
Projector = Callable[[str, Node, list[Affine]], list[Node]]


def linear(x: Node, layer: Affine) -> Node:
    return ops.add(ops.matmul(x, floats(layer.weight), False, True), floats(layer.bias))


def project_exactly(name: str, x: Node, layers: list[Affine]) -> list[Node]:
    return [linear(x, layer) for layer in layers]


def reshape(x: Node, *shape: int) -> Node:
    """As in NumPy, and 0 keeps a dimension."""
    return ops.reshape(x, integers(shape), special_zero=True)


def transpose(x: Node, *order: int) -> Node:
    return ops.transpose(x, integers(order))


class Layers:
    def __init__(self, checkpoint: Checkpoint, tower: str, shape: Shape, project: Projector):
        self._checkpoint = checkpoint
        self._tower = tower
        self._shape = shape
        self._project = project

    def affine(self, name: str) -> Affine:
        return self._checkpoint.affine(f"{self._tower}.{name}")

    def standardize(self, x: Node) -> Node:
        """A layer norm without its scale and shift, which are folded into the next weights."""
        return ops.mvn(x, integers([-1]), True, self._shape.layer_norm_eps, "inside_sqrt")

    def attend(self, x: Node, layer: str) -> Node:
        heads = self._shape.num_attention_heads
        norm = self.affine(f"{layer}.layer_norm1")
        inputs = [self.affine(f"{layer}.self_attn.{part}_proj").after(norm) for part in "qkv"]
        queries, keys, values = (
            transpose(reshape(part, 0, 0, heads, -1), 0, 2, 1, 3)
            for part in self._project(f"{layer}.qkv", self.standardize(x), inputs)
        )
        scale = floats((self._shape.hidden_size / heads) ** -0.5)
        scores = ops.multiply(ops.matmul(queries, keys, False, True), scale)
        mixed = ops.matmul(ops.softmax(scores, 3), values, False, False)
        mixed = reshape(transpose(mixed, 0, 2, 1, 3), 0, 0, -1)
        output = self.affine(f"{layer}.self_attn.out_proj")
        return ops.add(x, *self._project(f"{layer}.out", mixed, [output]))

    def feed_forward(self, x: Node, layer: str, norm: str = "layer_norm2") -> Node:
        widen = self.affine(f"{layer}.mlp.fc1").after(self.affine(f"{layer}.{norm}"))
        narrow = self.affine(f"{layer}.mlp.fc2")
        [hidden] = self._project(f"{layer}.fc1", self.standardize(x), [widen])
        return ops.add(x, *self._project(f"{layer}.fc2", ops.gelu(hidden, "tanh"), [narrow]))
