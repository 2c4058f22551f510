"""What a signature is made of, and what a statement becomes once it has been matched to one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ldaspec.errors import Span
from ldaspec.syntax.tree import Node
from ldaspec.wording import listed


@dataclass(frozen=True)
class Origin:
    """Where a statement's paths start. `prefix` leads there from the main spec's folder, as `include` spelt it."""

    folder: Path
    prefix: str = ""


class Unfit(Exception):
    """A value is not of the kind that was wanted. Its reader may know why, or how it should be written."""

    def __init__(self, help: str = "", *, message: str = "") -> None:
        self.help, self.message = help, message


@dataclass(frozen=True)
class Kind:
    """The values that a parameter takes: fixed `words`, calls of `forms`, and whatever `read` accepts."""

    noun: str = ""
    read: Callable[[Node, Origin], Any] | None = None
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


@dataclass(frozen=True)
class Parameter:
    """`default` is for people to read; the value itself is in `spec.py`."""

    name: str
    kind: Kind
    doc: str = ""
    default: str = ""
    required: bool = False


@dataclass(frozen=True)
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
    default: str = ""
    repeats: Literal["once", "keyed", "several", "additive"] = "once"

    @property
    def for_example(self) -> str:
        return f"for example: {self.example}"

    def option(self, name: str) -> Parameter | None:
        return next((option for option in self.options if option.name == name), None)


@dataclass(frozen=True)
class Bound:
    """The checked values of a statement or form, by parameter. What was left out is absent."""

    name: str
    values: Mapping[str, Any]
    pairs: tuple[tuple[Any, Any], ...]
    span: Span = field(compare=False)
    spans: Mapping[str, Span] = field(compare=False)

    def __getitem__(self, parameter: str) -> Any:
        return self.values[parameter]

    def __contains__(self, parameter: str) -> bool:
        return parameter in self.values

    def get(self, parameter: str, default: Any = None) -> Any:
        return self.values.get(parameter, default)

    def given(self, *parameters: str) -> dict[str, Any]:
        """Those of `parameters` that were spelt out, ready to pass by keyword."""
        return {name: self.values[name] for name in parameters if name in self.values}
