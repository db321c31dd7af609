import io
import struct

import numpy as np
import pillow_heif
import pillow_jxl  # noqa: F401
import pytest
from PIL import Image

from indexer.reading.pixels import load_pixels
from indexer.reading.records import UnreadableFile
from tests.indexer.reading import files
from tests.indexer.reading.files import CORNERS, corners, encoded, exif, packet, picture, put, read


@pytest.mark.parametrize("size", [(96, 64), (64, 64), (97, 31), (640, 360), (9000, 8)])
@pytest.mark.parametrize("options", [{}, {"use_container": True, "lossless": True}])
def test_jpeg_xl_is_measured_and_shown(tmp_path, size, options):
    path = put(tmp_path / "a", encoded("JXL", picture(*size), effort=1, **options))
    assert (read(path).width, read(path).height, read(path).media_type) == (*size, "image/jxl")
    assert np.allclose(corners(load_pixels(path, 320)), CORNERS, atol=30)


@pytest.mark.parametrize("compressed", [False, True])
def test_jpeg_xls_metadata_is_read(tmp_path, compressed):
    blocks = {"exif": exif("2024:04:05 06:07:08"), "xmp": packet(subject=["mill"])}
    description = read(
        put(tmp_path / "a.jxl", encoded("JXL", compress_metadata=compressed, **blocks))
    )
    assert (files.tags(description), description.taken.year) == (["mill"], 2024)


@pytest.mark.parametrize("whole_jpeg_inside", [True, False])
def test_jpeg_xl_from_a_jpeg_is_turned_once(tmp_path, whole_jpeg_inside):
    sideways = picture().transpose(Image.Transpose.ROTATE_90)
    with Image.open(
        put(tmp_path / "a.jpg", encoded(image=sideways, exif=exif(Orientation=6)))
    ) as jpeg:
        data = encoded("JXL", jpeg, lossless_jpeg=True)
    path = put(tmp_path / "b.jxl", data if whole_jpeg_inside else data.replace(b"jbrd", b"free"))
    assert (read(path).width, read(path).height) == load_pixels(path, 320).size == (96, 64)
    assert np.allclose(corners(load_pixels(path, 320)), CORNERS, atol=12)


@pytest.mark.parametrize(("mode", "value", "shown"), [("L", 127, 127), ("LA", (9, 0), 255)])
def test_grey_jpeg_xl(tmp_path, mode, value, shown):
    path = put(tmp_path / "a", encoded("JXL", Image.new(mode, (16, 16), value), lossless=True))
    assert np.allclose(load_pixels(path, 320), shown, atol=2)


def test_jpeg_xl_that_is_cut_short_or_too_large_is_refused(tmp_path):
    with pytest.raises(UnreadableFile, match="a damaged JXL file: it is cut short"):
        load_pixels(put(tmp_path / "a", encoded("JXL", use_container=True)[:-30]), 320)
    square_of_16000 = 2 << 1 | 15_999 << 3 | 1 << 21 | 1 << 24
    with pytest.raises(UnreadableFile, match=r"too large at 16,000 × 16,000 .* MB of memory"):
        read(put(tmp_path / "b", b"\xff\x0a" + square_of_16000.to_bytes(14, "little")))


def heic(image, primaries, transfer):
    codes = {"color_primaries": primaries, "transfer_characteristics": transfer}
    pillow_heif.from_pillow(image).save(out := io.BytesIO(), quality=95, **codes)
    return out.getvalue()


def avif(image, primaries, transfer):
    before, name, after = encoded("AVIF", image, quality=95).partition(b"colrnclx")
    return before + name + struct.pack(">HH", primaries, transfer) + after[4:]


def png(image, primaries, transfer):
    data = encoded("PNG", image)
    return data[:33] + files.chunk(b"cICP", bytes([primaries, transfer, 0, 1])) + data[33:]


def profiled(image, primaries, transfer):
    return encoded("TIFF", image, icc_profile=b"cicp\0\0\0\0" + bytes([primaries, transfer, 0, 1]))


@pytest.mark.parametrize("save", [heic, avif, png, profiled])
@pytest.mark.parametrize(
    ("transfer", "signal", "shown"),
    [
        # BT.2408's levels for a grey card and for white, and sRGB's red at the light of white.
        (16, (97, 97, 97), (101, 101, 101)),
        (16, (148, 148, 148), (231, 231, 231)),
        (16, (136, 83, 56), (231, 0, 0)),
        (16, (255, 255, 255), (255, 255, 255)),
        (18, (97, 97, 97), (101, 101, 101)),
        (18, (191, 191, 191), (231, 231, 231)),
    ],
)
def test_hdr_is_shown_as_on_an_ordinary_display(tmp_path, save, transfer, signal, shown):
    path = put(tmp_path / "a", save(Image.new("RGB", (64, 64), signal), 9, transfer))
    # Near black, one level of the signal is many of sRGB.
    tolerance = [5 if each else 30 for each in shown]
    assert np.all(
        np.abs(np.subtract(load_pixels(path, 320).getpixel((32, 32)), shown)) <= tolerance
    )


def test_wide_primaries_without_a_profile_are_converted(tmp_path):
    path = put(tmp_path / "a", png(Image.new("RGB", (8, 8), (188, 94, 62)), 12, 13))
    assert np.allclose(load_pixels(path, 320).getpixel((4, 4)), (202, 87, 52), atol=3)
