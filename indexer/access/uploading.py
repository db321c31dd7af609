"""Takes a photo into the library's own folder."""

import re
import secrets
from collections.abc import Iterable
from datetime import date
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

from sqlalchemy import Connection, select

from indexer.access.records import Upload
from indexer.access.viewing import Viewing
from indexer.catalog import standing, verdicts
from indexer.catalog.batches import Origin
from indexer.catalog.failures import printable
from indexer.catalog.jobs import Urgency
from indexer.catalog.tables import photos
from indexer.catalog.verdicts import Verdict
from indexer.errors import Refused, Unavailable
from indexer.intake.arrivals import Arrival, digest_of
from indexer.intake.places import Places
from indexer.intake.registering import Registrar
from indexer.names import MAX_NAME_LENGTH, tag_names
from indexer.pipeline.indexing import show_now
from indexer.reading.records import Candidate, UnreadableFile
from indexer.storage import flush_to_disk, replacing

MAX_UPLOAD_BYTES = 500 * 2**20
UPLOADS = Path("uploads")


class Uploader(Viewing):
    def add(
        self, file: BinaryIO, filename: str, *, tags: Iterable[str] = (), group: str = ""
    ) -> Upload:
        """Once this returns, the photo and its tags survive any crash."""
        from indexer.reading.description import describe

        names = tag_names(tags)
        name = printable(PureWindowsPath(filename).name)[-MAX_NAME_LENGTH:] or "photo"
        # No two uploads share a file, so that erasing one can never take another with it.
        stem = secrets.token_hex(16)
        suffix = re.search(r"\.[a-z0-9]{1,5}\Z|\Z", name.lower())
        stored = UPLOADS / stem[:2] / f"{stem}{suffix[0] if suffix else ''}"
        path = self.library.locate(stored)
        try:
            _store(file, path)
            description, digest = describe(Candidate(path)), digest_of(path)
        except (UnreadableFile, OSError) as error:
            path.unlink(missing_ok=True)
            kind = Refused if isinstance(error, UnreadableFile) else Unavailable
            raise kind(f"{name}: {getattr(error, 'strerror', error)}") from error

        with self.catalog.writing() as connection:
            owner = self.acting_owner(connection)
            origin = Origin(f"upload:{printable(group)[:100] or stem}", f"Upload {date.today()}")
            arrival = Arrival(owner, stored, name, "", digest, description, origin)
            id, new, kept = self._register(connection, arrival)
            verdicts.store(connection, {(id, key): Verdict(names[key], "added") for key in names})
            photo = self.record(self.row(connection, id))
        if not kept:
            path.unlink()
        show_now(self.library, [id])
        return Upload(photo, new, list(description.warnings))

    def _register(self, connection: Connection, arrival: Arrival) -> tuple[int, bool, bool]:
        """The photo's id, whether it is new, and whether the library needs this copy of it."""
        same = select(photos).filter_by(owner=arrival.owner, digest=arrival.digest)
        if twin := connection.execute(same).first():
            if twin.standing == "trashed":
                standing.change(connection, [twin.id], "listed", Urgency.WAITED_FOR)
            # A copy in a folder is not enough: its owner may delete it, trusting the upload.
            copies = Places(self.library, connection).other_copies(twin.id, arrival.path)
            if not all(copy.is_absolute() for copy in copies):
                return twin.id, False, False
        [registered] = Registrar(self.library, connection, Urgency.WAITED_FOR).register([arrival])
        return registered.photo_id, registered.new, True


def _store(file: BinaryIO, path: Path) -> None:
    with replacing(path) as copy:
        while chunk := file.read(2**20):
            copy.write(chunk)
            if copy.tell() > MAX_UPLOAD_BYTES:
                raise UnreadableFile(f"an upload can be {MAX_UPLOAD_BYTES // 2**20} MiB at most")
    for each in (path, *path.parents[:2]):
        flush_to_disk(each)
