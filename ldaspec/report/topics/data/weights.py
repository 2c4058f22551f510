"""Sampling weights."""

from ldaspec.citations import Work
from ldaspec.report.findings import Findings
from ldaspec.report.text.numbers import count
from ldaspec.report.topics.registry import RULE_METHODS, cite

_KISH = Work("Kish", "Kish, L.", 1992, "Weighting for unequal Pi", "Journal of Official Statistics, 8", "183–200")


@RULE_METHODS.add("sampling_weights", needs="data.cases")
def sampling_weights_methods(f: Findings) -> str:
    if not f.spec.weights or not f.spec.has_sampling_weights:
        return ""
    text = (
        f"Cases had the sampling weights in {f.column(f.spec.weights.text)}, rescaled to sum to the effective sample "
        f"size of {count(f.data.cases)} {cite(_KISH)}"
    )
    counts = ", so counts and accuracies are weighted, though the tests of normality are not" if f.groups else ""
    return f"{text}{counts}. No allowance was made for strata{'' if f.spec.subject else ' or clusters'} in the design."
