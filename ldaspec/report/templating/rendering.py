"""Runs a template over a run's results: each section, then the page around them, then the numbering."""

import re
from collections import ChainMap, Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from types import SimpleNamespace as Record

from markupsafe import Markup

from ldaspec.analyses.result_set import ResultSet
from ldaspec.language.statements.outputs import Report
from ldaspec.report.findings import Findings
from ldaspec.report.templating.assets import ATTRIBUTES, Assets
from ldaspec.report.templating.contents import FURTHER, choice_of, sections_of
from ldaspec.report.templating.context import template_context, template_filters
from ldaspec.report.templating.embedding import embedded
from ldaspec.report.templating.page import Page
from ldaspec.report.templating.parts import Parts
from ldaspec.report.templating.sandbox import Sandbox
from ldaspec.report.templating.store import layers_of, setting_of
from ldaspec.report.text.numbers import Style
from ldaspec.report.topics.overview.figures import Figures
from ldaspec.report.topics.overview.methods import shared_pieces
from ldaspec.report.topics.overview.parts import PARTS_IN_FULL

# The sections that a report of all the parts of a `split` has for them together.
_OF_THE_WHOLE = ("summary", "parts", "methods", "appendix")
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
    apa, past_tense = (bool(setting_of(layers_of(report.template), key)) for key in ("apa", "past_tense"))
    return Style(report.digits or Style.digits, apa, past_tense)


def render(results: ResultSet, figures: Figures, report: Report) -> Page:
    layers = layers_of(report.template)
    findings = Findings(results, style_of(report), choice_of(report, layers, results.spec))
    names, assets = sections_of(report, layers, findings.choice), Assets(layers)
    within = setting_of(layers, "parts_within")
    inner = dict(_part_pages(findings, names, report, assets, bool(within)))
    if inner and not within:
        names = [name for name in _OF_THE_WHOLE if name in names or name in ("summary", "parts")]
        names = [name for name in names if name not in findings.choice.dropped]
    rendering = _Rendering(findings, figures, report, assets)
    sections = rendering.sections(names)
    at = next((at for at, section in enumerate(sections) if section.name == "appendix"), len(sections))
    at = next((at + 1 for at, section in enumerate(sections) if section.name == within), at)
    sections[at:at] = [_section(name, page.html) for name, page in inner.items()]
    with rendering.sandbox.located_errors():
        html = rendering.sandbox.get_template("report.html").render(rendering.context | {"sections": sections})
    drawn = ChainMap({name: figure for page in inner.values() for name, figure in page.figures.items()}, figures)  # type: ignore[arg-type]
    grids = rendering.parts.grids | {id: grid for page in inner.values() for id, grid in page.tables.items()}
    return Page(_with_policy(assets.gather(_numbered(html))) + "\n", assets.by_url, drawn, grids)


def _part_pages(
    whole: Findings, names: Sequence[str], report: Report, assets: Assets, nested: bool
) -> Iterator[tuple[str, Page]]:
    """The sections of each part of a `split`, under the name that they have in the whole."""
    said = {piece for paragraph in shared_pieces(whole) for piece in paragraph}
    if len(whole.parts) > PARTS_IN_FULL and not (report.sections or whole.choice.everything or nested):
        names = [name for name in names if name in ("summary", "methods")]
    for number, results in enumerate(whole.results.parts.values(), 1):
        # The spec's notes on the sections that the whole has stand there alone.
        notes = tuple(note for note in results.spec.notes if note.section not in _OF_THE_WHOLE)
        findings = Findings(results, whole.style, whole.choice, said)
        findings.spec = replace(findings.spec, notes=notes)
        rendering = _Rendering(findings, figures := Figures(findings), report, assets)
        html = "\n".join(section.html for section in rendering.sections(names))
        page, name = Page(html, {}, figures, rendering.parts.grids), f"part{number}"
        yield name, embedded(page, name, results.part, "h3" if nested else "h2")


class _Rendering:
    """A template with its macros, ready for one set of findings."""

    def __init__(self, findings: Findings, figures: Figures, report: Report, assets: Assets) -> None:
        layers, self._report = layers_of(report.template), report
        self.parts, self.sandbox = Parts(findings, figures), Sandbox(layers, template_filters(findings))
        self.context = context = template_context(findings, figures, self.parts, report)
        context["style_sheet"] = Markup(assets.style_sheet())
        context["macros"] = macros = Record()
        with self.sandbox.located_errors():
            for depth, layer in reversed(list(enumerate(layers))):
                if layer.find("macros.html"):
                    module = self.sandbox.get_template(f"{depth}/macros.html").make_module(context)
                    vars(macros).update({name: one for name, one in vars(module).items() if not name.startswith("_")})
                    context |= vars(macros)

    def sections(self, names: Sequence[str]) -> list[Record]:
        """Those that have something to show."""
        made = {name: self._made(name) for name in names if name != FURTHER}
        # It is made last, since it has what the others didn't place.
        made |= {FURTHER: self._made(FURTHER)} if self._report.added and FURTHER in names else {}
        return [made[name] for name in names if name in made and made[name].html]

    def _made(self, name: str) -> Record:
        with self.sandbox.located_errors():
            template = self.sandbox.get_template(f"sections/{name}.html")
            return _section(name, template.render(self.context | {"section": name}).strip())


def _section(name: str, html: str) -> Record:
    heading = _HEADING.search(html)
    return Record(name=name, title=Markup(heading[1] if heading else ""), html=Markup(html))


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
