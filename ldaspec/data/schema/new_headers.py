"""Checks the header of new data against the columns that a rule needs."""

from collections.abc import Sequence
from dataclasses import replace

from ldaspec.data.cells.fields import Field
from ldaspec.data.readers.table import DataTable
from ldaspec.data.schema.columns import Columns
from ldaspec.data.schema.expression_checks import expression_mistakes
from ldaspec.data.schema.expression_types import type_mistakes
from ldaspec.data.schema.needs import Needs
from ldaspec.errors import Diagnostic, LdaspecError
from ldaspec.language.spec import Spec
from ldaspec.results.notices import Notice
from ldaspec.wording import closest, quoted


def check_headers(spec: Spec, tables: Sequence[DataTable], needs: Needs) -> tuple[Needs, list[Notice]]:
    """Checks each file's header. New data may lack the id, the subject and the weights."""
    headers = [Columns(table.origin, table.fields, needs.derives) for table in tables]
    if spec.use:
        _check_expressions(spec, headers[0], needs)

    def if_present(name: str | None) -> str | None:
        present = name and all(columns.find(source) for columns in headers for source in columns.behind([name]))
        return name if present else None

    needs = replace(
        needs, id=if_present(needs.id), subject=if_present(needs.subject), weights=if_present(needs.weights)
    )
    remarks = []
    if spec.use and spec.id and not needs.id and tables[0].path:
        message = f"{tables[0].origin.name} lacks the `id` column, `{spec.id.text}`: its rows are numbered instead."
        remarks.append(Notice("absent_column", "warning", message))
    for table, columns in zip(tables, headers, strict=True):
        wanted = columns.behind(needs.names())
        problems = {name: problem for name in wanted if (problem := columns.problem(name, table.origin.span))}
        required = columns.behind(replace(needs, numeric=(), categorical=()).names())
        spare = [name for name in columns.fields if name not in wanted]
        lacking = [name for name in problems if not (name in required or columns.names.matches(name))]
        if spec.missing == "available" and len(lacking) < len([name for name in wanted if name not in required]):
            # A column that isn't there is missing in every row, unless another looks like a misspelling of it.
            if lacking := [name for name in lacking if not closest(name, spare)]:
                table.fields = [*table.fields, *(Field(name, -1, "empty") for name in lacking)]
                message = f"{table.origin.name} lacks {quoted(lacking, most=8)}: its cases are classified on the rest."
                remarks.append(Notice("absent_column", "warning", message))
            problems = {name: problem for name, problem in problems.items() if name not in lacking}
        if problems:
            raise LdaspecError(*_header_mistakes(columns, problems, spare))
    return needs, remarks


def _check_expressions(spec: Spec, columns: Columns, needs: Needs) -> None:
    """With a saved rule there was no training data to check them against."""
    # A few new rows can't tell what a column holds, so for the rule's own derived columns it may hold anything.
    anything = Columns(columns.origin, (), needs.derives)
    mistakes = [found for derive in needs.derives for found in type_mistakes(derive.expression, anything.types)]
    mistakes += expression_mistakes(replace(spec, derives=(), filters=needs.filters), columns)
    if mistakes:
        raise LdaspecError(*mistakes)


def _header_mistakes(columns: Columns, problems: dict[str, Diagnostic], spare: list[str]) -> list[Diagnostic]:
    """Here it is the file that has to change, not the spec."""
    absent = [name for name in problems if not columns.names.matches(name)]
    mistakes = [problem for name, problem in problems.items() if name not in absent]
    if absent:
        likely = closest(absent[0], spare)
        help = f"rename `{likely}` if it is `{absent[0]}`" if likely else "name its columns as in the training data"
        message = f"{columns.origin.name} has no column named {quoted(absent, 'or', most=12)}"
        mistakes.append(Diagnostic(message, columns.origin.span, help=help))
    return mistakes
