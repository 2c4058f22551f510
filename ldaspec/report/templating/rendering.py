"""Runs a template over a run's results: each section, then the page around them, then the numbering."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from types import SimpleNamespace as Record
from typing import Any

from markupsafe import Markup

from ldaspec.analyses.result_set import ResultSet
from ldaspec.language.statements.outputs import Report
from ldaspec.report.drawing.figure import Figure
from ldaspec.report.findings import Findings
from ldaspec.report.templating.assets import ATTRIBUTES, Assets
from ldaspec.report.templating.context import template_context, template_filters
from ldaspec.report.templating.page import Page
from ldaspec.report.templating.sandbox import Sandbox
from ldaspec.report.templating.store import Layer, layers_of
from ldaspec.report.text.numbers import Style

_HEADING = re.compile(r"<h2\b[^<>]*>((?:(?!</?h2\b).)*+)</h2>", re.DOTALL)
_NUMBER = re.compile(r'<a data-number="((table|figure)-[^"]*)"></a>')
_REFERENCE = re.compile(r'<a data-see="([^"]*)"></a>')
# Whatever a template holds, a browser then runs none of it and fetches nothing for it.
_POLICY = (
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; "
    "img-src data:; font-src data:; form-action 'none'; base-uri 'none'\">"
)


def render(results: ResultSet, figures: Mapping[str, Figure], report: Report) -> Page:
    layers = layers_of(report.template)
    style = Style(digits=report.digits or Style.digits, apa=bool(_setting(layers, "apa")))
    findings = Findings(results, style)
    context = template_context(findings, figures, report)
    assets = Assets(layers)
    context["style_sheet"] = Markup(assets.style_sheet())
    context["macros"] = macros = Record()
    sandbox = Sandbox(layers, template_filters(findings))
    with sandbox.located_errors():
        for depth, layer in reversed(list(enumerate(layers))):
            if layer.find("macros.html"):
                module = sandbox.get_template(f"{depth}/macros.html").make_module(context)
                vars(macros).update({name: macro for name, macro in vars(module).items() if not name.startswith("_")})
                context |= vars(macros)
        sections = []
        for name in report.sections or _setting(layers, "sections"):
            html = sandbox.get_template(f"sections/{name}.html").render(context | {"section": name}).strip()
            if html:
                heading = _HEADING.search(html)
                sections.append(Record(name=name, title=Markup(heading[1] if heading else ""), html=Markup(html)))
        html = sandbox.get_template("report.html").render(context | {"sections": sections})
    return Page(_with_policy(assets.gather(_numbered(html))) + "\n", assets.by_url, figures)


def _setting(layers: Sequence[Layer], key: str) -> Any:
    return next((layer.settings[key] for layer in layers if key in layer.settings), None)


def _numbered(html: str) -> str:
    """Numbers tables and figures as they come, and fills in the references to those that are there."""
    counts: Counter[str] = Counter()
    names: dict[str, str] = {}

    def number(match: re.Match[str]) -> str:
        counts[match[2]] += 1
        names.setdefault(match[1], f"{match[2].capitalize()}\u00a0{counts[match[2]]}")
        return str(counts[match[2]])

    def reference(match: re.Match[str]) -> str:
        return f' (<a href="#{match[1]}">{names[match[1]]}</a>)' if match[1] in names else ""

    html = _REFERENCE.sub(reference, _NUMBER.sub(number, html))
    # A reference that follows a bracket joins it: `(p = 0.01; Table 3)`.
    return re.sub(r'\) \((?=<a href="#(?:table|figure)-)', "; ", html)


def _with_policy(html: str) -> str:
    """A policy binds only what follows it, so it goes as early as it can, and only after tags that surely end."""
    opening = "".join(rf"\s*(<{tag}{ATTRIBUTES}>)?" for tag in ("html", "head", "meta(?= charset)"))
    start = re.match(rf"(?ai)\s*(<!doctype[^>]*>)?{opening}", html)
    end = start.end() if start else 0
    return html[:end] + _POLICY + html[end:]
