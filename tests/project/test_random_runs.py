"""Random specs on random, damaged tables end in results with no NaN, or in an `LdaspecError`.

For a longer search, set `LDASPEC_RANDOM_RUNS` to a number of runs.
"""

import json
import os
import re
import tempfile
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from support import gaussian_frame

import ldaspec

STATEMENTS = [
    [
        "group group",
        "group group, minimum = 1",
        "group group, order = appearance, positive = a",
        'group group, unknown = ["c"]',
        "group group, site, minimum = 1",
        "group site, group",
    ],
    [
        "predictors x1",
        "predictors all, except = [count]",
        "predictors x1, site, categorical = [site]",
        "predictors site, categorical = [site]",
    ],
    [
        f"method {one}"
        for one in (
            "qda",
            "rda",
            "lda, qda, logistic",
            "logistic(cutoff = 0.3)",
            "lda(shrinkage = auto)",
            "knn(3), lda",
        )
    ],
    [
        f"method {one}"
        for one in ("lda(dimensions = 1), tree", "lda(estimator = mcd)", "svm", "rda(pooling = 0, shrinkage = 0.5)")
    ],
    [
        f"cv {one}"
        for one in (
            "loo",
            "jackknife",
            "none",
            "kfold(3, repeats = 2)",
            "holdout(0.5)",
            "holdout(x1 > 10)",
            "by(site)",
            "by(group)",
        )
    ],
    ['method lda, equation(if(x1 > 10, "a", "b"))', 'method qda, equation(if(site == "p", "b", "a"), name = old), rda'],
    ["cv loo, permutations = 3", "cv kfold(2), permutations = 3"],
    ["select stepwise", "select backward", "select forward, enter = 0.9", "select stepwise, enter = 0.001"],
    [f"transform {one}" for one in ("adjust(count)", "log, adjust(x1, count), pca(1)", "adjust(x1), pls(auto)")],
    ["select subsets", "select subsets, most = 2, keep = [x1]", "select backward, most = 1"],
    [f"transform {one}" for one in ("log", "sqrt, pca(1)", "clr", "snv", "pca(2)")],
    [
        f"transform {one}"
        for one in ("pls(2)", "pls(auto)", "pca(auto)", "savgol(3, derivative = 1)", "savgol(5), pls(1)")
    ],
    [f"method {one}" for one in ("knn(auto), qda", "rda(pooling = 0)", "rda(shrinkage = 0)", "tree(pruning = 0.01)")],
    [
        f"outliers {one}"
        for one in (
            "none",
            "adaptive",
            "chi2(0.5), action = exclude",
            "f(0.9), from = overall",
            "0.5, action = exclude",
        )
    ],
    ["distances penrose, euclidean, linkage = ward", "distances euclidean, between = rows", "distances none"],
    ["priors proportional", "priors equal\ncost 9, actual = a, predicted = b", "priors a = 1, b = 1e-9"],
    ["missing available", "missing error"],
    ["where x1 > 10", 'where site != "p"', "where x1 > 1e9"],
    ["plot regions(LD1, LD2)", "plot regions(x1, x2)", "plot scatter(x1, count)", "plot histogram(x1)"],
    ['predict "rows.csv"\nmissing available', 'predict case(x1 = 10)\nmissing available\nreport "{id}.html"'],
    ["plot gains", "plot calibration"],
    ["threshold 0.2", "threshold 0.999"],
    ["weights count", "weights count, kind = sampling", "derive w = exp(count) / 7\nweights w, kind = sampling"],
    ["subject site"],
    ["id site"],
    ["split site", "split count"],
    ['label group[a] = "b"', 'label group[a] = "<A>", site[p] = "P", LD1 = "Size"'],
    ["standardize no"],
    ["bootstrap 40"],
    ["assign posterior = 0.9, typicality = 0.1"],
    ["mantel mahalanobis, penrose, permutations = 30"],
    ['validate "rows.csv"\nallow fitted_rows'],
    [
        'predict "rows.csv", to = "scored.csv", mixture = yes',
        'predict "rows.csv", to = "s.tsv", keep = [site, count], write_decimal = ","',
    ],
    ['save "rule.json"', 'save "rule{split}.json"'],
]
DAMAGE = {
    "constant": lambda frame, rng: frame.assign(x1=0.1),
    "copy": lambda frame, rng: frame.assign(x9=frame["x1"] * 3),
    "giveaway": lambda frame, rng: frame.assign(x8=(frame["group"] == "a") * 1.5),
    "rare": lambda frame, rng: frame.assign(x7=(np.arange(len(frame)) == 0) * 2.5),
    "coarse": lambda frame, rng: frame.round(0),
    "gaps": lambda frame, rng: frame.mask(rng.random(frame.shape) < 0.08),
    "offset": lambda frame, rng: frame.assign(x1=frame["x1"] + 1e12),
    "scale": lambda frame, rng: frame.assign(x1=frame["x1"] * rng.choice([1e-300, 1e-60, 1e60, 1e300])),
    "slip": lambda frame, rng: frame.assign(x1=frame["x1"].mask(frame.index == 1, rng.choice([1e9, -1e30, 0, np.inf]))),
    "twice": lambda frame, rng: frame.iloc[np.arange(2 * len(frame)) // 2].reset_index(drop=True),
}
PRINTED_NAN = re.compile(r"\b(nan|inf)\b", re.IGNORECASE)


@st.composite
def specs(draw):
    families = draw(st.lists(st.sampled_from(STATEMENTS), max_size=7))
    lines = ["group group"] * draw(st.sampled_from([1] * 9 + [0])) + [
        draw(st.sampled_from(family)) for family in families
    ]
    return "\n".join(
        [
            'data "rows.csv"',
            'export "cases.csv"',
            'report "a.html", "a.json"',
            *{line.split()[0]: line for line in lines}.values(),
        ]
    )


@st.composite
def tables(draw):
    seed, sizes = (
        draw(st.integers(0, 1000)),
        draw(st.lists(st.sampled_from([12, 25, 6, 3, 2, 30, 1, 9, 16]), min_size=2, max_size=4)),
    )
    frame = gaussian_frame(seed, sizes, draw(st.sampled_from([3, 2, 1, 5, 14])), draw(st.sampled_from([0, 1, 1, 50])))
    rng = np.random.default_rng(seed)
    frame = frame.assign(site=rng.choice(list("pqrs"), len(frame)), count=rng.integers(0, 4, len(frame)))
    for name in draw(st.lists(st.sampled_from(list(DAMAGE)), max_size=2, unique=True)):
        frame = DAMAGE[name](frame, rng)
    return frame.to_csv(index=False)


@settings(max_examples=int(os.environ.get("LDASPEC_RANDOM_RUNS", "150")))
@given(specs(), tables())
def test_a_run_ends_in_clean_outputs_or_in_a_message(spec, table):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "rows.csv").write_text(table)
        try:
            written = ldaspec.run(ldaspec.parse(spec, folder=folder)).write_outputs()
        except ldaspec.LdaspecError as error:
            assert error.diagnostics
            assert [path.name for path in folder.iterdir()] == ["rows.csv"]
            return
        for path in written:
            assert not PRINTED_NAN.search(re.sub(r"base64,[^\"')]*", "", path.read_text("utf-8"))), path.name
        document = json.loads((folder / "a.json").read_bytes())
        for values in (one["values"] for one in document.get("parts", {"": document}).values()):
            rows = [values[f"data.rows_{fate}"] for fate in ("used", "filtered", "incomplete", "unlabelled")]
            assert sum(rows) == values["data.rows_read"] == len((folder / "cases.csv").read_bytes().splitlines()) - 1
        if (folder / "rule.json").exists():
            again = 'use "rule.json"\nvalidate "rows.csv"\nallow fitted_rows'
            assert ldaspec.run(ldaspec.parse(again, folder=folder)).groups
