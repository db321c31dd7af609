"""How long POST /suggestions takes, beside the encoder's own time for the same photos.

python -m benchmarks.suggestions LIBRARY PHOTO_FOLDER [--owner NAME] [--photos 100]

The encoder's time runs from a photo's file to its features, one photo at a time. The request goes
through the whole application, without a socket. The two take turns, and the first five photos only
load the models.
"""

import argparse
import io
import statistics
import time
from pathlib import Path

from indexer.library import Library
from indexer.reading.pixels import load_pixels
from indexer.settings import Settings
from indexer.site.tokens import ServiceTokens
from indexer.thumbnails import SHORTER_SIDE
from webui.app import create_app

WARMING = 5


def measure(library: Library, files: list[Path], owner: str) -> list[float]:
    """The median seconds of the encoder, of its model alone, and of a request."""
    encoder, tokens = library.models.encoder(), ServiceTokens(library.catalog)
    token, client = tokens.issue("benchmark"), create_app(library).test_client()
    headers, times = {"Authorization": f"Bearer {token.secret}"}, []
    try:
        for path in files:
            form = {"owner": owner, "photo": (io.BytesIO(path.read_bytes()), path.name)}
            started = time.perf_counter()
            image = load_pixels(path, max(encoder.side, SHORTER_SIDE["thumbnail"]))
            prepared, decoded = encoder.prepare(image), time.perf_counter()
            encoder.encode([prepared])
            encoded = time.perf_counter()
            answer = client.post("/api/v1/suggestions", data=form, headers=headers)
            times.append((encoded - started, encoded - decoded, time.perf_counter() - encoded))
            assert answer.json.get("tags"), answer.text
    finally:
        tokens.revoke(token.id)
    return [statistics.median(each) for each in zip(*times[WARMING:], strict=True)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--owner", default="owner 0")
    parser.add_argument("--photos", type=int, default=100)
    options = parser.parse_args()
    files = sorted(options.folder.rglob("*.jpg"))[: WARMING + options.photos]
    with Library(Settings.from_environment(library=options.library)) as library:
        own, model, request = measure(library, files, options.owner)
    print(f"the encoder: {own * 1000:.0f} ms, of which its model {model * 1000:.0f} ms")
    print(f"POST /suggestions: {request * 1000:.0f} ms, {request / own:.2f}× the encoder")
