"""What reading titles, places and pairs adds to `tagrank add`, against an earlier checkout.

python -m benchmarks.reading CHECKOUT [--photos 1000] [--megapixels 12]

Every photo has EXIF, XMP and IPTC blocks and a position, and every fifth a position of its own.
Two runs of the whole command differ by more than is to be measured. So the part up to the catalog
is timed by itself, in turns with the checkout's, and the difference is set against the whole.
"""

import argparse
import io
import os
import statistics
import struct
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from benchmarks.importing import add

_INTAKE = """
import sys, time
from pathlib import Path
from indexer.library import Library
from indexer.settings import Settings
with Library(Settings(Path(sys.argv[2]))) as library:
    started = time.perf_counter()
    from indexer.intake.adding import Intake, find
    intake = Intake(library)
    intake.register(intake.select_changed(find(library, [Path(sys.argv[1])])))
    print(time.perf_counter() - started)
"""
_XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
 xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
 xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" xmp:Rating="3" photoshop:City="Lisboa">
<dc:title><rdf:Alt><rdf:li>{title}</rdf:li></rdf:Alt></dc:title>
<dc:subject><rdf:Bag><rdf:li>beach</rdf:li><rdf:li>family</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def metadata(number: int) -> bytes:
    """A JPEG file's segments."""
    title, exif = f"Day {number} by the sea", Image.Exif()
    exif.update({Base.Make: "FUJIFILM", Base.Model: "X-T3", Base.ImageDescription: title})
    taken = datetime(2019, 1, 1) + timedelta(minutes=30 * number)
    exif[IFD.Exif] = {Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}"}
    north, east = np.random.default_rng(number // 5).uniform((44, 0), (52, 20))
    exif[IFD.GPSInfo] = {GPS.GPSLatitude: (north, 0, 0), GPS.GPSLongitude: (east, 0, 0)}
    texts = [(5, title.encode()), (25, b"beach"), (25, b"family"), (90, b"Lisboa")]
    iptc = b"".join(struct.pack(">BBBH", 0x1C, 2, tag, len(text)) + text for tag, text in texts)
    segments = [
        (0xE1, exif.tobytes()),
        (0xE1, b"http://ns.adobe.com/xap/1.0/\0" + _XMP.format(title=title).encode()),
        (0xED, b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(iptc)) + iptc),
    ]
    return b"".join(
        struct.pack(">BBH", 0xFF, mark, len(data) + 2) + data for mark, data in segments
    )


def fill(folder: Path, count: int, megapixels: float) -> None:
    height = int((megapixels * 1e6 / 1.5) ** 0.5)
    noise = np.random.default_rng(0).integers(0, 255, (height // 20, height // 13, 3), np.uint8)
    Image.fromarray(noise).resize((height * 3 // 2, height)).save(out := io.BytesIO(), "JPEG")
    for number in range(count):
        (album := folder / f"album {number // 100}").mkdir(parents=True, exist_ok=True)
        data = out.getvalue()[:2] + metadata(number) + out.getvalue()[2:]
        (album / f"DSCF{number:04}.jpg").write_bytes(data)


def intake_seconds(checkout: Path, folder: Path) -> float:
    with tempfile.TemporaryDirectory() as library:
        command = [sys.executable, "-c", _INTAKE, str(folder), library]
        environment = os.environ | {"PYTHONPATH": str(checkout)}
        return float(subprocess.check_output(command, cwd=checkout, env=environment))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--photos", type=int, default=1000)
    parser.add_argument("--megapixels", type=float, default=12)
    options = parser.parse_args()
    checkouts = options.checkout.resolve(), Path(__file__).resolve().parents[1]
    with tempfile.TemporaryDirectory() as scratch:
        fill(folder := Path(scratch, "photos"), options.photos, options.megapixels)
        runs = [[intake_seconds(each, folder) for each in checkouts] for _ in range(3)]
        # One photo first, so that the model is downloaded and its graphs are cached.
        add(next(folder.rglob("*.jpg")), checkouts[1])
        whole, _ = add(folder, checkouts[1])
    before, now = map(statistics.median, zip(*runs, strict=True))
    print(f"up to the catalog: {now:.1f} s, and {before:.1f} s in {options.checkout}")
    print(
        f"add: {whole:.0f} s, of which reading added {(now - before) / (whole - now + before):.1%}"
    )
