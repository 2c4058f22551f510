"""Compares two runs, and prints the differences as text or Markdown."""

import re
from collections.abc import Iterator, Sequence

from ldaspec.cli.diff import cases, changes
from ldaspec.cli.diff.sides import Side, load_side
from ldaspec.cli.status import Status
from ldaspec.cli.terminal import aligned, paint, say
from ldaspec.immutable import immutable
from ldaspec.wording import counted, listed

_MOST_CASES = 50
_FEWEST_DIGITS = 4


@immutable
class _Section:
    """One kind of difference: lines that start with `-` or `+`, or a table of names; and a closing remark."""

    title: str
    signed_lines: Sequence[str] = ()
    head: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    remark: str = ""


def show_diff(old_name: str, new_name: str, markdown: bool) -> Status:
    old, new = load_side(old_name), load_side(new_name)
    sections = [one for one in _sections(old, new) if one.signed_lines or one.rows or one.remark]
    notes = [*old.notes, *new.notes]
    verdict = "Nothing else differs." if notes else "No differences."
    versions = [side.document["provenance"].get("version") for side in (old, new)]
    if versions[0] != versions[1]:
        notes.append(f"The runs were made by ldaspec {versions[0]} and {versions[1]}.")
    if not sections:
        notes.append(verdict)
    elif not cases.rows_correspond(old, new):
        notes.append("Cases weren't compared: to follow them when rows come and go, give both specs an `id`.")
    if markdown:
        blocks = [f"### {_code(old_name)} → {_code(new_name)}", *map(_as_markdown, sections), *map(_escaped, notes)]
    else:
        blocks = [*map(_as_text, sections), *notes]
    say("\n\n".join(blocks))
    return Status.DIFFERENT if sections else Status.DONE


def _sections(old: Side, new: Side) -> Iterator[_Section]:
    before, after = old.document, new.document
    yield _Section("Settings", list(changes.changed_settings(before, after)))
    yield _Section("Data", head=("File", "Before", "After"), rows=list(changes.changed_files(before, after)))
    yield _Section("Checks", head=("Check", "Before", "After"), rows=list(changes.changed_checks(before, after)))
    yield _Section("Warnings", list(changes.changed_warnings(before, after)))
    for kind in ("values", "tables"):
        rows = [(one.name, *_told_apart(one.old, one.new), one.remark) for one in changes.moved(kind, before, after)]
        yield _Section(f"{kind.title()} that moved, largest first", head=("Result", "Before", "After", ""), rows=rows)
    yield _Section("New results", remark=listed(changes.results_only_in(after, before), most=12))
    yield _Section("Results that are gone", remark=listed(changes.results_only_in(before, after), most=12))
    if cases.rows_correspond(old, new):
        changed = cases.changed_cases(old, new)
        yield _Section(
            "Cases that changed group",
            head=("Case" if cases.has_ids(new) else "Row", "Before", "After", "In"),
            rows=changed[:_MOST_CASES],
            remark=f"There are {counted(len(changed), 'change')} in all." if len(changed) > _MOST_CASES else "",
        )


def _told_apart(old: object, new: object) -> tuple[str, str]:
    """Both values, with the fewest digits that show a difference."""
    digits = next((digits for digits in range(_FEWEST_DIGITS, 17) if _spelt(old, digits) != _spelt(new, digits)), 17)
    return _spelt(old, digits), _spelt(new, digits)


def _spelt(value: object, digits: int) -> str:
    if isinstance(value, list):
        return listed(value, most=digits) or "none"
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    return "undefined" if value is None else str(value)


def _as_text(section: _Section) -> str:
    lines = [paint(section.title, "")]
    lines += ["  " + paint(line, "green" if line[0] == "+" else "red") for line in section.signed_lines]
    if section.rows:
        lines.append(aligned([section.head, *section.rows], indent="  "))
    return "\n".join([*lines, *([f"  {section.remark}"] if section.remark else [])])


def _as_markdown(section: _Section) -> str:
    blocks = [f"#### {section.title}"]
    if section.signed_lines:
        lines = "\n".join(section.signed_lines)
        fence = _longer_than_backticks_in(lines, least=3)
        blocks.append(f"{fence}diff\n{lines}\n{fence}")
    if section.rows:
        body = [[_code(name).replace("|", "\\|"), *map(_escaped, rest)] for name, *rest in section.rows]
        table = [section.head, ["---"] * len(section.head), *body]
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in table))
    return "\n\n".join([*blocks, *filter(None, [_escaped(section.remark)])])


def _longer_than_backticks_in(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    ticks, line = _longer_than_backticks_in(text, least=1), " ".join(text.split())
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def _escaped(text: str) -> str:
    """Labels are the user's text, and stay text in a pull request."""
    return re.sub(r"[\\`*\[\]<>|&~$@#]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))
