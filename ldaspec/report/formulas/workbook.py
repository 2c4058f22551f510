"""A rule as a workbook, whose formulas classify the rows that are typed into it."""

import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_range_abs, xl_rowcol_to_cell

from ldaspec.errors import Undefined
from ldaspec.language.saving import AS_JSON
from ldaspec.report.formats.office import EXCEL_CHARACTERS, EXCEL_COLUMNS, FIXED_DATE, write_cell
from ldaspec.report.formulas.terms import FirstOf, Formulas, Input, Intermediate, Operation, Score, Term
from ldaspec.version import VERSION

_OPERATIONS = {
    **{sign: f"{{0}}{sign}{{1}}" for sign in ("<", "<=", ">", ">=")},
    **{sign: f"({{0}}{sign}{{1}})" for sign in "-*/"},
    **{name: f"{name.upper()}({{0}})" for name in ("abs", "exp", "log10", "lower", "sqrt")},
    "==": "{0}={1}",
    "!=": "{0}<>{1}",
    "same": "EXACT({0},{1})",
    "log": "LN({0})",
    "floor": "INT({0})",
    "power": "POWER({0},{1})",
    "is_null": "ISERROR({0})",
    "truth": "IF({0},1,0)",
    "starts": "EXACT(LEFT({0},{2}),{1})",
    "from": "MID({0},{1},255)",
    "text": 'TRIM(SUBSTITUTE({0}&"","\u00a0"," "))',
    # Text is read with a decimal point, whatever the locale. With a comma it could mean two things.
    "number": 'IF(ISNUMBER({0}),{0},IF(OR(TRIM({0})="",TRIM({0})=".",ISNUMBER(FIND(",",{0}))),NA(),'
    '_xlfn.NUMBERVALUE({0},".",",")))',
}
_LISTS = {"sum": ("(", "+"), "any": ("OR(", ","), "greatest": ("MAX(", ",")}
# Other text stands in a cell, where it can't be taken for a part of a formula, and may be of any length.
_PLAIN_TEXT = re.compile(r"[A-Za-z0-9 ./<=?-]{0,20}")
_FORMULA_CHARACTERS, _FORMULA_DIGITS = 8_192, 15
_MOST_ROWS, _LEAST_ROWS, _FORMULA_CELLS = 1_000, 20, 40_000
_ROW = "\0"  # stands for a formula's own row


def to_workbook(formulas: Formulas, id_column: str, title: str, provenance: Mapping[str, Any]) -> bytes:
    typed = list(formulas.inputs)
    if id_column.casefold() not in {one.name.casefold() for one in typed}:
        typed.insert(0, Input(id_column, holds_text=True, optional=True))
    started = len(typed) + len(formulas.results) + 1
    places: dict[Input | Intermediate, int] = {one: place for place, one in enumerate(typed)}
    places |= {step: place for place, step in enumerate(formulas.steps, started + 1)}
    printer = _Printer(places)
    in_use, predicted = f"${xl_col_to_name(started)}{_ROW}", printer.text(formulas.results["predicted"])
    computed = [
        *((name, f'IF({in_use},IFERROR({printer.text(step)},""),"")') for name, step in formulas.results.items()),
        ("problem", f'IF({in_use},IF(ISERROR({predicted}),"a value is missing or can\'t be used",""),"")'),
        ("(in use)", f"COUNTA($A{_ROW}:${xl_col_to_name(len(typed) - 1)}{_ROW})>0"),
        *((f"({step.name})", f'IF({in_use},{printer.text(step.term)},"")') for step in formulas.steps),
    ]
    heads = [*(one.name for one in typed), *(name for name, _ in computed)]
    _refuse_too_large([*heads, *map(str, printer.constants)], [formula for _, formula in computed], len(heads))
    rows = min(max(_FORMULA_CELLS // len(computed), _LEAST_ROWS), _MOST_ROWS)

    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
        book.set_properties({"title": title, "created": FIXED_DATE})
        sheet, bold = book.add_worksheet("Cases"), book.add_format({"bold": True})
        shaded = book.add_format({"bold": True, "bg_color": "#E4EAF2"})
        text, posterior = book.add_format({"num_format": "@"}), book.add_format({"num_format": "0.000"})
        for place, name in enumerate(heads):
            write_cell(sheet, 0, place, name, bold if place < len(typed) else shaded)
            style = (text if typed[place].holds_text else None) if place < len(typed) else posterior
            width = 34 if place == started - 1 else min(max(len(name) + 3, 12), 40)
            sheet.set_column(place, place, width, style, {"hidden": place >= started, "level": int(place >= started)})
        sheet.freeze_panes(1, 0)
        for row in range(1, rows + 1):
            for place, (_, formula) in enumerate(computed, len(typed)):
                sheet.write_formula(
                    row, place, formula.replace(_ROW, str(row + 1)), None, False if place == started else ""
                )
        _add_rule(book, printer, bold)
        _add_notes(book, title, provenance, rows, bold)
    return stream.getvalue()


def _refuse_too_large(texts: list[str], formulas: list[str], columns: int) -> None:
    for size, limit, what in (
        (columns, EXCEL_COLUMNS, "columns"),
        (max(map(len, texts)), EXCEL_CHARACTERS, "characters in a cell"),
        (
            max(len(formula.replace(_ROW, "1000000")) for formula in formulas),
            _FORMULA_CHARACTERS,
            "characters in a formula",
        ),
    ):
        if size > limit:
            raise Undefined(f"this rule needs more than the {limit:,} {what} that a workbook can have", AS_JSON, "save")


class _Printer:
    """Prints a term as a formula, and collects the `scores` and `constants` that it leaves to other sheets."""

    def __init__(self, places: Mapping[Input | Intermediate, int]) -> None:
        self._places = places
        self.scores: list[Score] = []
        self.constants: dict[str | float, int] = {}

    def text(self, term: Term) -> str:
        match term:
            case None:
                return "NA()"
            case Input() | Intermediate():
                return f"${xl_col_to_name(self._places[term])}{_ROW}"
            case Score(_, features):
                self.scores.append(term)
                row, cells = len(self.scores), f"{self.text(features[0])}:{self.text(features[-1])}"
                slopes = xl_range_abs(row, 2, row, len(features) + 1)
                return f"Scores!{xl_rowcol_to_cell(row, 1, True, True)}+SUMPRODUCT({cells},Scores!{slopes})"
            case FirstOf(branches, otherwise):
                tests = (f"IF(IFERROR({self.text(test)},FALSE),{self.text(value)}," for test, value in branches)
                return "".join(tests) + self.text(otherwise) + ")" * len(branches)
            case Operation(name, operands) if name in _LISTS:
                opening, between = _LISTS[name]
                return f"{opening}{between.join(map(self.text, operands))})"
            case Operation(name, operands):
                return _OPERATIONS[name].format(*map(self.text, operands))
            case str() if _PLAIN_TEXT.fullmatch(term):
                return f'"{term}"'
            case float() if float(digits := f"{term:.{_FORMULA_DIGITS}G}") == term:
                return f"({digits})" if digits.startswith("-") else digits
        assert isinstance(term, str | float)
        return f"Constants!$A${self.constants.setdefault(term, len(self.constants) + 2)}"


def _add_rule(book: xlsxwriter.Workbook, printer: _Printer, bold: object) -> None:
    names = [feature.name for score in printer.scores[:1] for feature in score.features]
    scores = [[score.group, score.constant, *score.slopes.tolist()] for score in printer.scores]
    tables: dict[str, list[Sequence[object]]] = {
        "Scores": [["group", "(constant)", *names], *scores],
        "Constants": [["used in the formulas"], *([constant] for constant in printer.constants)],
    }
    for name, table in tables.items():
        sheet = book.add_worksheet(name)
        sheet.set_column(0, len(table[0]) - 1, 22)
        for row, cells in enumerate(table):
            for column, value in enumerate(cells):
                write_cell(sheet, row, column, value, *([] if row else [bold]))
        sheet.protect()


def _add_notes(book: xlsxwriter.Workbook, title: str, provenance: Mapping[str, Any], rows: int, bold: object) -> None:
    training = provenance.get("rule", {}).get("training", provenance)
    lines = [
        title,
        "",
        "Type or paste each case into a row of the sheet Cases, under the unshaded headings, in the units of the data.",
        f"The formulas reach down to row {rows + 1:,}. For more cases, copy a whole row, with its hidden columns.",
        "A case gets no group if a predictor is missing, can't be read, or has a level that the training data lacked.",
        "No case is judged undetermined or atypical here: posteriors assume that a case is of one of the groups.",
        "The hidden columns hold the working. The sheet Scores has the coefficients of the predictors, after any "
        "transform, against the first group.",
        "",
        f"Written by ldaspec {VERSION}, from:",
        *(f"{one['file']}: {one['rows']:,} rows, SHA-256 {one['sha256']}" for one in training["data"]),
        "",
        *training["spec"].splitlines(),
    ]
    sheet = book.add_worksheet("About")
    sheet.set_column(0, 0, 120, book.add_format({"text_wrap": True}))
    for row, line in enumerate(lines):
        write_cell(sheet, row, 0, line[:EXCEL_CHARACTERS], *([] if row else [bold]))
