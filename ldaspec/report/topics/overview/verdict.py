"""The answer in a sentence or two: whether the groups differ, and whether single cases can be assigned."""

from ldaspec.analyses.result_set import ResultSet
from ldaspec.report.findings import LEVEL, Evaluation, Findings, Row
from ldaspec.report.text.markup import capitalized, plain
from ldaspec.report.text.numbers import count, percent
from ldaspec.report.text.phrases import equals, p_value, part_of, sentence, sentences
from ldaspec.report.topics.data.outliers import outlier_count
from ldaspec.report.topics.registry import PASSAGES
from ldaspec.report.topics.separation.canonical import significant_functions
from ldaspec.report.topics.separation.distances import closest_and_farthest
from ldaspec.report.topics.unknowns.drift import drift_outcome
from ldaspec.report.topics.unknowns.predictions import batch_outcome
from ldaspec.report.topics.validation.accuracy import accuracy_and_interval
from ldaspec.report.topics.validation.confusion import weakest_groups
from ldaspec.wording import counted, some

# A rule that is wrong this often, or closes less of the gap between chance and certainty, can't be trusted with a case.
_RELIABLE_ACCURACY, _RELIABLE_KAPPA = 0.7, 0.4


def verdict(results: ResultSet) -> str:
    return plain(marked_verdict(Findings(results))).replace("\u00a0", " ").replace("\u202f", " ")


@PASSAGES.add("verdict")
def marked_verdict(f: Findings) -> str:
    if f.spec.use:
        text = sentences(sentence(batch_outcome(f)), _controls(f), sentence(drift_outcome(f)))
        return text or "The saved rule was given no cases."
    if not f.groups:
        text, rows = sentences(closest_and_farthest(f), outlier_count(f)), counted(f.data.rows_used, "row")
        return text or f"The {rows} have no groups, and neither distances nor outliers were computed."
    return sentences(_separation(f), _assignment(f))


def _beats_chance(f: Findings, evaluation: Evaluation) -> bool:
    score = f.values(f.main, evaluation.name)
    tried = next((scheme.permutations for scheme in f.spec.schemes if scheme.name == evaluation.name), 0)
    # Too few permutations can't reach the level, whatever the data.
    permutations_disagree = (score.permutation_p or 0) > max(LEVEL, 1.001 / (tried + 1))
    return score.chance is not None and (score.accuracy_low or 0) > score.chance and not permutations_disagree


def _separation(f: Findings) -> str:
    groups = some(len(f.groups), "group")
    if not f.predictors:
        return "No predictor was selected, so the rule rests on the priors alone."
    if f.spec.select:
        kept = part_of(len(f.predictors), len(f.candidates), "predictor")
        return f"{f.spec.select.direction.capitalize()} selection kept {kept}."
    tests, functions = f.rows("canonical.tests"), f.rows("canonical.eigenvalues")
    if not functions and any(row.label == "pillai" and row.statistic == 0 for row in f.rows("manova")):
        return f"The {groups} have the same means."
    if not tests or tests[0].p is None or f.why_not_valid("canonical.tests"):
        return ""
    evidence = f"({equals('Wilks’ Λ', f.style.fraction(tests[0].wilks))}, {p_value(f.style, tests[0].p)})"
    if not (real := significant_functions(f)):
        return f"The means of the {groups} do not differ detectably {evidence}."
    along = "one function that" if real == 1 else f"{some(real, 'function')}; the first"
    share = f", along {along} carries {percent(functions[0].proportion, 0)} of the separation"
    return f"The {groups} differ {evidence}{share if len(functions) > 1 else ''}."


def _assignment(f: Findings) -> str:
    if not f.headline:
        return "The rule’s accuracy could not be estimated."
    score = f.values(f.main, f.headline.name)
    (accuracy, interval), chance = accuracy_and_interval(f, score), percent(score.chance)
    if not f.headline.honest:
        why = "could not be validated" if f.spec.schemes or f.spec.validations else "was not validated"
        return (
            f"The rule {why}: it is right for {accuracy} of the rows that it was fitted to, "
            "which may well overstate its accuracy on new cases."
        )
    scored = f"{f.headline.source}, {accuracy} of cases are classified correctly{f.which_method(f.main)} ({interval})"
    if not _beats_chance(f, f.headline):
        return _no_better(f, score, capitalized(scored))
    if score.accuracy < _RELIABLE_ACCURACY:
        return f"Single cases cannot be assigned reliably: {scored}, against {chance} by chance."
    if (score.kappa or 0) < _RELIABLE_KAPPA:
        return f"{capitalized(scored)}, but chance alone would give {chance}{_weak_group(f, score, 'and')}."
    return f"{capitalized(scored)}, against {chance} by chance{_weak_group(f, score, 'but')}."


def _no_better(f: Findings, score: Row, scored: str) -> str:
    chance, p = percent(score.chance), score.permutation_p
    test = "" if p is None else p_value(f.style, p)
    if p is not None and p <= LEVEL:
        return f"{scored}. The interval does not clear chance ({chance}), though the permutation test does ({test})."
    # A large lead on few cases is unproven, which is not the same as absent.
    relation = "cannot be told apart from" if score.accuracy - (score.chance or 0) > 0.1 else "is no better than"
    return f"{scored}, which {relation} chance ({chance}{test and f'; permutation test, {test}'})."


def _weak_group(f: Findings, score: Row, conjunction: str) -> str:
    groups = weakest_groups(f, score.label)
    if not groups or groups[0].sensitivity >= 0.5:
        return ""
    share = f"only {percent(groups[0].sensitivity, 0)}" if groups[0].sensitivity else "none"
    return f", {conjunction} the rule recognizes {share} of the cases in {f.group(groups[0].label)}"


def _controls(f: Findings) -> str:
    if not f.headline:
        return ""
    score = f.values(f.main, f.headline.name)
    right = f"{count(score.accuracy * score.n)} of {counted(score.n, 'control')}"
    doubt = "" if _beats_chance(f, f.headline) else ", which cannot be told apart from chance"
    return f"The rule classified {right} correctly ({', '.join(accuracy_and_interval(f, score))}){doubt}."
