"""`effects` and `factorial`: the main effects and interactions of crossed groups."""

import math
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
from scipy import special

from ldaspec.arrays import Ints
from ldaspec.data.dataset import CROSSING
from ldaspec.errors import Undefined
from ldaspec.fitting.fit import Prepared
from ldaspec.results.recorder import Recorder
from ldaspec.stats.covariance import Covariance
from ldaspec.stats.inference import effect_sizes
from ldaspec.stats.inference.factorial import hypothesis_roots
from ldaspec.stats.inference.hypotheses import rao_f
from ldaspec.stats.matrices import column_squares
from ldaspec.wording import quoted


def record_effects(main: Prepared, factors: Mapping[str, Sequence[str]], record: Recorder) -> None:
    """`factors` has each group's level of each crossed column."""
    with record.attempt("effects factorial", "The factorial tests", "warning"):
        levels, columns = _complete_design(factors), list(factors)
        model = main.require_linear().model
        summary = model.features.summarize(main.view.at_effective_sizes().summary)
        within, squares = Covariance(summary.within), summary.within_squares
        names, tests, alone = [], [], []
        for involved, root in hypothesis_roots(summary, levels):
            shape = (summary.columns, df := len(root))
            eigenvalues = np.linalg.svd(within.whiten(root.T), compute_uv=False) ** 2
            log_wilks = -float(np.log1p(eigenvalues).sum())
            test, size = rao_f(log_wilks, *shape, summary.df), effect_sizes.multivariate_eta2(eigenvalues, *shape)[0]
            ends = effect_sizes.wilks_eta2_limits(test.f, test.df2, *shape, summary.df)
            names.append(":".join(columns[factor] for factor in involved))
            tests.append([np.exp(log_wilks), *test, size, *ends])
            f = column_squares(root) / df / (squares / summary.df)
            alone.append([f, special.fdtrc(df, summary.df, f), effect_sizes.variance_explained(f, df, summary.df)[0]])
        record.table("effects", names, tests)
        for name, table in zip(("f", "p", "eta2"), np.transpose(alone, (1, 2, 0)), strict=True):
            record.table(f"factorial.{name}", model.features.names, table, names)
        record.value("factorial.error_df", summary.df)


def _complete_design(factors: Mapping[str, Sequence[str]]) -> Ints:
    """Factors × groups: the position of each group's level."""
    levels = {column: list(dict.fromkeys(of_groups)) for column, of_groups in factors.items()}
    if single := next((column for column in levels if len(levels[column]) < 2), None):
        raise Undefined(f"`{single}` has only one level in the rows used", "remove it from `group`")
    cells = set(zip(*factors.values(), strict=True))
    if empty := math.prod(map(len, levels.values())) - len(cells):
        first = next(cell for cell in product(*levels.values()) if cell not in cells)
        others = f", nor in {empty - 1:,} more of the combinations" * (empty > 1)
        raise Undefined(
            f"there is no row in {quoted([CROSSING.join(first)])}{others}",
            "keep only the levels that are fully crossed, with `where`",
        )
    return np.array([list(map(levels[column].index, of_groups)) for column, of_groups in factors.items()])
