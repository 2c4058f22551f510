"""Sampling weights: their sums over the used rows, and what they are worth in cases."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.data.cells.chunks import Coded
from ldaspec.errors import Span, mistake
from ldaspec.immutable import immutable
from ldaspec.results.notices import Notice, notice
from ldaspec.wording import listed, quoted, verb

_LEAST_CASES = 2
# A group's variances are notably off if they are this many times what its own rows would give.
_NOTABLE_BIAS = 1.1
_AS_PRIORS = "divide each weight by its group's mean weight, and give the groups' shares in `priors`"


def weight_sums(weight: Floats, group: Coded) -> Counter[tuple[str, int]]:
    """Of the weights and of their squares, by group label and power."""
    sums: Counter[tuple[str, int]] = Counter()
    for power in (1, 2):
        totals = zip(group.labels, np.bincount(group.codes, weight**power), strict=False)
        sums.update({(label, power): total for label, total in totals if total})
    return sums


@immutable
class Rescaling:
    """Weights times `scale` sum to Kish's effective size, (Σw)²/Σw². Each label then has so many `cases`.

    Its rows alone would be worth its cases over its design effect, Σw²/Σw.
    """

    scale: float
    cases: Floats
    design_effects: Floats

    @staticmethod
    def of(sums: Mapping[tuple[str, int], float], codes: Mapping[str, int], labels: int) -> Rescaling:
        by_code = np.zeros((2, labels))
        for (label, power), total in sums.items():
            by_code[power - 1, codes[label]] += total
        totals, squares = by_code
        scale = float(totals.sum() / squares.sum()) if squares.any() else 1.0
        return Rescaling(scale, totals * scale, np.divide(squares * scale, totals, np.ones(labels), where=totals > 0))

    def remarks(self, labels: Sequence[str], span: Span | None) -> Iterator[Notice]:
        """A group's variances divide by its cases less 1, which is biased unless its design effect is near 1."""
        if light := {label: cases for label, cases in zip(labels, self.cases, strict=False) if cases < _LEAST_CASES}:
            worth = listed((f"`{label}` is worth {cases:.2g}" for label, cases in light.items()), most=6)
            reason = f"under these weights a group needs to be worth {_LEAST_CASES} cases, and {worth}"
            raise mistake(reason, span, help=f"correct any weight that dwarfs the others; or {_AS_PRIORS}")
        bias = (self.cases - self.design_effects) / (self.cases - 1)
        fair = (bias > 1 / _NOTABLE_BIAS) & (bias < _NOTABLE_BIAS)
        if off := [label for label, is_fair in zip(labels, fair, strict=False) if not is_fair]:
            yield _uneven_weights(off)


@notice("uneven_weights")
def _uneven_weights(groups: Sequence[str]) -> str:
    return (
        f"The weights of {quoted(groups, most=6)} are far from the other groups', so "
        f"{verb(len(groups), 'its', 'their')} variances are misjudged by a tenth or more. To avoid that, {_AS_PRIORS}."
    )
