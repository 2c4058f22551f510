"""What a template sees: results under their dotted names, and wording, tables and figures on request.

Only built-in types, plain records of them and plain functions go in, so nothing in it can touch a file.
"""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any

from markupsafe import Markup

from ldaspec.language.statements.outputs import Report
from ldaspec.report.catalogue import FIGURES, PASSAGES, TABLES
from ldaspec.report.drawing.figure import Figure
from ldaspec.report.findings import Findings
from ldaspec.report.tables.layout import fitted
from ldaspec.report.tables.undesigned import any_result
from ldaspec.report.templating.page import figure_tag
from ldaspec.report.templating.sandbox import TemplateMistake, shielded
from ldaspec.report.text.markup import anchor, plain, title_case
from ldaspec.report.text.numbers import count, percent
from ldaspec.report.topics.overview.methods import paragraphs
from ldaspec.report.topics.overview.references import references_in
from ldaspec.report.topics.overview.summary import PAGE_ONE_GROUPS, check_text, facts, leading_warnings, notice_text

_EMPTY_HEADING = re.compile(r"<h3\b[^>]*>(?:(?!</h3>).)*</h3>\s*(?=<h3\b|\Z)", re.DOTALL)


def template_context(f: Findings, figures: Mapping[str, Figure], report: Report) -> dict[str, Any]:
    spec, paper = f.spec, report.paper
    results: dict[str, Any] = {**f.results.values, **f.results.tables}
    method_paragraphs = paragraphs(f)
    functions: dict[str, Callable[..., Any]] = {
        "text": partial(_asked, f, PASSAGES, "passage"),
        "get_table": partial(_table, f),
        "get_figure": partial(_figure, figures),
        "unavailable": lambda *names: [notice_text(notice) for notice in f.notices("unavailable", *names)],
    }
    return {
        **_namespaces(results),
        **{name: shielded(function) for name, function in functions.items()},
        "results": results,
        "title": spec.title,
        "author": spec.author or "",
        "paper": paper,
        "provenance": f.results.provenance,
        "grouped": bool(f.groups),
        "saved_rule": bool(spec.use),
        "group_names": f.groups,
        "many_groups": len(f.groups) > PAGE_ONE_GROUPS,
        "main": f.main,
        "methods": [
            SimpleNamespace(name=one.name, kind=one.kind, heading=f.method_heading(one.name)) for one in spec.methods
        ],
        "evaluations": f.evaluations,
        "headline": f.headline,
        "facts": facts(f),
        "warnings": leading_warnings(f),
        "notices": [
            SimpleNamespace(code=notice.code, level=notice.level, message=notice_text(notice))
            for notice in f.results.notices
        ],
        "checks": [SimpleNamespace(passed=check.passed, text=check_text(check)) for check in f.results.checks],
        "notes": [
            SimpleNamespace(section=note.section, text=paragraph)
            for note in spec.notes
            for paragraph in re.split(r"\n\s*\n", note.text.strip())
        ],
        "plots": [
            SimpleNamespace(name=name, section=one.section) for name, one in figures.items() if name not in FIGURES
        ],
        "method_paragraphs": method_paragraphs,
        "references": references_in(
            " ".join(method_paragraphs), (work for one in spec.methods for work in one.works())
        ),
    }


def template_filters(f: Findings) -> dict[str, Callable[..., Any]]:
    return {
        "number": f.style.number,
        "percent": percent,
        "count": count,
        "probability": f.style.probability,
        "label": f.label,
        "plain": plain,
        "title_case": title_case,
        "without_empty_headings": lambda html: Markup(_EMPTY_HEADING.sub("", Markup.escape(html)).strip()),
    }


def _namespaces(results: dict[str, Any]) -> dict[str, Any]:
    root = SimpleNamespace()
    for name, result in results.items():
        *path, last = name.split(".")
        space = root
        for part in path:
            space = vars(space).setdefault(part, SimpleNamespace())
        setattr(space, last, result)
    return vars(root)


def _asked(f: Findings, known: Mapping[str, Callable[..., Any]], noun: str, name: Any = "", *arguments: Any) -> Any:
    if not isinstance(name, str) or name not in known:
        raise TemplateMistake(f"there is no {noun} named `{name}`", str(name), known)
    wanted = list(inspect.signature(known[name]).parameters.values())[1:]
    least = sum(parameter.default is parameter.empty for parameter in wanted)
    typed = all(isinstance(given, parameter.annotation) for given, parameter in zip(arguments, wanted, strict=False))
    if not typed or not least <= len(arguments) <= len(wanted):
        example = ", ".join([f'"{name}"', *(parameter.name for parameter in wanted)])
        raise TemplateMistake(f"ask for this {noun} as `({example})`")
    return known[name](f, *arguments)


def _table(f: Findings, name: Any = "", *arguments: Any) -> SimpleNamespace | None:
    if isinstance(name, str) and name not in TABLES and f.table(name):
        grid = any_result(f, name, f.table(name))
    elif isinstance(name, str) and "." in name:
        return None
    else:
        grid = _asked(f, TABLES, "table", name, *arguments)
    return SimpleNamespace(id=anchor("table", name, *map(str, arguments)), **vars(fitted(grid))) if grid else None


def _figure(figures: Mapping[str, Figure], name: Any = "", *_: Any) -> SimpleNamespace | None:
    if not isinstance(name, str) or not (name in FIGURES or re.fullmatch(r"plot\d+", name)):
        raise TemplateMistake(f"there is no figure named `{name}`", str(name), FIGURES)
    figure = figures.get(name)
    if not figure:
        return None
    return SimpleNamespace(
        id=anchor("figure", name),
        caption=figure.caption,
        image=Markup(figure_tag(figure)),
        width=round(figure.width, 3),
        height=round(figure.height, 3),
    )
