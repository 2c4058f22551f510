"""What keeps a rule from being written out as a workbook or as SQL, as far as its columns show."""

from collections.abc import Iterator, Sequence

from ldaspec import limits
from ldaspec.data.cells.labels import look_alikes
from ldaspec.data.schema.columns import Columns
from ldaspec.data.schema.expression_types import is_text
from ldaspec.errors import Diagnostic
from ldaspec.language.saving import AS_JSON, formula_files
from ldaspec.language.spec import Spec
from ldaspec.syntax.tree import ORDERINGS, Binary, names_in, operands_in
from ldaspec.wording import quoted


def column_obstacles(
    spec: Spec, columns: Columns, predictors: Sequence[str], groups: Sequence[str] = ()
) -> Iterator[Diagnostic]:
    behind = columns.behind(predictors)
    inputs = [name for name in behind if name not in columns.derives]
    for file in formula_files(spec):
        start = f"can't write {file.written}:"
        if len(inputs) > limits.FORMULA_COLUMNS:
            message = f"{start} the rule reads {len(inputs):,} columns, and the limit is {limits.FORMULA_COLUMNS:,}"
            yield Diagnostic(message, file.span, help=AS_JSON)
        for name in (name for name in behind if name in columns.derives and _reads_dates(name, columns)):
            message = (
                f"{start} `{name}` is derived from dates, which spreadsheets and databases each hold in their own way"
            )
            yield Diagnostic(message, file.span, help=f"add `{name}` to the data as a column; or {AS_JSON}")
        for names, what in ((inputs, "columns"), (groups, "groups")) if file.path.suffix.lower() == ".sql" else ():
            for family in look_alikes(names):
                if len({name.lower() for name in family}) < len(family):
                    message = f"{start} the {what} {quoted(family)} differ only in case, which names in SQL can't"
                    yield Diagnostic(message, file.span, help="rename one of them")


def _reads_dates(name: str, columns: Columns) -> bool:
    expression = columns.derives[name].expression
    fields = (columns.fields.get(columns.find(one.text) or "") for one in names_in(expression))
    return any(field and field.kind == "date" for field in fields) or any(
        isinstance(node, Binary) and node.operator in ORDERINGS and is_text(columns.types, node.left, node.right)
        for node in operands_in(expression)
    )
