"""The graphs of the image tower and the text tower."""

import numpy as np

from tagger.encoders.siglip.checkpoint import Affine, Checkpoint
from tagger.encoders.siglip.layers import (
    Layers,
    Projector,
    linear,
    project_exactly,
    reshape,
    transpose,
)
from tagger.encoders.siglip.runtime import Model, Node, floats, integers, ops


def image_tower(checkpoint: Checkpoint, batch: int, project: Projector = project_exactly) -> Model:
    """Bytes (batch, patches, values of a patch) to features (batch, d)."""
    shape = checkpoint.vision
    layers = Layers(checkpoint, "vision_model", shape, project)
    count = (shape.image_size // shape.patch_size) ** 2
    patches = ops.parameter([batch, count, 3 * shape.patch_size**2], np.uint8)
    x = _embed(checkpoint, patches)
    for index in range(shape.num_hidden_layers):
        layer = f"encoder.layers.{index}"
        x = layers.feed_forward(layers.attend(x, layer), layer)
    return Model([_pool(checkpoint, x)], [patches])


def text_tower(checkpoint: Checkpoint, batch: int, project: Projector = project_exactly) -> Model:
    """Embedded tokens (batch, length, width) to features (batch, d)."""
    shape = checkpoint.text
    layers = Layers(checkpoint, "text_model", shape, project)
    tokens = ops.parameter([batch, shape.max_position_embeddings, shape.hidden_size], np.float32)
    positions = checkpoint.tensor("text_model.embeddings.position_embedding.weight")
    x = ops.add(tokens, floats(positions))
    for index in range(shape.num_hidden_layers):
        layer = f"encoder.layers.{index}"
        x = layers.feed_forward(layers.attend(x, layer), layer)
    last = ops.gather(x, integers(-1), integers(1))
    head = layers.affine("head").after(layers.affine("final_layer_norm"))
    return Model([linear(layers.standardize(last), head)], [tokens])


def _embed(checkpoint: Checkpoint, patches: Node) -> Node:
    """The patch convolution as a matrix product, with the pixels' normalization folded in."""
    kernel, bias = checkpoint.affine("vision_model.embeddings.patch_embedding")
    positions = checkpoint.tensor("vision_model.embeddings.position_embedding.weight")
    weight = kernel.transpose(0, 2, 3, 1).reshape(len(kernel), -1) / 127.5
    centred = ops.subtract(ops.convert(patches, "f32"), floats(127.5))
    return linear(centred, Affine(weight, bias + positions))


def _pool(checkpoint: Checkpoint, x: Node) -> Node:
    """Attention pooling. Its one query is a constant, so no token needs a key or a value."""
    layers = Layers(checkpoint, "vision_model", checkpoint.vision, project_exactly)
    heads, width = checkpoint.vision.num_attention_heads, checkpoint.vision.hidden_size
    weights = np.split(checkpoint.tensor("vision_model.head.attention.in_proj_weight"), 3)
    biases = np.split(checkpoint.tensor("vision_model.head.attention.in_proj_bias"), 3)
    query, key, value = map(Affine, weights, biases)
    norm = layers.affine("post_layernorm")
    key, value = key.after(norm), value.after(norm)
    probe = query.weight @ checkpoint.tensor("vision_model.head.probe").ravel() + query.bias
    # The keys' bias shifts all of a head's scores alike, which the softmax ignores.
    directions = (
        np.einsum("hk,hkw->hw", probe.reshape(heads, -1), key.weight.reshape(heads, -1, width))
        * (width / heads) ** -0.5
    )

    x = layers.standardize(x)
    scores = transpose(ops.matmul(x, floats(directions), False, True), 0, 2, 1)
    means = transpose(ops.matmul(ops.softmax(scores, 2), x, False, False), 1, 0, 2)
    values = ops.matmul(means, floats(value.weight.reshape(heads, -1, width)), False, True)
    pooled = ops.add(reshape(transpose(values, 1, 0, 2), 0, width), floats(value.bias))
    pooled = linear(pooled, layers.affine("head.attention.out_proj"))
    return layers.feed_forward(pooled, "head", norm="layernorm")
