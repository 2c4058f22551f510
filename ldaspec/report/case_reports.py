"""Reports of which each new case has its own: their files, and the results as they bear on one case."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import PurePosixPath

from ldaspec.analyses.result_set import ResultSet
from ldaspec.errors import LdaspecError, mistake
from ldaspec.language.split import file_names
from ldaspec.language.statements.outputs import CASE_PLACEHOLDER, CASE_TEMPLATE, Report
from ldaspec.limits import LISTED_CASES
from ldaspec.report.text.markup import abridged
from ldaspec.syntax.spelling import format_text
from ldaspec.wording import counted

# The results of the batch, by a part of their names. No case's file is to hold anything of another case.
_OF_THE_BATCH = {"predictions", "unlabelled", "new", "drift", "mixture"}
_NOTICES_FOR_A_CASE = ("chance_level", "drift", "estimated_accuracy")


def case_reports(results: ResultSet, reports: Sequence[Report]) -> list[tuple[ResultSet, list[Report]]]:
    """Each case's results, with its own copies of these reports. Under `split`, it has those of its part."""
    wholes = list(results.parts.values()) or [results]
    cases = [(whole, index) for whole in wholes if whole.casebook for index in range(len(whole.casebook.cases))]
    _refuse(reports, len(cases), any(map(_has_unlisted_cases, wholes)))
    ids = _distinct([whole.casebook.cases[index].id for whole, index in cases if whole.casebook])
    names = file_names(ids)
    return [
        (_for_case(whole, index), [_named(report, names[id]) for report in reports])
        for (whole, index), id in zip(cases, ids, strict=True)
    ]


def _has_unlisted_cases(results: ResultSet) -> bool:
    main = results.spec.methods[0].name if results.spec.methods else ""
    new, unlabelled = results.values.get(f"{main}.new.n", 0), results.tables.get(f"{main}.unlabelled")
    cut_short = unlabelled and len(unlabelled.rows) >= LISTED_CASES and results.values.get("data.rows_unlabelled")
    return bool(cut_short or (isinstance(new, int) and new > LISTED_CASES))


def _refuse(reports: Sequence[Report], cases: int, unlisted: bool) -> None:
    if mistakes := [diagnostic for report in reports for diagnostic in report.case_mistakes()]:
        raise LdaspecError(*mistakes)
    file = reports[0].file
    if not cases:
        help = 'add `predict "new.csv"`, or leave the label of a row of the data empty'
        raise mistake(f"{file.written} is for a new case, and there is none", file.span, help=help)
    if unlisted or cases > LISTED_CASES:
        reason = f"there are too many new cases for each to have a report: the limit is {LISTED_CASES:,}"
        raise mistake(reason, file.span, help='divide the file, or list them all with `to = "scored.xlsx"`')
    for file in (report.file for report in reports if cases > 1 and CASE_PLACEHOLDER not in report.file.path.name):
        name = PurePosixPath(file.written)
        example = format_text(str(name.with_stem(f"{name.stem}-{CASE_PLACEHOLDER}")))
        reason = f"the template `{CASE_TEMPLATE}` is for one case, and there are {counted(cases, 'new case')}"
        raise mistake(reason, file.span, help=f"put `{CASE_PLACEHOLDER}` in the name, as in {example}")


def _distinct(ids: Sequence[str]) -> list[str]:
    """An id that repeats is numbered, but never as another case is named."""
    taken, distinct = set(ids), dict[str, None]()
    for id in ids:
        numbered = (f"{id}-{copy}" for copy in count(2))
        name = next(name for name in numbered if name not in taken) if id in distinct else id
        distinct[name] = None
        taken.add(name)
    return list(distinct)


def _named(report: Report, name: str) -> Report:
    file = report.file
    path, written = file.path.name.replace(CASE_PLACEHOLDER, name), file.written.replace(CASE_PLACEHOLDER, name)
    template = CASE_TEMPLATE if report.template == Report.template else report.template
    return replace(report, file=replace(file, path=file.path.with_name(path), written=written), template=template)


def _for_case(results: ResultSet, index: int) -> ResultSet:
    """As if it had been the only one under `predict`."""
    assert results.casebook
    case, spec = results.casebook.cases[index], results.spec

    def of_the_rule(name: str) -> bool:
        first, *rest = name.split(".")
        return (rest[0] if first in methods else first) not in _OF_THE_BATCH

    methods = [method.name for method in spec.methods]
    values = {name: value for name, value in results.values.items() if of_the_rule(name)}
    tables = {name: table for name, table in results.tables.items() if of_the_rule(name)}
    for method in methods:
        if listing := results.tables.get(f"{method}.{case.table}"):
            tables[f"{method}.predictions"] = replace(listing, rows=[case.id], values=[listing.values[case.place]])
            values[f"{method}.new.n"] = 1
    noun = "row" if case.table == "unlabelled" and not spec.id else "case"
    return results.for_reports(
        spec=replace(spec, title=f"{spec.title}: {noun} {abridged(case.id)}", plots=()),
        values=values,
        tables=tables,
        notices=[notice for notice in results.notices if notice.code in _NOTICES_FOR_A_CASE],
        casebook=results.casebook.only(index),
    )
