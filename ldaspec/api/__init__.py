"""The Python API: `parse`, `run` and `load`, and for `ldaspec predict`, `apply_rule`."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ldaspec.analyses.result_set import ResultSet
from ldaspec.api.case_tables import write_with_progress
from ldaspec.api.execution import executed, unseen
from ldaspec.api.outputs import PathLike, file_at
from ldaspec.api.results import Results
from ldaspec.data.readers.memory import snapshot_of
from ldaspec.engine.executors import Cluster, Threads
from ldaspec.errors import mistake
from ldaspec.language.load import load_spec, spec_from_text
from ldaspec.language.spec import Spec
from ldaspec.language.statements.outputs import CaseFile
from ldaspec.language.statements.sources import Predict, Source
from ldaspec.language.tables import with_new_cases, with_validations
from ldaspec.report.staging import staged_outputs
from ldaspec.running.inputs import check_inputs
from ldaspec.running.stage import Progress, Run

__all__ = ["Results", "Spec", "load", "parse", "run"]


def parse(text: str, *, folder: PathLike | None = None) -> Spec:
    """Checks the text of a spec. Its paths are relative to `folder`, by default the working directory."""
    return spec_from_text(text, folder=None if folder is None else Path(folder))


def run(
    spec: Spec | PathLike,
    data: Any = None,
    *,
    validate: Any = None,
    predict: Any = None,
    scheduler: Any = None,
    threads: int | None = None,
    batch_rows: int | None = None,
    progress: Progress | None = None,
) -> Results:
    """Runs a spec, or the spec in a file, and writes nothing. Any mistake raises `LdaspecError`.

    `data` is a pandas, Polars or Arrow table, in place of the `data` statement. `validate` and `predict` are such
    tables for their statements; `validate` may be several, by name. `scheduler` is a Dask client or a scheduler's
    address. `progress(label, done, total)` is called as the work goes on. The results depend on neither `threads`
    nor, beyond rounding, `batch_rows`.
    """
    for name, count in {"threads": threads, "batch_rows": batch_rows}.items():
        if count is not None and count < 1:
            raise ValueError(f"{name} must be at least 1, not {count}")
    spec = spec if isinstance(spec, Spec) else load_spec(Path(spec))
    if validate is not None:
        named = validate if isinstance(validate, Mapping) else {None: validate}
        spec = with_validations(spec, {name: snapshot_of(table) for name, table in named.items()})
    if predict is not None:
        spec = with_new_cases(spec, snapshot_of(predict))
    data = None if data is None else snapshot_of(data)
    inputs, again = check_inputs(spec, data), partial(run, spec, data, batch_rows=batch_rows)
    executor = Threads(threads) if scheduler is None else _cluster(scheduler)
    state = Run(ResultSet(inputs.roles.completed(spec)), inputs.roles, executor, batch_rows)
    return _results_of(executed(state, progress or unseen), inputs.paths, again)


def _results_of(state: Run, inputs: Sequence[Path], again: Callable[[], Results]) -> Results:
    """`again` repeats the run, for results that have lost its rows in a pickle."""
    parts = {value: _results_of(part, inputs, partial(_part_of, again, value)) for value, part in state.parts.items()}
    return Results(state, inputs, again, parts)


def _part_of(whole: Callable[[], Results], value: str) -> Results:
    if not (part := whole().parts.get(value)):
        raise mistake("the data has changed since these results were pickled", help="run the spec again")
    return part


def load(path: PathLike) -> Results:
    """Opens a rule that `save` wrote, to `predict` with."""
    return run(Spec(title=Path(path).stem, use=file_at(path)))


def apply_rule(model: PathLike, data: PathLike, to: CaseFile, progress: Progress) -> ResultSet:
    """Classifies a file with a saved rule, and writes every case to `to` in the same pass."""
    predict = Predict(Source(file_at(data), hashed=False), to=to)
    spec = Spec(title=Path(data).name, use=file_at(model), predictions=(predict,))
    state = Run(ResultSet(spec), check_inputs(spec).roles, Threads())
    with staged_outputs() as stage:
        state.case_sink = partial(write_with_progress, to, stage, progress)
        return executed(state, progress).results


def _cluster(scheduler: Any) -> Cluster:
    if not isinstance(scheduler, str):
        return Cluster(scheduler)
    try:
        from distributed import Client
    except ImportError as error:
        raise mistake(
            "a scheduler needs Dask", help='install the extra: `pip install ".[dask]"` in the project'
        ) from error
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise mistake(
            f"can't reach a Dask scheduler at {scheduler}: {error}", help="check that it is running"
        ) from error
    cluster = Cluster(client)
    weakref.finalize(cluster, client.close)
    return cluster
