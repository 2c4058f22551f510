"""What a signature is made of, and what a statement becomes once it has been matched to one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ldaspec.errors import Span, mistake
from ldaspec.immutable import immutable
from ldaspec.syntax.tree import Node
from ldaspec.syntax.values import Word
from ldaspec.wording import listed


class PathBase(NamedTuple):
    """Where a statement's paths start. `prefix` leads there from the main spec's folder, as `include` spelt it."""

    folder: Path
    prefix: str = ""


class Unfit(Exception):
    """A value is not of the kind that was wanted. Its reader may know why, or how it should be written."""

    def __init__(self, help: str = "", *, message: str = "") -> None:
        self.help, self.message = help, message


@immutable
class Kind:
    """The values that a parameter takes: fixed `words`, calls of `forms`, and whatever `read` accepts.

    `spell` writes a value so that it reads back as itself.
    """

    noun: str = ""
    read: Callable[[Node, PathBase], Any] | None = None
    spell: Callable[[Any], str] = str
    words: tuple[str, ...] = ()
    forms: tuple[Signature, ...] = ()
    many: bool = False  # a list of them, or just one
    whole: bool = False
    quoted: bool = False
    condition: bool = False
    names: Literal["columns", "labels", "results", ""] = ""  # what a bare name stands for

    @property
    def choices(self) -> tuple[str, ...]:
        return (*(form.name for form in self.forms), *self.words)

    @property
    def description(self) -> str:
        return listed([*(f"`{choice}`" for choice in self.choices), *filter(None, [self.noun])], "or")

    def spelt(self, value: Any) -> str:
        """A value, or the items of a list without their brackets."""
        if isinstance(value, tuple):
            return ", ".join(map(self.spelt, value))
        return value if isinstance(value, str) and value in self.words else self.spell(value)


@immutable
class Parameter:
    """A positional argument or an option. A `quiet` one is left out of the resolved spec while it is at its default."""

    name: str
    kind: Kind
    doc: str = ""
    default: Any = None
    required: bool = False
    quiet: bool = False

    @property
    def spelt_default(self) -> str:
        return "" if self.default is None else self.kind.spelt(self.default)


@immutable
class Signature:
    """A statement, or a form such as `kfold(…)`. `pairs` takes `key = value` arguments whose keys are the user's.

    A second statement with the same keyword is an error (`once`), replaces nothing unless its key is the same
    (`keyed`), or is allowed: `several` give way to the including file's, and `additive` ones add up with them.
    """

    name: str
    doc: str
    example: str
    positional: tuple[Parameter, ...] = ()
    options: tuple[Parameter, ...] = ()
    pairs: tuple[Kind, Kind] | None = None
    default: str = ""  # what holds without the statement, for people to read
    repeats: Literal["once", "keyed", "several", "additive"] = "once"
    takes_expression: bool = False
    usually_one: bool = False  # it takes a list, but two words side by side are more likely one name

    @property
    def for_example(self) -> str:
        return f"for example: {self.example}"

    def option(self, name: str) -> Parameter | None:
        return next((option for option in self.options if option.name == name), None)


Signatures = Mapping[str, Signature]


@immutable
class Bound:
    """The checked values of a statement or form, by parameter. One that was left out gives its default."""

    signature: Signature = field(compare=False, repr=False)
    name: str
    values: Mapping[str, Any] = field(default_factory=dict)
    pairs: tuple[tuple[Any, Any], ...] = ()
    span: Span | None = field(default=None, compare=False)
    spans: Mapping[str, Span] = field(default_factory=dict, compare=False)  # of those that were typed

    @staticmethod
    def bare(signature: Signature) -> Bound:
        """A statement or form that nobody typed, with all its defaults."""
        return Bound(signature, signature.name)

    def __getitem__(self, parameter: str) -> Any:
        if parameter in self.values:
            return self.values[parameter]
        parameters = (*self.signature.positional, *self.signature.options)
        return next(one.default for one in parameters if one.name == parameter)

    def __contains__(self, parameter: str) -> bool:
        return parameter in self.values

    def given(self, *parameters: str) -> dict[str, Any]:
        """Those of `parameters` that have a value of their own, ready to pass by keyword."""
        return {name: self.values[name] for name in parameters if name in self.values}

    def refuse_options_beside_none(self, parameter: str) -> None:
        if other := next((name for name in self.spans if name != parameter), None):
            raise mistake(f"`{self.name} none` takes no options", self.spans[other], label="remove this")


def refuse_repeats(words: Iterable[Word]) -> None:
    seen: set[str] = set()
    for word in words:
        if word.text in seen:
            raise mistake(f"`{word.text}` is listed twice", word.span, label="remove one of them")
        seen.add(word.text)
