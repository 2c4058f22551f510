"""The `ldaspec` process: how each way of ending becomes an exit status."""

import atexit
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from ldaspec.cli.shutdown import at_end, end, end_on_signals
from ldaspec.cli.startup import tune_process
from ldaspec.cli.status import Status
from ldaspec.cli.streams import open_streams


def main() -> None:
    tune_process()
    open_streams()
    end_on_signals(announce=True)
    # WeasyPrint unpacks fonts into temporary files, which neither the quick exit nor a stopped worker would remove.
    with suppress(OSError):
        tempfile.tempdir = os.environ["TMPDIR"] = tempfile.mkdtemp(prefix="ldaspec-")
        at_end(partial(shutil.rmtree, tempfile.tempdir, ignore_errors=True))
    # The handler is registered before any library's, so that it runs last; the status is known only later.
    status: int = Status.OUR_FAULT
    atexit.register(lambda: end(status))
    status = dispatch(sys.argv[1:])
    sys.exit(status)


def dispatch(arguments: Sequence[str]) -> int:
    """Runs one command line and returns its exit status."""
    import click

    from ldaspec.cli.commands import ldaspec
    from ldaspec.cli.failures import apology, mistakes_behind
    from ldaspec.cli.terminal import complain, show_diagnostics

    try:
        return int(ldaspec.main(arguments, "ldaspec", standalone_mode=False) or Status.DONE)
    except click.ClickException as error:
        error.show()
        return Status.BAD_INPUT
    except SystemExit as finished:  # click's way out of tab completion
        return int(finished.code or Status.DONE)
    except Exception as error:
        if mistakes := mistakes_behind(error):
            show_diagnostics(mistakes)
            return Status.BAD_INPUT
        complain(apology(error))
        return Status.OUR_FAULT
