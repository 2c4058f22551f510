"""A spec checked against its files' headers, which is as far as `check` goes."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ldaspec.errors import Diagnostic, LdaspecError
from ldaspec.immutable import immutable
from ldaspec.language.files import broken_link, inputs_of, not_utf8, outputs_of, overwrites
from ldaspec.language.load import Draft
from ldaspec.language.spec import Spec
from ldaspec.syntax.mistakes import in_reading_order
from ldaspec.syntax.values import File

if TYPE_CHECKING:
    from ldaspec.data.schema.roles import Roles

# Without any one of these, what is left of a spec would be blamed for the wrong columns.
_SHAPE_THE_COLUMNS = {"data", "use", "derive", "group", "split", "id", "subject", "weights", "predictors"}


@immutable
class Inputs:
    """The roles of the data's columns, and every file that a run of the spec reads."""

    roles: Roles
    paths: tuple[Path, ...]


def check_inputs(spec: Spec, table: object = None) -> Inputs:
    """Reads only the first rows of each file. `table` stands in for the `data` statement."""
    from ldaspec.data.schema.roles import inspect

    mistakes = list(_unusable_names(spec))
    if mistakes:
        raise LdaspecError(*in_reading_order(mistakes))
    if spec.use and not os.path.isfile(spec.use.path):
        help = "a spec with `save` writes the rule: run that first"
        mistakes.append(Diagnostic(f"no such file: {spec.use.written}", spec.use.span, help=help))
    try:
        roles = inspect(spec, table)
        mistakes += _obstacles_to_formulas(spec, roles)
    except LdaspecError as error:
        mistakes += error.diagnostics
    inputs = input_paths(spec)
    mistakes += overwrites(outputs_of(spec), inputs)
    if mistakes:
        raise LdaspecError(*in_reading_order(mistakes))
    return Inputs(roles, inputs)


def _obstacles_to_formulas(spec: Spec, roles: Roles) -> Iterator[Diagnostic]:
    """Only the fit tells which predictors are selected."""
    if spec.save and roles.tables and spec.methods and not spec.select:
        from ldaspec.running.written_out import column_obstacles

        predictors = roles.choice.by_method.get(spec.methods[0].name, roles.predictors)
        yield from column_obstacles(spec, roles.columns, predictors)


def input_paths(spec: Spec) -> tuple[Path, ...]:
    """The files that a run would read now, without opening any. One that is missing stands as it was named."""
    from ldaspec.data.readers import catalogs_of

    paths = [*filter(None, [spec.path]), *spec.included, *(file.path for file in _expanded_inputs(spec))]
    catalogs = [catalog for path in paths for catalog in catalogs_of(path) if os.path.isfile(catalog)]
    return tuple(dict.fromkeys(paths + catalogs))


def _expanded_inputs(spec: Spec) -> Iterator[File]:
    from ldaspec.data.readers import find_files

    for file in inputs_of(spec):
        try:
            yield from find_files(file)
        except LdaspecError:
            yield file


def _unusable_names(spec: Spec) -> Iterator[Diagnostic]:
    inputs = list(_expanded_inputs(spec))
    for file in inputs:
        yield from broken_link(file)
    # Reports and rules hold the names of the spec and its inputs. Arrow and Jinja take only paths that are text.
    if spec.reports or spec.save:
        yield from not_utf8(spec.path.name if spec.path else "")
        yield from (mistake for file in inputs for mistake in not_utf8(file.written, file.span))
    for file in inputs:
        if file.path.suffix.lower() == ".parquet":
            yield from not_utf8(str(file.path.parent), file.span)
    for report in spec.reports:
        yield from not_utf8(str(report.template), report.span)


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
