"""The selection of predictors, and how stable it is across folds."""

from ldaspec.language.statements.preparation import Select
from ldaspec.report.drawing.axis import Scale
from ldaspec.report.drawing.bars import MOST_BARS, LabelledRows, top_note
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.shapes import Drawing
from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import WILKS, Grid, field_of, first_rows, stub, words
from ldaspec.report.text.markup import F, P, see, see_figure
from ldaspec.report.text.numbers import count, percent, setting
from ldaspec.report.text.phrases import equals, sentences
from ldaspec.report.topics.registry import FIGURES, PASSAGES, RULE_METHODS, TABLES, on_request
from ldaspec.wording import listed, some, spelled, verb


def selection_name(select: Select) -> str:
    return f"{'Best-subset' if select.direction == 'subsets' else select.direction.capitalize()} selection"


def retained(f: Findings, kept: int) -> str:
    """The end of the sentence in Methods. Without it, the parts of a `split` can share that sentence."""
    return "" if f.results.part else f"; {some(kept, 'predictor')} {verb(kept, 'was', 'were')} retained"


@RULE_METHODS.add("selection", runs=["fit"])
def selection_methods(f: Findings) -> str:
    select, kept = f.spec.select, len(f.predictors)
    if not select or select.direction == "subsets":
        return ""
    auto = f.style.limit(float(f"{f.value('selection.threshold') or 0:.2g}"))
    enter, stay = (
        equals(F, setting(one.value))
        if one.scale == "f"
        else equals(P, auto if one.scale == "auto" else f.style.limit(one.value))
        for one in (select.enter, select.stay)
    )
    both = [f"{enter} to enter", f"{stay} to stay"]
    limits = {"forward": both[:1], "backward": both[1:]}.get(select.direction, both)
    forced = ", with some kept in throughout" if select.keep else ""
    forced += f", up to a total of {spelled(select.most)}" if select.most else ""
    return (
        f"Predictors were chosen by {select.direction} selection on Wilks’ lambda ({listed(limits)}){forced}"
        f"{retained(f, kept)}."
    )


@PASSAGES.add("selection")
def selection_passage(f: Findings) -> str:
    if not f.spec.select:
        return ""
    kept, offered = f"{selection_name(f.spec.select)} kept", len(f.candidates)
    if not f.predictors:
        return f"{kept} none of the {some(offered, 'candidate')}{see('selection')}."
    return (
        f"{kept} {len(f.predictors):,} of {offered:,} candidates: {f.columns(f.predictors, 8)}{see('selection')}. "
        f"Because they were chosen for separating these groups, {P}-values computed on them are too small."
    )


@TABLES.add("selection", needs="selection.steps")
def selection_table(f: Findings) -> Grid:
    rows, cut = first_rows(f.rows("selection.steps"), "steps", "selection.steps")
    columns = [
        stub("Step", rows),
        words("Action", ("Entered" if row.text("action") == "enter" else "Removed" for row in rows)),
        words("Predictor", (f.label(row.text("predictor")) for row in rows)),
        field_of(f"Partial {F}", rows, "f", f.style.score),
        field_of(P + "†", rows, "p", f.style.probability),
        field_of(f"{WILKS} after", rows, "wilks", f.style.fraction),
    ]
    note = "†\u00a0Not valid as a test: each step takes the most extreme of several candidates."
    return Grid("Steps of the selection", columns, [note], cut)


def _final_columns(f: Findings) -> set[str]:
    """The rule's predictors, and for an indicator such as `sex=male` also its column."""
    return {part for name in f.predictors for part in (name, name.partition("=")[0])}


@PASSAGES.add("frequency")
def frequency_passage(f: Findings) -> str:
    rows, kept = f.rows("selection.frequency"), _final_columns(f)
    if not (final := [row for row in rows if row.label in kept]):
        return ""
    shaky = [row.label for row in final if row.share < 0.8]
    rivals = [row.label for row in rows if row.label not in kept and row.share >= 0.2]
    shown, least, parts = see("frequency") + see_figure("selection"), min(row.share for row in final), []
    if not shaky and not rivals:
        how_many = "all" if least == 1 else f"at least {percent(least, 0)}"
        stable = f"The choice {f.tense('is')} stable"
        return f"{stable}: every retained predictor was chosen in {how_many} of the folds{shown}."
    if shaky:
        parts.append(f"{f.columns(shaky, 4)} {verb(len(shaky), 'was', 'were')} chosen in fewer than 80% of the folds")
    if rivals:
        often = f"{verb(len(rivals), 'was', 'were')} chosen in at least 20%{'' if shaky else ' of the folds'}"
        parts.append(f"{f.columns(rivals, 4)}, not in the final model, {often}")
    return f"The choice {f.tense('depends')} on the sample: {'; '.join(parts)}{shown}."


@TABLES.add("frequency", tells=lambda f: any(0 < row.share < 1 for row in f.rows("selection.frequency")))
def frequency_table(f: Findings) -> Grid | None:
    every, final = sorted(f.rows("selection.frequency"), key=lambda row: -row.share), _final_columns(f)
    chosen, never = [row for row in every if row.folds], sum(not row.folds for row in every)
    rows, cut = first_rows(chosen, "predictors that were ever chosen", "selection.frequency", 20)
    columns = [
        stub("Predictor", rows, f.label),
        field_of("Folds", rows, "folds", count),
        field_of("Share", rows, "share", lambda share: percent(share, 0)),
        words("In the final model", ("yes" if row.label in final else "no" for row in rows)),
    ]
    unchosen = f"{some(never, 'other predictor').capitalize()} {verb(never, 'was', 'were')} never chosen."
    caption = "How often each predictor was chosen when the selection was repeated in each fold"
    return Grid(caption, columns, [unchosen if never else ""], cut) if rows else None


@FIGURES.add("selection", needs="selection.frequency", tells=on_request)
def selection_figure(f: Findings) -> Picture | None:
    every = sorted(f.rows("selection.frequency"), key=lambda row: -row.share)
    top = every[:MOST_BARS]

    def draw() -> Drawing:
        rows = LabelledRows([f.label(row.label) for row in top])
        x = Scale(0, 100, min(260, rows.room - 30), "Folds in which it was chosen (%)")
        return rows.bars(x, [100 * row.share for row in top], [percent(row.share, 0) for row in top])

    caption = sentences(
        "How often each predictor was chosen when the selection was repeated inside each cross-validation fold.",
        top_note(len(top), len(every), "predictors chosen most often"),
    )
    alt = "Bar chart of the share of folds in which each predictor was chosen."
    return Picture(caption, alt, draw) if top[0].share else None
