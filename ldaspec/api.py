"""The Python API: `parse`, `run`, `load`, and the `Results` that they return."""

from __future__ import annotations

import copy
import html
import os
import warnings
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ldaspec.analyses.cases.export import Export
from ldaspec.analyses.cases.interleaving import interleaved
from ldaspec.analyses.cases.tables import all_rows, case_columns, predicted_tables
from ldaspec.analyses.result_set import ResultSet
from ldaspec.data.dataset import Dataset
from ldaspec.data.new_cases import open_new, open_new_parts
from ldaspec.data.readers.memory import snapshot_of
from ldaspec.data.versions import Version, refuse_changed
from ldaspec.engine.executors import Cluster, Threads
from ldaspec.engine.process import one_blas_thread
from ldaspec.engine.sources import Executor
from ldaspec.errors import LdaspecError, Undefined, mistake
from ldaspec.fitting.frozen import FrozenRule
from ldaspec.language.files import outputs_of, refuse_overwrite
from ldaspec.language.load import load_spec, spec_from_text
from ldaspec.language.spec import Spec
from ldaspec.language.split import file_names, is_for_each_part, output_mistakes, outputs_for, shared_outputs
from ldaspec.language.statements.outputs import CaseFile, Report
from ldaspec.language.statements.sources import Predict, Source
from ldaspec.language.tables import with_new_cases, with_validations
from ldaspec.report.rule_writer import write_rules
from ldaspec.report.staging import Stage, staged_outputs
from ldaspec.report.templating.inputs import template_inputs
from ldaspec.report.writer import ReportWriter, render_html, write_reports
from ldaspec.results.exhibits import Exhibits
from ldaspec.results.tables import Value
from ldaspec.rules.decision import Decision
from ldaspec.running.inputs import check_inputs
from ldaspec.running.plan import Plan
from ldaspec.running.stage import Progress, Run, blamed
from ldaspec.running.stages.fragments import limits_of_saving, stranded_fragments, with_track_records
from ldaspec.syntax.kinds import template_named
from ldaspec.syntax.values import File
from ldaspec.wording import did_you_mean, quoted

if TYPE_CHECKING:
    import pandas as pd

    from ldaspec.figures import ReportFigure
    from ldaspec.frames import TypedLabels
    from ldaspec.report.drawing.figure import Figure

__all__ = ["Results", "Spec", "load", "parse", "run"]

PathLike = str | os.PathLike[str]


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
    return Results(_executed(state, progress or _unseen), inputs.paths, again)


def _executed(state: Run, progress: Progress) -> Run:
    versions = [table.version for table in state.roles.tables if table.version]
    with _computing(state.spec, versions):
        Plan.of(state.spec, state.roles.predictors).execute(state, progress)
        versions += [file.version for file in state.files]
    return state


def load(path: PathLike) -> Results:
    """Opens a rule that `save` wrote, to `predict` with."""
    return run(Spec(title=Path(path).stem, use=_file(path)))


def apply_rule(model: PathLike, data: PathLike, to: CaseFile, progress: Progress) -> ResultSet:
    """Classifies a file with a saved rule, and writes every case to `to` in the same pass."""
    from ldaspec.report.formats.case_files import write_cases

    predict = Predict(Source(_file(data), hashed=False), to=to)
    spec = Spec(title=Path(data).name, use=_file(model), predictions=(predict,))
    state = Run(ResultSet(spec), check_inputs(spec).roles, Threads())
    with staged_outputs() as stage:

        def write(tables: Iterator[pa.Table], rows: int) -> None:
            write_cases(_counted(tables, rows, to.path, progress), to.path, stage, to.decimal)

        state.case_sink = write
        return _executed(state, progress).results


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
        raise blamed(why, spec) from None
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


def _part_of(whole: Callable[[], Results], value: str) -> Results:
    if not (part := whole().parts.get(value)):
        raise mistake("the data has changed since these results were pickled", help="run the spec again")
    return part


class Results(ResultSet):
    """What a run found. `results[name]` is a value, or a table as a DataFrame; iterating gives the names.

    Under `split`, `parts` has the results of each part that could be fitted.
    """

    parts: Mapping[str, Results]

    def __init__(self, run: Run, inputs: Sequence[Path], again: Callable[[], Results] | None = None) -> None:
        super().__init__(**vars(run.results))
        self._run, self._executor, self._inputs, self._again = run, run.executor, inputs, again
        self.parts = {
            value: Results(part, inputs, again and partial(_part_of, again, value)) for value, part in run.parts.items()
        }

    def __getstate__(self) -> dict[str, Any]:
        """A run's caches of rows don't pickle. The way to run it `_again` does, for whatever needs them."""
        state = {name: value for name, value in vars(self).items() if name not in ("_run", "_figures")}
        rule, decision = self._fitted if self.groups else (None, None)
        fitted = (replace(rule, refit=None), decision) if rule else None
        state |= {"_executor": Threads(), "_fitted": fitted, "_labels": self._labels}
        if rule and rule.available and rule.refit and not rule.classifiers[0].method.gaussian and self._again:
            del state["_fitted"]  # it fits an incomplete case's rule from the rows
        return state

    def without_rows(self) -> Results:
        """A copy without the training table and the rows that figures show. It predicts and saves."""
        bare = copy.copy(self)
        bare._again, bare.parts = None, {value: part.without_rows() for value, part in self.parts.items()}
        bare.casebook = None
        vars(bare).pop("exhibits", None)
        if self.groups:
            bare._fitted = replace(self._fitted[0], refit=None), self._fitted[1]
        return bare

    @cached_property
    def _run(self) -> Run:
        """Of results that were unpickled."""
        if not self._again:
            raise mistake("these results were kept without their data", help="fit or run them again")
        again = self._again()
        if any(again.provenance.get(key) != self.provenance.get(key) for key in ("data", "rule", "version")):
            raise mistake("the data or ldaspec has changed since these results were pickled", help="run the spec again")
        return again._run

    @cached_property
    def exhibits(self) -> Exhibits:  # type: ignore[override]
        """Of results `without_rows`, which refuse."""
        return self._run.results.exhibits

    @cached_property
    def _fitted(self) -> tuple[FrozenRule, Decision]:
        with _computing(self.spec):
            rule = self._run.complete_rule()
        assert rule
        return rule, self._run.decision

    @cached_property
    def _labels(self) -> TypedLabels | None:
        from ldaspec.frames import TypedLabels

        if layouts := [part._rule("").layout for part in self.parts.values()]:
            groups = tuple(dict.fromkeys(group for layout in layouts for group in layout.groups))
            return TypedLabels.of(replace(layouts[0], groups=groups), self._run.roles.tables)
        return TypedLabels.of(self._rule("").layout, self._run.roles.tables) if self.groups else None

    @cached_property
    def _figures(self) -> Mapping[str, Figure]:
        return ReportWriter(self).figures(self._first_report)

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
        """The `export` table: one row for each row of the data, in order, with a DataFrame's index."""
        from ldaspec.frames import case_frame, index_of

        with _computing(self.spec, self._reread):
            tables, source = list(self._exported()), getattr(self._run.roles.tables[0], "snapshot", None)
            rows = None if self.parts else all_rows(self._run.training, self._executor).stream(lambda block: block.row)
            return case_frame(tables, self._labels, index_of(source, rows))

    @property
    def figures(self) -> list[str]:
        """The names that `figure` takes."""
        return list(self._figures)

    def figure(self, name: str) -> ReportFigure:
        """One of the report's figures, to show or to save."""
        from ldaspec.figures import ReportFigure

        if name not in self._figures:
            choices = f"their figures are {quoted(self._figures)}" if self._figures else "they have none"
            raise KeyError(f"these results have no figure named `{name}`; {choices}")
        return ReportFigure(self._figures[name])

    def predict(self, data: Any) -> pd.DataFrame:
        """The main method's case columns for each row of a pandas, Polars or Arrow table, in order.

        They have a DataFrame's index, and `predicted` has the type of the training labels. Under `split`, each row
        goes to the rule of its own part.
        """
        from ldaspec.frames import case_frame, index_of

        spec, executor = self.spec, Threads() if self._executor.remote else self._executor
        with _computing(spec):
            if spec.split:
                rules = {value: (part._main_rule.layout, part._main_rule.needed) for value, part in self.parts.items()}
                divided = open_new_parts(spec, data, spec.split.text, rules, executor, labelled=False)
                judged = {value: part._judged(divided[value]) for value, part in self.parts.items() if value in divided}
                return case_frame(self._predicted_by_part(divided, judged), self._labels, index_of(data))
            rule = self._main_rule
            dataset = open_new(spec, data, rule.layout, rule.needed, executor, labelled=False)
            return case_frame(predicted_tables(self._judged(dataset), dataset, executor), self._labels, index_of(data))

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

    def save(self, *paths: PathLike) -> None:
        """Writes the fitted rule as JSON, for `use` and `load`; as a workbook; or as SQL, by each extension."""
        self._write(wanted := replace(self._no_outputs(), save=tuple(map(_file, paths))))
        for notice in limits_of_saving(wanted):
            warnings.warn(notice.message, stacklevel=2)

    def write_outputs(self, progress: Progress = _unseen) -> list[Path]:
        """Writes what the spec asks for, or on any error nothing."""
        return self._write(self.spec, progress)

    @property
    def _reread(self) -> list[Version]:
        """The files that listing the cases reads again."""
        return [file.version for file in self._run.files if file.reread or self._executor.remote]

    @property
    def _first_report(self) -> Report:
        return next((one for one in self.spec.reports if not one.is_for_each_case), Report(_file("")))

    def _no_outputs(self) -> Spec:
        return replace(self.spec, reports=(), exports=(), save=(), predictions=())

    def _write(self, wanted: Spec, progress: Progress = _unseen) -> list[Path]:
        shares, cases = [], []
        for results, its in self._shares_of(wanted):
            shares.append(
                (results, replace(its, reports=tuple(one for one in its.reports if not one.is_for_each_case)))
            )
            cases += results._case_reports(
                [one for one in its.reports if one.is_for_each_case], of_a_part=results is not self
            )
        case_files = [report.file for _, reports in cases for report in reports]
        outputs, staged = [*(file for _, its in shares for file in outputs_of(its)), *case_files], set[Path]()
        of_cases = {file.path for file in case_files}
        named = {file.path for file in outputs}
        templates = template_inputs([*wanted.reports, *self.spec.reports])
        refuse_overwrite(outputs, [*self._inputs, *templates])
        lists_cases = wanted.exports or any(one.to for one in wanted.predictions)
        with staged_outputs() as stage, _computing(self.spec, self._reread if lists_cases else ()):

            def noting(path: Path) -> Path:
                if path not in named:  # a figure, whose name is known only now
                    refuse_overwrite([File(path, str(path), span=self.spec.places.get("report"))], templates)
                if path in of_cases:
                    progress("Writing the case reports", len(staged & of_cases), len(of_cases))
                staged.add(path)
                return stage(path)

            for results, its in shares:
                results._write_cases_and_rule(its, noting, progress)
            cores = self._executor.count if isinstance(self._executor, Threads) else Threads().count
            write_reports([*((results, its.reports) for results, its in shares), *cases], noting, cores)
        return [file.path for file in outputs if file.path in staged]

    def _case_reports(self, reports: Sequence[Report], of_a_part: bool) -> list[tuple[ResultSet, list[Report]]]:
        """A part of a `split` may have no new case."""
        if not reports or (of_a_part and not self.casebook):
            return []
        from ldaspec.report.case_reports import case_reports

        return case_reports(self, reports)

    def _shares_of(self, wanted: Spec) -> list[tuple[Results, Spec]]:
        """Which of the outputs these results write, and which each of their parts does."""
        if not self.parts:
            return [(self, wanted)]
        if mistakes := list(output_mistakes(wanted)):
            raise LdaspecError(*mistakes)
        names = file_names(self.tables["split.summary"].rows)
        own = [(part, outputs_for(wanted, names[value])) for value, part in self.parts.items()]
        return [(self, shared_outputs(wanted)), *own]

    def _write_cases_and_rule(self, wanted: Spec, stage: Stage, progress: Progress) -> None:
        for file, tables, rows in self._case_files(wanted):
            from ldaspec.report.formats.case_files import write_cases  # Arrow's kernels are slow to import

            write_cases(_counted(tables, rows, file.path, progress), file.path, stage, file.decimal)
        if wanted.save:
            self._rule("save")
            write_rules(replace(self.spec, save=wanted.save), *self._fitted, self.provenance, stage)

    def _case_files(self, wanted: Spec) -> Iterator[tuple[CaseFile, Iterator[pa.Table], int]]:
        for to, dataset in self._run.predicted if wanted.predictions else ():
            if to:
                yield to, predicted_tables(self._rule("classify with"), dataset, self._executor), dataset.rows.read
        for to, divided in self._run.divided_cases if wanted.predictions else ():
            if to and not is_for_each_part(to):
                rules = {value: part._main_rule for value, part in self.parts.items() if value in divided}
                yield to, self._predicted_by_part(divided, rules), next(iter(divided.values())).rows.read
        for file in wanted.exports:
            yield file, self._exported(), self["data.rows_read"]

    def _judged(self, dataset: Dataset) -> FrozenRule:
        """The main rule, with its track record for each fragment among these cases."""
        for notice in stranded_fragments(self._main_rule, [dataset], Threads()):
            warnings.warn(notice.message, stacklevel=3)
        fitted = (lambda: self._run) if self._again else None
        return with_track_records(self._main_rule, self.spec, self._fitted[1], [dataset], Threads(), fitted)

    def _predicted_by_part(self, divided: Mapping[str, Dataset], rules: Mapping[str, FrozenRule]) -> Iterator[pa.Table]:
        classified = {value: partial(predicted_tables, rules[value], divided[value]) for value in rules}
        reserved = (name for part in self.parts.values() for name in case_columns(part._main_rule))
        return interleaved(divided, classified, reserved)

    def _exported(self, executor: Executor | None = None) -> Iterator[pa.Table]:
        run = self._run
        if self.parts:
            return interleaved(run.divided, {value: part._exported for value, part in self.parts.items()})
        if run.dataset is None:
            raise mistake("a spec with `use` has no data of its own to list", help="call `predict` with a table")
        held_out = run.held_out() if run.held_out else None
        export = Export(run.rule, run.view.setup.transform, run.screen, self.spec.outliers.excludes, held_out)
        return all_rows(run.dataset, executor or run.executor).stream(export)

    @property
    def _main_rule(self) -> FrozenRule:
        rule = self._rule("classify with")
        return replace(rule, classifiers=rule.classifiers[:1])

    def _rule(self, purpose: str) -> FrozenRule:
        if not self.groups:
            raise mistake(f"there is no rule to {purpose}, because the spec has no `group`")
        return self._fitted[0]
