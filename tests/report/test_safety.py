"""Users' text stays text, and a template touches nothing outside its folder."""

import http.server
import threading
from contextlib import suppress

import docx
import lxml.html
import openpyxl
import pypdf
import pytest
from PIL import Image
from report_runs import ENGINES, SKULLS, example, generated, page, pdf, run, template, words

from ldaspec import LdaspecError
from ldaspec.report.templating import budget

LABELS = ["<script>alert(1)</script>", "$x^$", "{{7*7}}", "=1+1", '"><img src=x>', "url(a)&amp;", "<r>x</r>"]
SECRET = "the secret is swordfish"


@pytest.fixture(scope="module")
def results():
    data = generated(LABELS, ["<b>x</b>", "@SUM(1)", "bell\x07"], rows=8)
    return run(data, 'title "</title></style><script>{{7*7}}"\nauthor "=A1"\nnote "<i>{% raw %}"')


@pytest.fixture(scope="module")
def written(tmp_path_factory, results):
    folder = tmp_path_factory.mktemp("labels")
    results.write(*(folder / f"report.{kind}" for kind in ("html", "docx", "xlsx")))
    return folder


def test_labels_stay_text_in_html_and_its_figures(written):
    html = lxml.html.fromstring((written / "report.html").read_text(encoding="utf-8"))
    assert not html.xpath("//script | //img")
    assert html.findtext(".//h1") == "</title></style><script>{{7*7}}"
    assert "<i>{% raw %}" in words(html)
    assert {*LABELS, "<b>x</b>"} <= {words(cell) for cell in html.iter("td")}
    assert {"$x^$", "{{7*7}}", "=1+1"} <= {text.text for text in html.xpath("//svg//text")}


@pytest.mark.parametrize("engine", ENGINES)
def test_labels_stay_text_in_pdf(results, engine):
    pages = [page.extract_text() for page in pdf(results, engine=engine).pages]
    text = "".join(pages)
    assert "</title></style><script>{{7*7}}" in pages[1]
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


@pytest.mark.parametrize("engine", ENGINES)
def test_a_pdf_shows_no_picture_from_outside(tmp_path, engine):
    Image.new("RGB", (9, 9), "red").save(tmp_path / "secret.png")
    url = (tmp_path / "secret.png").as_uri()
    code = f'<p style="background: url({url})">text</p><svg><image width="9" height="9" href="{url}"/></svg>'
    (only,) = pdf(example(SKULLS), template=template(tmp_path / "lab", {"report.html": code}), engine=engine).pages
    assert "text" in only.extract_text() and not only.images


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
        '<img src="picture.svg">',
    ],
)
def test_a_template_cannot_reach_the_network(tmp_path, server, code):
    url, requests = server
    inside = f'<style>@import "{url}";</style><image width="9" height="9" href="{url}"/>'
    picture = f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">{inside}</svg>'
    folder = template(tmp_path / "lab", {"report.html": code.replace("URL", url), "picture.svg": picture})
    with suppress(LdaspecError):
        for engine in ENGINES:
            pdf(example(SKULLS), template=folder, engine=engine, sections=("methods",))
        example(SKULLS).write(*(tmp_path / f"report.{kind}" for kind in ("docx", "html")), template=folder)
        assert "default-src 'none'" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert requests == []


@pytest.mark.parametrize(
    "code",
    [
        '<meta http-equiv="refresh" content="0; url=other.html">',
        "<META content='0; url=other.html' HTTP-EQUIV=Refresh>",
        '<meta content="a>b" http-equiv="&#114;efresh">',
        '<meta/http-equiv="refresh"/content="1">',
        '<meta http-equiv = "refresh" content="1">',
        "{{ ('<me' ~ 'ta http-equiv=refresh content=1>')|safe }}",
        '<base href="other/">',
        '<form action="other.html"><button>Send</button></form>',
        '<iframe srcdoc="text"></iframe>',
        '<link/rel="prefetch"/href="other.html">',
        '<link rel="preload" as="image" imagesrcset="other.png">',
    ],
)
def test_a_page_that_would_go_somewhere_is_refused(tmp_path, code):
    with pytest.raises(LdaspecError, match=r"goes nowhere|can't link to"):
        page(example(SKULLS), template=template(tmp_path, {"report.html": code}), sections=("methods",))


def test_a_page_may_describe_itself_and_link_out_and_labels_may_look_like_tags(tmp_path):
    head = '<meta http-equiv="Content-Type" content="text/html; charset=utf-8"><link rel=icon href="data:,">'
    files = {"report.html": head + '<a href="https://example.org">Lab</a>{{ group_names|join }}'}
    results = run(generated(["<form>", "<meta http-equiv=refresh>"]))
    assert "<form>" in words(page(results, template=template(tmp_path, files), sections=("methods",)))


def test_the_policy_cannot_be_caught_in_an_attribute(tmp_path):
    html = page(example(SKULLS), template=template(tmp_path, {"report.html": '<html title=">"><p>text'}))
    assert "default-src 'none'" in html.xpath("//meta[@http-equiv='Content-Security-Policy']/@content")[0]


DOUBLED = "{% set n = namespace(x=START) %}{% for _ in range(60) %}{% set n.x = STEP %}{% endfor %}"
NESTED = DOUBLED.replace("START", "(1,)").replace("STEP", "(n.x, n.x)")
LONG = '{% set long = "a" * 200000 %}'
GREEDY = [
    "{% set r = range(99999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
    "{% macro twice(n) %}{{ twice(n - 1) ~ twice(n - 1) if n }}{% endmacro %}{{ twice(60) }}",
    "{% for a in range(2) recursive %}{{ loop(range(99999)) if loop.depth < 4 }}{% endfor %}",
    '{% with n = (n or 0) + 1 if n is defined else 1 %}{% if n < 60 %}{% include ["report.html"] %}'
    '{% include ["report.html"] %}{% endif %}{% endwith %}',
    "{% for a in range(9999) %}{% set b = range(99999)|sort %}{% endfor %}",
    '{{ "a" * 10 ** 12 }}',
    "{{ [0] * 10 ** 8 }}",
    "{{ 9 ** (9 ** 9) }}",
    '{{ ("f" * 9999)|int(base=16) // 3 }}',
    '{% set text = "a" * 99999 %}{% for a in range(99999) %}{{ text }}{% endfor %}',
    "{% set all %}{% for a in range(99999) %}" + "a" * 9999 + "{% endfor %}{% endset %}",
    '{% set all %}{% for a in range(99999) %}{{ "a"|center(9999) }}{% endfor %}{% endset %}',
    *(DOUBLED.replace("START", "'a'").replace("STEP", step) for step in ("n.x ~ n.x", "n.x + n.x", "[n.x, n.x]|join")),
    DOUBLED.replace("START", "[1]").replace("STEP", "n.x + n.x"),
    DOUBLED.replace("START", "3").replace("STEP", "n.x * n.x"),
    *(
        NESTED + use
        for use in ("{{ n }}", "{{ n.x|string }}", "{{ n.x == 1 }}", "{{ {n.x: 1} }}", "{{ results[n.x] }}")
    ),
    *(f'{{{{ "a"|{name}(10 ** 10)|list }}}}' for name in ("center", "indent", "slice", "tojson")),
    *(f'{{{{ "a\t".{name}(10 ** 9) }}}}' for name in ("ljust", "zfill", "expandtabs")),
    '{{ [1]|batch(10 ** 10, "a")|list }}',
    "{{ 1|round(10 ** 10) }}",
    "{{ 0.5|percent(10 ** 9) }}",
    '{{ "%9999999999d" % 1 }}',
    '{{ "%*d"|format(10 ** 9, 1) }}',
    '{{ "%(a(b))999999999d" % {"a(b)": 1} }}',
    '{{ "%9999999999s" is odd }}',
    '{{ "{:9999999999}".format(1) }}',
    '{{ "{:{}{}}".format(1, 99999, 99999) }}',
    '{{ "{a:9999999999}".format_map({"a": 1}) }}',
    LONG + '{{ ("{0}" * 99999).format(long) }}',
    LONG + '{{ long|replace("a", long) }}',
    LONG + '{{ long|replace(new=long, old="") }}',
    LONG + "{{ long.translate({97: long}) }}",
    LONG + "{{ long.join(long) }}",
    LONG + '{{ long|map("upper")|join(long) }}',
    LONG + "{{ long|wordwrap(1, wrapstring=long) }}",
    LONG + "{{ ([long] * 99999)|pprint }}",
    '{{ ("<i>" * 10 ** 6)|striptags }}',
    "{{ ([[0] * 9] * 99999)|sum(start=[]) }}",
    '{{ text(*("a" * 50000000)) }}',
]


@pytest.mark.parametrize("code", GREEDY, ids=lambda code: code[-40:])
def test_a_template_cannot_take_time_or_memory_without_end(tmp_path, monkeypatch, code):
    # With a part of each limit the tests are quicker, and what is asked for is still far past the whole.
    monkeypatch.setattr(budget, "TEMPLATE_STEPS", 20_000)
    monkeypatch.setattr(budget, "TEMPLATE_CHARACTERS", 5_000_000)
    with pytest.raises(LdaspecError, match=r"more than|too large") as caught:
        page(example(SKULLS), template=template(tmp_path, {"report.html": code}), sections=("methods",))
    assert caught.value.diagnostics[0].span.source.name.endswith("report.html")


def test_asking_for_tables_without_end_is_stopped_by_the_clock(tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "TEMPLATE_SECONDS", 0.2)
    code = '{% for a in range(99999) %}{% set table = get_table("coefficients") %}{% endfor %}'
    with pytest.raises(LdaspecError, match="seconds of computing"):
        page(example(SKULLS), template=template(tmp_path, {"report.html": code}), sections=("methods",))


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ('{{ "{:,}".format(10 ** 12) }} {{ "%d"|format(10 ** 12) }}', "1,000,000,000,000 1000000000000"),
        ('{{ "{:.{}f}".format(123456789.5, 2) }} {{ "%.*f" % (1, 0.25) }}', "123456789.50 0.2"),
        ('{{ missing|default(10 ** 12) }} {{ [1, 10 ** 12]|select("<", 10 ** 9)|join }}', "1000000000000 1"),
        ('{{ range(100000)|sum }} {{ "a-b"|replace("-", "+")|center(5)|trim }}', "4999950000 a+b"),
        ("{% for a in range(9999) if 'means' in results %}{{ results.get(a, '') }}{% endfor %}done", "done"),
        ('{% for a in "ab" %}{{ loop.cycle(1, 2) }}{{ "{0}{a}".format(1, a=a) }}{% endfor %}', "11a21b"),
    ],
)
def test_ordinary_work_is_within_the_budget(tmp_path, code, text):
    folder = template(tmp_path, {"report.html": f"<p>{code}</p>"})
    assert words(page(example(SKULLS), template=folder, sections=("methods",))) == text
