"""`manova`, `box_m` and `mardia`, and the notices about tests that don't hold for the design."""

from collections.abc import Mapping

import numpy as np

from ldaspec.analyses.record import Recorder
from ldaspec.analyses.study import Study
from ldaspec.engine.picked import Picked
from ldaspec.errors import Undefined
from ldaspec.fitting.features import Features
from ldaspec.fitting.model import Scorer
from ldaspec.methods.gaussian import singular_groups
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
            codes = np.full(len(x), group)
            kept = ~screen.flagged(screen.d2(Scorer(x), codes), codes)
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


def record_validity(study: Study, record: Recorder) -> None:
    logistic = [
        f"{m.name}.{part}"
        for m in study.spec.methods
        if m.kind == "logistic"
        for part in ("p", "standard_errors", "model")
    ]
    joint = ["manova", "canonical.tests", "distances.f", "distances.p", *logistic]
    if study.spec.subject:
        message = (
            "The significance tests and standard errors assume independent rows, so with repeated measures they are "
            "not valid. The cross-validated accuracy, its interval and its permutation test allow for the subjects."
        )
        record.notice("not_valid", "info", message, ", ".join(["anova", "box_m", "mardia", *joint]))
    if study.fit.exclusion:
        message = (
            "Leaving out the rows that lie furthest from their groups makes the groups look tighter than they are, so "
            "the p-values are too small. The accuracy is measured on all the rows."
        )
        record.notice("not_valid", "info", message, ", ".join(["anova", *joint]))
    if "box_m.p" in record.results.values and len(study.main.features.numeric) < len(study.main.features):
        message = "Box's test assumes normal predictors, which indicators can't be. Mardia's tests leave them out."
        record.notice("not_valid", "info", message, "box_m")
    if study.spec.select:
        message = (
            "The predictors were chosen for separating these very groups, so the p-values of the selection and of the "
            "tests after it are not valid: they are too small. The cross-validated accuracy allows for the selection."
        )
        record.notice("not_valid", "info", message, ", ".join(["selection.steps", *joint]))
