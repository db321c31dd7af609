"""The files and folders that a user asked to leave out, by patterns as in .gitignore."""

import os
from collections.abc import Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from indexer.errors import Refused
from indexer.reading.formats import folded


class Exclusions:
    def __init__(self, patterns: Sequence[str]) -> None:
        """Raises Refused for a pattern that is none."""
        # A shell completes a path, which need not begin where the added folder does.
        self._paths = {
            Path(os.path.abspath(each))  # noqa: PTH100
            for each in patterns
            if os.sep in each and os.path.lexists(each)
        }
        lines = [folded(each).replace(os.sep, "/").removeprefix("./") for each in patterns]
        try:
            # To .gitignore, "#snapshots" would be a comment.
            self._spec = GitIgnoreSpec.from_lines(
                "\\" * line.startswith("#") + line for line in lines
            )
        except ValueError as error:
            raise Refused(f"--exclude: {error}") from error
        self._absolute = GitIgnoreSpec.from_lines(
            line for line, each in zip(lines, patterns, strict=True) if Path(each).is_absolute()
        )
        self._any = bool(patterns)

    def cover(self, path: Path, root: Path, *, is_folder: bool = False) -> bool:
        """`root` is the folder that was added, or that of a manifest or a single file."""
        if not self._any:
            return False
        below = path.relative_to(root if path.is_relative_to(root) else path.parent)
        whole, part = (folded(each.as_posix()) + "/" * is_folder for each in (path, below))
        named = not self._paths.isdisjoint([path, *path.parents])
        return named or self._spec.match_file(part) or self._absolute.match_file(whole)
