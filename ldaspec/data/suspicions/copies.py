"""Finds rows that are copies of others. In a cross-validation, a copy that is fitted gives its held-out twin away."""

from collections.abc import Iterator

import numpy as np

from ldaspec.arrays import Ints
from ldaspec.data.survey.reading import Survey
from ldaspec.data.survey.sample import RowSample
from ldaspec.data.suspicions.coincidence import beyond_chance, distinct_ranks, twin_chances
from ldaspec.data.suspicions.suspicion import Suspicion
from ldaspec.errors import Diagnostic
from ldaspec.results.notices import notice
from ldaspec.stats.shuffle import hashed
from ldaspec.wording import counted, verb

_STOPPING_SHARE = 0.1
# Columns are seldom independent, so chance is taken to explain this many times the copies that it would if they were.
_DEPENDENCE = 4
# Shares of the distinct rows from which coincidences are plainly a feature of the data.
_ACROSS_GROUPS, _NEAR_MISSES = 0.1, 0.5


def _near_misses(x: Ints, rows: Ints) -> float:
    """The share of these rows from which some other row differs in just one column."""
    bits = hashed(x, hashed(np.arange(x.shape[1]), 0))
    without_one = bits.sum(axis=1, keepdims=True) - bits
    _, places, alike = np.unique(without_one.ravel(), return_inverse=True, return_counts=True)
    return float((alike[places].reshape(x.shape)[rows] > 1).any(axis=1).mean())


def repeated_rows(survey: Survey, sample: RowSample) -> Iterator[Suspicion]:
    needs, count = survey.needs, sample.count
    # The copies within one subject stay together in every fold.
    copies = (sample.subject < 0).astype(int) if needs.subject else count - 1
    if not copies.any():
        return
    assert needs.watch
    sources = slice(len(needs.watch.predictors), sample.x.shape[1] - len(needs.categorical))
    x = distinct_ranks(np.delete(sample.x, sources, axis=1))
    _, first, content, groups = np.unique(sample.content, return_index=True, return_inverse=True, return_counts=True)
    repeated = np.unique(content[copies > 0])
    # Copying keeps the label. Where equal rows often differ in it, they are equal by design or by chance.
    if np.mean(groups[np.union1d(repeated, np.flatnonzero(groups > 1))] > 1) >= _ACROSS_GROUPS:
        return
    if _near_misses(x[first], repeated) >= _NEAR_MISSES:
        return
    # A row at the floor or the ceiling of every scale is what very different cases can have in common.
    copies = copies * ~((x == x.min(axis=0)) | (x == x.max(axis=0))).all(axis=1)
    share = count.sum() / survey.census.used
    group = np.unique(sample.group, return_inverse=True)[1]
    peers = np.bincount(group, 1 + copies)[group] / share
    twins, cautious = (_DEPENDENCE * peers * chances for chances in twin_chances(x, group))
    # A row that chance alone would give a twin is no evidence.
    copies, expected = copies * (twins < 1), max(np.minimum(twins, 1).sum() / 2, min(cautious.sum() / 2, 1))
    if not beyond_chance(int(np.count_nonzero(copies)), expected):
        return
    rows, exact = round(copies.sum() / share), share == 1 and not needs.subject
    example = np.flatnonzero(copies)[sample.first[copies > 0].argmin()]
    original, copy = survey.locate(sample.first[example]), survey.locate(sample.last[example])
    mistake = Diagnostic(
        f"{_copies(rows, survey.census.used, exact)}: {copy} repeats {original}",
        survey.source.tables[0].origin.span,
        "a copy that is fitted gives its held-out twin away",
        f"remove the copies{'' if needs.subject else '; if they are one individual, name its column with `subject`'}; "
        "if they are separate cases",
    )
    stops = rows >= _STOPPING_SHARE * survey.census.used
    yield Suspicion(_repeated_rows(rows, survey.census.used, exact, original, copy), mistake if stops else None)


def _copies(rows: int, used: int, exact: bool) -> str:
    others = verb(rows, "is a copy of another", "are copies of others")
    number = f"{'' if exact else 'about '}{rows:,} of the {counted(used, 'row')} used"
    return f"{number} {others}, in every predictor and the group"


@notice("repeated_rows")
def _repeated_rows(rows: int, used: int, exact: bool, original: str, copy: str) -> str:
    opening = _copies(rows, used, exact)
    return (
        f"{opening[0].upper()}{opening[1:]}, which chance doesn't explain: {copy} repeats {original}. "
        "Unless they are separate cases, the accuracy and the p-values are too optimistic, and they should be removed."
    )
