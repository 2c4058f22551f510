"""`ldaspec init`: a first spec for a data file."""

import os
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from ldaspec.cli.terminal import say, shell_word
from ldaspec.data.cells.fields import Names
from ldaspec.data.preview import PreviewColumn, preview
from ldaspec.errors import SourceText, mistake
from ldaspec.language.layout import laid_out
from ldaspec.language.statements.sources import Source
from ldaspec.report.staging import staged_outputs
from ldaspec.syntax.spelling import format_name, format_text
from ldaspec.syntax.values import File
from ldaspec.wording import did_you_mean, listed, quoted

# More predictors than this are written as ranges.
_MOST_LISTED = 60
_MOST_LIKELY_GROUPS = 20
_MOST_CODED_GROUPS = 10

_WITH_GROUP = """\
# These are the defaults; `ldaspec plan` shows them all.
method lda  # or compare several: method lda, qda, logistic
priors equal  # or: priors proportional

# A check makes the run fail when a result isn't what it should be:
# expect lda.cv.accuracy >= 0.8
"""


def write_starter(data: Path, group: str | None, output: Path | None) -> None:
    stem = Path(data.name.removesuffix(".gz")).stem.replace("*", "").replace("?", "").strip("_- ") or "analysis"
    target = output or Path(f"{stem}.lda")
    if os.path.lexists(target):
        raise mistake(f"{target} already exists", help="remove it, or name another file with `-o`")
    columns = [column for column in preview(Source(File(data.absolute(), str(data)))) if column.name.strip()]
    chosen = None if group is None else _column_named(group, columns, data)
    likely = _likely_groups(columns)
    text = _spec_text(stem, _path_from(target, data), columns, chosen, likely)
    with staged_outputs() as stage:
        stage(target).write_text(laid_out(SourceText(str(target), text)), encoding="utf-8")
    say(f"Wrote {target}")
    if not chosen and likely:
        say("It has no `group` yet. These columns look like group labels:")
        say("\n".join(f"  {column.name}: {_labels(column)}" for column in likely))
        say("Remove the # before the right one in the spec.")
    elif not chosen:
        say("It has no `group`, since no column looks like group labels.")
    say(f"Next: ldaspec run {shell_word(target)}")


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
        return 2 <= len(column.distinct) <= most and not column.running

    return sorted(filter(is_likely, columns), key=lambda column: column.numeric)[:8]


def _labels(column: PreviewColumn) -> str:
    return listed((" ".join(label.split())[:30] for label in column.distinct), most=4)


def _spec_text(
    title: str, path: str, columns: list[PreviewColumn], group: PreviewColumn | None, likely: list[PreviewColumn]
) -> str:
    lines = ["# `ldaspec check` finds mistakes in this file, and `ldaspec run` writes its report."]
    lines += [f"title {format_text(title)}", f"data {format_text(path)}"]
    running = [column for column in columns if column.running and column is not group]
    lines += [f"id {format_name(column.name)}  # names each row in the report" for column in running[:1]]
    varied = [column for column in columns if not column.numeric and len(column.distinct) > _MOST_LIKELY_GROUPS]
    if not running and varied and varied[0] is not group:
        lines.append(f"# id {format_name(varied[0].name)}  # would name each row in the report")
    if group:
        lines += ["", "# The column to predict.", f"group {format_name(group.name)}"]
    else:
        lines += ["", "# Without `group`, only distances between rows and outliers are computed."]
        lines += [f"# group {format_name(column.name)}  # {_labels(column)}" for column in likely] or ["# group COLUMN"]
    # The likeliest group stays out, so that the spec still runs once its line is put in.
    reserved = {column.name for column in [*running, *([group] if group else likely[:1])]}
    usable = {column.name for column in columns if column.numeric} - reserved
    if not usable:
        raise mistake(
            f"{path} has no numeric column to use as a predictor",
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
    if text := [column.name for column in columns if column.name not in usable and column.name not in reserved]:
        lines.append(f"# Not numeric, so left out: {listed(map(format_name, text), most=6)}.")
        lines.append("# To use one, list it above and again in the option: categorical = [...]")
    return "\n".join([*lines, "", _WITH_GROUP if group else ""])


def _predictors(columns: Sequence[PreviewColumn], usable: set[str]) -> str:
    runs = [
        [format_name(one.name) for one in run] for kept, run in groupby(columns, lambda one: one.name in usable) if kept
    ]
    ranged = len(usable) > _MOST_LISTED
    return ", ".join(f"{run[0]}..{run[-1]}" if ranged and len(run) > 2 else ", ".join(run) for run in runs)
