"""One case taken through the linear rule by hand, for the teaching template."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from ldaspec.arrays import Floats
from ldaspec.report.findings import Findings, Matrix
from ldaspec.report.tables.model import Grid, leading_predictors, numeric, words
from ldaspec.report.text.markup import D2, NO_BREAK, abridged, italic, see
from ldaspec.report.text.numbers import fixed, magnitude, setting, significant, to_place
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.registry import PASSAGES, TABLES
from ldaspec.report.topics.rules.functions import terms_of_sample
from ldaspec.results.catalogue import CONSTANT
from ldaspec.wording import listed

_MOST_PREDICTORS, _MOST_GROUPS = 15, 8


class WorkedCase(NamedTuple):
    """A case's values, and what each adds to each group's score. A new case has no `actual` group."""

    method: str
    name: str  # in a sentence
    actual: str | None
    values: dict[str, float]  # by term
    products: list[list[float]]  # group × term
    scores: list[float]

    def total(self, coefficients: Matrix, column: str) -> float | None:
        """Its value of another linear function, if that needs no other terms."""
        weights = dict(zip(coefficients.rows, coefficients.column(column), strict=True))
        usable = weights.keys() <= self.values.keys() and None not in weights.values()
        return math.fsum(weight * self.values[term] for term, weight in weights.items()) if usable else None


def _linear_method(f: Findings) -> str:
    """The first with classification functions."""
    return next((method for method in f.methods if f.table(f"{method}.functions")), "")


def _logistic(f: Findings) -> Matrix:
    """The first logistic regression's coefficients, if there are two groups."""
    return next(
        filter(None, (f.table(f"{name}.coefficients") for name in f.methods if len(f.groups) == 2)), f.table("")
    )


def _worked_case(f: Findings) -> WorkedCase | None:
    """The first complete new case, or else the first row that was used, if the functions are small enough to follow."""
    terms, groups, coefficients = f.table(f"{(method := _linear_method(f))}.functions")
    if (
        not 1 < len(terms) <= _MOST_PREDICTORS + 1
        or len(groups) > _MOST_GROUPS
        or any(None in row for row in coefficients)
    ):
        return None
    sample, actual = f.results.exhibits.sample, None
    if new := _new_case(f, terms):
        name, x = new
    elif sample and (rows := terms_of_sample(f, terms)) is not None:
        name, x, actual = f.row(sample.ids[0]), rows[0], f.groups[int(sample.group[0])]
    else:
        return None
    products = (x * np.transpose(coefficients)).tolist()
    values, scores = dict(zip(terms, x.tolist(), strict=True)), list(map(math.fsum, products))
    return WorkedCase(method, name, actual, values, products, scores) if max(map(abs, scores)) <= 1e9 else None


def _new_case(f: Findings, terms: list[str]) -> tuple[str, Floats] | None:
    if not (book := f.results.casebook):
        return None
    values = np.column_stack([np.ones(len(book.cases)) if term == CONSTANT else book.column(term) for term in terms])
    for case, x in zip(book.cases, values, strict=True):
        if case.table == "predictions" and np.isfinite(x).all():
            return "the new case" if f.value(f"{f.main}.new.n") == 1 else f"new case{NO_BREAK}{abridged(case.id)}", x
    return None


@PASSAGES.add("difference")
def difference_passage(f: Findings) -> str:
    if not difference_table(f):
        return ""
    first, second = map(f.group, f.groups)
    rival = (
        "Logistic regression estimates log-odds too, without assuming normal groups, and its constant goes with "
        "priors in proportion to the groups’ sizes."
    )
    return sentences(
        f"With two groups, one function is enough: that of {second} less that of {first}{see('difference')}.",
        f"Its value is the log-odds of {second}.",
        rival if _logistic(f) else "",
    )


@TABLES.add("difference")
def difference_table(f: Findings) -> Grid | None:
    terms, groups, values = f.table(result := f"{_linear_method(f)}.functions")
    if len(groups) != 2 or any(None in row for row in values):
        return None
    shown, cut = leading_predictors(f, terms, result)
    differences = [values[row][1] - values[row][0] for row in shown]
    places = [magnitude(difference) + 1 - f.style.digits for difference in differences]
    columns = [words("Predictor", (f.label(terms[row]) for row in shown))]
    for index, group in enumerate(groups):
        cells = map(to_place, (values[row][index] for row in shown), places)
        columns.append(numeric(f.group_heading(group), cells, "Classification function"))
    columns.append(numeric("Difference", map(to_place, differences, places)))
    if (logistic := _logistic(f)) and {*logistic.rows} <= {*terms}:
        estimates = dict(zip(logistic.rows, logistic.column(logistic.columns[0]), strict=True))
        columns.append(
            numeric(f"Logistic {italic('b')}", map(to_place, (estimates.get(terms[row]) for row in shown), places))
        )
    return Grid("The difference between the two classification functions", columns, cut=cut)


@PASSAGES.add("worked")
def worked_passage(f: Findings) -> str:
    if not (case := _worked_case(f)):
        return ""
    known = "whose group is not known" if case.actual is None else f"which belongs to {f.group(case.actual)}"
    return (
        f"Take {case.name}, {known}. Multiply each of its values by a group’s coefficient"
        f"{f.which_method(case.method, ' under {}')}, add the constant, and the total is its score for that "
        f"group{see('worked')}."
    )


@TABLES.add("worked")
def worked_table(f: Findings) -> Grid | None:
    if not (case := _worked_case(f)):
        return None
    values = [
        "" if name == CONSTANT else setting(value) if len(setting(value)) <= 8 else significant(value, 6)
        for name, value in case.values.items()
    ]
    columns = [words("Term", [*map(f.label, case.values), "Score"]), numeric("Value", [*values, ""])]
    for group, terms, score in zip(f.groups, case.products, case.scores, strict=True):
        best = [len(terms)] if score == max(case.scores) else []
        columns.append(numeric(group, (fixed(term, 2) for term in [*terms, score]), "Value × coefficient", best))
    return Grid(f"The classification scores of {case.name}, term by term", columns, total=True)


@PASSAGES.add("worked_outcome")
def worked_outcome(f: Findings) -> str:
    if not (case := _worked_case(f)):
        return ""
    gaps = [score - max(case.scores) for score in case.scores]
    best, posterior = f.groups[gaps.index(0)], 1 / sum(map(math.exp, gaps))
    terms = f"{NO_BREAK}+ ".join(f"exp({fixed(gap, 2)})" for gap in gaps)
    outcome = {None: "", best: ", its own group"}.get(case.actual, ", which is not its own group")
    return (
        f"The largest score is that of {f.group(best)}{outcome}. Only differences between scores matter, so subtract "
        f"the largest from each. The posterior probability of {f.group(best)} is then 1{NO_BREAK}/{NO_BREAK}[{terms}], "
        f"or {f.style.probability(posterior) if posterior < 0.999 else f'almost{NO_BREAK}1'}."
    )


def _distances(f: Findings, case: WorkedCase) -> list[float]:
    """The case's D² from each group, where the rule rests on the means and the covariances that the report tables."""
    names, pooled, means = [term for term in case.values if term != CONSTANT], f.table("covariance"), f.table("means")
    method = f.methods[case.method]
    if method.kind != "lda" or not method.plain or not {*names} <= {*pooled.rows} & {*means.columns}:
        return []
    kept = [pooled.rows.index(name) for name in names]
    covariance = np.array(pooled.values, dtype=float)[np.ix_(kept, kept)]
    sd = np.sqrt(covariance.diagonal())
    gaps = np.array([case.values[name] - np.array(means.column(name)) for name in names]) / sd[:, None]
    return (gaps * np.linalg.solve(covariance / np.outer(sd, sd), gaps)).sum(axis=0).tolist()


@PASSAGES.add("worked_distances")
def worked_distances_passage(f: Findings) -> str:
    if not (case := _worked_case(f)) or not (d2 := _distances(f, case)):
        return ""
    nearest = d2.index(min(d2))
    overruled = nearest != case.scores.index(max(case.scores))
    return (
        f"Distances lead to the same posteriors{see('worked_distances')}. The nearest mean is that of "
        f"{f.group(f.groups[nearest])}, at {D2}{NO_BREAK}={NO_BREAK}{fixed(d2[nearest], 3)}"
        f"{', but its prior is too small for it to be the likeliest' * overruled}. Weight each group as in Bayes’ "
        "theorem, and divide by the sum of the weights."
    )


@TABLES.add("worked_distances")
def worked_distances_table(f: Findings) -> Grid | None:
    if not (case := _worked_case(f)) or not (d2 := _distances(f, case)):
        return None
    priors = f.table("groups").column("prior")
    weights = [prior * math.exp(-distance / 2) for prior, distance in zip(priors, d2, strict=True)]
    columns = [
        words("Group", f.groups),
        numeric(D2, (fixed(distance, 3) for distance in d2), strong=[d2.index(min(d2))]),
        numeric("Prior", map(f.style.fraction, priors)),
        numeric(f"Prior × exp(−{D2}/2)", map(f.style.number, weights)),
        numeric("Posterior", map(f.style.probability, special.softmax(case.scores).tolist())),
    ]
    return Grid(f"The distance of {case.name} from each group’s mean, and its posterior probabilities", columns)


@PASSAGES.add("worked_scores")
def worked_scores_passage(f: Findings) -> str:
    if not (case := _worked_case(f)):
        return ""
    raw, parts = f.table("canonical.coefficients"), []
    totals = {name: case.total(raw, name) for name in raw.columns[:2]}
    if scores := [f"{fixed(total, 3)} on {f.function(name)}" for name, total in totals.items() if total is not None]:
        parts.append(f"The raw coefficients{see('coefficients')} give it a discriminant score of {listed(scores)}.")

    def odds(logit: float) -> str:
        probability = f.style.probability(float(special.expit(logit))).replace("<", "under ").replace(">", "over ")
        return f"{fixed(logit, 3)}, which is a probability of {probability}"

    if len(f.groups) == 2:
        difference = odds(case.scores[1] - case.scores[0])
        parts.append(
            f"The difference of its two classification scores, the log-odds of {f.group(f.groups[1])}, is {difference}."
        )
    if (logistic := _logistic(f)) and (logit := case.total(logistic, logistic.columns[0])) is not None:
        parts.append(f"Logistic regression gives it a logit of {odds(logit)}.")
    return sentences(*parts)
