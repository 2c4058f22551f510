"""The columns that a spec can name in one table: the file's own and the derived ones, and mistakes in them."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace

from ldaspec.data.cells.fields import Aside, Field, Kind, Names
from ldaspec.data.cells.notation import NO_NUMBER
from ldaspec.data.readers.table import Origin
from ldaspec.data.schema.expression_types import ANY, NUMBER, TEXT, Type, Types, has_condition, type_mistakes, types_of
from ldaspec.errors import Diagnostic, LdaspecError, Span
from ldaspec.language.spec import Spec
from ldaspec.language.statements.derive import Derive
from ldaspec.syntax.spelling import format_name, format_text
from ldaspec.syntax.tree import EQUALITIES, Binary, Call, Cell, Items, Name, Node, Unary, children, names_in
from ldaspec.syntax.values import Word
from ldaspec.wording import closest, quoted

_TYPES: dict[str, Types] = {"number": NUMBER | TEXT, "category": NUMBER | TEXT, "text": TEXT, "date": TEXT}


class Columns:
    """The columns of one table by name, with their types."""

    def __init__(self, origin: Origin, fields: Iterable[Field], derives: Sequence[Derive]) -> None:
        self.origin = origin
        self.derives = {derive.name.text: derive for derive in derives}
        self.fields = {field.name: field for field in fields if field.name not in self.derives}
        self.names = Names([*self.fields, *self.derives])
        self._derived_types: dict[str, Types] = {}
        for name, derive in self.derives.items():
            self._derived_types[name] = TEXT | types_of(derive.expression, self.types)

    def find(self, text: str) -> str | None:
        return self.names.find(text)

    def __getitem__(self, text: str) -> str:
        name = self.names.find(text)
        assert name is not None, f"`{text}` was not checked against the header"
        return name

    def aside(self, text: str) -> Aside | None:
        field = self.fields.get(self[text])
        return field.aside if field else None

    def labels_by_code(self, text: str) -> dict[str, str]:
        """A column's value labels, for the codes that aren't labels themselves."""
        field = self.fields.get(self[text])
        pairs = zip(field.codes, field.order, strict=False) if field else ()
        return {code: label for code, label in pairs if field and code not in field.order}

    def problem(self, text: str, span: Span | None) -> Diagnostic | None:
        """Why the text doesn't name exactly one column."""
        matches, where = self.names.matches(text), self.origin.name
        if len(matches) > 1:
            return Diagnostic(f"`{text}` could be {quoted(matches, 'or')} in {where}", span, "spell it exactly")
        if matches and matches[0] in self.fields and self.fields[matches[0]].repeated:
            message = f"{where} has more than one column named `{text}`"
            ways = [*self.origin.remedy_for_names(), "give each its own name in the header"]
            return Diagnostic(message, span, help="; or ".join(ways))
        if matches:
            return None
        message = f"no column named `{text}` in {where}"
        likely = closest(text, self.names.exact)
        if likely:
            written = format_name(likely)
            help = "" if written == likely else f"a name like this is written with its backticks: {written}"
            return Diagnostic(message, span, f"did you mean `{written.strip('`')}`?", help)
        named = [field.name for field in self.fields.values() if field.named]
        return Diagnostic(message, span, help=f"its columns are {quoted(named, most=12)}" if named else "")

    def types(self, node: Name | Cell | str) -> Types:
        """A name that is not found can be anything, so that one mistake gets one message."""
        name = self.find(node if isinstance(node, str) else names_in(node)[0].text)
        if name in self.fields:
            return _TYPES.get(self.fields[name].kind, ANY)
        return self._derived_types.get(name or "", ANY)

    def kinds_behind(self, texts: Iterable[str]) -> dict[str, Kind]:
        return {name: self.fields[name].kind for name in self.behind(texts) if name in self.fields}

    def behind(self, texts: Iterable[str]) -> list[str]:
        """These columns and all that they are derived from. A name that is not found stays as it was written."""
        return self._behind(texts, self.derives)

    def _behind(self, texts: Iterable[str], followed: Container[str]) -> list[str]:
        reached: dict[str, None] = {}
        waiting = list(texts)[::-1]
        while waiting:
            text = waiting.pop()
            name = self.names.find(text) or text
            if name in followed and name not in reached:
                waiting += [part.text for part in reversed(names_in(self.derives[name].expression))]
            reached[name] = None
        return list(reached)

    def measured(self, texts: Iterable[str]) -> list[str]:
        """The file's columns behind these, but for those that reach them only through a condition."""
        arithmetic = {name for name, derive in self.derives.items() if not has_condition(derive.expression)}
        return [name for name in self._behind(texts, arithmetic) if name not in self.derives]

    def quantities(self, texts: Iterable[str]) -> list[str]:
        """The file's numeric columns that these derived ones compute with or put in order.

        One that is only tested for equality may well hold codes, and is no quantity.
        """
        reached: dict[tuple[str, bool], None] = {}
        waiting: list[tuple[Node, bool]] = [(self.derives[text].expression, False) for text in texts]
        while waiting:
            node, by_size = waiting.pop()
            match node:
                case Name(text) if (name := self.find(text)) and (name, by_size) not in reached:
                    reached[name, by_size] = None
                    waiting += [(self.derives[name].expression, by_size)] if name in self.derives else []
                case Binary(operator, left, right):
                    waiting += [(side, operator not in (*EQUALITIES, "and", "or")) for side in (right, left)]
                case Call("if", (test, *branches)):
                    waiting += [*((one, by_size) for one in reversed(branches)), (test, False)]
                case Unary("not", operand):
                    waiting.append((operand, False))
                case _:
                    waiting += [(child, by_size) for child in reversed(children(node))]
        fields = (self.fields[name] for name, by_size in reached if by_size and name in self.fields)
        return [field.name for field in fields if field.kind not in ("text", "date", "truth")]


def expressions_of(spec: Spec) -> Iterator[tuple[Node, Type | None]]:
    yield from ((derive.expression, None) for derive in spec.computed)
    yield from ((condition, "truth") for condition in spec.filters)
    yield from ((scheme.condition, "truth") for scheme in spec.schemes if scheme.condition)


def expression_mistakes(spec: Spec, columns: Columns) -> Iterator[Diagnostic]:
    for expression, wanted in expressions_of(spec):
        unknown = list(_name_mistakes(expression, columns, compared=False))
        yield from unknown or type_mistakes(expression, columns.types, wanted)


def _name_mistakes(node: Node, columns: Columns, compared: bool) -> Iterator[Diagnostic]:
    """A `compared` node stands where a label might: `F` in `sex == F`, or `non-smoker`, which reads as a difference."""
    typed = node.span.text
    one_word = isinstance(node, Call) or (isinstance(node, Binary) and node.operator in "-/" and " " not in typed)
    names = names_in(node) if one_word else []
    if isinstance(node, Name) or any(not columns.names.matches(name.text) for name in names):
        text = node.text if isinstance(node, Name) else typed
        problem = columns.problem(text, node.span)
        if problem is None and not isinstance(node, Name):
            yield Diagnostic("a column's name like this goes in backticks", node.span, f"write {format_name(text)}")
            return
        if problem and compared and not isinstance(node, Call) and not columns.names.matches(text):
            help = f"if it is a label, put it in quotes: {format_text(text)}"
            if text.casefold() in NO_NUMBER:
                help = "a missing value equals nothing: test for one with `is_missing(…)` or `not is_missing(…)`"
            yield replace(problem, help=help)
            return
        if problem and isinstance(node, Name):
            yield problem
    equality = isinstance(node, Binary) and node.operator in EQUALITIES
    for position, child in enumerate(children(node)):
        yield from _name_mistakes(child, columns, (equality and position == 1) or isinstance(node, Items))


def copied_columns(keep: Sequence[Word | str], headers: Sequence[Columns]) -> tuple[str, ...]:
    """Those that `keep` names. `all` is every column of the files, and one that is named has to be in them all."""
    named = [word for word in keep if isinstance(word, Word)]
    problems = (next(filter(None, (one.problem(word.text, word.span) for one in headers)), None) for word in named)
    if mistakes := list(filter(None, problems)):
        raise LdaspecError(*mistakes)
    fields = [field for columns in headers for field in columns.fields.values()] if len(named) < len(keep) else []
    every = [field.name for field in fields if not field.blank and field.position >= 0]
    return tuple(dict.fromkeys([*every, *(headers[0][word.text] for word in named)]))
