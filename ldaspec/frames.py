"""Case tables as DataFrames that line up with the caller's own: the same index, and labels of the same type."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from ldaspec.arrays import Ints
from ldaspec.data.cells.arrow import spelt_out
from ldaspec.data.cells.fields import Names
from ldaspec.data.cells.notation import TRUTHS
from ldaspec.data.dataset import Layout
from ldaspec.data.readers.memory import MemoryTable
from ldaspec.data.readers.table import DataTable
from ldaspec.engine.streams import Stream
from ldaspec.immutable import immutable

_LABEL_COLUMNS = ("group", "predicted", "cv_predicted")


@immutable
class TypedLabels:
    """The `values` that labels stand for, indexed by their text."""

    values: pd.Series

    @staticmethod
    def of(layout: Layout, training: Sequence[DataTable]) -> TypedLabels:
        """As the training table holds them; or for a file or a saved rule, as pandas would read them."""
        groups = pd.Series(layout.groups, layout.groups)
        for table in (table for table in training if isinstance(table, MemoryTable)):
            fields = {field.name: field for field in table.fields}
            if name := Names(fields).find(layout.group_column or ""):
                values = table.labelled_values(fields[name].position)
                if groups.index.isin(values.index).all():
                    return TypedLabels(values)
        for typed in pd.to_numeric(groups, errors="coerce"), groups.str.casefold().map(TRUTHS).astype("boolean"):
            if not layout.text_labels and typed.notna().all() and typed.is_unique:
                return TypedLabels(typed.astype(bool) if typed.dtype == "boolean" else typed)
        return TypedLabels(groups)

    def typed(self, labels: pd.Series) -> pd.Series:
        (codes, distinct), values = labels.factorize(), self.values
        places = np.append(values.index.get_indexer(distinct), -1)[codes]
        if (others := (places < 0) & labels.notna()).any():  # such as `?`, among the labels of a file
            mixed = labels.astype(object).where(others, np.array([*values, None], object)[places])
            return mixed.infer_objects()
        if values.dtype.kind in "iub" and (places < 0).any():
            values = values.convert_dtypes()  # NumPy's own types have no place for a gap
        typed = values.array.take(places, allow_fill=True)
        return pd.Series(typed, labels.index, dtype=values.dtype)


def case_frame(tables: Stream[pa.Table], labels: TypedLabels | None, index: pd.Index | None) -> pd.DataFrame:
    frame = pa.concat_tables(tables.map(spelt_out)).to_pandas()
    if labels:
        frame = frame.assign(**{name: labels.typed(frame[name]) for name in _LABEL_COLUMNS if name in frame})
    return frame if index is None else frame.set_axis(index)


def index_of(table: object, rows: Iterable[Ints] | None = None) -> pd.Index | None:
    """A DataFrame's, or the part of it at these rows. Other tables have none."""
    if not isinstance(table, pd.DataFrame):
        return None
    places = None if rows is None else np.concatenate(list(rows))
    return table.index if places is None or len(places) == len(table) else table.index[places]
