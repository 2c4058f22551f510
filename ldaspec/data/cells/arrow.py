"""Between Arrow and NumPy by their buffers. Arrow's own conversions import pandas, which takes longer than a report."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspec.arrays import Flags, Ints


def strings(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.zeros(len(encoded) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, encoded), np.int32, len(encoded)), out=offsets[1:])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


def from_numpy(values: NDArray, valid: Flags | None = None) -> pa.Array:
    """Numbers or flags, null where they aren't `valid`."""
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    bitmap = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [bitmap, pa.py_buffer(data)])


def coded(codes: Ints, labels: Sequence[str]) -> pa.Array:
    """A dictionary of the labels, with null for a code of −1."""
    return pa.DictionaryArray.from_arrays(from_numpy(codes, codes >= 0), strings(labels))


def spelt_out(table: pa.Table) -> pa.Table:
    """With plain columns in place of dictionaries."""
    columns = [one.cast(one.type.value_type) if pa.types.is_dictionary(one.type) else one for one in table.columns]
    return pa.Table.from_arrays(columns, table.column_names)


def with_plain_labels(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Polars gives a category's labels as views, with which Arrow can neither spell out nor take rows."""
    kind = column.type
    if pa.types.is_dictionary(kind) and pa.types.is_string_view(kind.value_type):
        return column.cast(pa.dictionary(kind.index_type, pa.string(), kind.ordered))
    return column


def to_numpy(numbers: pa.Array | pa.ChunkedArray) -> NDArray:
    """A view where it can be one, and otherwise floats with NaN for null."""
    numbers = single(numbers)
    if numbers.null_count:
        return pa.record_batch([numbers], ["x"]).to_tensor(null_to_nan=True).to_numpy()[:, 0]
    return np.from_dlpack(numbers)


def as_typed(singles: NDArray) -> NDArray:
    """Numbers of single precision as the shortest decimals that give them, so that a stored 0.2 is 0.2."""
    return to_numpy(from_numpy(singles.astype(np.float32)).cast(pa.string()).cast(pa.float64()))


def single(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(array, pa.Array):
        return array
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def is_opaque(kind: pa.DataType) -> bool:
    """Whether Arrow can't tell a type's values apart."""
    return bool(pa.types.is_null(kind) or pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType))
