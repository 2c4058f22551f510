"""Surveys the training data, and stops where going on would mislead."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import islice

import numpy as np

from ldaspec import limits
from ldaspec.data.dataset import Column, Dataset, Layout
from ldaspec.data.hashes import Hashes
from ldaspec.data.readers.table import DataTable
from ldaspec.data.schema.needs import Key, Needs
from ldaspec.data.schema.predictors import Choice
from ldaspec.data.schema.roles import Roles, choice_mistakes, leading
from ldaspec.data.survey import notices
from ldaspec.data.survey.batches import partitions_of
from ldaspec.data.survey.groups import Coding, check_sizes, groups_of, levels_of, subjects_of
from ldaspec.data.survey.reading import Survey, survey
from ldaspec.data.survey.row_numbers import Run
from ldaspec.engine.sources import Executor
from ldaspec.errors import LdaspecError, mistake
from ldaspec.language.spec import Spec
from ldaspec.syntax.spelling import format_name
from ldaspec.wording import counted, listed, quoted

_CACHE_BYTES = 500_000_000
_MOST_TEXT_NOTICES = 5


def open_training(spec: Spec, roles: Roles, executor: Executor, *, batch_rows: int | None = None) -> Dataset:
    tables, table = roles.tables, leading(roles.tables)
    hashes = Hashes(spec.data, tables)

    def surveyed(choice: Choice, levels: Mapping[str, tuple[str, ...]] | None = None) -> Survey:
        return survey(tables, replace(_needs(roles.needs, choice), levels=levels), executor, batch_rows, _CACHE_BYTES)

    # `all` judged each column by its first rows. In the rare case that the rest prove it wrong, read again.
    found = surveyed(roles.choice)
    choice = _revised(spec, roles.choice, found)
    if mistakes := list(choice_mistakes(spec, table, choice)):
        raise LdaspecError(*mistakes)
    if choice.everything != roles.choice.everything:
        del found  # Its cached rows would double the memory.
        found = surveyed(choice)
    _check_rows(spec, table, found)
    codings = _codings(spec, table, found)
    levels = {name: codings[Key("level", name)].labels for name in found.needs.categorical}
    level_keys = [key for key in codings if key.role == "level"]
    if any(label not in codings[key].codes for key in level_keys for label in found.vocabularies[key].kept_rows()):
        # A level occurs only in rows that aren't fitted, so those rows can't be classified either.
        found = surveyed(choice, levels)

    needs = found.needs
    group_key = Key("group", needs.group or "")
    labels: tuple[str, ...] = ()
    group_rows, group_cases = np.array([found.rows.used]), np.array([found.counts["cases"]])
    if spec.group and needs.group:
        coding, vocabulary = codings[group_key], found.vocabularies[group_key]
        labels = coding.labels
        group_rows, group_cases = coding.total(vocabulary.used_rows()), coding.total(vocabulary.cases())
        incomplete = coding.total(vocabulary.kept_rows()) - group_rows
        check_sizes(needs.group, spec.group, labels, group_cases, incomplete, bool(spec.filters), _gaps(found))
    layout = Layout(
        columns=_columns(spec, choice, levels),
        levels=levels,
        derives=spec.derives,
        group_column=needs.group,
        groups=labels,
        unknown=tuple(sorted(needs.unknown)),
        merge_similar=needs.merge_similar,
        id_column=needs.id,
        subject_column=needs.subject,
        weights_column=needs.weights,
        missing_codes=spec.data.missing if spec.data else (),
        column_labels=roles.column_labels,
    )
    partitions = partitions_of(found, layout, {key: c.codes for key, c in codings.items()}, len(labels), batch_rows)
    predictors = _positions(layout, choice.predictors)
    remarks = [
        *notices.reader_remarks(tables),
        *notices.skipped_columns(choice.skipped),
        *islice(notices.unmatched_texts(found), _MOST_TEXT_NOTICES),
        *notices.rows_left_out(found, spec.missing == "available"),
        *notices.unseen_levels(found, table.origin.name),
    ]
    if labels:
        remarks += notices.small_groups(labels, group_cases, spec.pca.components if spec.pca else len(predictors))
    if needs.id and needs.group and needs.id != needs.group and not needs.subject:
        remarks += notices.repeated_ids(partitions, needs.id)
    return Dataset(
        layout,
        partitions,
        found.rows,
        labels,
        group_rows,
        group_cases,
        files=hashes.files(file.rows for file in found.files),
        notices=tuple(remarks),
        left_out=tuple(found.left_out),
        subjects=len(codings[Key("subject", needs.subject)].labels) if needs.subject else 0,
        fold_levels={scheme: codings[Key("fold", column)].labels for scheme, column in needs.folds.items()},
        predictors=predictors,
        method_predictors={method: _positions(layout, names) for method, names in choice.by_method.items()},
        kept_predictors=_positions(layout, choice.kept),
    )


def _needs(needs: Needs, choice: Choice) -> Needs:
    numeric = tuple(name for name in choice.everything if name not in choice.categorical)
    return replace(
        needs,
        numeric=numeric,
        categorical=tuple(name for name in choice.everything if name in choice.categorical),
        plotted=tuple(name for name in needs.plotted if name not in choice.predictors or name not in numeric),
        maybe_running=choice.maybe_running,
        maybe_numeric=choice.maybe_numeric,
    )


def _revised(spec: Spec, choice: Choice, found: Survey) -> Choice:
    skipped, rising = dict(choice.skipped), []
    for name in choice.maybe_running:
        runs = [file.runs[name] for file in found.files if file.runs]
        # The files of a glob may each count their rows from 1.
        whole = reduce(Run.then, runs, Run(0)).pattern
        each = {run.pattern for run in runs}
        skipped.pop(name, None)
        if whole == "consecutive" or each == {"consecutive"}:
            skipped[name] = "running"
        elif whole == "rising":
            rising.append(name)
    if rising:
        name = format_name(rising[0])
        others = ", ".join(map(format_name, rising))
        raise mistake(
            f"{quoted(rising)} only {'rises' if len(rising) == 1 else 'rise'} down the file, in whole numbers, as an "
            "id does: in a file sorted by group, such a column gives the group away",
            spec.places.get("predictors") or spec.places.get("data"),
            help=f"write {'' if spec.id else f'`id {name}`, or '}`predictors all, except = [{others}]`; "
            f"if it is a measurement, name it: `predictors all, {others}`",
        )
    for name in choice.maybe_numeric:
        if found.counts["number", name] > found.counts["text", name]:
            del skipped[name]
        elif found.counts["text", name]:
            skipped[name] = "text"
    return replace(choice, skipped=skipped, maybe_running=(), maybe_numeric=())


def _check_rows(spec: Spec, table: DataTable, found: Survey) -> None:
    rows, origin = found.rows, table.origin
    name = spec.data.file.written if spec.data and table.path else origin.name
    if not rows.read:
        raise origin.no_rows(name)
    if rows.filtered == rows.read:
        hints = [notice.message for notice in notices.unmatched_texts(found)]
        cause = "`where` keeps" if spec.filters else "`weights` gives a weight above 0 to"
        span = spec.filters[0].span if spec.filters else spec.places.get("weights")
        help = hints[0] if hints else "a row is kept only where every condition is true"
        raise mistake(f"{cause} none of the {counted(rows.read, 'row')} of {name}", span, help=help)
    if not rows.used and rows.incomplete:
        kept = counted(rows.read - rows.filtered, "row")
        raise origin.fault(f"none of the {kept} of {name} is complete and labelled", _gaps(found))
    for file in found.files:
        if file.last and _is_total(file.last[0], np.asarray(file.sums), file.rows):
            group = found.needs.group
            where = f"where not is_missing({format_name(group)})" if group else "where"
            raise origin.fault(
                f"{file.last[1]} is the total of the rows above it, not a case",
                f"delete it, or leave it out with `{where}`",
            )


def _gaps(found: Survey) -> str:
    """The columns with most missing values, and how to do without the emptiest."""
    gaps = sorted(((name, count) for (name,), count in found.counted("gap").items()), key=lambda gap: -gap[1])
    text = listed((f"`{name}` is missing in {counted(count, 'row')}" for name, count in gaps), most=5) if gaps else ""
    predictors = (*found.needs.numeric, *found.needs.categorical)
    if emptiest := [format_name(name) for name, count in gaps if name in predictors and 2 * count > gaps[0][1]]:
        text += f": add `except = [{', '.join(emptiest[:10])}]` to `predictors`"
    return text


def _is_total(last: np.ndarray, sums: np.ndarray, rows: int) -> bool:
    with np.errstate(all="ignore"):
        matches = np.count_nonzero((last != 0) & np.isclose(last, sums - last, rtol=1e-4, atol=0))
    # In a handful of rows of one column, it could be chance.
    return bool(2 * matches > np.count_nonzero(~np.isnan(last)) and rows > 3 and matches * rows >= 10)


def _codings(spec: Spec, table: DataTable, found: Survey) -> dict[Key, Coding]:
    stored = {field.name: field.order for field in table.fields}
    codings = {}
    for key, vocabulary in found.vocabularies.items():
        if key.role == "group" and spec.group:
            codings[key] = groups_of(key, vocabulary, spec.group, stored.get(key.column, ()))
        elif key.role == "subject":
            codings[key] = subjects_of(key, vocabulary, spec.group)
        else:
            codings[key] = levels_of(key, vocabulary, spec.group, stored.get(key.column, ()))
    return codings


def _columns(spec: Spec, choice: Choice, levels: Mapping[str, Sequence[str]]) -> tuple[Column, ...]:
    span = spec.places.get("predictors")
    if single := [name for name, its in levels.items() if len(its) < 2]:
        raise mistake(
            f"{quoted(single)} {'has' if len(single) == 1 else 'have'} only one level in the rows used",
            span,
            help="a categorical predictor needs two levels or more: remove it from `predictors`",
        )
    columns: list[Column] = []
    for name in choice.everything:
        columns += [Column(name, level) for level in levels[name][1:]] if name in levels else [Column(name)]
    if len(columns) > limits.PREDICTORS:
        message = f"with their levels, the predictors make {len(columns):,} columns; the limit is {limits.PREDICTORS:,}"
        raise mistake(message, span, help="use fewer categorical predictors, or join their rare levels")
    return tuple(columns)


def _positions(layout: Layout, names: Iterable[str]) -> tuple[int, ...]:
    by_source: dict[str, list[int]] = {}
    for position, column in enumerate(layout.columns):
        by_source.setdefault(column.source, []).append(position)
    return tuple(position for name in names for position in by_source[name])
