"""Edits keywords as photo programs do, each in the lists that it knows, with exiftool."""

import json
import shutil
import subprocess
from contextlib import contextmanager

from tests.needs import require

SUGGESTIONS = "Tagrank suggestions"


@contextmanager
def running_exiftool():
    """One process for many commands, since each start takes a fifth of a second."""
    command = [require(shutil.which("exiftool"), "exiftool"), "-stay_open", "True", "-@", "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, encoding="utf-8", **pipes) as process:

        def run(*arguments):
            print(*arguments, "-execute", sep="\n", file=process.stdin, flush=True)
            said = "".join(iter(lambda: process.stdout.readline() or "{ready}\n", "{ready}\n"))
            assert "Error" not in said, said
            return said

        yield OtherPrograms(run)
        process.communicate("-stay_open\nFalse\n")


class OtherPrograms:
    """Keywords are paths with bars."""

    def __init__(self, exiftool):
        self.exiftool = exiftool

    def listed(self, file, tag="HierarchicalSubject"):
        said = json.loads(self.exiftool("-json", "-struct", f"-XMP:{tag}", file))[0]
        return sorted(said.get(tag, []))

    def own(self, file, tag="HierarchicalSubject"):
        paths = (each.replace("/", "|") for each in self.listed(file, tag))
        return [each for each in paths if not each.startswith(SUGGESTIONS)]

    def lightroom(self, file, paths):
        """It repeats the parents as plain names, and leaves digiKam's list as it finds it."""
        names = dict.fromkeys(name for path in paths for name in path.split("|"))
        lists = {"XMP-dc:Subject": names, "XMP-lr:HierarchicalSubject": paths}
        self._set(file, lists | ({"IPTC:Keywords": names} if file.suffix == ".jpg" else {}))

    def digikam(self, file, paths):
        self._set(
            file,
            {
                "XMP-dc:Subject": [path.split("|")[-1] for path in paths],
                "XMP-lr:HierarchicalSubject": paths,
                "XMP-digiKam:TagsList": [path.replace("|", "/") for path in paths],
            },
        )

    def _set(self, file, lists):
        values = [f"-{tag}={each}" for tag, texts in lists.items() for each in texts or [""]]
        # It keeps the file's time, as digiKam can, and always leaves a packet.
        options = ["-P", "-overwrite_original", "-IPTC:CodedCharacterSet=UTF8", "-XMP:Rating=3"]
        self.exiftool(*options, *values, file)
