"""What `except` and `also` may name, and the sections that a report then has. No topic is loaded to tell."""

import re
from collections.abc import Sequence

from ldaspec.errors import mistake
from ldaspec.language.spec import Spec
from ldaspec.language.statements.outputs import Report
from ldaspec.methods.registry import METHODS
from ldaspec.report.choice import Choice
from ldaspec.report.templating.store import Layer, files_in, read_text, setting_of
from ldaspec.results.catalogue import CATALOGUE, TableResult, full_name
from ldaspec.wording import did_you_mean, quoted

# The section for what `also` names and no other section has a place for.
FURTHER = "further"
_CALL = re.compile(r"""\b(?:table|figure|say|show|all)(?:_if_telling)?\(\s*["']([\w.]+)["']""")


def choice_of(report: Report, layers: Sequence[Layer], spec: Spec) -> Choice:
    names = _names_in(layers, spec) if report.dropped or report.added else set()
    for word in (*report.dropped, *report.added):
        if word.text not in names and word.text not in result_tables(spec):
            guess = did_you_mean(word.text, [*sorted(names), *result_tables(spec)])
            help = "" if guess else f"it has {quoted(sorted(names))}"
            raise mistake(f"a report has no table, figure or section `{word.text}`", word.span, label=guess, help=help)
    dropped, added = (frozenset(word.text for word in words) for words in (report.dropped, report.added))
    dropped |= frozenset(setting_of(layers, "except") or ()) - added
    always, sections = frozenset(setting_of(layers, "also") or ()), frozenset(report.sections or ())
    return Choice(dropped, added, always, bool(setting_of(layers, "everything")), sections and sections | added)


def sections_of(report: Report, layers: Sequence[Layer], choice: Choice) -> list[str]:
    """The report's sections, in order. One that `also` adds comes after the template's own, but before its appendix."""
    listed = list(report.sections or setting_of(layers, "sections"))
    added = [word.text for word in report.added if word.text in _sections_in(layers) and word.text not in listed]
    at = listed.index("appendix") if "appendix" in listed else len(listed)
    return [name for name in [*listed[:at], *added, FURTHER, *listed[at:]] if name not in choice.dropped]


def result_tables(spec: Spec) -> list[str]:
    """The dotted name of each table that a run of the spec might have."""
    evaluations = ["training", *(one.name for one in spec.schemes), *(one.name for one in spec.validations)]
    # A saved rule's method is known only once its file is read.
    methods = [*(one.name for one in spec.methods), *(METHODS if spec.use else ())]
    names = (
        full_name(result.pattern, method, evaluation)
        for result in CATALOGUE
        if isinstance(result, TableResult)
        for method in methods or [""]
        for evaluation in evaluations
    )
    return list(dict.fromkeys(names))


def _sections_in(layers: Sequence[Layer]) -> set[str]:
    return {name for layer in layers for name in layer.settings.get("sections", ())}


def _names_in(layers: Sequence[Layer], spec: Spec) -> set[str]:
    """The sections, the spec's plots, and whatever the files of the template and those that it extends call for."""
    files = (layer.find(str(path.relative_to(layer.folder))) for layer in layers for path in files_in(layer.folder))
    called = {name for path in files if path and path.suffix == ".html" for name in _CALL.findall(read_text(path))}
    return called | _sections_in(layers) | {f"plot{number}" for number in range(1, len(spec.plots) + 1)}
