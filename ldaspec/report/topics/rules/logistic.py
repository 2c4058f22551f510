"""The coefficients of a logistic regression, with their tests and odds ratios."""

import math

from ldaspec.report.findings import LEVEL, Findings
from ldaspec.report.tables.model import Column, Grid, leading_predictors, numeric, p_heading, validity_note, words
from ldaspec.report.text.markup import P, italic, see
from ldaspec.report.text.numbers import UNDEFINED, magnitude, setting, to_place
from ldaspec.report.text.phrases import sentences
from ldaspec.results.catalogue import CONSTANT

_Z_95 = 1.959964
# exp() overflows a little past this.
_LARGEST_LOG_ODDS = 700


def logistic(f: Findings, method: str) -> str:
    if not f.table(f"{method}.coefficients"):
        return ""
    table = see("logistic", method)
    chi2, df, p = (f.value(f"{method}.model.{name}") for name in ("chi2", "df", "p"))
    if not f.valid(f"{method}.p"):
        return f"The tests of the logistic coefficients{table} are not valid, because {f.why_not_valid(f'{method}.p')}."
    parts = []
    if p is not None:
        fit = "fits better" if p < LEVEL else "does not fit detectably better"
        parts.append(f"The logistic model {fit} than one with no predictors, {f.chi2(chi2, df, p)}.")
    if tests := f.table(f"{method}.p"):
        found = [
            name
            for name, values in zip(tests.rows, tests.values, strict=True)
            if name != CONSTANT and any(value is not None and value < LEVEL for value in values)
        ]
        which = f.columns(found) if found else "no predictor"
        contrast = " in at least one contrast" if found and len(tests.columns) > 1 else ""
        parts.append(
            f"Given the others, {which} {'are' if len(found) > 1 else 'is'} significant at the 5% "
            f"level{contrast}{table}."
        )
    if (cutoff := f.methods[method].probability_cutoff) is not None:
        positive = f.group(f.results.positive or f.groups[-1])
        parts.append(f"The cutoff for classifying a case as {positive} is a fitted probability of {setting(cutoff)}.")
    elif f.spec.priors.kind != "proportional" and not f.groups_alike:
        parts.append(
            "To classify a case, each group’s fitted probability is multiplied by the ratio of its prior to its "
            "share of the rows."
        )
    return sentences(*parts)


def logistic_table(f: Findings, method: str) -> Grid | None:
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
