"""One set of checks that every registered method passes."""

import json
import pickle
from dataclasses import replace

import docx
import numpy as np
import openpyxl
import pandas as pd
import pypdf
import pytest
from support import analyse, assert_same_results, gaussian_frame, posteriors

import ldaspec
from ldaspec.language.resolve import resolved_text
from ldaspec.methods.registry import METHODS

FRAME = gaussian_frame(5, (25, 30, 20), separation=2.5)


@pytest.fixture(scope="module", params=METHODS.values(), ids=METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def results(method):
    return analyse(FRAME, f"method {method.kind}", "cv kfold(3)", "predict case(x1 = 9, x2 = 10, x3 = 11)")


def test_its_options_survive_the_resolved_spec(method):
    spec = ldaspec.parse(f"group g\nmethod {method.signature().example}, {method.kind}(name = other, predictors = [a])")
    assert ldaspec.parse(resolved_text(spec)).methods == spec.methods
    assert [one.name for one in spec.methods] == [method.kind, "other"]


def test_it_tells_distant_groups_apart_with_posteriors_that_sum_to_one(method, results):
    assert results[f"{method.kind}.cv.accuracy"] > 0.85
    np.testing.assert_allclose(posteriors(results.cases).sum(axis=1), 1)


def test_it_learns_nothing_from_noise(method):
    noise = analyse(gaussian_frame(6, (60, 60), separation=0), f"method {method.kind}", "cv kfold(3)")
    assert abs(noise[f"{method.kind}.cv.accuracy"] - 0.5) < 0.15


def test_it_gives_the_same_results_again_and_on_any_threads(method, results):
    statements = f"method {method.kind}", "cv kfold(3)", "predict case(x1 = 9, x2 = 10, x3 = 11)"
    assert_same_results(results, analyse(FRAME, *statements, threads=1), tolerance=1e-12)


def test_a_large_prior_wins_its_group_more_cases(method):
    frame = gaussian_frame(7, (60, 60), separation=0.4)
    runs = (
        analyse(frame, f"method {method.kind}", f"priors {priors}", "cv none") for priors in ("equal", "a = 9, b = 1")
    )
    equal, tilted = ((run.predict(gaussian_frame(8, (99, 99), separation=0))["predicted"] == "a").sum() for run in runs)
    assert tilted > equal


def test_it_is_named_and_cited_in_every_format(method, results, tmp_path):
    paths = {kind: tmp_path / f"report.{kind}" for kind in ("html", "pdf", "docx", "xlsx", "json")}
    results.write(*paths.values())
    texts = [
        paths["html"].read_text("utf-8"),
        " ".join(page.extract_text() for page in pypdf.PdfReader(paths["pdf"]).pages),
        " ".join(paragraph.text for paragraph in docx.Document(paths["docx"]).paragraphs),
    ]
    for text in (" ".join(text.split()) for text in texts):
        assert method.title in text
        assert all(work.title[:20] in text for work in (method.source, method.library) if work)
    assert f"{method.kind}.cv.confusion" in openpyxl.load_workbook(paths["xlsx"]).sheetnames
    assert f"{method.kind}.cv.accuracy" in json.loads(paths["json"].read_bytes())["values"]


def test_its_results_are_plain_data(results):
    parts = results.values, results.tables, results.notices, results.exhibits
    again = pickle.loads(pickle.dumps(parts))
    assert again[:3] == parts[:3]
    assert list(again[3].planes) == [("LD1", "LD2")]


def test_it_is_saved_whole_or_refused(method, results, tmp_path):
    if not method.can_be_saved:
        with pytest.raises(ldaspec.LdaspecError, match="can't be saved"):
            results.save(tmp_path / "rule.json")
        return
    results.save(tmp_path / "rule.json")
    used = ldaspec.run(ldaspec.parse('use "rule.json"\npredict case(x1 = 9, x2 = 10, x3 = 11)', folder=tmp_path))
    [fitted] = results.spec.methods
    tuned = {name: results[f"{method.kind}.{name}"] for name in fitted.open_options}
    assert used.spec.methods == (replace(fitted, **tuned),)
    pd.testing.assert_frame_equal(used.predict(FRAME), results.predict(FRAME), rtol=1e-9)


def test_a_group_with_a_prior_of_zero_gets_no_posterior_and_no_case(method, tmp_path):
    frame = gaussian_frame(9, (25, 25, 25), separation=8)
    results = analyse(frame, f"method {method.kind}", "priors a = 1, b = 0, c = 1", "cv kfold(3)")
    cases = results.predict(frame)
    assert set(cases["predicted"]) == {"a", "c"} and not posteriors(cases)[:, 1].any()
    assert posteriors(cases).sum(axis=1) == pytest.approx(1)
    assert results[f"{method.kind}.cv.confusion"]["b"].sum() == 0
    results.write(tmp_path / "report.html", tmp_path / "report.json")
