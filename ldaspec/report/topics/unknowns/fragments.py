"""Cases that lack measurements, and the accuracy of the rule on those that they have."""

from ldaspec.report.findings import Findings, Row
from ldaspec.report.text.markup import abridged
from ldaspec.report.text.numbers import count, percent
from ldaspec.report.topics.registry import RULE_METHODS
from ldaspec.wording import counted, some, verb


def _fragments(f: Findings) -> list[tuple[int, Row]]:
    """Of the listed cases of unknown group, each with its place in the casebook."""
    if not (book := f.results.casebook):
        return []
    tables = {name: f.rows(f"{f.main}.{name}") for name in {case.table for case in book.cases}}
    rows = [tables[case.table][case.place] for case in book.cases]
    return [(index, row) for index, row in enumerate(rows) if book.partial[index] and row.measured]


def _estimated(f: Findings) -> list[bool]:
    """For each fragment that has an accuracy, whether that is from theory."""
    book = f.results.casebook
    return [record.simulated for index, _ in _fragments(f) if book and (record := book.track_record(index))]


def fragment_outcome(f: Findings, only_case: str = "The new case") -> str:
    """For page 1, whose accuracy is that for complete cases."""
    if not (book := f.results.casebook) or not (cases := [case for _, case in _fragments(f)]):
        return ""
    total, rates = counted(len(book.predictors), "predictor"), [case.rule_accuracy for case in cases]
    if len(cases) == 1:
        new = book.cases[_fragments(f)[0][0]].table == "predictions"
        name = f"Case {abridged(cases[0].label)}" if new else f"Unlabelled {f.row(cases[0].label)}"
        name = only_case if new and len(book.cases) == 1 else name
        lead = f"{name} {f.tense('has')} only {count(cases[0].measured)} of the {total}, with which"
    else:
        listed = f"Of the {some(len(book.cases), 'new case')}" + " listed" * (
            (f.value(f"{f.main}.new.n") or 0) > len(book.cases)
        )
        lead = f"{listed}, {count(len(cases))} {f.tense('lack')} some of the {total}; "
        lead += f"with those that they {f.tense('have')},"
    if not (known := [rate for rate in rates if rate is not None]):
        return f"{lead} the rule’s accuracy is not known, and may be much lower."
    span = " to ".join(dict.fromkeys(map(percent, (min(known), max(known)))))
    unknown = len(rates) - len(known)
    rest = f", and for {count(unknown)} of them its accuracy is not known" if unknown else ""
    return f"{lead} the rule {f.tense('is')} right for {'an estimated ' * any(_estimated(f))}{span} of cases{rest}."


def shortfall(f: Findings, method: str, case: Row) -> str:
    """`2 predictors, 73.0% accurate`, for a fragment in a list of cases. With no casebook, all that are listed are."""
    if f.spec.missing != "available" or not case.measured:
        return ""
    rule = f.results.casebook and f.results.casebook.rule
    if rule and any(
        case.measured == len(rule.predictors_of(one)) for one in rule.classifiers if one.method.name == method
    ):
        return ""
    accuracy = "" if case.rule_accuracy is None else f", {percent(case.rule_accuracy)} accurate"
    return counted(case.measured, "predictor") + accuracy


def accuracy_note(f: Findings) -> str:
    estimated = " For some or all it is an estimate from normal theory." if f.notices("estimated_accuracy") else ""
    return f"An incomplete case has the accuracy of the rule on just its own predictors.{estimated}"


@RULE_METHODS.add("fragments")
def fragment_methods(f: Findings) -> str:
    estimated = _estimated(f)
    ways = {
        "by repeating the cross-validation with those alone": not all(estimated),
        "by leave-one-out in simulated normal groups with the training sample’s means and covariances": any(estimated),
    }
    how = ", or else ".join(way for way, taken in ways.items() if taken)
    case = verb(len(estimated), "the incomplete case", "each incomplete case")
    return how and f"The accuracy of the rule on the measurements of {case} was estimated {how}."
