"""Refitting in folds: one pass takes each fold's moments, each fit merges the others, one pass scores."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ldaspec.arrays import Ints
from ldaspec.data.dataset import Executor
from ldaspec.engine.blocks import Block
from ldaspec.engine.executors import Threads
from ldaspec.engine.rows import Rows, merge
from ldaspec.errors import Undefined
from ldaspec.evaluation.folds import Folds
from ldaspec.fitting.classifier import Classifier, Scorer
from ldaspec.fitting.fit import Fit
from ldaspec.fitting.setup import Setup
from ldaspec.fitting.view import View
from ldaspec.language.spec import Method
from ldaspec.rules.decision import Outcome
from ldaspec.stats.matrices import contiguous, stable_order, take_rows
from ldaspec.stats.moments import Detail, Moments, complements, moments_by_fold, no_moments

# Summarizes held-out rows, given each method's outcome for them.
Judge = Callable[[Block, Mapping[str, Outcome]], Any]

# Folds are fitted in waves whose moments and rules hold about this many numbers.
_WAVE_CELLS = 25_000_000


@dataclass
class HeldOut:
    """`chosen` counts the folds whose main rule has each predictor; `failures` are by method."""

    judged: Any = None
    failures: dict[str, Undefined] = field(default_factory=dict)
    chosen: Counter[str] = field(default_factory=Counter)
    folds: int = 0
    rules: dict[int, list[Classifier]] = field(default_factory=dict)  # by fold, of the methods that never failed

    def merge(self, other: HeldOut) -> HeldOut:
        judged, failures = merge(self.judged, other.judged), other.failures | self.failures
        return HeldOut(judged, failures, self.chosen + other.chosen, self.folds + other.folds, self.rules | other.rules)

    def with_main_rules(self, keep: bool) -> HeldOut:
        """Without any other method's, and without any at all unless they are to be kept."""
        return replace(self, rules={fold: own[:1] for fold, own in self.rules.items()} if keep else {})


def executor_for_fits(setup: Setup, rows: Rows) -> Executor:
    """Small fits spend their time in Python, where threads only get in each other's way."""
    heavy = rows.cells > 200_000 or any(method.held_rows_purpose in ("svm", "tree") for method in setup.spec.methods)
    return rows.local if heavy else Threads(1)


def refit(
    setup: Setup, rows: Rows, folds: Folds, detail: Detail, judge: Judge, label: str = "", keep_rules: bool = False
) -> HeldOut:
    dealt = rows.then(folds.deal)
    dealt = dealt.held() if rows.in_memory else dealt
    found, step = HeldOut(), _wave_size(setup, rows, detail)
    for start in range(0, folds.count, step):
        if len(found.failures) < len(setup.spec.methods):
            wave = range(start, min(start + step, folds.count))
            found = found.merge(_run_wave(setup, dealt, folds, wave, detail, judge, label).with_main_rules(keep_rules))
    return found


def _wave_size(setup: Setup, rows: Rows, detail: Detail) -> int:
    columns, groups, methods = len(setup.columns), len(setup.groups), setup.spec.methods
    matrices = min(rows.cells, columns**2) * (groups if detail.by_group else 1) * (1 + 2 * len(methods))
    learners = sum(method.held_rows_purpose not in (None, "mcd") for method in methods)
    # A thousand stands for the Python objects around the numbers.
    return max(2, _WAVE_CELLS // (matrices + 3 * groups * columns + 2 * learners * rows.cells + 1000))


def _place_in(wave: range, block: Block) -> Ints:
    """1 for the wave's first fold, and so on; 0 for rows that none of its folds hold out."""
    assert block.fold is not None
    return np.where((block.fold >= wave.start) & (block.fold < wave.stop), block.fold - wave.start + 1, 0)


def _run_wave(setup: Setup, rows: Rows, folds: Folds, wave: range, detail: Detail, judge: Judge, label: str) -> HeldOut:
    found = fit_folds(setup, rows, folds, _training_moments(setup, rows, folds, wave, detail), label)
    if any((rules := found.rules).values()):
        found.judged = rows.scan(lambda block: score_held_out(block, wave, rules, judge))
    return found


def _training_moments(
    setup: Setup, rows: Rows, folds: Folds, wave: range, detail: Detail
) -> Iterator[tuple[int, Moments]]:
    """Each of the wave's folds that has rows, with the moments of the rows that it leaves."""
    groups = len(setup.groups)
    cells = rows.scan(
        lambda block: moments_by_fold(block.x, block.group, block.weight, _place_in(wave, block), groups, detail)
    )
    outside = cells.pop(0, None) or no_moments(groups, len(setup.columns), detail)
    held_out = {wave[place - 1]: cells[place] for place in sorted(cells)}
    for (fold, own), rest in zip(held_out.items(), complements(list(held_out.values()), outside), strict=True):
        yield fold, rest.merge(own.less_one_copy()) if folds.one_copy and own.counts.sum() > 1 else rest


def fit_folds(
    setup: Setup, rows: Rows, folds: Folds, moments: Iterable[tuple[int, Moments]], label: str = ""
) -> HeldOut:
    """Fits each fold from its training moments. A method that has failed in one fold is tried in no more."""
    methods, found = setup.spec.methods, HeldOut()

    def fit(task: tuple[int, Moments]) -> tuple[int, dict[str, Classifier | Undefined]]:
        fold, own = task
        training = rows.then(lambda block: _without(block, fold, folds.one_copy))
        return fold, _fit_methods(setup, training, own, [one for one in methods if one.name not in found.failures])

    classifiers: dict[int, dict[str, Classifier]] = {}
    for fold, fitted in executor_for_fits(setup, rows).map(fit, moments):
        classifiers[fold] = {name: one for name, one in fitted.items() if isinstance(one, Classifier)}
        for name, reason in fitted.items():
            if isinstance(reason, Undefined):
                found.failures.setdefault(name, reason)
        if main := classifiers[fold].get(methods[0].name):
            found.chosen.update(set(main.model.features.terms))
            found.folds += 1
        if label:
            rows.progress(label, fold + 1, folds.count)
    names = [method.name for method in methods if method.name not in found.failures]
    found.rules = {fold: [own[name] for name in names] for fold, own in classifiers.items()}
    return found


def _without(block: Block, fold: int, one_copy: bool) -> Block:
    assert block.fold is not None
    if one_copy and block.weight is not None:
        weight = block.weight - (block.fold == fold)
        return replace(block, weight=weight).where(weight > 0)
    return block.where(block.fold != fold)


def _fit_methods(
    setup: Setup, rows: Rows, moments: Moments, methods: Sequence[Method]
) -> dict[str, Classifier | Undefined]:
    fitted: dict[str, Classifier | Undefined] = {}
    fit = None
    for method in methods:
        try:
            fit = fit or Fit(View.of(setup, rows, moments), fold=True)
            fitted[method.name] = fit.classifier(method)
        except Undefined as reason:
            fitted[method.name] = reason.with_traceback(None)
    return fitted


def score_held_out(block: Block, wave: range, classifiers: Mapping[int, Sequence[Classifier]], judge: Judge) -> Any:
    """Judges the rows that these folds hold out, each under its own fold's classifiers."""
    place = _place_in(wave, block)
    sizes = np.bincount(place)
    order = stable_order(place)[sizes[0] :]
    if not len(order):
        return None
    # `held` has the rows in the order of their folds, without the numbers: those are picked a fold at a time.
    x, held = contiguous(block.x), block.without_numbers().take(order)
    present = np.flatnonzero(sizes[1:]).tolist()
    methods = classifiers[wave[present[0]]]
    log_likelihood = np.empty((len(methods), len(methods[0].decision.priors), len(held)))
    atypical, ends = np.empty((len(methods), len(held)), dtype=bool), np.cumsum(sizes[1:])
    for index in present:
        rows = slice(ends[index] - sizes[index + 1], ends[index])
        scorer = Scorer(take_rows(x, order[rows]))
        for method, classifier in enumerate(classifiers[wave[index]]):
            atypical[method, rows] = classifier.atypical(scorer)
            log_likelihood[method, :, rows] = scorer.log_likelihood(classifier.model)
    return judge(
        held, {one.method.name: one.decision.decide(log_likelihood[i], atypical[i]) for i, one in enumerate(methods)}
    )
