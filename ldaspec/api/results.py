"""`Results`: a finished run as Python's callers get it."""

from __future__ import annotations

import copy
import html
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ldaspec.analyses.cases.tables import all_rows, predicted_tables
from ldaspec.analyses.result_set import ResultSet
from ldaspec.api.case_tables import exported_tables, predicted_by_part, write_case_files
from ldaspec.api.execution import computing, unseen
from ldaspec.api.outputs import Outputs, PathLike, file_at
from ldaspec.data.dataset import Dataset
from ldaspec.data.new_cases import open_new, open_new_parts
from ldaspec.data.versions import Version
from ldaspec.engine.executors import Threads
from ldaspec.errors import mistake
from ldaspec.fitting.frozen import FrozenRule
from ldaspec.language.spec import Spec
from ldaspec.language.statements.outputs import CaseFile, Report
from ldaspec.report.rule_writer import write_rules
from ldaspec.report.staging import Stage
from ldaspec.report.writer import ReportWriter, render_html
from ldaspec.results.exhibits import Exhibits
from ldaspec.rules.decision import Decision
from ldaspec.running.stage import Progress, Run
from ldaspec.running.stages.fragments import limits_of_saving, stranded_fragments, with_track_records
from ldaspec.syntax.kinds import template_named
from ldaspec.wording import did_you_mean, quoted

if TYPE_CHECKING:
    import pandas as pd

    from ldaspec.figures import ReportFigure
    from ldaspec.frames import TypedLabels
    from ldaspec.report.drawing.figure import Figure


class Results(ResultSet):
    """What a run found. `results[name]` is a value, or a table as a DataFrame; iterating gives the names.

    Under `split`, `parts` has the results of each part that could be fitted.
    """

    parts: Mapping[str, Results]

    def __init__(
        self, run: Run, inputs: Sequence[Path], again: Callable[[], Results], parts: Mapping[str, Results]
    ) -> None:
        super().__init__(**vars(run.results))
        self._run, self._executor, self._inputs, self.parts = run, run.executor, inputs, parts
        self._again: Callable[[], Results] | None = again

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
        """The run made again, for results that were unpickled."""
        if not self._again:
            raise mistake("these results were kept without their data", help="fit or run them again")
        again = self._again()
        if any(again.provenance.get(key) != self.provenance.get(key) for key in ("data", "rule", "version")):
            raise mistake("the data or ldaspec has changed since these results were pickled", help="run the spec again")
        return again._run

    @cached_property
    def exhibits(self) -> Exhibits:  # type: ignore[override]
        """Only results `without_rows` come here, and `_run` refuses them."""
        return self._run.results.exhibits

    @cached_property
    def _fitted(self) -> tuple[FrozenRule, Decision]:
        with computing(self.spec):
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
            return self.values[name]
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

        with computing(self.spec, self._reread):
            tables = exported_tables(self._run, self._run.executor)
            source = getattr(self._run.roles.tables[0], "snapshot", None)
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
        with computing(spec):
            if spec.split:
                rules = {value: part._main_rule for value, part in self.parts.items()}
                needs = {value: (rule.layout, rule.needed) for value, rule in rules.items()}
                divided = open_new_parts(spec, data, spec.split.text, needs, executor, labelled=False)
                rules |= {
                    value: self.parts[value]._with_track_records(divided[value]) for value in rules if value in divided
                }
                return case_frame(predicted_by_part(divided, rules), self._labels, index_of(data))
            rule = self._main_rule
            dataset = open_new(spec, data, rule.layout, rule.needed, executor, labelled=False)
            return case_frame(
                predicted_tables(self._with_track_records(dataset), dataset, executor), self._labels, index_of(data)
            )

    def write(self, *paths: PathLike, template: PathLike | None = None) -> list[Path]:
        """Writes reports, each in the format of its extension, with the options of the spec's first `report`."""
        like = replace(self._first_report, figures=None)
        if template is not None:
            like = replace(like, template=template_named(os.fspath(template), Path(template).absolute()))
        reports = tuple(replace(like, file=file_at(path)) for path in paths)
        return self._write(replace(self._no_outputs(), reports=reports))

    def export(self, path: PathLike) -> None:
        """Writes `cases` as CSV, TSV, Excel or Parquet, without holding it in memory."""
        self._write(replace(self._no_outputs(), exports=(CaseFile(Path(path).absolute(), os.fspath(path)),)))

    def save(self, *paths: PathLike) -> None:
        """Writes the fitted rule as JSON, for `use` and `load`; as a workbook; or as SQL, by each extension."""
        self._write(wanted := replace(self._no_outputs(), save=tuple(map(file_at, paths))))
        for notice in limits_of_saving(wanted):
            warnings.warn(notice.message, stacklevel=2)

    def write_outputs(self, progress: Progress = unseen) -> list[Path]:
        """Writes what the spec asks for, or on any error nothing."""
        return self._write(self.spec, progress)

    @property
    def _reread(self) -> list[Version]:
        """The files that listing the cases reads again."""
        return [file.version for file in self._run.files if file.reread or self._executor.remote]

    @property
    def _first_report(self) -> Report:
        return next((one for one in self.spec.reports if not one.is_for_each_case), Report(file_at("")))

    def _no_outputs(self) -> Spec:
        return replace(self.spec, reports=(), exports=(), save=(), predictions=())

    def _write(self, wanted: Spec, progress: Progress = unseen) -> list[Path]:
        outputs = Outputs(self, wanted, self._inputs)
        with outputs.staged(progress) as stage, computing(self.spec, self._reread if _lists_cases(wanted) else ()):
            for value, share in outputs.shares.items():
                (self if value is None else self.parts[value])._write_cases_and_rule(share, stage, progress)
            outputs.write_reports(stage, (self._executor if isinstance(self._executor, Threads) else Threads()).count)
        return outputs.written

    def _write_cases_and_rule(self, wanted: Spec, stage: Stage, progress: Progress) -> None:
        if _lists_cases(wanted):
            write_case_files(self._run, wanted, stage, progress)
        if wanted.save:
            self._rule("save")
            write_rules(replace(self.spec, save=wanted.save), *self._fitted, self.provenance, stage)

    def _with_track_records(self, dataset: Dataset) -> FrozenRule:
        """The main rule, with its track record for each fragment among these cases."""
        for notice in stranded_fragments(self._main_rule, [dataset], Threads()):
            warnings.warn(notice.message, stacklevel=3)
        fitted = (lambda: self._run) if self._again else None
        return with_track_records(self._main_rule, self.spec, self._fitted[1], [dataset], Threads(), fitted)

    @property
    def _main_rule(self) -> FrozenRule:
        rule = self._rule("classify with")
        return replace(rule, classifiers=rule.classifiers[:1])

    def _rule(self, purpose: str) -> FrozenRule:
        if not self.groups:
            raise mistake(f"there is no rule to {purpose}, because the spec has no `group`")
        return self._fitted[0]


def _lists_cases(wanted: Spec) -> bool:
    return bool(wanted.exports) or any(prediction.to for prediction in wanted.predictions)
