"""A frozen rule: everything that it takes to classify new rows, with no training data at hand."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ldaspec import limits
from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.data.dataset import Layout
from ldaspec.engine.sources import Batch
from ldaspec.errors import mistake
from ldaspec.fitting.classifier import FittedMethod, Refit
from ldaspec.fitting.functions import Functions
from ldaspec.fitting.model import Scorer
from ldaspec.fitting.odd_predictor import odd_columns
from ldaspec.fitting.prepare.transforms import RowTransform
from ldaspec.immutable import immutable
from ldaspec.rules.decision import Outcome, first_best
from ldaspec.stats.matrices import take_rows
from ldaspec.stats.summary import Summary
from ldaspec.syntax.spelling import format_name, format_number


@immutable
class Baseline:
    """The training data on the main method's features, against which drift is measured.

    As a batch, it would itself seem to have moved by `offset`, and on the discriminant functions by `score_shift`.
    On PLS components, and on the principal ones of wide data, even a sound batch lies far from the fitted rows, so
    there drift goes by the `measured` columns.
    """

    counts: Floats
    means: Floats
    pooled_sd: Floats
    total_sd: Floats
    origin: Floats
    offset: Floats | None = None
    score_shift: Floats | None = None
    measured: "Baseline | None" = None

    @staticmethod
    def of(summary: Summary) -> "Baseline":
        return Baseline(summary.counts, summary.means, summary.pooled_sd, summary.total_sd, summary.origin)

    @property
    def mean(self) -> Floats:
        return np.average(self.means, axis=0, weights=self.counts)


@immutable
class Classified:
    """For each of some rows. `d2` and `typicality` are groups × rows, and NaN where there are none.

    `measured` counts the predictors that a row was classified on, and `accuracy` is that of the rule on those. `odd`
    is the column that is most out of line in an atypical row, and otherwise −1.
    """

    outcome: Outcome
    d2: Floats
    typicality: Floats
    measured: Floats
    accuracy: Floats
    odd: Ints


@immutable
class FrozenRule:
    """A run's classifiers, the main one first, with the way from a row of data to their features.

    `available` classifies incomplete rows on the predictors that they have. The Gaussian methods do that by their
    marginal rule. The others need `refit`, which a saved rule lacks.
    """

    layout: Layout
    transform: RowTransform
    classifiers: tuple[FittedMethod, ...]
    functions: Functions | None
    baseline: Baseline
    available: bool
    refit: Refit | None = None

    @property
    def needed(self) -> list[int]:
        """The columns of the layout that new data has to have."""
        return sorted({column for classifier in self.classifiers for column in self._inputs(classifier).tolist()})

    def _inputs(self, classifier: FittedMethod) -> Ints:
        return (
            np.union1d(classifier.inputs, self.transform.numeric) if self.transform.mixes_columns else classifier.inputs
        )

    def numbers(self, batch: Batch, wanted: Flags) -> Floats:
        """The batch after the row transforms."""
        x = self.transform.apply(batch, wanted)
        if max(x.max(initial=0), -x.min(initial=0)) <= limits.LARGEST_VALUE:  # which no NaN is
            return x
        huge = (np.abs(x) > limits.LARGEST_VALUE) & wanted[:, None]
        if huge.any():
            row, column = np.argwhere(huge)[0].tolist()
            name = self.transform.names[column]
            reason = f"`{name}` is {x[row, column]:g} in {batch.locate(row)}, which is too large to compute with"
            blank = f"blank {format_number(batch.x[row, column].item())}, columns = [{format_name(name)}]"
            raise mistake(reason, help=f"correct the value; if it means that there is none, write `{blank}`")
        return x

    def can_classify(self, classifier: FittedMethod, batch: Batch) -> Flags:
        """For new data, where a gap in another method's predictors is no obstacle."""
        if batch.complete.all():
            return batch.complete
        present = ~np.isnan(batch.x[:, self._inputs(classifier)])
        enough = np.all(present, axis=1)
        if self.available and (self.refit or (classifier.method.gaussian and len(classifier.inputs))):
            enough |= _has_some(classifier, batch)
        return enough

    def stranded(self, classifier: FittedMethod, batch: Batch) -> Flags:
        """The fragments that it would classify if it could `refit`."""
        return batch.kept & _has_some(classifier, batch) & ~self.can_classify(classifier, batch)

    def can_classify_training(self, batch: Batch) -> Flags:
        """By the main method. An incomplete row of the data is classified only under `missing available`."""
        return batch.kept & (self.can_classify(self.classifiers[0], batch) if self.available else batch.complete)

    def classify(
        self, classifier: FittedMethod, x: Floats, fitted_group: Ints | None = None, detailed: bool = True
    ) -> Classified:
        """For rows that it can classify. Without `detailed`, only the outcome is filled in."""
        shape = (len(self.layout.groups), len(x))
        log_likelihood, atypical = np.zeros(shape), np.zeros(len(x), dtype=bool)
        d2, typicality = np.full(shape, np.nan), np.full(shape, np.nan)
        measured, accuracy, odd = np.zeros(len(x)), np.full(len(x), np.nan), np.full(len(x), -1)
        for among, restricted in self._patterns(classifier, x):
            rows, scorer = (slice(None), Scorer(x)) if len(among) == len(x) else (among, Scorer(take_rows(x, among)))
            fitted = None if fitted_group is None else fitted_group[rows]
            if detailed:
                d2[:, rows] = scorer.d2(restricted.metric) if restricted.metric else np.nan
                typicality[:, rows] = restricted.typicality.tails(scorer, fitted)
            log_likelihood[:, rows] = evidence = scorer.log_likelihood(restricted.model)
            atypical[rows] = restricted.atypical(scorer, first_best(evidence), fitted)
            if detailed:
                measured[rows] = len(self.predictors_of(restricted))
                accuracy[rows] = restricted.track_record.accuracy if restricted.track_record else np.nan
                if len(far := among[atypical[rows]]):
                    odd[far] = odd_columns(restricted.typicality, self.transform, x[far])
        outcome = classifier.decision.decide(log_likelihood, atypical)
        return Classified(outcome, d2, typicality, measured, accuracy, odd)

    def _patterns(self, classifier: FittedMethod, x: Floats) -> Iterator[tuple[Ints, FittedMethod]]:
        """The rows that have the same predictors, with the classifier for just those."""
        if not self.available:
            yield from [(np.arange(len(x)), classifier)] if len(x) else ()
            return
        for rows, fragment in classifier.fragments_in(x):
            yield rows, classifier if fragment is None else classifier.restricted(fragment, self.refit)

    def predictors_of(self, classifier: FittedMethod) -> list[str]:
        """The columns that it takes from a case, in which a categorical one stands once."""
        return list(dict.fromkeys(self.layout.columns[column].source for column in self._inputs(classifier).tolist()))


def _has_some(classifier: FittedMethod, batch: Batch) -> Flags:
    return ~np.isnan(batch.x[:, classifier.usable_inputs]).all(axis=1) & ~batch.unseen_level


def with_stand_ins(layout: Layout, classifiers: Sequence[FittedMethod]) -> Layout:
    names = (name for fitted in classifiers if fitted.stand_ins for name in fitted.stand_ins.names)
    return replace(layout, stand_ins=tuple(dict.fromkeys(names)))
