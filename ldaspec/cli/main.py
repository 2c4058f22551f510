"""The `ldaspec` process: how each way of ending becomes an exit status."""

import atexit
import io
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress

from ldaspec.cli.startup import tune_process
from ldaspec.cli.status import Status
from ldaspec.errors import LdaspecError


def main() -> None:
    tune_process()
    # Unwinding, unlike the default of dying on the spot, removes temporary files.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(Status.TERMINATED))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # The handler is registered before any library's, so that it runs last; the status is known only later.
    statuses: list[int] = []
    atexit.register(_skip_teardown, statuses)
    _own_temporary_folder()
    statuses.append(dispatch(sys.argv[1:]))
    sys.exit(statuses[0])


def dispatch(arguments: Sequence[str]) -> int:
    """Runs one command line and returns its exit status."""
    import click

    from ldaspec.cli.commands import ldaspec
    from ldaspec.cli.terminal import apology, complain, show_diagnostics

    try:
        return int(ldaspec.main(arguments, "ldaspec", standalone_mode=False) or Status.DONE)
    except click.ClickException as error:
        error.show()
        return Status.BAD_INPUT
    except LdaspecError as error:
        show_diagnostics(error.diagnostics)
        return Status.BAD_INPUT
    except (click.Abort, KeyboardInterrupt):
        complain("interrupted")
        return Status.INTERRUPTED
    except Exception as error:
        complain(apology(error))
        return Status.OUR_FAULT


def _own_temporary_folder() -> None:
    """WeasyPrint unpacks fonts into temporary files, which neither the quick exit nor a stopped worker would remove."""
    with suppress(OSError):
        tempfile.tempdir = os.environ["TMPDIR"] = tempfile.mkdtemp(prefix="ldaspec-")
        atexit.register(shutil.rmtree, tempfile.tempdir, ignore_errors=True)


def _skip_teardown(statuses: list[int]) -> None:
    """Unloading the libraries would only take time."""
    for status in statuses:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)
