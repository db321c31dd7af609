"""The viewer shows what a photo's files say."""

from importlib.util import find_spec

import numpy as np
import pytest
import tifffile
from PIL.ExifTags import GPS, IFD, Base
from PIL.Image import Exif
from playwright.sync_api import expect

from indexer.access.editing import Editor
from tests import scenes
from tests.indexer.reading.files import dated_packet, exif, jpeg, packet, picture, put
from tests.needs import require
from tests.webui.browser.looking import (
    assert_accessible,
    follow,
    on_a_phone,
    sign_in,
    without_workers,
)

pytestmark = without_workers

SAID = {
    "xmlns:ps": "http://ns.adobe.com/photoshop/1.0/",
    "xmlns:xmp": "http://ns.adobe.com/xap/1.0/",
    "xmlns:dc": "http://purl.org/dc/elements/1.1/",
    "dc:title": "&lt;b&gt;Tram 28&lt;/b&gt;",
    "ps:City": "Old Alfama",
    "ps:DateCreated": "1987-06",
    "xmp:Rating": "4",
}


@pytest.fixture
def tram(library, users, tmp_path):
    block = Exif()
    block[Base.Model] = "X-T3"
    block[Base.ImageDescription] = "Up the hill. " * 30 + "At last."
    block[IFD.GPSInfo] = {
        GPS.GPSLatitudeRef: "N",
        GPS.GPSLatitude: (38, 43, 0),
        GPS.GPSLongitudeRef: "W",
        GPS.GPSLongitude: (9, 8, 0),
    }
    xmp = packet(attributes=" ".join(f'{name}="{value}"' for name, value in SAID.items()))
    put(tmp_path / "pictures/Secret trip/a.jpg", jpeg(exif=block, xmp=xmp))
    scenes.add(library, tmp_path / "pictures", owner="ana")


@on_a_phone
def test_each_fact_shows_as_text_and_leads_to_its_photos(page, tram):
    page.goto("/photos/1")
    sign_in(page, "ana")
    expect(page.locator("#facts strong")).to_have_text("<b>Tram 28</b>")
    page.locator("#caption summary").click()
    expect(page.get_by_text("At last.")).to_be_visible()
    assert_accessible(page)
    for name in ("June 1987", "Old Alfama", "Portugal", "4 stars", "X-T3", "Secret trip"):
        follow(page.locator(".viewer").get_by_role("link", name=name, exact=True))
        expect(page.locator("#items .tile")).to_have_count(1)
        page.go_back()


def test_others_are_shown_neither_the_position_nor_the_folder(page, library, tram):
    Editor(library, "ana").share_photos([1], True)
    page.goto("/photos/1")
    sign_in(page, "ben")
    expect(page.locator("#facts dt")).to_have_text(["Place", "Rating", "Camera"])


def test_both_files_of_a_pair_can_be_downloaded(page, library, tmp_path):
    require(find_spec("rawpy"), "the raw extra")
    raw, moment = tmp_path / "pictures/DSCF0001.dng", "2022:05:14 10:00:00"
    put(raw.with_suffix(".jpg"), jpeg(exif=exif(moment)))
    dng_version = (50706, "B", 4, (1, 4, 0, 0))
    date = (700, "B", None, dated_packet("2022-05-14T10:00:00"))
    with tifffile.TiffWriter(raw) as dng:
        dng.write(np.asarray(picture()), subfiletype=1, subifds=1, extratags=[dng_version, date])
        mosaic = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
        dng.write(np.zeros((256, 384), np.uint16), photometric="cfa", extratags=mosaic)
    scenes.add(library, raw.parent)
    page.goto("/search")
    page.locator(".tile").click()
    for file in (raw, raw.with_suffix(".jpg")):
        with page.expect_download() as download:
            page.get_by_label(f"Download {file.name}").click()
        assert download.value.suggested_filename == file.name
        assert download.value.path().read_bytes() == file.read_bytes()
