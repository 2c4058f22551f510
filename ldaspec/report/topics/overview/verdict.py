"""The answer in a sentence or two: whether the groups differ, and whether single cases can be assigned."""

import math

from ldaspec.analyses.result_set import ResultSet
from ldaspec.report.findings import Findings, Row
from ldaspec.report.text.markup import capitalized, plain
from ldaspec.report.text.numbers import count, percent
from ldaspec.report.text.phrases import equals, p_value, part_of, sentence, sentences
from ldaspec.report.topics.data.assumptions import groups_test
from ldaspec.report.topics.data.outliers import outlier_count
from ldaspec.report.topics.overview.parts import parts_verdict
from ldaspec.report.topics.registry import EVERY_RUN, PASSAGES
from ldaspec.report.topics.rules.decision import cost_outcome
from ldaspec.report.topics.rules.selection import selection_name
from ldaspec.report.topics.separation.distances import alike_pairs, closest_and_farthest
from ldaspec.report.topics.unknowns.drift import drift_outcome
from ldaspec.report.topics.unknowns.fragments import fragment_outcome
from ldaspec.report.topics.unknowns.mixture import mixture_outcome
from ldaspec.report.topics.unknowns.predictions import batch_outcome
from ldaspec.report.topics.validation.accuracy import accuracy_and_interval, quoted_score, typed_priors
from ldaspec.report.topics.validation.comparison import comparison_fact
from ldaspec.report.topics.validation.confusion import weakest_groups
from ldaspec.wording import counted, listed, some

# A rule that is wrong this often, or closes less of the gap between chance and certainty, can't be trusted with a case.
_RELIABLE_ACCURACY, _RELIABLE_KAPPA = 0.7, 0.4


def verdict(results: ResultSet) -> str:
    return _as_text(marked_verdict(Findings(results)))


def further_answers(results: ResultSet) -> list[str]:
    """What page 1 says below the verdict of the methods' comparison, and of new cases."""
    if (f := Findings(results)).parts or f.spec.use or not f.groups:
        return []
    return [_as_text(sentence(answer)) for answer in (comparison_fact(f), batch_outcome(f)) if answer]


def _as_text(marked: str) -> str:
    return plain(marked).replace("\u00a0", " ").replace("\u202f", " ")


@PASSAGES.add("verdict", runs=EVERY_RUN)
def marked_verdict(f: Findings) -> str:
    if f.parts:
        return parts_verdict(f)
    if f.spec.use:
        text = sentences(
            sentence(batch_outcome(f)),
            fragment_outcome(f),
            mixture_outcome(f),
            cost_outcome(f),
            _controls(f),
            sentence(drift_outcome(f)),
        )
        return text or "The saved rule was given no cases."
    if not f.groups:
        text, rows = sentences(closest_and_farthest(f), outlier_count(f)), counted(f.data.rows_used, "row")
        return text or f"The {rows} have no groups, and neither distances nor outliers were computed."
    return sentences(cost_outcome(f), _separation(f), _assignment(f), fragment_outcome(f), mixture_outcome(f))


def _separation(f: Findings) -> str:
    groups = some(len(f.groups), "group")
    if not f.predictors:
        return "No predictor was selected, so the rule rests on the priors alone."
    if f.spec.select:
        kept = part_of(len(f.predictors), len(f.candidates), "predictor")
        return f"{selection_name(f.spec.select)} kept {kept}."
    claims, functions = f.values("verdict"), f.rows("canonical.eigenvalues")
    if not functions and any(row.label == "pillai" and row.statistic == 0 for row in f.rows("manova")):
        return f"The {groups} have the same means."
    if claims.groups_differ is None:
        return ""
    evidence = f"({equals('Wilks’ Λ', f.style.fraction(f.rows('manova')[0].statistic))}, {groups_test(f)})"
    evidence = f"after adjustment for {f.covariates} {evidence}" if f.covariates else evidence
    if not claims.groups_differ:
        return f"The means of the {groups} do not differ detectably {evidence}."
    along = "one function that" if claims.functions == 1 else f"{some(round(claims.functions), 'function')}; the first"
    share = f", along {along} carries {percent(functions[0].proportion, 0)} of the separation" if functions[1:] else ""
    return sentences(f"The {groups} differ {evidence}{share}.", _alike(f))


def _alike(f: Findings) -> str:
    pairs = alike_pairs(f) if len(f.groups) > 2 and not f.why_not_valid("distances.p") else []
    if len(pairs) > 3:
        among = part_of(len(pairs), math.comb(len(f.groups), 2), "pair")
        return f"In {among}, such as {listed(pairs[0])}, the means cannot be told apart."
    rest = "".join(f", nor those of {listed(pair)}" for pair in pairs[1:])
    return f"The means of {listed(pairs[0])} cannot be told apart{rest}." if pairs else ""


def _assignment(f: Findings) -> str:
    if not f.headline:
        return "The rule’s accuracy could not be estimated."
    if not f.headline.honest:
        why = "could not be validated" if f.spec.schemes or f.spec.validations else "was not validated"
        return (
            f"The rule {why}: it is right for {percent(f.value(f'{f.main}.training.accuracy'))} of the rows that it "
            "was fitted to, which may well overstate its accuracy on new cases."
        )
    score, claims = quoted_score(f), f.values("verdict")
    (accuracy, interval), chance = accuracy_and_interval(f, score), percent(score.chance)
    lead = f"{f.headline.source}{' and at the stated priors' if typed_priors(f) else ''}"
    scored = f"{lead}, {accuracy} of cases are classified correctly{f.which_method(f.main)} ({interval})"
    if claims.beats_chance is None:
        return f"{capitalized(scored)}."
    if not claims.beats_chance:
        # A large lead on few cases is unproven, which is not the same as absent.
        unproven = score.accuracy - score.chance > 0.1 or score.accuracy_high - score.chance > 0.25
        relation = "cannot be told apart from" if unproven else "is no better than"
        return f"{capitalized(scored)}, which {relation} chance ({chance}; {p_value(f.style, claims.chance_p)})."
    if score.accuracy < _RELIABLE_ACCURACY:
        return f"Single cases cannot be assigned reliably: {scored}, against {chance} by chance."
    if score.accuracy - score.chance < _RELIABLE_KAPPA * (1 - score.chance):
        return f"{capitalized(scored)}, but chance alone would give {chance}{_weak_group(f, score, 'and')}."
    return f"{capitalized(scored)}, against {chance} by chance{_weak_group(f, score, 'but')}."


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
    doubt = ", which cannot be told apart from chance" if f.value("verdict.beats_chance") is False else ""
    return f"The rule classified {right} correctly ({', '.join(accuracy_and_interval(f, score))}){doubt}."
