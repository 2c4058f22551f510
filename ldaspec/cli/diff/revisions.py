"""A spec, with every file that it reads, as of a git revision."""

import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import IO

from ldaspec.data.readers import catalogs_of
from ldaspec.errors import mistake
from ldaspec.language.compose import read_source
from ldaspec.language.files import with_inputs
from ldaspec.language.load import Draft, draft_of_file
from ldaspec.syntax.values import File

_SYMBOLIC_LINK = "120000"
_MOST_LINKS = 40


def _git(*arguments: str, help: str = "", output: IO[bytes] | int = subprocess.PIPE, folder: Path | None = None) -> str:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, stdout=output, stderr=subprocess.PIPE, check=False)
    except OSError as error:
        raise mistake(f"can't run git: {error.strerror}", help="`REV:PATH` needs git on the PATH") from None
    if done.returncode:
        reason = os.fsdecode(done.stderr).strip().partition("\n")[0].removeprefix("fatal: ")
        raise mistake(f"git says: {reason}", help=help)
    return os.fsdecode(done.stdout or b"")


class RevisionTree:
    """The files, folders and links of a revision, each by the path that it would have in the working tree."""

    def __init__(self, revision: str) -> None:
        top = _git("rev-parse", "--show-toplevel", help="run the command in the repository's folder")
        self.revision, self.repository = revision, Path(top.removesuffix("\n")).resolve()
        self._git = partial(_git, folder=self.repository)
        self._files: dict[Path, str] = {}
        self._links: dict[Path, str] = {}
        self._folders: dict[Path, set[str]] = defaultdict(set)
        help = "name a branch, a tag or a commit, such as HEAD"
        listing = self._git("ls-tree", "-r", "-z", "--full-tree", "--end-of-options", revision, help=help)
        for record in filter(None, listing.split("\0")):
            details, name = record.split("\t", 1)
            mode, kind, _ = details.split()
            path = self.repository / name
            if kind == "blob":
                (self._links if mode == _SYMBOLIC_LINK else self._files)[path] = name
            while path != path.parent and path.name not in self._folders[path.parent]:
                self._folders[path.parent].add(path.name)
                path = path.parent

    def real(self, path: Path, links_followed: int = 0) -> Path:
        """What `realpath` would give if the revision were checked out."""
        real = Path(path.anchor)
        for part in path.parts[1:]:
            real = real.parent if part == ".." else real / part
            if not real.is_relative_to(self.repository):
                real = Path(os.path.realpath(real))
            elif real in self._links and links_followed < _MOST_LINKS:
                target = self._git("cat-file", "blob", f"{self.revision}:{self._links[real]}")
                real = self.real(real.parent / target, links_followed + 1)
        return real

    def holds(self, path: Path) -> bool:
        return self.real(path) in self._files

    def reached(self, start: Path, pattern: Sequence[str], above: tuple[Path, ...] = ()) -> Iterator[Path]:
        """Every file that the pattern may stand for, whether it is taken as a name, a glob or a folder of parts.

        That is more than enough, so that the readers alone decide which of them are data.
        """
        real = self.real(start)
        if pattern and pattern[0] == "**":
            yield from self.reached(start, pattern[1:], above)
        if real in self._files and not pattern:
            yield start
        if real in above:
            return
        first, rest = (pattern[0].casefold(), pattern[1:]) if pattern else ("*", ())
        for name in self._folders.get(real, ()):
            if first == name.casefold() or fnmatchcase(name.casefold(), first):
                yield from self.reached(start / name, pattern if first == "**" else rest, (*above, real))

    def copy(self, path: Path, to: Path) -> None:
        with to.open("wb") as file:
            # With its filters, as a checkout has it: line ends converted, and Git LFS pointers followed.
            self._git("cat-file", "--filters", f"{self.revision}:{self._files[self.real(path)]}", output=file)


class Checkout:
    """Copies of a revision's files. Each lies at its own absolute path under `mirror`, so that `..` works."""

    def __init__(self, tree: RevisionTree, mirror: Path) -> None:
        self._tree, self._mirror = tree, mirror
        self.borrowed: list[str] = []  # inputs that were read as they are now

    def find(self, typed: str) -> Path:
        """A file named from the working directory or, as git itself has it, from the top of the repository."""
        for start in (Path.cwd(), self._tree.repository):
            path = self._tree.real((start / typed).parent) / Path(typed).name
            if self._tree.holds(path):
                return self._copied(path)
        raise mistake(f"there is no {typed} in the revision {self._tree.revision}")

    def draft(self, spec_path: Path, name: str) -> Draft:
        """The spec, with each of its inputs pointed at the revision's copy."""
        # Each included file that arrives may name more.
        provided: set[Path] = set()
        while True:
            draft = draft_of_file(spec_path, source=read_source(spec_path, name))
            if provided.issuperset(draft.spec.included):
                return replace(draft, spec=with_inputs(draft.spec, self._as_of_revision))
            for path in set(draft.spec.included) - provided:
                self._provide_included(path)
            provided.update(draft.spec.included)

    def _provide_included(self, place: Path) -> None:
        path, mirrored = self._working_path(place), Path(os.path.normpath(place)).is_relative_to(self._mirror)
        if mirrored:
            place.parent.mkdir(parents=True, exist_ok=True)
        if mirrored and self._tree.holds(path):
            self._tree.copy(path, place)
            return
        self.borrowed.append(path.name)
        if mirrored and os.path.isfile(path):
            shutil.copyfile(path, place)

    def _as_of_revision(self, file: File) -> File:
        path = self._working_path(file.path)
        # What follows the last `..` may be a pattern, which the readers must see as it was written.
        fixed = max((index for index, part in enumerate(path.parts) if part == ".."), default=0) + 1
        start, pattern = self._tree.real(Path(*path.parts[:fixed])), path.parts[fixed:]
        matches = set(self._tree.reached(start, pattern))
        path = start.joinpath(*pattern)
        catalogs = {catalog for data in matches or [path] for catalog in catalogs_of(data)}
        held = set(filter(self._tree.holds, catalogs))
        for each in matches | held:
            self._copied(each)
        if not matches:
            self.borrowed.append(file.written)
            if not held or not os.path.isfile(path):
                return replace(file, path=path)
            shutil.copyfile(path, self._place_of(path))  # beside its catalog
        return replace(file, path=self._place_of(path))

    def _copied(self, path: Path) -> Path:
        place = self._place_of(path)
        place.parent.mkdir(parents=True, exist_ok=True)
        self._tree.copy(path, place)
        return place

    def _place_of(self, path: Path) -> Path:
        return self._mirror / os.path.normpath(path.relative_to(path.anchor))

    def _working_path(self, place: Path) -> Path:
        """A path that a spec gives in full never was in the mirror."""
        if place.is_relative_to(self._mirror):
            return self._tree.repository.anchor / place.relative_to(self._mirror)
        return place


@contextmanager
def checked_out(revision: str) -> Iterator[Checkout]:
    tree = RevisionTree(revision)
    with tempfile.TemporaryDirectory(prefix="ldaspec-") as folder:
        yield Checkout(tree, Path(folder).resolve())
