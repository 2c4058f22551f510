"""What became of new and unlabelled cases, and whether they resemble the training data."""

from collections import Counter
from collections.abc import Mapping

from ldaspec.limits import LISTED_CASES
from ldaspec.report.findings import Findings
from ldaspec.report.tables.cases import Case, cases_of, new_cases_by_method
from ldaspec.report.text.markup import see
from ldaspec.report.text.numbers import count, significant
from ldaspec.report.text.phrases import sentences
from ldaspec.wording import counted, listed, some, verb

_OUTCOMES = {
    "assigned": "assigned",
    "undetermined": "left undetermined",
    "atypical": "atypical of every group",
    "incomplete": "too incomplete to classify",
}


def batch_outcome(f: Findings) -> str:
    cases = cases_of(f, f"{f.main}.predictions")
    total = f.value(f"{f.main}.new.n") or len(cases)
    if total == 1 and cases:
        return _one_case(f, cases[0], "The new case")
    return _tally({status: f.value(f"{f.main}.new.{status}") or 0 for status in _OUTCOMES}, "new case")


def _tally(statuses: Mapping[str, float], noun: str) -> str:
    total = sum(statuses.values())
    found = [(statuses[status], outcome) for status, outcome in _OUTCOMES.items() if statuses.get(status)]
    if not found:
        return ""
    if len(found) == 1:
        few: dict[float, str] = {1: f"The one {noun} was", 2: f"Both {noun}s were"}
        every = few.get(total, f"All {counted(total, noun)} were")
        return f"{every} {found[0][1]}."
    parts = [f"{count(n)} {verb(n, 'was', 'were')} {outcome}" for n, outcome in found]
    return f"Of {counted(total, noun)}, {listed(parts)}."


def _one_case(f: Findings, case: Case, name: str) -> str:
    if case.predicted is None:
        return f"{name} lacks the measurements to be classified."
    group, posterior = f.group(case.predicted), f.style.probability(case.posterior)
    if case.status == "atypical":
        return f"{name} is nearest to {group}, but atypical of every group, so it may belong to none of them."
    if case.status == "undetermined":
        return f"{name} is undetermined: it leans to {group}, but with a posterior of only {posterior}."
    return f"{name} is assigned to {group} (posterior {posterior})."


def predictions(f: Findings) -> str:
    cases = cases_of(f, f"{f.main}.predictions")
    outcome = batch_outcome(f)
    if not outcome:
        return ""
    text = f"{outcome[:-1]}{see('predictions', f.main)}."
    return sentences(text, _atypical(f, cases) if len(cases) > 1 else "", _unproven(f))


def _atypical(f: Findings, cases: list[Case]) -> str:
    odd = [case for case in cases if case.status == "atypical"]
    if len(odd) == 1 and (f.value(f"{f.main}.new.atypical") or 1) == 1:
        return _one_case(f, odd[0], f"Case {odd[0].label}")
    if odd:
        return "An atypical case still has a nearest group, and often a high posterior for it, but may belong to none."
    return ""


def _unproven(f: Findings) -> str:
    if f.notices("chance_level") and not f.spec.use:
        return "The rule has not been shown to beat chance, so its assignments carry little weight."
    return ""


def unlabelled(f: Findings) -> str:
    cases = cases_of(f, f"{f.main}.unlabelled")
    noun = "unlabelled or incomplete row" if f.spec.missing == "available" else "unlabelled row"
    text = _tally(Counter(case.status for case in cases), noun)
    if not text:
        return ""
    partial = "Incomplete rows are classified on the measurements that they have; nothing is imputed."
    return sentences(
        f"{text[:-1]}{see('unlabelled', f.main)}.",
        f"These are the first {len(cases):,} such rows." if len(cases) >= LISTED_CASES else "",
        partial if f.spec.missing == "available" else "",
    )


def other_predictions(f: Findings) -> str:
    answers = [[case.predicted for case in cases] for cases in new_cases_by_method(f).values()]
    if len(answers) < 2:
        return ""
    split = sum(len(set(groups)) > 1 for groups in zip(*answers, strict=True))
    if len(answers[0]) == 1:
        return f"The methods {'disagree' if split else 'agree'} on its group{see('other_predictions')}."
    which = f"disagree on {count(split)} of" if split else "agree on all of"
    return (
        f"The methods {which} {'the first' if len(answers[0]) >= LISTED_CASES else 'the'} "
        f"{some(len(answers[0]), 'case')}{see('other_predictions')}."
    )


def drift_outcome(f: Findings, reference: str = "") -> str:
    rows = [row for row in f.rows("drift.predictors") if row.within_shift is not None]
    if not rows:
        return ""
    top = max(rows, key=lambda row: abs(row.within_shift))
    shift = f"{f.style.score(abs(top.within_shift))} SDs {'above' if top.within_shift > 0 else 'below'}"
    if f.notices("drift"):
        return f"The new cases have drifted: {f.column(top.label)} lies {shift} its training means{reference}."
    return f"The largest drift is in {f.column(top.label)}, {shift} its training means{reference}."


def drift(f: Findings) -> str:
    cases = max((row.n or 0 for row in f.rows("drift.predictors")), default=0)
    if cases < 2:
        return ""
    noise = (
        f"With {counted(cases, 'case')}, "
        f"sampling alone moves a mean by up to about {significant(2 / cases**0.5, 2)} SDs."
    )
    return sentences(drift_outcome(f, see("drift") + see("drift", kind="figure")), noise)
