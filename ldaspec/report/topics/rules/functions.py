"""The classification functions of a linear rule."""

from typing import Any

import numpy as np

from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, first_rows, leading_predictors, numeric, words
from ldaspec.report.text.markup import code, see
from ldaspec.report.text.numbers import FLOAT_DIGITS, magnitude, on_score_axis, to_place
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.data.groups import groups_down
from ldaspec.results.catalogue import CONSTANT

# How far rounding may move a score: posteriors then keep about two decimals.
_SCORE_ERROR = 0.005
_LARGEST_TERMS = 1e11
_REPRODUCING = "The digits shown reproduce the classification of every row used."
_CANCELLING = (
    "The predictors lie so far from zero that these terms cancel beyond ordinary precision; "
    f"classify new cases with {code('predict')}, which centres them first."
)


def functions(f: Findings, method: str) -> str:
    if not f.table(f"{method}.functions"):
        return ""
    units = "transformed predictors" if f.spec.transforms else "measurements, in their original units,"
    units = "principal component scores" if f.spec.pca else units
    choice = (
        f"The largest total has the highest posterior, and the costs then decide{see('costs')}."
        if f.spec.costs
        else "The case goes to the group with the largest total."
    )
    by = f.by_method(method)
    text = (
        f"To classify a case{by}, multiply its {units} by each group’s coefficients and add the "
        f"constant{see('functions', method)}. {choice}"
    )
    if (first := next(name for name in f.methods if f.table(f"{name}.functions"))) != method:
        text = (
            f"The functions of {f.method_name(method)}{see('functions', method)} "
            f"are used like those of {f.method_name(first)}."
        )
    shrinkage = f.value(f"{method}.shrinkage")
    shrunk = (
        f"The covariances were shrunk towards their diagonal with intensity {f.style.fraction(shrinkage)}."
        if shrinkage
        else ""
    )
    return sentences(text, shrunk, _cutoffs(f, method))


def _cutoffs(f: Findings, method: str) -> str:
    cutoff, table = f.value(f"{method}.cutoff"), f.table("canonical.centroids")
    if cutoff is None or not table or len(table.rows) != 2 or not table.columns:
        return ""
    _, upper = max(zip(table.column(table.columns[0]), table.rows, strict=True))
    text = (
        f"{'With these costs' if f.spec.costs else 'Equivalently'}, a case is classified as {f.group(upper)} "
        f"when its LD1 score exceeds {on_score_axis(cutoff)}."
    )
    low, high = f.value(f"{method}.cutoff_low"), f.value(f"{method}.cutoff_high")
    if low is not None and high is not None and low < high:
        text += f" Scores between {on_score_axis(low)} and {on_score_axis(high)} are undetermined."
    return text


def _function_places(f: Findings, table: Any) -> tuple[list[int], str]:
    """The last digit to print in each row, and what can be said of the result."""
    exact = np.array(table.values, dtype=float)
    sizes = [magnitude(size) for size in np.abs(exact).max(axis=1).tolist()]
    sample = f.results.exhibits.sample
    if not sample or not all(name == CONSTANT or name in sample.columns for name in table.rows):
        return [size - 9 for size in sizes], ""
    ones = np.ones(len(sample.ids))
    x = np.column_stack([ones if name == CONSTANT else sample.columns[name] for name in table.rows])
    whole = sample.total == len(sample.ids)
    # Rows outside a sample can't be tried, so leave about one chance in a thousand that any is that near a boundary.
    allowed = _SCORE_ERROR if whole else 1e-3 / sample.total
    scores = x @ exact
    ordered = np.sort(scores, axis=1)
    untied = ordered[:, -1] - ordered[:, -2] > 1e-12
    reach = [magnitude(size) for size in np.abs(x).max(axis=0).tolist()]
    for error in range(-2, -FLOAT_DIGITS, -1):
        places = [min(error - far, size + 1 - f.style.digits) for far, size in zip(reach, sizes, strict=True)]
        if max(places) - min(places) <= 3:
            places = [min(places)] * len(places)
        rounded = x @ np.array(
            [[round(value, -place) for value in row] for row, place in zip(table.values, places, strict=True)]
        )
        same = (rounded.argmax(axis=1) == scores.argmax(axis=1))[untied].all()
        if same and np.abs(rounded - scores).max() <= allowed:
            break
    if (np.abs(x) @ np.abs(exact)).max() > _LARGEST_TERMS:
        return places, _CANCELLING
    return places, _REPRODUCING if whole and same and not f.spec.costs else ""


def functions_table(f: Findings, method: str) -> Grid | None:
    result = f"{method}.functions"
    table = f.table(result)
    if not table or any(value is None for row in table.values for value in row):
        return None
    down = groups_down(len(table.columns), len(table.rows))
    shown, cut = leading_predictors(f, table.rows, result)
    labels, groups_cut = first_rows(table.columns, "groups", result)
    places, remark = _function_places(f, table)
    cells = [[to_place(value, places[row]) for value in table.values[row][: len(labels)]] for row in shown]
    names = [f.label(table.rows[row]) for row in shown]
    if down:
        columns = [words("Group", labels), *map(numeric, names, cells)]
    else:
        columns = [words("Predictor", names), *map(numeric, map(f.group_heading, labels), zip(*cells, strict=True))]
    equal = len({round(row.prior, 12) for row in f.rows("groups")}) == 1
    notes = [
        "The priors are equal, so the constants leave them out." if equal else "Each constant includes ln(prior).",
        "" if cut or groups_cut else remark,
        cut or groups_cut,
    ]
    return Grid(f"Classification functions{f.method_in_brackets(method)}", columns, notes, result)
