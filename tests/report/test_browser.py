"""The HTML report in Chromium, and its saved tables in LibreOffice."""

import base64
import csv
import io
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pypdf
import pytest
from PIL import Image
from report_runs import IRIS, SKULLS, example, generated, page, report, run

from ldaspec.report.writer import ReportWriter, render_html

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
UNUSED = "gpu quic background-networking component-update sync"
CASES = "predict case(Sepal.Length = 6, Sepal.Width = 2.8, Petal.Length = 4.9, Petal.Width = 1.6)"


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=[f"--disable-{one}" for one in UNUSED.split()])


@pytest.fixture
def opened(browser, tmp_path):
    def open_report(results, viewport=DESKTOP, **options):
        (tmp_path / "report.html").write_text(render_html(results, report()), encoding="utf-8")
        tab = browser.new_page(viewport=viewport, **options)
        tab.goto((tmp_path / "report.html").as_uri())
        return tab

    yield open_report
    for context in browser.contexts:
        context.close()


def saved(results, **options):
    """Each table's file, by its name."""
    links = page(results, **options).xpath("//a[contains(@download, '.csv')]")
    return {link.get("download"): base64.b64decode(link.get("href").partition(",")[2]) for link in links}


def rows_of(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


def test_a_click_saves_a_table_or_a_figure(opened):
    tab, files = opened(example(IRIS)), {}
    assert tab.locator(".save:visible").count() == tab.locator(".table, figure").count()
    for place in "#table-means", "#figure-summary":
        with tab.expect_download() as download:
            tab.click(f"{place} .save")
        files[download.value.suggested_filename] = download.value.path().read_bytes()
    # Fisher's means and SDs of sepal length.
    assert rows_of(files["table-means.csv"])[1] == ["Sepal.Length", "5.01", "0.35", "5.94", "0.52", "6.59", "0.64"]
    assert "virginica" in "".join(ElementTree.fromstring(files["figure-summary.svg"]).itertext())


def test_pointing_at_a_point_tells_its_row_group_and_scores(opened):
    tab = opened(example(IRIS))
    # R: predict(MASS::lda(Species ~ ., iris))$x[119, ] is ±9.17 and ±0.75, the farthest along LD1.
    box = max(
        (one.bounding_box() for one in tab.locator("#figure-summary circle").all()[110:125]), key=lambda b: b["x"]
    )
    tab.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    assert tab.locator("circle:hover title").text_content() == "Row 119, virginica: LD1 9.17, LD2 −0.75"


def test_strays_are_labelled_on_paper_where_nothing_else_of_the_screen_goes():
    frame = generated(rows=40).to_pandas().assign(name=[f"bird {row}" for row in range(120)])
    frame.loc[7, ["x1", "x2", "x3"]] += [6, -6, 6]
    rendered = ReportWriter(run(frame, "id name")).page(report())
    svg = rendered.resources()["ldaspec:figure/summary"].content.decode()
    assert ">bird 7</text>" in svg and svg.count("bird") <= 5
    assert "download=" not in rendered.html and "<circle" not in svg


def test_on_a_phone_text_is_legible_and_what_matters_stays_in_sight(opened):
    tab = opened(example(IRIS + CASES), PHONE, is_mobile=True)
    size = "parseFloat(getComputedStyle(one).fontSize) * (one.ownerSVGElement?.getScreenCTM().a ?? 1)"
    assert min(tab.eval_on_selector_all("svg:visible text, td, th, p", f"all => all.map(one => {size})")) >= 10
    assert tab.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    first = tab.locator("#figure-summary svg:visible")
    assert first.bounding_box()["width"] < PHONE["width"] and "virginica" in first.text_content()
    status = tab.get_by_role("columnheader", name="Status").bounding_box()
    assert status["x"] + status["width"] < PHONE["width"]
    wide = tab.locator("table[aria-labelledby=table-coefficients]")
    wide.scroll_into_view_if_needed()
    assert wide.evaluate("table => (table.parentNode.scrollLeft = 999, table.parentNode.scrollLeft)") > 50
    assert 0 < wide.locator("td").first.bounding_box()["x"] < 20
    assert 0 < tab.locator("nav a").first.bounding_box()["y"] < PHONE["height"]


def test_on_a_phone_a_chart_whose_point_is_at_its_right_end_fits(opened):
    tab = opened(example(IRIS + "method lda, qda, logistic, knn(3)\nassign posterior = 0.9"), PHONE, is_mobile=True)
    for name in "tradeoff", "comparison":
        assert tab.locator(f"#figure-{name} svg:visible").bounding_box()["width"] < PHONE["width"]


@pytest.mark.parametrize("mode", ["darkened", "high contrast"])
def test_axes_and_legends_survive_a_forced_dark_mode(opened, mode):
    def grey(picture):
        return np.asarray(Image.open(io.BytesIO(picture)).convert("L"), dtype=float)

    tab = opened(example(IRIS))
    figure = tab.locator("#figure-summary svg:visible")
    light = grey(figure.screenshot())
    if mode == "darkened":
        tab.context.new_cdp_session(tab).send("Emulation.setAutoDarkModeOverride", {"enabled": True})
        tab.reload()
    else:
        tab.emulate_media(color_scheme="dark", forced_colors="active")
    assert np.median(grey(tab.locator(".verdict").screenshot())) < 60
    dark, ink = grey(figure.screenshot()), light < 80
    assert np.abs(dark[ink] - np.median(dark)).mean() > 150


def test_printing_leaves_no_page_with_only_a_few_lines(opened):
    note = f'note "{"These are words that take up some room on the page. " * 16}.", section = summary'
    pages = pypdf.PdfReader(
        io.BytesIO(opened(example(SKULLS + note)).pdf(prefer_css_page_size=True, page_ranges="1-2"))
    ).pages
    assert "Methods" not in pages[0].extract_text() and "References" in pages[1].extract_text()


def test_saved_tables_have_plain_numbers_and_no_formulas():
    names = ["=1+1", "@x", "-b"]
    files = saved(run(generated(names, 2, 1500, gap=9, scale=1e-9), "method lda, qda"), template="apa")
    heads, first, *_ = rows_of(files["table-summary.csv"])
    assert heads[1:3] == ["Predicted group: -b", "Predicted group: -b, share (%)"]
    assert (first[0], first[-2]) == ("'-b", "1500")
    assert {"95% CI, lower (%)", "95% CI, upper (%)"} <= set(rows_of(files["table-comparison-cv.csv"])[0])
    assert all(0 < abs(float(cell)) < 1e-7 for cell in rows_of(files["table-means.csv"])[1][1:])


def test_a_bound_is_saved_as_the_value_behind_it():
    # R: anova(lm(Sepal.Width ~ Species, iris)) has p = 4.492e-17.
    heads, _, row, *_ = rows_of(saved(example(IRIS))["table-anova.csv"])
    assert float(row[heads.index("p")]) == pytest.approx(4.492e-17, rel=1e-3, abs=0)


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_opens_saved_tables_as_numbers(tmp_path):
    files = saved(example(IRIS + "method lda, qda"))
    names = [f"table-{name}.csv" for name in ("summary", "anova", "coefficients", "accuracy-lda", "comparison-cv")]
    for name in names:
        (tmp_path / name).write_bytes(files[name])
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "xlsx", *names], cwd=tmp_path, check=True)
    for name in names:
        sheet = openpyxl.load_workbook((tmp_path / name).with_suffix(".xlsx")).active
        values = [cell for row in sheet.iter_rows(min_row=2, min_col=2, values_only=True) for cell in row]
        assert any(values) and not any(isinstance(value, str) for value in values), name
        assert "coefficients" not in name or values[0] == pytest.approx(-0.8294)
