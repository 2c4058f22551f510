"""Finds a predictor that was computed from others by a different formula in each group, and so holds the label."""

from collections.abc import Iterator, Sequence

import numpy as np

from ldaspec.arrays import Flags, Floats
from ldaspec.data.schema.columns import Columns
from ldaspec.data.survey.reading import Survey
from ldaspec.data.survey.sample import RowSample
from ldaspec.data.suspicions.suspicion import Suspicion
from ldaspec.errors import Diagnostic
from ldaspec.results.notices import notice
from ldaspec.wording import quoted

# A formula leaves only rounding: a residual SD of up to this share of the column's spread in the group.
_RESIDUAL = 0.04
# One formula for all the groups has to do this many times worse.
_WORSE_OVERALL = 8
_MOST_TERMS, _MOST_SUSPECTS, _MOST_COLUMNS = 6, 10, 500
# A curve has at least so many columns that correlate this well with the next one.
_LEAST_NEIGHBOURS, _NEIGHBOURLY = 12, 0.95
_EXACT, _RIDGE = 1e-7, 1e-10


def _enough_rows(terms: int) -> int:
    return 2 * terms + 6


def derived_from_group(survey: Survey, sample: RowSample, columns: Columns) -> Iterator[Suspicion]:
    """Groups that are too small to judge take no part."""
    needs, group = survey.needs, sample.group
    assert needs.watch
    numeric = needs.watch.predictors
    derived = (name for name in (*numeric, *needs.categorical) if name in columns.derives)
    from_group = [name for name in derived if {*needs.factors} & {*columns.behind([name])}]
    members = [rows for one in np.unique(group) if len(rows := np.flatnonzero(group == one)) >= _enough_rows(1)]
    finds = [(name, [one for one in needs.factors if one in columns.behind([name])]) for name in from_group]
    judged = not finds and len(members) > 1 and 1 < len(numeric) <= _MOST_COLUMNS
    if judged and (relation := _relation([sample.x[rows, : len(numeric)] for rows in members])):
        *terms, column = (numeric[at] for at in relation)
        finds.append((column, terms))
    for column, terms in finds:
        how = f"follows from {quoted(terms)} by a formula that differs between the groups"
        mistake = Diagnostic(
            f"`{column}` {f'is derived from {quoted(terms)}' if from_group else how}, so it gives the group away",
            needs.places.get("predictors") or needs.places.get("data"),
            help=f"{needs.way_without([column])}; if it is known before a case's group is",
        )
        yield Suspicion(_derived_from_group(column, terms), mistake)


def _relation(groups: Sequence[Floats]) -> list[int]:
    """The positions of the columns in one such relation, in order; none if there is none."""
    positive = np.all([x.min(axis=0) > 0 for x in groups], axis=0)
    # A power law, such as mass from length, is linear in the logarithms. Other columns become constants there.
    scales = [groups, [np.log(np.where(positive, x, 1)) for x in groups]][: 1 + (positive.sum() > 1)]
    with np.errstate(all="ignore"):
        for scale in scales:
            for column in _suspects(scale):
                terms = _terms(scale, column)
                if terms and not any(_holds_overall(other, column, terms) for other in scales):
                    return sorted([*terms, column])
    return []


def _suspects(groups: Sequence[Floats]) -> list[int]:
    """The columns that the others determine in the largest group; first those that they do least over all groups."""
    largest = max(groups, key=len)
    jointly = len(largest) > largest.shape[1] + _enough_rows(0)
    within = _unexplained(largest, jointly)
    determined = np.flatnonzero((within <= 2 * _RESIDUAL**2 * largest.var(axis=0)) & ~_on_a_curve(largest)).tolist()
    if not (suspects := [column for column in determined if _values(groups, column) >= _enough_rows(1)]):
        return []
    worse = np.nan_to_num(_unexplained(np.concatenate(groups), jointly) / within)
    return sorted(suspects, key=lambda column: -worse[column])[:_MOST_SUSPECTS]


def _on_a_curve(x: Floats) -> Flags:
    """The columns of a spectrum or the like. Its neighbours follow from each other, and differently in each group."""
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    close = (z[:, 1:] * z[:, :-1]).mean(axis=0) > _NEIGHBOURLY
    return (np.append(close, False) | np.append(False, close)) & (close.sum() >= _LEAST_NEIGHBOURS)


def _values(groups: Sequence[Floats], column: int) -> int:
    """The most distinct values that a column has in any group. A few counts or flags can fit a formula by chance."""
    return max(len(np.unique(x[:, column])) for x in groups)


def _unexplained(x: Floats, jointly: bool) -> Floats:
    """The variance of each column that all the others leave, or else that the best one of them leaves."""
    centred = x - x.mean(axis=0)
    products = centred.T @ centred
    norms = np.sqrt(products.diagonal())
    correlation = np.nan_to_num(products / norms / norms[:, None], posinf=0, neginf=0)
    np.fill_diagonal(correlation, 1 + _RIDGE if jointly else 0)
    share = 1 / np.linalg.inv(correlation).diagonal() if jointly else 1 - (correlation**2).max(axis=0)
    return np.maximum(share, _RIDGE) * norms**2 / len(x)


def _terms(groups: Sequence[Floats], column: int) -> list[int]:
    """By forward selection, the columns that determine one within every group; none if none do."""
    rows = min(*map(len, groups), _values(groups, column))
    left, scale = [x - x.mean(axis=0) for x in groups], np.concatenate(groups).std(axis=0)
    terms: list[int] = []
    while len(terms) < _MOST_TERMS and rows >= _enough_rows(len(terms) + 1):
        gains = np.nansum(
            [(x[:, column] @ x) ** 2 / ((x**2).sum(axis=0) + (_EXACT * scale) ** 2) for x in left], axis=0
        )
        gains[[column, *terms]] = 0
        if not gains.any():
            break
        terms.append(best := int(gains.argmax()))
        left = [x - np.outer(x[:, best], np.nan_to_num(x[:, best] @ x / (x[:, best] @ x[:, best]))) for x in left]
        if _error_within(groups, column, terms) is not None:
            return terms
    return []


def _error(y: Floats, x: Floats) -> float:
    """The residual SD of a regression."""
    y, x = y - y.mean(), np.nan_to_num((x - x.mean(axis=0)) / x.std(axis=0))
    return float(np.linalg.norm(y - x @ np.linalg.lstsq(x, y)[0]) / np.sqrt(max(len(x) - x.shape[1] - 1, 1)))


def _error_within(groups: Sequence[Floats], column: int, terms: list[int]) -> float | None:
    """The largest of the groups' residual SDs, if each is no more than rounding."""
    errors = np.array([_error(x[:, column], x[:, terms]) for x in groups])
    # By the interquartile range, since one gross outlier makes any two columns correlate.
    spreads = np.array([np.ptp(np.percentile(x[:, column], [25, 75])) / 1.35 for x in groups])
    least = _EXACT * np.concatenate([x[:, column] for x in groups]).std()
    return max(errors.max(), least) if spreads.any() and (errors <= _RESIDUAL * spreads + least).all() else None


def _holds_overall(groups: Sequence[Floats], column: int, terms: list[int]) -> bool:
    """Whether one formula does about as well as each group's own. It may be curved, and only look straight in each."""
    if (within := _error_within(groups, column, terms)) is None:
        return False
    x, centred = np.concatenate(groups), np.concatenate([one - one.mean(axis=0) for one in groups])
    # The fit itself refuses an exact relation whose slopes are the same in every group, and no `allow` can help that.
    if _error(centred[:, column], centred[:, terms]) <= _EXACT * x[:, column].std():
        return True
    linear = x[:, terms] - x[:, terms].mean(axis=0)
    first, second = np.triu_indices(len(terms))
    return _error(x[:, column], np.hstack([linear, linear[:, first] * linear[:, second]])) <= _WORSE_OVERALL * within


@notice("derived_from_group")
def _derived_from_group(column: str, terms: Sequence[str]) -> str:
    return (
        f"`{column}` follows from {quoted(terms)} in a way that depends on the group. If it was computed with the "
        "group in hand, the accuracy won't hold for cases whose group is not known."
    )
