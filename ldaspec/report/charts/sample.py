"""The sampled rows as charts show them: their columns and scores, with titles and notes."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.report.findings import Findings
from ldaspec.report.text.markup import abridged
from ldaspec.report.text.numbers import MINUS, fixed, percent, significant
from ldaspec.results.exhibits import Sample
from ldaspec.wording import counted, listed, spelled, verb

# Hundreds of groups make a larger sample than this, and each symbol costs time in a PDF.
_MOST_ROWS = 4000
_LEAST_ROWS = 15
_WIDEST_RATING, _JITTER = 10, 0.25
_TRANSFORMS = {"log": "ln", "log10": "log₁₀"}
_LONGEST_PREFIX = 20  # characters


class Variable(NamedTuple):
    """A column, or a function's scores. `label` is its name in a sentence, and `title` on an axis."""

    name: str
    label: str
    title: str
    values: Floats
    centroids: Floats | None = None  # of a function

    @property
    def is_score(self) -> bool:
        return self.centroids is not None

    @property
    def whole(self) -> bool:
        """Counts, years and indicators, which get no ticks between their values."""
        known = self.values[np.isfinite(self.values)]
        return bool(len(known) and np.ptp(known) > 0.5 and np.abs(known - known.round()).max() < 1e-9)

    @property
    def is_rating(self) -> bool:
        """Whole numbers over a short range, each of which several rows share."""
        known = self.values[np.isfinite(self.values)]
        return not self.is_score and self.whole and bool(np.ptp(known) <= min(_WIDEST_RATING, len(known) / 3))


def jittered(variable: Variable) -> Variable:
    """Ratings and other codes with few values are spread a little, or most points would hide behind others."""
    if not variable.is_rating:
        return variable
    noise = np.random.default_rng(zlib.crc32(variable.name.encode(errors="replace")))
    return variable._replace(values=variable.values + noise.uniform(-_JITTER, _JITTER, len(variable.values)))


def jitter_note(*variables: Variable) -> str:
    ratings = [variable.label for variable in variables if variable.is_rating]
    which = listed(ratings) if len(ratings) < len(variables) else "the variables"
    return f"Points are jittered, since {which} {verb(len(ratings), 'takes', 'take')} few values." if ratings else ""


class SampleView:
    """The rows that charts show, with the findings that name their columns. A run with `use` has none."""

    def __init__(self, f: Findings, most: int = _MOST_ROWS) -> None:
        assert f.results.exhibits.sample
        self.f, self.groups = f, list(map(abridged, f.groups))
        self.sample = sample = _thinned(_thinned(f.results.exhibits.sample, _MOST_ROWS), most)
        self.functions = [f"LD{index + 1}" for index in range(sample.scores.shape[1])]
        self.predictors = [name for name in f.predictors if name in sample.columns]
        self.candidates = [name for name in f.candidates if name in sample.columns] or list(sample.columns)
        self.by_group = f", by {f.group_column}" if f.groups else ""
        drawn = f"Drawn from a random sample of {len(sample.ids):,} of the {sample.total:,} rows."
        self.sample_note = drawn if len(sample.ids) < sample.total else ""

    def score(self, name: str) -> Variable:
        shares = {row.label: row.proportion for row in self.f.rows("canonical.eigenvalues")}
        label = self.f.label(name)
        title = f"{label} ({percent(shares[name])} of separation)" if len(shares) > 1 and name in shares else label
        scores, group, weight = self.sample.scores[:, self.functions.index(name)], self.sample.group, self.sample.weight
        if name in (centroids := self.f.table("canonical.centroids")).columns:
            return Variable(name, label, title, scores, np.array(centroids.column(name), dtype=float))
        # With more predictors than rows there are scores, but no canonical tables.
        return Variable(name, label, title, scores, np.bincount(group, weight * scores) / np.bincount(group, weight))

    def column(self, name: str) -> Variable:
        label = self.f.label(name)
        if name in (self.f.projected or self.candidates) and not self._is_indicator(name):
            for step in (step.kind for step in self.f.spec.row_transforms):
                label = f"{_TRANSFORMS.get(step, step)}({label})"
        label += ", adjusted" * bool(self.f.covariates and name in self.candidates and not self.f.spec.projection)
        return Variable(name, label, label, self.sample.columns[name])

    def hints(self, x: Variable, y: Variable, rows: Ints) -> list[str]:
        """Each row's id and group, its values of two variables, and its first two scores."""
        shown = {one.label: _in_hints(one.values[rows]) for one in (x, y) if not one.is_score}
        scores = [one for one in (x, y) if one.is_score] or map(self.score, self.functions[:2])
        shown |= {one.label: [fixed(value, 2) for value in one.values[rows].tolist()] for one in scores}
        values = ([f"{label} {text}" for text in texts] for label, texts in shown.items())
        names = row_hints(self.f, [self.sample.ids[row] for row in rows], self.sample.group[rows])
        return [f"{name}: {', '.join(texts)}" for name, *texts in zip(names, *values, strict=True)]

    def _is_indicator(self, name: str) -> bool:
        return "=" in name and bool(self.f.covariates or np.isin(self.sample.columns[name].round(9), (0, 1)).all())

    def leading(self, names: Sequence[str], most: int) -> tuple[list[Variable], str]:
        """Up to `most` of these columns, in their own order, and a phrase for them.

        Those with the largest F are taken. Indicators, which plot as two stacks, only make up for a lack of others.
        """
        strength = {row.label: row.f or 0 for row in self.f.rows("anova")}
        measured = [name for name in names if not self._is_indicator(name)]
        pool = measured if len(measured) >= 2 else names
        best = set(sorted(pool, key=lambda name: -strength.get(name, 0))[:most])
        chosen = [self.column(name) for name in pool if name in best]
        noun = "components" if self.f.spec.projection else "predictors" if self.groups else "variables"
        noun = noun if len(pool) == len(names) else f"numeric {noun}"
        if len(chosen) == len(pool):
            return chosen, chosen[0].label if len(chosen) == 1 else f"the {spelled(len(chosen))} {noun}"
        if strength:
            return chosen, f"the {spelled(len(chosen))} {noun} (of {spelled(len(pool))}) with the largest univariate F"
        return chosen, f"the first {spelled(len(chosen))} of the {spelled(len(pool))} {noun}"


def _thinned(sample: Sample, most: int) -> Sample:
    """About `most` rows, spread evenly through each group; small groups stay visible."""
    if len(sample.group) <= most:
        return sample
    members = [np.flatnonzero(sample.group == group) for group in np.unique(sample.group)]
    share, least = most / len(sample.group), max(1, min(_LEAST_ROWS, most // len(members)))
    counts = [min(len(rows), max(least, round(share * len(rows)))) for rows in members]
    picks = [rows[np.arange(n) * len(rows) // n] for rows, n in zip(members, counts, strict=True)]
    kept = np.sort(np.concatenate(picks))
    columns, ids = {name: values[kept] for name, values in sample.columns.items()}, [sample.ids[row] for row in kept]
    return Sample(sample.total, ids, sample.group[kept], sample.weight[kept], columns, sample.scores[kept])


def group_names(f: Findings) -> list[str]:
    """Labels for where no legend title explains them: codes such as 0 and 1 become `survived = 0`."""
    bare = len(f.group_column) > _LONGEST_PREFIX or any(character.isalpha() for character in "".join(f.groups))
    return [label if bare else f"{f.group_column} = {label}" for label in map(abridged, f.groups)]


def _in_hints(values: Floats) -> list[str]:
    """With up to six digits, and without the rounding error that centring leaves in a zero."""
    cleaned = np.where(np.abs(values) < 1e-12 * np.abs(values).max(initial=0), 0, values).tolist()
    texts = (f"{value:z.6g}" for value in cleaned)
    return [
        significant(one, 6) if "e" in text else text.replace("-", MINUS)
        for one, text in zip(cleaned, texts, strict=True)
    ]


def row_hints(f: Findings, ids: Sequence[str], group: Ints) -> list[str]:
    """`Row 17, setosa`."""
    head, groups = f.id_heading, [f", {name}" for name in group_names(f)] or [""]
    return [f"{head} {abridged(name)}{groups[index]}" for name, index in zip(ids, group.tolist(), strict=True)]


def is_plotted(f: Findings, kinds: Sequence[str], *axes: str) -> bool:
    """Whether a `plot` of one of these kinds, which the report keeps, has just these axes."""
    kept = (plot for number, plot in enumerate(f.spec.plots, 1) if f"plot{number}" not in f.choice.dropped)
    plotted = ({axis.text.casefold() for axis in plot.axes} for plot in kept if plot.kind in kinds)
    return {axis.casefold() for axis in axes} in plotted


def missing_note(*variables: Variable) -> str:
    """A column that only a `plot` names can have gaps in rows that were used."""
    lacking = int(np.isnan([variable.values for variable in variables]).any(axis=0).sum())
    return f"Not shown: {counted(lacking, 'row')} with a missing value." if lacking else ""
