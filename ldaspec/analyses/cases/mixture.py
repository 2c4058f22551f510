"""`mixture`: the groups' shares of a batch, which counting its assignments gets wrong wherever groups overlap."""

from collections.abc import Callable

import numpy as np

from ldaspec import limits
from ldaspec.analyses.cases.tables import all_rows
from ldaspec.arrays import Floats, Ints
from ldaspec.data.dataset import Dataset
from ldaspec.engine.blocks import Block
from ldaspec.engine.sources import Executor
from ldaspec.errors import Undefined
from ldaspec.evaluation.held_out import HeldOutRows
from ldaspec.evaluation.theory import simulated_leave_one_out
from ldaspec.fitting.frozen import FrozenRule
from ldaspec.fitting.model import Scorer
from ldaspec.results.notices import notice
from ldaspec.results.recorder import Recorder
from ldaspec.stats.inference.shares import KnownCases, likeliest_shares, share_limits
from ldaspec.stats.matrices import ratio, take_rows
from ldaspec.stats.shuffle import key_for, uniform

_SIMULATED_CASES = 20_000


def _likelihood(posterior: Floats, priors: Floats) -> Floats:
    """Of the groups that are possible, with 1 as each case's largest."""
    likelihood = posterior[priors > 0] / priors[priors > 0, None]
    return likelihood / likelihood.max(axis=0)


def _known(posterior: Floats, group: Ints, weight: Floats, sizes: Floats, priors: Floats) -> KnownCases:
    possible = priors > 0
    rows = possible[group]
    if not sizes[possible].all():
        raise Undefined("no case of one of the groups is held out", "write `cv loo` or `cv kfold(10)` first")
    places = (np.cumsum(possible) - 1)[group[rows]]
    return KnownCases(_likelihood(posterior[:, rows], priors), places, weight[rows], sizes[possible])


def held_out_cases(
    rule: FrozenRule, held_out: HeldOutRows, training: Dataset, executor: Executor, seed: int, frequencies: bool
) -> KnownCases:
    """The training rows, or a sample of each large group. Weights that aren't `frequencies` count by Kish's size."""
    groups, key = len(rule.layout.groups), key_for(seed, "known cases")
    share = limits.MIXTURE_POSTERIORS / groups**2 / training.group_rows

    def sampled(block: Block) -> list[Floats]:
        used = rule.transform.used_rows(block.batches[0])
        if not len(used) or not (piece := held_out.of(used, Scorer(used.x))):
            return []
        row, posterior = piece.row, piece.outcome.posterior
        cases = used.take(np.searchsorted(used.row, row))
        return [np.vstack([cases.group, cases.weights, posterior])[:, uniform(row, key) < share[cases.group]]]

    parts = np.hstack(all_rows(training, executor).scan(sampled))
    group, weight = parts[0].astype(int), parts[1]
    totals, squares = (np.bincount(group, weight**power, groups).astype(float) for power in (1, 2))
    sizes = totals if frequencies else np.nan_to_num(ratio(totals**2, squares))
    return _known(parts[2:], group, weight, sizes, rule.classifiers[0].decision.priors)


def simulated_cases(rule: FrozenRule, seed: int) -> KnownCases:
    main = rule.classifiers[0]
    if not (drawn := simulated_leave_one_out(main, _SIMULATED_CASES, key_for(seed, "known cases"))):
        reason = "no cases are held out, and theory stands in for them only with plain `lda` or `qda` and no selection"
        raise Undefined(reason, "put this `predict` in the spec that fits the rule, with cross-validation")
    log_likelihood, group = drawn
    posterior = main.decision.decide(log_likelihood, np.zeros(len(group), bool)).posterior
    sizes = 1 / (1 / rule.baseline.counts + 1 / np.bincount(group))
    return _known(posterior, group, np.ones(len(group)), sizes, main.decision.priors)


def record_mixture(
    dataset: Dataset, rule: FrozenRule, known: Callable[[], KnownCases], executor: Executor, seed: int, record: Recorder
) -> None:
    main, groups, key = rule.classifiers[0], rule.layout.groups, key_for(seed, "mixture")
    share = limits.MIXTURE_POSTERIORS / len(groups) / dataset.rows.read

    def summarize(block: Block) -> tuple[Ints, list[Floats]]:
        """The cases assigned to each group; and of a sample, whether each is complete, over its posteriors."""
        able = rule.can_classify(main, block.batches[0])
        x = take_rows(rule.numbers(block.batches[0], able), np.flatnonzero(able))
        outcome = rule.classify(main, x, detailed=False).outcome
        parts = np.vstack([~np.isnan(x[:, main.inputs]).any(axis=1), outcome.posterior], dtype=float)
        return np.bincount(outcome.predicted, minlength=len(groups)), [parts[:, uniform(block.row[able], key) < share]]

    assigned, pieces = all_rows(dataset, executor).scan(summarize)
    parts, priors = np.hstack(pieces), main.decision.priors
    if not parts.size or not len(main.inputs):
        why = Undefined("the rule has no predictor" if parts.size else "none of its cases could be classified")
        record.unavailable("mixture", "The groups' shares of the batch", why, "warning")
        return
    likelihood, complete, table = _likelihood(parts[1:], priors), parts[0] > 0, np.zeros((len(groups), 4))
    table[:, 0], table[priors > 0, 2:] = assigned / assigned.sum(), np.nan
    table[priors > 0, 1] = estimate = likeliest_shares(likelihood)
    with record.attempt("mixture", "The intervals of the groups' shares", "warning"):
        if not complete.any():
            raise Undefined("no case of the batch is complete", "list in `predictors` only those that it has")
        low, high = share_limits(likelihood[:, complete], estimate, known()).T
        table[priors > 0, 2:] = np.column_stack([np.minimum(low, estimate), np.maximum(high, estimate)])
        if complete.all() and (np.maximum(low - estimate, estimate - high) > 1e-6).any():
            record.note(_biased().on("mixture"))
    record.table("mixture", groups, table)
    if share < 1:
        record.note(_sampled(likelihood.shape[1]).on("mixture"))


@notice("mixture_biased")
def _biased() -> str:
    return (
        "The rule's posteriors don't hold up on cases of known groups, so the estimated shares of the batch are "
        "biased. Go by their intervals, which allow for that. A simpler rule, or more training data, would narrow them."
    )


@notice("sampled", "info")
def _sampled(cases: int) -> str:
    return f"The groups' shares of the batch were estimated from a random sample of {cases:,} of its cases."
