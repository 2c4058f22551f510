"""`adjust`: the slopes on the covariates, and whether the groups share them."""

from collections.abc import Sequence

import numpy as np

from ldaspec.errors import Undefined
from ldaspec.fitting.fit import Prepared
from ldaspec.fitting.prepare.features import Features
from ldaspec.results.recorder import Recorder
from ldaspec.stats.inference.hypotheses import parallel_slopes
from ldaspec.stats.rank import rank


def record_slopes(features: Features, columns: Sequence[str], record: Recorder) -> None:
    """`columns` names all the data's."""
    if adjustment := features.adjustment:
        names = [columns[column] for column in features.inputs]
        record.table("adjust.slopes", names[: adjustment.measured], adjustment.slopes.T, names[adjustment.measured :])


def record_parallel(main: Prepared, record: Recorder) -> None:
    with record.attempt("adjust.parallel", "The test of parallel slopes"):
        view, features = main.view.at_effective_sizes(), main.require_linear().model.features
        covariates = view.summary.take(features.covariates)
        groups = map(covariates.only_group, range(len(covariates.counts)))
        if any(one.df < one.columns or len(rank(one).kept) < one.columns for one in groups):
            raise Undefined("a group has too few values of a covariate for slopes of its own")
        wilks, test = parallel_slopes(features.summarize(view.summary), covariates)
        if np.isnan(test.p):
            raise Undefined("with slopes of its own for each group, too few rows or no spread would be left")
        record.several("adjust.parallel", wilks=wilks, **test._asdict())
