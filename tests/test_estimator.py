import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, estimator_checks_generator
from support import analyse, arrays, gaussian_frame, textbook_posterior

import ldaspec
from ldaspec import Classifier

FRAME = gaussian_frame(sizes=(30, 30, 30))
X, Y = arrays(FRAME)


@pytest.mark.parametrize(
    ("estimator", "check"),
    list(estimator_checks_generator(Classifier())),
    ids=lambda one: getattr(one, "func", type(one)).__name__,
)
def test_it_passes_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def test_it_checks_the_names_of_columns():
    check_dataframe_column_names_consistency("Classifier", Classifier())


@pytest.mark.parametrize(
    "classes", [[0, 1, 2], [10, 9, -1], [1, 2, 999], ["NA", "unknown", "?"], ["a", "A", " a"], ["", "1", "01"]], ids=str
)
def test_any_classes_get_the_textbook_posteriors(classes):
    y = np.array(classes)[Y]
    model = Classifier("method qda").fit(X, y)
    expected = textbook_posterior(X, np.unique(y, return_inverse=True)[1], X, pooling=0)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-10)
    np.testing.assert_array_equal(model.predict(X), np.unique(y)[expected.argmax(axis=1)])


def test_a_search_over_a_pipeline_scores_as_the_lda_of_scikit_learn_does():
    specs = ["transform pca(1)", "method lda"]
    search = GridSearchCV(make_pipeline(StandardScaler(), Classifier()), {"classifier__spec": specs}, cv=3).fit(X, Y)
    assert search.best_params_ == {"classifier__spec": "method lda"}
    assert search.best_score_ == pytest.approx(cross_val_score(LinearDiscriminantAnalysis(), X, Y, cv=3).mean())


def test_rows_may_be_drawn_twice():
    bagged = BaggingClassifier(Classifier(), n_estimators=3, random_state=0).fit(X, Y)
    assert bagged.score(X, Y) == pytest.approx(Classifier().fit(X, Y).score(X, Y), abs=0.05)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_every_column_of_a_table_without_another_role_is_a_predictor(convert):
    table = FRAME.rename(columns={"group": "name"}).assign(group=["n", "s", "s"] * 30, id=range(90), count=[1, 2] * 45)
    model = Classifier("id name\nweights count").fit(convert(table), Y)
    same = analyse(table.assign(y=Y), "group y", "weights count", "predictors x1..id, categorical = [group]")
    assert model.results_["data.predictors"] == ["x1", "x2", "x3", "group=s", "id"]
    np.testing.assert_allclose(model.predict_proba(convert(table)), same.predict(table).filter(like="posterior"))
    with pytest.raises(ValueError, match="1 row of `X` can't be classified, the first at position 89"):
        model.predict(convert(table.assign(group=["n"] * 89 + ["east"])))


def test_the_spec_names_columns_and_classes():
    two = Y < 2
    model = Classifier("group y, positive = 0\npredictors x0, x2\nthreshold 0.1").fit(X[two], Y[two])
    posterior = textbook_posterior(X[two][:, ::2], Y[two], X[:, ::2])
    np.testing.assert_array_equal(model.predict(X) == 0, posterior[:, 0] >= 0.1)


@pytest.mark.parametrize("statement", ["split site", "transform adjust(site)"])
def test_a_column_that_splits_or_adjusts_is_no_predictor(statement):
    table = FRAME.drop(columns="group").assign(site=[1, 2] * 45)
    expected = analyse(table.assign(group=Y), statement, "predictors x1..x3").predict(table)
    model = pickle.loads(pickle.dumps(Classifier(statement).fit(table, Y)))
    np.testing.assert_allclose(model.predict_proba(table), expected.filter(like="posterior"))
    np.testing.assert_array_equal(model.predict(table), expected.predicted)


def test_gaps_need_the_spec_to_say_so():
    gaps = np.where(np.arange(3) == 1, np.nan, X)
    with pytest.raises(ValueError, match="NaN"):
        Classifier().fit(X, Y).predict(gaps)
    posterior = Classifier("missing available").fit(X, Y).predict_proba(gaps)
    np.testing.assert_allclose(posterior, textbook_posterior(X[:, ::2], Y, X[:, ::2]))


def test_a_pickle_holds_no_row_and_leaves_the_estimator_whole(tmp_path):
    model = Classifier().fit(X, Y)
    pickled = pickle.dumps(model)
    assert not [value for value in X.ravel() if value.tobytes() in pickled]
    assert len(model.results_.cases) == len(X)
    copy = pickle.loads(pickled)
    np.testing.assert_array_equal(copy.predict_proba(X), model.predict_proba(X))
    copy.results_.save(tmp_path / "rule.json")
    for write, name in (copy.results_.write, "report.html"), (copy.results_.export, "cases.csv"):
        with pytest.raises(ldaspec.LdaspecError, match="without their data"):
            write(tmp_path / name)


@pytest.mark.parametrize(
    ("spec", "message"),
    [("method lad", "<spec>:1:8"), ("group x0", "can't be a column of `X` too"), ('use "a.json"', "ldaspec.load")],
)
def test_a_mistake_is_a_value_error_too(spec, message):
    with pytest.raises(ValueError, match=message) as caught:
        Classifier(spec).fit(X, Y)
    assert isinstance(caught.value, ldaspec.LdaspecError)


def test_only_the_estimator_imports_scikit_learn():
    code = "import sys, ldaspec; assert 'numpy' not in sys.modules; ldaspec.load; assert 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
