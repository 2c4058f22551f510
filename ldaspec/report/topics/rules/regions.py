"""Where in a plane the main method assigns each group."""

from ldaspec.report.charts.sample import SampleView, Variable, is_plotted
from ldaspec.report.charts.scatters import scatter_parts
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.style import NAMED_GROUPS
from ldaspec.report.findings import Findings
from ldaspec.report.text.markup import plain
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.registry import FIGURES

# With less of the separation in LD1 and LD2, whole groups lie far off their plane, in other groups' regions.
_IN_PLANE = 0.8


def _whole_rule(view: SampleView) -> bool:
    """Whether the plane of LD1 and LD2 holds all that the main method goes by."""
    main = view.f.spec.methods[0]
    return len(view.predictors) <= 2 or (main.kind == "lda" and main.plain and len(view.functions) == 2)


def _regions_tell(f: Findings) -> bool:
    """Only those of the rule that is reported do, and only once."""
    view = SampleView(f)
    axes = view.predictors if len(view.predictors) == 2 else ["LD1", "LD2"]
    drawable = len(view.predictors) >= 2 and len(f.groups) <= NAMED_GROUPS
    return drawable and _whole_rule(view) and not is_plotted(f, ["regions"], *axes)


@FIGURES.add("regions", runs=["fit"], tells=_regions_tell)
def regions_figure(f: Findings) -> Picture | None:
    """In the predictors if there are just two; else in the first two functions, or the best two predictors."""
    view = SampleView(f)
    if len(f.groups) > NAMED_GROUPS or len(view.predictors) < 2:
        return None
    if len(view.predictors) > 2 and len(view.functions) > 1:
        in_plane = max((row.cumulative for row in f.rows("canonical.eigenvalues")[:2]), default=1)
        return None if in_plane < _IN_PLANE else regions(view, view.score("LD1"), view.score("LD2"))
    (x, y), which = view.leading(view.predictors, 2)
    return regions(view, x, y, why=f", {which}" if len(view.predictors) > 2 else "")


def regions(view: SampleView, x: Variable, y: Variable, level: float | None = None, why: str = "") -> Picture | None:
    if not (plane := view.f.results.exhibits.planes.get((x.name, y.name))):
        return None
    (main, *rivals), (notes, draw) = view.f.spec.methods, scatter_parts(view, x, y, level, plane)
    whose = f" of {plain(view.f.method_name(main.name))}" if rivals or main.kind != "lda" else ""
    if x.is_score:
        caveat = "The plane passes through the overall mean, so a case that lies off it may be assigned otherwise."
        exact = _whole_rule(view)
    else:
        caveat = "The rule is fitted on these two alone, so it is not the one reported."
        exact = set(view.predictors) == {x.name, y.name}
    lead = f"Decision regions{whose} in the plane of {x.label} and {y.label}{why}."
    key = "Shading shows the group that a case would be assigned to, and symbols the actual groups."
    alt = f"The plane of {x.label} and {y.label}, divided into a region for each group, with the cases over it."
    return Picture(sentences(lead, key, "" if exact else caveat, notes), alt, draw)
