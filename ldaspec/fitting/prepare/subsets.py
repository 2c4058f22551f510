"""`select subsets`: the best subset of a fit's features for each size."""

from __future__ import annotations

from ldaspec.errors import Undefined
from ldaspec.fitting.prepare.features import Features
from ldaspec.fitting.view import View
from ldaspec.immutable import immutable
from ldaspec.language.statements.preparation import Select
from ldaspec.stats.selection.subsets import Subset, best_subsets


@immutable
class Subsets:
    """The best of the `offered` features, by the number of predictors in them."""

    offered: Features
    by_size: dict[int, Subset]

    @staticmethod
    def of(view: View, offered: Features, select: Select) -> Subsets:
        if not len(offered):
            return Subsets(offered, {})
        terms = offered.by_term()
        forced = {index for index, name in enumerate(terms) if name in view.setup.forced}
        summary, most = offered.summarize(view.summary).tested, select.largest_subset(len(forced))
        best = best_subsets(summary, list(terms.values()), forced, most)
        return Subsets(offered, {len(subset.terms): subset for subset in best})

    @property
    def chosen(self) -> Features:
        """Those of the size with the least BIC."""
        best = min(self.by_size.values(), key=lambda subset: subset.bic, default=None)
        return self.offered.take(best.columns if best else self.offered.inputs[:0])

    def of_size(self, size: int) -> Features:
        if size not in self.by_size:
            raise Undefined(f"no {size} of the predictors are independent of each other")
        return self.offered.take(self.by_size[size].columns)
