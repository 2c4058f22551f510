"""The main method's decision over a plane, for pictures of its regions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.errors import Undefined, mistake
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.fit import Prepared
from ldaspec.fitting.functions import Functions
from ldaspec.fitting.model import Model
from ldaspec.fitting.prepare.candidates import Candidates
from ldaspec.immutable import immutable
from ldaspec.language.statements.outputs import Plot
from ldaspec.rules.decision import Decision
from ldaspec.rules.linear import LinearRule
from ldaspec.rules.rule import Rule
from ldaspec.stats.inference.hypotheses import univariate
from ldaspec.wording import did_you_mean, quoted

_CELLS_AT_ONCE = 2_000_000


@immutable
class Plane:
    """A rule, with the point and the two directions in its features that span a plane."""

    rule: Rule
    decision: Decision
    through: Floats
    directions: Floats

    def groups_at(self, x: Floats, y: Floats) -> Ints:
        points, parts = np.column_stack([np.ravel(x), np.ravel(y)]), []
        for part in np.array_split(points, 1 + len(points) * len(self.through) // _CELLS_AT_ONCE):
            log_likelihood = self.rule.log_likelihood(self.through + part @ self.directions)
            parts.append(self.decision.decide(log_likelihood, np.zeros(len(part), bool)).predicted)
        return np.concatenate(parts).reshape(np.shape(x))


class Planes(Mapping[tuple[str, str], Plane]):
    """Planes by their two axes: those of the spec's plots, and a usual one that is fitted only if it is looked for."""

    def __init__(self, plotted: dict[tuple[str, str], Plane], usual: Callable[[], dict[tuple[str, str], Plane]]):
        self._plotted, self._usual = plotted, cache(usual)

    def __getitem__(self, axes: tuple[str, str]) -> Plane:
        return self._plotted.get(axes) or self._usual()[axes]

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return iter(self._plotted | self._usual())

    def __len__(self) -> int:
        return len(self._plotted | self._usual())

    def __reduce__(self) -> tuple[object, ...]:
        """The rows don't travel with it."""
        return dict, (dict(self),)


def planes_of(
    main: Prepared,
    classifier: FittedMethod,
    canonical: Model[LinearRule] | None,
    functions: Functions | None,
    plots: Sequence[Plot],
) -> Planes:
    summary, function_names = main.view.summary, functions.names if functions else []

    def plane(*axes: str) -> Plane:
        """Of two functions, the plane through the overall mean. Of two predictors, the rule on those two alone."""
        if functions and canonical and set(axes) <= set(function_names):
            coefficients = functions.coefficients[:, [function_names.index(axis) for axis in axes]]
            moments = classifier.model.features.summarize(summary)
            if classifier.model.features.names == functions.features.names:
                return Plane(
                    classifier.model.rule,
                    classifier.decision,
                    moments.mean,
                    canonical.rule.covariance.times(coefficients).T,
                )
            scores = functions.features.summarize(summary).within @ coefficients
            return Plane(
                classifier.model.rule, classifier.decision, moments.mean, scores.T @ moments.within / moments.df
            )
        offered, alone = main.candidates.features, classifier.model
        if set(alone.features.names) != set(axes):
            pair = offered.take(np.flatnonzero([name in axes for name in offered.names]))
            alone = Prepared.of(main.view, Candidates(pair, pair, ()), select=False).model(classifier.method)
        features = alone.features
        directions = np.array([[float(name == axis) for name in features.names] for axis in axes])
        return Plane(alone.rule, classifier.decision, -features.summarize(summary).origin, directions)

    planes = {}
    for plot in (plot for plot in plots if plot.kind == "regions"):
        x, y = axes_of(plot, function_names, main.candidates.features.names)
        if x == y or (x in function_names) != (y in function_names):
            raise mistake("`regions` needs two different predictors, or two different functions", plot.span)
        try:
            planes[x, y] = plane(x, y)
        except Undefined as why:
            raise mistake(f"the regions can't be drawn: {why.reason}", plot.span, help=why.fix) from why

    def usual() -> dict[tuple[str, str], Plane]:
        features = classifier.model.features
        if len(features) != 2 and len(function_names) > 1:
            return {("LD1", "LD2"): plane("LD1", "LD2")}
        if len(features) >= 2:
            features = features.take(features.numeric) if len(features.numeric) >= 2 else features
            best = np.argsort(-np.nan_to_num(univariate(features.summarize(summary))[1]), kind="stable")[:2]
            x, y = features.take(np.sort(best)).names
            with suppress(Undefined):
                return {(x, y): plane(x, y)}
        return {}

    return Planes(planes, usual)


def axes_of(plot: Plot, functions: Sequence[str], columns: Sequence[str]) -> list[str]:
    """A plot's axes, checked for what only the fit can tell: how many functions there are, and which columns."""
    known, names = functions if plot.kind == "scores" else [*functions, *columns], []
    for axis in plot.axes:
        alike = (name for name in known if name.casefold() == axis.text.casefold())
        if not (name := axis.text if axis.text in known else next(alike, "")):
            raise mistake(
                f"there is no `{axis.text}` for `{plot.kind}` to plot",
                axis.span,
                label=did_you_mean(axis.text, known),
                help=f"these data give {quoted(known, most=8) or 'no function'}",
            )
        names.append(name)
    return names
