"""Generated data, and plain textbook implementations to hold the product to."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

import ldaspec

ROOT = Path(__file__).parent.parent
SPECS = ROOT / "specs"


class Pickling:
    """Sends everything through pickle, as a cluster does."""

    remote = True

    def map(self, function, items):
        for item in items:
            its_function, its_item = pickle.loads(pickle.dumps((function, item)))
            yield pickle.loads(pickle.dumps(its_function(its_item)))


def gaussian_frame(seed=0, sizes=(20, 25, 15), columns=3, separation=1.0):
    """Groups `a`, `b`… in the column `group`, in random order, with correlated predictors `x1`, `x2`…"""
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    mixing = np.eye(columns) + rng.normal(size=(columns, columns)) / (3 * columns**0.5)
    x = (rng.normal(size=(len(codes), columns)) + separation * rng.normal(size=(len(sizes), columns))[codes]) @ mixing
    frame = pd.DataFrame(x + 10, columns=[f"x{j + 1}" for j in range(columns)])
    frame.insert(0, "group", [chr(ord("a") + code) for code in codes])
    return frame


def analyse(frame, *statements, **options):
    """Runs the statements on a table, with `group group` unless they have their own."""
    group = [] if any(line.startswith("group ") for line in statements) else ["group group"]
    return ldaspec.run(ldaspec.parse("\n".join([*group, *statements])), frame, **options)


def arrays(frame):
    """The predictors, and each row's position among the sorted groups."""
    return frame.filter(regex=r"^x\d").to_numpy(float), np.unique(frame["group"], return_inverse=True)[1]


def covariances(x, y):
    own = [np.atleast_2d(np.cov(x[y == k].T)) for k in np.unique(y)]
    return sum((n - 1) * s for n, s in zip(np.bincount(y), own, strict=True)) / (len(y) - len(own)), own


def textbook_posterior(x, y, new, pooling=1.0, shrinkage=0.0, priors=None):
    """Rows of `new` × groups, by explicit inverses. A pooling of 1 is LDA, and of 0 QDA."""
    pooled, own = covariances(x, y)
    scores = []
    for k, matrix in enumerate(own):
        matrix = pooling * pooled + (1 - pooling) * matrix
        matrix = (1 - shrinkage) * matrix + shrinkage * np.diag(np.diag(matrix))
        gap = new - x[y == k].mean(axis=0)
        d2 = ((gap @ np.linalg.inv(matrix)) * gap).sum(axis=1)
        scores.append(-(d2 + np.linalg.slogdet(matrix)[1]) / 2 + (0 if priors is None else np.log(priors[k])))
    return special.softmax(np.array(scores).T, axis=1)


def refitted_posterior(x, y, folds=None, **options):
    """Each row's posterior from a fit without its fold; by default a fold is one row."""
    folds = np.arange(len(y)) if folds is None else np.asarray(folds)
    posterior = np.empty((len(y), y.max() + 1))
    for fold in np.unique(folds):
        held = folds == fold
        posterior[held] = textbook_posterior(x[~held], y[~held], x[held], **options)
    return posterior


def posteriors(cases, prefix="posterior"):
    return cases.filter(regex=f"^{prefix}_").to_numpy(float)


def notices(results, code):
    return [notice.message for notice in results.notices if notice.code == code]


def assert_same_results(first, second, names=None, tolerance=1e-7):
    for name in names or first:
        if name in first.tables:
            pd.testing.assert_frame_equal(
                first[name], second[name], rtol=tolerance, atol=1e-9, check_dtype=False, obj=name
            )
        elif isinstance(first[name], float):
            assert np.isclose(first[name], second[name], rtol=tolerance, atol=1e-9), name
        else:
            assert first[name] == second[name], name
