"""Where in a plane the main method assigns each group."""

from functools import partial

from ldaspec.report.charts.sample import SampleView, Variable, floats
from ldaspec.report.charts.scatters import draw_scatter, ellipses_of, scatter_notes
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.style import NAMED_GROUPS
from ldaspec.report.text.markup import plain
from ldaspec.report.text.phrases import sentences

# With less of the separation in LD1 and LD2, whole groups lie far off their plane, in other groups' regions.
_IN_PLANE = 0.8


def regions_figure(view: SampleView) -> Picture | None:
    """In the predictors if there are just two; else in the first two functions, or the best two predictors."""
    if len(view.groups) > NAMED_GROUPS:
        return None
    if len(view.predictors) != 2 and len(view.functions) > 1:
        functions = view.findings.table("canonical.eigenvalues")
        off_plane = functions and floats(functions.column("cumulative"))[:2].max() < _IN_PLANE
        return None if off_plane else regions(view, view.score("LD1"), view.score("LD2"))
    if len(view.predictors) < 2:
        return None
    (x, y), which = view.leading(view.predictors, 2)
    return regions(view, x, y, why=f", {which}" if len(view.predictors) > 2 else "")


def regions(view: SampleView, x: Variable, y: Variable, level: float | None = None, why: str = "") -> Picture | None:
    plane = view.findings.results.exhibits.planes.get((x.name, y.name))
    if not plane:
        return None
    ellipses, (main, *rivals) = ellipses_of(view, x, y, level), view.findings.spec.methods
    whose = f" of {plain(view.findings.method_name(main.name))}" if rivals or main.kind != "lda" else ""
    if x.is_score:
        others = len(view.predictors) > 2
        how = "The plane passes through the overall mean, so a case that lies off it may be assigned otherwise."
        exact = main.kind == "lda" and main.plain
        how = how if others and not (exact and len(view.functions) == 2) else ""
    else:
        alone = set(view.predictors) != {x.name, y.name}
        how = "The rule is fitted on these two alone, so it is not the one reported." if alone else ""
    caption = sentences(
        f"Decision regions{whose} in the plane of {x.label} and {y.label}{why}.",
        "Shading shows the group that a case would be assigned to, and symbols the actual groups.",
        how,
        *scatter_notes(view, x, y, ellipses, level),
    )
    alt = f"The plane of {x.label} and {y.label}, divided into a region for each group, with the cases over it."
    return Picture(caption, alt, partial(draw_scatter, view, x, y, ellipses, plane.groups_at))
