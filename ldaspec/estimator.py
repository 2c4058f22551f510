"""A spec as a scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

from ldaspec.api import parse, run
from ldaspec.arrays import Floats
from ldaspec.data.cells.fields import Names
from ldaspec.data.cells.labels import clean, likeness, spell
from ldaspec.data.readers.memory import snapshot_of
from ldaspec.errors import LdaspecError, mistake
from ldaspec.language.load import draft_of_text
from ldaspec.language.spec import Spec
from ldaspec.syntax.kinds import COLUMNS
from ldaspec.syntax.spelling import format_name
from ldaspec.syntax.values import Word
from ldaspec.wording import counted

# The caller cross-validates, and may draw rows more than once. A gap is an error, as elsewhere in scikit-learn.
_DEFAULTS = {"cv": "none", "missing": "error", "allow": "repeated_rows"}


class UnfitInput(LdaspecError, ValueError):
    """A mistake, which is also the `ValueError` that scikit-learn's tools expect."""


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except LdaspecError as error:
        raise UnfitInput(*error.diagnostics) from None


class Classifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier by the main method of `spec`, which is the text of a spec without `data` or `group`.

    The columns of an array are named `x0`, `x1` and so on. After `fit`, `results_` has the run's `Results`.
    """

    def __init__(self, spec: str = "") -> None:
        self.spec = spec

    def fit(self, X: Any, y: ArrayLike) -> Self:
        validate_data(self, y=y, skip_check_array=True)
        with _as_value_errors():
            frame, y = self._frame(X, fitting=True), column_or_1d(y, warn=True)
            check_array(y, ensure_2d=False, dtype=None, input_name="y")
            check_consistent_length(frame, y)
            check_classification_targets(y)
            classes, codes = np.unique(y, return_inverse=True)
            if len(classes) < 2:
                raise mistake("`y` has only one class, and a classifier needs two or more")
            labels = _labels_of(classes)
            spec = self._completed(frame, labels)
            assert spec.group
            groups = pd.Categorical.from_codes(codes, labels)
            self.results_ = run(spec, frame.assign(**{spec.group.column.text: groups}))
        self.classes_, self._labels, self._columns = classes, labels, list(frame.columns)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """By the spec's priors, costs or threshold, so not always the class with the largest probability."""
        predicted = self._cases(X)["predicted"]
        return self.classes_[pd.Index(self._labels).get_indexer(predicted)]

    def predict_proba(self, X: Any) -> Floats:
        """The posteriors, in the order of `classes_`. A class that the spec left out of the fit has 0."""
        cases = self._cases(X)
        return cases.reindex(columns=[f"posterior_{label}" for label in self._labels]).fillna(0).to_numpy(float)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = isinstance(self.spec, str) and draft_of_text(self.spec).spec.missing == "available"
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """A pickled estimator is made to be passed on, so the training rows stay behind."""
        state = dict(super().__getstate__())
        return state | {"results_": self.results_.without_rows()} if "results_" in state else state

    def _frame(self, X: Any, fitting: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame) or hasattr(X, "__arrow_c_stream__"):
            X = table.to_pandas() if isinstance(table := snapshot_of(X), pa.Table) else table
        if isinstance(X, pd.DataFrame) and X.shape[1] and all(isinstance(name, str) for name in X.columns):
            validate_data(self, X, skip_check_array=True, reset=fitting)
            return X if fitting else X.set_axis(self._columns, axis=1)
        X = validate_data(self, X, reset=fitting, dtype=np.float64, ensure_all_finite=self._wants_finite(fitting))
        return pd.DataFrame(X, columns=[f"x{at}" for at in range(X.shape[1])] if fitting else self._columns, copy=False)

    def _wants_finite(self, fitting: bool) -> bool | str:
        spec = self._stated() if fitting else self.results_.spec
        return "allow-nan" if "missing" in spec.places and spec.missing != "error" else True

    def _stated(self) -> Spec:
        """What the text says, as far as it can be read without the statements that `fit` adds."""
        if not isinstance(self.spec, str):
            raise TypeError(f"spec must be the text of a spec, not {type(self.spec).__name__}")
        return draft_of_text(self.spec).spec

    def _completed(self, frame: pd.DataFrame, labels: list[str]) -> Spec:
        stated, taken = self._stated(), Names(map(clean, frame.columns))
        if stated.use:
            raise mistake("an estimator fits its own rule", stated.use.span, help="open this one with `ldaspec.load`")
        if stated.group and stated.group.crossed:
            raise mistake("an estimator has one column of classes, which is `y`", stated.group.span, help="name one")
        if stated.group and taken.matches(stated.group.column.text):
            reason = f"`{stated.group.column.text}` is the name for `y`, so it can't be a column of `X` too"
            raise mistake(reason, stated.group.column.span, help="drop it from `X`")
        column = "group"
        while taken.matches(column):
            column += "_"
        defaults = {**_DEFAULTS, "group": f"{column}, minimum = 1", "predictors": _every_column(frame, stated)}
        added = [f"{word} {value}" for word, value in defaults.items() if word not in stated.places or word == "allow"]
        spec = parse("\n".join([self.spec, *added]))
        assert spec.group
        if spec.group.order is None and not {"where", "split"} & stated.places.keys():
            # A stated label is a group whatever it looks like, as the class −1 may.
            unknown = {word.text for word in spec.group.unknown}
            order = tuple(Word(label) for label in labels if label not in unknown)
            spec = replace(spec, group=replace(spec.group, order=order))
        return spec

    def _cases(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        with _as_value_errors():
            cases = self.results_.predict(self._frame(X, fitting=False))
            if len(rows := np.flatnonzero(cases["predicted"].isna())):
                raise mistake(
                    f"{counted(len(rows), 'row')} of `X` can't be classified, the first at position {rows[0]}",
                    help="fill in any gap, or write `missing available`; a category must be one that `fit` has seen",
                )
        return cases


def _labels_of(classes: NDArray[Any]) -> list[str]:
    """As a spec spells them; or numbered, where it couldn't tell them apart."""
    labels = [spell(value) for value in classes.tolist()]
    distinct = all(labels) and len(set(map(likeness, labels))) == len(labels)
    return labels if distinct else [f"class {place}" for place in range(len(labels))]


def _every_column(frame: pd.DataFrame, stated: Spec) -> str:
    """The `predictors` that leave out only the columns with other roles. `all` would judge which are measurements."""
    roles = [stated.id, stated.subject, stated.weights, stated.split, *(scheme.column for scheme in stated.schemes)]
    taken = Names(word.text for word in roles if word)
    kinds = {format_name(clean(name)): dtype.kind for name, dtype in frame.dtypes.items() if not taken.matches(name)}
    categorical = [name for name, kind in kinds.items() if kind in "OSU"]
    covariates = [f"except = [{COLUMNS.spelt(stated.covariates)}]"] if stated.covariates else []
    return ", ".join([*kinds, *covariates, *([f"categorical = [{', '.join(categorical)}]"] if categorical else [])])
