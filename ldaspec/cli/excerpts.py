"""A diagnostic with its line of the spec and carets, in the manner of rustc."""

from rich.cells import cell_len

from ldaspec.cli.terminal import paint
from ldaspec.errors import Diagnostic, Span

_WIDTH = 110
_CONTEXT = 40


def render(diagnostic: Diagnostic) -> str:
    lines = [f"{paint('error', 'red')}: {diagnostic.message}"]
    span, notes = diagnostic.span, [diagnostic.help]
    gutter = " " * (len(str(span.line)) if span else 1)
    if span:
        before, marked, after = _excerpt(span)
        bar = paint(f"{gutter} |", "blue")
        carets = paint(f"{'^' * max(1, cell_len(marked))} {diagnostic.label}".rstrip(), "red")
        lines += [
            f"{gutter}{paint('-->', 'blue')} {span.source.name}:{span.line}:{span.column}",
            bar,
            f"{paint(f'{span.line} |', 'blue')} {before}{marked}{after}".rstrip(),
            f"{bar} {' ' * cell_len(before)}{carets}",
        ]
    else:
        notes.insert(0, diagnostic.label)
    for note in filter(None, notes):
        lines.append(f"{gutter} {paint('= help:', 'blue')} " + note.replace("\n", f"\n{gutter}{' ' * 9}"))
    return "\n".join(lines)


def _excerpt(span: Span) -> tuple[str, str, str]:
    """The span's first line, in three parts. A long line is cut to what lies around the span."""
    text = span.source.text
    before = text[span.start - span.column + 1 : span.start]
    line = text[span.start : span.start + 2 * _WIDTH].partition("\n")[0]
    marked, after = line[: span.end - span.start], line[span.end - span.start :]
    if len(before) + len(line) > _WIDTH:
        before = before if len(before) <= _CONTEXT else "…" + before[-_CONTEXT:]
        if len(marked) > _WIDTH - _CONTEXT:
            marked, after = marked[: _WIDTH - _CONTEXT], "…"
        elif len(after) > _CONTEXT:
            after = after[:_CONTEXT] + "…"
    return before.replace("\t", "    "), marked.replace("\t", "    "), after.replace("\t", "    ")
