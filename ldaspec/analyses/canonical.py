"""`canonical`: descriptive discriminant analysis."""

import numpy as np

from ldaspec.analyses.study import Study
from ldaspec.errors import Undefined
from ldaspec.fitting.functions import structure
from ldaspec.results.catalogue import CONSTANT
from ldaspec.results.recorder import Recorder
from ldaspec.stats.hypotheses import dimension_tests

_LISTED_PRODUCTS = 30


def record_canonical(study: Study, record: Recorder) -> None:
    with record.attempt("canonical", "The canonical analysis"):
        model, summary = study.linear()
        assert study.rule and study.rule.functions
        functions, predictors = study.rule.functions, model.features.names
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
        record.table("canonical.tests", names, dimension_tests(eigenvalues, summary)[: len(names)])
        constant = -(functions.centre + summary.origin) @ coefficients
        record.table("canonical.coefficients", [*predictors, CONSTANT], np.vstack([coefficients, constant]), names)
        record.table("canonical.standardized", predictors, coefficients * summary.pooled_sd[:, None], names)
        record.table("canonical.standardized_total", predictors, coefficients * summary.total_sd[:, None], names)
        record.table("canonical.structure", predictors, structure(model.rule, coefficients), names)
        record.table(
            "canonical.centroids", study.setup.groups, (summary.means - functions.centre) @ coefficients, names
        )
        if len(predictors) <= _LISTED_PRODUCTS:
            record.table("canonical.within", predictors, summary.within.T @ summary.within, predictors)
            record.table("canonical.between", predictors, summary.between.T @ summary.between, predictors)
