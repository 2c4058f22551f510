"""Reads cases that the rule wasn't fitted to, in the layout of its training data."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ldaspec.arrays import Ints
from ldaspec.data.cells.labels import clean
from ldaspec.data.dataset import Dataset, Layout
from ldaspec.data.hashes import Hashes
from ldaspec.data.readers import open_memory, open_source
from ldaspec.data.readers.table import DataTable, Origin
from ldaspec.data.schema.columns import Columns
from ldaspec.data.schema.needs import Key, Needs
from ldaspec.data.schema.new_headers import check_headers
from ldaspec.data.schema.typed_cases import table_of_cases
from ldaspec.data.survey import notices
from ldaspec.data.survey.batches import partitions_of
from ldaspec.data.survey.groups import Coding, look_alikes_mistake, subjects_of, with_new_labels
from ldaspec.data.survey.reading import survey
from ldaspec.engine.sources import Executor
from ldaspec.language.spec import Spec
from ldaspec.language.statements.sources import Predict, Source

# These rows are read only a few times, and the training data has the larger share of the memory.
_CACHE_BYTES = 100_000_000


def open_new(
    spec: Spec,
    source: Source | Sequence[Predict] | object,
    layout: Layout,
    needed: Collection[int],
    executor: Executor,
    *,
    labelled: bool,
    batch_rows: int | None = None,
) -> Dataset:
    """`source` is a file, a run of `predict case(…)` statements or an in-memory table."""
    needs = _needs(spec, layout, needed, labelled)
    tables: list[DataTable]
    if isinstance(source, Source):
        names = Columns(Origin(""), (), needs.derives).behind(needs.names())
        tables = open_source(replace(source, missing=(*source.missing, *layout.missing_codes)), names)
    elif isinstance(source, list | tuple) and source and all(isinstance(item, Predict) for item in source):
        tables = [table_of_cases(spec, source, layout, needs)]
    else:
        tables = [open_memory(source, layout.missing_codes)]
    needs, remarks = check_headers(spec, tables, needs)
    name = source.file.written if isinstance(source, Source) else tables[0].origin.name
    hashes = Hashes(source if isinstance(source, Source) else None, tables)
    found = survey(tables, needs, executor, batch_rows, _CACHE_BYTES)
    if not found.rows.read:
        raise tables[0].origin.no_rows(name)

    codings = {Key("level", column): Coding.of(layout.levels[column], {}) for column in needs.categorical}
    labels = layout.groups
    group_rows: Ints = np.zeros(len(labels), np.int64)
    group_cases = group_rows
    if needs.group:
        key = Key("group", needs.group)
        vocabulary = found.vocabularies[key]
        codings[key], families = with_new_labels(vocabulary, layout.groups, needs.merge_similar)
        if families and not needs.merge_similar and not (spec.group and spec.group.similar):
            raise look_alikes_mistake(needs.group, families, spec.group, f" between {name} and the training data")
        labels = codings[key].labels
        group_rows, group_cases = codings[key].total(vocabulary.used_rows()), codings[key].total(vocabulary.cases())
        remarks += notices.unseen_labels(labels[len(layout.groups) :], group_rows[len(layout.groups) :], name)
        remarks += notices.rows_left_out(found, spec.missing == "available", of=name)
    if needs.subject:
        key = Key("subject", needs.subject)
        codings[key] = subjects_of(key, found.vocabularies[key], spec.group)
    return Dataset(
        layout,
        partitions_of(found, layout, {key: coding.codes for key, coding in codings.items()}, len(labels), batch_rows),
        found.rows,
        labels,
        group_rows,
        group_cases,
        files=hashes.files(file.rows for file in found.files),
        notices=(*notices.reader_remarks(tables), *remarks, *notices.unseen_levels(found, name)),
        left_out=tuple(found.left_out),
        subjects=len(codings[Key("subject", needs.subject)].labels) if needs.subject else 0,
    )


def _needs(spec: Spec, layout: Layout, needed: Collection[int], labelled: bool) -> Needs:
    sources = dict.fromkeys(layout.columns[position].source for position in sorted(needed))
    known = {derive.name.text for derive in layout.derives}
    needs = Needs(
        numeric=tuple(name for name in sources if name not in layout.levels),
        categorical=tuple(name for name in sources if name in layout.levels),
        levels=layout.levels,
        derives=(*layout.derives, *(derive for derive in spec.derives if derive.name.text not in known)),
        id=spec.id.text if spec.id else layout.id_column,
        merge_similar=spec.group.similar == "merge" if spec.group and spec.group.similar else layout.merge_similar,
        refuse_incomplete=spec.missing == "error",
        to_classify=not labelled,
        places=dict(spec.places),
    )
    if not labelled:
        return needs
    return replace(
        needs,
        filters=spec.filters,
        group=spec.group.column.text if spec.group else layout.group_column,
        subject=spec.subject.text if spec.subject else layout.subject_column,
        weights=spec.weights.text if spec.weights else layout.weights_column,
        unknown=frozenset(
            [*layout.unknown, *(clean(word.text) for word in (spec.group.unknown if spec.group else ()))]
        ),
        stated=frozenset(layout.groups),
    )
