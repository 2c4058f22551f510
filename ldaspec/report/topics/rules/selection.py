"""The selection of predictors, and how stable it is across folds."""

from ldaspec.language.statements.preparation import Criterion
from ldaspec.report.charts.sample import floats
from ldaspec.report.drawing.axis import Axis
from ldaspec.report.drawing.bars import MOST_BARS, LabelledRows, largest, top_note
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.shapes import Drawing
from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import WILKS, Grid, field_of, first_rows, words
from ldaspec.report.text.markup import NO_BREAK, F, P, see
from ldaspec.report.text.numbers import count, percent, setting
from ldaspec.report.text.phrases import sentences
from ldaspec.wording import listed, some, verb


def selection(f: Findings) -> str:
    if not f.spec.select or f.value("data.predictors") is None:
        return ""
    kept, offered = f.value("data.predictors"), len(f.value("data.candidates") or [])
    direction = f.spec.select.direction.capitalize()
    if not kept:
        return f"{direction} selection kept none of the {some(offered, 'candidate')}{see('selection')}."
    return (
        f"{direction} selection kept {count(len(kept))} of {count(offered)} candidates: "
        f"{f.columns(kept, 8)}{see('selection')}. "
        f"Because they were chosen for separating these groups, {P}-values computed on them are too small."
    )


def frequency(f: Findings) -> str:
    shares = {row.label: row.share for row in f.rows("selection.frequency")}
    kept = f.final_columns
    final = [name for name in shares if name in kept]
    if not final:
        return ""
    shaky = [name for name in final if shares[name] < 0.8]
    rivals = [name for name, share in shares.items() if name not in final and share >= 0.2]
    table = see("frequency") + see("selection", kind="figure")
    if not shaky and not rivals:
        least = min(shares[name] for name in final)
        how_many = "all" if least == 1 else f"at least {percent(least, 0)}"
        return f"The choice is stable across folds: each of these was chosen in {how_many} of them{table}."
    parts = []
    if shaky:
        parts.append(f"{f.columns(shaky, 4)} {verb(len(shaky), 'was', 'were')} chosen in fewer than 80% of the folds")
    if rivals:
        parts.append(
            f"{f.columns(rivals, 4)}, not in the final model, "
            f"{verb(len(rivals), 'was', 'were')} chosen in at least 20%{'' if shaky else ' of the folds'}"
        )
    return f"The choice depends on the sample: {'; '.join(parts)}{table}."


def _threshold(threshold: Criterion) -> str:
    return f"{P if threshold.scale == 'p' else F}{NO_BREAK}={NO_BREAK}{setting(threshold.value)}"


def selection_methods(f: Findings) -> str:
    select = f.spec.select
    if not select:
        return ""
    enter, stay = f"{_threshold(select.enter)} to enter", f"{_threshold(select.stay)} to stay"
    limits = {"forward": [enter], "backward": [stay]}.get(select.direction, [enter, stay])
    forced = ", with some kept in throughout" if select.keep else ""
    kept = len(f.value("data.predictors") or [])
    outcome = f"{some(kept, 'predictor')} {verb(kept, 'was', 'were')} retained"
    return (
        f"Predictors were chosen by {select.direction} selection on Wilks’ lambda "
        f"({listed(limits)}){forced}; {outcome}."
    )


def selection_table(f: Findings) -> Grid | None:
    rows, cut = first_rows(f.rows("selection.steps"), "steps", "selection.steps")
    if not rows:
        return None
    return Grid(
        "Steps of the selection",
        [
            words("Step", (row.label for row in rows)),
            words("Action", ("Entered" if row.action == "enter" else "Removed" for row in rows)),
            words("Predictor", (f.label(row.predictor) for row in rows)),
            field_of(f"Partial {F}", rows, "f", f.style.score),
            field_of(P + "†", rows, "p", f.style.probability),
            field_of(f"{WILKS} after", rows, "wilks", f.style.fraction),
        ],
        ["†\u00a0Not valid as a test: each step takes the most extreme of several candidates.", cut],
    )


def frequency_table(f: Findings) -> Grid | None:
    chosen = sorted((row for row in f.rows("selection.frequency") if row.folds), key=lambda row: -row.share)
    rows, cut = first_rows(chosen, "predictors that were ever chosen", "selection.frequency", 20)
    if not rows:
        return None
    final = f.final_columns
    never = len(f.rows("selection.frequency")) - len(chosen)
    unchosen = f"{some(never, 'other predictor').capitalize()} {verb(never, 'was', 'were')} never chosen."
    return Grid(
        "How often each predictor was chosen when the selection was repeated in each fold",
        [
            words("Predictor", (f.label(row.label) for row in rows)),
            field_of("Folds", rows, "folds", count),
            field_of("Share", rows, "share", lambda share: percent(share, 0)),
            words("In the final model", ("yes" if row.label in final else "no" for row in rows)),
        ],
        [unchosen if never else "", cut],
    )


def selection_figure(f: Findings) -> Picture | None:
    table = f.table("selection.frequency")
    if not table or not any(table.column("share")):
        return None
    shares = floats(table.column("share"))
    top = largest(shares, MOST_BARS)

    def draw() -> Drawing:
        rows = LabelledRows.labelled([f.label(table.rows[row]) for row in top])
        panel = rows.panel(Axis(0, 100, min(260, rows.room - 30), "Folds in which it was chosen (%)"))
        rows.bars(panel, 100 * shares[top])
        rows.note(panel, [percent(share, 0) for share in shares[top].tolist()])
        return rows.drawing

    caption = sentences(
        "How often each predictor was chosen when the selection was repeated inside each cross-validation fold.",
        top_note(len(top), len(table.rows), "predictors chosen most often"),
    )
    return Picture(caption, "Bar chart of the share of folds in which each predictor was chosen.", draw)
