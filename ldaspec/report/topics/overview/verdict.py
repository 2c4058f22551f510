"""The answer in a sentence or two: whether the groups differ, and whether single cases can be assigned."""

from ldaspec.analyses.result_set import ResultSet
from ldaspec.report.findings import LEVEL, Findings, source_of
from ldaspec.report.text.markup import plain
from ldaspec.report.text.numbers import count, percent
from ldaspec.report.text.phrases import capitalized, equals, part_of, sentences
from ldaspec.report.topics.data.outliers import outlier_count
from ldaspec.report.topics.separation.canonical import significant_functions
from ldaspec.report.topics.separation.distances import closest_and_farthest
from ldaspec.report.topics.unknowns.drift import drift_outcome
from ldaspec.report.topics.unknowns.predictions import batch_outcome
from ldaspec.report.topics.validation.confusion import weakest_groups
from ldaspec.wording import counted, some

# A rule that is wrong this often, or closes less of the gap between chance and certainty, can't be trusted with a case.
_RELIABLE_ACCURACY, _RELIABLE_KAPPA = 0.7, 0.4


def verdict(results: ResultSet) -> str:
    return plain(marked_verdict(Findings(results))).replace("\u00a0", " ").replace("\u202f", " ")


def marked_verdict(f: Findings) -> str:
    if f.spec.use:
        return sentences(batch_outcome(f), _controls(f), drift_outcome(f)) or "The saved rule was given no cases."
    if not f.groups:
        rows = counted(f.value("data.rows_used") or 0, "row")
        found = sentences(closest_and_farthest(f), outlier_count(f))
        return found or f"The {rows} have no groups, and neither distances nor outliers were computed."
    return sentences(_separation(f), _assignment(f))


def beats_chance(f: Findings, key: str) -> bool:
    low, chance = f.value(f"{key}.accuracy_low"), f.value(f"{key}.chance")
    return low is not None and chance is not None and low > chance and not _permutations_disagree(f, key)


def _permutations_disagree(f: Findings, key: str) -> bool:
    p = f.value(f"{key}.permutation_p")
    tried = next((scheme.permutations for scheme in f.spec.schemes if key.endswith(f".{scheme.name}")), 0)
    # Too few permutations can't reach the level, whatever the data.
    return p is not None and p > max(LEVEL, 1.001 / (tried + 1))


def _separation(f: Findings) -> str:
    groups = f"The {some(len(f.groups), 'group')}"
    if f.value("data.predictors") == []:
        return "No predictor was selected, so the rule rests on the priors alone."
    if f.spec.select:
        kept = part_of(len(f.value("data.predictors")), len(f.value("data.candidates")), "predictor")
        return f"{f.spec.select.direction.capitalize()} selection kept {kept}."
    tests, functions = f.rows("canonical.tests"), f.rows("canonical.eigenvalues")
    if not functions and any(row.label == "pillai" and row.statistic == 0 for row in f.rows("manova")):
        return f"{groups} have the same means."
    if not tests or tests[0].p is None or not f.valid("canonical.tests"):
        return ""
    evidence = f"({equals('Wilks’ Λ', f.style.fraction(tests[0].wilks))}, {f.p(tests[0].p)})"
    found = significant_functions(f)
    if not found:
        return f"The means of the {some(len(f.groups), 'group')} do not differ detectably {evidence}."
    if len(functions) == 1:
        return f"{groups} differ {evidence}."
    first = percent(functions[0].proportion, 0)
    if found == 1:
        return f"{groups} differ {evidence}, along one function that carries {first} of the separation."
    return f"{groups} differ {evidence}, along {some(found, 'function')}; the first carries {first} of the separation."


def _assignment(f: Findings) -> str:
    if not f.headline:
        return "The rule’s accuracy could not be estimated."
    key = f"{f.main}.{f.headline.name}"
    accuracy, chance = f.accuracy(key), f.share(f"{key}.chance")
    if f.headline.kind == "training":
        why = "could not be validated" if f.spec.schemes or f.spec.validations else "was not validated"
        return (
            f"The rule {why}: it is right for {accuracy} of the rows that it was fitted to, "
            "which may well overstate its accuracy on new cases."
        )
    by = f.by_method(f.main)
    scored = f"{source_of(f.headline)}, {accuracy} of cases are classified correctly{by} ({f.interval(key)})"
    if not beats_chance(f, key):
        return _no_better(f, key, capitalized(scored))
    if f.value(f"{key}.accuracy") < _RELIABLE_ACCURACY:
        return f"Single cases cannot be assigned reliably: {scored}, against {chance} by chance."
    if (f.value(f"{key}.kappa") or 0) < _RELIABLE_KAPPA:
        return f"{capitalized(scored)}, but chance alone would give {chance}{_weak_group(f, key, 'and')}."
    return f"{capitalized(scored)}, against {chance} by chance{_weak_group(f, key, 'but')}."


def _no_better(f: Findings, key: str, scored: str) -> str:
    chance, p = f.share(f"{key}.chance"), f.value(f"{key}.permutation_p")
    if p is not None and p <= LEVEL:
        return f"{scored}. The interval does not clear chance ({chance}), though the permutation test does ({f.p(p)})."
    test = "" if p is None else f"; permutation test, {f.p(p)}"
    # A large lead on few cases is unproven, which is not the same as absent.
    lead = f.value(f"{key}.accuracy") - (f.value(f"{key}.chance") or 0)
    return (
        f"{scored}, which {'cannot be told apart from' if lead > 0.1 else 'is no better than'} chance ({chance}{test})."
    )


def _weak_group(f: Findings, key: str, conjunction: str) -> str:
    groups = weakest_groups(f, key)
    if not groups or groups[0].sensitivity >= 0.5:
        return ""
    worst = groups[0]
    share = f"only {percent(worst.sensitivity, 0)}" if worst.sensitivity else "none"
    return f", {conjunction} the rule recognizes {share} of the cases in {f.group(worst.label)}"


def _controls(f: Findings) -> str:
    if not f.headline:
        return ""
    key = f"{f.main}.{f.headline.name}"
    n = f.value(f"{key}.n") or 0
    right = count(f.value(f"{key}.accuracy") * n)
    doubt = "" if beats_chance(f, key) else ", which cannot be told apart from chance"
    return (
        f"The rule classified {right} of {counted(n, 'control')} correctly ({f.accuracy(key)}, "
        f"{f.interval(key)}){doubt}."
    )
