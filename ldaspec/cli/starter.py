"""`ldaspec init`: a first spec for a data file."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from ldaspec.cli.terminal import say, shell_word, show_diagnostics
from ldaspec.data.cells.fields import Names
from ldaspec.data.preview import PreviewColumn, preview, with_remedies
from ldaspec.data.readers.table import CODE_PAGES, Remedy, UnknownEncoding
from ldaspec.errors import Diagnostic, LdaspecError, SourceText, mistake
from ldaspec.language.layout import laid_out
from ldaspec.language.load import load_spec
from ldaspec.language.statements.sources import Source
from ldaspec.report.staging import staged_outputs
from ldaspec.running.inputs import check_inputs
from ldaspec.syntax.kinds import is_encoding
from ldaspec.syntax.spelling import format_name, format_text
from ldaspec.syntax.values import File
from ldaspec.wording import did_you_mean, listed, quoted

# More predictors than this are written as ranges.
_MOST_LISTED = 60
_MOST_LIKELY_GROUPS = 20
_MOST_CODED_GROUPS = 10
_SURVEYED_BYTES = 20_000_000

_WITH_GROUP = """\
# These are the defaults; `ldaspec plan` shows them all.
method lda  # or compare several: method lda, qda, logistic
priors equal  # or: priors proportional

# A check makes the run fail when a result isn't what it should be:
# expect lda.cv.accuracy >= 0.8
"""


def write_starter(data: Path, group: str | None, output: Path | None, sheet: str | None, encoding: str | None) -> None:
    stem = Path(data.name.removesuffix(".gz")).stem.replace("*", "").replace("?", "").strip("_- ") or "analysis"
    target = output or Path(f"{stem}.lda")
    if os.path.lexists(target):
        raise mistake(f"{target} already exists", help="remove it, or name another file with `-o`")
    source, remedies, columns = _looked_at(Source(File(data.absolute(), str(data))), group, sheet, encoding)
    chosen = None if group is None else _column_named(group, columns, data)
    likely = _likely_groups(columns)
    source = replace(source, file=replace(source.file, written=_path_from(target, data)))
    text = _spec_text(stem, source, columns, chosen, likely)
    with staged_outputs() as stage:
        stage(target).write_text(laid_out(SourceText(str(target), text)), encoding="utf-8")
    say(f"Wrote {target}")
    for remedy in remedies:
        say(f"It has `{remedy.spelt}`, which is right if {remedy.condition}.")
    if spoilt := [f"`{column.name}` ({column.strays[0][:20]})" for column in _spoilt(columns, chosen)]:
        say(f"It leaves out {listed(spoilt, most=6)}, for text among the numbers.")
        say("To keep such a column, add it to `predictors`: a run then shows the ways to read it.")
    if not chosen and likely:
        say("It has no `group` yet. These columns look like group labels:")
        say("\n".join(f"  {column.name}: {_labels(column)}" for column in likely))
        say("Remove the # before the right one in the spec.")
    elif not chosen:
        say("It has no `group`, since no column looks like group labels.")
    if faults := _faults(target):
        say("Before it can run, the data needs a decision:")
        show_diagnostics(faults)
    say(f"Next: ldaspec run {shell_word(target)}")


def _looked_at(
    source: Source, group: str | None, sheet: str | None, encoding: str | None
) -> tuple[Source, list[Remedy], list[PreviewColumn]]:
    """The source with the options that it needs, the reasons for them, and its columns."""
    if encoding is not None and not is_encoding(encoding):
        raise mistake(f"no encoding is named {encoding}", help=f"write `--encoding cp1252` for {CODE_PAGES}")
    source = replace(source, sheet=int(sheet) if sheet and sheet.isdecimal() else sheet, encoding=encoding)
    names = [group] if group else []
    try:
        source, remedies = with_remedies(source, names)
        columns = preview(source, names, thorough=True)
        if any("?" in column.strays for column in columns):
            columns = preview(source := replace(source, missing=("?",)), names, thorough=True)
        return source, remedies, [column for column in columns if column.name.strip()]
    except UnknownEncoding as error:
        help = f"add `--encoding cp1252` to the command for {CODE_PAGES}; or save the file as UTF-8"
        raise mistake(error.diagnostics[0].message, help=help) from None


def _faults(path: Path) -> Sequence[Diagnostic]:
    """What would stop a run before it fits anything. A large file's first rows have to do."""
    from ldaspec.data.training import open_training
    from ldaspec.engine.executors import Threads

    try:
        inputs = check_inputs(spec := load_spec(path))
        if sum(map(os.path.getsize, inputs.paths)) <= _SURVEYED_BYTES:
            open_training(inputs.roles.completed(spec), inputs.roles, Threads())
    except LdaspecError as error:
        return error.diagnostics
    return ()


def _path_from(spec: Path, data: Path) -> str:
    """Relative, so that the spec and its data can move together."""
    try:
        return Path(os.path.relpath(data.parent.resolve() / data.name, spec.parent.resolve())).as_posix()
    except ValueError:  # on another drive
        return data.absolute().as_posix()


def _column_named(name: str, columns: Sequence[PreviewColumn], data: Path) -> PreviewColumn:
    names = [column.name for column in columns]
    meant = Names(names).find(name)
    if meant is None:
        help = f"its columns are {quoted(names, most=20)}"
        raise mistake(f"no column named `{name}` in {data}", label=did_you_mean(name, names), help=help)
    return columns[names.index(meant)]


def _likely_groups(columns: Sequence[PreviewColumn]) -> list[PreviewColumn]:
    """Text with a few values comes first, then whole numbers with fewer."""

    def is_likely(column: PreviewColumn) -> bool:
        whole = all(label.lstrip("-").isdigit() for label in column.distinct)
        if column.numeric and not whole:
            return False
        most = _MOST_CODED_GROUPS if column.numeric else _MOST_LIKELY_GROUPS
        return 2 <= len(column.distinct) <= most and not column.running and not _left_out_as(column)

    return sorted(filter(is_likely, columns), key=lambda column: column.numeric)[:8]


def _labels(column: PreviewColumn) -> str:
    return listed((" ".join(label.split())[:30] for label in column.distinct), most=4)


def _spec_text(
    title: str, source: Source, columns: list[PreviewColumn], group: PreviewColumn | None, likely: list[PreviewColumn]
) -> str:
    lines = ["# `ldaspec check` finds mistakes in this file, and `ldaspec run` writes its report."]
    lines += [f"title {format_text(title)}", f"data {source.spelt()}"]
    reasons = {column.name: reason for column in columns if column is not group and (reason := _left_out_as(column))}
    reasons |= {column.name: "With text among the numbers" for column in _spoilt(columns, group)}
    running = [column for column in columns if column.running and column is not group and column.name not in reasons]
    lines += [f"id {format_name(column.name)}  # names each row in the report" for column in running[:1]]
    varied = [
        one
        for one in columns
        if one.field.kind == "text" and one.name not in reasons and len(one.distinct) > _MOST_LIKELY_GROUPS
    ]
    if not running and varied and varied[0] is not group:
        lines.append(f"# id {format_name(varied[0].name)}  # would name each row in the report")
    if group:
        lines += ["", "# The column to predict.", f"group {format_name(group.name)}"]
    else:
        lines += ["", "# Without `group`, only distances between rows and outliers are computed."]
        lines += [f"# group {format_name(column.name)}  # {_labels(column)}" for column in likely] or ["# group COLUMN"]
    # The likeliest group stays out, so that the spec still runs once its line is put in.
    reserved = {column.name for column in [*running, *([group] if group else likely[:1])]} | set(reasons)
    usable = {column.name for column in columns if column.numeric} - reserved
    if not usable:
        raise mistake(
            f"{source.file.written} has no numeric column to use as a predictor",
            help="for categories, write the spec by hand with: predictors a, b, categorical = [a, b]",
        )
    lines += [
        "",
        "# The measurements. Remove any that shouldn't take part.",
        f"predictors {_predictors(columns, usable)}",
    ]
    if running[1:]:
        lines.append(
            f"# Like row numbers, so left out: {listed((format_name(one.name) for one in running[1:]), most=6)}."
        )
    for reason in dict.fromkeys(reasons.values()):
        names = (format_name(name) for name in reasons if reasons[name] == reason)
        lines.append(f"# {reason}, so left out: {listed(names, most=6)}.")
    if text := [column.name for column in columns if column.name not in usable and column.name not in reserved]:
        lines.append(f"# Not numeric, so left out: {listed(map(format_name, text), most=6)}.")
        lines.append("# To use one, list it above and again in the option: categorical = [...]")
    return "\n".join([*lines, "", _WITH_GROUP if group else ""])


def _left_out_as(column: PreviewColumn) -> str | None:
    if column.field.repeated:
        return "Sharing a name"
    if not column.distinct:
        return "Empty"
    return {"hidden": "Hidden", "date": "Dates", "weights": "The file's weights"}.get(column.field.aside or "")


def _spoilt(columns: Sequence[PreviewColumn], group: PreviewColumn | None) -> list[PreviewColumn]:
    """The measurements that would stop a run, unless they are most of them: then the run has to say what to do."""
    numeric = [column for column in columns if column.numeric and not column.running and column is not group]
    spoilt = [column for column in numeric if column.strays]
    return spoilt if 2 * len(spoilt) <= len(numeric) else []


def _predictors(columns: Sequence[PreviewColumn], usable: set[str]) -> str:
    runs = [
        [format_name(one.name) for one in run] for kept, run in groupby(columns, lambda one: one.name in usable) if kept
    ]
    ranged = len(usable) > _MOST_LISTED
    return ", ".join(f"{run[0]}..{run[-1]}" if ranged and len(run) > 2 else ", ".join(run) for run in runs)
