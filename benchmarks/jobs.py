"""The Python sides of the races. Each prints its answer, and its time if loading the data is no part of the job."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from pathlib import Path


def timed_on_frame(path, job, rehearsal=None):
    """A Parquet file stands for a DataFrame in a session. Any other is read, and the whole process is the job."""
    import pandas as pd

    if path.endswith(".csv"):
        return {"answer": job(pd.read_csv(path, engine="pyarrow"))}
    if path.endswith(".xlsx"):
        return {"answer": job(pd.read_excel(path, engine="calamine"))}
    frame = pd.read_parquet(path)
    # Imports, first calls and starting processes are no part of the job.
    (rehearsal or job)(frame.iloc[:300, :32])
    start = time.perf_counter()
    answer = job(frame)
    return {"seconds": time.perf_counter() - start, "answer": answer}


def ldaspec_frame(path, statements, result):
    import ldaspec

    if "knn" in statements:  # the rehearsal has too few rows to load the k-d tree
        import scipy.spatial  # noqa: F401
    return timed_on_frame(path, lambda frame: ldaspec.run(ldaspec.parse(statements), frame)[result])


def ldaspec_spec(path):
    """A spec through the API, with its outputs, as a second run in a session would take."""
    import ldaspec

    ldaspec.run("warm.lda").write_outputs()
    start = time.perf_counter()
    ldaspec.run(path).write_outputs()
    return {"seconds": time.perf_counter() - start}


def classifier(labels):
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    return LinearDiscriminantAnalysis(solver="lsqr", priors=[1 / len(labels)] * len(labels))


def arrays(frame):
    """The labels are factorized first, which is several times quicker than giving scikit-learn the text."""
    return frame.drop(columns="group").to_numpy(), *frame["group"].factorize()


def fit_and_predict(frame):
    x, y, labels = arrays(frame)
    return float((classifier(labels).fit(x, y).predict_proba(x).argmax(axis=1) == y).mean())


def sklearn_lda(path):
    return timed_on_frame(path, fit_and_predict)


def polars_lda(path):
    import polars as pl

    frame = pl.read_csv(path, schema_overrides={"group": pl.Categorical})
    x, y = frame.drop("group").to_numpy(), frame["group"].to_physical().to_numpy()
    fitted = classifier(frame["group"].unique()).fit(x, y)
    return {"answer": float((fitted.predict_proba(x).argmax(axis=1) == y).mean())}


def sklearn_fit(path, model):
    import pickle

    import pandas as pd
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    frame = pd.read_csv(path)
    groups = frame["group"].nunique()
    fitted = LinearDiscriminantAnalysis(priors=[1 / groups] * groups)
    Path(model).write_bytes(pickle.dumps(fitted.fit(frame.drop(columns="group").to_numpy(), frame["group"])))
    return {}


def polars_predict(model, path, target):
    """The group, the posteriors and the scores of each row, with no checks and no distances."""
    import pickle

    import polars as pl

    fitted = pickle.loads(Path(model).read_bytes())
    x = pl.read_csv(path, columns=[f"x{j + 1}" for j in range(fitted.n_features_in_)]).to_numpy()
    posterior, scores = fitted.predict_proba(x), fitted.transform(x)
    columns = {"predicted": pl.Series(list(fitted.classes_)).gather(posterior.argmax(axis=1))}
    columns |= {f"posterior_{label}": own for label, own in zip(fitted.classes_, posterior.T, strict=True)}
    columns |= {f"LD{index + 1}": own for index, own in enumerate(scores.T)}
    pl.DataFrame(columns).with_row_index("id", 1).write_csv(target)
    return {}


def ldaspec_predictions(model, path):
    import ldaspec

    rule = ldaspec.load(model)
    return timed_on_frame(path, lambda frame: float(rule.predict(frame)["posterior_g1"].mean()))


def sklearn_predictions(model, path):
    import pickle

    fitted = pickle.loads(Path(model).read_bytes())

    def job(frame):
        x = frame.drop(columns="group").to_numpy()
        fitted.transform(x)
        return float(fitted.predict_proba(x)[:, 0].mean())

    return timed_on_frame(path, job)


def mean_of(path, column):
    import polars as pl

    return {"answer": pl.scan_csv(path).select(pl.col(column).mean()).collect().item()}


def learner(name, rows, units):
    """With the settings that ldaspec gives it."""
    from sklearn import calibration, ensemble, neural_network, svm, tree

    return {
        "tree(pruning = 0.002)": tree.DecisionTreeClassifier(min_samples_leaf=max(5, rows // 1000), ccp_alpha=0.002),
        "forest": ensemble.RandomForestClassifier(200),
        "svm": calibration.CalibratedClassifierCV(svm.SVC(class_weight="balanced"), ensemble=False),
        "neural": neural_network.MLPClassifier(max(units, 10), "tanh", solver="lbfgs", alpha=1.0),
    }[name]


def estimator(name, labels, rows, columns):
    """For `auto`, five inner folds choose among 1 to 30 components."""
    import numpy as np
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler

    def scaled(**steps):
        return Pipeline([("z", StandardScaler()), *steps.items()])

    if name == "lda":
        return classifier(labels)
    if name.startswith("qda"):
        from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

        solver = "svd" if name.endswith("by default") else "eigen"
        return QuadraticDiscriminantAnalysis(solver=solver, priors=[1 / len(labels)] * len(labels))
    if name == "logistic":
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression(C=np.inf, solver="newton-cholesky")
    if name == "knn":
        from sklearn.neighbors import KNeighborsClassifier

        return scaled(knn=KNeighborsClassifier(5))
    if name == "lda(shrinkage = auto)":
        return classifier(labels).set_params(shrinkage="auto")
    if not name.startswith(("pca", "pls")):
        return scaled(learner=learner(name, rows, columns + len(labels)))
    from sklearn.cross_decomposition import PLSRegression
    from sklearn.decomposition import PCA
    from sklearn.model_selection import GridSearchCV

    class Pls(PLSRegression):
        def fit_transform(self, x, y):
            return self.fit(x, np.eye(y.max() + 1)[y]).transform(x)

    model = scaled(projection=PCA(20) if name.startswith("pca") else Pls(scale=False), lda=classifier(labels))
    return GridSearchCV(model, {"projection__n_components": range(1, 31)}, cv=5) if "auto" in name else model


def sklearn_folds(path, name, processes):
    from sklearn.model_selection import cross_val_predict

    def job(frame):
        x, y, labels = arrays(frame)
        return float(
            (cross_val_predict(estimator(name, labels, *x.shape), x, y, cv=10, n_jobs=int(processes)) == y).mean()
        )

    return timed_on_frame(path, job)


def sklearn_repeats(path, processes):
    from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score

    def job(frame):
        x, y, labels = arrays(frame)
        folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=10, random_state=1)
        return float(cross_val_score(classifier(labels), x, y, cv=folds, n_jobs=int(processes)).mean())

    return timed_on_frame(path, job)


def sklearn_permutations(path, count):
    from sklearn.model_selection import permutation_test_score

    def job(frame, count=int(count)):
        x, y, labels = arrays(frame)
        return float(permutation_test_score(classifier(labels), x, y, cv=10, n_permutations=count, n_jobs=2)[2])

    return timed_on_frame(path, job, lambda frame: job(frame, 4))


def square_of_distances(source, target):
    """City-block distances between the rows, with their numbers as labels."""
    import pandas as pd
    from scipy.spatial.distance import pdist, squareform

    x = pd.read_csv(source).drop(columns="group")
    pd.DataFrame(squareform(pdist(x, "cityblock")).round(4), x.index + 1, x.index + 1).to_csv(target, index_label="id")
    return {}


def ldaspec_subsets(path):
    import ldaspec

    spec = ldaspec.parse("group group\nselect subsets")
    return timed_on_frame(path, lambda frame: ldaspec.run(spec, frame)["selection.subsets"].wilks["5"])


def numpy_subsets(path):
    """Every subset's determinants in batches, on all the rows and in ten folds. Its answer is the least lambda."""
    import numpy as np

    def job(frame):
        x, y, labels = arrays(frame)
        subsets = [np.array(list(combinations(range(x.shape[1]), size + 1))) for size in range(5)]

        def least(rows):
            means = np.array([x[rows & (y == group)].mean(axis=0) for group in range(len(labels))])
            within, total = (np.cov(one.T) for one in (x[rows] - means[y[rows]], x[rows]))
            places = [(one[:, :, None], one[:, None]) for one in subsets]
            return [float((np.linalg.det(within[at]) / np.linalg.det(total[at])).min()) for at in places]

        with ThreadPoolExecutor(2) as pool:
            whole, *_ = pool.map(least, [np.arange(len(y)) % 10 != fold for fold in range(-1, 10)])
        return whole[-1]

    return timed_on_frame(path, job)


def convert(source, target, plain=""):
    """The same table in another format. Unless it is `plain`, it has the extra columns that some features need."""
    import pandas as pd
    import pyreadstat

    frame = pd.read_parquet(source)
    row = frame.index.to_series()
    if not plain:
        frame = frame.assign(
            site="s" + (row % 7).astype(str),
            animal=frame["group"] + "-" + (row // 60).astype(str),
            copies=row % 3 + 1,
            position=row,
        )
    writers = {
        ".csv": lambda: frame.to_csv(target, index=False),
        ".gz": lambda: frame.to_csv(target, index=False, compression={"method": "gzip", "compresslevel": 1}),
        ".txt": lambda: frame.to_csv(target, index=False, sep=";", decimal=",", encoding="cp1252"),
        ".parquet": lambda: frame.to_parquet(target),
        ".xlsx": lambda: frame.to_excel(target, index=False),
        ".ods": lambda: frame.to_excel(target, index=False),
        ".xpt": lambda: pyreadstat.write_xport(frame, target),
        ".sav": lambda: pyreadstat.write_sav(frame, target),
        ".dta": lambda: pyreadstat.write_dta(frame, target),
    }
    writers[Path(target).suffix]()
    return {}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
