"""A linear rule's way from a case's columns to its posteriors and its group, as terms."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.data.schema.columns import Columns
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.frozen import FrozenRule
from ldaspec.language.statements.preparation import Transform
from ldaspec.report.formulas.columns import CaseColumns, applied
from ldaspec.report.formulas.terms import Formulas, Intermediate, Score, Term, combined, first_of, held, op, where
from ldaspec.rules.decision import TIE, Decision
from ldaspec.rules.rule import PriorRule
from ldaspec.stats.savgol import savitzky_golay


def sources_of(rule: FrozenRule) -> list[str]:
    """The predictors that the main method needs."""
    needed = replace(rule, classifiers=rule.classifiers[:1]).needed
    return list(dict.fromkeys(rule.layout.columns[place].source for place in needed))


def formulas_of(rule: FrozenRule, columns: Columns) -> Formulas:
    main, groups, case = rule.classifiers[0], rule.layout.groups, CaseColumns(rule.layout, columns, sources_of(rule))
    features, required = _features(rule, case)
    scores = _scores(main, groups, features)
    top = held(combined("greatest", list(scores.values())), "top score")
    odds = {
        group: Intermediate(f"odds {group}", applied("exp", op("-", score, top))) for group, score in scores.items()
    }
    total = held(combined("sum", [*odds.values(), *(op("*", 0.0, term) for term in required)]), "total")
    # An overflow is NaN in some databases, which they hold to be larger than any number.
    total = Intermediate("total", where(op("<=", total, len(groups) + 1.0), total))
    posteriors = [Intermediate(f"posterior {group}", op("/", odds.get(group, 0.0), total)) for group in groups]
    results = {f"posterior_{group}": step for group, step in zip(groups, posteriors, strict=True)}
    predicted = Intermediate("predicted", _decided(main.decision, groups, posteriors))
    return Formulas.of(case.inputs.values(), {"predicted": predicted} | results)


def _features(rule: FrozenRule, case: CaseColumns) -> tuple[tuple[Intermediate, ...], list[Term]]:
    """The main method's inputs after the transforms, and other terms without which a case is incomplete."""
    layout, transform, inputs = rule.layout, rule.transform, rule.classifiers[0].inputs.tolist()
    numeric = [place for place in transform.numeric.tolist() if transform.mixes_columns or place in inputs]
    names = [transform.names[place] for place in numeric]
    numbers = values = [case.number(layout.columns[place].source) for place in numeric]
    for step in transform.steps:
        transformed = zip(names, _transformed(step, values), strict=True)
        values = [Intermediate(f"{step.kind} {name}", term) for name, term in transformed]
    terms = dict(zip(numeric, values, strict=True))
    for place in inputs:
        if (column := layout.columns[place]).level is not None:
            level = float(layout.levels[column.source].index(column.level))
            terms[place] = op("truth", op("==", case.level(column.source), level))
        elif place not in terms:  # a covariate
            terms[place] = case.number(column.source)
        if origin := float(transform.origin[place]):
            terms[place] = op("-", terms[place], origin)
    required = [held(combined("sum", numbers))] if len(set(numeric) - set(inputs)) else []
    return tuple(Intermediate(transform.names[place], terms[place]) for place in inputs), required


def _transformed(step: Transform, values: Sequence[Term]) -> list[Term]:
    match step.kind:
        case "clr":
            return _centred([held(applied("log", value), "log") for value in values])
        case "snv":
            centred = [held(value, "centred") for value in _centred(values)]
            squares = combined("sum", [op("*", value, value) for value in centred])
            sd = held(applied("sqrt", op("/", squares, len(values) - 1.0)), "row SD")
            return [op("/", value, sd) for value in centred]
        case "savgol":
            filters = savitzky_golay(np.eye(len(values)), step.window, step.derivative).T
            return [_weighted_sum(weights, values) for weights in filters]
        case "log" | "log10" | "sqrt":
            return [applied(step.kind, value) for value in values]
    raise AssertionError(f"no formula for {step.kind}")


def _weighted_sum(weights: Floats, terms: Sequence[Term]) -> Term:
    return combined("sum", [op("*", float(weights[at]), terms[at]) for at in np.flatnonzero(weights).tolist()])


def _centred(values: Sequence[Term]) -> list[Term]:
    mean = held(op("/", combined("sum", values), float(len(values))), "row mean")
    return [op("-", value, mean) for value in values]


def _scores(main: FittedMethod, groups: Sequence[str], features: tuple[Intermediate, ...]) -> dict[str, Term]:
    """For each group whose prior is above 0: its log prior, and its log-likelihood less the first group's."""
    model, priors, scores = main.model, main.decision.priors, dict[str, Term]()
    for place in np.flatnonzero(priors).tolist():
        group, log_prior = groups[place], float(np.log(priors[place]))
        if isinstance(model.rule, PriorRule):
            scores[group] = log_prior + float(np.log(model.rule.likelihoods[place]))
        elif place:
            line = model.rule.log_odds_line(place)
            assert line
            slopes, constant = model.features.carried_back(*line)
            scores[group] = Intermediate(f"score {group}", Score(group, features, slopes, constant + log_prior))
        else:
            scores[group] = log_prior
    return scores


def _decided(decision: Decision, groups: Sequence[str], posteriors: Sequence[Intermediate]) -> Term:
    """It follows `Decision.decide`."""
    if decision.cutoff is not None:
        sides = (">=", decision.positive), ("<", 1 - decision.positive)
        posterior = posteriors[decision.positive]
        return first_of(*((op(sign, posterior, decision.cutoff - TIE), groups[place]) for sign, place in sides))
    merits: Sequence[Term] = posteriors
    if decision.costs is not None:
        # Each group's usual cost of 1 is taken out, which leaves a term only for each `cost` statement.
        gains = (min(decision.costs.max(), 1) - decision.costs.T) / decision.costs.max()
        merits = [
            Intermediate(f"gain {one}", _weighted_sum(row, posteriors)) for one, row in zip(groups, gains, strict=True)
        ]
    best = Intermediate("best", op("-", combined("greatest", merits), TIE))
    return first_of(*((op(">=", merit, best), group) for merit, group in zip(merits, groups, strict=True)))
