"""One row taken through the linear rule by hand, for the teaching template."""

import math
from typing import NamedTuple

import numpy as np

from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, numeric, words
from ldaspec.report.text.markup import NO_BREAK, see
from ldaspec.report.text.numbers import fixed, setting, significant
from ldaspec.report.topics.registry import PASSAGES, TABLES
from ldaspec.report.topics.rules.functions import terms_of_sample
from ldaspec.results.catalogue import CONSTANT

_MOST_PREDICTORS, _MOST_GROUPS = 15, 8


class WorkedCase(NamedTuple):
    """A row's values, and what each adds to each group's score."""

    label: str
    actual: str
    values: dict[str, float]  # by term
    products: list[list[float]]  # group × term
    scores: list[float]


def _worked_case(f: Findings) -> WorkedCase | None:
    """The first row that was used, where the main method has classification functions small enough to follow."""
    (terms, groups, coefficients), sample = f.table(f"{f.main}.functions"), f.results.exhibits.sample
    small = 1 < len(terms) <= _MOST_PREDICTORS + 1 and len(groups) <= _MOST_GROUPS
    if not sample or not small or (x := terms_of_sample(f, terms)) is None:
        return None
    products = (x[0] * np.transpose(coefficients)).tolist()
    values, scores = dict(zip(terms, x[0].tolist(), strict=True)), list(map(math.fsum, products))
    case = WorkedCase(sample.ids[0], f.groups[int(sample.group[0])], values, products, scores)
    return case if max(map(abs, scores)) <= 1e9 else None


@PASSAGES.add("worked")
def worked_passage(f: Findings) -> str:
    if not (case := _worked_case(f)):
        return ""
    return (
        f"Take {f.row(case.label)}, which belongs to {f.group(case.actual)}. Multiply each of its values by a group’s "
        f"coefficient, add the constant, and the total is its score for that group{see('worked')}."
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
    return Grid(f"The classification scores of {f.row(case.label)}, term by term", columns, total=True)


@PASSAGES.add("worked_outcome")
def worked_outcome(f: Findings) -> str:
    if not (case := _worked_case(f)):
        return ""
    gaps = [score - max(case.scores) for score in case.scores]
    best, posterior = f.groups[gaps.index(0)], 1 / sum(map(math.exp, gaps))
    terms = f"{NO_BREAK}+ ".join(f"exp({fixed(gap, 2)})" for gap in gaps)
    outcome = "its own group" if best == case.actual else "which is not its own group"
    return (
        f"The largest score is that of {f.group(best)}, {outcome}. Only differences between scores matter, so subtract "
        f"the largest from each. The posterior probability of {f.group(best)} is then 1{NO_BREAK}/{NO_BREAK}[{terms}], "
        f"or {significant(posterior, 3) if posterior < 0.999 else 'almost 1'}."
    )
