"""The plan: a spec checked against its files' headers, with the steps and passes that running it will take."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ldaspec.errors import Diagnostic, LdaspecError
from ldaspec.language.files import data_files, other_inputs, outputs_of, overwrites
from ldaspec.language.load import Draft
from ldaspec.language.resolve import format_method, format_scheme, resolved_statements
from ldaspec.language.spec import File, Scheme, Spec
from ldaspec.syntax.mistakes import in_reading_order
from ldaspec.wording import counted, listed

if TYPE_CHECKING:
    from ldaspec.data.schema.roles import Roles

# Without any one of these, what is left of a spec would be blamed for the wrong columns.
_SHAPE_THE_COLUMNS = {"data", "use", "derive", "group", "id", "subject", "weights", "predictors"}


@dataclass(frozen=True)
class Step:
    """`passes` says how often the step goes over the rows, if it does."""

    action: str
    passes: str = ""


@dataclass(frozen=True)
class Plan:
    spec: Spec
    roles: Roles = field(compare=False, repr=False)
    inputs: tuple[Path, ...]
    outputs: tuple[File, ...]

    @property
    def steps(self) -> tuple[Step, ...]:
        spec = self.spec
        fitting = [Step(f"Load the rule in {spec.use.written}")] if spec.use else _fitting(spec, self.roles.predictors)
        return (*fitting, *_applying(spec), *(Step(f"Write {file.written}") for file in self.outputs))

    def __str__(self) -> str:
        lines = [f"Plan for {self.spec.title}", "", "Steps"]
        for number, step in enumerate(self.steps, 1):
            lines.append(f"{number:>4}. {step.action}" + (f" [{step.passes}]" if step.passes else ""))
        lines += ["", "Settings"]
        for keyword, arguments in resolved_statements(self.spec):
            lines.append(f"  {keyword} {arguments}" + ("" if keyword in self.spec.places else "  # default"))
        return "\n".join(lines)


def make_plan(spec: Spec, table: Any = None) -> Plan:
    """Reads only the first rows of each file. `table` stands in for the `data` statement."""
    from ldaspec.data.schema.roles import inspect

    found = []
    if spec.use and not os.path.isfile(spec.use.path):
        help = "a spec with `save` writes the rule: run that first"
        found.append(Diagnostic(f"no such file: {spec.use.written}", spec.use.span, help=help))
    inputs = [*filter(None, [spec.path]), *spec.included, *(file.path for file in other_inputs(spec))]
    try:
        roles = inspect(spec, table)
        inputs += roles.inputs
    except LdaspecError as error:
        found += error.diagnostics
        inputs += [file.path for file in data_files(spec)]
    outputs = outputs_of(spec)
    found += overwrites(outputs, inputs)
    if found:
        raise LdaspecError(*in_reading_order(found))
    return Plan(spec, roles, tuple(dict.fromkeys(inputs)), outputs)


def plan_draft(draft: Draft) -> Plan:
    return make_plan(sound_spec(draft))


def sound_spec(draft: Draft) -> Spec:
    """Like `Draft.finished`, but a spec's own mistakes are reported together with those in its columns."""
    if not draft.diagnostics:
        return draft.spec
    found = list(draft.diagnostics)
    if draft.spec.data and not draft.broken & _SHAPE_THE_COLUMNS:
        try:
            make_plan(replace(draft.spec, use=None))
        except LdaspecError as error:
            blamed = {diagnostic.span for diagnostic in found}
            found += [diagnostic for diagnostic in error.diagnostics if diagnostic.span not in blamed]
    raise LdaspecError(*in_reading_order(found))


def _fitting(spec: Spec, predictors: tuple[str, ...]) -> Iterator[Step]:
    yield Step(
        f"Survey {spec.data.file.written if spec.data else 'the table'}: parse, count and cache its rows", "1 pass"
    )
    named = f"{counted(len(predictors), 'predictor')} ({listed(predictors, most=8)})"
    steps = [step.kind for step in spec.transforms]
    yield Step(f"Take the moments of {named}" + (f", after {listed(steps)}" if steps else ""), "1 pass")
    if spec.outliers.excludes:
        yield Step("Exclude the outliers, and take the moments again", "1 pass")
    if spec.select:
        yield Step(f"Select predictors, {spec.select.direction}, from the moments")
    for method in spec.methods:
        passes = "1 pass for each Newton step" if method.kind == "logistic" else ""
        if method.held_rows_purpose:
            passes = "holds every row"
        yield Step(f"Fit {format_method(method)}", passes)
    if spec.group:
        yield Step("Find the discriminant functions, and test the differences between groups")
    if spec.distances.measures:
        passes = "holds every row" if spec.distances.between == "rows" else ""
        yield Step(f"Measure {listed(spec.distances.measures)} distances between {spec.distances.between}", passes)
    if spec.mantel:
        yield Step(f"Run Mantel's test, with up to {counted(spec.mantel.permutations, 'permutation')}")
    purposes = ["classify it"] if spec.group else []
    if spec.outliers.rule != "none":
        purposes.append("look for outliers")
    yield Step(f"Score each row: {listed([*purposes, 'draw a sample for the figures'])}", "1 pass")
    for scheme in spec.schemes:
        yield from _cross_validating(spec, scheme)


def _cross_validating(spec: Spec, scheme: Scheme) -> Iterator[Step]:
    passes = counted(2 * scheme.repeats, "pass", "passes")
    action = f"Cross-validate by {format_scheme(scheme)}"
    if spec.has_closed_form(scheme):
        yield Step(f"{action}, in closed form while scoring")
    else:
        yield Step(f"{action}, refitting everything in each fold", passes)
    if scheme.permutations:
        yield Step(f"Repeat that with shuffled labels, {counted(scheme.permutations, 'time')}", f"{passes} each")


def _applying(spec: Spec) -> Iterator[Step]:
    for validation in spec.validations:
        yield Step(f"Validate on {validation.source.file.written}", "2 passes over that file")
    for prediction in spec.predictions:
        if prediction.source:
            yield Step(f"Classify {prediction.source.file.written}", "2 passes over that file")
        else:
            yield Step("Classify one case")
    if spec.expectations:
        yield Step(f"Check {counted(len(spec.expectations), 'expectation')}")
