"""Whether new cases resemble the training data."""

from ldaspec.report.drawing.axis import Scale, extent
from ldaspec.report.drawing.bars import MOST_BARS, TAKEN_IN_AT_A_GLANCE, LabelledRows, top_note
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.shapes import Drawing
from ldaspec.report.findings import Findings, Row
from ldaspec.report.tables.model import Grid, field_of, first_rows, numeric, stub
from ldaspec.report.text.markup import N, see, see_figure
from ldaspec.report.text.numbers import count, significant, to_place
from ldaspec.report.text.phrases import sentence, sentences
from ldaspec.report.topics.data.transforms import transform_note
from ldaspec.report.topics.registry import FIGURES, PASSAGES, RULE_METHODS, TABLES
from ldaspec.wording import counted


def _largest_first(f: Findings, having: str = "") -> list[Row]:
    return sorted(f.rows("drift.predictors", having), key=lambda row: -abs(row.within_shift or 0))


def drift_outcome(f: Findings) -> str:
    """A sentence without its full stop."""
    if not (rows := _largest_first(f, having="within_shift")):
        return ""
    name, shift = f.column(rows[0].label), rows[0].within_shift
    drifted = f"The new cases {f.tense('have')} drifted: {name} {f.tense('lies')}"
    lead = drifted if f.notices("drift") else f"The largest drift {f.tense('is')} in {name},"
    return f"{lead} {f.style.score(abs(shift))} SDs {'above' if shift > 0 else 'below'} its training means"


@PASSAGES.add("drift", needs="drift.predictors")
def drift_passage(f: Findings) -> str:
    if (cases := max(row.n or 0 for row in f.rows("drift.predictors"))) < 2:
        return ""
    error = (1 / cases + 1 / sum(f.table("groups").column("n"))) ** 0.5
    noise = f"sampling alone can move a mean by {significant(2 * error, 2)} SDs or more"
    text = sentence(drift_outcome(f), see("drift") + see_figure("drift"))
    odd = ", and an atypical case can move it much further" * bool(f.notices("atypical") and not f.notices("drift"))
    return sentences(text, f"With {counted(cases, 'case')}, {noise}{odd}.")


@RULE_METHODS.add("drift", needs="drift.predictors", runs=["use"])
def drift_methods(f: Findings) -> str:
    return (
        "Drift was measured as the shift common to all the new cases, in pooled standard deviations, with the groups’ "
        "shares of the batch estimated alongside it."
    )


@TABLES.add("drift", needs="drift.predictors")
def drift_table(f: Findings) -> Grid:
    rows, cut = first_rows(_largest_first(f), "predictors", "drift.predictors", 25)
    places = [f.style.place([row.training_mean, row.mean]) - 1 for row in rows]
    columns = [
        stub("Predictor", rows, f.label),
        field_of(N, rows, "n", count),
        numeric("Training", map(to_place, (row.training_mean for row in rows), places), "Mean"),
        numeric("New", map(to_place, (row.mean for row in rows), places), "Mean"),
        field_of("Overall", rows, "shift", f.style.score, "Shift, in SDs"),
        field_of("Within groups", rows, "within_shift", f.style.score, "Shift, in SDs"),
        field_of("SD ratio", rows, "sd_ratio", f.style.score),
    ]
    note = (
        "The overall shift also moves when the mix of groups changes; the shift within groups allows for the mix. The "
        "ratio of new to training SD takes each case from the training mean of its predicted group."
    )
    return Grid("Drift of the new cases from the training data, largest first", columns, [note, transform_note(f)], cut)


def _bars_tell(f: Findings) -> bool:
    return bool(f.notices("drift")) or len(f.rows("drift.predictors")) > TAKEN_IN_AT_A_GLANCE


@FIGURES.add("drift", needs="drift.largest", tells=_bars_tell)
def drift_figure(f: Findings) -> Picture:
    every = _largest_first(f)
    shifts = [row.within_shift for row in every[:MOST_BARS]]

    def draw() -> Drawing:
        rows = LabelledRows([f.label(row.label) for row in every[:MOST_BARS]])
        reach = max(1.0, extent(abs(shifts[0] or 0), 0)[1])  # a small drift should look small
        x = Scale(-reach, reach, min(260, rows.room - 55), "Shift within groups (pooled SDs)")
        return rows.bars(x, shifts, list(map(f.style.score, shifts)))

    caption = sentences(
        "Drift of each predictor: how far the new cases lie, on average, from the training means of their",
        "groups, in pooled standard deviations.",
        top_note(len(shifts), len(every), "predictors that moved most"),
    )
    return Picture(caption, "Bar chart of each predictor’s shift from the training data.", draw)
