"""Builds a `Spec` from checked statements, and fills in every default."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ldaspec.language.compose import Composition
from ldaspec.language.spec import FIELDS, Spec
from ldaspec.language.statements.statement import Statement
from ldaspec.syntax.signatures import Bound


def bind(composition: Composition, path: Path | None) -> Spec:
    """A statement with a mistake is left out of the spec, and noted in the composition."""
    written: dict[str, list[Bound]] = defaultdict(list)
    for entry in composition.entries:
        written[entry.bound.name].append(entry.bound)
    places = {keyword: bounds[0].span for keyword, bounds in written.items() if bounds[0].span}
    spec = Spec(path=path, included=tuple(composition.included), places=places)
    for name, statement in FIELDS.items():
        if spec.use and not statement.beside_use and statement.implied:
            continue
        bounds = written[statement.name]
        items = _read(statement, bounds, spec, composition)
        has_groups = spec.group or "group" in composition.broken
        if not items and statement.implied and (has_groups or not statement.needs_group):
            items = _read(statement, [Bound.bare(statement)], spec, composition)
        if items and statement.repeats == "once":
            spec = replace(spec, **{name: items[0]})
        elif items:
            with composition.reading(statement.name):
                combined: Any = tuple(statement.combine(items, bounds))
                spec = replace(spec, **{name: combined})
    named_after = path or (spec.data and spec.data.file.path)
    if spec.title is None:
        spec = replace(spec, title=named_after.stem if named_after else "Discriminant analysis")
    return spec


def _read(statement: Statement, bounds: Sequence[Bound], spec: Spec, composition: Composition) -> list[Any]:
    implied, items = statement.implied(spec) if statement.implied else {}, []
    for bound in bounds:
        with composition.reading(statement.name):
            read = statement.read(replace(bound, values={**implied, **bound.values}))
            items += read if isinstance(read, list) else [read]
    return items
