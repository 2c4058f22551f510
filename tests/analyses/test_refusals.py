import pytest
from support import analyse, gaussian_frame

from ldaspec import LdaspecError, limits

FRAME = gaussian_frame().assign(count=2, animal=[f"animal {index // 2}" for index in range(60)])


@pytest.mark.parametrize(
    ("limit", "value", "statements"),
    [
        ("PREDICTORS", 2, []),
        ("DISTANCE_ROWS", 59, ["distances euclidean, between = rows"]),
        ("MOMENT_CELLS", 26, []),
        ("LOGISTIC_PARAMETERS", 7, ["method logistic"]),
        ("FOLDS", 59, ["method rda", "cv loo"]),
        ("FOLDS", 29, ["subject animal"]),
        ("FOLDS", 14, ["cv kfold(5, repeats = 3)"]),
        ("DEALT_COPIES", 119, ["weights count", "cv kfold(3)"]),
        ("PERMUTED_CASES", 59, ["cv loo, permutations = 1"]),
    ],
)
def test_just_past_a_limit_is_refused_and_at_it_is_not(monkeypatch, limit, value, statements):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(LdaspecError, match=rf"\b{value}\b"):
        analyse(FRAME, "predictors x1..x3", *statements)
    monkeypatch.setattr(limits, limit, value + 1)
    assert analyse(FRAME, "predictors x1..x3", *statements)["data.rows_used"] == 60


def test_weights_that_a_permutation_test_would_have_to_write_out_are_refused_before_any_fit():
    steps = []
    with pytest.raises(LdaspecError, match="limited to 6,666,666 cases"):
        analyse(
            FRAME.assign(count=200_000),
            "weights count",
            "cv loo, permutations = 9",
            progress=lambda step, *_: steps.append(step),
        )
    assert set(steps) == {"Reading the data"}


def test_a_method_whose_own_predictors_are_constant_is_refused():
    with pytest.raises(LdaspecError, match="no predictor varies: `count` has one value"):
        analyse(FRAME, "predictors x1..x3", "method lda, qda(predictors = [count])")
