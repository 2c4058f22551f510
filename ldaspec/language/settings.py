"""Turns one checked statement into its part of a `Spec`. Each raises if the statement's own values conflict."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ldaspec import limits
from ldaspec.errors import mistake
from ldaspec.language import spec
from ldaspec.language.signatures import READING, STATEMENTS
from ldaspec.language.spec import File, Word
from ldaspec.syntax.hints import rewritten
from ldaspec.syntax.kinds import function_name
from ldaspec.syntax.signatures import Bound
from ldaspec.syntax.tree import Node

_READING = tuple(option.name for option in READING)
_LEVELS = {"exact": 0.999, "chi2": 0.999, "f": 0.95, "adaptive": 0.975}


def _each_once(words: Iterable[Word]) -> None:
    seen: set[str] = set()
    for word in words:
        if word.text in seen:
            raise mistake(f"`{word.text}` is listed twice", word.span, label="remove one of them")
        seen.add(word.text)


def _none_stands_alone(bound: Bound, parameter: str) -> None:
    if other := next((name for name in bound.values if name != parameter), None):
        raise mistake(f"`{bound.name} none` takes no options", bound.spans[other], label="remove this")


def _name_option(bound: Bound) -> dict[str, Any]:
    return {"name": bound["name"].text} if "name" in bound else {}


def source(bound: Bound, parameter: str = "file") -> spec.Source:
    options = bound.given(*_READING)
    if options.get("separator") in ("tab", "\\t"):
        options["separator"] = "\t"
    if "thousands" in options and options["thousands"] == options.get("decimal"):
        raise mistake("`thousands` and `decimal` can't be the same mark", bound.spans["thousands"])
    return spec.Source(bound[parameter], **options, span=bound.span)


def note(bound: Bound) -> spec.Note:
    return spec.Note(**bound.values, span=bound.span)


def group(bound: Bound) -> spec.Group:
    options = dict(bound.values)
    order = options.get("order", ())
    if order == ("appearance",):
        options["order"], order = "appearance", ()
    _each_once(order)
    unknown = {label.text for label in bound.get("unknown", ())}
    for label in (*order, *bound.given("positive").values()):
        if label.text in unknown:
            raise mistake(f"`{label.text}` can't be both a group and `unknown`", label.span)
    return spec.Group(**options, span=bound.span)


def predictors(bound: Bound) -> spec.Predictors:
    listed = bound.get("columns", ("all",))
    columns = tuple(column for column in listed if column != "all")
    _each_once(column for column in columns if isinstance(column, Word))
    everything = len(columns) < len(listed)
    return spec.Predictors(everything, columns, bound.get("except", ()), bound.get("categorical", ()), span=bound.span)


def transforms(bound: Bound) -> tuple[spec.Transform, ...]:
    for step in bound["steps"][:-1]:
        if step.name == "pca":
            help = "move it to the end: components are centred, so no other transform suits them"
            raise mistake("`pca` must be the last transform", step.span, help=help)
    return tuple(spec.Transform(step.name, **step.values, span=step.span) for step in bound["steps"])


def methods(bound: Bound) -> tuple[spec.Method, ...]:
    return tuple(map(_method, bound["methods"]))


def _method(form: Bound) -> spec.Method:
    options = form.given("predictors", "shrinkage", "pooling", "dimensions", "estimator", "cutoff")
    if form.name == "rda":
        options.setdefault("shrinkage", 0.1)
    if "k" in form:
        options["neighbours"] = form["k"]
    kind: Any = form.name
    return spec.Method(kind, form["name"].text if "name" in form else kind, **options, span=form.span)


def priors(bound: Bound) -> spec.Priors:
    if "kind" not in bound:
        _each_once(label for label, _ in bound.pairs)
        return spec.Priors("given", bound.pairs, span=bound.span)
    if bound.pairs:
        message = f"priors are either `{bound['kind']}` or given for every group"
        raise mistake(message, bound.spans["kind"], help=STATEMENTS["priors"].for_example)
    return spec.Priors(bound["kind"], span=bound.span)


def cost(bound: Bound) -> spec.Cost:
    if bound["actual"] == bound["predicted"]:
        label = "this is the same group as `actual`"
        raise mistake("a correct classification has no cost", bound["predicted"].span, label=label)
    return spec.Cost(**bound.values, span=bound.span)


def assign(bound: Bound) -> spec.Assign:
    return spec.Assign(**bound.values, span=bound.span)


def select(bound: Bound) -> spec.Select | None:
    direction = bound["direction"]
    if direction == "none":
        _none_stands_alone(bound, "direction")
        return None
    given = {name: _threshold(value) for name, value in bound.given("enter", "stay").items()}
    idle, used = ("stay", "enter") if direction == "forward" else ("enter", "stay")
    if direction != "stepwise" and list(given) == [idle]:
        message = f"`select {direction}` has no use for `{idle}`"
        raise mistake(message, bound.spans[idle], label=f"did you mean `{used}`?")
    enter = given.get("enter") or given.get("stay") or spec.Threshold()
    stay = given.get("stay", enter)
    stricter = stay.value < enter.value if stay.scale == "p" else stay.value > enter.value
    if direction == "stepwise" and (stay.scale != enter.scale or stricter):
        fault = "is stricter than" if stay.scale == enter.scale else "isn't on the same scale as"
        help = rewritten(bound.spans["stay"], "stay =" + bound.spans["enter"].text.partition("=")[2])
        label = "a predictor could enter and leave for ever"
        raise mistake(f"`stay` {fault} `enter`", bound.spans["stay"], label=label, help=help)
    return spec.Select(direction, enter, stay, bound.get("keep", ()), span=bound.span)


def _threshold(value: Bound | float) -> spec.Threshold:
    return spec.Threshold("f", value["value"]) if isinstance(value, Bound) else spec.Threshold("p", value)


def flip(bound: Bound) -> tuple[Word, ...]:
    _each_once(bound["flip"])
    return bound["flip"]


def distances(bound: Bound, default: spec.Distances) -> spec.Distances:
    measures = tuple(dict.fromkeys(bound.get("measures", default.measures)))
    if "none" in measures:
        if len(measures) > 1:
            raise mistake("`none` can't go with a measure", bound.spans["measures"])
        # `between` still says what `mantel` compares.
        measures = ()
    return replace(default, measures=measures, **bound.given("between", "linkage"), span=bound.span)


def mantel(bound: Bound) -> spec.Mantel:
    if bound["first"] == bound["second"]:
        raise mistake("`mantel` needs two different matrices", bound.spans["second"], label="the same as the first")
    return spec.Mantel(**bound.values, span=bound.span)


def outliers(bound: Bound, default: spec.Outliers) -> spec.Outliers:
    rule = bound.get("rule")
    options = bound.given("estimator", "action") | {"centre": bound.get("from", default.centre)}
    if rule == "none":
        _none_stands_alone(bound, "rule")
        options["rule"] = "none"
    elif isinstance(rule, Bound):
        options |= {"rule": rule.name, "level": rule.get("level", _LEVELS[rule.name])}
        if rule.name == "adaptive":
            options.setdefault("estimator", "mcd")
    elif rule is not None:
        options |= {"rule": "fixed", "level": rule}
    return replace(default, **options, span=bound.span)


def scheme(bound: Bound, default: spec.Scheme) -> spec.Scheme | None:
    form = bound.get("scheme")
    if form == "none":
        _none_stands_alone(bound, "scheme")
        return None
    options = bound.given("permutations") | _name_option(bound)
    if form is not None:
        options |= form.given("folds", "repeats", "column") | {"kind": form.name}
        if "rows" in form:
            options["condition" if isinstance(form["rows"], Node) else "share"] = form["rows"]
    result = replace(default, **options, span=bound.span)
    if result.folds * result.repeats > limits.FOLDS:
        raise mistake(f"this makes {result.folds * result.repeats:,} folds: the limit is {limits.FOLDS:,}", form.span)
    return result


def validation(bound: Bound) -> spec.Validate:
    return spec.Validate(source(bound), **_name_option(bound), span=bound.span)


def prediction(bound: Bound) -> spec.Predict:
    cases = bound["cases"]
    if isinstance(cases, File):
        return spec.Predict(source(bound, "cases"), to=bound.get("to"), span=bound.span)
    if option := next(iter(bound.given(*_READING)), None):
        raise mistake(f"`{option}` is for reading a file, and this is a single case", bound.spans[option])
    _each_once(column for column, _ in cases.pairs)
    return spec.Predict(case=cases.pairs, to=bound.get("to"), span=bound.span)


def plot(bound: Bound) -> spec.Plot:
    form = bound["figure"]
    axes = tuple(form[axis] for axis in ("x", "y") if axis in form)
    functions = [function_name(axis.text) for axis in axes]
    if form.name == "regions" and any(functions):
        if not all(functions):
            raise mistake("`regions` takes two predictors or two functions, not one of each", form.span)
        axes = tuple(replace(axis, text=axis.text.upper()) for axis in axes)
    _each_once(axes)
    options = bound.given("ellipse", "caption")
    if options.get("ellipse") == "none":
        options["ellipse"] = None
    return spec.Plot(form.name, axes, **options, span=bound.span)


def default_report_files(path: Path | None) -> tuple[File, ...]:
    """HTML and PDF, named after the spec and beside it."""
    paths = [path.with_suffix(suffix) for suffix in (".html", ".pdf")] if path else []
    return tuple(File(report, report.name) for report in paths)


def reports(bound: Bound, path: Path | None) -> tuple[spec.Report, ...]:
    options = bound.given("template", "sections", "paper", "digits", "figures")
    if "sections" in options:
        options["sections"] = tuple(dict.fromkeys(options["sections"]))
    files = bound.get("files") or default_report_files(path)
    return tuple(spec.Report(file, **options, span=bound.span) for file in files)
