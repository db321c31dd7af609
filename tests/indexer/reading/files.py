"""Builds photo files byte by byte, and reads them back as `tagrank add` does."""

import io
import shutil
import struct
import subprocess
import zlib
from xml.sax.saxutils import escape

import numpy as np
import pillow_heif
import tifffile
from PIL import Image
from PIL.ExifTags import IFD, Base

from indexer.reading.description import describe
from indexer.reading.discovery import discover
from indexer.reading.records import Candidate, Notice, Problem
from indexer.reading.xmp import NAMESPACES
from tests.needs import require

CORNERS = [(220, 30, 30), (30, 200, 30), (30, 30, 220), (230, 230, 40)]
PROPERTIES = {
    "subject": ("dc:subject", "http://purl.org/dc/elements/1.1/"),
    "lightroom": ("lr:hierarchicalSubject", "http://ns.adobe.com/lightroom/1.0/"),
    "digikam": ("digiKam:TagsList", "http://www.digikam.org/ns/1.0/"),
    "windows": ("MicrosoftPhoto:LastKeywordXMP", "http://ns.microsoft.com/photo/1.0/"),
}


def picture(width=96, height=64):
    """A colour in each quarter, so that every turn and flip shows."""
    quarters = Image.fromarray(np.uint8(CORNERS).reshape(2, 2, 3))
    return quarters.resize((width, height), Image.Resampling.NEAREST)


def corners(image):
    width, height = image.size
    return [image.getpixel((width * x // 4, height * y // 4)) for y in (1, 3) for x in (1, 3)]


def encoded(format="JPEG", image=None, **options):
    out, image = io.BytesIO(), image or picture()
    if format == "HEIC":
        pillow_heif.from_pillow(image).save(out, **options)
    else:
        image.save(out, format, **options)
    return out.getvalue()


def exif(original=None, digitized=None, **tags):
    block = Image.Exif()
    block.update({Base[name]: value for name, value in tags.items()})
    dates = {Base.DateTimeOriginal: original, Base.DateTimeDigitized: digitized}
    if original or digitized:
        block[IFD.Exif] = {tag: date for tag, date in dates.items() if date}
    return block.tobytes()


def packet(inside="", attributes="", **lists):
    for key, texts in lists.items():
        name, namespace = PROPERTIES[key]
        items = "".join(f"<rdf:li>{escape(text)}</rdf:li>" for text in texts)
        prefix = name.split(":")[0]
        inside += f'<{name} xmlns:{prefix}="{namespace}"><rdf:Bag>{items}</rdf:Bag></{name}>'
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" {attributes}>{inside}</rdf:Description>'
        "</rdf:RDF></x:xmpmeta>"
    ).encode()


def said(properties):
    """A packet with these properties, each some XML or a list of such."""
    inside = ""
    for name, value in properties.items():
        if isinstance(value, list):
            value = f"<rdf:Bag>{''.join(f'<rdf:li>{each}</rdf:li>' for each in value)}</rdf:Bag>"
        inside += f"<{name}>{value}</{name}>"
    return packet(inside, " ".join(f'xmlns:{name}="{uri}"' for name, uri in NAMESPACES.items()))


def dated_packet(date):
    namespace = 'xmlns:ps="http://ns.adobe.com/photoshop/1.0/"'
    return packet(attributes=f'{namespace} ps:DateCreated="{date}"')


def iptc(*keywords, others=()):
    records = [*((25, keyword) for keyword in keywords), *others]
    return b"".join(struct.pack(">BBBH", 0x1C, 2, tag, len(data)) + data for tag, data in records)


def segment(marker, data):
    return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data


def resources(records):
    return b"8BIM\x04\x04\0\0" + struct.pack(">I", len(records)) + records


def jpeg(*segments, iptc=None, **options):
    if iptc is not None:
        segments += (segment(0xED, b"Photoshop 3.0\0" + resources(iptc)),)
    data = encoded("JPEG", **options)
    return data[:2] + b"".join(segments) + data[2:]


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png(*chunks):
    """With these chunks behind the pixels."""
    data = encoded("PNG")
    return data[:-12] + b"".join(chunks) + data[-12:]


def png_header(width, height, depth=8, colours=2, interlaced=False):
    """A PNG file that only claims to be so."""
    data = encoded("PNG")
    header = struct.pack(">IIBB2xB", width, height, depth, colours, interlaced)
    return data[:8] + chunk(b"IHDR", header) + data[33:]


def tiff(pixels, **options):
    tifffile.imwrite(out := io.BytesIO(), pixels, **options)
    return out.getvalue()


def put(path, data=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jpeg() if data is None else data.encode() if isinstance(data, str) else data)
    return path


def found(*paths, kind=Candidate):
    return [each for each in discover(paths) if isinstance(each, kind)]


def messages(*paths):
    said = found(*paths, kind=Problem | Notice)
    return [each.cause if isinstance(each, Problem) else each.text for each in said]


def read(path):
    (candidate,) = found(path)
    return describe(candidate)


def tags(description):
    return sorted(" > ".join((*each.parents, each.name)) for each in description.keywords)


def exiftool(*arguments):
    command = [require(shutil.which("exiftool"), "exiftool"), *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout
