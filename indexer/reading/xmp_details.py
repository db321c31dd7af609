"""Titles, captions, places, the rating and the camera in an XMP packet."""

from indexer.reading import details
from indexer.reading.records import Details
from indexer.reading.xmp import Properties

_PLACE = ("Iptc4xmpCore:Location", "photoshop:City", "photoshop:State", "photoshop:Country")
_LOCATIONS = ("Iptc4xmpExt:LocationShown", "Iptc4xmpExt:LocationCreated")
_PARTS_OF_A_LOCATION = ("LocationName", "Sublocation", "City", "ProvinceState", "CountryName")
# Windows rates from 1 to 99. These are the least for each star.
_PERCENT_FOR_STARS = (1, 13, 38, 63, 88)


def read_details(packet: Properties) -> Details:
    def every(*names: str) -> tuple[str, ...]:
        return tuple(text for name in names for text in packet.values(name)[: details.MAX_TEXTS])

    def first(*names: str) -> str:
        return next(iter(every(*names)), "").strip()

    located = (
        text
        for location in _LOCATIONS
        for part in _PARTS_OF_A_LOCATION
        for text in packet.within(location, f"Iptc4xmpExt:{part}")[: details.MAX_TEXTS]
    )
    rating = details.stars(first("xmp:Rating", "acdsee:rating"))
    percent = first("MicrosoftPhoto:Rating", "MicrosoftPhoto0:Rating")[:3]
    if rating is None and percent.isdecimal():
        rating = sum(int(percent) >= least for least in _PERCENT_FOR_STARS)
    return Details(
        titles=every("dc:title", "photoshop:Headline", "acdsee:caption"),
        captions=every(
            "dc:description", "tiff:ImageDescription", "exif:UserComment", "acdsee:notes"
        ),
        places=(*every(*_PLACE), *located),
        position=details.position(
            _degrees(first("exif:GPSLatitude")), _degrees(first("exif:GPSLongitude"))
        ),
        rating=rating,
        camera=details.camera(first("tiff:Make"), first("tiff:Model")),
    )


def _degrees(text: str) -> float | None:
    """As in "38,42.5N" or "38,42,30N", or a plain number."""
    return details.degrees(text.upper().rstrip("NESW").split(",", 3), text[-1:])
