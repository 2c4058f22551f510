"""Writes the files of `save`, each in the format of its extension."""

from collections.abc import Mapping
from typing import Any

from ldaspec.data.cells.fields import Field, Names
from ldaspec.data.dataset import Layout
from ldaspec.data.readers.table import Origin
from ldaspec.data.schema.columns import Columns
from ldaspec.errors import LdaspecError
from ldaspec.fitting.frozen import FrozenRule
from ldaspec.fitting.rule_file import rule_document
from ldaspec.language.saving import formula_files, json_files, obstacles_to_saving
from ldaspec.language.spec import Spec
from ldaspec.report.formats.json_results import json_text
from ldaspec.report.staging import Stage
from ldaspec.rules.decision import Decision
from ldaspec.running.written_out import column_obstacles
from ldaspec.syntax.tree import names_in


def write_rules(spec: Spec, rule: FrozenRule, decision: Decision, provenance: Mapping[str, Any], stage: Stage) -> None:
    if mistakes := list(obstacles_to_saving(spec)):
        raise LdaspecError(*mistakes)
    for file in json_files(spec):
        stage(file.path).write_bytes((json_text(rule_document(rule, spec, decision, provenance)) + "\n").encode())
    if not formula_files(spec):
        return
    from ldaspec.report.formulas.arithmetic import formulas_of, sources_of
    from ldaspec.report.formulas.sql import to_sql
    from ldaspec.report.formulas.workbook import to_workbook

    layout, columns = rule.layout, _columns_of(rule.layout)
    if mistakes := list(column_obstacles(spec, columns, sources_of(rule), layout.groups)):
        raise LdaspecError(*mistakes)
    formulas = formulas_of(rule, columns)
    for file in formula_files(spec):
        if file.path.suffix.lower() == ".sql":
            stage(file.path).write_bytes(to_sql(formulas).encode())
        else:
            stage(file.path).write_bytes(to_workbook(formulas, layout.id_column or "id", spec.title, provenance))


def _columns_of(layout: Layout) -> Columns:
    """Those of the training data. A rule in format 1 doesn't say what they held, so they may hold anything."""
    kinds = {column.source: "empty" for column in layout.columns} | dict(layout.kinds)
    known = Names([*kinds, *(derive.name.text for derive in layout.derives)])
    for name in (name.text for derive in layout.derives for name in names_in(derive.expression)):
        if not known.matches(name):
            kinds[name], known = "empty", Names([*known.exact, name])
    return Columns(Origin(""), (Field(name, -1, kind) for name, kind in kinds.items()), layout.derives)  # type: ignore[arg-type]
