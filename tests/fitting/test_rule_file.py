import json
import shutil

import numpy as np
import pandas as pd
import pytest
from support import ROOT, analyse, gaussian_frame, notices, posteriors, textbook_posterior

import ldaspec
from ldaspec import LdaspecError
from ldaspec.report.formats.json_results import read_results

STORED = ROOT / "tests/stored/format-1"
EVERY_FORMAT = pytest.mark.parametrize("stored", sorted(STORED.parent.glob("format-*")), ids=lambda path: path.name)


def with_kind(frame):
    return frame.assign(kind=np.where(np.arange(len(frame)) % 3, "common", "rare"))


def use(folder, *statements):
    return ldaspec.run(ldaspec.parse("\n".join(['use "rule.json"', *statements]), folder=folder))


@pytest.mark.parametrize(
    "pipeline",
    [
        ("method lda",),
        ("method qda, lda", "missing available", "priors a = 1, b = 2, c = 3", "cost 5, actual = a, predicted = b"),
        ("method logistic", "derive ratio = x1 / x2", "predictors ratio, x3, kind, categorical = [kind]"),
        ("method rda", "transform log, pca(2)", "assign posterior = 0.7"),
        ("method lda(shrinkage = auto)", "transform clr"),
        ("method logistic", "outliers exact(0.999), covariance = own", "assign posterior = 0.6"),
        ("method lda(dimensions = 1)", "select stepwise", "canonical flip = [LD1]"),
        ("method lda(estimator = mcd)", "derive far = x1 + 1e9", "predictors far, x2"),
    ],
    ids=" ".join,
)
def test_a_saved_rule_gives_the_same_results(tmp_path, pipeline):
    new = with_kind(gaussian_frame(2)).drop(columns="group")
    new.loc[4, "x3"] = np.nan
    new.to_csv(tmp_path / "new.csv", index=False)
    fitted = analyse(with_kind(gaussian_frame(1, separation=0.6)), *pipeline)
    fitted.save(tmp_path / "rule.json")
    saved = use(tmp_path, 'predict "new.csv"').predict(new)
    expected = fitted.predict(new)
    expected.loc[4, "rule_accuracy"] = saved.rule_accuracy[4]  # a saved rule can only estimate a fragment's
    pd.testing.assert_frame_equal(saved, expected, rtol=1e-10, atol=1e-12)


def vectors_in(part):
    if isinstance(part, dict):
        part = list(part.values())
    if isinstance(part, list) and all(isinstance(item, float) for item in part):
        yield np.array(part)
    elif isinstance(part, list):
        for item in part:
            yield from vectors_in(item)


@pytest.mark.parametrize("method", ["lda(shrinkage = 0.3)", "rda(pooling = 0.5, shrinkage = 0.2)"])
@pytest.mark.parametrize("offset", [0, 1e7])
def test_a_rule_from_wide_data_holds_none_of_its_rows(tmp_path, method, offset):
    frame = gaussian_frame(1, (6, 7), columns=40)
    x = frame.filter(like="x") + offset
    frame[x.columns] = x
    saved = []
    for rows in (frame, frame[::-1]):
        fitted = analyse(rows, f"method {method}", "cv none")
        fitted.save(tmp_path / "rule.json")
        saved.append(json.loads((tmp_path / "rule.json").read_text()))
    stored = np.array([vector for vector in vectors_in(saved[0]) if len(vector) == 40 and vector.any()])
    residuals = (x - x.groupby(frame["group"]).transform("mean")).to_numpy()
    assert not np.isclose(stored[:, None], x.to_numpy(), rtol=1e-13).all(axis=2).any()
    assert np.abs(np.corrcoef(stored, residuals)[: len(stored), len(stored) :]).max() < 0.99
    # What doesn't change with the order of the rows can't be a list of them.
    first, second = (np.concatenate(list(vectors_in(one["methods"][0]["models"]))) for one in saved)
    np.testing.assert_allclose(first, second, atol=1e-6)
    reloaded = ldaspec.run(ldaspec.parse('use "rule.json"\nmissing available\npredict case(x1 = 1)', folder=tmp_path))
    pd.testing.assert_frame_equal(reloaded.predict(frame), fitted.predict(frame), atol=1e-6)


@pytest.fixture
def lab(tmp_path):
    whole = gaussian_frame(3, (400, 400, 400), separation=3)
    analyse(whole[:900]).save(tmp_path / "rule.json")
    whole[900:].to_csv(tmp_path / "controls.csv", index=False)
    whole[900:].drop(columns="group").eval("x2 = x2 + 1").to_csv(tmp_path / "batch.csv", index=False)
    return tmp_path


def test_the_monthly_run_has_assignments_accuracy_and_drift(lab):
    results = use(lab, 'predict "batch.csv", to = "out.csv"', 'validate "controls.csv"', "expect drift.largest < 0.3")
    assert results["lda.new.by_group"]["n"].sum() == results["lda.new.n"] == 300
    assert results["lda.validation.accuracy"] > 0.95
    drift = results["drift.predictors"]
    assert drift.loc["x2", "mean"] == pytest.approx(pd.read_csv(lab / "batch.csv")["x2"].mean())
    training, batch = gaussian_frame(3, (400, 400, 400), separation=3)[:900], pd.read_csv(lab / "batch.csv")
    assert drift.loc["x2", "shift"] == pytest.approx(
        (batch["x2"].mean() - training["x2"].mean()) / training["x2"].std()
    )
    means = training.groupby("group")["x2"].mean()
    pooled_sd = np.sqrt(((training["x2"] - training["group"].map(means)) ** 2).sum() / 897)
    residuals = (batch["x2"] - results.predict(batch)["predicted"].map(means)) / pooled_sd
    assert drift.loc["x2", "sd_ratio"] == pytest.approx(residuals.std())
    truth = (batch["x2"] - pd.read_csv(lab / "controls.csv")["group"].map(means)) / pooled_sd
    assert drift.loc["x2", "within_shift"] == pytest.approx(truth.mean(), abs=0.03)
    assert drift["within_shift"].abs().idxmax() == "x2"
    assert "`x2`" in notices(results, "drift")[0]
    assert not results.passed
    results.write_outputs()
    assert list(pd.read_csv(lab / "out.csv")["id"]) == list(range(1, 301))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged, or is not JSON"),
        (lambda text: text.replace('"least_posterior": 0.0', '"least_posterior": 0.5'), "damaged or was edited"),
        (lambda text: text.replace('"format": 2', '"format": 3'), "format 3.*upgrade"),
        (lambda text: "[1, 2]", "not a saved rule"),
    ],
)
def test_a_damaged_or_newer_rule_is_refused(lab, damage, message):
    (lab / "rule.json").write_text(damage((lab / "rule.json").read_text()))
    with pytest.raises(LdaspecError, match=f"(?s){message}"):
        use(lab, 'predict "batch.csv"')


def test_a_reformatted_rule_still_opens(lab):
    expected = use(lab, 'predict "batch.csv"')["lda.predictions"]
    (lab / "rule.json").write_text(json.dumps(json.loads((lab / "rule.json").read_text()), indent=4), newline="\r\n")
    pd.testing.assert_frame_equal(use(lab, 'predict "batch.csv"')["lda.predictions"], expected)


@EVERY_FORMAT
def test_a_stored_rule_still_gives_the_textbook_posteriors(tmp_path, stored):
    shutil.copy(stored / "rule.json", tmp_path)
    shutil.copy(stored / "rows.csv", tmp_path)
    results, rows = use(tmp_path, 'predict "rows.csv"'), pd.read_csv(stored / "rows.csv")
    x = np.column_stack([np.log(rows["x1"]), np.log(rows["x2"] / rows["x3"]), rows["kind"] == "rare"])
    y = (rows["group"] == "b").to_numpy(int)
    for name, options in {"lda": {}, "qda": {"pooling": 0}, "rda": {"pooling": 0.5, "shrinkage": 0.1}}.items():
        expected = textbook_posterior(x, y, x, priors=[0.25, 0.75], **options)
        np.testing.assert_allclose(posteriors(results[f"{name}.predictions"]), expected)
    listed = read_results(stored / "results.json")["tables"]
    for name in ("logistic", "lda"):
        assert list(results[f"{name}.predictions"]["predicted"]) == [
            row[0] for row in listed[f"{name}.predictions"]["values"]
        ]


@EVERY_FORMAT
def test_a_stored_rule_with_components_still_opens(tmp_path, stored):
    shutil.copy(stored / "components-rule.json", tmp_path / "rule.json")
    shutil.copy(stored / "rows.csv", tmp_path)
    rows = pd.read_csv(stored / "rows.csv")
    x = rows[["x1", "x2", "x3"]].to_numpy()
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    scores = z @ np.linalg.svd(z)[2][:2].T
    expected = textbook_posterior(scores, (rows["group"] == "b").to_numpy(int), scores)
    np.testing.assert_allclose(posteriors(use(tmp_path, 'predict "rows.csv"')["lda.predictions"]), expected)


@EVERY_FORMAT
def test_stored_results_open_whole(stored):
    assert read_results(stored / "results.json") == json.loads((stored / "results.json").read_bytes())


def test_a_stored_rule_with_covariates_and_a_threshold_decides_as_it_did(tmp_path):
    stored = STORED.with_name("format-2")
    shutil.copy(stored / "study-rule.json", tmp_path / "rule.json")
    shutil.copy(stored / "rows.csv", tmp_path)
    then = read_results(stored / "study-results.json")["tables"]["lda.predictions"]
    then, now = (
        pd.DataFrame(then["values"], columns=then["columns"]),
        use(tmp_path, 'predict "rows.csv"')["lda.predictions"],
    )
    assert [list(now[name]) for name in ("predicted", "status")] == [
        list(then[name]) for name in ("predicted", "status")
    ]
    np.testing.assert_allclose(posteriors(now), posteriors(then))


def test_missing_available_is_refused_for_a_rule_that_mixes_its_predictors(lab):
    analyse(gaussian_frame(), "transform pca(2)").save(lab / "rule.json")
    with pytest.raises(LdaspecError, match="needs every predictor"):
        use(lab, 'predict "batch.csv"', "missing available")
