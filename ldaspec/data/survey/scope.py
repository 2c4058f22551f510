"""The columns of one chunk, derived ones too, read on demand."""

from functools import cached_property

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.data.cells import arrow
from ldaspec.data.cells.chunks import Cells, Chunk, Coded
from ldaspec.data.cells.notation import WHOLE, MissingCodes, Notation, detect_notation
from ldaspec.data.cells.side_by_side import as_one_matrix
from ldaspec.data.schema.codes import NULL_LABELS
from ldaspec.data.schema.columns import Columns
from ldaspec.data.schema.expression_types import Types
from ldaspec.data.schema.expressions import Value, evaluate
from ldaspec.data.schema.needs import Needs
from ldaspec.data.survey.nondetects import substituted
from ldaspec.immutable import immutable
from ldaspec.syntax.tree import Cell, Name, Node


@immutable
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
        self.nondetects: dict[str, Flags] = {}  # for each column that has been read
        self.recoding = needs.recoding.renamed(columns.find)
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

    def missing(self, text: str) -> MissingCodes:
        name = self.columns[text]
        return self.recoding.missing_in(name, self.columns.fields.get(name), self.origin.missing)

    def unchecked(self, text: str) -> Value:
        """A column's numbers, with any infinities still among them."""
        name = self.columns[text]
        if name in self._derived and self._derived[name].data.dtype != object:
            return self._derived[name]
        if name not in self._numbers:
            truths = name in self.columns.fields and self.columns.fields[name].kind == "truth"
            values, unreadable = self.cells(name).numbers(lambda: self.notation, self.missing(name), truths)
            value = Value(values, False if unreadable is None else unreadable)
            if self.recoding.fraction and name != self.columns.find(self.needs.weights or ""):
                value, self.nondetects[name] = substituted(value, self.cells(name), name, self.recoding, self.notation)
            self._numbers[name] = value
        return self._numbers[name]

    def as_one_matrix(self, names: tuple[str, ...]) -> Floats | None:
        """The `unchecked` numbers of these columns, if that takes no copy."""
        recoded = self.recoding.blanks or self.recoding.fraction or self.origin.missing.numbers
        as_stored = not recoded and self._derived.keys().isdisjoint(names)
        stored = self.chunk.doubles.run_of(names) if self.chunk.doubles and as_stored else None
        return as_one_matrix([self.unchecked(name).data for name in names]) if stored is None else stored

    def numbers(self, text: str) -> Value:
        value = self.unchecked(text)
        infinite = np.isinf(value.data)
        return Value(np.where(infinite, np.nan, value.data), value.broken | infinite) if infinite.any() else value

    def labels(self, text: str) -> Coded:
        """As the file has them: `unknown` is not applied, so that `where` can see such labels."""
        if self.derived(text):
            return self.cells(text).coded()
        stated = self.needs.stated if self._is_group(text) else ()
        missing, column = self.missing(text), text.casefold()

        def no_label(label: str) -> bool:
            null = label in NULL_LABELS and (column, label) not in self.needs.named_labels
            return (null or missing.no_label(label)) and label not in stated

        return self.cells(text).coded(no_label)

    def derived(self, text: str) -> Value | None:
        """None for a column of the file."""
        return self._derived.get(self.columns[text])

    def _is_group(self, text: str) -> bool:
        return any(self.columns[text] == self.columns[name] for name in self.needs.factors)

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

    @property
    def read_as_numbers(self) -> list[str]:
        """The file's columns that have been so far."""
        return list(self._numbers)

    def broken(self, text: str) -> Flags:
        """The rows in which a column that has been read is broken or infinite."""
        value = self.derived(text) or self._numbers.get(self.columns[text]) or Value(np.zeros(1))
        return np.broadcast_to(value.broken | (value.data.dtype != object and np.isinf(value.data)), self.rows)
