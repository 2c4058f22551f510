"""Standard output and error, which may be a terminal, a file, a pipe that nobody reads, or closed."""

import io
import os
import sys
from typing import TYPE_CHECKING, TextIO

from ldaspec.errors import mistake

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_OUTPUT, _ERROR = 1, 2


class _Redirected(io.FileIO):
    """A standard stream that isn't a terminal. Output that is lost is a mistake; a lost message can't be reported."""

    def write(self, data: "ReadableBuffer") -> int:
        try:
            return super().write(data)
        except OSError as error:
            if self.fileno() == _ERROR:
                return memoryview(data).nbytes
            help = "send it to a file on a disk with room, or to a program that reads all of it"
            raise mistake(f"can't write to standard output: {error.strerror}", help=help) from None


def open_streams() -> None:
    # A closed one would give its number to the next file that is opened. In its place goes one that can't be written.
    while (descriptor := os.open(os.devnull, os.O_RDONLY)) <= _ERROR:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stdout, sys.stderr = _opened(sys.stdout, _OUTPUT), _opened(sys.stderr, _ERROR)


def _opened(stream: TextIO | None, descriptor: int) -> TextIO:
    if isinstance(stream, io.TextIOWrapper) and stream.isatty():
        stream.reconfigure(errors="replace")
        return stream
    # Python would use the code page on Windows, which has no Greek letters.
    buffer = io.BufferedWriter(_Redirected(descriptor, "w", closefd=False))
    return io.TextIOWrapper(buffer, encoding="utf-8", errors="replace", line_buffering=True)
