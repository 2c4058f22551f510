"""Codes that were read as missing, and values below a detection limit."""

from collections.abc import Iterable

from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, first_rows, numeric, words
from ldaspec.report.text.markup import italic, see
from ldaspec.report.text.numbers import count
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.registry import PASSAGES, RULE_METHODS, TABLES
from ldaspec.syntax.spelling import format_number
from ldaspec.syntax.values import ColumnList, Word
from ldaspec.wording import counted, listed, some


def _codes(codes: Iterable[str | float], conjunction: str) -> str:
    cells = (
        italic(one) if isinstance(one, str) else format_number(one).replace("-", "−") for one in codes if one != ""
    )
    return listed([*cells, *["an empty cell"] * ("" in codes)], conjunction)


def _columns(f: Findings, columns: ColumnList) -> str:
    names = (
        f.column(one.text) if isinstance(one, Word) else f"{f.column(one.first.text)} to {f.column(one.last.text)}"
        for one in columns
    )
    return listed(names, most=8)


@RULE_METHODS.add("values")
def values_methods(f: Findings) -> str:
    blanks = [f"{_codes(blank.codes, 'and')} in {_columns(f, blank.columns)}" for blank in f.spec.blanks]
    return sentences(f"We treated {listed(blanks, most=6)} as missing." if blanks else "", _nondetects(f))


def _nondetects(f: Findings) -> str:
    stated, table = f.spec.nondetects, f.table("data.nondetects")
    below = round(sum(map(sum, table.values)))
    if not stated or (table and not below):
        return ""
    values = some(below, "value") if below else "values"
    replaced = f"We replaced {values} below a detection limit with {stated.fraction:g} times that limit"
    if not stated.codes:
        return f"{replaced}."
    return (
        f"{replaced}; where a cell was {_codes(stated.codes, 'or')}, we took the smallest detected value of its column "
        "for the limit."
    )


@PASSAGES.add("nondetects", needs="data.nondetects")
def nondetects_passage(f: Findings) -> str:
    table = f.table("data.nondetects")
    cases, name = max(zip(map(sum, table.values), table.rows, strict=True))
    if not cases:
        return ""
    share = f"{count(cases)} of {counted(f.data.cases, 'case')}"
    return (
        f"Values below the detection limit {f.tense('are')} commonest in {f.column(name)}, with "
        f"{share}{see('nondetects')}."
    )


@TABLES.add("nondetects", needs="data.nondetects")
def nondetects_table(f: Findings) -> Grid | None:
    table = f.table("data.nondetects")
    affected = [(name, counts) for name, counts in zip(table.rows, table.values, strict=True) if any(counts)]
    if not affected:
        return None
    rows, cut = first_rows(affected, "columns", "data.nondetects")
    groups, groups_cut = first_rows(f.groups, "groups", "data.nondetects", 10)
    columns = [words("Predictor" if f.groups else "Variable", (f.label(name) for name, _ in rows))]
    columns += [
        numeric(f.group_heading(one), (count(counts[at]) for _, counts in rows)) for at, one in enumerate(groups)
    ]
    columns.append(numeric("All", (count(sum(counts)) for _, counts in rows)))
    return Grid("Cases below the detection limit", columns, cut=sentences(cut, groups_cut))
