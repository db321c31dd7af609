"""The library's own files: uploads, reduced copies and models. They lie in its folder, or in S3.

Only this module knows which. A failure of S3 raises Unavailable, so that nobody takes it for the
loss of a file.
"""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from indexer import storage
from indexer.errors import Refused, Unavailable

_CONNECT_SECONDS, _READ_SECONDS = 3, 10
_SLOWEST_BYTES_A_SECOND = 2**19
_PROBE = Path("probe")


def connect_to_s3() -> Any:
    """An fsspec file system. Its address and keys come from the usual AWS variables and files."""
    try:
        from s3fs import S3FileSystem
    except ImportError as error:
        raise Unavailable("S3 needs the extra `site`: pip install '.[site]'") from error

    # Whoever asked tries again later, so nothing waits here for a server that is down.
    patience = {"connect_timeout": _CONNECT_SECONDS, "read_timeout": _READ_SECONDS}
    system = S3FileSystem(
        config_kwargs=patience | {"retries": {"total_max_attempts": 1}},
        use_listings_cache=False,
        skip_instance_cache=True,
    )
    system.retries = 2
    return system


class FileStore:
    """A key is a path relative to the library's folder."""

    def __init__(self, folder: Path, url: str | None = None) -> None:
        if url and not (url.startswith("s3://") and url.removeprefix("s3://").strip("/")):
            raise Refused("TAGRANK_STORAGE_URL is not of the form s3://bucket/prefix.")
        self.folder, self._url = folder, url and url.rstrip("/")

    def address(self, key: Path) -> str:
        return f"{self._url}/{key.as_posix()}" if self._url else str(self.folder / key)

    @contextmanager
    def writing(self, key: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
        """A file that appears whole, or not at all. If `durable`, it survives a loss of power."""
        if self._url:
            with self.staging(key) as path, path.open("wb") as file:
                yield file
            return
        # fsspec would neither rename a local file into place nor flush it.
        with storage.replacing(self.folder / key) as local:
            yield local
        if durable:
            self._flush(key)

    @contextmanager
    def staging(self, key: Path) -> Iterator[Path]:
        """A path at which to write a file and examine it. After an error, nothing is kept."""
        if self._url:
            with storage.scratch_folder() as folder:
                yield (path := folder / key.name)
                # The client would wait for ever for a frozen server's leave to send.
                seconds = _READ_SECONDS + path.stat().st_size / _SLOWEST_BYTES_A_SECOND
                with self._reaching(reading=False):
                    self._system.put_file(str(path), self.address(key), timeout=seconds)
            return
        try:
            yield self.folder / key
            self._flush(key)
        except BaseException:
            (self.folder / key).unlink(missing_ok=True)
            raise

    def read(self, key: Path) -> bytes:
        with self._reaching():
            return self._system.cat_file(self.address(key))

    def open(self, key: Path) -> BinaryIO:
        if not self._url:
            return (self.folder / key).open("rb")
        # Read at once, so that no failure of the server comes in the middle of a decoder.
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            with self._reaching(), self._system.open(self.address(key)) as remote:
                shutil.copyfileobj(remote, copy)
        except BaseException:
            copy.close()
            raise
        copy.seek(0)
        return copy

    @contextmanager
    def on_disk(self, key: Path) -> Iterator[Path]:
        """A path for code that needs one. If the file is missing, nothing lies there."""
        if not self._url:
            yield self.folder / key
            return
        with storage.scratch_folder() as folder:
            with suppress(FileNotFoundError), self._reaching():
                self._system.get_file(self.address(key), str(folder / key.name))
            yield folder / key.name

    def servable(self, key: Path) -> Path | BinaryIO:
        """For a web server, which answers ranges of a file only if it has its path."""
        return self.open(key) if self._url else self.folder / key

    def exists(self, key: Path) -> bool:
        if not self._url:
            return os.path.isfile(self.folder / key)  # noqa: PTH113
        with suppress(FileNotFoundError), self._reaching():
            return self._system.info(self.address(key))["type"] == "file"
        return False

    def check_readable(self, key: Path) -> None:
        """Raises OSError unless this process could read it."""
        if not self._url:
            self.open(key).close()
        elif not self.exists(key):
            raise FileNotFoundError(2, "No such object")

    def delete(self, keys: Iterable[Path]) -> None:
        for key in keys:
            with suppress(FileNotFoundError), self._reaching():
                self._system.rm_file(self.address(key))

    def list(self, folder: Path) -> dict[Path, float]:
        """The files at any depth, each with the time at which it was written."""
        found = {}
        with suppress(FileNotFoundError), self._reaching():
            root = self._system._strip_protocol(self.address(folder))
            for name, about in self._system.find(root, detail=True).items():
                written = about["LastModified"].timestamp() if self._url else about["mtime"]
                found[folder / name.removeprefix(root).lstrip("/")] = written
        return found

    def ping(self) -> None:
        """Raises what a write would raise now."""
        with self.writing(_PROBE) as file:
            file.write(b"tagrank")
        self.delete([_PROBE])

    def _flush(self, key: Path) -> None:
        for each in (key, *key.parents[:2]):
            storage.flush_to_disk(self.folder / each)

    @cached_property
    def _system(self) -> Any:
        if self._url:
            return connect_to_s3()
        from fsspec.implementations.local import LocalFileSystem

        return LocalFileSystem()

    @contextmanager
    def _reaching(self, *, reading: bool = True) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            missing = reading and isinstance(error, FileNotFoundError)
            if not self._url or missing or isinstance(error, Unavailable):
                raise
            # The library passes on the errors of botocore and aiohttp as they come.
            cause = str(error) or "it takes too long to answer"
            raise Unavailable(f"The storage at {self._url} is unavailable: {cause}") from error
