"""One row taken through the linear rule by hand, for the teaching template."""

import math
from dataclasses import dataclass

from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, numeric, words
from ldaspec.report.text.markup import NO_BREAK, see
from ldaspec.report.text.numbers import fixed, setting, significant
from ldaspec.results.catalogue import CONSTANT

_MOST_PREDICTORS, _MOST_GROUPS = 15, 8


@dataclass(frozen=True)
class WorkedCase:
    label: str
    actual: str
    names: list[str]
    values: list[float]
    products: list[list[float]]  # term × group
    scores: list[float]
    posteriors: list[float]


def worked_scores(f: Findings) -> str:
    case = worked_case(f)
    if not case:
        return ""
    return (
        f"Take {f.row(case.label)}, which belongs to {f.group(case.actual)}. Multiply each of its values by a group’s "
        f"coefficient, add the constant, and the total is its score for that group{see('worked')}."
    )


def worked_outcome(f: Findings) -> str:
    case = worked_case(f)
    if not case:
        return ""
    best = case.scores.index(max(case.scores))
    terms = f"{NO_BREAK}+ ".join(f"exp({fixed(score - case.scores[best], 2)})" for score in case.scores)
    outcome = "its own group" if f.groups[best] == case.actual else "which is not its own group"
    return (
        f"The largest score is that of {f.group(f.groups[best])}, {outcome}. "
        "Only differences between scores matter, so subtract the largest from each. "
        f"The posterior probability of {f.group(f.groups[best])} is then "
        f"1{NO_BREAK}/{NO_BREAK}[{terms}], "
        f"or {significant(case.posteriors[best], 3) if case.posteriors[best] < 0.999 else 'almost 1'}."
    )


def worked_case(f: Findings) -> WorkedCase | None:
    """The first row that was used, where the main method has classification functions small enough to follow."""
    table, sample = f.table(f"{f.main}.functions"), f.results.exhibits.sample
    if not table or not sample or not sample.ids or f.spec.use:
        return None
    known = all(name == CONSTANT or name in sample.columns for name in table.rows)
    if not known or not 1 < len(table.rows) <= _MOST_PREDICTORS + 1 or len(table.columns) > _MOST_GROUPS:
        return None
    values = [1.0 if name == CONSTANT else float(sample.columns[name][0]) for name in table.rows]
    products = [[value * coefficient for coefficient in row] for value, row in zip(values, table.values, strict=True)]
    scores = [math.fsum(terms) for terms in zip(*products, strict=True)]
    if max(map(abs, scores)) > 1e9:
        return None
    odds = [math.exp(score - max(scores)) for score in scores]
    posteriors = [one / sum(odds) for one in odds]
    return WorkedCase(sample.ids[0], f.groups[int(sample.group[0])], table.rows, values, products, scores, posteriors)


def worked_table(f: Findings) -> Grid | None:
    case = worked_case(f)
    if not case:
        return None
    values = [
        "" if name == CONSTANT else setting(value) if len(setting(value)) <= 8 else significant(value, 6)
        for name, value in zip(case.names, case.values, strict=True)
    ]
    columns = [words("Term", [*map(f.label, case.names), "Score"]), numeric("Value", [*values, ""])]
    for index, group in enumerate(f.groups):
        terms = [row[index] for row in case.products] + [case.scores[index]]
        best = [len(terms) - 1] if case.scores[index] == max(case.scores) else []
        columns.append(numeric(group, (fixed(term, 2) for term in terms), "Value × coefficient", best))
    return Grid(f"The classification scores of {f.row(case.label)}, term by term", columns, total=True)
