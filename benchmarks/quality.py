"""The runs of `tagrank evaluate` behind docs/results.md, which describes the data.

    python -m benchmarks.quality DATA OUT [RUN...]

Each run writes its report to a folder of its own name in OUT.
"""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import click

from tagger.encoders import DEFAULT_ENCODER
from tagger.words.normal_forms import in_dictionary, is_content, normal_form

OWN_WORDS = 300
MIN_USES = 10


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def mirflickr(data, out):
    """Scored on those of the 24 concepts that the photos' owners use as tags."""
    folder = data / "mirflickr"
    uses = Counter(tag for row in read(folder / "manifest.jsonl") for tag in row["tags"])
    labels = [
        {
            "path": str(folder / row["path"]),
            "labels": [word for word in row["labels"] if uses[word] >= MIN_USES],
        }
        for row in read(folder / "labels.jsonl")
    ]
    return [folder / "manifest.jsonl", "--labels", write(out / "labels.jsonl", labels)]


def one_owner(data, out):
    """One careful owner: all 24 concepts as tags, and the commonest English words typed."""
    folder = data / "mirflickr"
    photos = read(folder / "manifest.jsonl")
    labels = {row["path"]: row["labels"] for row in read(folder / "labels.jsonl")}
    for row in photos:
        words = [*row["tags"], *labels[row["path"]]]
        row["tags"] = {normal_form(word): word for word in (w.replace("_", " ") for w in words)}
    uses = Counter(key for row in photos for key in row["tags"])
    english = [key for key, _ in uses.most_common() if is_content(key) and in_dictionary(key)]
    own = english[:OWN_WORDS]
    rows = [
        {
            "path": str(folder / row["path"]),
            "owner": "one",
            "tags": [*filter(None, map(row["tags"].get, own))],
        }
        for row in photos
    ]
    return [write(out / "manifest.jsonl", rows)]


def shoots(data, out):
    return [data / "shoots/manifest.jsonl", "--labels", data / "shoots/labels.jsonl"]


def other_peoples_shoots(data, out):
    """MIRFLICKR's owners train the models, as Flickr's do in the first paper."""
    rows = [
        {**row, "path": str(data / name / row["path"]), "owner": row.get("owner", name)}
        for name in ("mirflickr", "shoots")
        for row in read(data / name / "manifest.jsonl")
    ]
    return [write(out / "manifest.jsonl", rows), "--labels", data / "shoots/labels.jsonl"]


def div400(data, out):
    return [data / "div400/photos.jsonl", "--features", data / "div400/features.npz"]


def landmarks(data, out):
    """The landmark that a photo was found by is one of its tags, and the annotators judged it."""
    photos = read(data / "div400/photos.jsonl")
    rows = [{**row, "tags": [*row["tags"], row["query"]]} for row in photos]
    labels = [
        {"id": row["id"], "labels": [row["query"]] if row["relevant"] else []}
        for row in photos
        if row["relevant"] >= 0
    ]
    return [
        *(write(out / "manifest.jsonl", rows), "--features", data / "div400/features.npz"),
        *("--labels", write(out / "labels.jsonl", labels)),
    ]


# The inputs, the encoder and the sections of each run.
RUNS = {
    "mirflickr": (mirflickr, DEFAULT_ENCODER, "search reliability mistakes learning"),
    "mirflickr-ablation": (mirflickr, DEFAULT_ENCODER, "ablation"),
    "one-owner": (one_owner, DEFAULT_ENCODER, "words"),
    "shoots-retagging": (other_peoples_shoots, DEFAULT_ENCODER, "retagging"),
    "shoots-ablation": (shoots, DEFAULT_ENCODER, "ablation"),
    "mirflickr-classic": (mirflickr, "classic", "search"),
    "div400-ablation": (div400, "", "ablation"),
    "div400-retagging": (landmarks, "", "retagging"),
    "div400-personalization": (div400, "", "personalization"),
}


@click.command(help=__doc__.splitlines()[0])
@click.argument("data", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.argument("runs", type=click.Choice(list(RUNS)), nargs=-1)
def main(data, out, runs):
    computed = {}
    for run in runs or RUNS:
        inputs, encoder, sections = RUNS[run]
        (folder := out / run).mkdir(parents=True, exist_ok=True)
        arguments = [*inputs(data, folder), "--out", folder]
        arguments += [f"--only={section}" for section in sections.split()]
        if encoder in computed:
            shutil.copy(computed[encoder], folder)
        if encoder:
            computed[encoder] = folder / "computed.npz"
        command = [sys.executable, "-m", "tagrank", "evaluate", *arguments]
        subprocess.run(command, env=os.environ | {"TAGRANK_ENCODER": encoder}, check=True)


if __name__ == "__main__":
    main()
