import os
import re
import subprocess
import sys

import docx
import openpyxl
import pypdf
import pytest
from PIL import Image
from python_calamine import CalamineWorkbook
from report_runs import IRIS, ROOT, SKULLS, cells, example, generated, page, report, run, section, template, words

from ldaspec.report import workers
from ldaspec.report.formats import excel
from ldaspec.report.staging import staged_outputs
from ldaspec.report.writer import write_reports
from ldaspec.syntax.values import File

SPEC = SKULLS + 'author "A. Writer"\nnote "Measured twice.", section = data\nlabel breadth = "Breadth (mm)"'
KINDS = ("html", "pdf", "json", "docx", "xlsx")


def write(results, *reports):
    with staged_outputs() as stage:
        write_reports([(results, reports)], stage)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    example(SPEC).write(*(folder / f"report.{kind}" for kind in KINDS))
    return folder


def test_another_process_with_a_warm_worker_writes_the_same_bytes(written, tmp_path):
    script = f"""
import sys, ldaspec
from ldaspec.report.workers import warm_up
warm_up([None])
ldaspec.run(ldaspec.parse({SPEC!r})).write(*sys.argv[1:])
assert "weasyprint" not in sys.modules or {os.cpu_count()} == 1
"""
    names = [f"report.{kind}" for kind in KINDS[:3]]
    command = [sys.executable, "-c", script, *(tmp_path / name for name in names)]
    subprocess.run(command, cwd=ROOT / "specs", check=True, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert [name for name in names if (tmp_path / name).read_bytes() != (written / name).read_bytes()] == []


def test_a_worker_that_died_costs_only_time(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    wanted = report(tmp_path / "report.pdf", template="summary")
    workers.warm_up([None])
    workers._workers[os.getpid()].process.kill()
    write(example(SPEC), wanted)
    assert len(pypdf.PdfReader(tmp_path / "report.pdf").pages) == 1
    assert not workers._workers


@pytest.mark.parametrize("specs", [["a.lda"], ["a.lda", "b.lda"]])
def test_the_command_line_leaves_no_temporary_files(tmp_path, specs):
    (tmp_path / "temporary").mkdir()
    for name in specs:
        reports = f'report "{name}1.pdf", "{name}2.pdf", template = summary'
        (tmp_path / name).write_text(f'data "{ROOT / "specs/data/iris.csv"}"\ngroup Species\n{reports}')
    environment = os.environ | {"TMPDIR": str(tmp_path / "temporary")}
    subprocess.run([sys.executable, "-m", "ldaspec", "run", *specs], cwd=tmp_path, env=environment, check=True)
    assert len(list(tmp_path.glob("*.pdf"))) == 2 * len(specs)
    assert not list((tmp_path / "temporary").iterdir())


def test_fonts_of_one_report_do_not_reach_the_next(written, tmp_path):
    face = '@font-face { font-family: "Ldaspec Serif"; src: url(fonts/mono-regular.woff) }'
    typed = template(tmp_path / "typed", {"style.css": face})
    write(example(SPEC), report(tmp_path / "typed.pdf", template=typed, sections=("summary",)))
    write(example(SPEC), report(tmp_path / "again.pdf"))
    assert (tmp_path / "again.pdf").read_bytes() == (written / "report.pdf").read_bytes()


def test_paper_sizes(written, tmp_path):
    write(example(SPEC), report(tmp_path / "letter.pdf", paper="letter", template="summary"))
    (letter,), a4 = pypdf.PdfReader(tmp_path / "letter.pdf").pages, pypdf.PdfReader(written / "report.pdf").pages[0]
    assert [round(side) for side in (*letter.mediabox[2:], *a4.mediabox[2:])] == [612, 792, 595, 842]


def test_html_is_self_contained_and_its_links_lead_somewhere():
    html = page(example(SPEC))
    assert "ldaspec:" not in html.findtext(".//style") and not html.xpath("//@src | //link")
    ids = html.xpath("//@id")
    assert len(set(ids)) == len(ids)
    assert {link[1:] for link in html.xpath("//a[not(@download)]/@href")} <= set(ids)
    assert all(figure.get("aria-label") for figure in html.iter("svg"))
    for link in html.xpath("//p/a[@href and not(@download)]"):
        assert words(link) + "." in words(html.get_element_by_id(link.get("href")[1:]))


def test_word_has_the_same_wording_and_real_tables(written):
    document, html = docx.Document(written / "report.docx"), page(example(SPEC))
    # In Word, a range's dash is a hyphen that doesn't break.
    paragraphs = {" ".join(paragraph.text.split()).replace("–", "-") for paragraph in document.paragraphs}
    assert {words(paragraph).replace("–", "-") for paragraph in html.xpath("//p | //figcaption")} <= paragraphs
    tables = [[[" ".join(cell.text.split()) for cell in row.cells] for row in table.rows] for table in document.tables]
    assert cells(html, "table-anova") in [table[1:] for table in tables]
    assert len(document.inline_shapes) == len(html.xpath("//figure"))
    assert "Methods" in [paragraph.text for paragraph in document.paragraphs if paragraph.style.name == "Heading 1"]


def test_excel_has_every_table_at_full_precision_behind_an_index(written):
    book, results = openpyxl.load_workbook(written / "report.xlsx"), example(SPEC)
    links = {cell.value: cell.hyperlink.location for cell in book["Index"]["A"] if cell.hyperlink}
    assert book.sheetnames[0] == "Index"
    for name, table in results.tables.items():
        heads, *rows = book[links[name].split("!")[0].strip("'")].iter_rows(min_row=4, values_only=True)
        assert list(heads[1:]) == table.columns
        assert [row[0] for row in rows] == table.rows
        for row, values in zip(rows, table.values, strict=True):
            assert list(row[1:]) == list(values)
    assert {row[0] for row in book["Values"].iter_rows(min_row=5, values_only=True)} == set(results.values)


def test_a_workbook_written_row_by_row_has_the_same_cells(tmp_path, monkeypatch):
    groups = ["<r>a & b</r>", "=1+1", "_x0041_", "Zürich 🦜", "http://example.org"]
    data = generated(groups, ["x < y", "@z"]).append_column("site", [["north", "south"] * 50])
    results, books = run(data, 'title " <r>x</r>"\nsplit site\nexpect lda.cv.accuracy > 0'), []
    for held in (excel._HELD_CELLS, 0):
        monkeypatch.setattr(excel, "_HELD_CELLS", held)
        results.write(path := tmp_path / f"{held}.xlsx")
        with CalamineWorkbook.from_path(path) as book:
            sheets = (book.get_sheet_by_name(name, load_merged_cells=True) for name in book.sheet_names)
            books.append({sheet.name: sheet.to_python(False) for sheet in sheets})
    assert books[1] == books[0]
    assert {row[1] for row in books[1]["means"][4:]} == set(groups)
    assert openpyxl.load_workbook(path)["Index"]["A5"].hyperlink.location == "'Values'!A1"


def test_sheet_names_that_are_too_long_stay_distinct(tmp_path):
    results = run(generated(), "method lda(name = a_method_with_a_name_that_is_long)")
    results.write(tmp_path / "report.xlsx")
    assert len(openpyxl.load_workbook(tmp_path / "report.xlsx").sheetnames) > len(results.tables)


def test_figures_are_written_as_svg_and_300_dpi_png(tmp_path):
    write(run(generated(2, 1)), report(tmp_path / "report.json", figures=File(tmp_path / "figures", "figures/")))
    names = {path.name for path in (tmp_path / "figures").iterdir()}
    assert {"summary.svg", "summary.png", "roc.svg", "roc.png"} <= names
    assert Image.open(tmp_path / "figures/roc.png").info["dpi"] == pytest.approx((300, 300), abs=0.1)


def test_sections_notes_labels_plots_and_digits():
    html = page(example(SPEC), sections=("canonical", "summary"), digits=5)
    assert sorted(html.xpath("//section/@id")) == ["canonical", "summary"]
    assert cells(html, "table-eigenvalues")[0][1] == "0.42510"
    assert cells(html, "table-coefficients")[0][0] == "Breadth (mm)"
    assert "Measured twice." in section(example(SPEC), "data")
    plotted = example(IRIS + 'plot scores(LD2, LD1), caption = "Turned round."')
    assert "Turned round." in section(plotted, "canonical")


def test_a_pdf_does_not_hold_the_time_at_which_its_fonts_were_unpacked(tmp_path, monkeypatch):
    """Each report's style names the font anew, so that none is already unpacked."""
    for year in 2020, 2030:
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str((year - 1970) * 365 * 86400))
        face = f"@font-face {{ font-family: unused{year}; src: url(fonts/mono-regular.woff) }}"
        folder = template(tmp_path / str(year), {"style.css": face, "report.html": "<style>{{ style_sheet }}</style>A"})
        write(example(SPEC), report(tmp_path / f"{year}.pdf", template=folder, sections=("methods",)))
    assert (tmp_path / "2020.pdf").read_bytes() == (tmp_path / "2030.pdf").read_bytes()


def test_the_worker_is_for_the_engine_that_the_spec_names(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    (tmp_path / "a.lda").write_text('report "a.pdf", engine = plutoprint')
    workers.warm_up_early(tmp_path / "a.lda", [])
    assert not workers._workers
    workers.warm_up([None])
    first = workers._workers[os.getpid()].process
    workers.warm_up(["plutoprint"])
    assert first.poll() is not None and workers._workers[os.getpid()].engine == "plutoprint"
    workers.warm_up([])
    assert not workers._workers


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize("statement", ['export "out.xlsx"\nreport "a.json"', 'report "out.xlsx"'])
def test_a_disk_that_fills_under_a_workbook_gets_a_message(tmp_path, statement):
    (tmp_path / "a.lda").write_text(f'data "{ROOT / "specs/data/iris.csv"}"\ngroup Species\n{statement}')
    (tmp_path / "out.xlsx").write_text("earlier")
    script = "import resource, runpy; resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))"
    script += "; runpy.run_module('ldaspec', run_name='__main__')"
    ended = subprocess.run(
        [sys.executable, "-B", "-c", script, "run", "a.lda"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (ended.returncode, "Traceback" in ended.stderr) == (2, False)
    assert re.search(r"can't write \S*out.xlsx", ended.stderr)
    assert {path.name: path.stat().st_size for path in tmp_path.glob("[!a]*")} == {"out.xlsx": len("earlier")}
