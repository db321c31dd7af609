"""Opens a photo within the memory that is free, and puts into plain words why that failed."""

import errno
import io
import logging
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from indexer.reading import memory
from indexer.reading.damage import CUT_SHORT, ends_early
from indexer.reading.exif import MAX_METADATA_BYTES
from indexer.reading.formats import SIGNATURE_LENGTH, format_of
from indexer.reading.headers import READ_WHOLE, Header, read_header
from indexer.reading.records import UnreadableFile
from indexer.reading.xmp import MAX_XMP_BYTES
from indexer.terminal import one_line

log = logging.getLogger(__name__)


@contextmanager
def open_photo(path: Path, needs: Callable[[Header], int]) -> Iterator[tuple[IO[bytes], Header]]:
    """`needs` says how much memory the `with` block takes.

    Whatever fails, here or in that block, becomes an UnreadableFile.
    """
    try:
        # Opening a pipe would wait for ever.
        if not stat.S_ISREG(path.stat().st_mode):
            raise UnreadableFile("not a regular file")
        with path.open("rb") as file:
            start = file.read(SIGNATURE_LENGTH)
            if (format := format_of(start)) is None:
                raise UnreadableFile(_what_else(start))
            with _blaming(path, file, format), _with_memory(file, format, needs) as header:
                yield file, header
    except MemoryError as error:
        raise UnreadableFile("there is not enough memory to read it") from error
    except OSError as error:
        raise UnreadableFile(os.strerror(error.errno or 0)) from error
    except ValueError as error:
        raise UnreadableFile("no file can have this name") from error


@contextmanager
def _with_memory(file: IO[bytes], format: str, needs: Callable[[Header], int]) -> Iterator[Header]:
    file_size = file.seek(0, io.SEEK_END)
    # A small file may hold a large, compressed block of metadata. A RAW file may pass for TIFF.
    reserved = MAX_XMP_BYTES + 2 * min(file_size, MAX_METADATA_BYTES)
    if format in (*READ_WHOLE, "tiff"):
        reserved = max(reserved, file_size)
    while True:
        with memory.reserving(reserved):
            header = read_header(file, format)
            try:
                if (needed := needs(header)) <= reserved:
                    yield header
                    return
            finally:
                header.opened = None
            # To wait with the header in hand would hold memory that is counted as free.
            del header
        reserved = needed


@contextmanager
def _blaming(path: Path, file: IO[bytes], format: str) -> Iterator[None]:
    """A decoder's own words are jargon, and libvips mixes those about different files."""
    try:
        yield
    except (UnreadableFile, MemoryError):
        raise
    # Decoders raise errors of every type on damaged files.
    except Exception as error:
        # Seeking to an absurd place is the file's fault, not the drive's.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        log.debug("%s", one_line(f"{path}: {error}"))
        cause = f": {CUT_SHORT}" if ends_early(file, format) else ", or a rare kind of one"
        raise UnreadableFile(f"a damaged {format.upper()} file{cause}") from error


def _what_else(start: bytes) -> str:
    if not start:
        return "the file is empty"
    if start.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        return "a web page, not a photo"
    if start[4:8] in (b"ftyp", b"moov"):
        return "a video, not a photo"
    return "not a JPEG, JPEG XL, PNG, WebP, AVIF, HEIC, TIFF, GIF, BMP or RAW file"
