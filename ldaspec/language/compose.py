"""Reads a spec with what it includes and what `--set` replaces, down to one list of checked statements."""

import os
import posixpath
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from ldaspec import limits
from ldaspec.errors import LdaspecError, SourceText, Span, mistake
from ldaspec.immutable import immutable
from ldaspec.language.spec import STATEMENTS
from ldaspec.syntax.hints import place_of
from ldaspec.syntax.matcher import Matcher, likely_keyword
from ldaspec.syntax.mistakes import Mistakes
from ldaspec.syntax.parse import parse_statements, source_text
from ldaspec.syntax.signatures import Bound, PathBase
from ldaspec.syntax.values import File

# The name of the source of a statement that was given on the command line.
OVERRIDES = "--set"


@immutable
class Entry:
    """A checked statement, with the place of its keyword."""

    keyword_span: Span
    bound: Bound

    @property
    def slot(self) -> Hashable:
        """What a statement of an including file, or of `--set`, must share with this one to replace it."""
        statement = STATEMENTS[self.bound.name]
        return (statement.name, *statement.key(self.bound)) if statement.repeats == "keyed" else statement.name


_Slots = dict[Hashable, list[Entry]]


@dataclass
class Composition:
    """A spec's statements. `broken` has the keywords of those left out, so that nothing complains of their absence."""

    entries: list[Entry] = field(default_factory=list)
    included: list[Path] = field(default_factory=list)
    broken: set[str] = field(default_factory=set)
    mistakes: Mistakes = field(default_factory=Mistakes)

    @contextmanager
    def reading(self, keyword: str) -> Iterator[None]:
        """A mistake ends the block, joins the others, and marks the statement as broken."""
        try:
            yield
        except LdaspecError as error:
            self.mistakes.extend(error.diagnostics)
            self.broken.add(keyword)


def read_source(path: Path, name: str, span: Span | None = None) -> SourceText:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return source_text(name, file.read(limits.SPEC_CHARACTERS + 1))
    except UnicodeDecodeError:
        raise mistake(f"{name} isn't UTF-8 text", span, help="a spec is a text file: save it as UTF-8") from None
    except OSError as error:
        raise mistake(f"can't read {name}: {(error.strerror or str(error)).lower()}", span) from None


def compose(source: SourceText, folder: Path, path: Path | None, overrides: Sequence[str]) -> Composition:
    composer = _Composer(len(source.text))
    stated = composer.slots([source], PathBase(folder))
    replacements = composer.slots([source_text(OVERRIDES, text) for text in overrides], PathBase(Path.cwd()))
    chain = (os.path.realpath(path),) if path else ()
    slots = composer.with_includes(stated | replacements, chain, final=set(replacements))
    composer.result.entries = [entry for entries in slots.values() for entry in entries]
    return composer.result


def _meaning(entry: Entry) -> Bound:
    """Equal for two statements that say the same, though each spells its paths from its own folder."""
    values = {
        name: os.path.realpath(one.path) if isinstance(one, File) else one for name, one in entry.bound.values.items()
    }
    return replace(entry.bound, values=values)


class _Composer:
    """The reader of a spec and the files that it includes, each once, within the limit on their `characters`."""

    def __init__(self, characters: int) -> None:
        self.result = Composition()
        self.mistakes = self.result.mistakes
        self.characters = characters
        self.files: dict[str, _Slots] = {}

    def slots(self, sources: list[SourceText], base: PathBase) -> _Slots:
        slots: _Slots = {}
        for entry in (entry for source in sources for entry in self._entries(source, base)):
            earlier = slots.setdefault(entry.slot, [])
            if earlier and STATEMENTS[entry.bound.name].repeats in ("once", "keyed"):
                self._given_twice(entry, earlier[0])
            else:
                earlier.append(entry)
        return slots

    def _entries(self, source: SourceText, base: PathBase) -> Iterator[Entry]:
        parsed, matcher = parse_statements(source, STATEMENTS, self.mistakes), Matcher(STATEMENTS, base, self.mistakes)
        faulty = parsed.unreadable
        for statement in parsed.statements:
            bound = matcher.statement(statement)
            if bound is None:
                faulty.append(statement.keyword.text.lower())
            elif bound.pairs and STATEMENTS[bound.name].repeats == "keyed":
                yield from (Entry(statement.keyword.span, replace(bound, pairs=(pair,))) for pair in bound.pairs)
            else:
                yield Entry(statement.keyword.span, bound)
        self.result.broken |= {likely_keyword(word, STATEMENTS) or word for word in set(faulty)}

    def _given_twice(self, entry: Entry, first: Entry) -> None:
        signature, span = STATEMENTS[entry.bound.name], entry.keyword_span
        what, help = f"`{signature.name}` is", "remove one of them"
        if entry.bound.pairs and signature.repeats == "keyed":
            what, span = f"`{signature.name} {entry.bound.pairs[0][0].text}` is", entry.bound.pairs[0][0].span
        elif signature.name == "cost":
            what = "the cost of this mistake is"
        elif signature.positional and signature.positional[0].kind.many and not signature.usually_one:
            help = f"list them all in one statement, {signature.for_example}"
        self.mistakes.add(f"{what} given twice", span, f"first given on {place_of(first.keyword_span, span)}", help)

    def with_includes(self, stated: _Slots, chain: tuple[str, ...], final: set[Hashable]) -> _Slots:
        """A file's `stated` slots over those that it includes. Nothing is added to the slots in `final`."""
        inherited: _Slots = {}
        for include in stated.pop("include", []):
            for slot, entries in self._included(include.bound["value"], chain).items():
                if STATEMENTS[entries[0].bound.name].repeats == "additive":
                    # A file that is reached along two paths still counts once.
                    together = {id(entry): entry for entry in [*inherited.get(slot, []), *entries]}
                    inherited[slot] = list(together.values())
                elif slot not in stated:
                    self._agree(inherited.setdefault(slot, entries), entries)
        for slot, entries in stated.items():
            inherited[slot] = entries if slot in final else [*inherited.get(slot, []), *entries]
        return inherited

    def _agree(self, first: list[Entry], second: list[Entry]) -> None:
        if list(map(_meaning, first)) != list(map(_meaning, second)):
            bound = second[0].bound
            label = f"it differs from {place_of(first[0].keyword_span, second[0].keyword_span)}"
            help = f"settle it with a `{bound.name}` statement in the file that includes them"
            self.mistakes.add(f"two included files disagree about `{bound.name}`", bound.span, label, help)

    def _included(self, file: File, chain: tuple[str, ...]) -> _Slots:
        real = os.path.realpath(file.path)
        if real in self.files:
            return self.files[real]
        try:
            source = self._read(file, real, chain)
        except LdaspecError as error:
            self.mistakes.extend(error.diagnostics)
            if real not in chain:
                self.result.broken |= set(STATEMENTS)
            return {}
        stated = self.slots([source], PathBase(file.path.parent, posixpath.dirname(file.written.replace("\\", "/"))))
        for bound in (entry.bound for entries in stated.values() for entry in entries):
            if STATEMENTS[bound.name].names_output(bound):
                help = "move it to the including spec, or every spec that includes this one would write the same file"
                self.mistakes.add("an included file can't name an output", bound.span, help=help)
        self.files[real] = self.with_includes(stated, (*chain, real), set())
        return self.files[real]

    def _read(self, file: File, real: str, chain: tuple[str, ...]) -> SourceText:
        if real in chain:
            circle = " → ".join(os.path.basename(link) for link in (*chain[chain.index(real) :], real))
            raise mistake(f"the includes go round in a circle: {circle}", file.span, label="remove this `include`")
        if len(chain) > limits.NESTING:
            raise mistake(f"includes are nested too deeply: the limit is {limits.NESTING}", file.span)
        self.result.included.append(file.path)
        assert file.span is not None
        typed = file.span.text.strip('"').replace("\\", "/")
        name = os.path.normpath(os.path.join(os.path.dirname(file.span.source.name), typed))
        source = read_source(file.path, name, file.span)
        self.characters += len(source.text)
        if self.characters > limits.SPEC_CHARACTERS:
            raise mistake(
                f"with its includes, the spec is over the limit of {limits.SPEC_CHARACTERS:,} characters", file.span
            )
        return source
