"""The tuned encoder's speed against the float32 baseline, and where its time goes.

python -m benchmarks.encoder
"""

import json
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import numpy as np
from joblib import cpu_count
from PIL import Image
from skimage import data

from benchmarks.encoder_baseline import float32_baseline
from indexer.reading.pixels import load_pixels
from tagger.encoders import DEFAULT_ENCODER, open_encoder
from tagger.encoders.interface import Encoder
from tagger.encoders.siglip.checkpoint import Checkpoint
from tagger.encoders.siglip.download import locate
from tagger.encoders.siglip.graph import Graph
from tagger.encoders.siglip.runtime import onnxruntime
from tagger.encoders.siglip.towers import image_tower, tokens_kept

SIZES = {"small JPEGs": (400, 300), "12-megapixel JPEGs": (4000, 3000)}


@click.command()
@click.option("--model", default=DEFAULT_ENCODER)
@click.option("--photos", default=16 * cpu_count(), help="Photos for each measurement.")
def main(model: str, photos: int) -> None:
    checkpoint = Checkpoint(locate(model))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = {kind: write_photos(folder, size, photos) for kind, size in SIZES.items()}
        small = files["small JPEGs"]
        for start in ("first", "later"):
            encoder = open_encoder(model, folder)
            photo = seconds(encode_files, encoder, small[:1])
            word = seconds(encoder.text.encode, [f"{start} word"])
            print(f"{start} start: {photo:.2f} s to one photo, {word:.2f} s to one new word")
        words = [f"word {number}" for number in range(photos)]
        print(f"new words: {photos / seconds(encoder.text.encode, words):.1f} a second")

        baseline = float32_baseline(small, model)
        print(f"baseline: {baseline:.2f} photos a second on {cpu_count()} cores")
        prepared = [encoder.prepare(load_pixels(path, encoder.side)) for path in small]
        rates = {"image tower": photos / seconds(encoder.encode, prepared)}
        for kind, paths in files.items():
            rates[f"{kind}, decoded and encoded"] = photos / seconds(encode_files, encoder, paths)
        for kind, rate in rates.items():
            print(f"{kind}: {rate:.2f} photos a second, {rate / baseline:.2f} × the baseline")

        done, peak = rates["image tower"] * int8_operations(checkpoint), int8_peak()
        print(f"int8: {done / 1e9:.0f} of {peak / 1e9:.0f} GOP/s, {done / peak:.0%} of the peak")
        spent = profile(checkpoint, prepared[:8], folder)
        for operator, share in spent.most_common(6):
            print(f"{share / spent.total():5.0%} of the tower's time in {operator}")


def write_photos(folder: Path, size: tuple[int, int], count: int) -> list[Path]:
    """Enlarged sample photos, with noise so that they are as hard to decode as a camera's."""
    paths = []
    for load in (data.chelsea, data.astronaut, data.coffee, data.rocket):
        pixels = np.asarray(Image.fromarray(load()).resize(size))
        noise = np.random.default_rng(0).integers(-8, 9, pixels.shape, np.int16)
        paths.append(folder / f"{load.__name__}-{size[0]}.jpg")
        Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8)).save(paths[-1], quality=92)
    return [paths[index % len(paths)] for index in range(count)]


def encode_files(encoder: Encoder, paths: Sequence[Path]) -> None:
    with ThreadPoolExecutor(cpu_count()) as pool:
        prepared = list(pool.map(lambda p: encoder.prepare(load_pixels(p, encoder.side)), paths))
    encoder.encode(prepared)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def int8_operations(checkpoint: Checkpoint) -> int:
    """The multiplications and additions that the linear layers really do for one photo."""
    shape, total = checkpoint.vision, 0
    widening = checkpoint.tensor("vision_model.encoder.layers.0.mlp.fc1.weight").size
    tokens, kept = shape.patches, tokens_kept(shape)
    for layer in range(shape.num_hidden_layers):
        total += tokens * 4 * shape.hidden_size**2
        tokens = kept.get(layer, tokens)
        total += tokens * 2 * widening
    return 2 * (total + tokens * (shape.hidden_size**2 + 2 * widening))


def int8_peak(side: int = 1024, repeats: int = 20) -> float:
    """Operations a second when every core does nothing but large 8-bit matrix products."""
    op, square = Graph(), np.ones((side, side), np.uint8)
    product = op("MatMulInteger", op.input(np.uint8, side, side), square.astype(np.int8))
    session = one_core(op.serialize(op("CastLike", product, 0.0)))
    jobs = [{"input": square}] * repeats * cpu_count()
    with ThreadPoolExecutor(cpu_count()) as pool:
        times = [
            seconds(lambda: [*pool.map(session.run, [None] * len(jobs), jobs)]) for _ in range(3)
        ]
    return 2 * side**3 * len(jobs) / min(times)


def profile(checkpoint: Checkpoint, prepared: Sequence[np.ndarray], folder: Path) -> Counter[str]:
    session = one_core(image_tower(checkpoint), folder / "profile")
    for patches in prepared:
        session.run(None, {"input": patches})
    spent: Counter[str] = Counter()
    for event in json.loads(Path(session.end_profiling()).read_bytes()):
        if event["cat"] == "Node":
            spent[event["args"]["op_name"]] += event["dur"]
    return spent


def one_core(graph: bytes, trace: Path | None = None) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    if trace:
        options.enable_profiling, options.profile_file_prefix = True, str(trace)
    return onnxruntime.InferenceSession(graph, options)


if __name__ == "__main__":
    main()
