"""Carrying out a run's plan, and the guard around any work on its data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ldaspec.data.versions import Version, refuse_changed
from ldaspec.engine.process import one_blas_thread, reuse_freed_memory
from ldaspec.errors import Undefined
from ldaspec.language.spec import Spec
from ldaspec.running.plan import Plan
from ldaspec.running.stage import Progress, Run, blamed


def executed(state: Run, progress: Progress) -> Run:
    versions = [table.version for table in state.roles.tables if table.version]
    with computing(state.spec, versions):
        Plan.of(state.spec, state.roles.predictors).execute(state, progress)
        versions += [file.version for file in state.files]
    return state


@contextmanager
def computing(spec: Spec, versions: Sequence[Version] = ()) -> Iterator[None]:
    """What the data can't support becomes a mistake, at the statement that asked for it.

    If one of the files changes meanwhile, that is the mistake, whatever else may have come of it.
    """
    reuse_freed_memory()
    try:
        with one_blas_thread():
            yield
    except Undefined as why:
        raise blamed(why, spec) from None
    finally:
        refuse_changed(versions)


def unseen(label: str, done: int, total: int) -> None:
    """The progress of a caller who shows none."""
