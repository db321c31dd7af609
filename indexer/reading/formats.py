"""What a file is: by its first bytes for certain, and by its name as a first guess."""

import re
import unicodedata
from importlib.util import find_spec

RAW_SUFFIXES = frozenset(
    "3fr arw cr2 cr3 crw dcr dng erf iiq kdc mef mos mrw nef nrw orf pef raf rw2 rwl sr2 srf srw "
    "x3f".split()
)
PHOTO_SUFFIXES = RAW_SUFFIXES.union(
    "avif bmp gif heic heif hif jfif jpe jpeg jpg jxl mpo png tif tiff webp".split()
)
VIDEO_SUFFIXES = frozenset(
    "3g2 3gp avi flv insv lrv m2ts m4v mkv mod mov mp mp4 mpeg mpg mts ogv vob webm wmv".split()
)
# Some of these hold a picture, but as a backup, a video's cover or an unfinished download.
OTHER_SUFFIXES = VIDEO_SUFFIXES.union(
    "aae bak cop cot crdownload csv db dop download html ini json jsonl part partial pdf pp3 temp "
    "thm tmp txt xml xmp zip".split()
)

SIGNATURE_LENGTH = 64
_SIGNATURES = {
    "jpeg": rb"\xff\xd8\xff",
    "jxl": rb"\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n",
    "png": rb"\x89PNG\r\n\x1a\n",
    "gif": rb"GIF8[79]a",
    "webp": rb"RIFF.{4}WEBP",
    "bmp": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "raw": rb"II\*\0.{4}CR|IIR[OS]|MMOR|IIU\0|FUJIFILMCCD|FOVb|\0MRM|II.{4}HEAPCCDR|.{4}ftypcrx ",
    # Most other RAW formats are TIFF files too, and only their tags tell.
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "avif": rb".{4}ftyp(?:.{4})*?avi[fs]",
    "heic": rb".{4}ftyp(?:.{4})*?(?:hei[cxms]|hev[cx]|m[is]f1)",
}
_SIGNATURE = re.compile(
    b"|".join(b"(?P<%b>%b)" % (name.encode(), start) for name, start in _SIGNATURES.items()),
    re.DOTALL,
)

RAW_NEEDS_EXTRA = "RAW files need the raw extra: pip install '.[raw]' in Tagrank's folder"


def format_of(start: bytes) -> str | None:
    match = _SIGNATURE.match(start)
    return match.lastgroup if match else None


def split_name(name: str) -> tuple[str, str]:
    """A file name's stem, and its suffix in lower case without the dot."""
    stem, _, suffix = name.rpartition(".")
    return (stem, suffix.lower()) if stem else (name, "")


def folded(name: str) -> str:
    """Names that a copy between macOS, Windows and Linux may have made of one another."""
    return unicodedata.normalize("NFC", name).lower()


def reads_raw() -> bool:
    return find_spec("rawpy") is not None
