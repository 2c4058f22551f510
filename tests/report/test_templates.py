import base64
import io
import os
import re
import shutil
import subprocess
import sys

import pytest
from PIL import Image
from report_runs import IRIS, ROOT, SKULLS, cells, example, number, page, report, section, template, words

from ldaspec import LdaspecError
from ldaspec.report.templating.store import layers_of, list_templates, new_template
from ldaspec.report.topics.registry import FIGURES, PASSAGES, TABLES
from ldaspec.report.writer import ReportWriter, render_html


def sections_of(html):
    return html.xpath("//section/@id")


def test_the_built_ins_are_listed():
    assert [info.name for info in list_templates() if info.origin == "built-in"] == [
        "default",
        "full",
        "summary",
        "apa",
        "manuscript",
        "teaching",
        "case",
    ]


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(LdaspecError, match="did you mean `teaching`"):
        layers_of("teeching")


def test_summary_is_page_one_alone():
    assert sections_of(page(example(SKULLS), template="summary")) == ["summary"]


def test_apa_has_its_own_numbers_and_captions():
    text = words(page(example(SKULLS), template="apa"))
    assert "p < .001" in text
    assert re.search(r"95% CI \[2\d%, 3\d%\]", text)
    assert "Canonical Discriminant Functions and Their Tests" in text
    assert not re.search(r"p [<=] 0\.", text)


def test_filters_on_constants_follow_each_reports_own_labels_and_digits(tmp_path):
    text = '{% set name = "breadth"|label %}<p>{{ name }}, {{ "breadth"|label }}: {{ 1.23456|number }}</p>'
    folder = template(tmp_path, {"report.html": text})
    assert words(page(example(SKULLS), template=folder, digits=2)) == "breadth, breadth: 1.2"
    labelled = example(SKULLS + 'label breadth = "Width"')
    assert words(page(labelled, template=folder, digits=5)) == "Width, Width: 1.2346"


def test_teaching_works_one_case_through_to_its_true_posterior():
    results = example(SKULLS)
    html = page(results, template="teaching")
    *terms, scores = (row[2:] for row in cells(html, "table-worked"))
    assert number(scores[0]) == pytest.approx(sum(number(term[0]) for term in terms), abs=0.03)
    posterior = results.cases.filter(like="posterior_").iloc[0, : len(scores)].max()
    assert f"], or {posterior:.3f}." in words(html)
    assert cells(html, "table-sums_of_products-within") and cells(html, "table-sums_of_products-between")


def test_css_alone_is_a_template(tmp_path):
    html = page(example(IRIS), template=template(tmp_path, {"style.css": "h1 { color: teal }"}))
    css = html.findtext(".//style")
    assert css.index("h1 { color: teal }") > css.index("@media screen")
    assert words(html) == words(page(example(IRIS)))


def test_one_block_one_section_and_one_macro_can_be_replaced(tmp_path):
    files = {
        "report.html": '{% extends "default/report.html" %}{% block footer %}<p id="foot">Ours</p>{% endblock %}',
        "sections/outliers.html": '<section id="outliers"><h2>Odd ones</h2>{{ outliers.count }} found</section>',
        "sections/data.html": '{% extends "default/sections/data.html" %}{% block title %}Material{% endblock %}',
        "macros.html": "{% macro figure(name) %}{% endmacro %}",
    }
    html = page(example(SKULLS + "outliers 100"), template=template(tmp_path, files))
    assert words(html.get_element_by_id("foot")) == "Ours"
    assert words(html.get_element_by_id("outliers")) == "Odd ones0 found"
    assert {"Material", "Odd ones", "Methods"} <= {words(link) for link in html.xpath("//nav//a")}
    assert cells(html, "table-means") and not html.xpath("//svg")


def test_a_template_extends_another_folder_which_extends_a_built_in(tmp_path):
    template(tmp_path / "base", {"template.toml": 'extends = "apa"\nsections = ["summary", "data"]'})
    child = template(tmp_path / "child", {"template.toml": 'extends = "../base"'})
    html = page(example(SKULLS), template=child)
    assert sections_of(html) == ["summary", "data"]
    assert "p < .001" in words(html)
    assert [layer.name for layer in layers_of(child)] == ["child", "base", "apa", "default"]


def test_results_are_seen_under_their_dotted_names(tmp_path):
    body = (
        '<p>{{ lda.cv.accuracy|percent }} {{ canonical.eigenvalues.cell("LD1", "eigenvalue")|number }} '
        '{{ "lda.cv.auc" in results }}</p>{{ table("lda.cv.by_group") }}{{ table("qda.cv.by_group") }}'
    )
    html = page(example(SKULLS), template=template(tmp_path, {"report.html": body}))
    assert words(html).startswith("28.7% 0.425 False Table 1.") or words(html).startswith("28.7% 0.425 FalseTable 1.")
    assert [row[2] for row in cells(html, "table-lda.cv.by_group")] == ["9", "7", "12", "5", "10"]


def test_a_new_template_works_and_overwrites_nothing(tmp_path):
    new_template(tmp_path / "lab")
    assert "This report rests on 150 rows." in section(example(SKULLS), "appendix", template=tmp_path / "lab")
    with pytest.raises(LdaspecError, match="already exists"):
        new_template(tmp_path / "lab")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("report.html", "<p>\n{% if %}", "Expected an expression"),
        ("sections/data.html", "<p>\n{{ lda.cv.acuracy }}", "acuracy"),
        ("sections/data.html", "<p>\n{{ 1 / 0 }}", "division by zero"),
        ("sections/data.html", '<p>\n{{ table("anovva") }}', "did you mean `anova`"),
        ("sections/data.html", '<p>\n{{ table("confusion") }}', "method, name"),
        ("sections/data.html", '<p>\n{{ figure("rock") }}', "did you mean `roc`"),
        ("sections/data.html", "<p>\n{{ title|shout }}", "shout"),
        ("sections/data.html", '<p>\n{% include "gone.html" %}', r"gone\.html"),
        ("report.html", '\n{% extends "report.html" %}', "itself"),
        ("report.html", '<p>\n<img src="gone.png">', r"gone\.png"),
        ("macros.html", "{% macro say(name) %}\n{{ nothing }}{% endmacro %}", "nothing"),
        ("style.css", "p {\nbackground: url(gone.png) }", r"gone\.png"),
        ("template.toml", "\nextends = apa", "line 2"),
        ("template.toml", '\nextends = "appa"', "did you mean `apa`"),
        ("template.toml", '\nextends = "."', "extends itself"),
        ("template.toml", '\nsection = ["data"]', "no setting `section`"),
        ("template.toml", '\nsections = "data"', "a list"),
        ("template.toml", '\nsections = ["extra"]', r"sections/extra\.html"),
    ],
)
def test_a_mistake_is_reported_with_its_file_and_line(tmp_path, name, text, message):
    with pytest.raises(LdaspecError, match=message) as caught:
        page(example(SKULLS), template=template(tmp_path, {name: text}))
    span = caught.value.diagnostics[0].span
    assert (span.source.name.replace(os.sep, "/").endswith(name), span.line) == (True, 2)


def _picture(kind):
    noise = Image.effect_noise((60, 60), 99).convert("RGB")
    noise.save(saved := io.BytesIO(), kind)
    return saved.getvalue()


FONTS = ROOT / "templates/default/fonts"
FILES = {
    **{f"file.{kind}": _picture(kind) for kind in ("png", "jpeg", "gif", "webp")},
    "file.svg": b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><path d="M0 0h9v9z"/></svg>',
    "file.ttf": (FONTS / "serif-regular.ttf").read_bytes(),
    "file.woff": (FONTS / "mono-regular.woff").read_bytes(),
}


def template_with(folder, name, content):
    font = f"<style>@font-face {{ font-family: own; src: url({name}) }}</style><p style='font-family: own'>text"
    template(folder, {"report.html": "<body>\n" + (font if name.endswith(("ttf", "woff")) else f'<img src="{name}">')})
    (folder / name).write_bytes(content)
    return folder


@pytest.mark.parametrize("name", FILES)
def test_a_whole_picture_or_font_is_taken(tmp_path, name):
    html = render_html(example(SKULLS), report(template=template_with(tmp_path, name, FILES[name])))
    assert base64.b64encode(FILES[name]).decode() in html


@pytest.mark.parametrize("kept", [0, 0.02, 0.5, 0.95])
@pytest.mark.parametrize("name", FILES)
def test_a_cut_picture_or_font_is_refused_in_every_format(tmp_path, monkeypatch, name, kept):
    monkeypatch.setattr("PIL.ImageFile.LOAD_TRUNCATED_IMAGES", True)  # as it is once WeasyPrint has been imported
    folder = template_with(tmp_path / "lab", name, FILES[name][: int(kept * len(FILES[name]))])
    for kind in "html", "pdf", "docx":
        with pytest.raises(LdaspecError, match=f"cut short, damaged.*{name}") as caught:
            ReportWriter(example(SKULLS)).content(report(f"a.{kind}", template=folder, sections=("methods",)))
        assert caught.value.diagnostics[0].span.line == 2


@pytest.mark.parametrize("name", ["file.png", "file.woff", "file.ttf"])
def test_a_picture_or_font_that_is_damaged_in_the_middle_is_refused(tmp_path, name):
    content, middle = bytearray(FILES[name]), len(FILES[name]) // 2
    content[middle : middle + 500] = b"\xff" * 500
    with pytest.raises(LdaspecError, match="damaged"):
        page(example(SKULLS), template=template_with(tmp_path, name, content), sections=("methods",))


def test_a_cut_picture_that_is_written_out_is_refused(tmp_path):
    tag = f'<img src="data:image/png;base64,{base64.b64encode(FILES["file.png"][:99]).decode()}">'
    with pytest.raises(LdaspecError, match="cut short"):
        page(example(SKULLS), template=template(tmp_path, {"report.html": tag}), sections=("methods",))


def test_the_docs_name_everything_that_a_template_can_ask_for():
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/templates.md").read_text(encoding="utf-8")))
    assert {*TABLES.by_name, *PASSAGES.by_name, *FIGURES.by_name} <= documented


def test_the_examples_in_the_docs_render(tmp_path):
    first, second = re.findall(r"```jinja\n(.*?)```", (ROOT / "docs/templates.md").read_text(encoding="utf-8"), re.S)
    folder = template(tmp_path, {"sections/data.html": first, "sections/outliers.html": second})
    text = words(page(example(SKULLS), template=folder))
    assert "Pooled within-group covariances" in text
    assert "LD1 carries 88.2% of the separation" in text


def test_the_example_plugin_is_installed_and_used(tmp_path, monkeypatch):
    source = shutil.copytree(ROOT / "docs/letterhead", tmp_path / "source")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--skip-dependency-check", str(source)]
    subprocess.run(build, check=True, capture_output=True)
    # Installing a pure wheel is unpacking it.
    shutil.unpack_archive(next(source.glob("dist/*.whl")), tmp_path / "site", "zip")
    monkeypatch.syspath_prepend(tmp_path / "site")

    assert ("letterhead", "lab-letterhead") in [(info.name, info.origin) for info in list_templates()]
    html = page(example(SKULLS), template="letterhead")
    assert sections_of(html) == ["summary", "methods", "appendix", "signature"]
    assert "right for 28.7%" in words(html)
    assert html.xpath("//img/@src")[0].startswith("data:image/png;base64,")
    assert "lab_letterhead" not in sys.modules


def test_a_template_written_for_the_first_release_still_renders(tmp_path):
    """It calls what that release's manual lists, even the parts that the default report has since left out."""
    files = {
        "template.toml": 'extends = "default"\nsections = ["summary", "data", "ours", "methods", "appendix"]',
        "report.html": '{% extends "default/report.html" %}{% block letterhead %}<p id="lab">Lab</p>{% endblock %}',
        "sections/data.html": '{% extends "default/sections/data.html" %}'
        '{% block body %}{{ super() }}{{ table("covariance") }}{% endblock %}',
        "sections/ours.html": """{% extends "section.html" %}{% block title %}Ours{% endblock %}{% block body %}
            {% for name in ("pairwise eigenvalues coefficients centroids worked outliers manova mardia collinearity "
                "distances components selection frequency other_predictions drift").split() %}
                {{ show(name) }}{% endfor %}
            {% for name in "functions", "accuracy", "by_group" %}{{ show(name, main) }}{% endfor %}
            {% for name in "nearest", "costs", "batch", "misclassified", "left_out" %}{{ table(name) }}{% endfor %}
            {% for name in "subtitle", "verdict", "mantel", "roc", "worked_outcome" %}{{ say(name) }}{% endfor %}
            {% for name in "scatter", "dendrogram", "structure", "outliers", "regions" %}{{ figure(name) }}{% endfor %}
            {{ table("confusion", main, "training") }}{{ table("sums_of_products", "within") }}
            {{ show("comparison", headline.name) }}{{ table("predictions", main) }}{{ why_not("box_m") }}
            <p id="own">{{ lda.cv.accuracy|percent }} {{ group_names|join(" ") }}</p>{% endblock %}""",
    }
    html = page(example(IRIS), template=template(tmp_path, files))
    tables = [
        "covariance",
        "manova",
        "mardia",
        "outliers",
        "functions-lda",
        "confusion-lda-training",
        "sums_of_products-within",
    ]
    wanted = {"lab", "figure-dendrogram", "figure-outliers", *(f"table-{name}" for name in tables)}
    assert wanted <= set(html.xpath("//@id"))
    # MASS::lda with CV = TRUE gets 147 of the 150 right.
    assert words(html.get_element_by_id("own")) == "98.0% setosa versicolor virginica"
