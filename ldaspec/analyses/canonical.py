"""`canonical`: descriptive discriminant analysis."""

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.errors import Undefined
from ldaspec.fitting.fit import Prepared
from ldaspec.fitting.functions import Functions, structure
from ldaspec.results.catalogue import CONSTANT
from ldaspec.results.recorder import Recorder
from ldaspec.stats.inference.hypotheses import dimension_tests

_LISTED_PRODUCTS = 30
INTERVALS = tuple(f"canonical.{kind}_{end}" for kind in ("standardized", "structure") for end in ("low", "high"))
# Past this share of the bootstrap samples, those that are left are no fair picture of the rest.
_MOST_SINGULAR = 0.2


def record_canonical(main: Prepared, functions: Functions | None, record: Recorder) -> None:
    with record.attempt("canonical", "The canonical analysis"):
        model, summary = main.linear_fit()
        assert functions
        predictors = model.features.names
        names, coefficients, eigenvalues = functions.names, functions.coefficients, model.rule.directions()[0]
        if not names:
            raise Undefined("the groups have the same means, so no function separates them")
        kept = eigenvalues[: len(names)]
        shares = kept / kept.sum()
        record.table(
            "canonical.eigenvalues",
            names,
            np.column_stack([kept, shares, np.cumsum(shares), np.sqrt(kept / (1 + kept))]),
        )
        record.table("canonical.tests", names, dimension_tests(main.tested_eigenvalues(), summary)[: len(names)])
        constant = -(functions.centre + summary.origin) @ coefficients
        record.table("canonical.coefficients", [*predictors, CONSTANT], np.vstack([coefficients, constant]), names)
        record.table("canonical.standardized", predictors, coefficients * summary.pooled_sd[:, None], names)
        record.table("canonical.standardized_total", predictors, coefficients * summary.total_sd[:, None], names)
        record.table("canonical.structure", predictors, structure(model.rule, coefficients), names)
        centroids = (summary.means - functions.centre) @ coefficients
        record.table("canonical.centroids", main.view.setup.groups, centroids, names)
        if len(predictors) <= _LISTED_PRODUCTS:
            record.table("canonical.within", predictors, summary.within.T @ summary.within, predictors)
            record.table("canonical.between", predictors, summary.between.T @ summary.between, predictors)


def record_intervals(
    standardized: Floats, structure: Floats, functions: Functions, drawn: int, record: Recorder
) -> None:
    """From the coefficients of the samples that were not singular, out of so many."""
    if (singular := drawn - len(structure)) > drawn * _MOST_SINGULAR:
        reason = f"{singular:,} of the {drawn:,} samples are singular"
        raise Undefined(reason, "use fewer `predictors`, and none that differs in only a few rows")
    record.value("canonical.samples", len(structure))
    for kind, samples in (("standardized", standardized), ("structure", np.clip(structure, -1, 1))):
        for end, limits in zip(("low", "high"), np.quantile(samples, [0.025, 0.975], axis=0), strict=True):
            record.table(f"canonical.{kind}_{end}", functions.features.names, limits, functions.names)
