"""The cause of an entry that is broken, and the ways to go on."""

from dataclasses import replace

import numpy as np

from ldaspec.data.cells.notation import COMMA, POINT, WHOLE, tidy
from ldaspec.data.schema.codes import means_nondetect
from ldaspec.data.schema.expression_types import ISO_DATE, TEXT
from ldaspec.data.schema.recoding import stated_limit
from ldaspec.data.survey.scope import ChunkScope
from ldaspec.errors import LdaspecError, mistake
from ldaspec.syntax import kinds
from ldaspec.syntax.hints import shortened
from ldaspec.syntax.spelling import format_expression, format_name, format_text
from ldaspec.syntax.tree import Node, names_in
from ldaspec.wording import listed

_FEW_LEVELS = 12
_WRITE_THE_LIMIT = "write the limit in the cell, as in `<0.5`"


def explain(scope: ChunkScope, source: str | Node, row: int) -> LdaspecError:
    """Why a column or an expression is broken in a row: follows derived columns down to the first cause."""
    while True:
        if isinstance(source, str):
            name = scope.columns[source]
            if not scope.derived(name):
                return _bad_cell(scope, name, row)
            source = scope.columns.derives[name].expression
        names = list(dict.fromkeys(name.text for name in names_in(source)))
        cause = next((name for name in names if scope.broken(name)[row]), None)
        if cause is None:
            return _no_answer(scope, source, names, row)
        source = cause


def _no_answer(scope: ChunkScope, node: Node, names: list[str], row: int) -> LdaspecError:
    cells = {name: scope.cells(name).text(row) for name in names}
    given = listed((f"`{name}` is {cell or 'missing'}" for name, cell in cells.items()), most=5)
    undated = any(scope.columns.types(name) == TEXT and not ISO_DATE.fullmatch(cell) for name, cell in cells.items())
    if undated and any(sign in format_expression(node) for sign in "<>"):
        help = "text can be put in order only as dates written like 2024-12-31"
    elif scope.needs.to_classify:
        help = "correct the row, or empty the cell"
    else:
        help = "leave out such rows with `where`, or give them a value with `if(condition, then, otherwise)`"
    message = f"`{format_expression(node)}` has no finite value in {scope.locate(row)}"
    return mistake(message + (f", where {given}" if given else ""), node.span, help=help)


def _bad_cell(scope: ChunkScope, name: str, row: int) -> LdaspecError:
    cell, place, fault = scope.cells(name).text(row), scope.locate(row), scope.origin.fault
    if np.isinf(scope.unchecked(name).data[row]):
        return fault(f"`{name}` is infinite in {place}", "correct the cell, or empty it to mark the value as missing")
    if doubt := _other_marks(scope, name, cell):
        what, ways = doubt
        ways = ways if scope.origin.is_file else "give the column's values as numbers, and not as text"
        return fault(f"`{name}` has `{shortened(cell)}` in {place}, {what}", ways)
    if ways := _nondetect_advice(scope, name, cell):
        return fault(f"`{name}` has `{shortened(cell)}` in {place}, which is no number", ways)
    return fault(f"`{name}` has text where a number belongs: `{shortened(cell)}` in {place}", _ways(scope, name, row))


def _other_marks(scope: ChunkScope, name: str, cell: str) -> tuple[str, str] | None:
    """For a cell that would be a number in another notation: what is wrong with it, and the ways to go on."""
    point, comma = POINT.read(tidy(cell)), COMMA.read(tidy(cell))
    if comma is not None and scope.notation == WHOLE:
        if point is not None:
            ways = (
                f'add `decimal = "."` after the file\'s name to read it as {point:g}, or `decimal = ","` for {comma:g}'
            )
            return f"which could mean {point:g} or {comma:g}", ways
        without = f"; for codes, {scope.needs.way_without([name])}" if _dispensable(scope, name) else ""
        return (
            f"which could be {comma:g} or a list of codes",
            f'for {comma:g}, add `decimal = ","` after the file\'s name{without}',
        )
    if point is None and comma is None:
        return None
    mark = "." if point is not None else ","
    ways = f'correct the cell; if the whole file is written so, add `decimal = "{mark}"` after its name'
    return "with other marks than the numbers that are being read", ways


def _ways(scope: ChunkScope, name: str, row: int) -> str:
    ways = [*scope.origin.remedy_at(int(scope.chunk.lines[row])), "correct the cell, and keep units in the header"]
    # A row of units has a word in every column, and one fix should cover them all.
    beside = [other for other in scope.read_as_numbers if scope.broken(other)[row]]
    words = dict.fromkeys(scope.cells(other).text(row) for other in (name, *beside))
    if codes := ", ".join(format_text(word) for word in list(words)[:20] if shortened(word) == word):
        blank = f"write `blank {codes}, columns = [{', '.join(map(format_name, beside))}]`"
        in_file = f"add `missing = [{codes}]` after the file's name"
        ways.append(f"if it means that there is no value, {in_file if scope.origin.is_file else blank}")
    if _dispensable(scope, name):
        ways.append(f"if the column is no measurement, {scope.needs.way_without([name])}")
        if len(scope.cells(name).spellings(_FEW_LEVELS + 1)) <= min(_FEW_LEVELS, scope.rows // 4):
            ways.append(f"if its values are categories, add `categorical = [{format_name(name)}]` to `predictors`")
    return "; ".join(ways)


def _dispensable(scope: ChunkScope, name: str) -> bool:
    """Whether `except` would be the end of a column, and leave a predictor."""
    needs = scope.needs
    others = replace(needs, numeric=tuple(set(needs.numeric) - {name}), maybe_running=())
    return name in needs.removable and needs.width > 1 and name not in scope.columns.behind(others.names())


def _nondetect_advice(scope: ChunkScope, name: str, cell: str) -> str:
    """Leaving out low values would take the rows of one group above all, so no such way is offered for a limit."""
    needs, recoding, limit = scope.needs, scope.recoding, stated_limit(cell)
    if name in recoding.limits and recoding.is_code(cell):
        return f"the training data has no detected value in this column: {_WRITE_THE_LIMIT}"
    if name == needs.weights or not ((limit and not recoding.fraction) or means_nondetect(cell)):
        return ""
    measured = [
        other for other in scope.read_as_numbers if needs.fitted and needs.watch and other in needs.watch.measured
    ]
    broken = (scope.cells(other)[np.flatnonzero(scope.broken(other))].decoded() for other in measured)
    words = dict.fromkeys(word for cells in broken for word in cells.spellings() if means_nondetect(word))
    codes = kinds.DATUM.spelt((*recoding.codes, *(word for word in words if not recoding.is_code(word))))
    line = f"write `nondetects {recoding.fraction or 0.65:g}{f', codes = [{codes}]' if codes else ''}`"
    if limit:
        return f"to put a fraction of the detection limit in its place, {line}"
    way = line if name in measured and not recoding.columns else _WRITE_THE_LIMIT
    blank = f"blank {format_text(cell)}, columns = [{format_name(name)}]"
    return f"if it means too little to detect, {way}; if it was not measured, write `{blank}`"
