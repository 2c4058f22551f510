"""Where rows come from: `data`, `use`, `validate` and `predict`."""

from __future__ import annotations

from dataclasses import field, replace
from typing import Self

from ldaspec.errors import mistake
from ldaspec.immutable import immutable
from ldaspec.language.statements.outputs import CASE_FILE_OPTIONS, TABLE_SUFFIXES, CaseFile, case_files
from ldaspec.language.statements.statement import Statement, statement_of, statement_with
from ldaspec.syntax import kinds
from ldaspec.syntax.settings import Setting, argument, option
from ldaspec.syntax.signatures import Bound, Parameter, Signature, refuse_repeats
from ldaspec.syntax.spelling import format_call, format_text
from ldaspec.syntax.values import File, Placed, Word

# By the module in `data/readers` that opens them. Any other extension is delimited text too.
DATA_SUFFIXES = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".gz"], "delimited"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "workbook"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"], "statistical"),
}
_SEPARATOR = replace(
    kinds.text_that("one character in double quotes", lambda text: len(text) == 1 or text == "\\t"),
    words=("tab",),
    spell=lambda mark: "tab" if mark == "\t" else format_text(mark),
)
_THOUSANDS = kinds.text_that("one character in double quotes", lambda text: len(text) == 1 and not text.isalnum())


@immutable
class Source(Setting):
    """A data file, or a glob, with its reading options. None leaves an option to detection."""

    file: File = argument(kinds.FILE)
    sheet: str | int | None = option(kinds.SHEET, "The sheet of a workbook.", None)
    missing: tuple[str | float, ...] = option(
        kinds.many(kinds.DATUM), 'More codes for a missing value, such as `["<0.5", -99]`.', ()
    )
    separator: str | None = option(_SEPARATOR, "What stands between cells, if it isn't detected.", None)
    decimal: str | None = option(kinds.DECIMAL_MARK, "The decimal mark, if it isn't detected.", None)
    thousands: str | None = option(_THOUSANDS, "The mark between thousands, if it isn't detected.", None)
    encoding: str | None = option(kinds.ENCODING, "The encoding of the file's text, if it isn't detected.", None)
    skip: int | None = option(
        kinds.whole(0, 1_000_000), "How many lines stand above the header, if it isn't found.", None
    )
    header: int | str | None = option(
        kinds.or_word(kinds.whole(1, 10), "yes", "no"),
        "How many rows hold the columns' names, which are then joined; `no` names them `column 1` and so on.",
        None,
    )
    first_row: int | None = option(
        kinds.whole(1, 10_000), "The line or row where the data starts, to pass over any under the header.", None
    )
    transpose: str | None = option(kinds.choice("yes", "no"), "`yes` if each case is a column.", None)
    hidden: str | None = option(kinds.choice("skip", "read"), "What to do with a sheet's hidden rows.", None)
    sha256: Word | None = option(kinds.HASH, "Pins the file: the run stops if its hash is any other.", None)
    hashed: bool = True  # not where no output has the provenance
    table: object = field(default=None, compare=False, repr=False)  # from Python; `file` then only names it

    @classmethod
    def read(cls, bound: Bound) -> Self:
        source = cls.of(bound)
        if source.thousands and source.thousands == source.decimal:
            raise mistake("`thousands` and `decimal` can't be the same mark", bound.spans["thousands"])
        return replace(source, separator="\t") if source.separator in ("tab", "\\t") else source


DATA = statement_of(
    Source,
    "data",
    "The data to fit: delimited text (also gzipped), Excel, OpenDocument, Parquet, SPSS, Stata or SAS. "
    "A pattern with `*` reads several files as one.",
    'data "skulls.csv"',
)
USE = statement_with(
    kinds.FILE,
    "use",
    "Takes a saved rule in place of `data`, for `validate` and `predict`.",
    'use "model.json"',
    beside_use=True,
)
_NAME = Parameter("name", kinds.IDENTIFIER, "Its part of the results' names; a second file needs one.", "validation")


@immutable
class Validate(Placed):
    """One `validate` statement: labelled data, and the name of its results."""

    source: Source
    name: str = _NAME.default

    def spelt(self) -> str:
        return self.source.spelt() + ("" if self.name == _NAME.default else f", name = {self.name}")


VALIDATE = Statement(
    "validate",
    "Scores the rule on labelled data that it hasn't seen.",
    'validate "test.csv"',
    Source.positional(),
    (_NAME, *Source.options()),
    repeats="several",
    read=lambda bound: Validate(Source.read(bound), bound["name"], span=bound.span),
    spell=Validate.spelt,
    needs_group=True,
    beside_use=True,
)


@immutable
class Predict(Placed):
    """A file of new cases, or one case as (column, value) pairs."""

    source: Source | None = None
    case: tuple[tuple[Word, float | str], ...] = ()
    to: CaseFile | None = None
    mixture: bool = False

    @staticmethod
    def read(bound: Bound) -> Predict:
        to = next(iter(case_files(bound, [bound["to"]] if bound["to"] else [])), None)
        if isinstance(bound["file"], File):
            return Predict(Source.read(bound), to=to, mixture=bound["mixture"] == "yes", span=bound.span)
        if bound["mixture"] == "yes":
            raise mistake("`mixture` is for a file of cases, and this is a single one", bound.spans["mixture"])
        if reading := next((one.name for one in Source.options() if one.name in bound), None):
            raise mistake(f"`{reading}` is for reading a file, and this is a single case", bound.spans[reading])
        refuse_repeats(column for column, _ in bound["file"].pairs)
        return Predict(case=bound["file"].pairs, to=to, span=bound.span)

    def spelt(self) -> str:
        values = (f"{kinds.COLUMN.spelt(column)} = {kinds.DATUM.spelt(value)}" for column, value in self.case)
        cases = self.source.spelt() if self.source else format_call("case", ", ".join(values))
        return cases + ", mixture = yes" * self.mixture


_CASE = Signature("case", "One case, by its values.", "case(age = 26, income = 47)", pairs=(kinds.COLUMN, kinds.DATUM))
PREDICT = Statement(
    "predict",
    "Classifies the rows of a file, or one case.",
    'predict "new.csv", to = "scored.csv"',
    (Parameter("file", replace(kinds.FILE, forms=(_CASE,)), required=True),),
    (
        Parameter("to", kinds.file_ending(*TABLE_SUFFIXES), "Writes every case with its group and posteriors."),
        *CASE_FILE_OPTIONS,
        Parameter("mixture", kinds.choice("yes", "no"), "Estimates the groups' shares of this file's cases.", "no"),
        *Source.options(),
    ),
    repeats="several",
    read=Predict.read,
    spell=Predict.spelt,
    names_output=lambda bound: "to" in bound,
    needs_group=True,
    beside_use=True,
)
