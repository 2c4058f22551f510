"""The main method's decision at the points of a plane, for pictures of its regions."""

from functools import cache

import numpy as np

from ldaspec.analyses.result_set import Sample
from ldaspec.analyses.study import Study
from ldaspec.arrays import Floats, Ints
from ldaspec.errors import Undefined, mistake
from ldaspec.fitting.classifier import Classifier
from ldaspec.fitting.fit import Prepared
from ldaspec.fitting.prepare.candidates import Candidates
from ldaspec.language.spec import Plot
from ldaspec.wording import did_you_mean, quoted

_CELLS_AT_ONCE = 2_000_000


class Regions:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.functions = study.rule.functions if study.rule else None
        self.plane = cache(self._plane)

    def __call__(self, x_name: str, y_name: str, x: Floats, y: Floats) -> Ints:
        classifier, through, directions = self.plane(x_name, y_name)
        points = np.column_stack([np.ravel(x), np.ravel(y)])
        parts = []
        for part in np.array_split(points, 1 + len(points) * len(through) // _CELLS_AT_ONCE):
            evidence = classifier.model.rule.evidence(through + part @ directions)
            parts.append(classifier.decision.decide(evidence.log_likelihood, np.zeros(len(part), dtype=bool)).predicted)
        return np.concatenate(parts).reshape(np.shape(x))

    def _plane(self, *axes: str) -> tuple[Classifier, Floats, Floats]:
        """A classifier, with the point and the two directions in its features that span the plane."""
        study, functions = self.study, self.functions
        main, view = study.classifiers[0], study.main.view
        if functions and study.canonical and set(axes) <= set(functions.names):
            coefficients = functions.coefficients[:, [functions.names.index(axis) for axis in axes]]
            own = main.model.features.summarize(view.summary)
            if main.model.features.names == functions.features.names:
                return main, own.mean, study.canonical.rule.covariance.times(coefficients).T
            scores = functions.features.summarize(view.summary).within @ coefficients
            return main, own.mean, scores.T @ own.within / own.df
        offered = study.main.candidates.features
        pair = offered.take(np.flatnonzero([name in axes for name in offered.names]))
        classifier = Prepared.of(view, Candidates(pair, pair, ()), select=False).classifier(main.method)
        features = classifier.model.features
        directions = np.array([[float(name == axis) for name in features.names] for axis in axes])
        return classifier, -features.summarize(view.summary).origin, directions

    def check(self, plot: Plot, sample: Sample) -> None:
        """What only the fit can tell: how many functions there are, and which predictors are left."""
        functions = self.functions.names if self.functions else []
        columns = self.study.main.candidates.features.names if plot.kind == "regions" else list(sample.columns)
        known = functions if plot.kind == "scores" else [*functions, *columns]
        names = []
        for axis in plot.axes:
            matches = [name for name in known if name == axis.text] or [
                name for name in known if name.casefold() == axis.text.casefold()
            ]
            if not matches:
                raise mistake(
                    f"there is no `{axis.text}` for `{plot.kind}` to plot",
                    axis.span,
                    label=did_you_mean(axis.text, known),
                    help=f"these data give {quoted(known, most=8) or 'no function'}",
                )
            names.append(matches[0])
        if plot.kind != "regions":
            return
        if len(set(names)) < 2 or len(set(names) & set(functions)) == 1:
            raise mistake("`regions` needs two different predictors, or two different functions", plot.span)
        try:
            self.plane(*names)
        except Undefined as why:
            raise mistake(f"the regions can't be drawn: {why.reason}", plot.span, help=why.fix) from why
