"""A run's results with its groups under their labels, so that no table, sentence or figure has to look them up."""

from collections.abc import Mapping
from dataclasses import replace

from ldaspec.analyses.result_set import ResultSet
from ldaspec.results.catalogue import CASE_COLUMNS, POINTS, Axis, TableResult, ValueResult, declaration_of
from ldaspec.results.tables import Table
from ldaspec.syntax.values import Word

# Of a table's columns: those whose cells are groups, and the starts of those that are named after one.
_GROUP_CELLS = ("group", "predicted")
_PER_GROUP = [name.removesuffix("LABEL") for name in CASE_COLUMNS.description.split() if name.endswith("_LABEL")]


def relabelled(results: ResultSet) -> ResultSet:
    """A copy with each group under its `label`; or if none has one, the results themselves."""
    names, spec = results.group_labels, results.spec
    if not names:
        return results

    def name(group: str) -> str:
        return names.get(group, group)

    values = dict(results.values)
    for result, value in values.items():
        if isinstance(value, list) and isinstance(kind := declaration_of(result), ValueResult) and kind.of_groups:
            values[result] = list(map(name, value))
    between_groups = spec.distances.between == "groups"
    costs = (
        replace(one, actual=Word(name(one.actual.text)), predicted=Word(name(one.predicted.text))) for one in spec.costs
    )
    return results.for_reports(
        spec=replace(spec, costs=tuple(costs)),
        values=values,
        tables={result: _table(result, table, names, between_groups) for result, table in results.tables.items()},
        groups=list(map(name, results.groups)),
        positive=results.positive and name(results.positive),
        group_labels={},
    )


def _table(result: str, table: Table, names: Mapping[str, str], between_groups: bool) -> Table:
    declared = declaration_of(result)
    assert isinstance(declared, TableResult)

    def renamed(axis: Axis, labels: list[str]) -> list[str]:
        of_groups = axis.names == "labels" or (axis is POINTS and between_groups)
        starts = [""] if of_groups else _PER_GROUP if axis is CASE_COLUMNS else []
        new = {start + group: start + text for start in starts for group, text in names.items()}
        return [new.get(label, label) for label in labels]

    cells = table.values
    if places := [at for at, column in enumerate(table.columns) if column in _GROUP_CELLS]:
        cells = [
            [names.get(cell, cell) if at in places and isinstance(cell, str) else cell for at, cell in enumerate(row)]
            for row in cells
        ]
    return Table(table.title, renamed(declared.rows, table.rows), renamed(declared.columns, table.columns), cells)
