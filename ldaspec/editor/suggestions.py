"""What can stand at a place in a spec. Completion offers all of it, and a hover explains the one that is there."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from lark import Token
from lsprotocol.types import CompletionItemKind as Item

from ldaspec.editor.reference import describe, describe_parameter
from ldaspec.immutable import immutable
from ldaspec.language.expectations import result_names
from ldaspec.language.spec import STATEMENTS, Spec
from ldaspec.results.catalogue import TableResult
from ldaspec.syntax.expressions import FORMULA, FUNCTIONS, usage
from ldaspec.syntax.signatures import Kind, Signature
from ldaspec.syntax.spelling import format_label, format_name
from ldaspec.syntax.tokens import CLOSERS, OPENERS, code_in, end_of, logical_lines, start_of

# The data's columns, each with some of its values. It is called only when they are needed.
Columns = Callable[[], dict[str, tuple[str, ...]]]
_WORDS = ("NAME", "QUOTED_NAME", "AND", "OR", "NOT", "IN")


@immutable
class Suggestion:
    """A word that could stand at a place, as it would be typed. `doc` is Markdown."""

    text: str
    kind: Item
    doc: str = ""


@dataclass
class _Bracket:
    """A statement or an open bracket, with the tokens so far of the argument that is being typed."""

    opener: str
    owner: str
    argument: list[Token]
    commas: int = 0


def word_at(text: str, offset: int) -> tuple[int, int] | None:
    """Where the word that the cursor is in, or just after, starts and ends. None inside a string or a comment."""
    for token in (token for line in logical_lines(text) for token in line):
        start, end = start_of(token), end_of(token)
        if start <= offset <= end and (token.type in _WORDS or (token.type == "UNCLOSED" and token[0] == "`")):
            return (start, offset) if token.type == "UNCLOSED" else (start, end)
        if token == "." and end == offset and start and (before := word_at(text[:start], start)):
            return before[0], end
        closed = token.type.endswith("STRING")
        if (closed or token.type in ("COMMENT", "UNCLOSED")) and start < offset <= end - closed:
            return None
    return offset, offset


def suggestions_at(text: str, start: int, spec: Spec, columns: Columns) -> list[Suggestion]:
    """For a word that starts at `start`."""
    # A stand-in for the word shows which statement it would belong to, even at the start of a line.
    *_, line = logical_lines(f"{text[:start]}x")
    tokens = code_in(line)[:-1]
    if not tokens:
        return [Suggestion(name, Item.Keyword, describe(signature)) for name, signature in STATEMENTS.items()]
    if tokens[0].lower() not in STATEMENTS:
        return []
    brackets = [_Bracket("", tokens[0].lower(), [])]
    for token in tokens[1:]:
        inner = brackets[-1]
        if token.type in CLOSERS and len(brackets) > 1:
            brackets.pop()
        elif token.type == "COMMA":
            inner.argument, inner.commas = [], inner.commas + 1
        else:
            inner.argument.append(token)
            if token.type in OPENERS:
                brackets.append(_Bracket(token, "".join(inner.argument[-2:-1]), []))
    return list(dict.fromkeys(_Suggester(spec, columns).inside(STATEMENTS[brackets[0].owner], brackets)))


@immutable
class _Suggester:
    """The source of suggestions for one spec."""

    spec: Spec
    columns: Columns

    def inside(self, signature: Signature, brackets: Sequence[_Bracket]) -> Iterator[Suggestion]:
        here, *deeper = brackets
        kinds = _kinds(signature, here)
        for form in (form for kind in kinds for form in kind.forms):
            if deeper and form.name == deeper[0].owner.lower():
                yield from self.inside(form, deeper)
                return
        table = result_names(self.spec).get(deeper[-1].owner) if deeper and deeper[-1].opener == "[" else None
        if isinstance(table, TableResult):
            axis = table.columns if deeper[-1].commas else table.rows
            yield from (Suggestion(label, Item.Value) for label in axis.labels)
            yield from self._names(axis.names)
            return
        for kind in kinds:
            yield from self._values(kind)
        if not here.argument:
            yield from (Suggestion(one.name, Item.Property, describe_parameter(one)) for one in signature.options)

    def _values(self, kind: Kind) -> Iterator[Suggestion]:
        yield from (Suggestion(form.name, Item.Function, describe(form)) for form in kind.forms)
        yield from (Suggestion(word, Item.EnumMember) for word in kind.words)
        yield from self._names(kind.names)
        if kind.condition or kind is FORMULA:
            for name, function in FUNCTIONS.items():
                yield Suggestion(name, Item.Function, f"`{usage(name)}`: {function.doc}")

    def _names(self, what: str) -> Iterator[Suggestion]:
        if what == "results":
            for name, entry in result_names(self.spec).items():
                shape = ""
                if isinstance(entry, TableResult):
                    shape = f"\n\nA table. Rows: {entry.rows.description}. Columns: {entry.columns.description}."
                yield Suggestion(name, Item.Variable, f"{entry.title}.{shape}")
        elif what == "columns":
            for name, values in self.columns().items():
                examples = ", ".join(map(format_label, values[:5]))
                yield Suggestion(format_name(name), Item.Field, f"A column: {examples}…")
            for one in self.spec.derives:
                yield Suggestion(format_name(one.name.text), Item.Field, f"Derived: `{one.expression.span.text}`")
        elif what == "labels" and self.spec.group:
            by_name = {name.casefold(): values for name, values in self.columns().items()}
            labels = by_name.get(self.spec.group.column.text.casefold(), ())
            yield from (Suggestion(format_label(label), Item.Value) for label in labels)


def _kinds(signature: Signature, bracket: _Bracket) -> list[Kind]:
    """The kinds of value that fit after what has been typed of this argument."""
    if bracket.argument[1:2] == ["="]:
        option = signature.option(bracket.argument[0].lower())
        if option:
            return [option.kind]
        return [signature.pairs[1]] if signature.pairs else []
    kinds = [one.kind for index, one in enumerate(signature.positional) if index == bracket.commas or one.kind.many]
    return [*kinds, signature.pairs[0]] if signature.pairs else kinds
