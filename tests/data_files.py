"""Small generated files that say something of themselves."""

import struct

import numpy as np
import pandas as pd
import pyreadstat
import xlsxwriter

FRAME = pd.DataFrame(np.random.default_rng(5).normal(20, 4, (12, 2)).round(2), columns=["x", "y"])
FRAME.insert(0, "g", ["a"] * 6 + ["b"] * 6)
FRAME["n"] = [3, 1, 2, 5, 1, 2, 4, 1, 1, 3, 2, 6]


def hiding_workbook(path):
    """On its second sheet, rows 4 and 5 and the column `helper` are hidden, and the first three labels are merged."""
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Read me").set_row(7, options={"hidden": True})
        sheet = book.add_worksheet("Birds & more")
        percent, money = (book.add_format({"num_format": code}) for code in ("0.0%", "[$€-407] #,##0.00"))
        sheet.write_row(0, 0, ["g", "x", "helper", "y"])
        sheet.merge_range(1, 0, 3, 0, "a")
        sheet.write_column(4, 0, FRAME.g[3:])
        sheet.write_column(1, 1, FRAME.x, percent)
        sheet.write_column(1, 2, FRAME.x * 2 + FRAME.n)
        sheet.write_column(1, 3, FRAME.y, money)
        sheet.set_column(2, 2, options={"hidden": True})
        for row in (3, 4):
            sheet.set_row(row, options={"hidden": True})


def weighted_sav(path, frame=FRAME):
    """Saved with WEIGHT BY n. A long string, with a label and a missing code, comes before that column."""
    if path.suffix == ".por":
        pyreadstat.write_por(frame, path)
        text = path.read_bytes().replace(b"\r\n", b"")
        text = text.replace(b"/71/1/G", b"/61/N71/1/G", 1) + b"Z" * 76
        path.write_bytes(b"".join(text[at : at + 80] + b"\r\n" for at in range(0, len(text), 80)))
        return
    frame = frame.assign(note="twenty letters, or so")[["note", "g", "x", "y", "n"]]
    options = {"column_labels": {"note": "A note"}, "missing_ranges": {"x": [-99]}, "compress": path.suffix == ".zsav"}
    pyreadstat.write_sav(frame, path, **options)
    content = bytearray(path.read_bytes())
    # The dictionary has three records for the note, and one for each other column.
    struct.pack_into("<i", content, 76, 7)
    path.write_bytes(content)
