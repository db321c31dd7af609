"""What is slow to compute, kept on disk: built graphs and word vectors.

Nothing here is needed for a right result. An entry that is damaged, or that a full or read-only
disk refuses, is computed again.
"""

import hashlib
import uuid
import zlib
from contextlib import suppress
from pathlib import Path

_CHECKSUM_BYTES = 4


class Store:
    """A file for each entry, written by rename, so that processes need no lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, key: str) -> bytes | None:
        try:
            with self._path(key).open("rb", buffering=0) as file:
                checksum, content = file.read(_CHECKSUM_BYTES), file.read()
        except OSError:
            return None
        return content if checksum == _checksum(key, content) else None

    def put(self, key: str, content: bytes) -> None:
        path = self._path(key)
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("wb") as file:
                    file.writelines([_checksum(key, content), content])
                draft.replace(path)
            finally:
                # Also those of killed writers. A live one that loses its draft had the same to say.
                for leftover in path.parent.glob(f"{path.name}.*"):
                    leftover.unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:32]
        return self._folder / name[:2] / name[2:]


def _checksum(key: str, content: bytes) -> bytes:
    """The key counts too: an empty content's own CRC is zero, like a file zeroed in a crash."""
    return zlib.crc32(content, zlib.crc32(key.encode(errors="replace"))).to_bytes(_CHECKSUM_BYTES)
