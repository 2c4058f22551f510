"""`manova`, `box_m` and `mardia`."""

from collections.abc import Mapping, Sequence

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.engine.picked import Picked
from ldaspec.errors import Undefined
from ldaspec.fitting.fit import Prepared
from ldaspec.fitting.model import Model, Scorer
from ldaspec.fitting.prepare.features import Features
from ldaspec.fitting.prepare.screen import Screen
from ldaspec.fitting.view import View
from ldaspec.results.notices import notice
from ldaspec.results.recorder import Recorder
from ldaspec.rules.linear import LinearRule
from ldaspec.stats.covariance import Covariance
from ldaspec.stats.inference import effect_sizes, hypotheses
from ldaspec.stats.inference.assumptions import BoxM, Mardia, excess_kurtosis, holm
from ldaspec.stats.matrices import column_squares
from ldaspec.stats.moments import Accumulation, moments_of
from ldaspec.stats.rank import rank
from ldaspec.stats.summary import Summary
from ldaspec.wording import listed, quoted


def _record_manova(eigenvalues: Floats, summary: Summary, record: Recorder) -> None:
    """Only the η² of Wilks' lambda has an interval."""
    tests, shape = hypotheses.manova(eigenvalues, summary), (summary.columns, summary.groups - 1)
    sizes = effect_sizes.multivariate_eta2(eigenvalues, *shape)
    _, f, _, df2, _ = tests["wilks"]
    ends = {"wilks": effect_sizes.wilks_eta2_limits(f, df2, *shape, summary.df)}
    rows = ([*tests[name], size, *ends.get(name, (None, None))] for name, size in zip(tests, sizes, strict=True))
    record.table("manova", tests, rows)


def record_assumptions(
    main: Prepared, exclusion: Screen | None, sample: Mapping[int, Picked], group_rows: Ints, record: Recorder
) -> dict[str, float]:
    """Returns the p-values that a verdict on them may rest on."""
    p_values = {}
    with record.attempt("manova box_m mardia", "The multivariate tests"):
        model, summary = main.linear_fit()
        _record_manova(main.tested_eigenvalues(), summary, record)
        rows = [_fitted_rows(sample[group], group, exclusion) for group in range(len(group_rows))]
        sampled = [len(sample[group]["x"]) * (len(sample[group]["x"]) < size) for group, size in enumerate(group_rows)]
        with record.attempt("box_m", "Box's M"):
            box = _box_m(main.view, model.features)
            record.several("box_m", **box.textbook())
            if isinstance(numeric := main.pooled, Model):
                tested = main.view.at_effective_sizes()
                box = box if numeric is model and tested is main.view else _box_m(tested, numeric.features)
                p_values["spread_p"] = box.p(_kurtosis(numeric, rows))
        with record.attempt("mardia", "Mardia's test"):
            features = model.features.take(model.features.numeric)
            p_values |= _record_mardia(main.view, features, rows, sampled, record)
    return p_values


def _fitted_rows(sample: Picked, group: int, exclusion: Screen | None) -> tuple[Scorer, Floats]:
    """A scorer of them, and their weights."""
    x, weight = sample["x"], sample["weight"]
    kept = exclusion.ordinary(x, np.full(len(x), group)) if exclusion else slice(None)
    return Scorer(x[kept]), weight[kept]


def _box_m(view: View, features: Features) -> BoxM:
    training = view.training(features)
    if faults := training.singular_groups():
        raise Undefined(f"it needs each group's own covariance matrix, but {listed(faults.values())}")
    return BoxM.of(list(training.summary.within_groups), training.summary.counts - 1)


def _kurtosis(pooled: Model[LinearRule], rows: Sequence[tuple[Scorer, Floats]]) -> float:
    rule, d2, weights = pooled.rule, [], []
    for (scorer, weight), mean, count in zip(rows, rule.means, rule.counts, strict=True):
        d2.append(column_squares(rule.covariance.whiten((scorer.values(pooled.features) - mean).T)))
        weights.append(weight * count / weight.sum())
    return excess_kurtosis(np.concatenate(d2), np.concatenate(weights), len(pooled.features), rule.df)


def _record_mardia(
    view: View, features: Features, rows: Sequence[tuple[Scorer, Floats]], sampled: Sequence[int], record: Recorder
) -> dict[str, float]:
    """`sampled` has the size of each group's sample, or 0 where it has all its rows."""
    if not len(features):
        raise Undefined("there is no numeric predictor")
    groups, origin = view.setup.groups, features.summarize(view.summary).origin

    def test(group: int) -> Mardia | None:
        x, weight = rows[group][0].values(features), rows[group][1]
        if view.setup.design_effects is not None:  # weighted third and fourth moments have no such distribution
            weight = np.ones(len(x))
        moments = (
            moments_of(x, np.zeros(len(x), dtype=int), weight, 1, Accumulation(by_group=False, precise=precise))
            for precise in (False, True)
        )
        summary = next(filter(None, (Summary.of(one, origin) for one in moments)))
        # With p + 1 rows the statistics are the same whatever the data.
        if summary.df <= len(features) or len(rank(summary).kept) < len(features):
            return None
        whitened = Covariance(summary.within / np.sqrt(summary.cases)).whiten((x - summary.means).T).T
        return Mardia.of(whitened, weight)

    outcomes = (view.rows.local.map if any(sampled) else map)(test, range(len(groups)))
    tests = {group: one for group, one in enumerate(outcomes) if one}
    if skipped := [label for group, label in enumerate(groups) if group not in tests]:
        why = Undefined("there are too few rows, or a predictor has no variation of its own")
        record.unavailable("mardia", f"Mardia's test for {quoted(skipped)}", why)
    if not tests:
        return {}
    adjusted = holm(np.array([one.p_values(exact_moments=True) for one in tests.values()])).min(axis=1)
    cells = []
    for (group, one), p in zip(tests.items(), adjusted, strict=True):
        skewness_p, kurtosis_p = one.p_values(exact_moments=bool(sampled[group]))
        cells.append([one.skewness, skewness_p, one.kurtosis, kurtosis_p, one.cases, p])
    record.table("mardia", [groups[group] for group in tests], cells)
    if largest := max(sampled[group] for group in tests):
        record.note(_sampled(int(largest)).on("mardia"))
    return {"normality_p": float(adjusted.min())}


@notice("sampled", "info")
def _sampled(rows: int) -> str:
    return f"Mardia's tests use a seeded sample of {rows:,} rows from each group that has more."
