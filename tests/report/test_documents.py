import json
import subprocess
import sys

import pytest
from report_runs import ROOT, SKULLS, example

from ldaspec import LdaspecError
from ldaspec.report.formats.json_results import read_results, results_document, results_json


@pytest.fixture
def document():
    return results_document(example(SKULLS + "expect lda.cv.accuracy > 0.9"))


def test_the_file_reads_back_as_it_was_written(tmp_path, document):
    example(SKULLS + "expect lda.cv.accuracy > 0.9").write(tmp_path / "results.json")
    assert read_results(tmp_path / "results.json") == document
    assert document["values"]["lda.cv.accuracy"] == pytest.approx(43 / 150)
    assert [(check["expression"], check["passed"]) for check in document["checks"]] == [
        ("lda.cv.accuracy > 0.9", False)
    ]


def test_each_row_of_a_table_has_its_own_line():
    lines = [line.strip() for line in results_json(example(SKULLS)).splitlines()]
    assert "[9, 10, 5, 4, 2]," in lines


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda document: document.update(format=2), "format 2"),
        (lambda document: document.pop("format"), "not an ldaspec results file"),
        (lambda document: document.pop("values"), "`values`"),
        (lambda document: document["tables"]["means"]["values"][1].pop(), "`means`"),
        (lambda document: document["tables"].update(groups=[1]), "`groups`"),
        (lambda document: document["values"].update(x={}), "`x`"),
        (lambda document: document["values"].update(x=float("nan")), "NaN"),
        (lambda document: document["notices"].append("text"), "`notices`"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, document, damage, message):
    damage(document)
    (tmp_path / "results.json").write_text(json.dumps(document))
    with pytest.raises(LdaspecError, match=message):
        read_results(tmp_path / "results.json")


@pytest.mark.parametrize("content", [b"", b'{"format": 1, "tab', b"\xff\xfe\xfd", b"[" * 100_000, b"[]"], ids=len)
def test_what_is_no_results_file_is_refused(tmp_path, content):
    (tmp_path / "results.json").write_bytes(content)
    with pytest.raises(LdaspecError, match=r"results\.json"):
        read_results(tmp_path / "results.json")


def test_json_and_the_verdict_load_no_rendering_library(tmp_path):
    script = f"""
import sys, ldaspec
from ldaspec.report.topics.overview.verdict import verdict
results = ldaspec.run(ldaspec.parse({SKULLS!r}))
results.write({str(tmp_path / "results.json")!r})
verdict(results)
print(sorted({{"jinja2", "matplotlib", "weasyprint"}} & set(sys.modules)))
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=ROOT / "specs", capture_output=True, text=True, check=True)
    assert run.stdout.strip() == "[]"
