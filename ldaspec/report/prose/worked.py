"""The steps of the teaching template's worked example, in words."""

from ldaspec.report.findings import Findings
from ldaspec.report.tables.worked import worked_case
from ldaspec.report.text.markup import NO_BREAK, see
from ldaspec.report.text.numbers import fixed, significant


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
