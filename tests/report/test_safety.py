"""Users' text stays text, and a template touches nothing outside its folder."""

import http.server
import threading
from contextlib import suppress

import docx
import lxml.html
import openpyxl
import pypdf
import pytest
from report_runs import SKULLS, example, generated, page, run, template, words

from ldaspec import LdaspecError
from ldaspec.report.templating import sandbox

LABELS = ["<script>alert(1)</script>", "$x^$", "{{7*7}}", "=1+1", '"><img src=x>', "url(a)&amp;", "<r>x</r>"]
SECRET = "the secret is swordfish"


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    data = generated(LABELS, ["<b>x</b>", "@SUM(1)", "bell\x07"], rows=8)
    results = run(data, 'title "</title></style><script>{{7*7}}"\nauthor "=A1"\nnote "<i>{% raw %}"')
    results.write(*(folder / f"report.{kind}" for kind in ("html", "pdf", "docx", "xlsx")))
    return folder


def test_labels_stay_text_in_html_and_its_figures(written):
    html = lxml.html.fromstring((written / "report.html").read_text(encoding="utf-8"))
    assert not html.xpath("//script | //img")
    assert html.findtext(".//h1") == "</title></style><script>{{7*7}}"
    assert "<i>{% raw %}" in words(html)
    assert {*LABELS, "<b>x</b>"} <= {words(cell) for cell in html.iter("td")}
    assert {"$x^$", "{{7*7}}", "=1+1"} <= {text.text for text in html.xpath("//svg//text")}


def test_labels_stay_text_in_pdf(written):
    text = "".join(page.extract_text() for page in pypdf.PdfReader(written / "report.pdf").pages)
    assert [label for label in LABELS if label not in text] == []


def test_labels_stay_text_in_word(written):
    tables = docx.Document(written / "report.docx").tables
    assert set(LABELS) <= {cell.text for table in tables for cell in table.columns[0].cells}


def test_labels_stay_text_in_excel(written):
    cells = [cell for sheet in openpyxl.load_workbook(written / "report.xlsx") for row in sheet for cell in row]
    assert {*LABELS, "@SUM(1)"} <= {cell.value for cell in cells}
    assert not [cell for cell in cells if cell.data_type == "f"]


@pytest.mark.parametrize(
    "code",
    [
        "{{ title.__class__.__mro__ }}",
        "{{ text.__closure__ }}",
        "{{ text.func }}",
        "{{ cycler.__init__.__globals__.os.mkdir('TARGET') }}",
        "{{ lda.cv.accuracy.tofile('TARGET') }}",
        "{{ means.to_csv('TARGET') }}",
        "{{ get_figure('summary').drawing }}",
        "{{ spec.path.write_text('x') }}",
        "{{ means.rows.clear() }}",
    ],
)
def test_a_template_cannot_reach_objects_that_write(tmp_path, code):
    target = tmp_path / "written"
    folder = template(tmp_path / "lab", {"report.html": code.replace("TARGET", target.as_posix())})
    with pytest.raises(LdaspecError, match="in the template"):
        page(example(SKULLS), template=folder)
    assert not target.exists()


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("report.html", '{% include "../secret.svg" %}'),
        ("report.html", '{% include "default/../../../secret.svg" %}'),
        ("report.html", '{% include "OUTSIDE" %}'),
        ("report.html", '{% include "link.svg" %}'),
        ("report.html", '<img src="../secret.svg">'),
        ("report.html", '<img src="link.svg">'),
        ("report.html", '<img src="file://OUTSIDE">'),
        ("report.html", '<link rel="attachment" href="file://OUTSIDE">'),
        ("style.css", 'p { background: url("../secret.svg") }'),
        ("style.css", '@import "../secret.svg";'),
    ],
)
def test_a_template_cannot_read_outside_its_folder(tmp_path, name, code):
    (tmp_path / "secret.svg").write_text(SECRET)
    folder = template(tmp_path / "lab", {name: code.replace("OUTSIDE", (tmp_path / "secret.svg").as_posix())})
    (folder / "link.svg").symlink_to(tmp_path / "secret.svg")
    with pytest.raises(LdaspecError) as caught:
        page(example(SKULLS), template=folder)
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize(
    ("beside", "wanted", "cause"),
    [
        ({}, "secret.html", "is not a template"),
        ({"style.css": ""}, "secret.csv", "can include only"),
        ({"style.css": ""}, ".env", "can include only"),
    ],
)
def test_extending_the_folder_above_opens_none_of_its_files(tmp_path, beside, wanted, cause):
    template(tmp_path, {wanted: SECRET, **beside})
    files = {"template.toml": 'extends = ".."', "report.html": f'{{% include "{wanted}" %}}'}
    with pytest.raises(LdaspecError, match=cause):
        page(example(SKULLS), template=template(tmp_path / "lab", files))


def test_a_pdf_attaches_no_file_from_outside(tmp_path):
    (tmp_path / "secret.txt").write_text(SECRET)
    link = f'<a rel="attachment" href="{(tmp_path / "secret.txt").as_uri()}">here</a>'
    example(SKULLS).write(tmp_path / "report.pdf", template=template(tmp_path / "lab", {"report.html": link}))
    pdf = pypdf.PdfReader(tmp_path / "report.pdf")
    assert "here" in pdf.pages[0].extract_text()
    assert not pdf.attachments
    assert not [note for note in pdf.pages[0].get("/Annots", []) if "/FS" in note.get_object()]


@pytest.fixture(scope="module")
def server():
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}/x.png", requests
        running.shutdown()


@pytest.mark.parametrize(
    "code",
    [
        '<img src="URL">',
        '<link rel="stylesheet" href="URL">',
        "<style>@font-face { font-family: a; src: url(URL) }</style>",
        '<p style="background: url(URL)">text</p>',
        '<object data="URL"></object><embed src="URL">',
        '<svg width="9" height="9"><image href="URL"/><use href="URL#a"/></svg>',
        '<a rel="attachment" href="URL">text</a>',
    ],
)
def test_a_template_cannot_reach_the_network(tmp_path, server, code):
    url, requests = server
    folder = template(tmp_path / "lab", {"report.html": code.replace("URL", url)})
    with suppress(LdaspecError):
        example(SKULLS).write(*(tmp_path / f"report.{kind}" for kind in ("pdf", "docx", "html")), template=folder)
        assert "default-src 'none'" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert requests == []


@pytest.mark.parametrize(
    "code",
    [
        "{% set r = range(99999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
        "{% macro twice(n) %}{{ twice(n - 1) ~ twice(n - 1) if n }}{% endmacro %}{{ twice(60) }}",
        '{{ "a" * 10 ** 12 }}',
        "{{ 9 ** (9 ** 9) }}",
        '{% set text = "a" * 9999 %}{% for a in range(9999) %}{{ text }}{% endfor %}',
    ],
)
def test_a_template_cannot_run_without_end(tmp_path, monkeypatch, code):
    monkeypatch.setattr(sandbox, "TEMPLATE_STEPS", 100_000)
    with pytest.raises(LdaspecError, match=r"more than|too large|longer than"):
        page(example(SKULLS), template=template(tmp_path, {"report.html": code}), sections=("methods",))
