"""`collinearity`, and the notices about predictors that were dropped or are in doubt."""

from collections.abc import Mapping, Sequence

import numpy as np

from ldaspec.fitting.fit import Fit, FullRank, Prepared
from ldaspec.results.notices import notice
from ldaspec.results.recorder import Recorder
from ldaspec.stats.rank import tolerances
from ldaspec.wording import listed, quoted, verb

_NEARLY_COLLINEAR = 0.001


def record_collinearity(fit: Fit, record: Recorder) -> None:
    for method in fit.view.setup.methods or (None,):
        prepared = fit.prepared(method)
        if constant := prepared.candidates.constant:
            record.note(_constant_column(constant))
        if isinstance(prepared.linear, FullRank) and prepared.linear.rank.collinear:
            _note_collinear(prepared, prepared.linear, bool(method and method.needs_full_rank), record)
    if fit.prepared().linear_model:
        model, summary = fit.prepared().linear_fit()
        tolerance = tolerances(summary)
        record.table("collinearity", model.features.names, np.column_stack([tolerance, 1 / tolerance]))
        if close := [model.features.names[column] for column in np.flatnonzero(tolerance < _NEARLY_COLLINEAR)]:
            record.note(_near_collinear(close, components=not set(close) <= set(fit.view.setup.columns.names)))


def _note_collinear(prepared: Prepared, linear: FullRank, dropped: bool, record: Recorder) -> None:
    names, transform = prepared.features.names, prepared.view.setup.transform
    determined = {names[column]: [names[part] for part in parts] for column, parts in linear.rank.collinear.items()}
    mixing = [step.kind for step in transform.steps if step.mixes_columns]
    cause = "savgol" if "savgol" in mixing else mixing[-1] if mixing and len(determined) == 1 else None
    record.note(_collinear(determined, dropped, cause).warning_if(not cause))


@notice("constant_column")
def _constant_column(columns: Sequence[str]) -> str:
    return (
        f"{quoted(columns, most=12)} {verb(len(columns), 'has', 'have')} the same value in every row, and so took no "
        "part. List such columns in `except` to say so in the spec."
    )


@notice("collinear")
def _collinear(determined: Mapping[str, Sequence[str]], dropped: bool, transform: str | None) -> str:
    clauses = [f"`{name}` follows exactly from {quoted(by, most=6) or 'the others'}" for name, by in determined.items()]
    it = verb(len(clauses), "it", "them")
    effect = f"The rule leaves {it} out" if dropped else f"The tests and Mahalanobis distances leave {it} out"
    if transform == "savgol":
        cause = f"`savgol` fits one parabola to several columns, so {listed(clauses, most=2)}"
        return f"{cause}. {effect}, which loses nothing."
    if transform:
        return f"After `{transform}` a row's values sum to 0, so {clauses[0]}. {effect}, which loses nothing."
    return f"{listed(clauses, most=8)}. {effect}, which loses nothing. Use `except` to choose which predictor goes."


@notice("near_collinear")
def _near_collinear(columns: Sequence[str], components: bool) -> str:
    fix = "ask for fewer components" if components else "leave one out with `except`"
    return (
        f"The other predictors explain over 99.9% of the variation within groups in {quoted(columns, most=12)}. "
        "The classification stands, but their separate coefficients are unstable and should not be "
        f"interpreted. To interpret them, {fix}."
    )
