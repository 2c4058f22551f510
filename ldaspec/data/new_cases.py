"""Reads cases that the rule wasn't fitted to, in the layout of its training data."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ldaspec.arrays import Ints
from ldaspec.data import notices
from ldaspec.data.batches import partitions_of
from ldaspec.data.columns import Columns
from ldaspec.data.dataset import Dataset, Executor, Layout
from ldaspec.data.fields import Field, Names
from ldaspec.data.groups import Coding, refuse_look_alikes, spellings_of, with_new_labels
from ldaspec.data.hashes import Hashes
from ldaspec.data.labels import clean
from ldaspec.data.needs import Key, Needs
from ldaspec.data.notation import POINT, MissingCodes
from ldaspec.data.readers import open_memory, open_source
from ldaspec.data.readers.held import ValueTable
from ldaspec.data.readers.table import Origin, Table
from ldaspec.data.survey import survey
from ldaspec.errors import Diagnostic, LdaspecError
from ldaspec.language.format import format_name
from ldaspec.language.spec import Predict, Source, Spec
from ldaspec.results import Notice
from ldaspec.wording import closest, quoted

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
    tables: list[Table]
    if isinstance(source, Source):
        names = Columns(Origin(""), (), needs.derives).behind(needs.names())
        tables = open_source(replace(source, missing=(*source.missing, *layout.missing_codes)), names)
    elif isinstance(source, list | tuple) and source and all(isinstance(item, Predict) for item in source):
        tables = [_table_of_cases(spec, source, layout, needs)]
    else:
        tables = [open_memory(source, layout.missing_codes)]
    needs, remarks = _fitted_to(spec, tables, needs)
    name = source.file.written if isinstance(source, Source) else tables[0].origin.name
    hashes = Hashes(source if isinstance(source, Source) else None, tables)
    found = survey(tables, needs, executor, batch_rows, _CACHE_BYTES)
    if labelled and not found.rows.read:
        raise tables[0].origin.fault(f"{name} has a header, but no rows")

    codings = {Key("level", column): Coding.of(layout.levels[column], {}) for column in needs.categorical}
    labels = layout.groups
    group_rows: Ints = np.zeros(len(labels), np.int64)
    group_cases = group_rows
    if needs.group:
        key = Key("group", needs.group)
        vocabulary = found.vocabularies[key]
        codings[key], families = with_new_labels(vocabulary, layout.groups, needs.merge_similar)
        if families and not needs.merge_similar and not (spec.group and spec.group.similar):
            raise refuse_look_alikes(needs.group, families, spec.group, f" between {name} and the training data")
        labels = codings[key].labels
        group_rows, group_cases = codings[key].total(vocabulary.used_rows()), codings[key].total(vocabulary.cases())
        remarks += notices.unseen_labels(labels[len(layout.groups) :], group_rows[len(layout.groups) :], name)
        remarks += notices.rows_left_out(found, spec.missing == "available", of=name)
    if needs.subject:
        key = Key("subject", needs.subject)
        spellings = spellings_of(key, found.vocabularies[key], spec.group)
        codings[key] = Coding.of(dict.fromkeys(spellings.values()), spellings)
    return Dataset(
        layout,
        partitions_of(found, layout, {key: coding.codes for key, coding in codings.items()}, len(labels), batch_rows),
        found.rows,
        labels,
        group_rows,
        group_cases,
        hashes.files(file.rows for file in found.files),
        (*notices.reader_remarks(tables), *remarks, *notices.unseen_levels(found, name)),
        tuple(found.left_out),
        len(codings[Key("subject", needs.subject)].labels) if needs.subject else 0,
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


def _fitted_to(spec: Spec, tables: Sequence[Table], needs: Needs) -> tuple[Needs, list[Notice]]:
    """Checks each file's header. New data may lack the id, the subject and the weights."""
    headers = [Columns(table.origin, table.fields, needs.derives) for table in tables]

    def if_present(name: str | None) -> str | None:
        present = name and all(columns.find(source) for columns in headers for source in columns.behind([name]))
        return name if present else None

    needs = replace(
        needs, id=if_present(needs.id), subject=if_present(needs.subject), weights=if_present(needs.weights)
    )
    remarks = []
    for table, columns in zip(tables, headers, strict=True):
        wanted = columns.behind(needs.names())
        problems = {name: problem for name in wanted if (problem := columns.problem(name, table.origin.span))}
        required = columns.behind(replace(needs, numeric=(), categorical=()).names())
        spare = [name for name in columns.fields if name not in wanted]
        lacking = [name for name in problems if not (name in required or columns.names.matches(name))]
        if spec.missing == "available" and len(lacking) < len([name for name in wanted if name not in required]):
            # A column that isn't there is missing in every row, unless another looks like a misspelling of it.
            if lacking := [name for name in lacking if not closest(name, spare)]:
                table.fields = [*table.fields, *(Field(name, -1, "empty") for name in lacking)]
                message = f"{table.origin.name} lacks {quoted(lacking, most=8)}: its cases are classified on the rest."
                remarks.append(Notice("absent_column", "warning", message))
            problems = {name: problem for name, problem in problems.items() if name not in lacking}
        if problems:
            raise LdaspecError(*_header_mistakes(columns, problems, spare))
    return needs, remarks


def _header_mistakes(columns: Columns, problems: dict[str, Diagnostic], spare: list[str]) -> list[Diagnostic]:
    """Here it is the file that has to change, not the spec."""
    absent = [name for name in problems if not columns.names.matches(name)]
    mistakes = [problem for name, problem in problems.items() if name not in absent]
    if absent:
        likely = closest(absent[0], spare)
        help = f"rename `{likely}` if it is `{absent[0]}`" if likely else "name its columns as in the training data"
        message = f"{columns.origin.name} has no column named {quoted(absent, 'or', most=12)}"
        mistakes.append(Diagnostic(message, columns.origin.span, help=help))
    return mistakes


def _table_of_cases(spec: Spec, cases: Sequence[Predict], layout: Layout, needs: Needs) -> Table:
    origin = Origin("`predict`", cases[0].span, "case", MissingCodes(layout.missing_codes), POINT)
    nothing = Columns(origin, (), needs.derives)
    wanted = [name for name in nothing.behind([*needs.numeric, *needs.categorical]) if name not in nothing.derives]
    others = [*nothing.behind(column.source for column in layout.columns), *filter(None, [needs.id])]
    names = Names(dict.fromkeys([*wanted, *(name for name in others if not Names(wanted).find(name))]))
    mistakes, rows = [], []
    for case in cases:
        row: dict[str, float | str] = {}
        for word, value in case.case:
            name = names.find(word.text)
            if name in nothing.derives:
                sources = [source for source in nothing.behind([word.text]) if source not in nothing.derives]
                mistakes.append(Diagnostic(f"`{name}` is derived", word.span, f"give {quoted(sources)} instead"))
            elif name in row:
                mistakes.append(Diagnostic(f"this case has `{name}` twice", word.span))
            elif name:
                row[name] = value
            elif spec.use:
                likely = closest(word.text, names.exact)
                label = f"did you mean `{likely}`?" if likely else ""
                mistakes.append(Diagnostic(f"the rule has no predictor named `{word.text}`", word.span, label))
        if (lacking := [name for name in wanted if name not in row]) and spec.missing != "available":
            help = f"add `{format_name(lacking[0])} = …`, or write `missing available` to classify it on what it has"
            mistakes.append(Diagnostic(f"this case lacks {quoted(lacking, most=12)}", case.span, help=help))
        rows.append(row)
    if mistakes:
        raise LdaspecError(*mistakes)
    header = list(dict.fromkeys([*wanted, *(name for row in rows for name in row)]))
    return ValueTable(origin, header, [[row.get(name) for row in rows] for name in header])
