"""The permutation test of cross-validated accuracy: the whole validation again, under shuffled labels."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.evaluation.crossvalidation import CrossValidation
from ldaspec.evaluation.refit import executor_for_fits
from ldaspec.rules.decision import Outcome
from ldaspec.stats.shuffle import key_for, permutation


def permutation_p_values(validation: CrossValidation, observed: Mapping[str, float]) -> dict[str, float]:
    """(b + 1)/(B + 1) for each method's accuracy. A shuffle that can't be fitted counts against the method."""
    scheme, design = validation.scheme, validation.design
    # Only the accuracy counts here, so no case needs its typicality.
    setup = replace(validation.setup, decision=replace(validation.setup.decision, least_typicality=0))
    copies = replace(validation.rows.then(Block.repeated), cells=int(design.cases.sum()) * len(setup.columns))
    # The shortcut holds residuals from the true groups' means, which a shuffle can't use.
    validation = replace(validation, setup=setup, rows=copies.held(), shortcut=None)
    shuffler = _Shuffler(validation)

    def accuracies(index: int) -> dict[str, float]:
        held_out = shuffler.shuffled(key_for(design.seed, "permutation", index)).run(lambda _: _count_right)
        counts = held_out.judged or {}
        return {name: right / cases for name, (right, cases) in counts.items() if name not in held_out.failures}

    reached = dict.fromkeys(observed, 0)
    runs = executor_for_fits(validation.setup, validation.rows).map(accuracies, range(scheme.permutations))
    for done, shuffled in enumerate(runs, 1):
        for name, accuracy in observed.items():
            reached[name] += shuffled.get(name, 1.0) >= accuracy - 1e-12
        validation.rows.progress("Permuting labels", done, scheme.permutations)
    return {name: (count + 1) / (scheme.permutations + 1) for name, count in reached.items()}


def _count_right(block: Block, outcomes: Mapping[str, Outcome]) -> dict[str, Floats]:
    weights = block.weights
    return {name: np.array([weights @ (one.predicted == block.group), weights.sum()]) for name, one in outcomes.items()}


def _case_numbers(block: Block, starts: Ints) -> Ints:
    assert block.position is not None
    return starts[block.group] + block.position


class _Shuffler:
    """Numbers the cases group by group, and shuffles the labels among those numbers."""

    def __init__(self, validation: CrossValidation) -> None:
        self.validation, design = validation, validation.design
        starts = self.starts = np.cumsum(design.cases) - design.cases
        self.labels = np.repeat(np.arange(len(design.cases), dtype=np.int16), design.cases)
        self.subject = np.zeros(len(self.labels), dtype=np.intp)
        if design.strata is not None:
            pairs = validation.rows.stream(lambda block: (_case_numbers(block, starts), np.asarray(block.subject)))
            for case, subject in pairs:
                self.subject[case] = subject

    def shuffled(self, key: int) -> CrossValidation:
        labels, strata = self._labels(key)
        cases = np.bincount(labels, minlength=len(self.starts))
        old_starts, new_starts = self.starts, np.cumsum(cases) - cases
        number = np.empty(len(labels), dtype=np.intp)
        number[np.argsort(labels, kind="stable")] = np.arange(len(labels))

        def relabel(block: Block) -> Block:
            case = _case_numbers(block, old_starts)
            group = labels[case].astype(np.intp)
            return replace(block, group=group, position=number[case] - new_starts[group], row=case)

        design = replace(self.validation.design, cases=cases, strata=strata)
        return replace(self.validation, rows=self.validation.rows.then(relabel), design=design)

    def _labels(self, key: int) -> tuple[Ints, Ints | None]:
        """When each subject is in one group, subjects trade labels whole; otherwise labels move within subjects."""
        strata, order = self.validation.design.strata, permutation(len(self.labels), key)
        if strata is None:
            return self.labels[order], None
        if (strata == len(self.starts)).any():
            labels = np.empty_like(self.labels)
            by_subject = order[np.argsort(self.subject[order], kind="stable")]
            labels[np.argsort(self.subject, kind="stable")] = self.labels[by_subject]
            return labels, strata
        present, strata = np.flatnonzero(strata >= 0), strata.copy()
        strata[present] = strata[present[permutation(len(present), key)]]
        return strata[self.subject].astype(np.int16), strata
