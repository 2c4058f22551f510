"""How sure an assignment is, and whether the case belongs to any group: confidence and typicality."""

from collections.abc import Sequence
from typing import cast

from ldaspec.citations import Work
from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import GridColumn, numeric
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.registry import RULE_METHODS, cite
from ldaspec.report.topics.validation.coverage import sets_cases_aside
from ldaspec.wording import listed

_GUO = Work("Guo et al.", "Guo, C., Pleiss, G., Sun, Y., & Weinberger, K. Q.", 2017,
    "On calibration of modern neural networks",
    "Proceedings of Machine Learning Research, 70", "1321–1330")  # fmt: skip


def is_checked(f: Findings, method: str) -> bool:
    return f.value(f"{method}.temperature") is not None


def confidence_term(f: Findings) -> str:
    return "confidence" if is_checked(f, f.main) else "unchecked posterior"


def confidence_columns(
    f: Findings, method: str, cases: Sequence[tuple[float, float]], over: str = ""
) -> list[GridColumn]:
    """From each case's confidence and posterior. Both are shown only where they differ."""
    confidence, posterior = ([f.style.probability(case[part]) for case in cases] for part in (0, 1))
    if not is_checked(f, method):
        return [numeric("Posterior", posterior, over)]
    return [
        numeric("Confidence", confidence, over),
        *[numeric("Posterior", posterior, over)] * (confidence != posterior),
    ]


def confidence_note(f: Findings, method: str) -> str:
    if not is_checked(f, method):
        return "The posteriors have not been checked by cross-validation, and may overstate how sure the rule is."
    return "Confidence is the posterior of the predicted group, lowered as far as cross-validation shows it should be."


def own_matrices(f: Findings, result: str) -> str:
    """Which covariance matrix a distance was measured by, if not always the pooled one."""
    groups = cast(list[str], f.value(result) or [])
    if len(groups) == len(f.groups):
        return "each group’s own covariance matrix" if groups else ""
    return (
        f"the group’s own covariance matrix in {listed(map(f.group, groups), most=4)}, and the pooled one elsewhere"
        * bool(groups)
    )


def _typicality(f: Findings) -> str:
    tests = cast(list[str], f.value(f"{f.main}.typicality_tests") or [])
    matrices = own_matrices(f, f"{f.main}.own_covariance")
    measures = {
        "exact": "its Mahalanobis distance" + (matrices and f" under {matrices}"),
        "residual": "its residual from the components, set against those of held-out cases",
        "scores": "the Mahalanobis distance of its components’ scores, set against those of held-out cases",
        "shrunk": "its Mahalanobis distance under shrunk covariances, set against those of held-out cases",
    }
    level = f.style.limit(f.spec.assign.typicality)
    text = f"A case was reported as atypical if its typicality was below {level} for every group."
    return f"{text} Typicality came from {'; and from '.join(map(measures.__getitem__, tests))}." if tests else ""


@RULE_METHODS.add("confidence", needs="groups")
def confidence_methods(f: Findings) -> str:
    assign, checked = f.spec.assign, is_checked(f, f.main)
    has_unknowns = bool(f.spec.predictions or f.table(f"{f.main}.unlabelled") or assign.posterior)
    reported = has_unknowns or any(sets_cases_aside(f, f.values(f.main, one.name)) for one in f.evaluations)
    scaled = (
        "The confidence of an assignment was its posterior probability, lowered (never raised) by temperature scaling "
        f"{cite(_GUO)} on the held-out cases, and where those showed overconfidence, no more than the share correct "
        "among the most certain of them."
    )
    measure = "confidence" if checked else "posterior probability"
    return sentences(
        (scaled if checked else "Posterior probabilities were not checked on held-out cases.") * has_unknowns,
        f"A case was reported as undetermined if its {measure} was below {f.style.limit(assign.posterior)}."
        * bool(assign.posterior),
        _typicality(f) if reported and assign.typicality else "",
    )
