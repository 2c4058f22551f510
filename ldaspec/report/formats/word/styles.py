"""The styles and the page of a Word file: those of a report, or those of an APA manuscript."""

from typing import NamedTuple

from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.oxml.ns import qn
from docx.section import Section
from docx.shared import Emu, Inches, Mm, Pt, RGBColor

from ldaspec.report.formats.word.tables import MEASURE_INCHES
from ldaspec.report.formats.word.text import add_field

_PAPER = {"a4": (Mm(210), Mm(297)), "letter": (Inches(8.5), Inches(11))}
_FACE = "Times New Roman"
_KEPT_WHOLE = ("Caption", "Table Note", "Reference", "Spec")
_RUNNING_HEAD = 50  # characters, by APA's rule


class ParagraphStyle(NamedTuple):
    """Lengths are in points. A negative `indent` hangs."""

    size: float
    before: float = 0
    after: float = 0
    bold: bool = False
    spacing: float = 1.0
    indent: float = 0
    centred: bool = False


_REPORT = {
    "Normal": ParagraphStyle(11, 0, 6),
    "Body Text": ParagraphStyle(11, 0, 6),
    "Title": ParagraphStyle(21, 0, 2, bold=True),
    "Subtitle": ParagraphStyle(11.5, 0, 8),
    "Heading 1": ParagraphStyle(14, 18, 6, bold=True),
    "Heading 2": ParagraphStyle(11.5, 12, 4, bold=True),
    "Heading 3": ParagraphStyle(11, 10, 3, bold=True),
    "Caption": ParagraphStyle(9.5, 8, 5),
    "Header": ParagraphStyle(9),
    "Verdict": ParagraphStyle(12, 4, 8),
    "Table Text": ParagraphStyle(9, 1.5, 1.5),
    "Table Note": ParagraphStyle(8.5, 3, 10),
    "Reference": ParagraphStyle(10, 0, 2, indent=-18),
    "Spec": ParagraphStyle(8.5, 0, 6),
}
_DOUBLE = ParagraphStyle(12, spacing=2.0)
_MANUSCRIPT = _REPORT | {
    **dict.fromkeys(("Normal", "Caption", "Verdict"), _DOUBLE),
    **dict.fromkeys(("Title", "Heading 1"), _DOUBLE._replace(bold=True, centred=True)),
    **dict.fromkeys(("Heading 2", "Heading 3"), _DOUBLE._replace(bold=True)),
    "Subtitle": _DOUBLE._replace(centred=True),
    "Body Text": _DOUBLE._replace(indent=36),
    "Reference": _DOUBLE._replace(indent=-36),
    "Header": ParagraphStyle(12),
    "Table Text": ParagraphStyle(9.5, 3, 3),
    "Table Note": _DOUBLE._replace(before=6),
}


def set_styles(document: Document, manuscript: bool) -> None:
    for name, wanted in (_MANUSCRIPT if manuscript else _REPORT).items():
        if name not in document.styles:
            document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = document.styles["Normal"]
        style = document.styles[name]
        # The stock styles bring theme fonts, colours and rules, which would win over ours.
        for stock in style.element.xpath("w:rPr | w:pPr/w:pBdr | w:pPr/w:tabs | w:pPr/w:contextualSpacing"):
            stock.getparent().remove(stock)
        style.font.name = "Courier New" if name == "Spec" else _FACE
        style.font.size, style.font.bold, style.font.color.rgb = Pt(wanted.size), wanted.bold, RGBColor(0, 0, 0)
        layout = style.paragraph_format
        layout.space_before = Pt(wanted.before)
        layout.space_after = Pt(wanted.after)
        layout.line_spacing = wanted.spacing
        layout.left_indent, layout.first_line_indent = Pt(max(-wanted.indent, 0)), Pt(wanted.indent)
        layout.alignment = WD_ALIGN_PARAGRAPH.CENTER if wanted.centred else None
        if name in _KEPT_WHOLE:
            layout.keep_together = True
    numbers = document.styles.add_style("Table Number", WD_STYLE_TYPE.PARAGRAPH)
    numbers.base_style, layout = document.styles["Table Text"], numbers.paragraph_format
    # Where a wider face stands in for ours, a number may reach out of its cell, rather than break in two.
    layout.alignment, layout.left_indent = WD_ALIGN_PARAGRAPH.RIGHT, Pt(-9)
    # Below 15, Word opens the file in its compatibility mode.
    for setting in document.settings.element.xpath("w:compat/w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")


def set_page(section: Section, paper: str, title: str, manuscript: bool) -> None:
    section.page_width, section.page_height = _PAPER[paper]
    side = Inches(1) if manuscript else Emu((section.page_width - Inches(MEASURE_INCHES)) // 2)
    section.left_margin = section.right_margin = side
    section.top_margin = section.bottom_margin = Inches(1 if manuscript else 0.9)
    section.different_first_page_header_footer = not manuscript
    header, longest = section.header.paragraphs[0], _RUNNING_HEAD if manuscript else 80
    header.paragraph_format.tab_stops.add_tab_stop(Emu(section.page_width - 2 * side), WD_TAB_ALIGNMENT.RIGHT)
    font = header.add_run(f"{title if len(title) <= longest else title[: longest - 1] + '…'}\t").font
    font.italic, font.all_caps = not manuscript, manuscript
    add_field(header, "PAGE", "1")
