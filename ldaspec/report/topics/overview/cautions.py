"""Warnings as sentences of a paper's Results: what was found and what follows from it, with no advice on the spec."""

from collections.abc import Callable
from types import SimpleNamespace as Arguments

from ldaspec.analyses.verdict import LEVEL
from ldaspec.report.findings import Findings
from ldaspec.report.text.markup import N, capitalized, italic, typeset
from ldaspec.report.text.numbers import count, percent
from ldaspec.report.text.phrases import equals, sentence, sentences
from ldaspec.report.topics.registry import EVERY_RUN, PASSAGES
from ldaspec.report.topics.unknowns.drift import drift_outcome
from ldaspec.results.notices import Notice
from ldaspec.wording import listed, some, verb

# The warnings that a manuscript's other passages or its Method tell, and one that changes only a name.
TOLD_ELSEWHERE = frozenset(
    {"atypical", "chance_level", "nothing_selected", "part_failed", "separation", "unmatched_label"}
)
_TOO_OPTIMISTIC = f"the accuracy and the {italic('p')}-values are too optimistic"


def warnings_outside_parts(f: Findings) -> list[Notice]:
    """The run's warnings, but for those that the whole of a `split` only repeats from its parts."""
    in_parts = [(notice.code, notice.arguments) for part in f.parts.values() for notice in part.results.notices]
    warnings = (notice for notice in f.results.notices if notice.level == "warning")
    return [notice for notice in warnings if (notice.code, notice.arguments) not in in_parts]


@PASSAGES.add("paper_cautions", runs=EVERY_RUN)
def cautions_passage(f: Findings) -> str:
    """Under `split`, each part tells its own."""
    untold = (notice for notice in warnings_outside_parts(f) if notice.code not in TOLD_ELSEWHERE)
    return sentences(*dict.fromkeys(CAUTIONS[notice.code](f, Arguments(**notice.arguments)) for notice in untold))


def _group(f: Findings, name: str) -> str:
    """A notice has a group under its name in the data."""
    return f.group(f.recorded.group_labels.get(name, name))


def _groups(f: Findings, names: list[str]) -> str:
    return listed((_group(f, name) for name in names), most=6)


def _were(number: int, noun: str) -> str:
    return f"{some(number, noun)} {verb(number, 'was', 'were')}"


def _dropped_rows(f: Findings, a: Arguments) -> str:
    fate = "left out of the fit" if not a.file else "scored on fewer predictors or not at all"
    fate = "not classified" if a.file and not a.available else fate
    shares = [f"{count(lost)} of {count(total)} in {_group(f, name)}" for name, (lost, total) in a.by_group.items()]
    return (
        f"For a missing value in {listed(map(f.column, a.gaps), 'or', 6)}, {_were(a.rows, 'case')} {fate}"
        f"{f' ({listed(shares, most=6)})' if shares else ''}. "
        "Unless values were missing at random, the results may not hold for such cases."
    )


def _small_group(f: Findings, a: Arguments) -> str:
    sizes = listed((f"{_group(f, name)} ({equals(N, count(n))})" for name, n in a.cases.items()), most=6)
    return f"With so few cases in {sizes}, {verb(len(a.cases), 'its', 'their')} means and accuracy are rough estimates."


def _outliers_flagged(f: Findings, a: Arguments) -> str:
    if getattr(a, "moved", None) is None:
        return f"There {verb(a.rows, 'was an outlier', 'were outliers')} beyond chance, which can distort the results."
    share = percent(a.moved) if a.moved else "none"
    differ = (
        "" if a.p is None else f", and the groups then {'differed' if a.p < LEVEL else 'did not differ'} significantly"
    )
    return (
        f"Refitted without the {verb(a.rows, 'outlier', 'outliers')}, {'LDA' if a.by_lda else 'the rule'} put "
        f"{share} of the other cases in another group{differ}."
    )


def _collinear(f: Findings, a: Arguments) -> str:
    left_out_of = "the rule" if a.dropped else "the tests and the Mahalanobis distances"
    many = len(a.determined)
    return (
        f"As {f.columns(list(a.determined))} followed exactly from other predictors, "
        f"{verb(many, 'it was', 'they were')} left out of {left_out_of}."
    )


def _unmatched_text(f: Findings, a: Arguments) -> str:
    missed = f", which did not match {listed(map(italic, a.look_alikes))}" if a.look_alikes else ", which no case had"
    return f"A condition compared {f.column(a.column)} with “{a.text}”{missed}."


def _copies(a: Arguments, which: str) -> str:
    return f"Of the {some(a.used, 'case')} {which}, {'' if a.exact else 'about '}{count(a.rows)}"


CAUTIONS: dict[str, Callable[[Findings, Arguments], str]] = {
    "dropped_rows": _dropped_rows,
    "small_group": _small_group,
    "outliers_flagged": _outliers_flagged,
    "collinear": _collinear,
    "unmatched_text": _unmatched_text,
    # A saved rule's verdict has it.
    "drift": lambda f, _: sentences(
        "" if f.spec.use else sentence(drift_outcome(f)), "Because of the drift, the assignments may be wrong."
    ),
    "absent_column": lambda f, a: (
        f"The new data lacked {f.columns(a.columns)}, so those cases were classified on the other predictors."
        if hasattr(a, "columns")
        else ""
    ),
    "complete_cases_only": lambda f, a: (
        f"As a saved rule needs every measurement for {f.method_name(a.method)}, "
        f"{_were(a.cases, 'incomplete case')} not classified by it."
    ),
    "constant_column": lambda f, a: (
        f"Having the same value in every case, {f.columns(a.columns)} took no part in the analysis."
    ),
    "derived_from_group": lambda f, a: (
        f"{capitalized(f.column(a.column))} followed from {f.columns(a.terms)} in a way that depended on the group. If "
        "it was computed with the group known, the accuracy will not hold for cases of unknown group."
    ),
    "fitted_rows": lambda _, a: (
        f"{_copies(a, 'used for validation')} {verb(a.rows, 'was', 'were')} also in the training data, so that "
        "validation overstates the accuracy."
    ),
    "mixture_biased": lambda *_: (
        "The posterior probabilities did not hold up on cases of known groups, so the estimated shares of the batch "
        "are biased; their intervals allow for that."
    ),
    "near_collinear": lambda f, a: (
        f"The other predictors explained over 99.9% of the variation within groups in {f.columns(a.columns)}, so the "
        "separate coefficients are unstable and should not be interpreted."
    ),
    "no_part": lambda f, a: (
        f"For lack of a {'rule for their' if a.source else 'value of'} {f.column(a.column)}, "
        f"{_were(a.rows, 'case')} {'not classified' if a.source else 'left out'}."
    ),
    "nondetects": lambda f, a: (
        f"Most values of {f.columns(list(a.shares))} were below the detection limit, so the means and spreads there "
        "depend on the value that was substituted."
    ),
    "not_tuned": lambda f, a: (
        f"The cases were too few to tune {f.method_name(a.method)}, so its simplest setting was used."
    ),
    "repeated_id": lambda f, a: (
        f"Some values of {f.column(a.column)} occurred more than once. If these are repeated measures, "
        f"{_TOO_OPTIMISTIC}."
    ),
    "repeated_rows": lambda _, a: (
        f"{_copies(a, 'analysed')} repeated another in every predictor and the group. Unless they are separate cases, "
        f"{_TOO_OPTIMISTIC}."
    ),
    "unavailable": lambda _, a: typeset(f"{a.what} could not be computed: {a.reason}."),
    "uneven_weights": lambda f, a: (
        f"The sampling weights of {_groups(f, a.groups)} were far from those of the other groups, so the variances "
        "there are misjudged by a tenth or more."
    ),
    "unlabelled_rows": lambda _, a: f"Cases labelled “{a.doubtful}” were taken to have no known group.",
    "unreachable_cutoff": lambda f, a: (
        f"With so few cases, none{f' in {_groups(f, a.groups)}' if a.groups else ''} could have reached the cutoff "
        "for outliers."
    ),
    "unseen_label": lambda _, a: (
        f"In validation, {_were(sum(a.rows.values()), 'case')} counted as misclassified for having a label that the "
        f"training data lacked ({listed(map(italic, a.rows), most=6)})."
    ),
    "unseen_level": lambda f, a: (
        f"For a level of {listed(map(f.column, dict(a.levels)), 'or', 6)} that no training case had, "
        f"{_were(a.rows, 'case')} not classified."
    ),
}
