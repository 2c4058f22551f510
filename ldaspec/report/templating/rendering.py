"""Runs a template over a run's results: each section, then the page around them, then the numbering."""

import re
from collections import Counter
from types import SimpleNamespace as Record

from markupsafe import Markup

from ldaspec.analyses.result_set import ResultSet
from ldaspec.language.statements.outputs import Report
from ldaspec.report.findings import Findings
from ldaspec.report.templating.assets import ATTRIBUTES, Assets
from ldaspec.report.templating.contents import FURTHER, choice_of, sections_of
from ldaspec.report.templating.context import template_context, template_filters
from ldaspec.report.templating.page import Page
from ldaspec.report.templating.parts import Parts
from ldaspec.report.templating.sandbox import Sandbox
from ldaspec.report.templating.store import layers_of, setting_of
from ldaspec.report.text.numbers import Style
from ldaspec.report.topics.overview.figures import Figures

_HEADING = re.compile(r"<h2\b[^<>]*>((?:(?!</?h2\b).)*+)</h2>", re.DOTALL)
_NUMBER = re.compile(r'<a data-number="((table|figure)-[^"]*)"></a>')
_CONTINUED = re.compile(r'(data-continued="|<p class="caption continued">)(table-[^"<]*)("|</p>)')
_REFERENCE = re.compile(r'<a data-see="([^"]*)"></a>')
# Whatever a template holds, a browser then runs none of it and fetches nothing for it.
_POLICY = (
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; "
    "img-src data:; font-src data:; form-action 'none'; base-uri 'none'\">"
)


def style_of(report: Report) -> Style:
    return Style(digits=report.digits or Style.digits, apa=bool(setting_of(layers_of(report.template), "apa")))


def render(results: ResultSet, figures: Figures, report: Report) -> Page:
    layers = layers_of(report.template)
    findings = Findings(results, style_of(report), choice_of(report, layers, results.spec))
    parts = Parts(findings, figures)
    context = template_context(findings, figures, parts, report)
    assets = Assets(layers)
    context["style_sheet"] = Markup(assets.style_sheet())
    context["macros"] = macros = Record()
    sandbox = Sandbox(layers, template_filters(findings))

    def section(name: str) -> Record:
        html = sandbox.get_template(f"sections/{name}.html").render(context | {"section": name}).strip()
        heading = _HEADING.search(html)
        return Record(name=name, title=Markup(heading[1] if heading else ""), html=Markup(html))

    with sandbox.located_errors():
        for depth, layer in reversed(list(enumerate(layers))):
            if layer.find("macros.html"):
                module = sandbox.get_template(f"{depth}/macros.html").make_module(context)
                vars(macros).update({name: macro for name, macro in vars(module).items() if not name.startswith("_")})
                context |= vars(macros)
        names = sections_of(report, layers, findings.choice)
        made = {name: section(name) for name in names if name != FURTHER}
        # It is made last, since it has what the others didn't place.
        made |= {FURTHER: section(FURTHER)} if report.added else {}
        sections = [made[name] for name in names if name in made and made[name].html]
        html = sandbox.get_template("report.html").render(context | {"sections": sections})
    return Page(_with_policy(assets.gather(_numbered(html))) + "\n", assets.by_url, figures, parts.grids)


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

    def continued(match: re.Match[str]) -> str:
        name = names.get(match[2], "Table")
        linked = f'<a href="#{match[2]}">{name}</a>' if match[3] == "</p>" else name
        return f"{match[1]}{linked}, continued{match[3]}"

    html = _CONTINUED.sub(continued, _REFERENCE.sub(reference, _NUMBER.sub(number, html)))
    # A reference that follows a bracket joins it: `(p = 0.01; Table 3)`.
    return re.sub(r'\) \((?=<a href="#(?:table|figure)-)', "; ", html)


def _with_policy(html: str) -> str:
    """A policy binds only what follows it, so it goes as early as it can, and only after tags that surely end."""
    opening = "".join(rf"\s*(<{tag}{ATTRIBUTES}>)?" for tag in ("html", "head", "meta(?= charset)"))
    start = re.match(rf"(?ai)\s*(<!doctype[^>]*>)?{opening}", html)
    end = start.end() if start else 0
    return html[:end] + _POLICY + html[end:]
