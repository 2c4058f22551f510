"""Whatever is done to a table, reading it gives a consistent dataset or a message."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ldaspec.errors import LdaspecError

ROWS = [
    ["id", "g", "x", "y", "c", "w"],
    *([f"k{row}", "ab"[row % 2], f"{row % 5}.25", str(row * 7 % 4), "pqr"[row % 3], "2"] for row in range(12)),
]
ODD = [
    "", " ", "NA", "nan", "inf", "-1", "0", "1e308", "1e999", "9" * 400, "1,5", "1.234", "1,234", "<0.5", "TRUE",
    "A", "g", '"', '""', "'", ",", ";", "\t", "\n", "\r", "\0", "#", "é", "\ufeff", "\u2028", "２",
    "²", "2024-01-31", "sep=;\n",
]  # fmt: skip
STATEMENTS = [
    "id id", "weights w", "subject id", "predictors all, categorical = [c]", "where x > 1 or is_missing(y)",
    'where c != "p"', "missing error", "cv by(c)", "derive d = x / y\nmethod lda(predictors = [d])",
    "plot scatter(x, w)",
]  # fmt: skip

cell_edits = st.lists(st.tuples(st.integers(0, 12), st.integers(0, 5), st.sampled_from(ODD)), max_size=4)
byte_edits = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=3)), max_size=2)
statements = st.lists(st.sampled_from(STATEMENTS), unique=True, max_size=3)


def edited(edits):
    rows = [list(row) for row in ROWS]
    for row, column, cell in edits:
        rows[row][column] = cell
    return rows


def damaged(content, edits):
    for share, length, insertion in edits:
        start = int(share * len(content))
        content = content[:start] + insertion + content[start + length :]
    return content


def outcome(open_it):
    try:
        data = open_it()
    except LdaspecError:
        return None
    rows = data.rows
    assert rows.read == len(data.x) == rows.filtered + rows.incomplete + rows.unlabelled + rows.used
    assert rows.used == data.used.sum() == data.dataset.group_rows.sum()
    assert np.isfinite(data.x[data.used]).all() and not np.isinf(data.x).any()
    assert (data.group[data.used] >= 0).all()
    return data


@settings(max_examples=300)
@given(cell_edits, byte_edits, statements, st.sampled_from(",;\t "), st.sampled_from(["utf-8", "utf-16"]))
def test_mutated_text(folder, cells, damage, lines, separator, encoding):
    content = damaged("\n".join(separator.join(row) for row in edited(cells)).encode(encoding), damage)
    whole = outcome(lambda: folder.read(content, *lines))
    in_pieces = outcome(lambda: folder.read(content, *lines, batch_rows=1))
    if whole and in_pieces:
        np.testing.assert_equal((whole.x, whole.group, whole.places), (in_pieces.x, in_pieces.group, in_pieces.places))


@settings(max_examples=100)
@given(cell_edits, statements, st.booleans())
def test_mutated_frames(folder, cells, lines, typed):
    header, *rows = edited(cells)
    frame = pd.DataFrame(rows, columns=header, dtype=object)
    if typed:
        frame = frame.map(
            lambda cell: float(cell) if cell[:1].isascii() and cell.replace(".", "").isdecimal() else cell
        )
    outcome(lambda: folder.open("group g", *lines, table=frame.infer_objects()))


@pytest.mark.parametrize("extension", ["xlsx", "parquet", "dta"])
@settings(max_examples=40)
@given(st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), min_size=1, max_size=3))
def test_damaged_binary_files(folder, extension, edits):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0]).astype({"x": float, "y": int})
    buffer = io.BytesIO()
    {"xlsx": frame.to_excel, "parquet": frame.to_parquet, "dta": frame.to_stata}[extension](buffer)
    content = bytearray(buffer.getvalue())
    for share, byte in edits:
        content[int(share * len(content))] = byte
    folder.write(content, f"d.{extension}")
    outcome(lambda: folder.open(f'data "d.{extension}"', "group g", "id id"))
