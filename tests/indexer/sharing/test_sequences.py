"""Random lives of a library, against a plain model of the rule in docs/sharing.md."""

import itertools
import random
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from indexer.access.browsing import Browser
from indexer.access.editing import Editor
from indexer.accounts import Accounts
from indexer.catalog import photos as stored_photos
from indexer.intake.adding import Intake, find
from indexer.library import Library
from indexer.operations.health import compare_index
from indexer.pipeline.waiting import finish_work
from tests.indexer.sharing.seeing import PASSWORD, downloads, redate, seen_by
from tests.scenes import save, sidecar, typed

STEPS = 40
OWNERS = ["ann", "bob"]
DAYS = [None, None, "2020-05-01 08:00:00", "2020-05-02 08:00:00"]


@dataclass
class Known:
    """What its owner knows of a photo."""

    owner: str
    scene: str
    taken: str | None
    path: Path | None
    id: int = 0
    take: int = 0
    # The batch in which it was shared.
    shared_in: int | None = None
    trashed: bool = False
    tags: set = field(default_factory=set)


class Life:
    def __init__(self, library, folder, seed):
        self.library, self.folder, self.random = library, folder, random.Random(seed)
        self.photos, self.numbers = [], itertools.count()
        for name in ("eve", *OWNERS):
            Accounts(library).add(name, PASSWORD)

    def step(self):
        there = [photo for photo in self.photos if photo.path]
        if len(there) < 3 or self.random.random() < 0.15:
            return self.add(self.random.choice(OWNERS))
        files = [self.replace, self.retouch, self.move, self.swap, self.redate, self.delete]
        sharing = [self.share_batch, self.share_photo] * 3
        others = [self.tag, self.trash, self.take_back, self.withhold, self.remove_user]
        return self.random.choice(files + sharing + others)(self.random.choice(there))

    def add(self, owner, path=None):
        scene = f"scene {next(self.numbers)}"
        photo = Known(owner, scene, self.random.choice(DAYS), path or self.new_path(owner))
        save(photo.path, scene, taken=photo.taken)
        self.scan(owner)
        photo.id = len(self.photos) + 1
        self.photos.append(photo)

    def replace(self, photo):
        self.add(photo.owner, self.delete(photo))

    def delete(self, photo):
        path, photo.path = photo.path, None
        path.unlink()
        sidecar(path).unlink(missing_ok=True)
        return path

    def retouch(self, photo):
        photo.take, photo.shared_in = photo.take + 1, None
        save(photo.path, photo.scene, photo.take, taken=photo.taken)
        self.scan(photo.owner)

    def move(self, photo):
        self.rename(photo, self.new_path(photo.owner))
        self.scan(photo.owner)

    def swap(self, photo):
        other = self.random.choice([p for p in self.photos if p.path and p.owner == photo.owner])
        first, second = photo.path, other.path
        self.rename(photo, self.new_path(photo.owner))
        self.rename(other, first)
        self.rename(photo, second)
        self.scan(photo.owner)

    def redate(self, photo):
        redate(photo.path, f"2020-05-0{self.random.randint(1, 3)}T09:00:00")
        self.scan(photo.owner)

    def tag(self, photo):
        photo.tags.add(name := f"word {next(self.numbers)}")
        Editor(self.library, photo.owner).tag([photo.id], add=[name])

    def trash(self, photo):
        editor = Editor(self.library, photo.owner)
        (editor.restore if photo.trashed else editor.trash)([photo.id])
        photo.trashed = not photo.trashed

    def share_photo(self, photo):
        Editor(self.library, photo.owner).share_photos([photo.id], True)
        photo.shared_in = self.batch_of(photo)

    def withhold(self, photo):
        Editor(self.library, photo.owner).share_photos([photo.id], False)
        photo.shared_in = None

    def share_batch(self, photo):
        Editor(self.library, photo.owner).share(batch := self.batch_of(photo), True)
        for each in self.photos:
            if self.batch_of(each) == batch and not each.trashed:
                each.shared_in = batch

    def take_back(self, photo):
        batch = self.random.choice([self.batch_of(photo), photo.shared_in or self.batch_of(photo)])
        Editor(self.library, photo.owner).share(batch, False)
        for each in self.photos:
            if batch in (each.shared_in, self.batch_of(each)):
                each.shared_in = None

    def remove_user(self, photo):
        Accounts(self.library).remove(photo.owner.upper())
        Accounts(self.library).add(photo.owner, PASSWORD)
        for each in self.photos:
            if each.owner == photo.owner:
                each.shared_in = None

    def check(self):
        finish_work(self.library)
        missing = self.missing()
        assert not any(photo.path for photo in self.photos if photo.id in missing)
        shared = [p for p in self.photos if p.shared_in and not p.trashed and p.id not in missing]
        seen = Browser(self.library, "eve").photos(range(1, 200))
        assert [each.photo.id for each in seen] == [photo.id for photo in shared]
        assert len(seen_by(self.library, "eve")) == len(shared)
        assert downloads(self.library, "eve") == {p.path.read_bytes() for p in shared if p.path}
        for owner in OWNERS:
            everything = Browser(self.library, owner).photos(range(1, 200))
            own = [each.photo.id for each in everything if each.photo.owner == owner]
            assert own == [photo.id for photo in self.photos if photo.owner == owner]
        for photo in self.photos:
            assert photo.trashed or typed(self.library, photo.id) == sorted(photo.tags)

    def missing(self):
        """A deleted file's photo leaves the results, once a scan has noticed."""
        with self.library.catalog.reading() as connection:
            rows = stored_photos.load(connection, range(1, 200)).values()
        return {row.id for row in rows if row.standing == "missing"}

    def scan(self, owner):
        intake = Intake(self.library, self.random.choice([owner, owner.upper(), owner.title()]))
        intake.register(intake.select_changed(find(self.library, [self.folder / owner])))

    def new_path(self, owner):
        return self.folder / owner / self.random.choice("xy") / f"{next(self.numbers)}.jpg"

    def rename(self, photo, path):
        path.parent.mkdir(exist_ok=True)
        if sidecar(photo.path).exists():
            sidecar(photo.path).rename(sidecar(path))
        photo.path = photo.path.rename(path)

    def batch_of(self, photo):
        return Browser(self.library, None).photo(photo.id).photo.batch


def live(library, folder, seed):
    life = Life(library, folder, seed)
    for _ in range(STEPS):
        life.step()
        life.check()
    assert compare_index(library) == set()


def test_a_photo_is_shared_only_because_its_owner_shared_it(library, tmp_path):
    live(library, tmp_path / "photos", seed=0)


@pytest.mark.parametrize("seed", range(1, 3))
def test_the_same_in_other_lives(settings, tmp_path, seed):
    with Library(settings) as library:
        live(library, tmp_path / "photos", seed)
