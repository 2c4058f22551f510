"""Runs for the report's tests, on the example data and on generated data."""

import io
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import lxml.html
import numpy as np
import pyarrow as pa
import pypdf

import ldaspec
from ldaspec.language.statements.outputs import Report
from ldaspec.report.writer import ReportWriter, render_html
from ldaspec.syntax.values import File

ROOT = Path(__file__).parents[1]
SKULLS = 'title "Skulls"\ndata "data/skulls.csv"\ngroup period, order = appearance\n'
IRIS = 'title "Iris"\ndata "data/iris.csv"\ngroup Species\n'
# PlutoPrint is installed only where it has a wheel.
ENGINES = [name for name in ("weasyprint", "plutoprint") if find_spec(name)]


@cache
def example(text):
    return ldaspec.run(ldaspec.parse(text, folder=ROOT / "specs"))


def generated(groups=3, predictors=3, rows=20, gap=2.0, scale=1.0, offset=0.0, seed=1):
    """Normal groups whose means lie about `gap` SDs apart. Groups and predictors are counts, or lists of names."""
    labels = [f"g{index + 1}" for index in range(groups)] if isinstance(groups, int) else groups
    names = [f"x{index + 1}" for index in range(predictors)] if isinstance(predictors, int) else predictors
    random = np.random.default_rng(seed)
    codes = np.repeat(np.arange(len(labels)), rows)
    means = gap * random.normal(size=(len(labels), len(names))) / np.sqrt(2 * len(names))
    x = (means[codes] + random.normal(size=(len(codes), len(names)))) * scale + offset
    return pa.table({"kind": np.array(labels)[codes], **dict(zip(names, x.T.copy(), strict=True))})


def run(data, text="", group="group kind"):
    return ldaspec.run(ldaspec.parse(f"{group}\n{text}"), data)


def report(path="report.html", **options):
    return Report(File(Path(path), Path(path).name), **options)


def page(results, **options):
    return lxml.html.fromstring(render_html(results, report(**options)))


def pdf(results, **options):
    return pypdf.PdfReader(io.BytesIO(ReportWriter(results).content(report("report.pdf", **options))))


def words(element):
    """An element's text with plain spaces, less its style sheet, its points' hints and a phone's own drawing."""
    texts = element.xpath(".//text()[not(ancestor::style or ancestor::circle or ancestor::*[@hidden])]")
    return re.sub(r"\s+", " ", "".join(texts)).strip()


def section(results, name, **options):
    return words(page(results, **options).get_element_by_id(name))


def cells(html, table_id):
    """The body of a table's first panel."""
    table = html.xpath(f"//table[@aria-labelledby='{table_id}']")[0]
    return [[words(cell) for cell in row] for row in table.xpath("tbody/tr")]


def number(text):
    powers = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-", ",")
    return float(text.replace(" × 10", "e").translate(powers))


def template(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder
