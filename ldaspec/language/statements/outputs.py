"""What a run checks and writes: `expect`, `plot`, `report`, `export` and `save`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Literal, Self

from ldaspec.errors import Diagnostic, mistake
from ldaspec.immutable import immutable
from ldaspec.language.statements.statement import SpecSoFar, Statement, statement_with
from ldaspec.syntax import kinds
from ldaspec.syntax.expressions import EXPECTATION
from ldaspec.syntax.settings import Setting, option
from ldaspec.syntax.signatures import Bound, Kind, Parameter, Signature, refuse_repeats
from ldaspec.syntax.spelling import format_call
from ldaspec.syntax.values import File, Word

SECTIONS = (
    *("summary", "methods", "data", "distances", "canonical", "classification"),
    *("comparison", "predictions", "outliers", "assumptions", "appendix"),
)
REPORT_SUFFIXES = (".html", ".pdf", ".docx", ".xlsx", ".json")
CASE_PLACEHOLDER, CASE_TEMPLATE = "{id}", "case"
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")

EXPECT = statement_with(
    EXPECTATION,
    "expect",
    "A check on the results. If it fails, the report is still written and says so, and the exit status is 1.",
    "expect lda.cv.accuracy >= 0.8",
    repeats="additive",
    takes_expression=True,
    beside_use=True,
)


@immutable
class Plot(Setting):
    """One `plot` statement. `axes` are columns, or for `scores` functions such as `LD1`; `regions` takes either."""

    kind: Literal["scatter", "scores", "histogram", "regions", "gains", "calibration"]
    axes: tuple[Word, ...]
    ellipse: float | Literal["none"] = option(
        kinds.or_word(kinds.PROBABILITY, "none"), "The share that each group's ellipse holds.", 0.95
    )
    caption: str | None = option(kinds.TEXT, "Replaces the caption.", None)

    @classmethod
    def read(cls, bound: Bound) -> Self:
        form = bound["figure"]
        axes = tuple(form[axis] for axis in ("x", "y") if axis in form)
        functions = [kinds.function_name(axis.text) for axis in axes]
        if form.name == "regions" and any(functions):
            if not all(functions):
                raise mistake("`regions` takes two predictors or two functions, not one of each", form.span)
            axes = tuple(replace(axis, text=axis.text.upper()) for axis in axes)
        refuse_repeats(axes)
        return cls.of(bound, kind=form.name, axes=axes)

    def spelt(self) -> str:
        return ", ".join([format_call(self.kind, kinds.COLUMN.spelt(self.axes)), *self.spelt_options()])

    @property
    def of_posteriors(self) -> bool:
        """Whether it shows how the rule for two groups did, and not the rows."""
        return not self.axes

    @property
    def ellipse_share(self) -> float | None:
        return None if self.ellipse == "none" else self.ellipse


def _figure(name: str, doc: str, example: str, kind: Kind, *axes: str) -> Signature:
    return Signature(name, doc, example, tuple(Parameter(axis, kind, required=True) for axis in axes))


_FIGURES = (
    _figure("scatter", "Two columns, by group.", "scatter(length, width)", kinds.COLUMN, "x", "y"),
    _figure("scores", "The scores on two discriminant functions.", "scores(LD1, LD3)", kinds.FUNCTION, "x", "y"),
    _figure("histogram", "One column, by group.", "histogram(length)", kinds.COLUMN, "x"),
    _figure(
        "regions", "Decision regions over two predictors or two functions.", "regions(LD1, LD2)", kinds.COLUMN, "x", "y"
    ),
    Signature("gains", "For two groups: how much of the positive one the highest posteriors capture.", "gains"),
    Signature("calibration", "For two groups: the observed share against the posterior.", "calibration"),
)
PLOT = Statement(
    "plot",
    "One more figure in the report.",
    "plot scatter(length, width), ellipse = 0.9",
    (Parameter("figure", Kind(forms=_FIGURES), required=True),),
    Plot.options(),
    repeats="additive",
    read=Plot.read,
    spell=Plot.spelt,
    beside_use=True,
)


_PARTS = kinds.many(replace(kinds.LABEL, noun="a table's, a figure's or a section's name", names=""))


@immutable
class Report(Setting):
    """One report's file, with its options. `template` is a name, or a folder that is ready to open."""

    file: File
    template: str | Path = option(kinds.TEMPLATE, "See `ldaspec templates`.", "default")
    sections: tuple[str, ...] | None = option(kinds.many(kinds.choice(*SECTIONS)), "Only these sections.", None)
    dropped: tuple[Word, ...] = option(_PARTS, "Tables, figures or sections to leave out.", (), name="except")
    added: tuple[Word, ...] = option(_PARTS, "Tables, figures or sections to add.", (), name="also")
    paper: Literal["a4", "letter"] = option(kinds.choice("a4", "letter"), "The size of the page.", "a4")
    digits: int | None = option(kinds.whole(1, 15), "How many digits numbers are printed with.", None)
    figures: File | None = option(
        replace(kinds.FILE, noun="a folder in double quotes"), "Also writes each figure there.", None
    )
    engine: Literal["weasyprint", "plutoprint"] | None = option(
        kinds.choice("weasyprint", "plutoprint"), "What makes a PDF. By default, the first of these that loads.", None
    )

    @property
    def is_for_each_case(self) -> bool:
        return CASE_PLACEHOLDER in self.file.written or self.template == CASE_TEMPLATE

    def case_mistakes(self) -> Iterator[Diagnostic]:
        """In a report that each case is to have."""
        file, typed = self.file, PurePosixPath(self.file.written.replace("\\", "/"))
        if CASE_PLACEHOLDER in str(typed.parent):
            help = f'as in "cases/{CASE_PLACEHOLDER}{typed.suffix}"'
            yield Diagnostic(
                f"`{CASE_PLACEHOLDER}` goes in the file's own name, and not in a folder's", file.span, help=help
            )
        if typed.suffix.lower() in (".json", ".xlsx"):
            help = 'write it as HTML, PDF or Word; `to = "scored.xlsx"` on `predict` lists every case'
            yield Diagnostic(f"a {typed.suffix} report holds the whole run, and not one case", file.span, help=help)
        if self.figures:
            help = "put it on the run's own report"
            yield Diagnostic("`figures` can't go with a report for each case", self.figures.span, help=help)

    @property
    def is_pdf(self) -> bool:
        return self.file.path.suffix.lower() == ".pdf"


def _read_reports(bound: Bound) -> list[Report]:
    sections = bound["sections"] and tuple(dict.fromkeys(bound["sections"]))
    refuse_repeats([*bound["except"], *bound["also"]])
    return [Report.of(bound, file=file, sections=sections) for file in bound["files"]]


def _default_files(spec: SpecSoFar) -> dict[str, tuple[File, ...]]:
    paths = [spec.path.with_suffix(suffix) for suffix in (".html", ".pdf")] if spec.path else []
    return {"files": tuple(File(path, path.name) for path in paths)}


REPORT = Statement(
    "report",
    "The reports to write. Each one's format follows from its extension.",
    'report "skulls.html", "skulls.pdf"',
    (Parameter("files", kinds.many(kinds.file_ending(*REPORT_SUFFIXES))),),
    Report.options(),
    default="HTML and PDF, named after the spec and beside it",
    repeats="several",
    read=_read_reports,
    spell=None,
    implied=_default_files,
    names_output=lambda _: True,
    beside_use=True,
)


@immutable
class CaseFile(File):
    """A file with a row for each case. `keep` has the input columns to copy into it, or the word `all`."""

    keep: tuple[Word | Literal["all"], ...] = ()
    decimal: str = "."


CASE_FILE_OPTIONS = (
    Parameter("keep", kinds.or_word(kinds.many(kinds.COLUMN), "all"), "Input columns to copy after the results."),
    Parameter("write_decimal", kinds.DECIMAL_MARK, 'The decimal mark to write. With ",", a CSV has semicolons.', "."),
)


def case_files(bound: Bound, files: Sequence[File]) -> tuple[CaseFile, ...]:
    """With the statement's `CASE_FILE_OPTIONS`."""
    keep = bound["keep"] or ()
    refuse_repeats(column for column in keep if isinstance(column, Word))
    if not files and (name := next((one.name for one in CASE_FILE_OPTIONS if bound[one.name] != one.default), None)):
        raise mistake(f"`{name}` is for the file that is written", bound.spans[name], help='add: to = "scored.csv"')
    return tuple(CaseFile(file.path, file.written, keep, bound["write_decimal"], span=file.span) for file in files)


EXPORT = Statement(
    "export",
    "Writes one row for each row of the data, with its scores and predictions.",
    'export "cases.csv", keep = all',
    (Parameter("value", kinds.many(kinds.file_ending(*TABLE_SUFFIXES)), required=True),),
    CASE_FILE_OPTIONS,
    read=lambda bound: case_files(bound, bound["value"]),
    spell=None,
    absent=(),
    names_output=lambda _: True,
)
SAVE = statement_with(
    kinds.many(kinds.file_ending(".json", ".xlsx", ".sql")),
    "save",
    "Writes the fitted rule: as JSON, for `use` and `ldaspec predict`; as a workbook with live formulas; or as SQL.",
    'save "rule.json", "rule.xlsx", "rule.sql"',
    absent=(),
    beside_use=True,
    spell=None,
    names_output=lambda _: True,
    needs_group=True,
)
