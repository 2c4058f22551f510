"""From a file or a string to a checked `Spec`: parse, compose, bind, check."""

from collections.abc import Sequence
from pathlib import Path

from ldaspec.errors import Diagnostic, LdaspecError, SourceText
from ldaspec.immutable import immutable
from ldaspec.language.bind import bind
from ldaspec.language.compose import compose, read_source
from ldaspec.language.consistency import inconsistencies
from ldaspec.language.spec import Spec
from ldaspec.syntax.mistakes import in_reading_order
from ldaspec.syntax.parse import source_text


@immutable
class Draft:
    """A spec without its faulty statements, whose keywords are in `broken`. Editors and `check` go on from it."""

    spec: Spec
    diagnostics: tuple[Diagnostic, ...]
    broken: frozenset[str]

    def finished(self) -> Spec:
        if self.diagnostics:
            raise LdaspecError(*self.diagnostics)
        return self.spec


def load_spec(path: Path) -> Spec:
    return draft_of_file(path).finished()


def spec_from_text(text: str, *, folder: Path | None = None) -> Spec:
    """The spec in a string. Its paths start at `folder`, or at the working directory, and it has no default reports."""
    return draft_of_text(text, folder).finished()


def draft_of_text(text: str, folder: Path | None = None) -> Draft:
    return _draft(source_text("<spec>", text), (folder or Path()).absolute(), None, ())


def draft_of_file(path: Path, overrides: Sequence[str] = (), *, source: SourceText | None = None) -> Draft:
    """`overrides` are statements, as `--set` takes them. `source` is an editor's unsaved text for the file."""
    absolute = path.absolute()
    return _draft(source or read_source(path, str(path)), absolute.parent, absolute, overrides)


def _draft(source: SourceText, folder: Path, path: Path | None, overrides: Sequence[str]) -> Draft:
    composition = compose(source, folder, path, overrides)
    spec = bind(composition, path)
    composition.mistakes.extend(inconsistencies(spec, composition.broken))
    return Draft(spec, in_reading_order(composition.mistakes.diagnostics), frozenset(composition.broken))
