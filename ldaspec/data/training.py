"""Surveys the training data, and stops where going on would mislead."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from ldaspec import limits
from ldaspec.data.cells.labels import likeness
from ldaspec.data.dataset import Column, Dataset, Layout
from ldaspec.data.factors import crossed_coding
from ldaspec.data.readers.table import Origin
from ldaspec.data.schema.labelling import refuse_shared_labels, unmatched_labels
from ldaspec.data.schema.needs import LabelColumn, Needs, Watch
from ldaspec.data.schema.non_measurements import counts_time
from ldaspec.data.schema.predictors import PredictorChoice
from ldaspec.data.schema.roles import Roles, choice_mistakes, leading
from ldaspec.data.survey import notices
from ldaspec.data.survey.batches import dataset_of
from ldaspec.data.survey.gaps import gap_advice
from ldaspec.data.survey.groups import Coding, check_sizes, coding_of, in_order, spellings_of
from ldaspec.data.survey.profile import Profile, Serial
from ldaspec.data.survey.reading import OpenSource, Survey, profile_of, survey
from ldaspec.data.survey.subsets import Parts, divide, open_parts
from ldaspec.data.suspicions.copies import repeated_rows
from ldaspec.data.suspicions.formulas import derived_from_group
from ldaspec.data.suspicions.missing_codes import missing_codes
from ldaspec.data.suspicions.suspicion import Suspicion, settled
from ldaspec.engine.rows import Advance
from ldaspec.engine.sources import Executor
from ldaspec.errors import LdaspecError, mistake
from ldaspec.language.spec import Spec
from ldaspec.results.notices import Notice
from ldaspec.syntax.spelling import format_name
from ldaspec.wording import counted, quoted, verb

_CACHE_BYTES = 500_000_000
_MOST_TEXT_NOTICES = 5


def open_training(
    spec: Spec, roles: Roles, executor: Executor, *, batch_rows: int | None = None, advance: Advance | None = None
) -> Dataset:
    return _dataset(spec, roles, OpenSource.of(spec.data, roles.tables, executor, batch_rows, _CACHE_BYTES, advance))


def open_training_parts(
    spec: Spec,
    roles: Roles,
    column: str,
    executor: Executor,
    *,
    batch_rows: int | None = None,
    advance: Advance | None = None,
) -> Parts:
    """For each value of `column` that `where` keeps, the dataset that `where column == value` would give."""
    source = OpenSource.of(spec.data, roles.tables, executor, batch_rows, _CACHE_BYTES, advance)
    needs, key = replace(_needs(roles, roles.choice), split=column), likeness if roles.needs.merge_similar else str
    subsets, rows = divide(source, needs, key)
    values = in_order(spellings_of(column, rows, spec.group).values(), roles.stored_order(column))
    in_turn = {value: subsets[key(value)] for value in sorted(values, key="".__eq__)}
    return open_parts(source, needs, in_turn, lambda part, _: _dataset(spec, roles, part))


def _dataset(spec: Spec, roles: Roles, source: OpenSource) -> Dataset:
    table = leading(roles.tables)
    if roles.needs.recoding.codes:
        roles = _with_limits(roles, source)
    # `all` judged each column by its first rows. In the rare case that the rest prove it wrong, read again.
    surveyed = survey(source, _needs(roles, roles.choice))
    choice = _revised(spec, roles.choice, surveyed)
    if mistakes := list(choice_mistakes(spec, table, choice)):
        raise LdaspecError(*mistakes)
    if choice.everything != roles.choice.everything:
        del surveyed  # Its cached rows would double the memory.
        surveyed = survey(source, _needs(roles, choice))
    _check_rows(spec, table.origin, surveyed)
    needs, vocabularies = surveyed.needs, surveyed.vocabularies
    codings = {
        one: crossed_coding(surveyed, spec.group, roles.stored_order)
        if spec.group and needs.crossed and one.role == "group"
        else coding_of(surveyed, one, spec.group, roles.stored_order(one.name))
        for one in vocabularies
    }
    by_level = [LabelColumn("level", name) for name in needs.categorical]
    levels = {column.name: codings[column].labels for column in by_level}
    if any(label not in codings[column].codes for column in by_level for label in vocabularies[column].numbers):
        # A level occurs only in rows that aren't fitted, so those rows can't be classified either.
        surveyed = survey(source, replace(needs, levels=levels))
    if spec.group:
        check_sizes(surveyed, spec.group, codings[needs.group_column])
    layout = Layout(
        columns=_columns(spec, choice, levels),
        levels=levels,
        derives=spec.computed,
        kinds=roles.columns.kinds_behind(choice.everything),
        group_column=needs.group,
        groups=codings[needs.group_column].labels if spec.group else (),
        factors=codings[needs.group_column].factors if spec.group else {},
        text_labels=any(field.stored_as_text for field in table.fields if field.name == needs.group),
        unknown=tuple(sorted(needs.unknown)),
        merge_similar=needs.merge_similar,
        id_column=needs.id,
        subject_column=needs.subject,
        weights_column=needs.weights,
        sampling_weights=needs.sampling_weights,
        missing_codes=spec.data.missing if spec.data else (),
        recoding=needs.recoding,
        column_labels=roles.column_labels,
        value_labels=roles.value_labels,
    )
    dataset = replace(
        dataset_of(surveyed, layout, codings),
        predictors=_positions(layout, choice.predictors),
        method_predictors={method: _positions(layout, names) for method, names in choice.by_method.items()},
        kept_predictors=_positions(layout, choice.kept),
    )
    doubts = settled(_suspicions(surveyed, roles), spec.allowed)
    remarks = _notices(spec, choice, surveyed, dataset, codings.get(needs.group_column))
    return replace(dataset, notices=(*remarks, *doubts))


def _with_limits(roles: Roles, source: OpenSource) -> Roles:
    """A code for a nondetect takes its value from the whole of its column, which therefore has to be read first."""
    needs = _needs(roles, roles.choice)
    smallest = profile_of(source, needs).smallest
    limits = {name: value if math.isfinite(value) else None for name, value in smallest.items()}
    return replace(roles, needs=replace(roles.needs, recoding=replace(needs.recoding, limits=limits)))


def _suspicions(surveyed: Survey, roles: Roles) -> Iterator[Suspicion]:
    sample = surveyed.sampling.sample()
    yield from missing_codes(surveyed, sample)
    if surveyed.needs.group:
        yield from repeated_rows(surveyed, sample)
        yield from derived_from_group(surveyed, sample, roles.columns)


def _notices(
    spec: Spec, choice: PredictorChoice, surveyed: Survey, dataset: Dataset, groups: Coding | None
) -> Iterator[Notice]:
    needs = surveyed.needs
    yield from notices.reader_remarks(surveyed)
    yield from notices.skipped_columns(choice.skipped)
    yield from islice(notices.unmatched_texts(surveyed), _MOST_TEXT_NOTICES)
    yield from notices.rows_left_out(surveyed, groups, spec.missing == "available")
    yield from notices.unseen_levels(surveyed)
    yield from notices.mostly_undetected(dataset.nondetects, surveyed.census.cases)
    layout, folds = dataset.layout, {column: dataset.fold_levels[scheme] for scheme, column in needs.folds.items()}
    refuse_shared_labels(layout.value_labels, folds | layout.values, spec.places.get("label"))
    yield from unmatched_labels(layout.value_labels, folds | layout.values, dataset.rows.filtered > 0)
    cases = dict(zip(dataset.labels, dataset.group_units.tolist(), strict=False))
    if dataset.rescaling:
        yield from dataset.rescaling.remarks(dataset.labels or ["all rows"], spec.places.get("weights"))
    yield from notices.small_groups(cases, (spec.components or 1) if spec.projection else len(dataset.predictors))
    if needs.id and needs.group and needs.id not in needs.factors and not needs.subject:
        yield from notices.repeated_ids(dataset.partitions, needs.id)


def _needs(roles: Roles, choice: PredictorChoice) -> Needs:
    numeric = tuple(name for name in choice.everything if name not in choice.categorical)
    recoding, watch = roles.needs.recoding, Watch.of(numeric, choice.answers, leading(roles.tables), roles.columns)
    if recoding.codes:
        read = roles.columns.behind([*numeric, *choice.maybe_numeric, *roles.needs.names()])
        coded = recoding.columns or {*watch.measured, *choice.maybe_numeric}
        recoding = replace(recoding, limits={name: recoding.limits.get(name) for name in read if name in coded})
    return replace(
        roles.needs,
        recoding=recoding,
        watch=watch,
        removable=frozenset(choice.predictors).difference(
            choice.kept, *choice.by_method.values(), roles.columns.behind(choice.answers)
        ),
        numeric=numeric,
        answers=choice.answers,
        categorical=tuple(name for name in choice.everything if name in choice.categorical),
        plotted=tuple(name for name in roles.needs.plotted if name not in choice.predictors or name not in numeric),
        maybe_running=choice.maybe_running,
        maybe_numeric=choice.maybe_numeric,
    )


def _revised(spec: Spec, choice: PredictorChoice, surveyed: Survey) -> PredictorChoice:
    skipped, rising, profile = dict(choice.skipped), [], surveyed.profile
    for name in choice.maybe_running:
        whole = profile.serials.get(name, Serial(0)).pattern
        # The files of a glob may each count their rows from 1.
        each = {file.serials[name].pattern for file in surveyed.files if file.rows}
        skipped.pop(name, None)
        if whole == "consecutive" or each == {"consecutive"}:
            skipped[name] = "running"
        elif whole == "rising" and counts_time(name):
            skipped[name] = "date"
        elif whole == "rising":
            rising.append(name)
    if rising:
        name, names = format_name(rising[0]), ", ".join(map(format_name, rising))
        raise mistake(
            f"{quoted(rising)} only {verb(len(rising), 'rises', 'rise')} down the file, in whole numbers, as an "
            "id does: in a file sorted by group, such a column gives the group away",
            spec.places.get("predictors") or spec.places.get("data"),
            help=f"write {'' if spec.id or rising[1:] else f'`id {name}`, or '}`predictors all, except = [{names}]`; "
            f"if it is a measurement, name it: `predictors all, {names}`",
        )
    for name in choice.maybe_numeric:
        if profile.probes[name, True] > profile.probes[name, False]:
            del skipped[name]
        elif profile.probes[name, False] and skipped[name] == "empty":
            skipped[name] = "names"
    return replace(choice, skipped=skipped, maybe_running=(), maybe_numeric=())


def _check_rows(spec: Spec, origin: Origin, surveyed: Survey) -> None:
    rows, name = surveyed.rows, surveyed.source.name
    if rows.filtered == rows.read:
        hints = (notice.message for notice in notices.unmatched_texts(surveyed))
        cause = "`where` keeps" if spec.filters else "`weights` gives a weight above 0 to"
        span = spec.filters[0].span if spec.filters else spec.places.get("weights")
        help = next(hints, "a row is kept only where every condition is true")
        raise mistake(f"{cause} none of the {counted(rows.read, 'row')} of {name}", span, help=help)
    if not rows.used and rows.incomplete:
        kept = counted(rows.read - rows.filtered, "row")
        raise origin.fault(
            f"none of the {kept} of {name} is complete and labelled",
            gap_advice(surveyed, spec.group.minimum if spec.group else 2),
        )
    for place in filter(None, map(Profile.row_of_totals, surveyed.files)):
        where = f"where not is_missing({format_name(surveyed.needs.group)})" if surveyed.needs.group else "where"
        message = f"{place} is the total of the rows above it, not a case"
        raise origin.fault(message, f"delete it, or leave it out with `{where}`")


def _columns(spec: Spec, choice: PredictorChoice, levels: Mapping[str, Sequence[str]]) -> tuple[Column, ...]:
    span = spec.places.get("predictors")
    if single := [name for name, its in levels.items() if len(its) < 2]:
        raise mistake(
            f"{quoted(single)} {'has' if len(single) == 1 else 'have'} only one level in the rows used",
            span,
            help="a categorical predictor needs two levels or more: remove it from `predictors`",
        )
    columns: list[Column] = []
    for name in choice.everything:
        its_levels = levels[name][1:] if name in levels else [None]
        columns += [Column(name, level, choice.role(name)) for level in its_levels]
    if len(columns) > limits.PREDICTORS:
        message = f"with their levels, the predictors make {len(columns):,} columns; the limit is {limits.PREDICTORS:,}"
        raise mistake(message, span, help="use fewer categorical predictors, or join their rare levels")
    return tuple(columns)


def _positions(layout: Layout, names: Iterable[str]) -> tuple[int, ...]:
    by_source: dict[str, list[int]] = {}
    for position, column in enumerate(layout.columns):
        by_source.setdefault(column.source, []).append(position)
    return tuple(position for name in names for position in by_source[name])
