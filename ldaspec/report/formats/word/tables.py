"""HTML tables as Word tables, with the report's few rules, its column widths and repeating heads."""

import re
from collections.abc import Sequence

from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Inches, Pt
from docx.table import Table, _Cell
from lxml.html import HtmlElement

from ldaspec.report.formats.word.text import add_text, child, classes
from ldaspec.report.tables.layout import MEASURE, SHORT_ROWS

MEASURE_INCHES = 6.3
# In eighths of a point.
_HEAVY, _LIGHT = 8, 4
_MARGIN = Pt(3)  # of a cell


def add_table(document: Document, element: HtmlElement) -> None:
    rows = [cells for row in element.iter("tr") if (cells := row.xpath("th | td"))]
    if not rows:
        return
    count = max(sum(map(_span, cells)) for cells in rows)
    heads = len(element.xpath("thead/tr"))
    inches = MEASURE_INCHES * (_width(element, "em") or MEASURE) / MEASURE
    shares = [_width(column, "%") or 100 / count for column in element.iter("col")]
    widths = [inches * share / 100 for share in (shares if len(shares) == count else [100 / count] * count)]
    table = _empty_table(document, len(rows), widths)
    text_style, number_style = (document.styles[f"Table {name}"].style_id for name in ("Text", "Number"))
    following = element.getparent().getnext()
    has_notes = following is not None and "notes" in classes(following)
    for index, (row, sources) in enumerate(zip(table.rows, rows, strict=True)):
        settings = row._tr.get_or_add_trPr()
        child(settings, "cantSplit")
        if index < heads:
            child(settings, "tblHeader")
        last = index == len(rows) - 1
        cells = [_Cell(cell, table) for cell in row._tr.tc_lst]
        for source in sources:
            (cell, *covered), cells = cells[: _span(source)], cells[_span(source) :]
            if covered:
                cell = cell.merge(covered[-1])
            spanner = index < heads - 1 and bool(source.text_content())
            above = _LIGHT if last and "total" in classes(element) else 0
            below = _LIGHT if spanner or index == heads - 1 else 0
            _rule(cell, _HEAVY if index == 0 else above, _HEAVY if last else below)
            if index < heads:
                child(cell._tc.tcPr, "vAlign", val="bottom")
            paragraph = cell.paragraphs[0]
            centred = spanner or "centred" in classes(source)
            # A head of several words wraps within its cell, as no number may.
            wraps = centred or "text" in classes(source) or (index < heads and " " in source.text_content())
            paragraph._p.style = text_style if wraps else number_style
            if centred:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
                paragraph.paragraph_format.left_indent = paragraph.paragraph_format.right_indent = -_MARGIN
            elif wraps and "text" not in classes(source):
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            elif "apart" in classes(source):
                paragraph.paragraph_format.left_indent = Pt(8)
            if has_notes if last else len(rows) <= SHORT_ROWS or not heads < index < len(rows) - 3:
                paragraph.paragraph_format.keep_with_next = True
            add_text(paragraph, source, bold="strong" in classes(source))
    if not has_notes:
        _gap(document)


def add_facts(document: Document, element: HtmlElement) -> None:
    pairs = list(zip(element.iter("dt"), element.iter("dd"), strict=False))
    table = _empty_table(document, len(pairs), [1.1, MEASURE_INCHES - 1.1])
    for row, pair in zip(table.rows, pairs, strict=True):
        child(row._tr.get_or_add_trPr(), "cantSplit")
        for cell, source in zip(row.cells, pair, strict=True):
            cell.paragraphs[0].style = "Table Text"
            cell.paragraphs[0].paragraph_format.keep_with_next = pair is not pairs[-1]
            add_text(cell.paragraphs[0], source, bold=source.tag == "dt")
    _gap(document)


def _empty_table(document: Document, rows: int, widths: Sequence[float]) -> Table:
    table = document.add_table(0, len(widths))
    table.autofit = False
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Inches(width)
    margins = child(table._tbl.tblPr, "tblCellMar")
    for side in ("left", "right"):
        child(margins, side, w=_MARGIN.twips, type="dxa")
    # Word wants its settings in the schema's order, in which `tblLook` is last.
    table._tbl.tblPr.extend(table._tbl.tblPr.xpath("w:tblLook"))
    for _ in range(rows):
        table.add_row()
    return table


def _gap(document: Document) -> None:
    """Word joins tables that have nothing between them."""
    spacing = document.add_paragraph().paragraph_format
    spacing.space_after, spacing.line_spacing = Pt(0), Pt(8)


def _rule(cell: _Cell, top: int, bottom: int) -> None:
    if top or bottom:
        borders = child(cell._tc.get_or_add_tcPr(), "tcBorders")
        for side, size in ("top", top), ("bottom", bottom):
            if size:
                child(borders, side, val="single", sz=size, color="000000")


def _span(cell: HtmlElement) -> int:
    span = cell.get("colspan", "")
    return min(max(int(span), 1), 63) if span.isdecimal() else 1


def _width(element: HtmlElement, unit: str) -> float | None:
    match = re.search(rf"width:\s*(\d+\.?\d*){unit}", element.get("style", ""))
    return float(match[1]) if match else None
