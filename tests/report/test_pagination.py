"""How a PDF's pages are filled, as a reader of the PDF sees them."""

import io
from functools import cache

import pypdf
import pytest
from report_runs import IRIS, SKULLS, example, generated, report, run, template

from ldaspec.report.writer import ReportWriter

TOP, BOTTOM, TITLE_SIZE = 842 - 66, 58, 10.4  # points


def pdf(results, **options):
    return pypdf.PdfReader(io.BytesIO(ReportWriter(results).content(report("report.pdf", **options))))


@cache
def lines(spec):
    """For each page, the height and the type size of each piece of text, from the top down."""
    pages = []
    for page in pdf(example(spec)).pages:
        pieces = []

        def note(text, to_page, placed, _, size, pieces=pieces):
            height = placed[5] * to_page[3] + to_page[5]
            if text.strip() and BOTTOM - 10 < height < TOP:
                pieces.append((height, size * abs(placed[0] * to_page[0])))

        page.extract_text(visitor_text=note)
        pages.append(sorted(pieces, reverse=True))
    return pages


@pytest.mark.parametrize("spec", [SKULLS, IRIS + "method lda, logistic"], ids=["skulls", "iris"])
def test_no_page_but_the_last_is_half_empty_or_ends_in_a_heading(spec):
    for *_, (height, size) in lines(spec)[:-1]:
        assert height < (TOP + BOTTOM) / 2
        assert size < TITLE_SIZE


@pytest.mark.parametrize("css", ["", "html { font-size: 10.5pt }"], ids=["default", "larger type"])
def test_page_one_stays_one_page_whatever_its_type(tmp_path, css):
    results = run(generated(7, 4, 12), 'note "' + "These are words that take up room. " * 12 + '", section = summary')
    unshrinking = "\n.picture { width: var(--width) }"
    for name, rules, pages in ("fitted", css, 1), ("fixed", css + unshrinking, 2):
        folder = template(tmp_path / name, {"style.css": rules})
        assert len(pdf(results, template=folder, sections=("summary",)).pages) == pages
