"""`verdict`: what a report claims, decided once. The tests behind it are in `docs/claims.md`."""

import math
from collections.abc import Mapping

from ldaspec.analyses.result_set import ResultSet
from ldaspec.fitting.fit import Prepared
from ldaspec.results.notices import notice
from ldaspec.results.recorder import Recorder
from ldaspec.rules.linear import LinearRule
from ldaspec.stats.inference import hypotheses

LEVEL = 0.05


def groups_p(main: Prepared) -> float:
    """The larger of Rao's p, which is exact for equal spreads, and that of the test which allows unequal ones."""
    model, summary = main.linear_fit()
    if main.view.setup.design_effects is None:
        eigenvalues = main.tested_eigenvalues()
    else:  # at the common scale of the weights, an oversampled group would count for next to nothing
        summary = model.features.summarize(main.view.at_effective_sizes().summary)
        eigenvalues = LinearRule.of(summary.tested).directions()[0]
    rao = hypotheses.manova(eigenvalues, summary)["wilks"][-1]
    return max(rao, hypotheses.wilks_under_unequal_spread(summary).p)


def record_differences(main: Prepared, record: Recorder) -> None:
    """Where the design leaves the tests valid."""
    if not main.linear_model:
        return
    p = groups_p(main)
    record.several("verdict", groups_p=p, groups_differ=p < LEVEL)
    model, summary = main.linear_fit()
    eigenvalues, directions = main.tested_eigenvalues(), model.rule.directions()[1]
    # The tests are nested, so the first one that fails ends the count.
    later = [test[-1] for test in hypotheses.dimension_tests(eigenvalues, summary)[1 : directions.shape[1]]]
    record.value("verdict.functions", next(index for index, each_p in enumerate([p, *later, 1]) if not each_p < LEVEL))


def record_assumed(p_values: Mapping[str, float], record: Recorder) -> None:
    for test, claim in (("spread_p", "unequal_spread"), ("normality_p", "non_normal")):
        if test in p_values:
            record.several("verdict", **{test: p_values[test], claim: p_values[test] < LEVEL})


def record_accuracy(results: ResultSet, record: Recorder) -> None:
    """From the main method's first evaluation on cases that it wasn't fitted to."""
    spec, main = results.spec, "".join(method.name for method in results.spec.methods[:1])
    schemes = [scheme.name for scheme in spec.schemes]
    names = schemes + [file.name for file in spec.validations]
    winners = {name: _record_standings(results, record.of(evaluation=name)) for name in names}
    if not (name := next((name for name in names if f"{main}.{name}.accuracy" in results.values), None)):
        return
    record, typed = record.of(main, name), spec.priors.kind == "given"
    quoted = (
        ("expected_accuracy", "expected_low", "expected_high")
        if typed
        else ("accuracy", "accuracy_low", "accuracy_high")
    )
    share, low, high = (record.number(f"M.E.{part}") for part in quoted)
    record.several(
        "verdict", evaluation=name, accuracy=share, accuracy_low=low, accuracy_high=high, winner=winners[name]
    )
    if (p := _chance_p(results, main, name)) is not None:
        record.several("verdict", chance_p=p, beats_chance=p <= LEVEL)
        if p > LEVEL:
            chance = record.number("M.E.expected_chance" if typed else "M.E.chance")
            record.note(_chance_level(share, chance, name in schemes).on("M.E"))


def _chance_p(results: ResultSet, method: str, evaluation: str) -> float | None:
    """The permutation test's, if it has shuffles enough to reach the level. Those ignore the folds of `cv by`."""
    schemes = (one for one in results.spec.schemes if one.name == evaluation and one.kind != "by")
    shuffled = any(1 / (scheme.permutations + 1) <= LEVEL for scheme in schemes)
    p = results.values.get(f"{method}.{evaluation}.{'permutation_p' if shuffled else 'chance_p'}")
    return p if isinstance(p, float) else None


def _record_standings(results: ResultSet, record: Recorder) -> str | None:
    """Returns the winner, if there is one. It has to beat chance as well.

    Two-sided tests against every other method keep their level, however many there are (Gutmann and Maymin, 1987).
    Short of that, the leader was picked after the fact, so any pair of methods could have been the one tested.
    """
    if not (table := results.tables.get(record.name("comparison.E"))):
        return None
    tests = dict(zip(table.rows, table.column("adjusted_p"), strict=True))
    leader = next(name for name, p in tests.items() if p is None)
    others = {name: p for name, p in tests.items() if isinstance(p, float)}
    p = _chance_p(results, leader, record.evaluation)
    real = p is not None and p <= LEVEL
    wins = real and max(others.values()) < LEVEL and len(tests) == len(results.spec.methods)
    record.of(leader, record.evaluation).value("M.E.standing", "best" if wins else "tied")
    for name, p in others.items():
        beaten = wins or (real and p < LEVEL / math.comb(len(tests), 2))
        record.of(name, record.evaluation).value("M.E.standing", "beaten" if beaten else "tied")
    return leader if wins else None


@notice("chance_level")
def _chance_level(accuracy: float, chance: float, cross_validated: bool) -> str:
    return (
        f"The {'cross-validated accuracy' if cross_validated else 'accuracy on the validation data'} of {accuracy:.1%} "
        f"is not clearly above the {chance:.1%} expected by chance, so the rule should not be used to assign cases. "
        "It needs predictors that differ more between the groups, or more data."
    )
