"""The columns of one chunk, derived ones too, read on demand; and the cause of an entry that is broken."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.data.cells import arrow
from ldaspec.data.cells.chunks import Cells, Chunk, Coded
from ldaspec.data.cells.notation import COMMA, POINT, WHOLE, Notation, detect_notation, tidy
from ldaspec.data.schema.columns import Columns
from ldaspec.data.schema.expression_types import ISO_DATE, TEXT, Types
from ldaspec.data.schema.expressions import Value, evaluate
from ldaspec.data.schema.needs import Needs
from ldaspec.errors import LdaspecError, mistake
from ldaspec.syntax.hints import shortened
from ldaspec.syntax.spelling import format_expression, format_name, format_text
from ldaspec.syntax.tree import Cell, Name, Node, names_in
from ldaspec.wording import listed


@dataclass(frozen=True)
class Excerpt(Chunk):
    """Some rows of a chunk, with their numbers in the source, and the notation that the whole chunk showed."""

    rows: Ints
    notation: Notation


class ChunkScope:
    """The columns of a chunk by name. The spec's names, or the layout's, may differ in case from this file's."""

    def __init__(self, chunk: Chunk, columns: Columns, needs: Needs, derives: list[str]) -> None:
        self.chunk, self.columns, self.needs, self.origin = chunk, columns, needs, columns.origin
        self.rows = len(chunk.lines)
        self._numbers: dict[str, Value] = {}
        self._derived: dict[str, Value] = {}
        for name in derives:
            self._derived[name] = self.evaluate(columns.derives[name].expression)

    def evaluate(self, node: Node) -> Value:
        value = evaluate(node, self)
        return Value(np.broadcast_to(value.data, self.rows), np.broadcast_to(value.broken, self.rows))

    def cells(self, text: str) -> Cells:
        name = self.columns[text]
        if name in self._derived:
            data = self._derived[name].data
            return Cells(arrow.strings(data.tolist())) if data.dtype == object else Cells(None, np.array(data))
        position = self.columns.fields[name].position
        return self.chunk.columns.get(position) or Cells(None, np.full(self.rows, np.nan))

    @cached_property
    def notation(self) -> Notation:
        if known := self.chunk.notation if isinstance(self.chunk, Excerpt) else self.origin.notation:
            return known
        predictors = {self.columns[name] for name in self.needs.numeric}
        fields = self.columns.fields.values()
        numeric = [field.position for field in fields if field.kind in ("number", "empty") or field.name in predictors]
        marked = (self.chunk.columns[at].marked_cells() for at in numeric if at in self.chunk.columns)
        return detect_notation(marked, self.origin.separator) or WHOLE

    def unchecked(self, text: str) -> Value:
        """A column's numbers, with any infinities still among them."""
        name = self.columns[text]
        if name in self._derived and self._derived[name].data.dtype != object:
            return self._derived[name]
        if name not in self._numbers:
            truths = name in self.columns.fields and self.columns.fields[name].kind == "truth"
            values, unreadable = self.cells(name).numbers(lambda: self.notation, self.origin.missing, truths)
            self._numbers[name] = Value(values, False if unreadable is None else unreadable)
        return self._numbers[name]

    def numbers(self, text: str) -> Value:
        value = self.unchecked(text)
        infinite = np.isinf(value.data)
        return Value(np.where(infinite, np.nan, value.data), value.broken | infinite) if infinite.any() else value

    def labels(self, text: str) -> Coded:
        """As the file has them: `unknown` is not applied, so that `where` can see such labels."""
        if self.derived(text):
            return self.cells(text).coded()
        stated = self.needs.stated if self._is_group(text) else ()
        return self.cells(text).coded(lambda label: self.origin.missing.no_label(label) and label not in stated)

    def derived(self, text: str) -> Value | None:
        """None for a column of the file."""
        return self._derived.get(self.columns[text])

    def _is_group(self, text: str) -> bool:
        return self.needs.group is not None and self.columns[text] == self.columns[self.needs.group]

    def types(self, node: Name | Cell) -> Types:
        return self.columns.types(node)

    def value(self, node: Name | Cell, text: bool) -> Value:
        assert isinstance(node, Name)
        if not text:
            value = self.numbers(node.text)
            return Value(arrow.as_typed(value.data), value.broken) if self.cells(node.text).single_precision else value
        if derived := self.derived(node.text):
            return derived.as_text()
        loose = self.needs.merge_similar and self._is_group(node.text)
        return Value(self.labels(node.text).texts(), False, loose, self.columns.labels_by_code(node.text))

    def locate(self, row: int) -> str:
        return self.origin.locate(int(self.chunk.lines[row]))

    def explain(self, source: str | Node, row: int) -> LdaspecError:
        """Why a column or an expression is broken in a row: follows derived columns down to the first cause."""
        while True:
            if isinstance(source, str):
                name = self.columns[source]
                if name not in self._derived:
                    return self._bad_cell(name, row)
                source = self.columns.derives[name].expression
            names = list(dict.fromkeys(name.text for name in names_in(source)))
            cause = next((name for name in names if self._is_broken(name, row)), None)
            if cause is None:
                return self._no_answer(source, names, row)
            source = cause

    def _is_broken(self, text: str, row: int) -> bool:
        value = self.derived(text) or self._numbers.get(self.columns[text])
        if value is None:
            return False
        entry: Floats = value.data[row]
        return bool(np.broadcast_to(value.broken, self.rows)[row] or (value.data.dtype != object and np.isinf(entry)))

    def _no_answer(self, node: Node, names: list[str], row: int) -> LdaspecError:
        cells = {name: self.cells(name).text(row) for name in names}
        given = listed((f"`{name}` is {cell or 'missing'}" for name, cell in cells.items()), most=5)
        undated = any(self.columns.types(name) == TEXT and not ISO_DATE.fullmatch(cell) for name, cell in cells.items())
        if undated and any(sign in format_expression(node) for sign in "<>"):
            help = "text can be put in order only as dates written like 2024-12-31"
        elif self.needs.to_classify:
            help = "correct the row, or empty the cell"
        else:
            help = "leave out such rows with `where`, or give them a value with `if(condition, then, otherwise)`"
        message = f"`{format_expression(node)}` has no finite value in {self.locate(row)}"
        return mistake(message + (f", where {given}" if given else ""), node.span, help=help)

    def _bad_cell(self, name: str, row: int) -> LdaspecError:
        cell, place = self.cells(name).text(row), self.locate(row)
        shown = shortened(cell)
        if np.isinf(self.unchecked(name).data[row]):
            return self.origin.fault(
                f"`{name}` is infinite in {place}", "correct the cell, or empty it to mark the value as missing"
            )
        point, comma = POINT.read(tidy(cell)), COMMA.read(tidy(cell))
        if point is not None and comma is not None and self.notation == WHOLE:
            return self.origin.fault(
                f"`{name}` has `{shown}` in {place}, which could mean {point:g} or {comma:g}",
                f'add `decimal = "."` after the file\'s name to read it as {point:g}, or `decimal = ","` for {comma:g}',
            )
        if point is None and comma is not None and self.notation == WHOLE:
            return self.origin.fault(
                f"`{name}` has `{shown}` in {place}, which could be {comma:g} or a list of codes",
                f'for {comma:g}, add `decimal = ","` after the file\'s name; '
                f"for codes, add `except = [{format_name(name)}]` to `predictors`",
            )
        if point is not None or comma is not None:
            mark = "." if point is not None else ","
            return self.origin.fault(
                f"`{name}` has `{shown}` in {place}, with other marks than the numbers that are being read",
                f'correct the cell; if the whole file is written so, add `decimal = "{mark}"` after its name',
            )
        ways = [*self.origin.remedy_at(int(self.chunk.lines[row])), "correct the cell, and keep units in the header"]
        # A row of units has a word in every column, and one fix should cover them all.
        beside = (other for other in self._numbers if self._is_broken(other, row))
        words = dict.fromkeys([cell, *(self.cells(other).text(row) for other in beside)])
        codes = ", ".join(format_text(word) for word in list(words)[:20] if shortened(word) == word)
        if codes:
            ways += [f"if it means that there is no value, add `missing = [{codes}]` after the file's name"]
        if self.needs.levels is None and name in self.needs.numeric:
            ways += [f"if the column is no measurement, add `except = [{format_name(name)}]` to `predictors`"]
        return self.origin.fault(f"`{name}` has text where a number belongs: `{shown}` in {place}", "; ".join(ways))
