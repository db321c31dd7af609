import random
import re

import numpy as np
import pytest
from PIL import Image

from indexer.reading.pixels import load_pixels
from indexer.reading.records import UnreadableFile
from tests.indexer.reading.files import encoded, exif, jpeg, put, read, segment, tiff

NOISE = np.random.default_rng(0).integers(0, 256, (192, 256, 3), np.uint8)
PHOTO = Image.fromarray(NOISE)
VIDEO = b"\0\0\0\x18ftypmp42" + random.Random(0).randbytes(5000)
FORGIVEN = {
    "jpeg": lambda: encoded("JPEG", PHOTO),
    "progressive": lambda: encoded("JPEG", PHOTO, progressive=True),
    "jpeg with a thumbnail": lambda: jpeg(segment(0xE5, jpeg()), image=PHOTO),
    "gif": lambda: encoded("GIF", PHOTO),
    "animation": lambda: encoded("GIF", PHOTO, save_all=True, append_images=[PHOTO.rotate(180)]),
    "tiff": lambda: encoded("TIFF", PHOTO),
    "compressed tiff": lambda: tiff(NOISE, compression="zlib", rowsperstrip=8),
    "tiled tiff": lambda: tiff(NOISE, tile=(32, 32), bigtiff=True, byteorder=">"),
    "tiled heic": lambda: encoded("HEIC", PHOTO, tile_size=64, enc_params={"preset": "ultrafast"}),
}


@pytest.mark.parametrize("kind", FORGIVEN)
def test_a_cut_file_gets_in_as_damaged_and_a_whole_one_does_not(tmp_path, kind):
    whole = FORGIVEN[kind]()
    for share in (0.6, 0.8, 0.99):
        path = put(tmp_path / "a", whole[: int(len(whole) * share)])
        assert read(path).damage == "it is cut short"
        assert load_pixels(path, 192).size == PHOTO.size
    for data in (whole, whole + VIDEO, whole + bytes(100)):
        assert read(put(tmp_path / "a", data)).damage is None


@pytest.mark.parametrize(("kind", "marker"), [("jpeg", 2), ("progressive", 2), ("gif", 1)])
def test_a_missing_end_marker_is_no_damage(tmp_path, kind, marker):
    assert read(put(tmp_path / "a", FORGIVEN[kind]()[:-marker])).damage is None


def test_a_download_that_left_the_rest_as_zeros_is_cut_short(tmp_path):
    whole = FORGIVEN["jpeg"]()
    path = put(tmp_path / "a", whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    assert read(path).damage == "it is cut short"


@pytest.mark.parametrize("kind", ["jpeg", "tiff", "compressed tiff", "tiled tiff", "tiled heic"])
def test_the_missing_part_shows_nothing_of_an_earlier_photo(tmp_path, kind):
    whole = FORGIVEN[kind]()
    load_pixels(put(tmp_path / "whole", whole), 192)
    image = load_pixels(put(tmp_path / "cut", whole[: len(whole) // 2]), 192)
    assert len(image.crop((0, 160, 256, 192)).getcolors(10**6)) == 1


def cause(path):
    with pytest.raises(UnreadableFile) as refusal:
        load_pixels(path, 32)
    return str(refusal.value)


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("format", ["PNG", "WEBP", "AVIF", "HEIC", "BMP", "TIFF"])
def test_a_cut_file_that_cannot_be_shown_is_refused_in_plain_words(tmp_path, format):
    options = {"compression": "tiff_lzw"} if format == "TIFF" else {}
    whole = encoded(format, PHOTO.resize((64, 48)), **options)
    for length in (40, len(whole) * 2 // 3):
        path = put(tmp_path / "a", whole[:length])
        assert cause(path) == f"a damaged {format} file: it is cut short"


def test_a_failure_does_not_quote_the_file_before_it(tmp_path):
    load_pixels(put(tmp_path / "a.tif", FORGIVEN["tiff"]()[:50_000]), 32)
    path = put(tmp_path / "b.png", encoded("PNG", PHOTO)[:50_000])
    assert cause(path) == "a damaged PNG file: it is cut short"


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIC", "TIFF", "GIF", "BMP"])
def test_no_decoder_gets_a_word_in(tmp_path, format):
    ours = rf"a damaged {format} file(: it is cut short|, or a rare kind of one)$|too large|not a "
    whole, chance, causes = encoded(format, exif=exif(Orientation=6)), random.Random(0), []
    for _ in range(40):
        at = chance.randrange(12, min(len(whole), 300))
        data = whole[:at] + chance.choice([b"", chance.randbytes(2) + whole[at + 2 :]])
        try:
            if read(path := put(tmp_path / "a.jpg", data)).width == 96:
                load_pixels(path, 32)
        except UnreadableFile as error:
            causes.append(str(error))
    assert causes
    assert [each for each in causes if not re.match(ours, each)] == []
