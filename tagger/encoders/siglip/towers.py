"""The graphs of the image tower and the text tower."""

from collections.abc import Mapping

import numpy as np

from tagger.encoders.siglip.checkpoint import Affine, Checkpoint, Shape
from tagger.encoders.siglip.graph import Graph, Node
from tagger.encoders.siglip.layers import Layers
from tagger.encoders.siglip.linear import Linear, in_float32, in_int8
from tagger.encoders.siglip.merging import merge

# How far through the tower tokens are merged, and the share of the patches that remains there.
MERGES = {3 / 12: 0.7, 4 / 12: 0.55, 6 / 12: 0.45, 8 / 12: 0.36}


def image_tower(
    checkpoint: Checkpoint, linear: Linear = in_int8, merges: Mapping[float, float] = MERGES
) -> bytes:
    """One photo's bytes (patches, values of a patch), to features (1 + regions, d): whole first."""
    op, shape = Graph(), checkpoint.vision
    layers = Layers(op, checkpoint, "vision_model", shape, linear)
    kept = tokens_kept(shape, merges)
    x = _embed(op, checkpoint, op.input(np.uint8, shape.patches, 3 * shape.patch_size**2))
    sizes, merged = op("Identity", np.ones((1, shape.patches))), False
    for index in range(shape.num_hidden_layers):
        layer = f"encoder.layers.{index}"
        x, keys, attention = layers.attend(x, layer, sizes if merged else None)
        if index in kept:
            x, sizes = merge(op, x, sizes, keys, attention, kept[index])
            merged = True
        x = layers.feed_forward(x, layer)
    attended = op("Concat", _pool(op, checkpoint, x, sizes), _alone(layers, checkpoint, x), axis=0)
    return op.serialize(layers.feed_forward(attended, "head", norm="layernorm"))


def tokens_kept(shape: Shape, merges: Mapping[float, float] = MERGES) -> dict[int, int]:
    """For each layer that merges, how many tokens are left after its attention."""
    layers = shape.num_hidden_layers
    return {round(depth * layers): round(left * shape.patches) for depth, left in merges.items()}


def text_tower(checkpoint: Checkpoint, linear: Linear = in_int8) -> bytes:
    """One text's embedded tokens (length, width) to features (d,).

    Most tokens are padding, but the tower computes in those places, so none can be merged.
    """
    op, shape = Graph(), checkpoint.text
    exact = Layers(op, checkpoint, "text_model", shape, in_float32)
    rounded = Layers(op, checkpoint, "text_model", shape, linear)
    x = op.input(np.float32, shape.max_position_embeddings, shape.hidden_size)
    for index in range(shape.num_hidden_layers):
        # In 8 bits, the first layer would cause half of the whole error.
        layer, layers = f"encoder.layers.{index}", rounded if index else exact
        x = layers.attend(x, layer).tokens
        if index == shape.num_hidden_layers - 1:
            x = op("Gather", x, [-1])
        x = layers.feed_forward(x, layer)
    x = exact.norm(x, exact.affine("final_layer_norm"))
    return op.serialize(op("Squeeze", in_float32(op, x)(exact.affine("head"))))


def _embed(op: Graph, checkpoint: Checkpoint, patches: Node) -> Node:
    """The patch convolution as a matrix product, with the pixels' normalization folded in."""
    kernel, bias = checkpoint.affine("vision_model.embeddings.patch_embedding")
    positions = checkpoint.tensor("vision_model.embeddings.position_embedding.weight")
    weight = kernel.transpose(0, 2, 3, 1).reshape(len(kernel), -1) / 127.5
    centred = op("Sub", op("CastLike", patches, 0.0), 127.5)
    return in_float32(op, centred)(Affine(weight, bias + positions))


def _pool(op: Graph, checkpoint: Checkpoint, x: Node, sizes: Node) -> Node:
    """Attention pooling. Its one query is a constant, so no token needs a key or a value."""
    layers = Layers(op, checkpoint, "vision_model", checkpoint.vision, in_float32)
    heads, width = checkpoint.vision.num_attention_heads, checkpoint.vision.hidden_size
    query, key, value = _projections(checkpoint)
    probe = query.weight @ checkpoint.tensor("vision_model.head.probe").ravel() + query.bias
    # The keys' bias shifts all of a head's scores alike, which the softmax ignores.
    directions = (
        np.einsum("hk,hkw->hw", probe.reshape(heads, -1), key.weight.reshape(heads, -1, width))
        * (width / heads) ** -0.5
    )

    x = layers.norm(x, layers.affine("post_layernorm"))
    scores = op("Add", op("Transpose", op("MatMul", x, directions.T)), op("Log", sizes))
    means = op("Unsqueeze", op("MatMul", op("Softmax", scores), x), [1])
    values = op("MatMul", means, value.weight.reshape(heads, -1, width).swapaxes(1, 2))
    pooled = op("Add", op("Reshape", values, [1, width]), value.bias)
    return in_float32(op, pooled)(layers.affine("head.attention.out_proj"))


def _alone(layers: Layers, checkpoint: Checkpoint, x: Node) -> Node:
    """Each token as if the head had pooled it alone, which puts a region in the text's space."""
    value, out = _projections(checkpoint)[2], layers.affine("head.attention.out_proj")
    both = Affine(out.weight @ value.weight, out.weight @ value.bias + out.bias)
    return layers.normed_linear(x, "post_layernorm", both)[0]


def _projections(checkpoint: Checkpoint) -> list[Affine]:
    """The pooling head's query, key and value."""
    weights = np.split(checkpoint.tensor("vision_model.head.attention.in_proj_weight"), 3)
    biases = np.split(checkpoint.tensor("vision_model.head.attention.in_proj_bias"), 3)
    return list(map(Affine, weights, biases))
