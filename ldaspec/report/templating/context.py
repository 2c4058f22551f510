"""What a template sees: results under their dotted names, and wording, tables and figures on request.

Only built-in types, plain records of them and plain functions go in, so nothing in it can touch a file.
"""

import html
import inspect
import re
from collections.abc import Callable, Mapping
from functools import partial
from types import SimpleNamespace as Record
from typing import Any

from markupsafe import Markup

from ldaspec.language.statements.outputs import Report
from ldaspec.report.drawing.figure import Figure
from ldaspec.report.findings import Findings
from ldaspec.report.tables.layout import FittedTable, fitted
from ldaspec.report.tables.undesigned import any_result
from ldaspec.report.templating.budget import TemplateMistake
from ldaspec.report.templating.page import FIGURE_URL
from ldaspec.report.templating.sandbox import shielded
from ldaspec.report.text.markup import anchor, plain, title_case
from ldaspec.report.text.numbers import count, percent
from ldaspec.report.topics.overview.methods import method_paragraphs, references
from ldaspec.report.topics.overview.summary import MOST_WARNINGS, PAGE_ONE_GROUPS, check_text, notice_text, warnings
from ldaspec.report.topics.registry import FACTS, FIGURES, PASSAGES, TABLES, PartRegistry, Product

_EMPTY_HEADING = re.compile(r"<h3\b[^<>]*>(?:(?!</?h3\b).)*+</h3>\s*+(?=<h3\b|\Z)", re.DOTALL)


def template_context(f: Findings, figures: Mapping[str, Figure], report: Report) -> dict[str, Any]:
    spec, paragraphs = f.spec, method_paragraphs(f)
    results: dict[str, Any] = {**f.results.values, **f.results.tables}
    functions: dict[str, Callable[..., Any]] = {
        "text": lambda *request: _asked(f, PASSAGES, "passage", *request) or "",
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
        "paper": report.paper,
        "provenance": f.results.provenance,
        "grouped": bool(f.groups),
        "saved_rule": bool(spec.use),
        "group_names": f.groups,
        "many_groups": len(f.groups) > PAGE_ONE_GROUPS,
        "main": f.main,
        "methods": [Record(name=one.name, kind=one.kind, heading=f.method_heading(one.name)) for one in spec.methods],
        "evaluations": f.evaluations,
        "headline": f.headline,
        "facts": list(FACTS.made(f).items()),
        "warnings": warnings(f)[:MOST_WARNINGS],
        "notices": [Record(code=one.code, level=one.level, message=notice_text(one)) for one in f.results.notices],
        "checks": [Record(passed=check.passed, text=check_text(check)) for check in f.results.checks],
        "notes": [
            Record(section=note.section, text=paragraph)
            for note in spec.notes
            for paragraph in re.split(r"\n\s*\n", note.text.strip())
        ],
        "plots": [Record(name=name, section=one.section) for name, one in figures.items() if one.section],
        "method_paragraphs": paragraphs,
        "references": references(f, paragraphs),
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
        "without_empty_headings": lambda text: Markup(_EMPTY_HEADING.sub("", Markup.escape(text)).strip()),
    }


def _namespaces(results: dict[str, Any]) -> dict[str, Any]:
    root = Record()
    for name, result in results.items():
        *path, last = name.split(".")
        space = root
        for part in path:
            space = vars(space).setdefault(part, Record())
        setattr(space, last, result)
    return vars(root)


def _asked(f: Findings, parts: PartRegistry[Product], noun: str, name: object = "", *given: object) -> Product | None:
    if not isinstance(name, str) or not (part := parts.by_name.get(name)):
        raise TemplateMistake(f"there is no {noun} named `{name}`", str(name), parts.by_name)
    wanted = list(inspect.signature(part.make).parameters.values())[1:]
    least = sum(parameter.default is parameter.empty for parameter in wanted)
    typed = all(isinstance(one, parameter.annotation) for one, parameter in zip(given, wanted, strict=False))
    if not typed or not least <= len(given) <= len(wanted):
        example = ", ".join([f'"{name}"', *(parameter.name for parameter in wanted)])
        raise TemplateMistake(f"ask for this {noun} as `({example})`")
    return part(f, *given)


def _table(f: Findings, name: object = "", *arguments: object) -> FittedTable | None:
    if isinstance(name, str) and name not in TABLES.by_name and (name in f.results.tables or "." in name):
        grid = any_result(f, name) if name in f.results.tables else None
    else:
        grid = _asked(f, TABLES, "table", name, *arguments)
    return fitted(grid, anchor("table", *map(str, (name, *arguments)))) if grid else None


def _figure(figures: Mapping[str, Figure], name: object = "", *_: object) -> Record | None:
    if not isinstance(name, str) or not (name in FIGURES.by_name or re.fullmatch(r"plot\d+", name)):
        raise TemplateMistake(f"there is no figure named `{name}`", str(name), FIGURES.by_name)
    if not (figure := figures.get(name)):
        return None
    image = Markup(f'<img src="{FIGURE_URL}{name}" alt="{html.escape(figure.alt)}">')
    width, height = (round(side, 3) for side in figure.inches)
    return Record(id=anchor("figure", name), caption=figure.caption, image=image, width=width, height=height)
