"""Places in a spec, the messages that point at them, and the one exception that carries them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import field

from ldaspec.immutable import immutable


@immutable
class SourceText:
    """A spec or template as it was read. `name` is how messages refer to it."""

    name: str
    text: str = field(repr=False)


@immutable
class Span:
    """Characters `start` up to `end` of a source."""

    source: SourceText
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)


@immutable
class Diagnostic:
    """One mistake: `label` stands beside the carets, and `help` below them shows the fix."""

    message: str
    span: Span | None = None
    label: str = ""
    help: str = ""

    def __str__(self) -> str:
        lines = [f"error: {self.message}"]
        if self.span:
            lines.append(f" --> {self.span.source.name}:{self.span.line}:{self.span.column}")
        return "\n".join([*lines, *filter(None, [self.label, self.help])])


class LdaspecError(Exception):
    """The spec, the data or a template is at fault. `diagnostics` has every mistake that was found."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


def mistake(message: str, span: Span | None = None, *, label: str = "", help: str = "") -> LdaspecError:
    """An error with a single diagnostic, ready to raise."""
    return LdaspecError(Diagnostic(message, span, label, help))


@contextmanager
def collected(mistakes: list[Diagnostic]) -> Iterator[None]:
    """A mistake ends the block and joins the list, so that all can be reported together."""
    try:
        yield
    except LdaspecError as error:
        mistakes.extend(error.diagnostics)


class Undefined(Exception):
    """The data can't support a computation. It stops the full fit; elsewhere it only makes a result unavailable.

    `keyword` names the statement to point at.
    """

    def __init__(self, reason: str, fix: str = "", keyword: str = "predictors") -> None:
        super().__init__(reason, fix, keyword)
        self.reason, self.fix, self.keyword = reason, fix, keyword
