"""Reads cases that the rule wasn't fitted to, in the layout of its training data."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from ldaspec.data.cells.labels import clean
from ldaspec.data.dataset import Dataset, Layout
from ldaspec.data.factors import with_new_cells
from ldaspec.data.readers import open_memory, open_source
from ldaspec.data.readers.table import DataTable, Origin
from ldaspec.data.schema.columns import Columns, copied_columns
from ldaspec.data.schema.needs import LabelColumn, Needs, Watch
from ldaspec.data.schema.new_data import check_headers, table_of_cases
from ldaspec.data.survey import notices
from ldaspec.data.survey.batches import dataset_of
from ldaspec.data.survey.groups import Coding, coding_of, with_new_labels
from ldaspec.data.survey.reading import OpenSource, survey
from ldaspec.data.survey.segments import known_label
from ldaspec.data.survey.subsets import FailedPart, divide, open_parts
from ldaspec.data.suspicions.missing_codes import missing_codes
from ldaspec.data.suspicions.suspicion import settled
from ldaspec.engine.rows import Advance
from ldaspec.engine.sources import Executor
from ldaspec.errors import LdaspecError, mistake
from ldaspec.language.spec import Spec
from ldaspec.language.statements.sources import Predict, Source
from ldaspec.results.notices import Notice
from ldaspec.syntax.values import Word
from ldaspec.wording import counted, quoted

# These rows are read only a few times, and the training data has the larger share of the memory.
_CACHE_BYTES = 100_000_000

# A file, a run of `predict case(…)` statements or an in-memory table.
NewCases = Source | Sequence[Predict] | object


def open_new(
    spec: Spec,
    cases: NewCases,
    layout: Layout,
    needed: Collection[int],
    executor: Executor,
    *,
    labelled: bool,
    batch_rows: int | None = None,
    keep: Sequence[Word | str] = (),
    advance: Advance | None = None,
) -> Dataset:
    """Only the `needed` columns of the layout are read."""
    needs = _with_predictors(_needs(spec, layout, labelled), layout, needed)
    return _dataset(spec, layout, *_opened(spec, cases, layout, needs, executor, batch_rows, keep, advance))


def open_new_parts(
    spec: Spec,
    cases: NewCases,
    column: str,
    rules: Mapping[str, tuple[Layout, Collection[int]]],
    executor: Executor,
    *,
    labelled: bool,
    batch_rows: int | None = None,
    keep: Sequence[Word | str] = (),
    advance: Advance | None = None,
) -> dict[str, Dataset]:
    """`rules` has the layout and the needed columns for each value of `column`. A value with no rows has no part.

    A fault in any part's rows stops them all, as it would stop a source that is not divided.
    """
    layouts = [layout for layout, _ in rules.values()]
    columns = dict.fromkeys(layout.columns[at] for layout, needed in rules.values() for at in needed)
    joint = replace(layouts[0], columns=tuple(columns))
    needs = _with_predictors(replace(_needs(spec, joint, labelled), split=column), joint, range(len(columns)))
    source, needs, remarks = _opened(spec, cases, joint, needs, executor, batch_rows, keep, advance)
    subsets, _ = divide(source, needs, partial(known_label, list(rules), needs.merge_similar))

    def open_part(part: OpenSource, value: str) -> Dataset:
        return _dataset(spec, rules[value][0], part, _with_predictors(needs, *rules[value]), remarks)

    parts = open_parts(source, needs, {value: subsets[value] for value in (*rules, "") if value in subsets}, open_part)
    if failed := next((part for part in parts.values() if isinstance(part, FailedPart)), None):
        raise LdaspecError(*failed.diagnostics)
    return {value: part for value, part in parts.items() if isinstance(part, Dataset)}


def _opened(
    spec: Spec,
    cases: NewCases,
    layout: Layout,
    needs: Needs,
    executor: Executor,
    batch_rows: int | None,
    keep: Sequence[Word | str],
    advance: Advance | None,
) -> tuple[OpenSource, Needs, list[Notice]]:
    """The source, the needs that its header can meet, and notices of those that it can't."""
    tables: list[DataTable]
    if isinstance(cases, Source):
        names = Columns(Origin(""), (), needs.derives).behind(needs.names())
        tables = open_source(replace(cases, missing=(*cases.missing, *layout.missing_codes)), names)
    elif isinstance(cases, list | tuple) and cases and all(isinstance(item, Predict) for item in cases):
        tables = [table_of_cases(spec, cases, layout, needs)]
    else:
        tables = [open_memory(cases, layout.missing_codes)]
    needs, remarks = check_headers(spec, tables, needs)
    headers = [Columns(table.origin, table.fields, needs.derives) for table in tables]
    if spec.missing == "available":
        stand_ins = tuple(
            name
            for name in layout.stand_ins
            if not any(columns.problem(source, None) for columns in headers for source in columns.behind([name]))
        )
        needs = replace(needs, stand_ins=stand_ins, numeric=tuple(dict.fromkeys([*needs.numeric, *stand_ins])))
    if keep:
        needs = replace(needs, copied=copied_columns(keep, headers))
    return OpenSource.of(cases, tables, executor, batch_rows, _CACHE_BYTES, advance), needs, remarks


def _dataset(spec: Spec, layout: Layout, source: OpenSource, needs: Needs, remarks: Sequence[Notice]) -> Dataset:
    if needs.group:
        table = source.tables[0]
        columns = Columns(table.origin, table.fields, needs.derives)
        needs = replace(needs, watch=Watch.of(needs.numeric, needs.answers, table, columns))
    surveyed, name = survey(source, needs), source.name
    codings = {LabelColumn("level", column): Coding.of(layout.levels[column], {}) for column in needs.categorical}
    if needs.group:
        codings[needs.group_column] = (
            with_new_cells(surveyed, layout, spec.group)
            if needs.crossed
            else with_new_labels(surveyed, layout.groups, spec.group)
        )
    codings |= {one: coding_of(surveyed, one, spec.group) for one in needs.label_columns if one.role == "subject"}
    dataset = replace(dataset_of(surveyed, layout, codings), is_batch=source.tables[0].origin.unit != "case")
    remarks = [*notices.reader_remarks(surveyed), *remarks]
    if needs.group:
        if unseen := dict(list(zip(dataset.labels, dataset.group_rows.tolist(), strict=True))[len(layout.groups) :]):
            remarks.append(notices.unseen_labels(unseen, name))
        remarks += notices.rows_left_out(surveyed, codings[needs.group_column], spec.missing == "available")
    if needs.watch and surveyed.census.used:
        remarks += settled(missing_codes(surveyed, surveyed.sampling.sample()), spec.allowed)
    return replace(dataset, notices=(*remarks, *notices.unseen_levels(surveyed)))


def _with_predictors(needs: Needs, layout: Layout, needed: Collection[int]) -> Needs:
    sources = dict.fromkeys(layout.columns[position].source for position in sorted(needed))
    sources |= dict.fromkeys(name for name in needs.stand_ins if name in layout.stand_ins)
    return replace(
        needs,
        numeric=tuple(name for name in sources if name not in layout.levels),
        answers=tuple(one.source for one in layout.columns if one.role == "answer" and one.source in sources),
        categorical=tuple(name for name in sources if name in layout.levels),
        levels=layout.levels,
        stated=frozenset(chain(*layout.factors.values() or [layout.groups]) if needs.group else ()),
    )


def _needs(spec: Spec, layout: Layout, labelled: bool) -> Needs:
    known = {derive.name.text for derive in layout.derives}
    needs = Needs(
        derives=(*layout.derives, *(derive for derive in spec.derives if derive.name.text not in known)),
        id=spec.id.text if spec.id else layout.id_column,
        recoding=layout.recoding,
        merge_similar=spec.group.similar == "merge" if spec.group and spec.group.similar else layout.merge_similar,
        refuse_incomplete=spec.missing == "error",
        to_classify=not labelled,
        places=dict(spec.places),
    )
    if not labelled:
        return needs
    factors = tuple(word.text for word in spec.group.columns) if spec.group else layout.group_columns
    if len(factors) != len(layout.group_columns):
        message = f"the rule's groups come from {counted(len(layout.group_columns), 'column')}, not {len(factors)}"
        raise mistake(message, spec.places.get("group"), help=f"name those for {quoted(layout.group_columns)}")
    unknown = (clean(word.text) for word in (spec.group.unknown if spec.group else ()))
    return replace(
        needs,
        filters=spec.filters,
        group=factors[0],
        crossed=factors[1:],
        subject=spec.subject.text if spec.subject else layout.subject_column,
        weights=spec.weights.text if spec.weights else layout.weights_column,
        sampling_weights=spec.has_sampling_weights if spec.weights else layout.sampling_weights,
        unknown=frozenset([*layout.unknown, *unknown]),
    )
