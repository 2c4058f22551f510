"""Each engine's PDF, as a reader of it sees it."""

import io
import re
import subprocess
import sys
from functools import cache

import pypdf
import pytest
from report_runs import ENGINES, IRIS, ROOT, SKULLS, example, generated, pdf, report, run, template, words
from report_runs import page as html_page

from ldaspec import LdaspecError
from ldaspec.report.formats.pdf import load_engine, to_pdf
from ldaspec.report.text.markup import code, italic, to_html, unbroken
from ldaspec.report.writer import ReportWriter

TOP, BOTTOM, TITLE_SIZE = 842 - 66, 58, 10.4  # points
SPEC = SKULLS + 'author "A. Writer"'
each_engine = pytest.mark.parametrize("engine", ENGINES)
needs_plutoprint = pytest.mark.skipif("plutoprint" not in ENGINES, reason="PlutoPrint has no wheel here")


@cache
def content(spec, engine):
    return ReportWriter(example(spec)).content(report("report.pdf", engine=engine))


def opened(spec, engine):
    return pypdf.PdfReader(io.BytesIO(content(spec, engine)))


def pieces(page):
    """The height, type size and words of each piece of text between the margins, from the top down."""
    seen = []

    def note(text, to_page, placed, _, size):
        height = placed[5] * to_page[3] + to_page[5]
        if text.strip() and BOTTOM - 10 < height < TOP:
            seen.append((height, size * abs(placed[0] * to_page[0]), text.strip()))

    page.extract_text(visitor_text=note)
    return sorted(seen, reverse=True)


def squeezed(text):
    return "".join(text.split())


@each_engine
def test_it_has_metadata_a_running_title_and_the_reports_own_fonts(engine):
    reader = opened(SPEC, engine)
    assert (reader.metadata.title, reader.metadata.author) == ("Skulls", "A. Writer")
    assert engine in str(reader.metadata).lower().replace("plutobook", "plutoprint")
    assert all("Skulls" in page.extract_text() for page in reader.pages)
    fonts = [font.get_object()["/BaseFont"] for page in reader.pages for font in page["/Resources"]["/Font"].values()]
    assert all("Ldaspec" in font for font in fonts)


@each_engine
def test_bookmarks_and_contents_give_the_page_of_each_heading(engine):
    reader = opened(SPEC, engine)
    starts = {one.title: reader.get_destination_page_number(one) for one in reader.outline if not isinstance(one, list)}
    assert (starts.pop("Summary"), starts.pop("Contents")) == (0, 1)
    contents = squeezed(reader.pages[1].extract_text(extraction_mode="layout"))
    assert len(starts) == 8
    for title, page in starts.items():
        assert title in [text for _, size, text in pieces(reader.pages[page]) if size > 13]
        assert re.search(rf"{squeezed(title)}(\d+)", contents)[1] == str(page + 1)
    assert "References" in [one.title for inner in reader.outline if isinstance(inner, list) for one in inner]


@each_engine
def test_each_link_leads_to_the_page_of_its_section_table_or_figure(engine):
    reader = opened(SPEC, engine)
    names = {
        link.get("href")[1:]: words(link) for link in html_page(example(SPEC)).xpath("//a[@href and not(@download)]")
    }
    assert {link.get_object()["/Dest"] for page in reader.pages for link in page.get("/Annots", [])} == set(names)
    names["summary"] = "Wilks"  # its heading isn't printed
    for target, name in names.items():
        page = reader.pages[reader.get_destination_page_number(reader.named_destinations[target])]
        assert squeezed(f"{name}." if name[-1].isdigit() else name) in squeezed(page.extract_text())


@each_engine
@pytest.mark.parametrize("spec", [SPEC, IRIS + "method lda, logistic"], ids=["skulls", "iris"])
def test_no_page_but_the_last_is_half_empty_or_ends_in_a_heading(spec, engine):
    for page in opened(spec, engine).pages[:-1]:
        height, size, _ = pieces(page)[-1]
        assert height < (TOP + BOTTOM) / 2
        assert size < TITLE_SIZE


@each_engine
def test_headings_go_to_the_next_page_with_a_block_that_cannot_be_split(tmp_path, engine):
    body = (
        '<p style="height: 600pt">start</p><section id="s"><h2>One</h2><h3>Two</h3><pre style="height: 200pt">end</pre>'
    )
    folder = template(
        tmp_path, {"report.html": '<style>{{ style_sheet }}</style><nav><a href="#s">to</a></nav>' + body}
    )
    reader = pdf(example(SKULLS), template=folder, engine=engine, sections=("methods",))
    pages = reader.pages
    assert reader.get_destination_page_number(reader.named_destinations["s"]) == len(pages) - 1
    assert [text for _, _, text in pieces(pages[-1])] == ["One", "Two", "end"]
    assert any(re.search(rf"to\D*{len(pages)}", squeezed(page.extract_text())) for page in pages[:-1])


@each_engine
def test_only_a_word_too_long_for_a_line_is_broken(tmp_path, engine):
    body = "<p>{{ 'a <i>ordinary</i> <b>ordinary</b> '|safe * 99 }}</p><p>{{ 'w' * 200 }}</p>"
    folder = template(tmp_path, {"report.html": "<style>{{ style_sheet }}</style>" + body})
    (only,) = pdf(example(SKULLS), template=folder, engine=engine, sections=("methods",)).pages
    text = only.extract_text()
    assert text.count("ordinary") == 198
    assert text.count("w") == 200 and max(map(len, re.findall("w+", text))) < 100


@each_engine
@pytest.mark.parametrize("css", ["", "html { font-size: 10.5pt }"], ids=["default", "larger type"])
def test_page_one_stays_one_page_whatever_its_type(tmp_path, css, engine):
    results = run(generated(7, 4, 12), 'note "' + "These are words that take up room. " * 24 + '", section = summary')
    unshrinking = "\n.picture { width: calc(var(--width) * 1.1) }"
    for name, rules, pages in ("fitted", css, 1), ("fixed", css + unshrinking, 2):
        folder = template(tmp_path / name, {"style.css": rules})
        assert len(pdf(results, template=folder, sections=("summary",), engine=engine).pages) == pages


@needs_plutoprint
def test_without_pango_plutoprint_makes_the_same_bytes_and_python_ends_well(tmp_path):
    """PlutoPrint's caches are full only after several reports."""
    script = f"""
import sys, ldaspec
class NoPango:
    def find_spec(self, name, *_):
        if name == "weasyprint":
            print("WeasyPrint could not import some external libraries.")
            raise OSError("cannot load library 'libpango-1.0-0'")
sys.meta_path.insert(0, NoPango())
results = ldaspec.run(ldaspec.parse({SPEC!r}))
for _ in range(6):
    results.write(sys.argv[1])
"""
    ended = subprocess.run([sys.executable, "-c", script, tmp_path / "a.pdf"], cwd=ROOT / "specs", capture_output=True)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, b"", b"")
    assert (tmp_path / "a.pdf").read_bytes() == content(SPEC, "plutoprint")


@pytest.mark.parametrize(("engine", "message"), [(None, "neither"), ("weasyprint", "`weasyprint` doesn't load")])
def test_an_engine_that_does_not_load_gets_a_message_with_the_remedy(monkeypatch, request, engine, message):
    for name in "weasyprint", "plutoprint":
        monkeypatch.setitem(sys.modules, f"ldaspec.report.formats.pdf_{name}", None)
    load_engine.cache_clear()
    request.addfinalizer(load_engine.cache_clear)
    with pytest.raises(LdaspecError, match=message) as caught:
        pdf(example(SKULLS), engine=engine, template="summary")
    assert "install Pango" in caught.value.diagnostics[0].help


@pytest.mark.parametrize("end", [f"\u00a0×\u00a0{italic('Pituitary')}", f" {unbroken('20–37%')}", f" {code('where')}"])
def test_no_line_ends_after_its_first_word_wherever_the_margin_falls(end):
    text = to_html(f"Accuracy was that of the training data{end} and no more")
    html = "".join(f'<p style="font-size: 10px; width: {width}px">{text}</p>' for width in range(130, 260, 2))
    pages = pypdf.PdfReader(io.BytesIO(to_pdf(html, {}))).pages
    starts = [line.strip() for one in pages for line in one.extract_text().splitlines() if "Accuracy" in line]
    assert len(starts) == 65 and "Accuracy" not in starts
