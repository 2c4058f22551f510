"""`manova`, `box_m` and `mardia`."""

from collections.abc import Mapping

import numpy as np

from ldaspec.analyses.study import Study
from ldaspec.engine.picked import Picked
from ldaspec.errors import Undefined
from ldaspec.fitting.prepare.features import Features
from ldaspec.results.recorder import Recorder
from ldaspec.rules.gaussian import singular_groups
from ldaspec.stats import hypotheses
from ldaspec.stats.covariance import Covariance
from ldaspec.stats.moments import Detail, moments_of
from ldaspec.stats.rank import rank
from ldaspec.stats.summary import Summary
from ldaspec.wording import listed, quoted


def record_assumptions(study: Study, sample: Mapping[int, Picked], record: Recorder) -> None:
    with record.attempt("manova, box_m, mardia", "The multivariate tests"):
        model, summary = study.linear()
        tests = hypotheses.manova(model.rule.directions()[0], summary)
        record.table("manova", tests, tests.values())
        with record.attempt("box_m", "Box's M"):
            if faults := singular_groups(study.main.view.training(model.features)):
                raise Undefined(f"it needs each group's own covariance matrix, but {listed(faults)}")
            own = [
                Covariance(root / np.sqrt(n - 1)).log_determinant
                for root, n in zip(summary.within_groups, summary.counts, strict=True)
            ]
            for name, value in hypotheses.box_m(model.rule.covariance.log_determinant, np.array(own), summary).items():
                record.value(f"box_m.{name}", value)
        with record.attempt("mardia", "Mardia's test"):
            _record_mardia(study, model.features.take(model.features.numeric), sample, record)


def _record_mardia(study: Study, features: Features, sample: Mapping[int, Picked], record: Recorder) -> None:
    if not len(features):
        raise Undefined("there is no numeric predictor")
    groups, origin = study.setup.groups, features.summarize(study.main.view.summary).origin
    is_sample = [len(sample[group]["x"]) < rows for group, rows in enumerate(study.dataset.group_rows.tolist())]

    def test(group: int) -> list[float] | None:
        x, weight = sample[group]["x"], sample[group]["weight"]
        if screen := study.fit.exclusion:
            kept = screen.ordinary(x, np.full(len(x), group))
            x, weight = x[kept], weight[kept]
        x = features.apply(x)
        moments = (
            moments_of(x, np.zeros(len(x), dtype=int), weight, 1, Detail(False, precise)) for precise in (False, True)
        )
        own = next(filter(None, (Summary.of(one, origin) for one in moments)))
        # With p + 1 rows the statistics are the same whatever the data.
        if own.df <= len(features) or len(rank(own).kept) < len(features):
            return None
        whitened = Covariance(own.within / np.sqrt(own.cases)).whiten((x - own.means).T).T
        return [*hypotheses.mardia(whitened, weight, finite_sample=is_sample[group]), own.cases]

    found = list((study.rows.local.map if any(is_sample) else map)(test, range(len(groups))))
    tests = {label: row for label, row in zip(groups, found, strict=True) if row}
    skipped = [label for label in groups if label not in tests]
    sampled = [len(sample[group]["x"]) for group, row in enumerate(found) if row and is_sample[group]]
    if tests:
        record.table("mardia", tests, tests.values())
    if sampled:
        message = f"Mardia's tests use a seeded sample of {max(sampled):,} rows from each group that has more."
        record.notice("sampled", "info", message, "mardia")
    if skipped:
        why = Undefined("there are too few rows, or a predictor has no variation of its own")
        record.unavailable("mardia", f"Mardia's test for {quoted(skipped)}", why)
