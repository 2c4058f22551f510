"""The Python API: `parse`, `run`, and the `Results` that it returns."""

from __future__ import annotations

import html
import os
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ldaspec.analyses.cases.export import Export
from ldaspec.analyses.cases.tables import all_rows, predicted_tables
from ldaspec.analyses.result_set import ResultSet
from ldaspec.data.new_cases import open_new
from ldaspec.data.versions import Version, refuse_changed
from ldaspec.engine.executors import Cluster, Threads
from ldaspec.engine.process import one_blas_thread
from ldaspec.errors import LdaspecError, Undefined, mistake
from ldaspec.fitting.frozen import FrozenRule
from ldaspec.fitting.rule_file import rule_document
from ldaspec.language.consistency import cannot_be_saved
from ldaspec.language.files import outputs_of, refuse_overwrite
from ldaspec.language.load import load_spec, spec_from_text
from ldaspec.language.spec import Spec
from ldaspec.language.statements.outputs import CaseFile, Report
from ldaspec.language.statements.sources import Predict, Source
from ldaspec.report.formats.json_results import json_text
from ldaspec.report.staging import Stage, staged_outputs
from ldaspec.report.templating.inputs import template_inputs
from ldaspec.report.writer import render_html, write_reports
from ldaspec.results.tables import Value
from ldaspec.running.inputs import check_inputs
from ldaspec.running.plan import Plan
from ldaspec.running.stage import Progress, Run
from ldaspec.syntax.kinds import template_named
from ldaspec.syntax.values import File
from ldaspec.wording import did_you_mean

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Results", "Spec", "parse", "run"]

PathLike = str | os.PathLike[str]


def parse(text: str, *, folder: PathLike | None = None) -> Spec:
    """Checks the text of a spec. Its paths are relative to `folder`, by default the working directory."""
    return spec_from_text(text, folder=None if folder is None else Path(folder))


def run(
    spec: Spec | PathLike,
    data: Any = None,
    *,
    scheduler: Any = None,
    threads: int | None = None,
    batch_rows: int | None = None,
    progress: Progress | None = None,
) -> Results:
    """Runs a spec, or the spec in a file, and writes nothing. Any mistake raises `LdaspecError`.

    `data` is a pandas, Polars or Arrow table, in place of the `data` statement. `scheduler` is a Dask client or a
    scheduler's address. `progress(label, done, total)` is called as the work goes on. The results depend on
    neither `threads` nor, beyond rounding, `batch_rows`.
    """
    for name, count in {"threads": threads, "batch_rows": batch_rows}.items():
        if count is not None and count < 1:
            raise ValueError(f"{name} must be at least 1, not {count}")
    spec = spec if isinstance(spec, Spec) else load_spec(Path(spec))
    inputs = check_inputs(spec, data)
    spec = inputs.roles.completed(spec)
    executor = Threads(threads) if scheduler is None else _cluster(scheduler)
    state = Run(ResultSet(spec), inputs.roles, executor, batch_rows)
    versions = [table.version for table in inputs.roles.tables if table.version]
    with _computing(spec, versions):
        Plan.of(spec, inputs.roles.predictors).execute(state, progress or _unseen)
        versions += [file.version for file in state.files]
    return Results(state, inputs.paths)


def apply_rule(model: PathLike, data: PathLike, to: CaseFile, progress: Progress | None = None) -> Results:
    """Classifies a file with a saved rule; `write_outputs` then writes every case to `to`."""
    predict = Predict(Source(_file(data)), to=to)
    return run(Spec(title=Path(data).name, use=_file(model), predictions=(predict,)), progress=progress)


def _file(path: PathLike) -> File:
    return File(Path(path).absolute(), os.fspath(path))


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


@contextmanager
def _computing(spec: Spec, versions: Sequence[Version] = ()) -> Iterator[None]:
    """What the data can't support becomes a mistake, at the statement that asked for it.

    If one of the files changes meanwhile, that is the mistake, whatever else may have come of it.
    """
    try:
        with one_blas_thread():
            yield
    except Undefined as why:
        span = next((spec.places[word] for word in (why.keyword, "data", "group") if word in spec.places), None)
        raise mistake(why.reason, span, help=why.fix) from None
    finally:
        refuse_changed(versions)


def _unseen(label: str, done: int, total: int) -> None:
    """The progress of a caller who shows none."""


def _counted(tables: Iterator[pa.Table], rows: int, path: Path, progress: Progress) -> Iterator[pa.Table]:
    done = 0
    for table in tables:
        progress(f"Writing {path.name}", done, rows)
        done += table.num_rows
        yield table
    progress("Writing the outputs", 0, 0)


class Results(ResultSet):
    """What a run found. `results[name]` is a value, or a table as a DataFrame; iterating gives the names."""

    def __init__(self, run: Run, inputs: Sequence[Path]) -> None:
        super().__init__(**vars(run.results))
        self._run, self._executor, self._inputs = run, run.executor, inputs

    def __getitem__(self, name: str) -> Any:
        if name in self.values:
            value: Value = self.values[name]
            return value
        if name not in self.tables:
            raise KeyError(self._why_absent(name))
        import pandas as pd

        table = self.tables[name]
        return pd.DataFrame(table.values, index=table.rows, columns=table.columns)

    def __iter__(self) -> Iterator[str]:
        return iter([*self.values, *self.tables])

    def __contains__(self, name: object) -> bool:
        return name in self.values or name in self.tables

    def __repr__(self) -> str:
        return f"<Results of {self.spec.title!r}: {len(self.values)} values, {len(self.tables)} tables>"

    def _repr_html_(self) -> str:
        """The report, in a frame that keeps its styles apart from the notebook's."""
        page = html.escape(render_html(self, self._first_report))
        return f'<iframe srcdoc="{page}" title="Report" style="width:100%;height:44em;border:0"></iframe>'

    def _why_absent(self, name: str) -> str:
        if reason := self.reason_for_absence(name):
            return f"`{name}` is unavailable. {reason}"
        guess = did_you_mean(name, self)
        return f"there is no result named `{name}`" + (f"; {guess}" if guess else "")

    @property
    def passed(self) -> bool:
        """Whether every `expect` holds."""
        return all(check.passed for check in self.checks)

    @property
    def cases(self) -> pd.DataFrame:
        """The `export` table: one row for each row of the data, in order."""
        with _computing(self.spec, self._reread):
            return pa.concat_tables(self._exported()).to_pandas()

    def predict(self, data: Any) -> pd.DataFrame:
        """The main method's case columns for each row of a pandas, Polars or Arrow table, in order."""
        rule, executor = self._rule("classify with"), Threads() if self._executor.remote else self._executor
        rule = replace(rule, classifiers=rule.classifiers[:1])
        with _computing(self.spec):
            dataset = open_new(self.spec, data, rule.layout, rule.needed, executor, labelled=False)
            return pa.concat_tables(predicted_tables(rule, dataset, executor)).to_pandas()

    def write(self, *paths: PathLike, template: PathLike | None = None) -> list[Path]:
        """Writes reports, each in the format of its extension, with the options of the spec's first `report`."""
        like = replace(self._first_report, figures=None)
        if template is not None:
            like = replace(like, template=template_named(os.fspath(template), Path(template).absolute()))
        reports = tuple(replace(like, file=_file(path)) for path in paths)
        return self._write(replace(self._no_outputs(), reports=reports))

    def export(self, path: PathLike) -> None:
        """Writes `cases` as CSV, TSV, Excel or Parquet, without holding it in memory."""
        self._write(replace(self._no_outputs(), exports=(CaseFile(Path(path).absolute(), os.fspath(path)),)))

    def save(self, path: PathLike) -> None:
        """Writes the fitted rule, for `use` and `ldaspec predict`."""
        self._write(replace(self._no_outputs(), save=_file(path)))

    def write_outputs(self, progress: Progress = _unseen) -> list[Path]:
        """Writes what the spec asks for, or on any error nothing."""
        return self._write(self.spec, progress)

    @property
    def _reread(self) -> list[Version]:
        """The files that listing the cases reads again."""
        return [file.version for file in self._run.files if file.reread or self._executor.remote]

    @property
    def _first_report(self) -> Report:
        return self.spec.reports[0] if self.spec.reports else Report(_file(""))

    def _no_outputs(self) -> Spec:
        return replace(self.spec, reports=(), exports=(), save=None, predictions=())

    def _write(self, wanted: Spec, progress: Progress = _unseen) -> list[Path]:
        outputs, staged = outputs_of(wanted), set()
        templates = template_inputs([*wanted.reports, *self.spec.reports])
        refuse_overwrite(outputs, [*self._inputs, *templates])
        lists_cases = wanted.exports or any(one.to for one in wanted.predictions)
        with staged_outputs() as stage, _computing(self.spec, self._reread if lists_cases else ()):

            def noting(path: Path) -> Path:
                if path not in {file.path for file in outputs}:  # a figure, whose name is known only now
                    refuse_overwrite([File(path, str(path), span=self.spec.places.get("report"))], templates)
                staged.add(path)
                return stage(path)

            self._write_cases_and_rule(wanted, noting, progress)
            write_reports(self, wanted.reports, noting)
        return [file.path for file in outputs if file.path in staged]

    def _write_cases_and_rule(self, wanted: Spec, stage: Stage, progress: Progress) -> None:
        for file, tables, rows in self._case_files(wanted):
            from ldaspec.report.formats.case_files import write_cases  # Arrow's kernels are slow to import

            write_cases(_counted(tables, rows, file.path, progress), file.path, stage, file.decimal)
        if wanted.save:
            rule, main = self._rule("save"), self.spec.methods[0]
            if self.spec.use:
                raise mistake(f"this rule is already saved, as {self.spec.use.written}", help="copy that file")
            if not main.can_be_saved:
                raise LdaspecError(cannot_be_saved(main))
            document = rule_document(self._run.complete_rule() or rule, self.spec, self._run.decision, self.provenance)
            stage(wanted.save.path).write_bytes((json_text(document) + "\n").encode())

    def _case_files(self, wanted: Spec) -> Iterator[tuple[CaseFile, Iterator[pa.Table], int]]:
        for to, dataset in self._run.predicted if wanted.predictions else ():
            if to:
                yield to, predicted_tables(self._rule("classify with"), dataset, self._executor), dataset.rows.read
        for file in wanted.exports:
            yield file, self._exported(), self._run.training.rows.read

    def _exported(self) -> Iterator[pa.Table]:
        run = self._run
        if run.dataset is None:
            raise mistake("a spec with `use` has no data of its own to list", help="call `predict` with a table")
        held_out = run.held_out() if run.held_out else None
        export = Export(run.rule, run.view.setup.transform, run.screen, self.spec.outliers.excludes, held_out)
        return all_rows(run.dataset, run.executor).stream(export)

    def _rule(self, purpose: str) -> FrozenRule:
        if self._run.rule is None:
            raise mistake(f"there is no rule to {purpose}, because the spec has no `group`")
        return self._run.rule
