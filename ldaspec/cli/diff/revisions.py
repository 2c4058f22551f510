"""A spec, with every file that it reads, as of a git revision."""

import fnmatch
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from ldaspec.data.readers import find_files
from ldaspec.errors import LdaspecError, mistake
from ldaspec.language.compose import read_source
from ldaspec.language.files import data_files, other_inputs
from ldaspec.language.load import draft_of_file
from ldaspec.syntax.values import File

_SYMBOLIC_LINK = "120000"


def _git(*arguments: str, output: IO[bytes] | int = subprocess.PIPE, folder: Path | None = None) -> str:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, stdout=output, stderr=subprocess.PIPE, check=False)
    except OSError as error:
        raise mistake(f"can't run git: {error.strerror}", help="`REV:PATH` needs git on the PATH") from None
    if done.returncode:
        reason = os.fsdecode(done.stderr).strip().partition("\n")[0].removeprefix("fatal: ")
        raise mistake(f"git says: {reason}", help="`REV:PATH` is a revision and a file in it, such as HEAD:birds.lda")
    return os.fsdecode(done.stdout or b"")


@dataclass
class Checkout:
    """Files of a revision, copied on demand. Each lies at its own absolute path under `mirror`, so `..` works."""

    revision: str
    repository: Path
    mirror: Path
    tracked: dict[Path, str] = field(default_factory=dict)  # each file's place in the mirror, and its name in git
    borrowed: list[str] = field(default_factory=list)  # inputs that the revision lacks, which were read as they are now

    def place_of(self, path: Path) -> Path:
        return self.mirror / path.relative_to(path.anchor)

    def list_files(self) -> None:
        root = self.place_of(self.repository)
        listing = _git("ls-tree", "-r", "-z", "--full-tree", "--end-of-options", self.revision, folder=self.repository)
        for record in filter(None, listing.split("\0")):
            details, name = record.split("\t", 1)
            mode, kind, blob = details.split()
            if mode == _SYMBOLIC_LINK and self._holds(root / name):
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).symlink_to(_git("cat-file", "blob", blob, folder=self.repository))
            elif kind == "blob":
                self.tracked[root / name] = name

    def find(self, typed: str) -> Path:
        """A file named from the working directory or, as git itself has it, from the top of the repository."""
        for start in (Path.cwd().resolve(), self.repository):
            path = self.place_of(Path(os.path.normpath(start / typed)))
            if self._extract(path):
                return path
        raise mistake(f"there is no {typed} in the revision {self.revision}")

    def gather_inputs(self, spec_path: Path) -> None:
        # Each included file that arrives may name more.
        seen: set[Path] = set()
        while True:
            spec = draft_of_file(spec_path, source=read_source(spec_path, spec_path.name)).spec
            if seen.issuperset(spec.included):
                break
            for path in set(spec.included) - seen:
                self._provide(File(path, path.name))
            seen.update(spec.included)
        for file in [*data_files(spec), *other_inputs(spec)]:
            self._provide(file)

    def _holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self.mirror)

    def _extract(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        if real not in self.tracked:
            return False
        real.parent.mkdir(parents=True, exist_ok=True)
        with real.open("wb") as file:
            # With its filters, as a checkout has it: line ends converted, and Git LFS pointers followed.
            _git("cat-file", "--filters", f"{self.revision}:{self.tracked[real]}", output=file, folder=self.repository)
        return True

    def _provide(self, file: File) -> None:
        real = Path(os.path.realpath(file.path))
        pattern = str(real).replace("**/", "*")
        matches = [real] if real in self.tracked else [path for path in self.tracked if fnmatch.fnmatch(path, pattern)]
        for path in matches:
            self._extract(path)
        if matches:
            return
        self.borrowed.append(file.written)
        if not self._holds(real):
            return
        with suppress(LdaspecError):
            for match in find_files(File(Path(self.repository.anchor) / real.relative_to(self.mirror), file.written)):
                link = self.place_of(match.path)
                if self._holds(link) and not os.path.lexists(link):
                    link.parent.mkdir(parents=True, exist_ok=True)
                    link.symlink_to(match.path)


@contextmanager
def checked_out(revision: str) -> Iterator[Checkout]:
    repository = Path(_git("rev-parse", "--show-toplevel").removesuffix("\n")).resolve()
    with tempfile.TemporaryDirectory(prefix="ldaspec-") as folder:
        checkout = Checkout(revision, repository, Path(folder).resolve())
        checkout.list_files()
        yield checkout
