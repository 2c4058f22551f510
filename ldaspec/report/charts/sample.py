"""The sampled rows as charts show them: their columns and scores, with titles and notes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.report.findings import Findings, source_of
from ldaspec.report.text.markup import plain
from ldaspec.report.text.numbers import percent
from ldaspec.results.exhibits import Sample
from ldaspec.wording import counted, spelled

_LONGEST_PREFIX = 20  # characters
_LEAST_ROWS = 15
_TRANSFORMS = {"log": "ln", "log10": "log₁₀"}


@dataclass(frozen=True)
class Variable:
    """A column or a function. `label` is its name in a sentence, and `title` on an axis."""

    name: str
    label: str
    title: str
    values: Floats
    is_score: bool = False
    centroids: Floats | None = None

    @property
    def whole(self) -> bool:
        """Counts, years and indicators, which get no ticks between their values."""
        known = self.values[np.isfinite(self.values)]
        return bool(len(known) and np.ptp(known) > 0.5 and np.abs(known - known.round()).max() < 1e-9)


@dataclass(frozen=True)
class SampleView:
    findings: Findings
    sample: Sample

    @property
    def groups(self) -> Sequence[str]:
        """Empty without `group`."""
        return self.findings.results.groups if len(self.findings.results.groups) > 1 else ()

    @property
    def by_group(self) -> str:
        return f", by {self.findings.group_column}" if self.groups else ""

    @property
    def functions(self) -> list[str]:
        return [f"LD{index + 1}" for index in range(self.sample.scores.shape[1])]

    def score(self, name: str) -> Variable:
        title = name
        shares, centroids = self.findings.table("canonical.eigenvalues"), self.findings.table("canonical.centroids")
        if shares and len(shares.rows) > 1 and name in shares.rows:
            title = f"{name} ({percent(floats(shares.column('proportion'))[shares.rows.index(name)])} of separation)"
        scores, group, weight = self.sample.scores[:, self.functions.index(name)], self.sample.group, self.sample.weight
        if centroids and name in centroids.columns:
            centres = floats(centroids.column(name))
        else:  # with more predictors than rows there are scores, but no canonical tables
            centres = np.bincount(group, weight * scores) / np.bincount(group, weight)
        return Variable(name, name, title, scores, True, centres)

    def column(self, name: str) -> Variable:
        label = self.findings.label(name)
        steps = [step.kind for step in self.findings.spec.transforms if step.kind != "pca"]
        loadings = self.findings.table("pca.loadings")
        if steps and name in (loadings.rows if loadings else self.candidates) and not self._is_indicator(name):
            for step in steps:
                label = f"{_TRANSFORMS.get(step, step)}({label})"
        return Variable(name, label, label, self.sample.columns[name])

    def find(self, typed: str, *, scores_first: bool) -> Variable | None:
        """What a `plot` names: exactly, else in another letter case."""
        kinds = [(list(self.sample.columns), self.column), (self.functions, self.score)]
        for fold in str, str.casefold:
            for names, variable in kinds[::-1] if scores_first else kinds:
                if match := next((name for name in names if fold(name) == fold(typed)), None):
                    return variable(match)
        return None

    @property
    def candidates(self) -> list[str]:
        return self._listed("data.candidates") or list(self.sample.columns)

    @property
    def predictors(self) -> list[str]:
        return self._listed("data.predictors")

    def _listed(self, result: str) -> list[str]:
        names = self.findings.value(result)
        return [name for name in names if name in self.sample.columns] if isinstance(names, list) else []

    def _is_indicator(self, name: str) -> bool:
        return "=" in name and bool(np.isin(self.sample.columns[name].round(9), (0, 1)).all())

    def leading(self, names: Sequence[str], most: int) -> tuple[list[Variable], str]:
        """Up to `most` of these columns, in their own order, and a phrase for them.

        Those with the largest F are taken. Indicators, which plot as two stacks, only make up for a lack of others.
        """
        anova = self.findings.table("anova")
        strength = dict(zip(anova.rows, np.nan_to_num(floats(anova.column("f"))), strict=True)) if anova else {}
        measured = [name for name in names if not self._is_indicator(name)]
        pool = measured if len(measured) >= 2 else names
        best = set(sorted(pool, key=lambda name: -strength.get(name, 0))[:most])
        chosen = [self.column(name) for name in pool if name in best]
        noun = "components" if self.findings.spec.pca else "predictors" if self.groups else "variables"
        noun = noun if len(pool) == len(names) else f"numeric {noun}"
        count = spelled(len(chosen))
        if len(chosen) == len(pool):
            return chosen, chosen[0].label if len(chosen) == 1 else f"the {count} {noun}"
        if strength:
            return chosen, f"the {count} {noun} (of {spelled(len(pool))}) with the largest univariate F"
        return chosen, f"the first {count} of the {spelled(len(pool))} {noun}"

    def thinned(self, most: int, names: Sequence[str]) -> SampleView:
        """These columns for about `most` rows, spread evenly through each group; small groups stay visible."""
        sample = self.sample
        if len(sample.group) <= most:
            return self
        members = [np.flatnonzero(sample.group == group) for group in np.unique(sample.group)]
        share, least = most / len(sample.group), max(1, min(_LEAST_ROWS, most // len(members)))
        counts = [min(len(own), max(least, round(share * len(own)))) for own in members]
        picks = [own[np.arange(count) * len(own) // count] for own, count in zip(members, counts, strict=True)]
        rows = np.sort(np.concatenate(picks))
        columns = {name: sample.columns[name][rows] for name in names}
        ids = [sample.ids[row] for row in rows]
        fewer = Sample(sample.total, ids, sample.group[rows], sample.weight[rows], columns, sample.scores[rows])
        return SampleView(self.findings, fewer)

    @property
    def sample_note(self) -> str:
        shown, total = len(self.sample.group), self.sample.total
        return f"Drawn from a random sample of {shown:,} of the {total:,} rows." if shown < total else ""

    @property
    def size_note(self) -> str:
        weight = self.sample.weight
        return "Larger symbols stand for more cases." if weight.max() > weight.min() else ""


def floats(entries: object) -> Floats:
    """Table entries as floats, with NaN for those that are undefined."""
    return np.array(entries, dtype=float)


def group_names(f: Findings) -> list[str]:
    """Labels for where no legend title explains them: codes such as 0 and 1 become `survived = 0`."""
    groups = list(f.results.groups) if len(f.results.groups) > 1 else []
    title = f.group_column
    if len(title) > _LONGEST_PREFIX or any(character.isalpha() for character in "".join(groups)):
        return groups
    return [f"{title} = {label}" for label in groups]


def evaluation_phrases(f: Findings) -> dict[str, str]:
    """The names that accuracy is reported under, the most honest first, each with a phrase for a caption."""
    phrases = {one.name: plain(source_of(one)) for one in f.evaluations if one.kind != "training"}
    return phrases | {"training": "on the training data, which flatters the rule"}


def missing_note(*variables: Variable) -> str:
    """A column that only a `plot` names can have gaps in rows that were used."""
    lacking = int(np.isnan([variable.values for variable in variables]).any(axis=0).sum())
    return f"Not shown: {counted(lacking, 'row')} with a missing value." if lacking else ""
