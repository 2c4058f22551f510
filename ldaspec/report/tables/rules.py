"""Tables of the fitted rules: classification functions, logistic coefficients, costs and selection."""

import math
from typing import Any

import numpy as np

from ldaspec.report.findings import Findings
from ldaspec.report.tables.descriptive import groups_down
from ldaspec.report.tables.model import (
    WILKS,
    Column,
    Grid,
    field_of,
    first_rows,
    leading_predictors,
    numeric,
    p_heading,
    validity_note,
    words,
)
from ldaspec.report.text.markup import F, P, code, italic
from ldaspec.report.text.numbers import FLOAT_DIGITS, UNDEFINED, count, magnitude, percent, setting, to_place
from ldaspec.results.catalogue import CONSTANT
from ldaspec.wording import some, verb

# How far rounding may move a score: posteriors then keep about two decimals.
_SCORE_ERROR = 0.005
_LARGEST_TERMS = 1e11
_Z_95 = 1.959964
# exp() overflows a little past this.
_LARGEST_LOG_ODDS = 700
_REPRODUCING = "The digits shown reproduce the classification of every row used."
_CANCELLING = (
    "The predictors lie so far from zero that these terms cancel beyond ordinary precision; "
    f"classify new cases with {code('predict')}, which centres them first."
)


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


def functions(f: Findings, method: str) -> Grid | None:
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


def logistic(f: Findings, method: str) -> Grid | None:
    result = f"{method}.coefficients"
    table, errors, p = (f.table(f"{method}.{name}") for name in ("coefficients", "standard_errors", "p"))
    if not table:
        return None
    shown, cut = leading_predictors(f, table.rows, result)
    columns = [words("Predictor", (f.label(table.rows[row]) for row in shown))]
    binary = len(table.columns) == 1
    for index, group in enumerate(table.columns):
        over = "" if binary else f.group_heading(group)
        estimates = [table.values[row][index] for row in shown]
        columns.append(numeric(italic("b"), map(f.style.number, estimates), over))
        if errors:
            columns.append(numeric("SE", (f.style.number(errors.values[row][index]) for row in shown), over))
            odds = [
                ("", "") if table.rows[row] == CONSTANT else _odds(f, estimate, errors.values[row][index])
                for row, estimate in zip(shown, estimates, strict=True)
            ]
            columns.append(numeric("Odds ratio", (ratio for ratio, _ in odds), over))
            if f.valid(f"{method}.p"):
                columns.append(Column("95% CI", [limits for _, limits in odds], over=over))
        if p:
            head = p_heading(f, f"{method}.p")
            columns.append(numeric(head, (f.style.probability(p.values[row][index]) for row in shown), over))
    outcome = f.group(table.columns[0]) if binary else "each group"
    caption = f"Logistic regression{'' if method == 'logistic' else f' ({method})'}: log odds of {outcome}"
    notes = ["Coefficients are for one unit of each predictor, and are not adjusted for the priors."]
    wald = f"Intervals and {P}-values are Wald’s." if f.valid(f"{method}.p") else ""
    notes += [wald if p else "", validity_note(f, f"{method}.p") if p else "", cut]
    return Grid(f"{caption} against {f.group(f.groups[0])}", columns, notes, result)


def _odds(f: Findings, coefficient: float | None, error: float | None) -> tuple[str, str]:
    """An odds ratio and its 95% interval, with enough digits to tell them from 1."""
    if coefficient is None or error is None or (reach := abs(coefficient) + _Z_95 * error) > _LARGEST_LOG_ODDS:
        return UNDEFINED, UNDEFINED
    ratio, low, high = (
        to_place(value, max(magnitude(reach) - 1, -8)) if reach < 0.1 else f.style.number(value)
        for value in (math.exp(coefficient + side * _Z_95 * error) for side in (0, -1, 1))
    )
    return ratio, f"[{low}, {high}]" if f.style.apa else f"{low}–{high}"


def costs(f: Findings) -> Grid | None:
    if not f.spec.costs:
        return None
    columns = [
        words("Actual group", (cost.actual.text for cost in f.spec.costs)),
        words("Assigned to", (cost.predicted.text for cost in f.spec.costs)),
        numeric("Cost", (setting(cost.amount) for cost in f.spec.costs)),
    ]
    return Grid("Costs of misclassification", columns, ["Any other mistake costs 1, and a correct assignment 0."])


def selection(f: Findings) -> Grid | None:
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


def frequency(f: Findings) -> Grid | None:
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
