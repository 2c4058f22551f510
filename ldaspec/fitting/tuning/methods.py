"""The options of a method that its spec leaves open."""

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.engine.rows import Advance
from ldaspec.errors import Undefined
from ldaspec.fitting.prepare.features import Features
from ldaspec.fitting.setup import decision_for
from ldaspec.fitting.tuning.search import Search, search
from ldaspec.fitting.view import View
from ldaspec.methods.method import Method
from ldaspec.stats.rank import constancy


def search_options(view: View, features: Features, method: Method, advance: Advance | None) -> Search:
    """On features that were chosen once, from the whole view."""
    candidates = method.candidates(view.training(features))

    def trial(inner: View, x: Floats) -> Floats:
        constant, giveaway = constancy(features.summarize(inner.summary))
        if not len(usable := features.take(np.flatnonzero(~(constant | giveaway & method.gaussian)))):
            raise Undefined("no predictor varies")
        return method.try_out(candidates, inner.training(usable), usable.apply(x))

    decision = decision_for(method, view.setup.decision)
    return search(view, candidates, trial, decision, method.needs_group_covariances, advance)
