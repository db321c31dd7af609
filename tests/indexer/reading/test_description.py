import json
import struct
import zlib
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.reading.dates import wall_clock
from tests.indexer.reading import files
from tests.indexer.reading.files import chunk, exif, iptc, jpeg, packet, png, put, segment, tags

WHOLE = ["2019", "007", "1e3", "AC/DC", "Example, Pat", "a;b", "a|b", "猫", "👩‍🌾", "x", "<b>&"]


@pytest.fixture
def read(tmp_path):
    def read(photo=None, sidecar=None):
        if sidecar is not None:
            put(tmp_path / "a.xmp", sidecar)
        return files.read(put(tmp_path / "a.jpg", photo))

    return read


@pytest.mark.parametrize(
    ("lists", "expected"),
    [
        ({"subject": WHOLE}, sorted(WHOLE)),
        ({"subject": ["cafe\u0301", " two\n words ", "", "Two Words"]}, ["café", "two words"]),
        ({"subject": ["año", "ano"]}, ["ano", "año"]),
        ({"subject": ["Rome"], "lightroom": ["Places|Italy|Rome"]}, ["Places > Italy > Rome"]),
        (
            {"digikam": ["Birds/heron"], "windows": ["Birds/gull"]},
            ["Birds > gull", "Birds > heron"],
        ),
        ({"lightroom": ["Cities|Paris", "People|Paris"]}, ["Cities > Paris", "People > Paris"]),
        ({"subject": ["AC/DC"], "digikam": ["Music/AC/DC"]}, ["Music > AC/DC"]),
        ({"lightroom": ["Lens|f/1.8"], "digikam": ["Lens/f/1.8"]}, ["Lens > f/1.8"]),
        ({"subject": ["a|b", "a/b"], "lightroom": ["a|b"], "digikam": ["a/b"]}, ["a > b"]),
        (
            {
                "subject": ["darktable", "format", "cr2", "oak"],
                "lightroom": ["darktable|format|cr2"],
            },
            ["oak"],
        ),
        ({"subject": ["darktable|exported", "oak"]}, ["oak"]),
        ({"subject": ["Tagrank suggestions/sky"], "windows": ["Tagrank suggestions/sky"]}, []),
        ({"subject": ["darktable", "format"]}, ["darktable", "format"]),
        ({"subject": ["jpg"], "lightroom": ["darktable|format|jpg", "jpg"]}, ["jpg"]),
        (
            {
                "subject": ["Pick Label None"],
                "digikam": ["_Digikam_Internal_Tags_/Pick Label None"],
            },
            [],
        ),
        ({"subject": ["Unknown"], "digikam": ["People/Unknown", "People/Oma"]}, ["People > Oma"]),
        ({"subject": ["geo:lat=52.1", "uploaded:by=app", "ratio:3=2"]}, ["ratio:3=2"]),
    ],
)
def test_xmp_lists(read, lists, expected):
    assert tags(read(jpeg(xmp=packet(**lists)))) == expected


@pytest.mark.parametrize(
    ("records", "in_xmp", "expected"),
    [
        (["Brücke".encode(), "猫".encode()], [], ["Brücke", "猫"]),
        (["Mühle".encode("latin-1"), "cœur".encode("cp1252")], [], ["Mühle", "cœur"]),
        (["výlet".encode().decode("latin-1").encode()], [], ["výlet"]),
        ([b"beach, sand,kite"], [], ["beach", "kite", "sand"]),
        ([b"Example, Pat; kite\0"], [], ["Example, Pat", "kite"]),
        ([b"f/2,8"], [], ["f/2,8"]),
        ([b"Example, Pat", b"kite"], [], ["Example, Pat", "kite"]),
        ([b"Example, Pat"], ["Example, Pat"], ["Example, Pat"]),
        ([b"Harbour", b"ferry"], ["harbour"], ["ferry", "harbour"]),
        (["море".encode("cp1251"), b"M?hle"], ["море", "Mühle"], ["Mühle", "море"]),
        ([("ж" * 40).encode()[:63]], ["ж" * 40], ["ж" * 40]),
        ([b"sun", b"sunset"], ["sunset"], ["sun", "sunset"]),
    ],
)
def test_iptc_records(read, records, in_xmp, expected):
    assert tags(read(jpeg(iptc=iptc(*records) + b"\0junk", xmp=packet(subject=in_xmp)))) == expected


def test_a_lone_iptc_record_stays_whole_if_the_sidecar_has_it_so(read):
    description = read(jpeg(iptc=iptc(b"Example, Pat")), packet(subject=["Example, Pat"]))
    assert tags(description) == ["Example, Pat"]


def test_all_places_are_united(read):
    windows = exif(XPKeywords="red rose;Straße; 🐕;cliff,sea\0".encode("utf-16-le"))
    photo = jpeg(exif=windows, iptc=iptc(b"ferry"), xmp=packet(subject=["cliff", "sea"]))
    description = read(photo, packet(subject=["puffin"]))
    assert tags(description) == ["Straße", "cliff", "ferry", "puffin", "red rose", "sea", "🐕"]
    assert description.complete


def test_what_exiftool_writes_is_read_from_every_format(tmp_path):
    suffixes = {"JPEG": "jpg", "PNG": "png", "TIFF": "tif", "WEBP": "webp", "GIF": "gif"}
    suffixes |= {"HEIC": "heic", "AVIF": "avif"}
    paths = [put(tmp_path / f"a.{end}", files.encoded(each)) for each, end in suffixes.items()]
    written = ["-XMP:Subject=été", "-IPTC:Keywords=Mühle", "-EXIF:XPKeywords=猫"]
    files.exiftool(*written, "-DateTimeOriginal=2021:07:04 23:30:00", *paths)
    for path in paths:
        description = files.read(path)
        in_exif = ["猫"] * (path.suffix != ".gif")
        in_iptc = ["Mühle"] * (path.suffix in (".jpg", ".png", ".tif"))
        assert tags(description) == [*in_iptc, "été", *in_exif], path
        assert description.taken == datetime(2021, 7, 4, 23, 30), path


OAK = packet(subject=["oak"])
DC = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'
DIGEST = b"0123456789ABCDEF" * 2


def extension(offset, piece):
    start = b"http://ns.adobe.com/xmp/extension/\0" + DIGEST
    return segment(0xE1, start + struct.pack(">II", len(OAK), offset) + piece)


def raw_profile(kind, data):
    text = b"\n%b\n%8d\n%b\n" % (kind, len(data), data.hex().encode())
    return chunk(b"zTXt", b"Raw profile type %b\0\0%b" % (kind, zlib.compress(text)))


@pytest.mark.parametrize(
    "photo",
    [
        jpeg(extension(90, OAK[90:]), extension(0, OAK[:90]), xmp=packet(DIGEST.decode())),
        jpeg(
            *(
                segment(0xED, b"Photoshop 3.0\0" + part)
                for part in (b"8BIM\x04\x04\0\0\0\0\0\x08", iptc(b"oak"))
            )
        ),
        png(chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(OAK + b" " * 2**21))),
        png(raw_profile(b"xmp", OAK)),
        png(raw_profile(b"iptc", iptc(b"oak"))),
        png(chunk(b"eXIf", exif(XPKeywords="oak".encode("utf-16-le"))[6:])),
    ],
    ids=range(6),
)
def test_blocks_that_are_split_compressed_or_behind_the_pixels(read, photo):
    assert tags(read(photo)) == ["oak"]


@pytest.mark.parametrize(
    "sidecar",
    [
        packet(subject=["été"]).decode().encode("utf-16"),
        packet(subject=["été"]).decode().encode("cp1252"),
        b"\xef\xbb\xbf\r\n<?xml version='1.0'?>" + packet(subject=["été"]) + b"\0\0",
        packet(attributes=f'{DC} dc:subject="été"'),
        packet(f"<dc:subject {DC}>été</dc:subject>"),
        packet(
            f"<dc:subject {DC}><rdf:Seq><rdf:li><![CDATA[été]]></rdf:li></rdf:Seq></dc:subject>"
        ),
        packet(f"<dc:title {DC}>R&D \x01</dc:title>", subject=["été"]),
        packet(
            f'<dc:source {DC}><rdf:Description dc:subject="pasted"/></dc:source>', subject=["été"]
        ),
        packet(
            '<r:Regions xmlns:r="http://www.metadataworkinggroup.com/schemas/regions/">'
            '<r:RegionList><rdf:Bag><rdf:li r:Name="été"/></rdf:Bag></r:RegionList></r:Regions>'
        ),
    ],
    ids=range(9),
)
def test_forms_of_a_sidecar(read, sidecar):
    description = read(sidecar=sidecar)
    assert (tags(description), description.warnings) == (["été"], ())


@pytest.mark.parametrize(
    "sidecar", [b"", OAK[:-70], b"<html/>", b"\xff\xfe\0", b"<a>" * 9999], ids=len
)
def test_a_damaged_sidecar_costs_only_itself(read, sidecar):
    description = read(jpeg(xmp=packet(subject=["barn"])), sidecar)
    assert (tags(description), description.complete) == (["barn"], False)
    assert description.warnings[0].startswith("its sidecar a.xmp could not be read")


@pytest.mark.parametrize(
    ("damage", "block"),
    [
        ({"xmp": OAK[:-9]}, "XMP"),
        ({"exif": b"Exif\0\0junk"}, "EXIF"),
        ({"iptc": iptc(b"ab")[:-1]}, "IPTC"),
    ],
)
def test_a_damaged_block_costs_only_itself(read, damage, block):
    description = read(jpeg(**damage), packet(subject=["barn"]))
    assert (tags(description), description.complete) == (["barn"], False)
    assert block in description.warnings[0]


def test_entities_are_not_fetched(read, tmp_path):
    entity = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{put(tmp_path / "note", "private").as_uri()}">]>'
    sidecar = entity.encode() + packet(subject=["oak", "@"]).replace(b"@", b"&e;")
    found = tags(read(sidecar=sidecar))
    assert "oak" in found
    assert "private" not in found


def test_keywords_past_the_limits_are_named(read):
    description = read(sidecar=packet(subject=["x" * 201, *map(str, range(2100))]))
    assert len(description.keywords) == 1999
    assert "longer than 200 characters" in description.warnings[0]
    assert "2,000 of 2,101" in description.warnings[1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2021:07:04 23:30:00\0", "2021-07-04T23:30:00"),
        ("2021-07-04T23:30:59.987-08:00", "2021-07-04T23:30:59"),
        ("2021-07-04T23:30-08:00", "2021-07-04T23:30:00"),
        ("2021-07-04T23:30-08", "2021-07-04T23:30:00"),
        ("20210704 233000+0200", "2021-07-04T23:30:00"),
        ("2021/7/4 3:30", "2021-07-04T03:30:00"),
        ("2021:07:04   :  :  ", "2021-07-04T00:00:00"),
        ("1931", "1931-01-01T00:00:00"),
        ("0000:00:00 00:00:00", None),
        ("0001:01:01 00:00:00", None),
        ("    :  :     :  :  ", None),
        ("2021:02:30 10:00:00", None),
        ("2021:07:04 25:00:00", None),
        ("20210", None),
        (7, None),
    ],
)
def test_spellings_of_a_date(text, expected):
    assert wall_clock(text) == (expected and datetime.fromisoformat(expected))


@given(st.datetimes(datetime(1000, 1, 1)), st.sampled_from(["", "Z", "+05:30", "-0800"]))
def test_a_zone_never_moves_the_wall_clock(moment, zone):
    assert wall_clock(moment.isoformat() + zone) == moment.replace(microsecond=0)


CAMERA = "2020:01:01 10:00:00"


@pytest.mark.parametrize(
    ("photo", "sidecar", "expected"),
    [
        ({"exif": exif(CAMERA, "2021:01:01 00:00:01")}, None, "2020-01-01T10:00"),
        ({"exif": exif("0000:00:00 00:00:00", CAMERA)}, None, "2020-01-01T10:00"),
        ({"exif": exif(DateTime=CAMERA)}, None, None),
        ({"exif": exif(CAMERA)}, files.dated_packet("1985-11-25T08:00Z"), "1985-11-25T08:00"),
        ({"exif": exif(CAMERA)}, files.dated_packet("2020-01-01"), "2020-01-01T10:00"),
        ({"exif": exif(None, CAMERA), "xmp": files.dated_packet("1985-11-25")}, None, "1985-11-25"),
        (
            {"iptc": iptc(others=[(55, b"20070419"), (60, b"110300-0600")])},
            None,
            "2007-04-19T11:03",
        ),
    ],
    ids=range(7),
)
def test_which_date_counts(read, photo, sidecar, expected):
    assert read(jpeg(**photo), sidecar).taken == (expected and datetime.fromisoformat(expected))


def test_the_camera_knows_the_wall_clock_better_than_takeout(read, tmp_path):
    put(tmp_path / "a.jpg.json", json.dumps({"photoTakenTime": {"timestamp": "1577840000"}}))
    assert read().taken == datetime.fromtimestamp(1577840000)
    assert read(jpeg(exif=exif(CAMERA))).taken == datetime(2020, 1, 1, 10)
