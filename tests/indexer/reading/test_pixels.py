import io
import os
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pytest
import pyvips
import tifffile
from PIL import Image, ImageCms

from indexer.reading.description import describe
from indexer.reading.opening import open_photo
from indexer.reading.pixels import load_pixels
from indexer.reading.records import Candidate, UnreadableFile
from tests.indexer.reading import files
from tests.indexer.reading.files import (
    CORNERS,
    corners,
    encoded,
    picture,
    png_header,
    put,
    read,
    tiff,
)
from tests.needs import require

FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "HEIC", "TIFF", "GIF", "BMP"]
# How the rows and columns lie in a file of each orientation, from EXIF's definition.
STORED = {
    1: lambda upright: upright,
    2: np.fliplr,
    3: lambda upright: upright[::-1, ::-1],
    4: np.flipud,
    5: lambda upright: upright.swapaxes(0, 1),
    6: np.rot90,
    7: lambda upright: upright[::-1, ::-1].swapaxes(0, 1),
    8: lambda upright: np.rot90(upright, -1),
}


def assert_shows(image, colours=CORNERS, within=12):
    assert image.mode == "RGB"
    np.testing.assert_allclose(corners(image), colours, atol=within)


def builtin_profile(name):
    black = pyvips.Image.black(1, 1, bands=3).copy(interpretation="srgb")
    return black.icc_transform(name, input_profile="srgb").get("icc-profile-data")


@pytest.mark.parametrize("format", FORMATS)
def test_the_content_decides_the_format(tmp_path, format):
    path = put(tmp_path / "misnamed [page=2].jpg", encoded(format))
    assert read(path).media_type == f"image/{format.lower()}"
    assert_shows(load_pixels(path, 64))


def test_heic_goes_to_a_libheif_with_the_known_faults_mended(tmp_path):
    with open_photo(put(tmp_path / "a", encoded("HEIC")), lambda _: 0) as (_, header):
        decoder = import_module(type(header.opened).__module__.partition(".")[0])
    assert tuple(map(int, decoder.libheif_version().split("."))) >= (1, 23, 7)


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("format", FORMATS[:6])
def test_an_orientation_is_applied_once(tmp_path, format, orientation):
    stored = Image.fromarray(STORED[orientation](np.asarray(picture())))
    path = put(tmp_path / "a", encoded(format, stored, exif=files.exif(Orientation=orientation)))
    description, image = read(path), load_pixels(path, 64)
    assert (description.width, description.height) == image.size == (96, 64)
    assert_shows(image)
    assert not image.getexif()


@pytest.mark.parametrize("format", FORMATS)
def test_a_large_photo_is_reduced_but_not_below_the_side(tmp_path, format):
    image = load_pixels(put(tmp_path / "a", encoded(format, picture(603, 401))), 33)
    assert 33 <= image.height < 66
    assert image.width / image.height == pytest.approx(1.5, abs=0.06)
    assert_shows(image)


@pytest.mark.parametrize("size", [(1, 1), (1, 9000), (9000, 3), (20, 16000)])
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_specks_and_strips_are_photos_too(tmp_path, format, size):
    image = load_pixels(put(tmp_path / "a", encoded(format, Image.new("RGB", size, "red"))), 32)
    assert_shows(image, [(255, 0, 0)] * 4)
    assert image.width * image.height <= 40 * 32**2


RGB = np.asarray(picture())


@pytest.mark.parametrize(
    "build",
    [
        lambda: encoded("JPEG", picture().convert("CMYK")),
        lambda: encoded("JPEG", progressive=True),
        lambda: encoded("JPEG")[:-2],
        lambda: encoded("JPEG", progressive=True)[:-2],
        lambda: encoded("MPO", save_all=True, append_images=[Image.new("RGB", (8, 8))]),
        lambda: encoded("PNG")[:-12],
        lambda: encoded("PNG", picture().quantize(4)),
        lambda: encoded("GIF")[:-1],
        lambda: encoded("GIF", save_all=True, append_images=[Image.new("RGB", (96, 64))]),
        lambda: encoded("WEBP", save_all=True, append_images=[Image.new("RGB", (96, 64))]),
        lambda: encoded("HEIC", bit_depth=10),
        lambda: encoded("TIFF", compression="tiff_lzw"),
        lambda: encoded("TIFF", compression="jpeg"),
        lambda: tiff(RGB * np.uint16(257)),
        lambda: tiff(RGB, bigtiff=True, tile=(32, 32)),
        lambda: tiff(RGB, bigtiff=True, byteorder=">"),
        lambda: tiff(RGB.transpose(2, 0, 1), photometric="rgb", planarconfig="separate"),
        lambda: tiff(np.float32((RGB / 255) ** 2.2), photometric="rgb"),
        lambda: encoded("TIFF", picture().convert("CMYK")),
        lambda: encoded("JPEG", icc_profile=b"no profile"),
        lambda: encoded("PNG", icc_profile=builtin_profile("cmyk")),
    ],
)
def test_every_way_to_store_the_pixels_gives_the_same_picture(tmp_path, build):
    path = put(tmp_path / "a", build())
    assert read(path).width == 96
    assert_shows(load_pixels(path, 32))


def test_a_jpeg_that_is_cut_short_shows_what_is_there(tmp_path):
    whole = encoded("JPEG", picture(960, 640))
    image = load_pixels(put(tmp_path / "a", whole[: len(whole) // 2]), 64)
    assert_shows(image, [*CORNERS[:2], (128,) * 3, (128,) * 3])


@pytest.mark.parametrize("format", FORMATS)
def test_a_trailing_video_is_ignored(tmp_path, format):
    video = b"\0\0\0\x18ftypmp42" + random.Random(0).randbytes(5000)
    assert_shows(load_pixels(put(tmp_path / "a", encoded(format) + video), 64))


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_sixteen_bit_grey_is_scaled_and_not_clipped(tmp_path, format):
    grey = Image.fromarray(np.full((64, 96), 100 * 257, np.uint16))
    assert_shows(load_pixels(put(tmp_path / "a", encoded(format, grey)), 32), [[100] * 3] * 4, 1)


@pytest.mark.parametrize(
    ("format", "mode"),
    [*((each, "RGBA") for each in ("PNG", "WEBP", "AVIF", "HEIC", "TIFF", "GIF")), ("PNG", "LA")],
)
def test_what_is_transparent_turns_white(tmp_path, format, mode):
    image = Image.new("RGBA", (96, 64), (0, 0, 0, 0))
    image.paste((0, 0, 0, 255), (0, 0, 96, 32))
    path = put(tmp_path / "a", encoded(format, image.convert(mode)))
    assert_shows(load_pixels(path, 32), [[0] * 3] * 2 + [[255] * 3] * 2)


@pytest.mark.parametrize(
    ("format", "space"),
    [*((each, "p3") for each in FORMATS[:6]), ("JPEG", "cmyk"), ("TIFF", "cmyk")],
)
def test_a_colour_profile_is_converted_to_srgb(tmp_path, format, space):
    colour, profile = (200, 80, 70), builtin_profile(space)
    stored = ImageCms.profileToProfile(
        Image.new("RGB", (96, 64), colour),
        ImageCms.createProfile("sRGB"),
        io.BytesIO(profile),
        outputMode="CMYK" if space == "cmyk" else "RGB",
    )
    if space == "cmyk":
        # Inks cannot give the colour back exactly, so libvips says what they look like.
        inks = pyvips.Image.new_from_array(np.asarray(stored), interpretation="cmyk")
        colour = inks.icc_transform("srgb", input_profile="cmyk", intent="perceptual")(0, 0)
    assert np.abs(np.subtract(stored.convert("RGB").getpixel((0, 0)), colour)).max() > 10
    path = put(tmp_path / "a", encoded(format, stored, icc_profile=profile))
    assert_shows(load_pixels(path, 32), [colour] * 4, within=8)


def test_200_megapixels_get_in(tmp_path):
    path = tmp_path / "a.jpg"
    (pyvips.Image.black(16320, 12240) + 90).cast("uchar").jpegsave(str(path))
    assert read(path).width == 16320
    assert_shows(load_pixels(path, 320), [[90] * 3] * 4)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "the file is empty"),
        (b"\n<!DOCTYPE html><p>Not found", "a web page"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0isom", "a video"),
        (b"plain text", "not a JPEG"),
        (encoded("JPEG")[:100], "a damaged JPEG file"),
        (encoded("PNG")[:20], "a damaged PNG file"),
        (encoded("HEIC")[:100], "a damaged HEIC file"),
        (png_header(20_000, 20_000), "20,000 × 20,000 pixels: the limit is 300 megapixels"),
        (png_header(1, 2**24), "too large"),
        (b"GIF89a\xff\xff\xff\xff\0\0\0", "too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(tmp_path, data, cause):
    path = put(tmp_path / "a.jpg", data)
    with pytest.raises(UnreadableFile, match=cause):
        read(path)
    with pytest.raises(UnreadableFile, match=cause):
        load_pixels(path, 32)


def test_a_missing_file_and_a_pipe_are_refused(tmp_path):
    with pytest.raises(UnreadableFile, match="No such file"):
        load_pixels(tmp_path / "a.jpg", 32)
    require(hasattr(os, "mkfifo"), "named pipes")
    os.mkfifo(tmp_path / "a.jpg")
    with pytest.raises(UnreadableFile, match="not a regular file"):
        load_pixels(tmp_path / "a.jpg", 32)


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("format", FORMATS)
def test_damaged_files_are_read_or_refused_in_any_thread(tmp_path, format):
    metadata = {"exif": files.exif("2020:01:02 03:04:05"), "xmp": files.packet(subject=["a"])}
    whole = encoded(format, **metadata)

    def attempt(seed):
        chance, data = random.Random(seed), bytearray(whole)
        for _ in range(chance.randrange(4)):
            data[chance.randrange(min(len(data), 900))] = chance.randrange(256)
        path = put(tmp_path / str(seed), data[: chance.choice([None, chance.randrange(len(data))])])
        try:
            if (size := describe(Candidate(path))).width * size.height > 10**6:
                return "large"
            return load_pixels(path, 32).mode
        except UnreadableFile:
            return "refused"

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(attempt, range(80))) - {"large"} == {"RGB", "refused"}


def test_an_edited_file_is_decoded_anew(tmp_path):
    load_pixels(put(tmp_path / "a.png", encoded("PNG", Image.new("RGB", (96, 64)))), 32)
    assert_shows(load_pixels(put(tmp_path / "a.png", encoded("PNG")), 32))


def test_a_raw_file_shows_its_preview(tmp_path):
    require(find_spec("rawpy"), "the raw extra")
    path, packet = tmp_path / "upload", files.packet(subject=["heron"])
    tags = [(50706, "B", 4, (1, 4, 0, 0)), (274, "H", 1, 6), (700, "B", len(packet), packet)]
    tags += [(271, "s", 0, "Maker"), (272, "s", 0, "Model"), (36867, "s", 0, "2020:05:06 07:08:09")]
    mosaic = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(path) as dng:
        dng.write(np.rot90(RGB), subfiletype=1, subifds=1, extratags=tags, metadata=None)
        dng.write(np.zeros((384, 256), np.uint16), photometric="cfa", extratags=mosaic)
    description = read(path)
    assert (description.width, description.height) == (384, 256)
    assert description.taken == datetime(2020, 5, 6, 7, 8, 9)
    assert files.tags(description) == ["heron"]
    assert_shows(load_pixels(path, 64))
