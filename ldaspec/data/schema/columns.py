"""The columns that a spec can name in one table: the file's own, and the derived ones."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from ldaspec.data.cells.fields import Field, Names
from ldaspec.data.readers.table import Origin
from ldaspec.data.schema.expression_types import ANY, NUMBER, TEXT, Types, types_of
from ldaspec.errors import Diagnostic, Span
from ldaspec.language.statements.derive import Derive
from ldaspec.syntax.spelling import format_name
from ldaspec.syntax.tree import Cell, Name
from ldaspec.syntax.walk import names_in
from ldaspec.wording import closest, quoted

_TYPES: dict[str, Types] = {"number": NUMBER | TEXT, "category": NUMBER | TEXT, "text": TEXT, "date": TEXT}


class Columns:
    def __init__(self, origin: Origin, fields: Iterable[Field], derives: Sequence[Derive]) -> None:
        self.origin = origin
        self.derives = {derive.name.text: derive for derive in derives}
        self.fields = {field.name: field for field in fields if field.name not in self.derives}
        self.names = Names([*self.fields, *self.derives])

    def find(self, text: str) -> str | None:
        return self.names.find(text)

    def __getitem__(self, text: str) -> str:
        name = self.find(text)
        assert name is not None, f"`{text}` was not checked against the header"
        return name

    def problem(self, text: str, span: Span | None) -> Diagnostic | None:
        """Why the text doesn't name exactly one column."""
        matches, where = self.names.matches(text), self.origin.name
        if len(matches) > 1:
            return Diagnostic(f"`{text}` could be {quoted(matches, 'or')} in {where}", span, "spell it exactly")
        if matches and matches[0] in self.fields and self.fields[matches[0]].repeated:
            message = f"{where} has more than one column named `{text}`"
            return Diagnostic(message, span, help="give each its own name in the header")
        if matches:
            return None
        message = f"no column named `{text}` in {where}"
        likely = closest(text, self.names.exact)
        if likely:
            return Diagnostic(message, span, f"did you mean `{format_name(likely).strip('`')}`?", _spelling(likely))
        named = [field.name for field in self.fields.values() if field.named]
        return Diagnostic(message, span, help=f"its columns are {quoted(named, most=12)}" if named else "")

    @cached_property
    def _derived_types(self) -> dict[str, Types]:
        found: dict[str, Types] = {}
        for name, derive in self.derives.items():
            found[name] = TEXT | types_of(derive.expression, lambda node: self._types(node, found))
        return found

    def _types(self, node: Name | Cell | str, derived: dict[str, Types]) -> Types:
        name = self.find(node if isinstance(node, str) else names_in(node)[0].text)
        if name in self.fields:
            return _TYPES.get(self.fields[name].kind, ANY)
        return derived.get(name or "", ANY)

    def types(self, node: Name | Cell | str) -> Types:
        """A name that is not found can be anything, so that one mistake gets one message."""
        return self._types(node, self._derived_types)

    def behind(self, texts: Iterable[str]) -> list[str]:
        """These columns and all that they are derived from. A name that is not found stays as it was written."""
        found: dict[str, None] = {}
        waiting = list(texts)[::-1]
        while waiting:
            text = waiting.pop()
            name = self.find(text) or text
            if name not in found:
                found[name] = None
                if name in self.derives:
                    waiting += [part.text for part in reversed(names_in(self.derives[name].expression))]
        return list(found)


def _spelling(name: str) -> str:
    written = format_name(name)
    return "" if written == name else f"a name like this is written with its backticks: {written}"
