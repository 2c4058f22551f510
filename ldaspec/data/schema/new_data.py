"""New data against the columns that a rule needs: a file's header, or the cases that a spec spells out."""

from collections.abc import Sequence
from dataclasses import replace

from ldaspec.data.cells.fields import Field, Names
from ldaspec.data.cells.notation import POINT, MissingCodes
from ldaspec.data.dataset import Layout
from ldaspec.data.readers.held import ValueTable
from ldaspec.data.readers.table import DataTable, Origin
from ldaspec.data.schema.columns import Columns, expression_mistakes
from ldaspec.data.schema.expression_types import type_mistakes
from ldaspec.data.schema.needs import Needs
from ldaspec.data.schema.predictors import Resolver
from ldaspec.data.schema.recoding import Recoding, recoding_of
from ldaspec.errors import Diagnostic, LdaspecError
from ldaspec.language.spec import Spec
from ldaspec.language.statements.sources import Predict
from ldaspec.results.notices import Notice, notice
from ldaspec.syntax.spelling import format_name
from ldaspec.syntax.values import Word
from ldaspec.wording import closest, did_you_mean, quoted


def check_headers(spec: Spec, tables: Sequence[DataTable], needs: Needs) -> tuple[Needs, list[Notice]]:
    """Checks each file's header. New data may lack the id, the subject and the weights."""
    headers = [Columns(table.origin, table.fields, needs.derives) for table in tables]
    if spec.use:
        _check_expressions(spec, headers[0], needs)
        needs = replace(needs, recoding=_recoding(spec, headers[0], needs))

    def if_present(name: str | None) -> str | None:
        present = name and all(columns.find(source) for columns in headers for source in columns.behind([name]))
        return name if present else None

    if spec.weights is not None and not spec.weights:
        needs = replace(needs, weights=None)
    elif needs.group and "weights" not in spec.places:
        needs = replace(needs, weights=tables[0].weights or needs.weights)
    needs = replace(
        needs, id=if_present(needs.id), subject=if_present(needs.subject), weights=if_present(needs.weights)
    )
    remarks = []
    if spec.use and spec.id and not needs.id and tables[0].path:
        remarks.append(_absent_id(tables[0].origin.name, spec.id.text))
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
                remarks.append(_absent_predictors(table.origin.name, lacking))
            problems = {name: problem for name, problem in problems.items() if name not in lacking}
        if problems:
            raise LdaspecError(*_header_mistakes(columns, problems, spare))
    return needs, remarks


@notice("absent_column")
def _absent_id(file: str, column: str) -> str:
    return f"{file} lacks the `id` column, `{column}`: its rows are numbered instead."


@notice("absent_column")
def _absent_predictors(file: str, columns: Sequence[str]) -> str:
    return f"{file} lacks {quoted(columns, most=8)}: its cases are classified on the rest."


def _check_expressions(spec: Spec, columns: Columns, needs: Needs) -> None:
    """With a saved rule there was no training data to check them against."""
    # A few new rows can't tell what a column holds, so for the rule's own derived columns it may hold anything.
    anything = Columns(columns.origin, (), needs.derives)
    mistakes = [one for derive in needs.derives for one in type_mistakes(derive.expression, anything.types)]
    mistakes += expression_mistakes(replace(spec, derives=(), filters=needs.filters), columns)
    if mistakes:
        raise LdaspecError(*mistakes)


def _recoding(spec: Spec, columns: Columns, needs: Needs) -> Recoding:
    """The saved rule's, with the spec's own. That may name a column for the sake of another file."""
    named = (item.text for blank in spec.blanks for item in blank.columns if isinstance(item, Word))
    known = {*columns.behind(needs.names()), *(named if len(spec.validations + spec.predictions) > 1 else ())}
    absent = (Field(name, -1, "empty") for name in known if not columns.names.matches(name))
    resolver = Resolver(Columns(columns.origin, [*columns.fields.values(), *absent], needs.derives), [])
    recoding = recoding_of(spec, resolver, needs.recoding.renamed(columns.find))
    if resolver.mistakes:
        raise LdaspecError(*resolver.mistakes)
    return recoding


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


def table_of_cases(spec: Spec, cases: Sequence[Predict], layout: Layout, needs: Needs) -> DataTable:
    origin = Origin("`predict`", cases[0].span, "case", MissingCodes(layout.missing_codes), POINT)
    columns = Columns(origin, (), needs.derives)
    wanted = [name for name in columns.behind(replace(needs, id=None).names()) if name not in columns.derives]
    others = [*columns.behind(column.source for column in layout.columns), *filter(None, [needs.id])]
    names = Names(dict.fromkeys([*wanted, *(name for name in others if not Names(wanted).find(name))]))
    mistakes, rows = [], []
    for case in cases:
        row: dict[str, float | str] = {}
        for word, value in case.case:
            name = names.find(word.text)
            if name in columns.derives:
                sources = [source for source in columns.behind([word.text]) if source not in columns.derives]
                mistakes.append(Diagnostic(f"`{name}` is derived", word.span, f"give {quoted(sources)} instead"))
            elif name in row:
                mistakes.append(Diagnostic(f"this case has `{name}` twice", word.span))
            elif name:
                row[name] = value
            elif spec.use:
                label = did_you_mean(word.text, names.exact)
                mistakes.append(Diagnostic(f"the rule has no predictor named `{word.text}`", word.span, label))
        if (lacking := [name for name in wanted if name not in row]) and spec.missing != "available":
            help = f"add `{format_name(lacking[0])} = …`, or write `missing available` to classify it on what it has"
            mistakes.append(Diagnostic(f"this case lacks {quoted(lacking, most=12)}", case.span, help=help))
        rows.append(row)
    if mistakes:
        raise LdaspecError(*mistakes)
    header = list(dict.fromkeys([*wanted, *(name for row in rows for name in row)]))
    return ValueTable(origin, header, [[row.get(name) for row in rows] for name in header])
