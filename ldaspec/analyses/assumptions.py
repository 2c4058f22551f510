"""`manova`, `box_m` and `mardia`."""

from collections.abc import Mapping

import numpy as np

from ldaspec.arrays import Ints
from ldaspec.engine.picked import Picked
from ldaspec.errors import Undefined
from ldaspec.fitting.fit import Prepared
from ldaspec.fitting.prepare.features import Features
from ldaspec.fitting.prepare.screen import Screen
from ldaspec.fitting.view import View
from ldaspec.results.notices import notice
from ldaspec.results.recorder import Recorder
from ldaspec.stats.covariance import Covariance
from ldaspec.stats.inference import hypotheses
from ldaspec.stats.moments import Accumulation, moments_of
from ldaspec.stats.rank import rank
from ldaspec.stats.summary import Summary
from ldaspec.wording import listed, quoted


def record_assumptions(
    main: Prepared, exclusion: Screen | None, sample: Mapping[int, Picked], group_rows: Ints, record: Recorder
) -> None:
    with record.attempt("manova box_m mardia", "The multivariate tests"):
        model, summary = main.linear_fit()
        tests = hypotheses.manova(model.rule.directions()[0], summary)
        record.table("manova", tests, tests.values())
        with record.attempt("box_m", "Box's M"):
            if faults := main.view.training(model.features).singular_groups():
                raise Undefined(f"it needs each group's own covariance matrix, but {listed(faults)}")
            own = [
                Covariance(root / np.sqrt(n - 1)).log_determinant
                for root, n in zip(summary.within_groups, summary.counts, strict=True)
            ]
            for name, value in hypotheses.box_m(model.rule.covariance.log_determinant, np.array(own), summary).items():
                record.value(f"box_m.{name}", value)
        with record.attempt("mardia", "Mardia's test"):
            _record_mardia(
                main.view, model.features.take(model.features.numeric), exclusion, sample, group_rows, record
            )


def _record_mardia(
    view: View,
    features: Features,
    exclusion: Screen | None,
    sample: Mapping[int, Picked],
    group_rows: Ints,
    record: Recorder,
) -> None:
    if not len(features):
        raise Undefined("there is no numeric predictor")
    groups, origin = view.setup.groups, features.summarize(view.summary).origin
    is_sample = [len(sample[group]["x"]) < rows for group, rows in enumerate(group_rows.tolist())]

    def test(group: int) -> list[float] | None:
        x, weight = sample[group]["x"], sample[group]["weight"]
        if exclusion:
            kept = exclusion.ordinary(x, np.full(len(x), group))
            x, weight = x[kept], weight[kept]
        x = features.apply(x)
        moments = (
            moments_of(x, np.zeros(len(x), dtype=int), weight, 1, Accumulation(by_group=False, precise=precise))
            for precise in (False, True)
        )
        own = next(filter(None, (Summary.of(one, origin) for one in moments)))
        # With p + 1 rows the statistics are the same whatever the data.
        if own.df <= len(features) or len(rank(own).kept) < len(features):
            return None
        whitened = Covariance(own.within / np.sqrt(own.cases)).whiten((x - own.means).T).T
        return [*hypotheses.mardia(whitened, weight, finite_sample=is_sample[group]), own.cases]

    found = list((view.rows.local.map if any(is_sample) else map)(test, range(len(groups))))
    tests = {label: row for label, row in zip(groups, found, strict=True) if row}
    skipped = [label for label in groups if label not in tests]
    sampled = [len(sample[group]["x"]) for group, row in enumerate(found) if row and is_sample[group]]
    if tests:
        record.table("mardia", tests, tests.values())
    if sampled:
        record.note(_sampled(max(sampled)).on("mardia"))
    if skipped:
        why = Undefined("there are too few rows, or a predictor has no variation of its own")
        record.unavailable("mardia", f"Mardia's test for {quoted(skipped)}", why)


@notice("sampled", "info")
def _sampled(rows: int) -> str:
    return f"Mardia's tests use a seeded sample of {rows:,} rows from each group that has more."
