"""An uploaded file, from its bytes to a copy among the library's own files."""

import re
import secrets
from pathlib import Path, PureWindowsPath
from typing import BinaryIO, NamedTuple

from indexer.catalog.failures import printable
from indexer.intake.arrivals import digest_of
from indexer.names import MAX_NAME_LENGTH
from indexer.photo_files import UPLOADS, PhotoFiles
from indexer.reading.records import Candidate, Description, UnreadableFile
from indexer.storage import replacing


class Received(NamedTuple):
    path: Path  # relative to the library
    name: str
    digest: str
    description: Description


def name_of(filename: str) -> str:
    return printable(PureWindowsPath(filename).name)[-MAX_NAME_LENGTH:] or "photo"


def suffix_of(name: str) -> str:
    """Only one that is safe in any path. Some RAW formats are told by it."""
    suffix = re.search(r"\.[a-z0-9]{1,5}\Z", name.lower())
    return suffix[0] if suffix else ""


def receive(files: PhotoFiles, file: BinaryIO, name: str, most_bytes: int) -> Received:
    """Raises UnreadableFile, Unavailable or OSError, and then leaves nothing behind."""
    from indexer.reading.description import describe

    # No two uploads share a file, so that erasing one can never take another with it.
    stem = secrets.token_hex(16)
    stored = UPLOADS / stem[:2] / f"{stem}{suffix_of(name)}"
    with files.store.staging(stored) as path:
        with replacing(path) as copy:
            while chunk := file.read(2**20):
                copy.write(chunk)
                if copy.tell() > most_bytes:
                    raise UnreadableFile(f"an upload can be {most_bytes // 2**20} MiB at most")
        return Received(stored, name, digest_of(path), describe(Candidate(path, name=name)))
