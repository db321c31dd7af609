"""Takes up the work owed, most urgent first. A thread and a Celery task run the same worker."""

import logging
import threading
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress

from indexer.catalog import edits, failures, jobs, models, receipts
from indexer.catalog.database import OwnersHeld
from indexer.catalog.jobs import Claim, Stage, Urgency
from indexer.errors import Unavailable
from indexer.library import Library
from indexer.pipeline import stages
from tagger.encoders.interface import EncoderError

_PAUSE_SECONDS = 3.0
# A stage whose free jobs are all in the hands of writers is left alone for this long.
_HELD_SECONDS = 0.2
# Looking for uploads reads through a library that has none, so it is not done for every step.
_SIGHT_SECONDS = 60.0
_TIDY_SECONDS = 3600.0
# An import shows its results so far whenever it has encoded for this many times as long as that
# took last, so that showing them costs a tenth of its time.
_ENCODING_SHARE = 9
# A long edit gives way to uploads, but for no more steps than this, since they may never let up.
_EDIT_GIVES_WAY = 8

log = logging.getLogger(__name__)


class Worker:
    """With `progressive`, an import is searchable as it goes. Without, it is finished sooner."""

    def __init__(
        self,
        library: Library,
        *,
        progressive: bool = False,
        least: Urgency = Urgency.UPKEEP,
        only: Collection[Stage] = tuple(Stage),
    ) -> None:
        self._library, self._progressive, self._least = library, progressive, least
        self._only = only
        self._frozen_owners: set[str] = set()
        # Ended claims of which a job may still be leased, since a writer was holding it.
        self._ended: list[Claim] = []
        self._paused_until: dict[tuple[Stage, Urgency], float] = {}
        self._quiet_until: dict[str, float] = {}
        self._showing_took = 0.0
        self._encode_until = 0.0
        self._sighted_until = 0.0
        self._tidy_until = 0.0
        self._edit_gave_way = 0
        # The stages that have had their turn at work that somebody waits for.
        self._had_turn: set[Stage] = set()

    def step_or_warn(self, stage: Stage | None = None) -> bool:
        """For a worker that outlasts any obstacle. It names each one once a minute at most."""
        try:
            return self.step(stage)
        except Unavailable as error:
            if time.monotonic() > self._quiet_until.get(str(error), 0):
                self._quiet_until[str(error)] = time.monotonic() + 60
                log.warning("Tagging is held up, and will go on by itself: %s", error)
            return False

    def step(self, stage: Stage | None = None) -> bool:
        """Do a few seconds of work, and say whether it did. With `stage`, only if that is next.

        Raises Unavailable when a server, the disk or the model's download fails, or the library's
        files are out of sight. That work then rests a while, and stays owed, with the reason.
        """
        self._tidy()
        ready = self._ready()
        choice = self._choose(ready)
        if choice is None or stage not in (None, choice[0]):
            return False
        self._note_turn(choice[0], ready)
        if claim := self._claim(*choice):
            started = time.monotonic()
            self._ended.append(claim)
            self._run(claim)
            self._account(claim, time.monotonic() - started)
        return True

    def next_stages(self, *, with_others: bool = False) -> list[Stage]:
        """The one that it would take up now, and perhaps those with work that it does not do."""
        ready = self._ready()
        choice = self._choose(ready)
        others = [stage for stage in ready if with_others and stage not in self._only]
        return [choice[0], *others] if choice else others

    def _note_turn(self, stage: Stage, ready: Mapping[Stage, Urgency]) -> None:
        """Under a stream of changes the first stage never runs dry, so the stages go in rounds."""
        gave_way = Stage.EDIT in ready and stage is not Stage.EDIT
        self._edit_gave_way = self._edit_gave_way + 1 if gave_way else 0
        if stage in self._had_turn or ready[stage] is not Urgency.WAITED_FOR:
            self._had_turn.clear()
        if self._progressive and ready[stage] is Urgency.WAITED_FOR:
            self._had_turn.add(stage)
        if stage is Stage.TEACH:
            # What a correction moved shows before the slower ranking of its batch.
            self._had_turn.discard(Stage.INDEX)

    def _tidy(self) -> None:
        if time.monotonic() > self._tidy_until:
            self._tidy_until = time.monotonic() + _TIDY_SECONDS
            with suppress(Unavailable, OSError):
                with self._library.catalog.bookkeeping() as connection:
                    edits.expire(connection)
                    receipts.expire(connection)
                    models.hasten_forgetting(connection)
                self._library.files.sweep()

    def _claim(self, stage: Stage, highest: Urgency) -> Claim | None:
        most = stages.PLANS[stage].at_once
        with self._library.catalog.bookkeeping() as connection:
            for urgency in map(Urgency, range(highest, self._least + 1)):
                if claim := jobs.claim(connection, stage, urgency, most, self._frozen_owners):
                    return claim
        self._paused_until[stage, highest] = time.monotonic() + _HELD_SECONDS
        return None

    def _ready(self) -> dict[Stage, Urgency]:
        catalog = self._library.catalog
        if self._frozen_owners:
            self._frozen_owners = catalog.frozen_among(self._frozen_owners)
        with catalog.reading() as connection:
            self._ended = [claim for claim in self._ended if jobs.is_held(connection, claim)]
            ready = jobs.ready(connection, self._frozen_owners)
        for claim in self._ended:
            with catalog.bookkeeping() as connection:
                jobs.release(connection, claim)
        return ready

    def _choose(self, ready: Mapping[Stage, Urgency]) -> tuple[Stage, Urgency] | None:
        now = time.monotonic()
        choices = [
            (stage, urgency)
            for stage, urgency in ready.items()
            if urgency <= self._least
            and stage in self._only
            and self._paused_until.get((stage, urgency), 0) <= now
        ]
        showing = self._progressive and now >= self._encode_until

        def precedence(choice: tuple[Stage, Urgency]) -> tuple[Urgency, bool, bool]:
            stage, urgency = choice
            encode_first = urgency is Urgency.WAITED_FOR or not showing
            later = urgency is Urgency.WAITED_FOR and stage in {Stage.EDIT, *self._had_turn}
            return urgency, later, not (stage is Stage.ENCODE and encode_first)

        edit = Stage.EDIT, Urgency.WAITED_FOR
        if edit in choices and self._edit_gave_way >= _EDIT_GIVES_WAY:
            return edit
        return min(choices, key=precedence, default=None)

    def _run(self, claim: Claim) -> None:
        catalog = self._library.catalog
        try:
            with self._renewing(claim):
                self._require_sight()
                stages.PLANS[claim.stage].run(claim, self._library)
        except OwnersHeld as error:
            self._frozen_owners |= error.owners
            with catalog.bookkeeping() as connection:
                jobs.release(connection, claim)
        except (Unavailable, EncoderError, OSError) as error:
            self._paused_until[claim.stage, claim.urgency] = time.monotonic() + _PAUSE_SECONDS
            with suppress(Unavailable), catalog.bookkeeping() as connection:
                jobs.release(connection, claim, failures.printable(error))
            raise Unavailable(str(error)) from error
        except Exception as error:
            log.exception("The %s stage failed", claim.stage)
            with catalog.bookkeeping() as connection:
                jobs.fail(connection, claim, failures.printable(repr(error)))
        except BaseException:
            with catalog.bookkeeping() as connection:
                jobs.release(connection, claim)
            raise

    def _require_sight(self) -> None:
        if time.monotonic() > self._sighted_until:
            if problem := self._library.sight.blindness():
                raise Unavailable(problem)
            self._sighted_until = time.monotonic() + _SIGHT_SECONDS

    def _account(self, claim: Claim, seconds: float) -> None:
        log.debug("%s: %d jobs in %.2f s", claim.stage, len(claim.revisions), seconds)
        if claim.urgency is not Urgency.IMPORT:
            return
        if claim.stage is not Stage.ENCODE:
            self._showing_took += seconds
        elif self._showing_took:
            self._encode_until = time.monotonic() + _ENCODING_SHARE * self._showing_took
            self._showing_took = 0.0

    @contextmanager
    def _renewing(self, claim: Claim) -> Iterator[None]:
        finished = threading.Event()

        def renew() -> None:
            while not finished.wait(jobs.LEASE_SECONDS / 4):
                with suppress(Unavailable), self._library.catalog.bookkeeping() as connection:
                    jobs.renew(connection, claim)

        threading.Thread(target=renew, name="lease", daemon=True).start()
        try:
            yield
        finally:
            finished.set()
