"""A spec written out again, with its includes and overrides applied and every default spelt out."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ldaspec.language import spec as parts
from ldaspec.language.consistency import BESIDE_USE, NEED_GROUP
from ldaspec.language.spec import ColumnRange, Columns, File, Spec, Word
from ldaspec.syntax.spelling import format_expression, format_label, format_name, format_number, format_text


def resolved_text(spec: Spec) -> str:
    """Valid ldaspec that gives the same results. It leaves out where they are written, which changes none of them."""
    return "".join(f"{keyword} {arguments}\n" for keyword, arguments in resolved_statements(spec))


def resolved_statements(spec: Spec) -> list[tuple[str, str]]:
    """The keyword and the arguments of each statement of `resolved_text`."""
    statements = [*_front_matter(spec), *_data(spec), *_rule(spec), *_analyses(spec)]
    if spec.use:
        # What the spec doesn't say comes from the saved rule, not from the defaults.
        kept = {"title", "seed", *spec.places}.intersection(BESIDE_USE) | {"use", "validate", "predict"}
        return [statement for statement in statements if statement[0] in kept]
    return [statement for statement in statements if spec.group or statement[0] not in NEED_GROUP]


def _arguments(*positional: str, **options: Any) -> str:
    """Options that are None are left out, and numbers are spelt exactly."""
    named = (
        f"{name.removesuffix('_')} = {value if isinstance(value, str) else format_number(value)}"
        for name, value in options.items()
        if value is not None
    )
    return ", ".join([*filter(None, positional), *named])


def _call(function: str, *positional: str, **options: Any) -> str:
    arguments = _arguments(*positional, **options)
    return f"{function}({arguments})" if arguments else function


def _list(items: Iterable[str]) -> str | None:
    inside = ", ".join(items)
    return f"[{inside}]" if inside else None


def _maybe(spell: Callable[[Any], str], value: Any) -> str | None:
    return None if value is None else spell(value)


def _name(word: Word) -> str:
    return format_name(word.text)


def _label(word: Word) -> str:
    return format_label(word.text)


def _columns(columns: Columns) -> list[str]:
    return [f"{_name(one.first)}..{_name(one.last)}" if isinstance(one, ColumnRange) else _name(one) for one in columns]


def _datum(value: str | float) -> str:
    return format_text(value) if isinstance(value, str) else format_number(value)


def _file(file: File) -> str:
    return format_text(file.written)


def _source(source: parts.Source) -> str:
    return _arguments(
        _file(source.file),
        sheet=_maybe(_datum, source.sheet),
        missing=_list(map(_datum, source.missing)),
        separator="tab" if source.separator == "\t" else _maybe(format_text, source.separator),
        decimal=_maybe(format_text, source.decimal),
        thousands=_maybe(format_text, source.thousands),
        encoding=_maybe(format_text, source.encoding),
        skip=source.skip,
        sha256=source.sha256 and format_text(source.sha256.text),
    )


def _group(group: parts.Group) -> str:
    return _arguments(
        _name(group.column),
        order=group.order if isinstance(group.order, str) else _list(map(_label, group.order or ())),
        unknown=_list(map(_label, group.unknown)),
        positive=_maybe(_label, group.positive),
        similar=group.similar,
        minimum=group.minimum,
    )


def format_method(method: parts.Method) -> str:
    options: dict[str, dict[str, Any]] = {
        "lda": {
            "shrinkage": method.shrinkage or None,
            "dimensions": method.dimensions,
            "estimator": None if method.estimator == "classical" else method.estimator,
        },
        "rda": {"pooling": method.pooling, "shrinkage": method.shrinkage},
        "logistic": {"cutoff": method.cutoff},
    }
    return _call(
        method.kind,
        str(method.neighbours) if method.kind == "knn" else "",
        **options.get(method.kind, {}),
        name=None if method.name == method.kind else method.name,
        predictors=_list(_columns(method.predictors or ())),
    )


def format_scheme(scheme: parts.Scheme) -> str:
    if scheme.kind == "kfold":
        return _call("kfold", str(scheme.folds), repeats=scheme.repeats)
    argument = _maybe(format_expression, scheme.condition) or _maybe(format_number, scheme.share)
    return _call(scheme.kind, argument or _maybe(_name, scheme.column) or "")


def _threshold(threshold: parts.Threshold) -> str:
    value = format_number(threshold.value)
    return f"f({value})" if threshold.scale == "f" else value


def _outliers(outliers: parts.Outliers) -> str:
    if outliers.rule == "none":
        return "none"
    level = format_number(outliers.level)
    rule = {"fixed": level, "adaptive": "adaptive"}.get(outliers.rule, f"{outliers.rule}({level})")
    return _arguments(rule, from_=outliers.centre, estimator=outliers.estimator, action=outliers.action)


def _front_matter(spec: Spec) -> Iterator[tuple[str, str]]:
    yield "title", format_text(spec.title)
    if spec.author is not None:
        yield "author", format_text(spec.author)
    for note in spec.notes:
        yield "note", _arguments(format_text(note.text), section=note.section)


def _data(spec: Spec) -> Iterator[tuple[str, str]]:
    if spec.use:
        yield "use", _file(spec.use)
    if spec.data:
        yield "data", _source(spec.data)
    if spec.group:
        yield "group", _name(spec.group.column) if spec.use else _group(spec.group)
    for keyword, column in (("id", spec.id), ("subject", spec.subject), ("weights", spec.weights)):
        if column:
            yield keyword, _name(column)
    for derive in spec.derives:
        yield "derive", f"{_name(derive.name)} = {format_expression(derive.expression)}"
    chosen = spec.predictors
    others = {"except_": _list(_columns(chosen.excepted)), "categorical": _list(_columns(chosen.categorical))}
    yield "predictors", _arguments("all" if chosen.everything else "", *_columns(chosen.columns), **others)
    for labelled, text in spec.labels:
        yield "label", f"{_name(labelled)} = {format_text(text)}"
    for condition in spec.filters:
        yield "where", format_expression(condition)
    yield "missing", spec.missing
    if spec.transforms:
        yield "transform", ", ".join(_call(step.kind, str(step.components or "")) for step in spec.transforms)
    yield "standardize", "yes" if spec.standardize else "no"


def _rule(spec: Spec) -> Iterator[tuple[str, str]]:
    yield "method", ", ".join(map(format_method, spec.methods))
    given = ", ".join(f"{_label(label)} = {format_number(prior)}" for label, prior in spec.priors.given)
    yield "priors", given or spec.priors.kind
    for cost in spec.costs:
        yield (
            "cost",
            _arguments(format_number(cost.amount), actual=_label(cost.actual), predicted=_label(cost.predicted)),
        )
    yield "assign", _arguments(posterior=spec.assign.posterior, typicality=spec.assign.typicality)
    if select := spec.select:
        thresholds = {"enter": _threshold(select.enter), "stay": _threshold(select.stay)}
        yield "select", _arguments(select.direction, **thresholds, keep=_list(_columns(select.keep)))
    else:
        yield "select", "none"
    if spec.flip:
        yield "canonical", _arguments(flip=_list(map(_name, spec.flip)))


def _analyses(spec: Spec) -> Iterator[tuple[str, str]]:
    distances = spec.distances
    yield "distances", _arguments(*distances.measures or ["none"], between=distances.between, linkage=distances.linkage)
    if mantel := spec.mantel:
        matrices = [one if isinstance(one, str) else _file(one) for one in (mantel.first, mantel.second)]
        yield "mantel", _arguments(*matrices, permutations=mantel.permutations)
    yield "outliers", _outliers(spec.outliers)
    for scheme in spec.schemes:
        name = None if scheme.name == "cv" else scheme.name
        yield "cv", _arguments(format_scheme(scheme), permutations=scheme.permutations or None, name=name)
    if not spec.schemes:
        yield "cv", "none"
    for validation in spec.validations:
        name = None if validation.name == "validation" else validation.name
        yield "validate", _arguments(_source(validation.source), name=name)
    for prediction in spec.predictions:
        values = (f"{_name(column)} = {_datum(value)}" for column, value in prediction.case)
        yield "predict", _source(prediction.source) if prediction.source else _call("case", *values)
    yield "seed", str(spec.seed)
    for check in spec.expectations:
        yield "expect", format_expression(check)
    for plot in spec.plots:
        figure = _call(plot.kind, *map(_name, plot.axes))
        yield "plot", _arguments(figure, ellipse=plot.ellipse or "none", caption=_maybe(format_text, plot.caption))
