"""The report holds from the smallest data to the largest: nothing overflows, and no digit that matters is lost."""

import html
import json
import os
import re
import shutil
import subprocess
from functools import cache

import numpy as np
import pytest
from report_runs import ENGINES, IRIS, cells, example, generated, number, page, pdf, report, run, section, words

from ldaspec.report.drawing.typeface import text_width
from ldaspec.report.tables.layout import MEASURE, PADDING
from ldaspec.report.writer import ReportWriter, render_html

LONG = [
    "Población de la cuenca alta del río Guadalquivir (año 1998)",
    "Πληθυσμός της ανατολικής Μακεδονίας και της Θράκης, χειμώνας",
    "Популяция верхнего течения Северной Двины и Вычегды, зимовка",
    "Donaudampfschifffahrtsgesellschaftskapitänsmützenschirmfarbe",
]
EXTREMES = {
    "2 groups, 1 predictor, 12 rows": lambda: run(generated(2, 1, 6)),
    "40 groups": lambda: run(generated(40, 6, 12, gap=4)),
    "1,000 predictors": lambda: run(generated(3, 1000, 8, gap=20), "method lda(shrinkage = 0.5)\ncv kfold(2)"),
    "a million rows": lambda: run(generated(2, 2, 500_000)),
    "long labels": lambda: run(generated(LONG, [label[::-1] for label in LONG], 15), "method lda, logistic"),
    "tiny means": lambda: run(generated(scale=1e-13, offset=1e-12), "method lda, logistic"),
    "huge means": lambda: run(generated(scale=1e11, offset=1e12), "method lda, logistic"),
    "huge offset": lambda: run(generated(offset=1e12)),
}


@cache
def extreme(name):
    return EXTREMES[name]()


@pytest.mark.parametrize("name", EXTREMES)
def test_every_number_fits_its_column_and_none_is_a_false_zero(name):
    report = page(extreme(name))
    for table in report.iter("table"):
        width, *shares = (float(re.search(r"[\d.]+", part.get("style"))[0]) for part in (table, *table.iter("col")))
        assert width <= MEASURE
        for row in table.xpath("tbody/tr"):
            for cell, share in zip(row, shares, strict=True):
                if "text" not in cell.get("class", ""):
                    assert text_width(cell.text_content(), 1) <= width * share / 100 - PADDING + 0.05, words(cell)
    assert not re.search(
        r"\b0\.000+\b|\bnan\b|\binf\b|\de[-+]\d\d\b", words(report.xpath("//main")[0]).split("Provenance")[0]
    )


@pytest.mark.parametrize("name", ["tiny means", "huge means", "huge offset"])
def test_means_keep_the_digits_that_tell_groups_apart(name):
    results = extreme(name)
    printed = [[number(cell) for cell in row[1::2]] for row in cells(page(results), "table-means")]
    error = np.abs(np.array(printed).T - results["means"].to_numpy()) / results["sds"].to_numpy()
    assert error.max() < 0.1


@pytest.mark.parametrize(
    "data",
    [generated(3, 4, 300, gap=0.3, offset=500), generated(scale=1e-13, offset=1e-12), generated(scale=1e11)],
    ids=["close", "tiny", "huge"],
)
def test_the_printed_functions_reproduce_every_classification(data):
    results = run(data, "priors g1 = 0.3, g2 = 0.3, g3 = 0.4")
    report = page(results, digits=2)
    *slopes, constants = ([number(cell) for cell in row[1:]] for row in cells(report, "table-functions-lda"))
    scores = data.drop(["kind"]).to_pandas().to_numpy() @ np.array(slopes) + constants
    assert [f"g{group + 1}" for group in scores.argmax(axis=1)] == list(results.cases["predicted"])
    assert "The digits shown reproduce" in words(report)


def test_a_wide_table_is_split_and_loses_no_column():
    panels = page(extreme("40 groups")).xpath("//table[@aria-labelledby='table-confusion-lda']")
    heads = [words(head) for panel in panels for head in panel.xpath("thead/tr[last()]/th")[1:]]
    assert len(panels) > 1
    assert heads == [*map(str, range(1, 41)), "n", "Correct"]


def test_what_is_cut_or_sampled_says_so():
    assert "25 of 1,000 predictors" in section(extreme("1,000 predictors"), "data")
    assert re.search(r"sample of [\d,]+ of (the )?1,000,000", section(extreme("a million rows"), "summary"))


@pytest.mark.parametrize("name", ["40 groups", "long labels", "2 groups, 1 predictor, 12 rows"])
@pytest.mark.parametrize("engine", ENGINES)
def test_the_summary_is_one_page(name, engine):
    (only,) = pdf(extreme(name), template="summary", engine=engine).pages
    fonts = [font.get_object()["/BaseFont"] for font in only["/Resources"]["/Font"].values()]
    assert all("Ldaspec" in font for font in fonts)


def test_labels_of_thousands_of_characters_are_abridged_and_stay_apart():
    names = [f"{'start ' * 250}{middle}{' end' * 375}" for middle in "abcde"]
    results = run(generated(names[:2], names[2:]))
    report = page(results, template="teaching")
    assert max(len(words(one)) for one in report.xpath("//td | //th | //i | //figcaption")) < 600
    assert len({row[0] for row in cells(report, "table-anova")}) == 3
    assert len({row[0] for row in cells(report, "table-by_group-lda")}) == 2
    assert results.tables["anova"].rows == names[2:]


MEASURING = """<script>onload = () => document.body.textContent = JSON.stringify(
[...document.querySelectorAll("iframe")].map(frame => {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  return {
    width: frame.width,
    sideways: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    spilled: all("td, th, p, h1").filter(one => one.scrollWidth > one.clientWidth + 1).map(one => one.textContent),
    sidebar: frame.contentWindow.getComputedStyle(all("nav")[0]).display == "block",
  };
}))</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_html_fits_a_desktop_and_a_phone(tmp_path):
    runs = (example(IRIS), extreme("long labels"), extreme("huge means"))
    pages = [html.escape(render_html(results, report())) for results in runs]
    frames = [f'<iframe width="{width}" srcdoc="{one}"></iframe>' for one in pages for width in (1280, 360)]
    (tmp_path / "frames.html").write_text('<meta charset="utf-8">' + MEASURING + "".join(frames), encoding="utf-8")
    flags = (
        "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update "
        "disable-sync dump-dom"
    )
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    shown = subprocess.run(
        [*command, (tmp_path / "frames.html").as_uri()], capture_output=True, check=True, timeout=120
    )
    found = json.loads(re.search(r"<body>(.*)</body>", shown.stdout.decode(), re.S)[1])
    fitting = {"sideways": False, "spilled": []}
    assert found == [{"width": "1280", **fitting, "sidebar": True}, {"width": "360", **fitting, "sidebar": False}] * 3


@pytest.mark.parametrize(
    ("label", "shaped"), [("זכר", True), ("أنثى", True), ("किशोर", True), ("Ωμέγα", False), ("été", False)]
)
def test_letters_that_join_or_run_leftwards_are_shaped_and_upright(label, shaped):
    rendered = ReportWriter(run(generated([label, "other"]))).page(report())
    assert rendered.resources()["ldaspec:figure/summary"].media_type == ("image/png" if shaped else "image/svg+xml")
    assert (f"{label}</i>" in rendered.html) != shaped


def test_no_regions_are_drawn_in_a_plane_that_the_groups_lie_far_from():
    assert "regions" not in ReportWriter(run(generated(8, 8, gap=12))).figures(report())
    assert "regions" in ReportWriter(run(generated(3, 8, gap=12))).figures(report())
