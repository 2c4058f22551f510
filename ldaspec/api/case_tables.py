"""The tables of a finished run that have a row for each case, a batch at a time, and the files that hold them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

import pyarrow as pa

from ldaspec.analyses.cases.export import Export
from ldaspec.analyses.cases.interleaving import interleaved
from ldaspec.analyses.cases.tables import all_rows, case_columns, predicted_tables
from ldaspec.data.dataset import Dataset
from ldaspec.engine.sources import Executor
from ldaspec.engine.streams import Stream
from ldaspec.errors import mistake
from ldaspec.fitting.frozen import FrozenRule
from ldaspec.language.spec import Spec
from ldaspec.language.split import is_for_each_part
from ldaspec.language.statements.outputs import CaseFile
from ldaspec.report.staging import Stage
from ldaspec.running.stage import Progress, Run


def exported_tables(run: Run, executor: Executor) -> Stream[pa.Table]:
    """The `export` table."""
    if run.parts:
        by_part = {value: partial(exported_tables, part) for value, part in run.parts.items()}
        return Stream.of(interleaved(run.divided, by_part))
    if run.dataset is None:
        raise mistake("a spec with `use` has no data of its own to list", help="call `predict` with a table")
    held_out = run.held_out() if run.held_out else None
    export = Export(run.rule, run.view.setup.transform, run.screen, run.spec.outliers.excludes, held_out)
    return all_rows(run.dataset, executor).stream(export)


def predicted_by_part(divided: Mapping[str, Dataset], rules: Mapping[str, FrozenRule]) -> Stream[pa.Table]:
    """Each new case by the rule of its own part. `rules` has every part's, whether or not it has such cases."""
    classified = {value: partial(predicted_tables, rules[value], divided[value]) for value in rules if value in divided}
    return Stream.of(interleaved(divided, classified, (name for rule in rules.values() for name in case_columns(rule))))


def write_case_files(run: Run, wanted: Spec, stage: Stage, progress: Progress) -> None:
    """Those of the `predict` and `export` statements in `wanted`."""
    for to, dataset in run.predicted if wanted.predictions else ():
        if to and run.rule:
            tables = predicted_tables(run.rule, dataset, run.executor)
            write_with_progress(to, stage, progress, tables, dataset.rows.read)
    for to, divided in run.divided_cases if wanted.predictions else ():
        if to and not is_for_each_part(to):
            tables = predicted_by_part(divided, {value: part.rule for value, part in run.parts.items() if part.rule})
            write_with_progress(to, stage, progress, tables, next(iter(divided.values())).rows.read)
    for file in wanted.exports:
        tables = exported_tables(run, run.executor)
        write_with_progress(file, stage, progress, tables, int(run.record.number("data.rows_read")))


def write_with_progress(file: CaseFile, stage: Stage, progress: Progress, tables: Stream[pa.Table], rows: int) -> None:
    from ldaspec.report.formats.case_files import write_cases  # Arrow's kernels are slow to import

    done = 0

    def count(more: int) -> None:
        nonlocal done
        done += more
        progress(f"Writing {file.path.name}", done, rows)

    count(0)
    write_cases(tables, file.path, stage, file.decimal, count)
    progress("Writing the outputs", 0, 0)
