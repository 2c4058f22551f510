"""`pca(auto)` and `pls(auto)`. Components are nested, so one decomposition in a fold serves every number of them."""

from functools import partial

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.engine.rows import Advance
from ldaspec.fitting.prepare.features import Features
from ldaspec.fitting.prepare.projection import Projection
from ldaspec.fitting.tuning.search import Search, search
from ldaspec.fitting.view import View
from ldaspec.rules.paths import by_leading_columns
from ldaspec.stats.rank import constancy, rank

_MOST = {"pca": 100, "pls": 30}
# In standard errors. The customary whole one gave up more accuracy on real data.
_MARGIN = 0.5


def search_components(view: View, measured: Features, pooling: float, advance: Advance | None) -> Search:
    """For the Gaussian rule with this weight on the pooled covariance matrix."""
    assert view.setup.projection
    most = min(max(_MOST[view.setup.projection.kind], 2 * view.summary.groups), len(measured.numeric))
    counts = [count for count in range(1, most + 1) if count <= 30 or count % (5 if count <= 50 else 10) == 0]
    counts = [count for count in dict.fromkeys([*counts, most]) if count == 1 or count < view.summary.df]
    trial = partial(_by_count, measured, counts, pooling)
    candidates = [{"components": count} for count in counts]
    return search(view, candidates, trial, view.setup.decision, pooling < 1, advance, _MARGIN)


def _by_count(measured: Features, counts: list[int], pooling: float, inner: View, x: Floats) -> Floats:
    projection = Projection.of(inner, measured, int(min(counts[-1], inner.summary.df)), rough=True)
    features, components = projection.features, np.arange(len(projection))
    summary = features.summarize(inner.summary)
    # Every candidate has the indicators, so they go first.
    indicators = np.arange(len(projection), len(features))
    if len(indicators):
        indicators = indicators[~np.logical_or(*constancy(summary.take(indicators)))]
        indicators = indicators[rank(summary.take(indicators)).kept] if len(indicators) else indicators
    order = np.concatenate([indicators, components])
    sizes = len(indicators) + np.array(counts)
    return by_leading_columns(summary.take(order), pooling, sizes, features.apply(x)[:, order])
