"""Between Arrow and NumPy by their buffers. Arrow's own conversions import pandas, which takes longer than a report."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ldaspec.arrays import Flags, Ints

# Up to so many cells, Python deals with them in less time than importing Arrow's kernels takes.
FEW = 2_000


def strings(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.zeros(len(encoded) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, encoded), np.int32, len(encoded)), out=offsets[1:])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(encoded), buffers)


def lengths(texts: pa.Array) -> Ints:
    """In bytes."""
    if len(texts) == 0:
        return np.empty(0, np.int32)
    offsets = np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1, 4 * texts.offset)
    return offsets[1:] - offsets[:-1]


def from_numpy(values: NDArray, valid: Flags | None = None) -> pa.Array:
    """Numbers or flags, null where they aren't `valid`."""
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    bitmap = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [bitmap, pa.py_buffer(data)])


def _bits(buffer: pa.Buffer, array: pa.Array) -> Flags:
    start, rest = divmod(array.offset, 8)
    bits = np.unpackbits(np.frombuffer(buffer, np.uint8)[start:], count=rest + len(array), bitorder="little")
    return bits[rest:].view(bool)


def to_numpy(array: pa.Array | pa.ChunkedArray, null: float = 0) -> NDArray:
    """Numbers or flags, with `null` where there is none. It is a view where it can be."""
    dtype = np.dtype(array.type.to_pandas_dtype())
    if len(array) == 0:
        return np.empty(0, dtype)
    if isinstance(array, pa.ChunkedArray):
        parts = [to_numpy(part, null) for part in array.chunks]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
    validity, data = array.buffers()[:2]
    if dtype.kind == "b":
        values: NDArray = _bits(data, array)
    else:
        values = np.frombuffer(data, dtype, len(array), array.offset * dtype.itemsize)
    return np.where(_bits(validity, array), values, dtype.type(null)) if array.null_count else values


def single(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(array, pa.Array):
        return array
    return array.chunk(0) if array.num_chunks == 1 else pa.concat_arrays(array.chunks or [pa.nulls(0, array.type)])


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))
