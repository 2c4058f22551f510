"""Refitting in folds: one pass takes each fold's moments, each fit merges the others, one pass scores."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from ldaspec.arrays import Ints
from ldaspec.data.dataset import Executor
from ldaspec.engine.blocks import Block
from ldaspec.engine.executors import Threads
from ldaspec.engine.rows import Rows, merge
from ldaspec.errors import Undefined
from ldaspec.fitting.folds import Folds
from ldaspec.fitting.model import Classifier, Scorer
from ldaspec.fitting.pipeline import Fit
from ldaspec.fitting.setup import Setup
from ldaspec.fitting.view import View
from ldaspec.fitting.yardstick import Yardstick
from ldaspec.language.spec import Method
from ldaspec.methods.decision import Outcome
from ldaspec.methods.registry import held_rows_purpose
from ldaspec.stats.matrices import take_rows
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
    rules: dict[int, list[Classifier]] = field(default_factory=dict)  # the main method's, by fold

    def merge(self, other: HeldOut) -> HeldOut:
        judged, failures = merge(self.judged, other.judged), other.failures | self.failures
        return HeldOut(judged, failures, self.chosen + other.chosen, self.folds + other.folds, self.rules | other.rules)


def executor_for_fits(setup: Setup, rows: Rows) -> Executor:
    """Small fits spend their time in Python, where threads only get in each other's way."""
    heavy = rows.cells > 200_000 or any(held_rows_purpose(method) in ("svm", "tree") for method in setup.spec.methods)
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
            found = found.merge(_run_wave(setup, dealt, folds, wave, detail, judge, label))
            found.rules = found.rules if keep_rules else {}
    return found


def _wave_size(setup: Setup, rows: Rows, detail: Detail) -> int:
    columns, groups, methods = len(setup.columns), len(setup.groups), setup.spec.methods
    matrices = min(rows.cells, columns**2) * (groups if detail.by_group else 1) * (1 + 2 * len(methods))
    learners = sum(held_rows_purpose(method) not in (None, "mcd") for method in methods)
    # A thousand stands for the Python objects around the numbers.
    return max(2, _WAVE_CELLS // (matrices + 3 * groups * columns + 2 * learners * rows.cells + 1000))


def _place_in(wave: range, block: Block) -> Ints:
    """1 for the wave's first fold, and so on; 0 for rows that none of its folds hold out."""
    assert block.fold is not None
    return np.where((block.fold >= wave.start) & (block.fold < wave.stop), block.fold - wave.start + 1, 0)


def _run_wave(setup: Setup, rows: Rows, folds: Folds, wave: range, detail: Detail, judge: Judge, label: str) -> HeldOut:
    groups, found = len(setup.groups), HeldOut()
    cells = rows.scan(
        lambda block: moments_by_fold(block.x, block.group, block.weight, _place_in(wave, block), groups, detail)
    )
    outside = cells.pop(0, None) or no_moments(groups, len(setup.columns), detail)
    places = sorted(cells)
    if not places:
        return found

    def fit(task: tuple[int, Moments]) -> dict[str, Classifier | Undefined]:
        place, moments = task
        if folds.one_copy and cells[place].counts.sum() > 1:
            moments = moments.merge(cells[place].less_one_copy())
        training = rows.then(lambda block: _without(block, wave.start + place - 1, folds.one_copy))
        return _fit_methods(setup, training, moments, [m for m in setup.spec.methods if m.name not in found.failures])

    tasks = zip(places, complements([cells[place] for place in places], outside), strict=True)
    classifiers: dict[int, dict[str, Classifier]] = {}
    for place, fitted in zip(places, executor_for_fits(setup, rows).map(fit, tasks), strict=True):
        classifiers[place] = {name: one for name, one in fitted.items() if isinstance(one, Classifier)}
        found.failures = {name: one for name, one in fitted.items() if isinstance(one, Undefined)} | found.failures
        if main := classifiers[place].get(setup.spec.methods[0].name):
            found.chosen.update(set(main.model.features.terms))
            found.folds += 1
        if label:
            rows.progress(label, wave.start + place, folds.count)
    names = [method.name for method in setup.spec.methods if method.name not in found.failures]
    sound = {wave.start + place - 1: [own[name] for name in names] for place, own in classifiers.items()}
    found.rules, yardstick = {fold: own[:1] for fold, own in sound.items()}, setup.yardstick
    if names:
        found.judged = rows.scan(lambda block: score_held_out(block, wave, sound, yardstick, judge))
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


def score_held_out(
    block: Block,
    wave: range,
    classifiers: Mapping[int, Sequence[Classifier]],
    yardstick: Yardstick | None,
    judge: Judge,
) -> Any:
    """Judges the rows that these folds hold out, each under its own fold's classifiers."""
    place = _place_in(wave, block)
    sizes = np.bincount(place)
    order = np.argsort(place.astype(np.uint16), kind="stable")[sizes[0] :]
    if not len(order):
        return None
    # The numbers are picked a fold at a time, while they are needed.
    x, held = block.x if block.x.flags.forc else block.x.copy(order="K"), replace(block, x=block.x[:, :0]).take(order)
    present, found = np.flatnonzero(sizes[1:]), []
    folds = (present + wave.start).tolist()
    for fold, (start, stop) in zip(folds, pairwise([0, *np.cumsum(sizes[present + 1]).tolist()]), strict=True):
        scorer, rows, evidence = Scorer(take_rows(x, order[start:stop])), slice(start, stop), []
        for classifier in classifiers[fold]:
            if yardstick and held.radius is not None:
                atypical = yardstick.atypical(classifier, scorer, held.group[rows], held.radius[rows])
            else:
                atypical = classifier.atypical(scorer)
            evidence.append((scorer.log_likelihood(classifier.model), atypical))
        found.append(evidence)
    outcomes = {}
    for classifier, *by_fold in zip(classifiers[folds[0]], *found, strict=True):
        log_likelihood, atypical = (np.concatenate(parts, axis=-1) for parts in zip(*by_fold, strict=True))
        outcomes[classifier.method.name] = classifier.decision.decide(log_likelihood, atypical)
    return judge(held, outcomes)
