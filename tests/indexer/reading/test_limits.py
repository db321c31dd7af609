import random
import struct
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from indexer.reading import memory, pixels
from indexer.reading.pixels import load_pixels
from indexer.reading.records import UnreadableFile
from tests.indexer.reading import files
from tests.indexer.reading.files import encoded, packet, picture, png_header, put, read, tags


def grey_webp(width, height):
    """A whole, lossless file. A picture of one colour takes no bits for its pixels."""
    fields = [(0x2F, 8), (width - 1, 14), (height - 1, 14), (0, 7)]
    for value in (90, 90, 90, 255, 0):
        fields += [(0b101, 3), (value, 8)]
    bits = 0
    for value, length in reversed(fields):
        bits = bits << length | value
    return b"RIFF\x20\0\0\0WEBPVP8L\x14\0\0\0" + bits.to_bytes(20, "little")


def claiming(data, before, layout, *numbers):
    """With other numbers in the header, right after the bytes `before`."""
    at, new = data.index(before) + len(before), struct.pack(layout, *numbers)
    return data[:at] + new + data[at + len(new) :]


def jpeg_of(side, progressive=False, **options):
    frame = (b"\xff\xc2" if progressive else b"\xff\xc0") + b"\0\x11\x08"
    return claiming(encoded("JPEG", progressive=progressive, **options), frame, ">HH", side, side)


def tiff_of(side, **options):
    data = files.tiff(np.zeros((32, 32, 3), np.uint16), photometric="rgb", **options)
    for tag in (256, 257, *((322, 323) if "tile" in options else (278,))):
        data = claiming(data, struct.pack("<HHI", tag, 4, 1), "<I", side)
    return data


def test_a_webp_of_200_megapixels_gets_in(tmp_path):
    path = put(tmp_path / "a.webp", grey_webp(16320, 12240))
    assert (read(path).width, read(path).height) == (16320, 12240)
    assert files.corners(load_pixels(path, 320)) == [(90, 90, 90)] * 4


TOO_LARGE = {
    "interlaced png": lambda: png_header(17_000, 17_000, 16, 6, interlaced=True),
    "wide png": lambda: png_header(500_000, 600, 16, 6),
    "progressive jpeg": lambda: jpeg_of(17_000, progressive=True, subsampling=0),
    "lossless webp": lambda: grey_webp(16_383, 16_383),
    "gif": lambda: claiming(encoded("GIF"), b"GIF87a", "<HH", 17_000, 17_000),
    "gif beyond its canvas": lambda: claiming(encoded("GIF"), b",\0\0\0\0", "<HH", 17_000, 17_000),
    "bmp": lambda: claiming(encoded("BMP"), b"\x28\0\0\0", "<II", 17_000, 17_000),
    "avif": lambda: claiming(encoded("AVIF"), b"ispe\0\0\0\0", ">II", 12_000, 12_000),
    "heic": lambda: claiming(
        encoded("HEIC", picture(128, 128)), b"ispe\0\0\0\0", ">II", 16_000, 16_000
    ),
    "tiff of one tile": lambda: tiff_of(16_000, tile=(32, 32)),
}


@pytest.mark.parametrize("kind", TOO_LARGE)
def test_what_would_not_fit_into_memory_is_refused_by_its_header(tmp_path, kind):
    with pytest.raises(UnreadableFile, match=r"too large at .* MB of memory, .* limit is 900 MB"):
        read(put(tmp_path / "a", TOO_LARGE[kind]()))


@pytest.mark.parametrize(
    "build",
    [
        lambda: png_header(17_000, 17_000, 16, 6),
        lambda: png_header(10_000, 10_000, 16, 6, interlaced=True),
        lambda: jpeg_of(17_000, subsampling=0),
        lambda: jpeg_of(17_000, progressive=True),
        lambda: tiff_of(17_000),
        lambda: claiming(encoded("HEIC", picture(128, 128)), b"ispe\0\0\0\0", ">II", 16320, 12240),
    ],
)
def test_large_photos_that_fit_are_let_in(tmp_path, build):
    description = read(put(tmp_path / "a", build()))
    assert description.width * description.height >= 10**8


def test_threads_decode_side_by_side_only_what_fits_together(tmp_path, monkeypatch):
    def meet(path):
        meeting = threading.Barrier(2, timeout=0.5 if path == large else 60)
        monkeypatch.setattr(pixels, "_decode", lambda *_: (meeting.wait(), picture())[1])
        with ThreadPoolExecutor(2) as pool:
            for _ in range(2):
                pool.submit(load_pixels, path, 320)
        return not meeting.broken

    large = put(tmp_path / "large", png_header(8000, 8000, 16, 6, interlaced=True))
    assert not meet(large)
    assert meet(put(tmp_path / "plain", png_header(8000, 8000)))


def test_reservations_never_add_up_to_more_than_the_budget():
    held, sums = [], []

    def hold(size):
        with memory.reserving(size):
            held.append(size)
            threading.Event().wait(0.001)
            sums.append(sum(held))
            held.remove(size)

    chance = random.Random(0)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(hold, [memory.BUDGET // chance.randint(1, 9) for _ in range(200)]))
    assert max(sums) <= memory.BUDGET


def test_a_panoramas_preview_is_bounded(tmp_path):
    image = load_pixels(put(tmp_path / "a", encoded("JPEG", Image.new("L", (24_000, 2000)))), 1440)
    assert image.size == (12_000, 1000)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: packet(subject=map(str, range(50_001))), "50,000 keywords and parents"),
        (lambda: packet(digikam=["a/" * 30] * 2000), "50,000 keywords and parents"),
        (lambda: packet(subject=["x" * 2**20]), "1,000,000 characters"),
        (lambda: packet("<a/>" * 10**6), "1,000,000 XML tags"),
        (lambda: packet("</rdf:Description><rdf:Description>" * 1000), "1,000 descriptions"),
    ],
)
def test_a_sidecar_past_a_limit_is_named_and_the_photo_gets_in(tmp_path, build, cause):
    put(tmp_path / "a.xmp", build())
    description = read(put(tmp_path / "a.jpg", encoded(xmp=packet(subject=["kept"]))))
    assert tags(description) == ["kept"]
    [warning] = description.warnings
    assert "a.xmp" in warning
    assert cause in warning


def test_photoshops_ancestors_do_not_cost_the_keywords(tmp_path):
    name, items = "photoshop:DocumentAncestors", "<rdf:li>xmp.did:1</rdf:li>" * 600_000
    namespace = 'xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/"'
    put(tmp_path / "a.xmp", packet(f"<{name}>{items}</{name}>", namespace, subject=["kept"]))
    description = read(put(tmp_path / "a.jpg"))
    assert (tags(description), description.warnings) == (["kept"], ())


def test_nested_items_are_read_once(tmp_path):
    nested = "<rdf:li>" * 200 + "x" * 10_000 + "</rdf:li>" * 200
    put(tmp_path / "a.xmp", packet(subject=["?"]).replace(b"?", nested.encode()))
    [warning] = read(put(tmp_path / "a.jpg")).warnings
    assert "longer than 200 characters" in warning


def test_endless_iptc_records_are_not_read(tmp_path):
    records = files.iptc(*[b"a"] * 20_000)
    data = files.tiff(np.asarray(picture()), extratags=[(33723, 7, len(records), records)])
    assert "20,000 records" in read(put(tmp_path / "a", data)).warnings[0]


def test_a_jpeg_of_endless_segments_is_refused(tmp_path):
    with pytest.raises(UnreadableFile, match="a damaged JPEG file"):
        read(put(tmp_path / "a", files.jpeg(files.segment(0xE5, b"x") * 300_000)))
