"""A spec that is open in an editor: its mistakes, its data's columns, and its places in the editor's terms."""

import os
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import TextDocument

from ldaspec.errors import Diagnostic, LdaspecError, SourceText
from ldaspec.language.files import inputs_of
from ldaspec.language.load import Draft, draft_of_file
from ldaspec.language.spec import Spec
from ldaspec.running.inputs import check_draft
from ldaspec.syntax.parse import plain_text, source_text

# Larger data is looked at when the spec is opened or saved, and not at each keystroke.
_QUICK_BYTES = 2_000_000


class OpenSpec:
    """A spec as an editor has it now, saved or not."""

    def __init__(self, document: TextDocument) -> None:
        self.path = Path(to_fs_path(document.uri) or "untitled.lda")
        self._codec = document.position_codec
        self._typed = document.source
        self.text = plain_text(self._typed)
        self._lines = self.text.split("\n")
        self._starts = list(accumulate((len(line) + 1 for line in self._lines), initial=0))

    @cached_property
    def source(self) -> SourceText:
        return source_text(str(self.path), self._typed)

    @cached_property
    def draft(self) -> Draft:
        try:
            return draft_of_file(self.path, source=self.source)
        except LdaspecError as error:
            return Draft(Spec(self.path.stem), error.diagnostics, frozenset())

    def offset(self, position: types.Position) -> int:
        number = min(position.line, len(self._lines) - 1)
        units = accumulate(self._codec.client_num_units(character) for character in self._lines[number])
        return self._starts[number] + sum(total <= position.character for total in units)

    def range(self, start: int, end: int) -> types.Range:
        return types.Range(self._position(start), self._position(end))

    def _position(self, offset: int) -> types.Position:
        before = self.text[:offset]
        return types.Position(before.count("\n"), self._codec.client_num_units(before.rpartition("\n")[2]))

    def columns(self) -> dict[str, tuple[str, ...]]:
        """The data's columns, each with its first distinct values."""
        from ldaspec.data.preview import preview

        with suppress(LdaspecError):
            if self.draft.spec.data:
                return {column.name: column.distinct for column in preview(self.draft.spec.data)}
        return {}

    def diagnostics(self, typing: bool) -> list[types.Diagnostic]:
        spec, mistakes = self.draft.spec, self.draft.diagnostics
        quick = all(os.path.isfile(one.path) and os.path.getsize(one.path) < _QUICK_BYTES for one in inputs_of(spec))
        # A spec with no data may be one that others include, which is no mistake.
        if (spec.data or spec.use) and (quick or not typing):
            try:
                check_draft(self.draft)
            except LdaspecError as error:
                mistakes = error.diagnostics
        return [self._converted(diagnostic) for diagnostic in mistakes]

    def _converted(self, diagnostic: Diagnostic) -> types.Diagnostic:
        message = "\n".join(filter(None, [diagnostic.message, diagnostic.label, diagnostic.help]))
        span = diagnostic.span
        if span and span.source is self.source:
            place = self.range(span.start, span.end)
        else:
            # A mistake in another file is shown on the first `include`, or else the first line.
            number = next((index for index, line in enumerate(self._lines) if line.lower().startswith("include")), 0)
            place = self.range(self._starts[number], self._starts[number + 1] - 1)
            if span:
                message = f"{Path(span.source.name).name}:{span.line}:{span.column}: {message}"
        return types.Diagnostic(place, message, types.DiagnosticSeverity.Error, source="ldaspec")
