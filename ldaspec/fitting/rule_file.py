"""The saved rule: readable, versioned JSON. `docs/saved-rules.md` describes the format."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from ldaspec.data.dataset import Column, Layout
from ldaspec.data.schema.recoding import Recoding
from ldaspec.errors import LdaspecError, mistake
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.frozen import Baseline, FrozenRule, with_stand_ins
from ldaspec.fitting.functions import Functions
from ldaspec.fitting.model import Model
from ldaspec.fitting.prepare.adjustment import Adjustment
from ldaspec.fitting.prepare.features import Features
from ldaspec.fitting.prepare.residual import Residual
from ldaspec.fitting.prepare.transforms import RowTransform
from ldaspec.fitting.setup import decision_for, require_two_groups
from ldaspec.fitting.stand_ins import StandIns
from ldaspec.fitting.track_record import TrackRecord
from ldaspec.fitting.typicality import LEARNED, Typicality
from ldaspec.immutable import immutable
from ldaspec.language.consistency import threshold_conflicts
from ldaspec.language.spec import Spec
from ldaspec.language.statements.classification import Assign, Cost, Priors
from ldaspec.language.statements.columns import Group
from ldaspec.language.statements.derive import Derive
from ldaspec.language.statements.preparation import Transform
from ldaspec.language.statements.values import Nondetects
from ldaspec.methods.method import Method
from ldaspec.methods.registry import METHODS
from ldaspec.rules.decision import Decision
from ldaspec.rules.linear import LinearRule
from ldaspec.rules.logistic import LogisticRule
from ldaspec.rules.quadratic import QuadraticRule
from ldaspec.rules.rule import Json, PriorRule, floats
from ldaspec.stats.inference.typicality import UsualDistances
from ldaspec.stats.posteriors.calibration import Calibration
from ldaspec.syntax.parse import parse_expression
from ldaspec.syntax.spelling import format_expression
from ldaspec.syntax.values import File, Word

FORMAT = 2
_KIND = "ldaspec rule"
_RULES = {rule.saved_as: rule for rule in (LinearRule, QuadraticRule, LogisticRule, PriorRule)}
_LAYOUT_NAMES = ("group_column", "merge_similar", "id_column", "subject_column", "weights_column", "column_labels")
_LAYOUT_LISTS = ("groups", "unknown", "missing_codes")


@immutable
class SavedRule:
    """A rule as it was read back. `spec` is the one that uses it, with the rule's own settings filled in."""

    rule: FrozenRule
    spec: Spec
    decision: Decision
    provenance: Json


def rule_document(rule: FrozenRule, spec: Spec, decision: Decision, provenance: Mapping[str, Any]) -> Json:
    layout, functions = rule.layout, rule.functions
    document = {
        "kind": _KIND,
        "format": FORMAT,
        "title": spec.title,
        "training": dict(provenance),
        "data": {
            **{name: getattr(layout, name) for name in (*_LAYOUT_NAMES, *_LAYOUT_LISTS)},
            "columns": [_fields(column) for column in layout.columns],
            "kinds": dict(layout.kinds),
            "text_labels": layout.text_labels,
            "levels": dict(layout.levels),
            "sampling_weights": layout.sampling_weights,
            "value_labels": layout.value_labels,
            "factors": layout.factors,
            "derived": {derive.name.text: format_expression(derive.expression) for derive in layout.derives},
            "transforms": [
                {name: value for name, value in vars(step).items() if value and name not in ("span", "covariates")}
                for step in spec.transforms
            ],
            "origin": rule.transform.origin,
            "missing": spec.missing,
            **({} if layout.recoding == Recoding() else {"recoding": _fields(layout.recoding)}),
        },
        "decision": {
            "priors_kind": spec.priors.kind,
            "priors": decision.priors,
            "costs": decision.costs,
            "threshold": decision.cutoff,
            "positive": decision.positive,
            "least_posterior": decision.least_posterior,
            "least_typicality": decision.least_typicality,
        },
        "methods": [_classifier_json(fitted) for fitted in rule.classifiers if fitted.method.can_be_saved],
        "functions": functions and _fields(functions) | {"features": _fields(functions.features)},
        "baseline": _fields(rule.baseline) | {"measured": rule.baseline.measured and _fields(rule.baseline.measured)},
    }
    plain: Json = json.loads(json.dumps(document, default=_plain, allow_nan=False))
    return plain | {"sha256": _digest(plain)}


def _digest(document: Json) -> str:
    """Of the content, so that reformatting the file or changing its line ends does no harm."""
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


def _plain(value: Any) -> Any:
    return _fields(value) if isinstance(value, Adjustment) else value.tolist()


def _fields(record: Any) -> Json:
    return {part.name: getattr(record, part.name) for part in fields(record)}


def _classifier_json(classifier: FittedMethod) -> Json:
    """Its models are listed once, and each part gives the place of its own."""
    method, typicality, calibration = classifier.method, classifier.typicality, classifier.decision.calibration
    parts = {
        "model": classifier.model,
        "metric": classifier.metric,
        "exact": typicality.exact,
        "shrunk": typicality.shrunk,
        "scores": typicality.scores,
    }
    models = list(dict.fromkeys(filter(None, parts.values())))
    places = {part: model and models.index(model) for part, model in parts.items()}
    return {
        "name": method.name,
        "kind": method.kind,
        **{name: getattr(method, name) for name in _options_of(type(method))},
        "models": list(map(_model_json, models)),
        "metric": places["metric"],
        "textbook": classifier.textbook,
        "stand_ins": classifier.stand_ins and _fields(classifier.stand_ins),
        "track_record": _fields(record) if (record := classifier.track_record) and not record.simulated else None,
        "calibration": calibration and _fields(calibration),
        "typicality": {
            "exact": places["exact"],
            "shrunk": places["shrunk"],
            "scores": places["scores"],
            "residual": typicality.residual and _fields(typicality.residual),
            "usual": {name: _fields(usual) for name, usual in typicality.usual.items()},
            "held_out_share": typicality.held_out_share,
        },
    }


def _options_of(method: type[Method]) -> list[str]:
    return [option.name for option in fields(method) if option.name not in {common.name for common in fields(Method)}]


def _model_json(model: Model[Any]) -> Json:
    return {"type": model.rule.saved_as, "features": _fields(model.features), **model.rule.document()}


def read_rule(file: File, spec: Spec) -> SavedRule:
    def refuse(cause: str, fix: str = "restore it from version control, or `save` it again") -> LdaspecError:
        return mistake(f"can't use {file.written}: {cause}", file.span, help=fix)

    try:
        content = file.path.read_bytes()
        document = json.loads(content)
    except OSError as error:
        raise refuse(str(error.strerror), "check the path, or run the spec that has the `save` first") from error
    except (ValueError, RecursionError) as error:
        raise refuse("it is damaged, or is not JSON") from error
    if not isinstance(document, dict) or document.get("kind") != _KIND:
        raise refuse("it is not a saved rule", "give a file that a `save` statement wrote; results are not rules")
    if isinstance(document.get("format"), int) and document["format"] > FORMAT:
        raise refuse(f"it has format {document['format']}, and this version reads up to {FORMAT}", "upgrade ldaspec")
    if document.pop("sha256", None) != _digest(document):
        raise refuse("it is damaged or was edited, since its content doesn't match its `sha256`")
    origin = {"file": file.written, "sha256": hashlib.sha256(content).hexdigest()}
    try:
        saved = _restored(_from_format_1(document) if document["format"] == 1 else document, spec, origin)
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, LdaspecError) as error:
        raise refuse("it is damaged: its parts don't fit together") from error
    if saved.rule.available and (saved.spec.projection or saved.spec.covariates or saved.rule.transform.mixes_columns):
        reason = f"`missing available` can't go with {file.written}, whose `transform` needs every predictor"
        raise mistake(reason, spec.places.get("missing"), help="write `missing drop`")
    require_two_groups(saved.spec, saved.rule.layout.groups)
    if conflicts := list(threshold_conflicts(saved.spec)):
        raise LdaspecError(*conflicts)
    return saved


def _from_format_1(document: Json) -> Json:
    """Nothing in it was checked on held-out rows, and its typicality is by D² alone."""

    def method(entry: Json) -> Json:
        typical = entry["typicality"]
        models = [entry["model"], *([typical] if isinstance(typical, dict) else [])]
        exact = len(models) - 1 if typical else None
        typicality: Json = {"exact": exact, **dict.fromkeys(LEARNED), "usual": {}, "held_out_share": 0.0}
        metric = 0 if entry["model"]["type"] in (LinearRule.saved_as, QuadraticRule.saved_as) else exact
        return entry | {"models": models, "metric": metric, "calibration": None, "typicality": typicality}

    return document | {"methods": list(map(method, document["methods"]))}


def _restored(document: Json, spec: Spec, origin: Json) -> SavedRule:
    data, saved = document["data"], document["decision"]
    layout = Layout(
        kinds=data.get("kinds", {}),
        text_labels=data.get("text_labels", False),
        columns=tuple(Column(**column) for column in data["columns"]),
        levels={name: tuple(levels) for name, levels in data["levels"].items()},
        factors={column: tuple(levels) for column, levels in data.get("factors", {}).items()},
        value_labels=data.get("value_labels", {}),
        derives=tuple(Derive(Word(name), parse_expression(text)) for name, text in data["derived"].items()),
        recoding=Recoding(**data.get("recoding", {})),
        sampling_weights=data.get("sampling_weights", False),
        **{name: data[name] for name in _LAYOUT_NAMES},
        **{name: tuple(data[name]) for name in _LAYOUT_LISTS},  # type: ignore[arg-type]
    )
    assign = spec.assign if "assign" in spec.places else Assign(saved["least_posterior"], saved["least_typicality"])
    costs = None if saved["costs"] is None else floats(saved["costs"])
    threshold = spec.threshold or saved.get("threshold")
    priors, positive = floats(saved["priors"]), saved["positive"]
    decision = Decision(priors, costs, assign.posterior, assign.typicality, threshold, positive)
    classifiers = tuple(_classifier(entry, decision) for entry in document["methods"])
    labels, kept = [Word(label) for label in layout.groups], layout.recoding
    unusual = [] if costs is None else np.argwhere(costs != 1 - np.eye(len(labels))).tolist()
    covariates = tuple(dict.fromkeys(Word(column.source) for column in layout.columns if column.role == "covariate"))
    spec = replace(
        spec,
        group=spec.group or Group(Word(str(layout.group_column)), crossed=tuple(map(Word, layout.group_columns[1:]))),
        methods=tuple(classifier.method for classifier in classifiers),
        transforms=tuple(
            Transform(**step, covariates=covariates * (step["kind"] == "adjust")) for step in data["transforms"]
        ),
        priors=Priors(saved["priors_kind"], tuple(zip(labels, saved["priors"], strict=True))),
        costs=tuple(Cost(saved["costs"][row][column], labels[row], labels[column]) for row, column in unusual),
        threshold=threshold,
        assign=assign,
        nondetects=spec.nondetects or (Nondetects(kept.fraction, tuple(kept.codes)) if kept.fraction else None),
        missing=spec.missing if "missing" in spec.places else data["missing"],
    )
    transform = replace(RowTransform.of(spec.transforms, layout), origin=floats(data["origin"]))
    functions = (entry := document["functions"]) and Functions(
        _features(entry["features"]), floats(entry["centre"]), floats(entry["coefficients"])
    )
    measured = document["baseline"].get("measured")
    baseline = replace(Baseline(**_arrays(document["baseline"])), measured=measured and Baseline(**_arrays(measured)))
    rule = FrozenRule(
        with_stand_ins(layout, classifiers), transform, classifiers, functions, baseline, spec.missing == "available"
    )
    for classifier in classifiers:  # a trial, so that a misfit shows here and not in the middle of a batch
        rule.classify(classifier, np.zeros((1, len(layout.columns))) - transform.origin)
    return SavedRule(rule, spec, decision, origin | {"training": document["training"]})


def _arrays(entry: Json) -> Json:
    """With its lists of numbers as arrays. Those of `inputs` and `parts` are places."""
    kinds = {
        name: int if name in ("inputs", "parts") else float for name, value in entry.items() if isinstance(value, list)
    }
    if adjustment := entry.get("adjustment"):
        entry = entry | {"adjustment": Adjustment(**_arrays(adjustment))}
    return entry | {name: np.array(entry[name], dtype=kind) for name, kind in kinds.items()}


def _features(entry: Json) -> Features:
    return Features(**_arrays(entry | {"names": tuple(entry["names"]), "terms": tuple(entry["terms"])}))


def _classifier(entry: Json, decision: Decision) -> FittedMethod:
    kind, tests, calibration = METHODS[entry["kind"]], entry["typicality"], entry["calibration"]
    alias = None if entry["name"] == kind.kind else entry["name"]
    options = {name: entry[name] for name in _options_of(kind) if name in entry}  # a later one has its default
    method = kind(alias=alias, **options)
    models: dict[int | None, Any] = {None: None, **dict(enumerate(map(_model, entry["models"])))}
    typicality = Typicality(
        models[tests["exact"]],
        tests["residual"] and Residual(**_arrays(tests["residual"])),
        models[tests["shrunk"]],
        {name: UsualDistances(**_arrays(usual)) for name, usual in tests["usual"].items()},
        tests["held_out_share"],
        models[tests["scores"]],
    )
    decision = replace(decision_for(method, decision), calibration=calibration and Calibration(**calibration))
    stand_ins, record = entry.get("stand_ins"), entry.get("track_record")
    return replace(
        FittedMethod(method, models[0], models[entry["metric"]], typicality, decision),
        textbook=entry.get("textbook", False),
        stand_ins=stand_ins and StandIns(**_arrays(stand_ins | {"names": tuple(stand_ins["names"])})),
        track_record=record and TrackRecord(**_arrays(record)),
    )


def _model(entry: Json) -> Model[Any]:
    return Model(_features(entry["features"]), _RULES[entry["type"]].restore(entry))
