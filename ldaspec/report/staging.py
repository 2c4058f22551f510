"""Atomic outputs: files are written beside their targets, and replace all of them or none."""

import errno
import gc
import io
import os
import secrets
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ldaspec.errors import mistake
from ldaspec.immutable import immutable

# Takes an output's path and gives the temporary path to write in its place.
Stage = Callable[[Path], Path]
_REMEDIES = {
    errno.EACCES: "close it in any program that has it open, and check that you may write to it and to its folder",
    errno.ENOSPC: "make room on its disk, or write it to another",
    errno.ELOOP: "remove the link that leads back to itself",
    errno.EPIPE: "keep the program that reads it running until the end",
}


@immutable
class _Output:
    """A file on its way to `target`. `earlier` is the status of what is there now, if anything is."""

    target: Path
    partial: Path
    earlier: os.stat_result | None

    @staticmethod
    def at(path: Path) -> "_Output":
        real, earlier = Path(os.path.realpath(path)), None
        with suppress(FileNotFoundError):
            earlier = path.stat()
        name = f".{secrets.token_hex(6)}.part{path.suffix}"
        if earlier is None or stat.S_ISREG(earlier.st_mode):
            return _Output(real, real.with_name(name), earlier)
        if stat.S_ISDIR(earlier.st_mode):
            raise mistake(f"can't write {path}: it is a folder")
        return _Output(path, Path(tempfile.gettempdir(), name), earlier)

    @property
    def is_stream(self) -> bool:
        """A named pipe or a device, which is written to and never replaced."""
        return self.earlier is not None and not stat.S_ISREG(self.earlier.st_mode)

    @property
    def set_aside(self) -> Path:
        """Where the earlier file waits until every output is in place."""
        return self.partial.with_suffix(".old")

    def create(self) -> None:
        self.partial.parent.mkdir(parents=True, exist_ok=True)
        self.partial.touch(0o600 if self.earlier else 0o666, exist_ok=False)

    def inherit_permissions(self) -> None:
        if self.earlier is None:
            return
        if sys.platform == "win32":
            # A read-only file could be set aside there, but never removed, so it is refused.
            self.target.open("r+b").close()
            return
        with suppress(OSError):
            os.chown(self.partial, -1, self.earlier.st_gid)
            os.chown(self.partial, self.earlier.st_uid, -1)
        # The mode was meant for the earlier file's group, so no other group gets it. Some file systems have no modes.
        with suppress(OSError):
            if self.partial.stat().st_gid == self.earlier.st_gid:
                shutil.copystat(self.target, self.partial)  # with its access list
                os.utime(self.partial)
            else:
                self.partial.chmod(stat.S_IMODE(self.earlier.st_mode) & ~stat.S_IRWXG)


class _Transaction:
    """The outputs of one run. `settle` goes by what is on the disk, so it is right at whatever step they stopped."""

    def __init__(self) -> None:
        self.outputs: dict[str, _Output] = {}
        self.current = Path()
        self._replacing: Sequence[_Output] = ()

    def stage(self, path: Path) -> Path:
        self.current, real = path, os.path.realpath(path)
        if real not in self.outputs:
            self.outputs[real] = _Output.at(path)
            self.outputs[real].create()
        return self.outputs[real].partial

    def commit(self) -> None:
        for output in self.outputs.values():
            self.current = output.target
            if output.is_stream:
                with output.partial.open("rb") as content, output.target.open("wb") as stream:
                    shutil.copyfileobj(content, stream)
            else:
                output.inherit_permissions()
        self._replacing = [output for output in self.outputs.values() if not output.is_stream]
        for output in self._replacing:
            self.current = output.target
            # On Windows a file that another program has open can't be replaced. Nothing can fail after the last.
            if output.earlier and output is not self._replacing[-1]:
                os.replace(output.target, output.set_aside)
            os.replace(output.partial, output.target)

    def settle(self) -> None:
        """Puts the earlier files back unless every output is in place, and leaves no temporary one."""
        if self._replacing and self._replacing[-1].partial.exists():
            for output in self._replacing:
                if output.set_aside.exists():
                    os.replace(output.set_aside, output.target)
                elif not output.earlier and not output.partial.exists():
                    output.target.unlink(missing_ok=True)
        self._replacing = ()
        for output in self.outputs.values():
            for path in (output.partial, output.set_aside):
                with suppress(OSError):
                    path.unlink()


_open_transactions: set[_Transaction] = set()


@contextmanager
def staged_outputs() -> Iterator[Stage]:
    transaction = _Transaction()
    _open_transactions.add(transaction)
    try:
        yield transaction.stage
        transaction.commit()
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else str(error)
        help = _REMEDIES.get(error.errno or 0, "write it somewhere else")
        raise mistake(f"can't write {transaction.current}: {reason}", help=help) from error
    except UnicodeEncodeError as error:
        # The spec is text, so only the name of a file can have brought this in.
        message = f"can't write {transaction.current}: the name of a file or a folder isn't UTF-8 text"
        raise mistake(message, help="rename it, typing its letters again") from error
    finally:
        transaction.settle()
        _open_transactions.discard(transaction)


def abandon_outputs() -> None:
    """For a process that is about to end in the middle of its writing."""
    for transaction in list(_open_transactions):
        # Windows removes no file that is open, and whatever was writing it will never get to close it.
        partials = {str(output.partial) for output in transaction.outputs.values()}
        for file in gc.get_objects():
            if type(file) is io.FileIO and str(file.name) in partials:
                file.close()
        transaction.settle()
