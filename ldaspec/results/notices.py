"""A notice: a code with its arguments, and the sentences that say the same to a reader."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import field, replace
from functools import wraps
from typing import Any, Literal, ParamSpec

from ldaspec.immutable import immutable

Level = Literal["warning", "info"]
Arguments = ParamSpec("Arguments")


@immutable
class Notice:
    """Something that the reader should know. Code goes by `code`, `about` and `arguments`, and never by `message`.

    `message` gives the cause, its consequence and the fix, with names and lines of a spec in backticks. `about` has
    the results or namespaces that it concerns.
    """

    code: str
    level: Level
    message: str
    about: tuple[str, ...] = ()
    arguments: Mapping[str, Any] = field(default_factory=dict, compare=False)

    def on(self, *names: str) -> Notice:
        return replace(self, about=names)

    def warning_if(self, serious: object) -> Notice:
        return replace(self, level="warning" if serious else "info")

    def concerns(self, result: str) -> bool:
        """Whether it is about this result, or about a namespace that holds it."""
        return any(f"{result}.".startswith(f"{name}.") for name in self.about)


def notice(code: str, level: Level = "warning") -> Callable[[Callable[Arguments, str]], Callable[Arguments, Notice]]:
    """Declares a notice by the function that words it. Its arguments are plain data, and stay with the notice."""

    def declare(wording: Callable[Arguments, str]) -> Callable[Arguments, Notice]:
        signature = inspect.signature(wording)

        @wraps(wording)
        def make(*positional: Arguments.args, **named: Arguments.kwargs) -> Notice:
            arguments = dict(signature.bind(*positional, **named).arguments)
            return Notice(code, level, wording(*positional, **named), arguments=arguments)

        return make

    return declare


@notice("unavailable", "info")
def unavailable(what: str, reason: str, fix: str = "") -> str:
    return f"{what} can't be computed: {reason}." + (f" To get it, {fix}." if fix else "")
