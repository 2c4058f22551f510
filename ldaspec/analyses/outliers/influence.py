"""Whether the flagged rows change the answer, which decides whether they get a warning."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ldaspec.analyses.scoring import Scored
from ldaspec.analyses.verdict import LEVEL, groups_p
from ldaspec.arrays import Flags, Ints
from ldaspec.engine.blocks import Block
from ldaspec.engine.executors import Threads
from ldaspec.engine.rows import Rows
from ldaspec.errors import Undefined
from ldaspec.fitting.fit import Fit
from ldaspec.fitting.model import Scorer
from ldaspec.fitting.prepare.screen import Screen
from ldaspec.fitting.view import View
from ldaspec.methods.lda import Lda
from ldaspec.results.notices import Notice, notice
from ldaspec.stats.moments import Accumulation
from ldaspec.syntax.spelling import format_name
from ldaspec.wording import counted, named_cases, quoted, verb

# Material: this share of the other rows change group, and at least so many; or p crosses the level by this factor.
_MOVED_SHARE, _MOVED_ROWS, _P_FACTOR = 0.05, 3, 5
# Of (q90 + q10 − 2·median)/(q90 − q10), which is 0.31 where the logarithm is normal with an SD of a half.
_SKEWED = 0.25


def outliers_notice(view: View, screen: Screen, scored: Scored, leading: Sequence[str], p: object) -> Notice:
    """`p` is the verdict's on the groups, if it has one. Without groups, the outliers are the answer."""
    block = _miniature(view, scored)
    ordinary = screen.ordinary(block.x, block.group)
    describe = partial(_outliers_flagged, scored.flagged_rows, leading, _skewed(view, screen, block, ordinary))
    if not view.setup.methods:
        return describe()
    try:
        (before, _), (after, fit) = (_refitted(view, rows, block) for rows in (block, block.where(ordinary)))
    except Undefined:
        return describe()
    moved = ordinary & (before != after)
    share, other_p = float(block.weights @ moved / (block.weights @ ordinary)), None
    # A sample's own chance differences would pass for the groups'.
    if isinstance(p, float) and block.weights.sum() == view.summary.cases and fit.prepared().linear_model:
        low, high = sorted([p, without := groups_p(fit.prepared())])
        other_p = without if low < LEVEL <= high and high > _P_FACTOR * low else None
    material = other_p is not None or (share >= _MOVED_SHARE and block.weights @ moved >= _MOVED_ROWS)
    return describe(share, other_p, by_lda=bool(view.setup.methods[0].most_rows)).warning_if(material)


def _miniature(view: View, scored: Scored) -> Block:
    """The furthest rows as themselves, and the sample for all the others. Small data is its own miniature."""
    assert scored.largest
    parts = [[scored.largest[name] for name in ("x", "group", "row", "weight")]]
    for group, sample in scored.sample.items():
        rest = np.flatnonzero(~np.isin(sample["row"], scored.largest["row"]))
        cases = view.summary.counts[group] - scored.largest["weight"] @ (scored.largest["group"] == group)
        weight = sample["weight"][rest] * (cases / (sample["weight"][rest].sum() or 1))
        parts.append([sample["x"][rest], np.full(len(rest), group), sample["row"][rest], weight])
    x, groups, row, weights = map(np.concatenate, zip(*parts, strict=True))
    return Block(x, groups, row, (), weights, whole_rows=view.setup.design_effects is not None)


def _refitted(view: View, rows: Block, scored: Block) -> tuple[Ints, Fit]:
    """A method that holds every row would only remember them, so LDA stands in for it."""
    setup, main = view.setup, view.setup.methods[0]
    method = Lda(alias=main.name) if main.most_rows else main
    setup = replace(setup, decision=replace(setup.decision, least_typicality=0))
    smaller = View.read(setup, Rows([partial(list, [rows])], Threads(1), rows.x.size, in_memory=True), Accumulation())
    fit = Fit(smaller, np.zeros(len(setup.groups), dtype=bool))
    return fit.classifier(method).classify(Scorer(scored.x), scored.group).predicted, fit


def _skewed(view: View, screen: Screen, block: Block, ordinary: Flags) -> list[str]:
    """The positive predictors with a long upper tail, if that is where most flagged rows lie, and the furthest too."""
    features = screen.model.features
    if view.setup.transform.steps or features.matrix is not None or features.adjustment:
        return []
    x, summary = features.apply(block.x), features.summarize(view.summary)
    z = (x - summary.means[block.group]) / summary.pooled_sd
    low, middle, high = np.quantile(z, [0.1, 0.5, 0.9], axis=0)
    skewed = (high + low - 2 * middle > _SKEWED * (high - low)) & (x + summary.origin > 0).all(axis=0)
    furthest = np.abs(z[~ordinary]).argmax(axis=1)
    extremes = z[~ordinary][np.arange(len(furthest)), furthest]
    in_tail = skewed[furthest] & (extremes > 0)
    if not 2 * in_tail.sum() > len(in_tail) > 1 or not in_tail[np.abs(extremes).argmax()]:
        return []
    return [features.names[column] for column in np.unique(furthest[in_tail])]


def outliers_finding(
    rows: int,
    leading: Sequence[str],
    skewed: Sequence[str],
    moved: float | None = None,
    p: float | None = None,
    by_lda: bool = False,
) -> str:
    """The notice without its advice."""
    them = verb(rows, "it", "them")
    text = (
        f"{counted(rows, 'row')} {verb(rows, 'lies', 'lie')} beyond the cutoff for outliers "
        f"({'led by ' if rows > len(leading) else ''}{named_cases(leading, 'row')})"
    )
    if moved is None:
        text += ", and can distort the results."
    else:
        share = "none" if not moved else "under 0.1%" if moved < 0.001 else f"{moved:.1%}"
        rule = "LDA" if by_lda else "the rule"
        text += f". Refitted without {them}, {rule} puts {share} of the other rows in another group"
        text += (
            "." if p is None else f", and the groups then {'differ' if p < LEVEL else 'no longer differ'} detectably."
        )
    cause = f" The likely cause is that {quoted(skewed, most=4)} {verb(len(skewed), 'is', 'are')} skewed."
    return text + cause if skewed else text


@notice("outliers_flagged")
def _outliers_flagged(
    rows: int,
    leading: Sequence[str],
    skewed: Sequence[str],
    moved: float | None = None,
    p: float | None = None,
    by_lda: bool = False,
) -> str:
    fix = f"Check the measurements; to leave {verb(rows, 'it', 'them')} out, add `action = exclude` to `outliers`."
    if skewed:
        fix = (
            f"Rather than leave rows out, take logarithms: `derive logged = log({format_name(skewed[0])})`, "
            "or `transform log` if every predictor is positive."
        )
    return f"{outliers_finding(rows, leading, skewed, moved, p, by_lda)} {fix}"
