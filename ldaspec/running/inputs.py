"""A spec checked against its files' headers, which is as far as `check` goes."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ldaspec.errors import Diagnostic, LdaspecError
from ldaspec.language.files import data_files, other_inputs, outputs_of, overwrites
from ldaspec.language.load import Draft
from ldaspec.language.spec import Spec
from ldaspec.syntax.mistakes import in_reading_order

if TYPE_CHECKING:
    from ldaspec.data.schema.roles import Roles

# Without any one of these, what is left of a spec would be blamed for the wrong columns.
_SHAPE_THE_COLUMNS = {"data", "use", "derive", "group", "id", "subject", "weights", "predictors"}


@dataclass(frozen=True)
class Inputs:
    """The roles of the data's columns, and every file that a run of the spec reads."""

    roles: Roles
    paths: tuple[Path, ...]


def check_inputs(spec: Spec, table: object = None) -> Inputs:
    """Reads only the first rows of each file. `table` stands in for the `data` statement."""
    from ldaspec.data.schema.roles import inspect

    mistakes = []
    if spec.use and not os.path.isfile(spec.use.path):
        help = "a spec with `save` writes the rule: run that first"
        mistakes.append(Diagnostic(f"no such file: {spec.use.written}", spec.use.span, help=help))
    inputs = [*filter(None, [spec.path]), *spec.included, *(file.path for file in other_inputs(spec))]
    try:
        roles = inspect(spec, table)
        inputs += roles.inputs
    except LdaspecError as error:
        mistakes += error.diagnostics
        inputs += [file.path for file in data_files(spec)]
    outputs = outputs_of(spec)
    mistakes += overwrites(outputs, inputs)
    if mistakes:
        raise LdaspecError(*in_reading_order(mistakes))
    return Inputs(roles, tuple(dict.fromkeys(inputs)))


def check_draft(draft: Draft) -> Inputs:
    return check_inputs(sound_spec(draft))


def sound_spec(draft: Draft) -> Spec:
    """Like `Draft.finished`, but a spec's own mistakes are reported together with those in its columns."""
    if not draft.diagnostics:
        return draft.spec
    mistakes = list(draft.diagnostics)
    if draft.spec.data and not draft.broken & _SHAPE_THE_COLUMNS:
        try:
            check_inputs(replace(draft.spec, use=None))
        except LdaspecError as error:
            blamed = {diagnostic.span for diagnostic in mistakes}
            mistakes += [diagnostic for diagnostic in error.diagnostics if diagnostic.span not in blamed]
    raise LdaspecError(*in_reading_order(mistakes))
