"""The estimates that place a PDF's figures, held to WeasyPrint's own layout."""

from itertools import pairwise

import pytest
import weasyprint
from report_runs import IRIS, SKULLS, example, report

from ldaspec.report.formats.heights import height, kind
from ldaspec.report.formats.pdf import to_pdf
from ldaspec.report.writer import ReportWriter

POINTS = 0.75  # in a CSS pixel


@pytest.fixture(scope="module", params=[SKULLS, IRIS + "method lda, logistic"], ids=["skulls", "iris"])
def pages(request):
    """Each page's height, and the boxes of the blocks on it."""
    laid_out = []

    def keep(document, **options):
        laid_out.extend(document.render(**options).pages)
        return b""

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(weasyprint.HTML, "write_pdf", keep)
        page = ReportWriter(example(request.param)).page(report())
        to_pdf(page.html, page.resources())
    boxes = [page._page_box for page in laid_out]
    sections = [[box for box in page.descendants() if box.element_tag == "section"] for page in boxes]
    return [
        (page, [block for section in found for block in section.children])
        for page, found in zip(boxes, sections, strict=True)
    ]


def test_estimated_heights_follow_the_style_sheet(pages):
    blocks = [
        block
        for _, blocks in pages[1:]
        for block in blocks
        if kind(block.element) != "table" or "short" in block.element.get("class")
    ]
    errors = sorted(abs(height(block.element) - POINTS * block.border_height()) for block in blocks)
    assert errors[len(errors) * 9 // 10] < 1.5
    assert errors[-1] < 15


def test_no_page_but_the_last_is_a_third_empty(pages):
    for page, blocks in pages[:-1]:
        assert blocks[-1].border_box_y() + blocks[-1].border_height() - page.content_box_y() > page.height * 2 / 3


def test_no_heading_ends_a_page(pages):
    assert not {"h2", "h3"} & {blocks[-1].element_tag for _, blocks in pages}


@pytest.mark.parametrize("name", ["table", "figure"])
def test_what_floats_keeps_its_order(pages, name):
    captions = [
        "".join(block.element.find(".//b").itertext())
        for _, blocks in pages
        for block in blocks
        if kind(block.element) == name
    ]
    numbers = [int(caption.split()[1].rstrip(".")) for caption in dict.fromkeys(captions)]
    assert numbers == list(range(1, len(numbers) + 1))


def test_no_float_parts_a_heading_from_its_text(pages):
    blocks = [block for _, blocks in pages[1:] for block in blocks]
    assert not [one for one, after in pairwise(blocks) if one.element_tag == "h2" and after.element_tag == "figure"]


def test_a_sentence_ends_a_page_without_its_table_only_to_avoid_a_wide_gap(pages):
    for (page, blocks), (_, following) in pairwise(pages[1:]):
        if blocks[-1].element_tag == "p" and kind(following[0].element) == "table":
            start = min(block.border_box_y() for block in blocks[-3:])
            assert POINTS * (page.content_box_y() + page.height - start) > 150


def test_no_line_breaks_after_its_first_word(pages):
    paragraphs = [block for _, blocks in pages[1:] for block in blocks if block.element_tag == "p"]
    assert all(line.width > block.width / 2 for block in paragraphs for line in block.children[:-1])
