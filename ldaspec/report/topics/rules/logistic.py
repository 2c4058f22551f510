"""The coefficients of a logistic regression, with their tests and odds ratios."""

import math
from functools import partial

from ldaspec.analyses.verdict import LEVEL
from ldaspec.citations import Work
from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, GridColumn, leading_predictors, numeric, p_heading, validity_note, words
from ldaspec.report.text.markup import P, italic, see
from ldaspec.report.text.numbers import UNDEFINED, magnitude, to_place
from ldaspec.report.text.phrases import chi2_test, sentences
from ldaspec.report.topics.data.groups import groups_alike
from ldaspec.report.topics.registry import PASSAGES, RULE_METHODS, TABLES, cite
from ldaspec.results.catalogue import CONSTANT

_FIRTH = Work("Firth", "Firth, D.", 1993, "Bias reduction of maximum likelihood estimates", "Biometrika, 80", "27–38")
_Z_95 = 1.959964
# exp() overflows a little past this.
_LARGEST_LOG_ODDS = 700


@RULE_METHODS.add("separation", runs=["fit"])
def separation_methods(f: Findings) -> str:
    penalized = f"The groups were separated, so the logistic model was fitted by penalized likelihood {cite(_FIRTH)}."
    return penalized if f.notices("separation") else ""


@PASSAGES.add("logistic", needs="{}.coefficients")
def logistic_passage(f: Findings, method: str) -> str:
    shown, model, tests, parts = see("logistic", method), f.values(method, "model"), f.table(f"{method}.p"), []
    if why := f.why_not_valid(f"{method}.p"):
        return f"The tests of the logistic coefficients{shown} are not valid, because {why}."
    if model.p is not None:
        fit = "fits better" if model.p < LEVEL else "does not fit detectably better"
        parts.append(f"The logistic model {fit} than one with no predictors, {chi2_test(f.style, model)}.")
    if tests:
        rows = [row for row in f.rows(f"{method}.p") if row.label != CONSTANT]
        names = [row.label for row in rows if any(isinstance(p, float) and p < LEVEL for p in row.cells.values())]
        which = f"{f.columns(names) or 'no predictor'} {'are' if len(names) > 1 else 'is'}"
        contrast = " in at least one contrast" if names and len(tests.columns) > 1 else ""
        parts.append(f"Given the others, {which} significant at the 5% level{contrast}{shown}.")
    if (cutoff := f.methods[method].probability_cutoff) is not None:
        positive = f.group(f.results.positive or f.groups[-1])
        parts.append(
            f"The cutoff for classifying a case as {positive} is a fitted probability of {f.style.limit(cutoff)}."
        )
    elif f.spec.priors.kind != "proportional" and not groups_alike(f):
        parts.append("To classify a case, each group’s fitted probability is multiplied by the ratio of its prior")
        parts.append("to its share of the rows.")
    return sentences(*parts)


@TABLES.add("logistic", needs="{}.coefficients")
def logistic_table(f: Findings, method: str) -> Grid:
    terms, contrasts, _ = f.table(result := f"{method}.coefficients")
    shown, cut = leading_predictors(f, terms, result)
    tables = [f.table(f"{method}.{name}") for name in ("coefficients", "standard_errors", "p")]
    columns, invalid = [words("Predictor", (f.label(terms[row]) for row in shown))], validity_note(f, f"{method}.p")
    for index, group in enumerate(contrasts):
        over = f.group_heading(group) if len(contrasts) > 1 else ""
        estimates, errors, p = ([table.values[row][index] for row in shown if table] for table in tables)
        columns.append(numeric(italic("b"), map(f.style.number, estimates), over))
        if errors:
            ratios, limits = zip(*map(partial(_odds, f), (terms[row] for row in shown), estimates, errors), strict=True)
            columns += [
                numeric(italic("SE") if f.style.apa else "SE", map(f.style.number, errors), over),
                numeric("Odds ratio", ratios, over),
            ]
            columns += [] if invalid else [GridColumn("95% CI", list(limits), over=over)]
        if p:
            columns.append(numeric(p_heading(f, f"{method}.p"), map(f.style.probability, p), over))
    outcome = f"{'each group' if len(contrasts) > 1 else f.group(contrasts[0])} against {f.group(f.groups[0])}"
    caption = f"Logistic regression{'' if method == 'logistic' else f' ({method})'}: log odds of {outcome}"
    tested = (invalid or f"Intervals and {P}-values are Wald’s.") if p else ""
    notes = ["Coefficients are for one unit of each predictor, and are not adjusted for the priors.", tested]
    firth = (
        "The groups are separated, so these are Firth’s penalized estimates." if f.notices("separation", method) else ""
    )
    return Grid(caption, columns, [firth, *notes], cut, result)


def _odds(f: Findings, term: str, coefficient: float | None, error: float | None) -> tuple[str, str]:
    """An odds ratio and its 95% interval, with enough digits to tell them from 1."""
    if term == CONSTANT:
        return "", ""
    if coefficient is None or error is None or (reach := abs(coefficient) + _Z_95 * error) > _LARGEST_LOG_ODDS:
        return UNDEFINED, UNDEFINED
    ratio, low, high = (
        to_place(value, max(magnitude(reach) - 1, -8)) if reach < 0.1 else f.style.number(value)
        for value in (math.exp(coefficient + side * _Z_95 * error) for side in (0, -1, 1))
    )
    return ratio, f.style.span(low, high)
