"""The case tables of a `split`'s parts as one, in the order of the source's rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from ldaspec.analyses.cases.tables import STATUSES, Cases, all_rows, free_names, with_copies
from ldaspec.arrays import Ints
from ldaspec.data.cells.arrow import from_numpy, spelt_out, strings
from ldaspec.data.dataset import Dataset
from ldaspec.engine.blocks import Block
from ldaspec.engine.executors import Threads
from ldaspec.engine.sources import Executor
from ldaspec.engine.streams import Stream

# Gives a table for each batch of one part's dataset.
CaseTables = Callable[[Executor], Stream[pa.Table]]
_PART = "split"
_WINDOW = 65_536  # rows of the source


def interleaved(
    divided: Mapping[str, Dataset], classified: Mapping[str, CaseTables], reserved: Iterable[str] = ()
) -> Iterator[pa.Table]:
    """Each row has its part after its id, and is empty in the columns that only other parts have.

    The rows of a part that isn't `classified` are only listed. A batch is classified when the window reaches it.
    No kept input column takes the name of any part's result, or a `reserved` one, which a part without rows has.
    """
    datasets = {value: dataset for value, dataset in divided.items() if dataset.partitions}
    makers = {value: classified.get(value) or partial(_listed, dataset) for value, dataset in datasets.items()}
    firsts = {value: next(make(Threads(1)).map(spelt_out)) for value, make in makers.items()}
    kept = next(iter(next(iter(datasets.values())).partitions[0].batches())).copies()
    results = (name for table in firsts.values() for name in table.column_names[: table.num_columns - len(kept)])
    copies = free_names(kept, [_PART, *reserved, *results])
    schema = _joint_schema([_with_part(table, value, copies).schema for value, table in firsts.items()])
    del firsts, kept
    tables = {value: make(Threads(1)).map(spelt_out) for value, make in makers.items()}
    batches = {value: _row_numbers(dataset) for value, dataset in datasets.items()}
    coming = {value: next(batches[value]) for value in datasets}
    waiting: list[tuple[Ints, pa.Table]] = []
    for end in range(_WINDOW, next(iter(datasets.values())).rows.read + _WINDOW, _WINDOW):
        for value in datasets:
            while len(rows := coming[value]) and rows[0] < end:
                waiting.append((rows, _conformed(_with_part(next(tables[value]), value, copies), schema)))
                coming[value] = next(batches[value], rows[:0])
        cuts = [(rows, table, int(np.searchsorted(rows, end))) for rows, table in waiting]
        order = np.argsort(np.concatenate([rows[:cut] for rows, _, cut in cuts]))
        yield pa.concat_tables(table[:cut] for _, table, cut in cuts).take(from_numpy(order))
        waiting = [(rows[cut:], table[cut:]) for rows, table, cut in cuts if cut < len(rows)]


def _row_numbers(dataset: Dataset) -> Iterator[Ints]:
    return (batch.row for partition in dataset.partitions for batch in partition.batches())


def _listed(dataset: Dataset, executor: Executor) -> Stream[pa.Table]:
    def table(block: Block) -> pa.Table:
        batch = block.batches[0]
        cases = Cases(batch.ids(np.arange(len(block))))
        cases.put("status", ..., np.where(batch.kept, *map(STATUSES.index, ("incomplete", "filtered"))), STATUSES)
        return with_copies(cases.arrow(), batch)

    return all_rows(dataset, executor).stream(table)


def _with_part(table: pa.Table, value: str, copies: Sequence[str]) -> pa.Table:
    """`copies` are the names for its last columns, which are those of `keep`."""
    names = [*table.column_names[: table.num_columns - len(copies)], *copies]
    zeros = np.zeros(table.num_rows, np.int32)
    column = strings([value]).take(from_numpy(zeros, zeros < bool(value)))
    return table.rename_columns(names).add_column(1, _PART, column)


def _joint_schema(schemas: Sequence[pa.Schema]) -> pa.Schema:
    """A column that only some have comes straight after the one that it follows there."""
    names: list[str] = []
    for schema in sorted(schemas, key=len, reverse=True):
        for before, name in zip([None, *schema.names], schema.names, strict=False):
            if name not in names:
                names.insert(names.index(before) + 1 if before else 0, name)
    types = pa.unify_schemas(schemas, promote_options="permissive")
    return pa.schema(map(types.field, names))


def _conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    present = set(table.column_names)
    columns = [
        table[one.name].cast(one.type) if one.name in present else pa.nulls(table.num_rows, one.type) for one in schema
    ]
    return pa.Table.from_arrays(columns, schema=schema)
