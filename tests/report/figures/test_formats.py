"""SVG and PNG: the same picture, the same bytes each time, and users' text as text."""

import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import fields
from io import BytesIO
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageChops, ImageFilter
from pypdf import PdfReader
from report.figures.reading import SVG, Page, analysed, drawn, generated

from ldaspec.analyses.result_set import ResultSet
from ldaspec.report.drawing.style import COLOURS, tint
from ldaspec.report.drawing.typeface import FAMILY, font_path
from ldaspec.report.topics.overview.figures import figures_for

AWKWARD = ["<script>alert(1)</script>", "$x^$", "_x", "{{7*7}}", 'a&b "c" ]]>', "日本語", "हिन्दी 🐦"]


@pytest.fixture(scope="module")
def results():
    return analysed(generated())


@pytest.mark.filterwarnings("error")
def test_users_text_stays_text(capfd):
    figures = drawn(generated([*AWKWARD, "bell\x07 \x1bring"], ["</text><a>", "\\frac{", "x\x01\x1by"]))
    assert {*AWKWARD, "bell ring"} <= set(Page(figures["summary"]).words)
    assert {"</text><a>", "\\frac{"} <= set(Page(figures["structure"]).words)
    for figure in figures.values():
        assert {element.tag for element in Page(figure).root.iter()} == {f"{SVG}svg", f"{SVG}path", f"{SVG}text"}
        assert figure.png(50).startswith(b"\x89PNG")
    assert capfd.readouterr().err == ""


def test_a_png_is_the_svgs_picture_at_its_resolution(results):
    figure = figures_for(results)["score_histograms"]
    image, page = Image.open(BytesIO(figure.png())), Page(figure)
    assert image.size == (round(300 * figure.inches[0]), round(300 * figure.inches[1]))
    assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    fill, scale = tint(COLOURS[1], 0.5), 300 / 72
    tallest = max(page.shapes(fill=fill), key=lambda bar: np.ptp(bar[:, 1]))
    assert image.getpixel(tuple((tallest.mean(axis=0) * scale).tolist())) == tuple(bytes.fromhex(fill[1:]))
    for text in page.texts:
        assert image.crop([scale * side for side in text.box]).convert("L").getextrema()[0] < 100, text.text


def test_matplotlibs_settings_neither_count_nor_change(results):
    expected = figures_for(results)["outliers"].png(72)
    odd = {"path.sketch": (5, 10, 2), "path.simplify_threshold": 1, "lines.antialiased": False, "text.usetex": True}
    with matplotlib.rc_context(odd):
        before = dict.copy(matplotlib.rcParams)
        assert figures_for(results)["outliers"].png(72) == expected
        assert dict.copy(matplotlib.rcParams) == before


def test_another_process_writes_the_same_bytes_and_svg_needs_no_matplotlib(results):
    parts = {field.name: getattr(results, field.name) for field in fields(ResultSet)}
    portable = ResultSet(**parts)
    script = """if True:
        import pickle, sys
        from ldaspec.report.topics.overview.figures import figures_for
        figures = figures_for(pickle.load(sys.stdin.buffer))
        svgs = [figure.svg() for figure in figures.values()]
        pickle.dump((svgs, "matplotlib" in sys.modules, figures["summary"].png(72)), sys.stdout.buffer)
    """
    environment = os.environ | {"PYTHONHASHSEED": "123"}
    output = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(portable), env=environment)
    figures = figures_for(portable)
    assert pickle.loads(output) == ([figure.svg() for figure in figures.values()], False, figures["summary"].png(72))


def pdf_of(figure):
    from weasyprint import HTML

    width, height = figure.inches
    style = f"""@font-face {{ font-family: "{FAMILY}"; src: url("{Path(font_path()).as_uri()}") }}
        @page {{ size: {width}in {height}in; margin: 0 }} body {{ margin: 0 }} svg {{ display: block }}"""
    return HTML(string=f"<style>{style}</style>{figure.svg()}").write_pdf()


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs Poppler to show a PDF")
def test_every_png_looks_like_its_svg_in_a_pdf():
    figures = {**drawn(generated(groups=2), "method lda, qda", "assign posterior = 0.9"), **drawn(generated(groups=12))}
    for name, figure in figures.items():
        shown = subprocess.check_output(["pdftoppm", "-r", "288", "-png"], input=pdf_of(figure))
        images = [Image.open(BytesIO(png)).filter(ImageFilter.BoxBlur(8)) for png in (shown, figure.png(288))]
        assert np.asarray(ImageChops.difference(*images)).max() < 70, name


def test_text_can_be_searched_in_a_pdf():
    figure = drawn(generated(["Größe", "Ωμέγα", "Жук"]))["summary"]
    text = PdfReader(BytesIO(pdf_of(figure))).pages[0].extract_text()
    assert all(word in "".join(text.split()) for word in ("Größe", "Ωμέγα", "Жук", "−2"))
