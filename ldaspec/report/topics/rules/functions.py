"""The classification functions of a linear rule."""

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.report.findings import Findings, Matrix, Row
from ldaspec.report.tables.matrices import groups_down
from ldaspec.report.tables.model import Grid, first_rows, leading_predictors, numeric, words
from ldaspec.report.text.markup import see
from ldaspec.report.text.numbers import FLOAT_DIGITS, magnitude, on_score_axis, to_place
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.registry import PASSAGES, TABLES, on_measurements
from ldaspec.report.topics.rules.decision import threshold_rule
from ldaspec.results.catalogue import CONSTANT
from ldaspec.wording import listed

# How far rounding may move a score: posteriors then keep about two decimals.
_SCORE_ERROR = 0.005
_LARGEST_TERMS = 1e11
_REPRODUCING = "The digits shown reproduce the classification of every row used."
_CANCELLING = (
    "The predictors lie so far from zero that these terms cancel beyond ordinary precision, "
    "so they can’t be applied by hand."
)


@PASSAGES.add("functions", needs="{}.functions")
def functions_passage(f: Findings, method: str) -> str:
    units = "transformed predictors" if f.spec.transforms else "measurements, in their original units,"
    units = "adjusted predictors" if f.covariates else units
    outcome = "The case goes to the group with the largest total."
    if f.spec.costs:
        outcome = f"The largest total has the highest posterior, and the costs then decide{see('costs')}."
    elif rule := threshold_rule(f):
        outcome = f"The difference between the totals is the log-odds, and a case is classified as {rule}."
    shown, shrinkage = see("functions", method), f.value(f"{method}.shrinkage")
    units = f"{f.component_noun} scores" if f.spec.projection else units
    text = sentences(
        f"To classify a case{f.which_method(method)}, multiply its {units} by each group’s coefficients",
        f"and add the constant{shown}.",
        outcome,
    )
    if (first := next(name for name in f.methods if f.table(f"{name}.functions"))) != method:
        text = f"The functions of {f.method_name(method)}{shown} are used like those of {f.method_name(first)}."
    if shrinkage:
        text += f" The covariances were shrunk towards their diagonal with intensity {f.style.fraction(shrinkage)}."
    return sentences(text, _cutoffs(f, f.values(method)))


def _cutoffs(f: Findings, rule: Row) -> str:
    if rule.cutoff is None or not (centroids := f.rows("canonical.centroids", having="LD1")):
        return ""
    upper = max(centroids, key=lambda row: (row.LD1, row.label)).label
    text = (
        f"{'With these costs' if f.spec.costs else 'Equivalently'}, a case is classified as {f.group(upper)} "
        f"when its {f.function('LD1')} score exceeds {on_score_axis(rule.cutoff)}."
    )
    if None not in (rule.cutoff_low, rule.cutoff_high) and rule.cutoff_low < rule.cutoff_high:
        text += f" Scores between {listed(map(on_score_axis, (rule.cutoff_low, rule.cutoff_high)))} are undetermined."
    return text


@TABLES.add("functions", needs="{}.functions", tells=lambda f, method: method == f.main and on_measurements(f))
def functions_table(f: Findings, method: str) -> Grid | None:
    table = f.table(result := f"{method}.functions")
    if any(None in row for row in table.values):
        return None
    shown, cut = leading_predictors(f, table.rows, result)
    labels, groups_cut = first_rows(table.columns, "groups", result)
    places, remark = _places(f, table)
    cells = [[to_place(value, places[row]) for value in table.values[row][: len(labels)]] for row in shown]
    names = [f.label(table.rows[row]) for row in shown]
    if groups_down(len(table.columns), len(table.rows)):
        columns = [words("Group", labels), *map(numeric, names, cells)]
    else:
        columns = [words("Predictor", names), *map(numeric, map(f.group_heading, labels), zip(*cells, strict=True))]
    equal = len({round(row.prior, 12) for row in f.rows("groups")}) == 1
    priors = "The priors are equal, so the constants leave them out." if equal else "Each constant includes ln(prior)."
    if not all(row.prior for row in f.rows("groups")):
        priors += " A group with a prior of 0 has none, and is never the likeliest."
    notes = [priors, "" if cut or groups_cut else remark]
    return Grid(f"Classification functions{f.which_method(method, ' ({})')}", columns, notes, cut or groups_cut, result)


def terms_of_sample(f: Findings, terms: list[str]) -> Floats | None:
    """Sampled rows × terms, if the sample has them all."""
    sample = f.results.exhibits.sample
    if not sample or not {*terms} <= {CONSTANT, *sample.columns}:
        return None
    return np.column_stack([np.ones(len(sample.ids)) if name == CONSTANT else sample.columns[name] for name in terms])


def _places(f: Findings, table: Matrix) -> tuple[list[int], str]:
    """The last digit to print in each row, and what can be said of the result."""
    exact, x, sample = np.array(table.values), terms_of_sample(f, table.rows), f.results.exhibits.sample
    sizes = [magnitude(size) for size in np.abs(exact).max(axis=1).tolist()]
    if x is None or not sample:
        return [size - 9 for size in sizes], ""
    # Rows outside a sample can't be tried, so leave about one chance in a thousand that any is that near a boundary.
    allowed = _SCORE_ERROR if sample.total == len(x) else 1e-3 / sample.total
    scores = x @ exact
    untied = np.diff(np.sort(scores, axis=1))[:, -1] > 1e-12
    reach = [magnitude(size) for size in np.abs(x).max(axis=0).tolist()]
    for error in range(-2, -FLOAT_DIGITS, -1):
        places = [min(error - far, size + 1 - f.style.digits) for far, size in zip(reach, sizes, strict=True)]
        if max(places) - min(places) <= 3:
            places = [min(places)] * len(places)
        printed = [[round(value, -place) for value in row] for row, place in zip(table.values, places, strict=True)]
        rounded = x @ np.array(printed)
        same = (rounded.argmax(axis=1) == scores.argmax(axis=1))[untied].all()
        if same and np.abs(rounded - scores).max() <= allowed:
            break
    if (np.abs(x) @ np.abs(exact)).max() > _LARGEST_TERMS:
        return places, _CANCELLING
    return places, _REPRODUCING if sample.total == len(x) and same and not (f.spec.costs or f.spec.threshold) else ""
