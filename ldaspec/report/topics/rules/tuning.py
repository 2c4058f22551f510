"""What was tuned: the choice, the curve behind it, and how it varied between the folds."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.citations import Work
from ldaspec.immutable import immutable
from ldaspec.methods.method import Method
from ldaspec.report.charts.tuning import TuningCurve, tuning_curves
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.findings import Findings, Row
from ldaspec.report.text.markup import capitalized, plain, see_figure
from ldaspec.report.text.numbers import percent, setting
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.registry import FIGURES, PASSAGES, RULE_METHODS, cite
from ldaspec.wording import listed, spelled, verb

_VARMA = Work("Varma & Simon", "Varma, S., & Simon, R.", 2006,
    "Bias in error estimation when using cross-validation for model selection",
    "BMC Bioinformatics, 7", "Article 91")  # fmt: skip
_NOUNS = {"components": "number of components", "k": "number of neighbours"}
_MOST_CURVES = 6


@immutable
class _Tuned:
    """One search: the `chosen` value of each option, and a row for each setting that was scored."""

    method: str
    chosen: dict[str, float]
    rows: list[Row]

    @property
    def at_chosen(self) -> Row | None:
        matching = (row for row in self.rows if all(row.cells[name] == value for name, value in self.chosen.items()))
        return next(matching, None)


def _searches(f: Findings) -> Iterator[_Tuned]:
    for method in f.spec.methods:
        values = f.values(method.name)
        if values.components and (method.name == f.main or values.components != f.value("tuning.components")):
            scores = f.rows("tuning.scores") if method.name == f.main else []
            rows = [Row(row.label, {"components": int(row.label), **row.cells}) for row in scores]
            yield _Tuned(method.name, {"components": values.components}, rows)
        if chosen := _chosen(f, method):
            yield _Tuned(method.name, chosen, f.rows(f"{method.name}.tuning"))


def _chosen(f: Findings, method: Method) -> dict[str, float]:
    return {name: value for name in method.open_options if (value := f.value(f"{method.name}.{name}")) is not None}


def as_tuned(f: Findings, method: Method) -> Method:
    """With the values that tuning chose for its open options."""
    return replace(method, **_chosen(f, method))  # type: ignore[arg-type]


def _in_folds(f: Findings, method: str, option: str) -> dict[float, float]:
    rows = (row for row in f.rows("tuning.choices") if row.label == method and row.text("option") == option)
    return {row.value: row.folds for row in rows}


def _plainly(value: float) -> str:
    return np.format_float_positional(value, trim="-")


def _noun(option: str) -> str:
    return _NOUNS.get(option, option)


@PASSAGES.add("tuning", runs=["fit"])
def tuning_passage(f: Findings) -> str:
    searches = list(_searches(f))
    said = [_choice(f, one, see_figure("tuning") if one is searches[0] else "") for one in searches[:_MOST_CURVES]]
    honest = "The accuracy that is reported allows for this, since every fold was tuned without its held-out cases."
    return sentences(*said, honest * bool(f.table("tuning.choices")))


def _choice(f: Findings, tuned: _Tuned, shown: str) -> str:
    values, spreads = [], []
    for option, value in tuned.chosen.items():
        tried = [getattr(row, option) for row in tuned.rows]
        span = f" (of {_plainly(min(tried))} to {_plainly(max(tried))})" if len(set(tried)) > 1 else ""
        values.append(f"the {_noun(option)} to {_plainly(value)}{span}")
        if folds := _in_folds(f, tuned.method, option):
            low, high = map(_plainly, (min(folds), max(folds)))
            spread = f"{low} every time" if low == high else f"from {low} to {high}"
            spreads.append(spread + (f" for the {_noun(option)}" if len(tuned.chosen) > 1 else ""))
    count = round(sum(_in_folds(f, tuned.method, next(iter(tuned.chosen))).values()))
    inner = ""
    if chosen := tuned.at_chosen:
        best = max(row.accuracy for row in tuned.rows)
        against = f", against the best setting’s {percent(best)}" if best > chosen.accuracy + 5e-4 else ""
        inner = f" Its inner accuracy was {percent(chosen.accuracy)}{against}."
    folds_chose = f" The {spelled(count)} folds of the validation chose {', and '.join(spreads)}." if count > 1 else ""
    opening = capitalized(f.which_method(tuned.method, "for {}, ") + "tuning set")
    return f"{opening} {listed(values)}{shown}.{inner}{folds_chose}"


@FIGURES.add("tuning", runs=["fit"])
def tuning_figure(f: Findings) -> Picture | None:
    drawable = [(tuned, chosen) for tuned in _searches(f) if len(tuned.rows) > 1 and (chosen := tuned.at_chosen)]
    curves = [_curve(f, tuned, chosen) for tuned, chosen in drawable[:_MOST_CURVES]]
    balanced = ", with the groups weighted by their priors" * (f.spec.priors.kind != "proportional")
    caption = sentences(
        f"Accuracy of each setting in the inner cross-validation of the final rule{balanced}.",
        "The ring marks the choice. Since the choice was made on these figures, they can flatter it.",
        "The bars count the folds of the validation that chose each value." * any(curve.folds for curve in curves),
    )
    alt = "Line chart of inner cross-validated accuracy against each setting that was tried."
    return Picture(caption, alt, partial(tuning_curves, curves)) if curves else None


def _curve(f: Findings, tuned: _Tuned, chosen: Row) -> TuningCurve:
    """Along the last option, with a line for each value of any other."""
    *others, option = tuned.chosen
    folds = _in_folds(f, tuned.method, option)
    values = sorted({*(getattr(row, option) for row in tuned.rows), *folds})
    lines: dict[str, Floats] = {}
    for row in tuned.rows:
        name = ", ".join(f"{capitalized(other)} {setting(getattr(row, other))}" for other in others)
        lines.setdefault(name, np.full(len(values), np.nan))[values.index(getattr(row, option))] = row.accuracy
    title = plain(capitalized(_noun(option)) + f.which_method(tuned.method, ", for {}"))
    return TuningCurve(title, values, lines, (tuned.chosen[option], chosen.accuracy), folds)


@RULE_METHODS.add("tuning", needs="tuning.folds")
def tuning_methods(f: Findings) -> str:
    options = list(dict.fromkeys(f"the {_noun(option)}" for one in _searches(f) for option in one.chosen))
    inner = f.values("tuning")
    repeats = {1: "", 2: ", dealt twice"}.get(round(inner.repeats), f", dealt {spelled(round(inner.repeats))} times")
    together = ", with each subject’s rows kept together" * bool(f.spec.subject)
    nested = f", nested within each fold of the validation {cite(_VARMA)}" * bool(f.table("tuning.choices"))
    by: dict[str, list[str]] = {}
    for method in (one for one in f.spec.methods if f.values(one.name).components and not one.gaussian):
        by.setdefault("LDA" if method.judging_pooling == 1 else "RDA", []).append(f.method_name(method.name))
    return sentences(
        f"{capitalized(listed(options))} {verb(len(options), 'was', 'were')} chosen by an inner cross-validation",
        f"({spelled(round(inner.folds))} {verb(inner.folds, 'fold', 'folds')}{repeats}{together}){nested}.",
        f"It sought the lowest {'expected cost' if f.spec.costs else 'error rate'}"
        + (
            ", with the fewest components that came within half a standard error of it."
            if f.spec.tunes_components
            else "."
        ),
        *(f"For {listed(methods)}, the components were judged by {judge}." for judge, methods in by.items()),
    )
