import csv
import io
import json
import struct
from datetime import UTC, datetime
from xml.sax.saxutils import escape

import pytest

from indexer.reading import exif as exif_tags
from indexer.reading import raw
from indexer.reading.discovery import survey
from indexer.reading.gazetteer import names_at
from indexer.reading.named_dates import date_in_name
from indexer.reading.records import Announced, Details
from tests.indexer.reading import files
from tests.indexer.reading.files import exif, iptc, jpeg, put, read, said, tags

LISBON = "-GPSLatitude*=38.7139", "-GPSLongitude*=-9.1334"
WRITTEN = [
    (["-XMP-dc:Title=Mühle", "-XMP:Headline=Ferry"], Details(titles=("Mühle", "Ferry"))),
    (["-XMP:Title=Mill", "-XMP:Title-de=Mühle"], Details(titles=("Mill", "Mühle"))),
    (["-IPTC:ObjectName=Mühle", "-IPTC:Caption-Abstract=Oma"], Details(("Mühle",), ("Oma",))),
    (["-EXIF:ImageDescription=Mühle", "-EXIF:UserComment=猫 x"], Details((), ("Mühle", "猫 x"))),
    (["-ExifByteOrder=II", "-EXIF:UserComment=у моря"], Details(captions=("у моря",))),
    (["-XPTitle=猫", "-XPSubject=sea", "-XPComment=Oma"], Details(("猫",), ("sea", "Oma"))),
    (["-XMP-acdsee:Caption=Mill", "-XMP-acdsee:Notes=Oma"], Details(("Mill",), ("Oma",))),
    (["-MWG:Description=у моря", "-XPTitle=у моря"], Details(titles=("у моря",))),
    (["-XMP:Title=" + "ab " * 30, "-IPTC:ObjectName=" + "ab " * 30], Details(("ab " * 29 + "ab",))),
    (["-MWG:City=Köln", "-MWG:Location=Dom"], Details(places=("Dom", "Köln"))),
    (["-IPTC:City=Köln", "-IPTC:Province-State=NRW"], Details(places=("Köln", "NRW"))),
    (
        ["-XMP:LocationShownCity=Ely", "-XMP:LocationCreatedCountryName=Wales"],
        Details(places=("Ely", "Wales")),
    ),
    (["-XMP:Rating=4", "-EXIF:Rating=2"], Details(rating=4)),
    (["-XMP:Rating=0", "-EXIF:Rating=2"], Details()),
    (["-XMP:Rating=-1"], Details(rating=-1)),
    (["-EXIF:Rating=2"], Details(rating=2)),
    (["-XMP-microsoft:RatingPercent=75"], Details(rating=4)),
    (["-Make=FUJIFILM", "-Model=X-T3"], Details(camera="FUJIFILM X-T3")),
    (["-Make=NIKON CORPORATION", "-Model=NIKON D90"], Details(camera="NIKON D90")),
    (["-Make=OLYMPUS IMAGING CORP.", "-Model=E-M5"], Details(camera="OLYMPUS E-M5")),
    ([*LISBON], Details(position=(38.7139, -9.1334))),
    (["-XMP:GPSLatitude=-33.86", "-XMP:GPSLongitude=151.2"], Details(position=(-33.86, 151.2))),
    (["-GPSLatitude*=0", "-GPSLongitude*=0"], Details()),
]


def test_what_exiftool_writes_is_read(tmp_path):
    paths = [put(tmp_path / f"{number}.jpg") for number in range(len(WRITTEN))]
    commands = [
        [*options, path, "-execute"] for (options, _), path in zip(WRITTEN, paths, strict=True)
    ]
    files.exiftool(*[word for command in commands for word in command][:-1])
    found = [read(path).details._replace(nearby=()) for path in paths]
    assert found == [expected for _, expected in WRITTEN]


@pytest.mark.parametrize(
    "text",
    [
        *("OLYMPUS DIGITAL CAMERA   ", "SONY DSC", "<Samsung D70>", "DCIM\\100GOPRO\\G0010.JPG"),
        *("default", "dav", " " * 31, "Exif_JPEG_PICTURE", "IMG_0042", "DSC00012.JPG", "Acme One"),
        *("Processed with VSCO with a6 preset", "filter: 0; touch: (-1, -1); scene: 8; hdr: 0;"),
    ],
)
def test_a_cameras_own_text_is_no_caption(tmp_path, text):
    photo = jpeg(exif=exif(ImageDescription=text, Make="Acme", Model="One"))
    assert read(put(tmp_path / "a.jpg", photo)).details.captions == ()


@pytest.mark.parametrize(
    "text",
    [
        "Dav",
        "Oma with her first digital camera",
        "Sony",
        "Left: Anna; middle: Al; right: Bob; Oma",
        "🐕",
    ],
)
def test_a_persons_text_is_a_caption(tmp_path, text):
    photo = jpeg(iptc=iptc(others=[(120, text.encode())]))
    assert read(put(tmp_path / "a.jpg", photo)).details.captions == (text,)


def test_a_sidecar_has_the_first_word(tmp_path):
    put(tmp_path / "a.xmp", said({"dc:title": "R&amp;D", "xmp:Rating": "2"}))
    photo = put(tmp_path / "a.jpg", jpeg(xmp=said({"dc:title": "Old", "xmp:Rating": "5"})))
    assert read(photo).details == Details(titles=("R&D", "Old"), rating=2)


@pytest.mark.parametrize("value", ["NaN", "1e999", "99", "five", "²", "91,0N"])
def test_nonsense_is_no_rating_and_no_position(tmp_path, value):
    fields = ["xmp:Rating", "exif:GPSLatitude"]
    packet = said(dict.fromkeys(fields, value) | {"exif:GPSLongitude": "9,8W"})
    description = read(put(tmp_path / "a.jpg", jpeg(xmp=packet)))
    assert (description.details, description.warnings) == (Details(), ())


def test_takeout_gives_a_caption_and_a_position(tmp_path):
    record = {"title": "a.jpg", "description": "a < b", "photoTakenTime": {}}
    record |= {"geoData": {"latitude": 0.0, "longitude": 0.0}}
    record |= {"geoDataExif": {"latitude": 38.71, "longitude": -9.13}}
    put(tmp_path / "a.jpg.json", json.dumps(record))
    details = read(put(tmp_path / "a.jpg")).details
    assert details[:4] == ((), ("a < b",), (), (38.71, -9.13))
    assert details.nearby[-2:] == ("Lisbon", "Portugal")


def test_flickr_gives_a_title_a_caption_and_a_position(tmp_path):
    record = {"name": "Mill", "description": '<a href="x">Oma</a> &amp; I', "date_taken": ""}
    record["geo"] = [{"latitude": "38710000", "longitude": "-9130000"}]
    put(tmp_path / "photo_12345678.json", json.dumps(record))
    details = read(put(tmp_path / "mill_12345678_o.jpg")).details
    assert details[:4] == (("Mill",), ("Oma & I",), (), (38.71, -9.13))


def test_a_manifest_gives_texts_a_vague_date_and_addresses(tmp_path):
    put(tmp_path / "a.jpg")
    rows = "id,path,Title,description,taken\n,a.jpg,Mill,Oma,1987\n7,s3://b/a%20b//c.jpg,Sea,,"
    local, remote = sorted(
        survey([put(tmp_path / "list.csv", rows)]), key=lambda each: each.listing.line
    )
    assert local.listing.details == Details(("Mill",), ("Oma",), precision="year")
    assert isinstance(remote, Announced)
    assert (remote.source, remote.listing.id) == ("s3://b/a%20b//c.jpg", "7")


@pytest.mark.parametrize(
    ("position", "names", "wrong"),
    [
        ((38.6916, -9.216), {"Lisbon", "Portugal"}, "Porto"),
        ((48.8584, 2.2945), {"Paris", "France"}, "Versailles"),
        ((48.158, 11.503), {"Munich", "Bavaria", "Germany"}, "Dachau"),
        ((48.26, 11.434), {"Dachau"}, "Munich"),
        ((-33.8568, 151.2153), {"Sydney", "Australia"}, "Melbourne"),
    ],
)
def test_a_position_is_named_by_its_city_and_not_only_its_suburb(position, names, wrong):
    assert names <= set(names_at(position))
    assert wrong not in names_at(position)


def test_the_open_sea_has_no_name_and_the_gazetteer_leaves_csv_alone():
    assert names_at((30, -40)) == ()
    assert csv.field_size_limit() == 131_072


TREE = (
    '<Categories><Category Assigned="0">Clubs<Category Assigned="1">R&amp;B'
    '<Category Assigned="1">Choir</Category></Category><Category Assigned="0">Chess</Category>'
    "</Category></Categories>"
)


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ({"Iptc4xmpExt:PersonInImage": ["Example, Pat", "Oma"]}, ["Example, Pat", "Oma"]),
        (
            {
                "Iptc4xmpExt:PersonInImageWDetails": [
                    "<Iptc4xmpExt:PersonName><rdf:Alt><rdf:li>Oma</rdf:li></rdf:Alt>"
                    "</Iptc4xmpExt:PersonName>"
                ]
            },
            ["Oma"],
        ),
        ({"acdsee:categories": escape(TREE)}, ["Clubs > R&B", "Clubs > R&B > Choir"]),
        ({"acdsee:categories": escape("<Categories><3"), "dc:subject": ["oak"]}, ["oak"]),
        ({"acdsee:keywords": ["Trees|oak", "sea"]}, ["Trees > oak", "sea"]),
        ({"acdsee-rs:Regions": ["<acdsee-rs:Name>Oma</acdsee-rs:Name>"]}, ["Oma"]),
        ({"MP:RegionInfo": ["<MPReg:PersonDisplayName>Oma</MPReg:PersonDisplayName>"]}, ["Oma"]),
    ],
)
def test_people_and_acdsees_fields_are_keywords(tmp_path, properties, expected):
    assert tags(read(put(tmp_path / "a.jpg", jpeg(xmp=said(properties))))) == expected


@pytest.mark.parametrize(
    ("sidecar", "properties", "is_read"),
    [
        ("a.xmp", {"photoshop:SidecarForExtension": "HEIC"}, False),
        ("a.XMP", {"crs:RawFileName": "a.NEF"}, False),
        ("a.xmp", {"photoshop:SidecarForExtension": "jpeg"}, True),
        ("a.jpg.xmp", {"photoshop:SidecarForExtension": "HEIC"}, True),
        ("a.xmp", {"crs:RawFileName": "a.NEF", "exif:DateTimeOriginal": "2012-03-04T15:00"}, True),
    ],
)
def test_a_short_sidecar_may_be_another_files(tmp_path, sidecar, properties, is_read):
    put(tmp_path / sidecar, said(properties | {"dc:subject": ["oak"], "dc:title": "Oak"}))
    description = read(put(tmp_path / "a.jpg", jpeg(exif=exif("2012:03:04 15:00:00"))))
    assert (tags(description), description.details.titles) == (
        ["oak"] * is_read,
        ("Oak",) * is_read,
    )


@pytest.mark.parametrize(
    ("stem", "expected"),
    [
        ("IMG-20190316-WA0012", "2019-03-16"),
        ("WhatsApp Image 2019-03-16 at 14.15.22 (1)", "2019-03-16T14:15:22"),
        ("00000012-PHOTO-2019-03-16-14-15-22", "2019-03-16T14:15:22"),
        ("signal-2019-03-16-141522", "2019-03-16T14:15:22"),
        ("signal-2019-03-16-14-15-22-123_002", "2019-03-16T14:15:22"),
        ("photo_12@16-03-2019_14-15-22", "2019-03-16T14:15:22"),
        ("Screenshot_20190316-141522_Maps", "2019-03-16T14:15:22"),
        (
            "Screenshot_2019-03-16-14-15-22-81_40deb401b9ffe8e1df2f1cc5ba480b12",
            "2019-03-16T14:15:22",
        ),
        ("Screenshot 2019-03-16 at 2.15.22\u202fPM", "2019-03-16T14:15:22"),
        ("Screen Shot 2019-03-16 at 12.15.22 AM", "2019-03-16T00:15:22"),
        ("Capture d’écran 2019-03-16 à 14.15.22", "2019-03-16T14:15:22"),
        ("Captura de pantalla 2019-03-16 a las 14.15.22", "2019-03-16T14:15:22"),
        ("Screenshot from 2019-03-16 14-15-22", "2019-03-16T14:15:22"),
        ("IMG_20190316_141522123_HDR", "2019-03-16T14:15:22"),
        ("IMG20190316141522", "2019-03-16T14:15:22"),
        ("WP_20190316_14_15_22_Pro", "2019-03-16T14:15:22"),
        ("20190316_987654", "2019-03-16"),
        ("Oma 16.03.1969", "1969-03-16"),
        ("1969-03-16 Oma", "1969-03-16"),
        *(
            (each, None)
            for each in ("DSC_2014", "IMG_20191345", "P1020304", "19690316", "03-04-2019")
        ),
        *((each, None) for each in ("20990101_101010", "20190316995599", "120190316", "2019-0316")),
        ("20190316_0a1b2c3d4e_o", None),
        ("20190316-1b2c-4d5e-8f00-aabbccddeeff", None),
        ("9f20190316ab77c1d2e3", None),
    ],
)
def test_a_date_in_a_name(stem, expected):
    assert date_in_name(stem) == (expected and datetime.fromisoformat(expected))


@pytest.mark.parametrize(
    "stem", ["FB_IMG_1552745722123", "mmexport1552745722123", "PXL_20190316_141522123.MP"]
)
def test_an_instant_in_a_name_is_read_in_the_machines_zone(stem):
    assert date_in_name(stem).astimezone() == datetime(2019, 3, 16, 14, 15, 22, tzinfo=UTC)


SCANNED = "2021:02:03 19:20:21"


@pytest.mark.parametrize(
    ("photo", "taken", "precision"),
    [
        ({"exif": exif("1987:00:00 00:00:00", SCANNED)}, "1987-01-01", "year"),
        ({"exif": exif("1987:06:00 00:00:00", SCANNED)}, "1987-06-01", "month"),
        ({"exif": exif("1987:  :     :  :  ", SCANNED)}, "1987-01-01", "year"),
        ({"exif": exif("2021:00:00 00:00:00", SCANNED)}, "2021-01-01", "year"),
        ({"iptc": iptc(others=[(55, b"19870600")])}, "1987-06-01", "month"),
        ({"xmp": files.dated_packet("1987-06")}, "1987-06-01", "month"),
        ({"exif": exif("1987:00:00"), "xmp": files.dated_packet("1987-06-05")}, "1987-06-05", None),
        ({"exif": exif(None, SCANNED)}, "2021-02-03T19:20:21", None),
        ({}, "2019-03-16", None),
    ],
    ids=range(9),
)
def test_a_vague_date_comes_before_the_scans_and_the_names(tmp_path, photo, taken, precision):
    description = read(put(tmp_path / "IMG-20190316-WA0012.jpg", jpeg(**photo)))
    assert description.taken == datetime.fromisoformat(taken)
    assert description.details.precision == precision


def box(name, data):
    return struct.pack(">I4s", len(data) + 8, name) + data


CAMERA = exif(Make="Acme", Model="One")


@pytest.mark.parametrize(
    ("start", "in_preview"),
    [
        (b"FUJIFILMCCD-RAW ", CAMERA),
        (b"MMOR" + CAMERA[10:], b""),
        (box(b"ftyp", b"crx ") + box(b"moov", box(b"CMT1", CAMERA[6:])), b""),
    ],
    ids=["raf", "orf", "cr3"],
)
def test_raw_files_that_are_no_tiff_name_their_camera(start, in_preview):
    assert exif_tags.read_details(raw.read_tags(io.BytesIO(start), in_preview)).camera == "Acme One"
