"""What a template sees: results under their dotted names, and wording, tables and figures on request.

Only built-in types, plain records of them and plain functions go in, so nothing in it can touch a file.
"""

import re
from collections.abc import Callable
from types import SimpleNamespace as Record
from typing import Any

from markupsafe import Markup

from ldaspec.language.statements.outputs import Report
from ldaspec.report.findings import Findings
from ldaspec.report.templating.parts import Parts
from ldaspec.report.templating.sandbox import shielded
from ldaspec.report.text.markup import code, plain, title_case, typeset, with_numbers_unbroken
from ldaspec.report.text.numbers import count, percent
from ldaspec.report.topics.overview.figures import Figures
from ldaspec.report.topics.overview.methods import method_paragraphs, references
from ldaspec.report.topics.overview.summary import check_text
from ldaspec.report.topics.overview.warnings import MOST_WARNINGS, warnings
from ldaspec.report.topics.registry import FACTS
from ldaspec.report.topics.validation.confusion import PAGE_ONE_GROUPS
from ldaspec.results.notices import Notice, unavailable

_EMPTY_HEADING = re.compile(r"<h3\b[^<>]*>(?:(?!</?h3\b).)*+</h3>\s*+(?=<h3\b|\Z)", re.DOTALL)


def template_context(f: Findings, figures: Figures, parts: Parts, report: Report) -> dict[str, Any]:
    spec, paragraphs = f.spec, method_paragraphs(f)
    results: dict[str, Any] = {**f.recorded.values, **f.recorded.tables}
    functions: dict[str, Callable[..., Any]] = {
        "text": parts.text,
        "get_table": parts.table,
        "get_figure": parts.figure,
        "table_tells": parts.table_tells,
        "figure_tells": parts.figure_tells,
        "unplaced": parts.unplaced,
        "unavailable": lambda *names: [_reason(notice) for notice in f.notices("unavailable", *names)],
    }
    return {
        **_namespaces(results),
        **{name: shielded(function) for name, function in functions.items()},
        "results": results,
        "title": spec.title,
        "author": spec.author or "",
        "paper": report.paper,
        "provenance": f.results.provenance,
        "grouped": bool(f.groups or f.parts),
        "part": "" if f.said is None else f.results.part,
        "saved_rule": bool(spec.use),
        "group_names": list(f.recorded.groups),
        "many_groups": len(f.groups) > PAGE_ONE_GROUPS,
        "main": f.main,
        "methods": [Record(name=one.name, kind=one.kind, heading=f.method_heading(one.name)) for one in spec.methods],
        "evaluations": f.evaluations,
        "headline": f.headline,
        "facts": [(name, with_numbers_unbroken(fact)) for name, fact in FACTS.made(f).items()],
        "warnings": warnings(f)[:MOST_WARNINGS],
        "notices": [
            Record(code=one.code, level=one.level, message=typeset(one.message, code)) for one in f.results.notices
        ],
        "checks": [Record(passed=check.passed, text=check_text(check)) for check in f.results.checks],
        "notes": [
            Record(section=note.section, text=paragraph)
            for note in spec.notes
            for paragraph in re.split(r"\n\s*\n", note.text.strip())
        ],
        "plots": [Record(name=name, section=one.section) for name, one in figures.plots().items()],
        "method_paragraphs": list(map(with_numbers_unbroken, paragraphs)),
        "references": list(map(with_numbers_unbroken, references(f, paragraphs))),
    }


def template_filters(f: Findings) -> dict[str, Callable[..., Any]]:
    return {
        "number": f.style.number,
        "percent": percent,
        "count": count,
        "probability": f.style.probability,
        "label": f.label,
        "group_label": lambda group: f.recorded.group_labels.get(group, group),
        "plain": plain,
        "title_case": title_case,
        "without_empty_headings": lambda text: Markup(_EMPTY_HEADING.sub("", Markup.escape(text)).strip()),
    }


def _reason(notice: Notice) -> str:
    """Why a result is unavailable. What to change in the spec is left to the appendix."""
    return typeset(unavailable(notice.arguments["what"], notice.arguments["reason"]).message)


def _namespaces(results: dict[str, Any]) -> dict[str, Any]:
    root = Record()
    for name, result in results.items():
        *path, last = name.split(".")
        space = root
        for part in path:
            space = vars(space).setdefault(part, Record())
        setattr(space, last, result)
    return vars(root)
