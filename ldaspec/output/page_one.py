"""How much of page 1 is left for its figure, going by the default style sheet."""

import math

from ldaspec.output.figures.figure import Figure
from ldaspec.output.findings import Findings
from ldaspec.output.prose import summary
from ldaspec.output.prose.verdict import marked_verdict
from ldaspec.output.tables import accuracy, cases, matrices
from ldaspec.output.tables.layout import fitted, text_width
from ldaspec.output.tables.model import Grid

# Lengths are in points.
_MEASURE = 454
_HEIGHT = {"a4": 842 - 124, "letter": 792 - 124}
# Below this scale, a figure's lettering is too small to read, and it is better to run on to a second page.
_LEAST_SCALE = 0.72


def page_one_table(f: Findings) -> Grid | None:
    batch = cases.batch(f, accuracy.PAGE_ONE_GROUPS) if f.spec.use else None
    return batch or accuracy.headline(f) or matrices.nearest(f)


def figure_room(f: Findings, figure: Figure | None, paper: str) -> float:
    """In inches."""
    if not figure:
        return 0
    warnings = [*summary.leading_warnings(f), summary.more_warnings(f)]
    failed = [summary.check_text(f, check) for check in f.results.checks if not check.passed]
    used = 1.04 * _height(f.spec.title, 21, 25) + _height(summary.subtitle(f), 10.5, 15) + 17 * bool(f.spec.author) + 22
    used += _height(marked_verdict(f), 11.5, 16) + 10
    used += sum(_height(note.text, 10, 14) + 6 for note in f.spec.notes if note.section == "summary")
    used += sum(_height(text, 9.3, 12.6, _MEASURE - 72) + 1.5 for _, text in summary.facts(f)) + 8
    for box in warnings, failed:
        used += sum(_height(text, 9, 12, _MEASURE - 40) + 3 for text in box if text) + 24 * any(box)
    if grid := page_one_table(f):
        table = fitted(grid)
        used += _height(f"Table 1. {table.caption}", 9, 12) + sum(panel.lines * 14 + 10 for panel in table.panels) + 18
        used += _height(" ".join(table.notes), 8, 10.5)
    used += _height(f"Figure 1. {figure.caption}", 9, 12) + 24
    return max((_HEIGHT[paper] - used) / 72, _LEAST_SCALE * figure.height)


def _height(text: str, size: float, leading: float, measure: float = _MEASURE) -> float:
    return leading * math.ceil(1.03 * text_width(text) * size / measure)
