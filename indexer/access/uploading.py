"""Takes photos into the library's own folder: all of a request's good files, or none."""

import hashlib
import secrets
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import Any, BinaryIO

from indexer.access.records import Photo, Upload
from indexer.access.viewing import Viewing
from indexer.catalog import Connection, photos, receipts, reconciling, standing, trees, verdicts
from indexer.catalog.batches import Origin
from indexer.catalog.failures import printable
from indexer.catalog.jobs import Urgency
from indexer.catalog.receipts import Attempt
from indexer.catalog.verdicts import Verdict
from indexer.errors import Refused, Unavailable
from indexer.intake.arrivals import Arrival
from indexer.intake.places import Places
from indexer.intake.receiving import Received, name_of, receive
from indexer.intake.registering import Registrar
from indexer.names import tag_names
from indexer.reading.records import UnreadableFile, sign

MAX_UPLOAD_BYTES = 500 * 2**20

Files = Sequence[tuple[BinaryIO, str]]  # each with its name


@dataclass(frozen=True)
class Rejected:
    name: str
    message: str


@dataclass(frozen=True)
class Receipt:
    photos: list[Upload]
    failed: list[Rejected]


class Uploader(Viewing):
    def add(
        self, file: BinaryIO, filename: str, *, tags: Iterable[str] = (), group: str = ""
    ) -> Upload:
        return self.add_all([(file, filename)], tags=tags, group=group).photos[0]

    def add_all(
        self, files: Files, *, tags: Iterable[str] = (), group: str = "", key: str | None = None
    ) -> Receipt:
        """Once this returns, the photos and their tags survive any crash.

        A call that repeats an earlier one with its `key` changes nothing.
        """
        names = tag_names(tags)
        attempt = Attempt(key, _fingerprint(files, names, group)) if key else None
        if attempt:
            with self.catalog.reading() as connection:
                if earlier := self._replay(connection, attempt):
                    return earlier
        received: list[Received] = []
        receipt = None
        try:
            failed = self._receive(files, received)
            with self._adding() as connection:
                # The first try may have been under way still.
                receipt, spare = self._replay(connection, attempt), received
                if not receipt:
                    uploads, spare = self._register(connection, received, names, group)
                    receipt = Receipt(uploads, failed)
                    if attempt:
                        owner = self.acting_owner(connection)
                        receipts.keep(connection, owner, attempt, _packed(receipt))
        except BaseException:
            self._take_back(received, may_be_registered=receipt is not None)
            raise
        self._erase(spare)
        self.library.index.show_now([each.photo.id for each in receipt.photos])
        return receipt

    def _adding(self) -> AbstractContextManager[Connection]:
        if self.viewer is not None:
            return self.catalog.writing([self.viewer])
        return self.catalog.writing_for(lambda connection: [self.acting_owner(connection)])

    def _receive(self, files: Files, received: list[Received]) -> list[Rejected]:
        failed = []
        for file, filename in files:
            name = name_of(filename)
            try:
                received.append(receive(self.library.files, file, name, MAX_UPLOAD_BYTES))
            except UnreadableFile as error:
                failed.append(Rejected(filename, f"{name}: {error}"))
            except OSError as error:
                raise Unavailable(f"{name}: {error.strerror}. Nothing was kept.") from error
        if not received:
            raise Refused("\n".join(each.message for each in failed))
        return failed

    def _register(
        self, connection: Connection, received: list[Received], tags: Mapping[str, str], group: str
    ) -> tuple[list[Upload], list[Received]]:
        """Also returns the files that are not needed, since the library had their bytes."""
        owner = self.acting_owner(connection)
        batch = printable(group)[:100] or secrets.token_hex(16)
        origin = Origin(f"upload:{batch}", f"Upload {date.today()}")
        ids: dict[str, int] = {}
        arrivals: dict[str, Arrival] = {}
        restored: set[str] = set()
        for path, name, digest, description in received:
            twin = photos.with_digest(connection, owner, digest)
            if twin and twin.standing == "trashed":
                standing.change(connection, [twin.id], "listed", Urgency.WAITED_FOR)
                restored.add(digest)
            if twin and self._has_uploaded_copy(connection, twin.id, path):
                ids[digest] = twin.id
            else:
                arrival = Arrival(owner, path, name, "", digest, description, origin)
                arrivals.setdefault(digest, arrival)

        def type_tags(on: Iterable[int]) -> None:
            added = {(id, key): Verdict(tags[key], "added") for id in on for key in tags}
            verdicts.write(connection, trees.placed(connection, added))

        type_tags(ids.values())
        reconciling.reconcile(connection, [*ids.values()], Urgency.WAITED_FOR)
        hours = self.library.settings.batch_hours
        registrar = Registrar(connection, self.library.files, hours, Urgency.WAITED_FOR)
        registered = registrar.register(
            [*arrivals.values()], lambda some: type_tags(each.photo_id for each in some)
        )
        done = dict(zip(arrivals, registered, strict=True))
        ids |= {digest: each.photo_id for digest, each in done.items()}
        new = {arrivals[digest].path for digest, each in done.items() if each.new}
        rows = photos.load(connection, ids.values())
        uploads = [
            Upload(self.record(rows[ids[digest]]), path in new, shown.remarks, digest in restored)
            for path, _, digest, shown in received
        ]
        kept = {each.path for each in arrivals.values()}
        return uploads, [each for each in received if each.path not in kept]

    def _has_uploaded_copy(self, connection: Connection, photo_id: int, besides: Path) -> bool:
        """A copy in a folder is not enough: its owner may delete it, trusting the upload."""
        copies = Places(connection, self.library.files).other_copies(photo_id, besides)
        return not all(copy.is_absolute() for copy in copies)

    def _replay(self, connection: Connection, attempt: Attempt | None) -> Receipt | None:
        """The earlier answer, with its photos as they are now."""
        answer = attempt and receipts.find(connection, self.acting_owner(connection), attempt)
        if not answer:
            return None
        rows = self.rows(connection, [each["photo"]["id"] for each in answer["photos"]])

        def now(then: dict[str, Any]) -> Photo:
            return self.record(rows[then["id"]]) if then["id"] in rows else _erased(then)

        uploads = [Upload(**each | {"photo": now(each["photo"])}) for each in answer["photos"]]
        return Receipt(uploads, [Rejected(**each) for each in answer["failed"]])

    def _unregistered(self, connection: Connection, received: list[Received]) -> list[Received]:
        owner, places = self.acting_owner(connection), Places(connection, self.library.files)
        return [each for each in received if not places.find(owner, each.path)]

    def _take_back(self, received: list[Received], may_be_registered: bool) -> None:
        """A commit may go through although its answer is lost. In doubt, the files stay."""
        with suppress(Unavailable):
            if may_be_registered:
                # As a writer, since that waits for the other transaction to end.
                with self._adding() as connection:
                    received = self._unregistered(connection, received)
            self._erase(received)

    def _erase(self, received: list[Received]) -> None:
        if received:
            self.library.files.delete([each.path for each in received])


def _fingerprint(files: Files, tags: Mapping[str, str], group: str) -> str:
    contents = []
    for file, filename in files:
        digest = hashlib.file_digest(file, "sha256")  # type: ignore[call-overload]
        contents.append((filename, digest.digest()))
        file.seek(0)
    return sign((contents, [*tags.values()], group))


def _packed(receipt: Receipt) -> dict[str, Any]:
    answer = asdict(receipt)
    for photo in (each["photo"] for each in answer["photos"]):
        photo |= {"path": None, "taken": photo["taken"] and photo["taken"].isoformat()}
    return answer


def _erased(photo: dict[str, Any]) -> Photo:
    taken = photo["taken"] and datetime.fromisoformat(photo["taken"])
    return replace(Photo(**photo), path=Path(), taken=taken, trashed=True, shared=False)
