"""Gathers a spec's mistakes, so that all are reported at once."""

from collections.abc import Iterable

from ldaspec.errors import Diagnostic, LdaspecError, Span

# A file with more than this is no spec at all, and the rest would only bury the first.
MOST_MISTAKES = 50


class Mistakes:
    """The diagnostics of one spec so far, up to a limit."""

    def __init__(self) -> None:
        self.diagnostics: list[Diagnostic] = []

    def add(self, message: str, span: Span | None, label: str = "", help: str = "") -> None:
        self.extend([Diagnostic(message, span, label, help)])

    def extend(self, diagnostics: Iterable[Diagnostic]) -> None:
        """Raises with all that were found so far, once there are too many."""
        for diagnostic in diagnostics:
            if len(self.diagnostics) == MOST_MISTAKES:
                raise LdaspecError(
                    *in_reading_order(self.diagnostics), Diagnostic(f"stopped after {MOST_MISTAKES} mistakes")
                )
            self.diagnostics.append(diagnostic)


def in_reading_order(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Each mistake once, by file and then by place."""

    def place(diagnostic: Diagnostic) -> tuple[bool, str, int]:
        span = diagnostic.span
        return (False, span.source.name, span.start) if span else (True, "", 0)

    return tuple(sorted(dict.fromkeys(diagnostics), key=place))
