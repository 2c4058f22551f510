"""Case tables: one row for each row of a source, with its group, status and posteriors."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.data.cells.arrow import coded, from_numpy, strings
from ldaspec.data.dataset import Dataset
from ldaspec.engine.blocks import Block
from ldaspec.engine.rows import Rows
from ldaspec.engine.sources import Batch, Executor
from ldaspec.engine.streams import Stream
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.frozen import FrozenRule
from ldaspec.limits import LISTED_CASES
from ldaspec.results.recorder import Recorder, labelled
from ldaspec.rules.decision import Decision, Outcome
from ldaspec.stats.matrices import take_rows

STATUSES = ("assigned", "undetermined", "atypical", "incomplete", "filtered")


@dataclass
class Cases:
    """A case table as it is built. Numbers are NaN where empty; a column in `labels` has positions, or −1."""

    ids: pa.Array
    columns: dict[str, NDArray[Any]] = field(default_factory=dict)
    labels: dict[str, Sequence[str]] = field(default_factory=dict)

    def put(self, name: str, rows: Any, values: Any, labels: Sequence[str] | None = None) -> None:
        if name not in self.columns:
            self.columns[name] = np.full(len(self.ids), np.nan if labels is None else -1)
        if labels is not None:
            self.labels[name] = labels
        self.columns[name][rows] = values

    def put_by_group(self, prefix: str, rows: Any, values: Floats, groups: Sequence[str]) -> None:
        for label, of_group in zip(groups, values, strict=True):
            self.put(f"{prefix}_{label}", rows, of_group)

    def arrow(self) -> pa.Table:
        arrays = {"id": self.ids}
        for name, values in self.columns.items():
            if name in self.labels:
                arrays[name] = coded(values, self.labels[name])
            else:
                arrays[name] = from_numpy(values, np.isfinite(values))
        return pa.Table.from_arrays(list(arrays.values()), names=list(arrays))

    def records(self) -> list[dict[str, Any]]:
        columns = {
            name: labelled(values, self.labels[name]) if name in self.labels else values.tolist()
            for name, values in self.columns.items()
        }
        columns = {"id": self.ids.to_pylist()} | columns
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def status_of(outcome: Outcome, decision: Decision) -> Ints:
    return np.where(outcome.atypical, STATUSES.index("atypical"), decision.undetermined(outcome.certainty).astype(int))


def all_rows(dataset: Dataset, executor: Executor) -> Rows:
    """Every row as it was read, in blocks that are whole batches."""
    cells = dataset.rows.read * len(dataset.layout.columns)
    return Rows.of(dataset.partitions, lambda batch: Block.of(batch, batch.x), executor, cells)


def classify_into(
    cases: Cases, rule: FrozenRule, classifier: FittedMethod, x: Floats, able: Flags, fitted_group: Ints | None = None
) -> None:
    """Adds the case columns. Only the `able` rows are classified."""
    rows, groups = slice(None) if able.all() else able, rule.layout.groups
    x = x if able.all() else take_rows(x, np.flatnonzero(able))
    classified = rule.classify(classifier, x, None if fitted_group is None else fitted_group[rows])
    cases.put("predicted", rows, classified.outcome.predicted, groups)
    cases.put("status", ~able, STATUSES.index("incomplete"), STATUSES)
    cases.put("status", rows, status_of(classified.outcome, classifier.decision), STATUSES)
    defined = 1 if classifier.method.fitted else np.nan
    cases.put_by_group("posterior", rows, classified.outcome.posterior * defined, groups)
    cases.put_by_group("d2", rows, classified.d2, groups)
    cases.put_by_group("typicality", rows, classified.typicality, groups)
    cases.put("typicality", rows, np.fmax.reduce(classified.typicality, axis=0))
    if rule.functions:
        for name, scores in zip(rule.functions.names, rule.functions.scores(x).T, strict=True):
            cases.put(name, rows, scores)
    cases.put("confidence", rows, classifier.decision.scale.confidence(classified.outcome.certainty * defined))
    cases.put("measured", rows, classified.measured * defined)
    cases.put("rule_accuracy", rows, classified.accuracy)
    cases.put("odd_predictor", rows, classified.odd, rule.transform.names)


def new_cases(rule: FrozenRule, classifier: FittedMethod, batch: Batch, rows: Ints) -> Cases:
    """The case columns of some rows of a batch, none of which was fitted."""
    wanted = np.zeros(len(batch.x), dtype=bool)
    wanted[rows] = True
    cases, x = Cases(batch.ids(rows)), rule.numbers(batch, wanted)
    x = x if wanted.all() else take_rows(x, rows)
    classify_into(cases, rule, classifier, x, rule.can_classify(classifier, batch)[rows])
    return cases


def with_copies(table: pa.Table, batch: Batch) -> pa.Table:
    """With the input columns of `keep` at its end."""
    copies = batch.copies()
    for name, column in zip(free_names(copies, table.column_names), copies.values(), strict=True):
        table = table.append_column(name, column)
    return table


def free_names(copies: Collection[str], results: Iterable[str]) -> list[str]:
    """The names of the input columns of `keep`. One that a result has gets the suffix `_input`."""
    taken, names = set(results), []
    for name in copies:
        free = name
        while free in taken or (free != name and free in copies):
            free += "_input"
        taken.add(free)
        names.append(free)
    return names


def case_columns(rule: FrozenRule) -> list[str]:
    """The names of the main method's results for a new case."""
    cases = Cases(strings([]))
    classify_into(cases, rule, rule.classifiers[0], np.empty((0, len(rule.transform.names))), np.empty(0, bool))
    return list(cases.columns)


def predicted_tables(rule: FrozenRule, dataset: Dataset, executor: Executor) -> Stream[pa.Table]:
    """The main method's case columns for every row of new data."""

    def table(block: Block) -> pa.Table:
        batch = block.batches[0]
        return with_copies(new_cases(rule, rule.classifiers[0], batch, np.arange(len(block))).arrow(), batch)

    return all_rows(dataset, executor).stream(table)


def record_listed(pattern: str, records: list[dict[str, Any]], record: Recorder) -> None:
    if records := records[:LISTED_CASES]:
        ids, cells = [case["id"] for case in records], [list(case.values())[1:] for case in records]
        record.table(pattern, ids, cells, list(records[0])[1:])
