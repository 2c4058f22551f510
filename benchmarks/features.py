"""Each feature through the command line and the API, at a usual size and at ten times it in each direction."""

import re

from measure import LDASPEC, generated, job, whole_process

SHAPES = {
    "700 × 9, 2 groups": (700, 9, 2),
    "Rows × 10": (7000, 9, 2),
    "Predictors × 10": (700, 90, 2),
    "Groups × 10": (700, 9, 20),
    "Rows × 100": (70_000, 9, 2),
}
# At the last shape these would take minutes to run or to generate, or are past a limit.
NOT_FOR_MANY_ROWS = ("method forest", "method svm", "select stepwise; cv loo", "data .ods")
READERS = [".csv", ".txt", ".csv.gz", ".parquet", ".xlsx", ".ods", ".sav", ".dta", ".xpt"]
STATEMENTS = [
    *(
        f"method {one}"
        for one in ("qda", "rda", "lda(shrinkage = auto)", "lda(dimensions = 1)", "lda(estimator = mcd)")
    ),
    *(f"method {one}" for one in ("logistic", "knn", "tree", "forest", "svm", "neural")),
    *(f"cv {one}" for one in ("kfold(10, repeats = 5)", "holdout(0.3)", "by(site)", "loo, permutations = 199")),
    "cv kfold(5), permutations = 199",
    "subject animal",
    "weights copies",
    'validate "{data}"; allow fitted_rows',
    *(f"select {one}" for one in ("forward", "backward", "stepwise")),
    "select stepwise; cv loo",
    "select subsets, most = 3",
    "bootstrap 500",
    "split site",
    "weights copies, kind = sampling",
    "transform adjust(x1)",
    "transform snv, pca(4)",
    "transform savgol(5), pls(auto)",
    "transform sqrt, clr",
    "predictors x1..x9, site, categorical = [site]",
    "where position <= 500; distances euclidean, between = rows",
    'data "*{ending}"',
    'use "out/{name}.json"; predict "{data}", to = "out/scored.parquet"',
    'plot regions(x1, x2); plot scatter(x3, x4); report "out/report.html"',
    *(
        f"outliers {one}"
        for one in (
            "chi2(0.999)",
            "f(0.99)",
            "adaptive",
            "adaptive, estimator = classical",
            "exact(0.99), action = exclude",
        )
    ),
    "mantel mahalanobis, penrose",
    'missing available; predict "{data}", to = "out/scored.csv"; save "out/rule.json"',
    'predict "{data}", mixture = yes',
    'predict "{data}", to = "out/scored.csv", keep = all',
    *(f'export "out/cases.{suffix}"' for suffix in ("csv", "parquet", "xlsx")),
    *(f'report "out/report.{suffix}"' for suffix in ("html", "pdf", "docx", "xlsx")),
    *(f'report "out/report.pdf", template = {name}' for name in ("summary", "apa", "teaching")),
    'report "out/report.html", figures = "out/figures/"',
]


def write_spec(folder, name, shape, suffix, statements):
    source = generated(folder, *shape, ".parquet", seed=11)
    data = "features-" + source.replace(".parquet", suffix)
    if not (folder / data).exists():
        job(folder, "convert", source, data)
    own = statements.format(name=name, data=data, ending=data.removeprefix("features")).split("; ")
    usual = {"data": f'"{data}"', "group": "group", "predictors": f"x1..x{shape[1]}"}
    lines = [
        f"{keyword} {value}" for keyword, value in usual.items() if not any(line.startswith(keyword) for line in own)
    ]
    if statements.startswith("use"):
        (folder / name).write_text("\n".join([*lines, f'save "out/{name}.json"', 'report "out/results.json"']))
        whole_process(folder, LDASPEC, "run", name)
        lines = []
    lines += own
    if "report" not in statements:
        lines.append('report "out/results.json"')
    (folder / name).write_text("\n".join(lines) + "\n")


def run(folder, options):
    print("\nSeconds through the command line / through the API, and the highest peak in MiB.\n")
    print("| Feature | " + " | ".join(SHAPES) + " | MiB |\n|---|" + "--:|" * (len(SHAPES) + 1))
    cases = [(f"data {suffix}", suffix, "") for suffix in READERS] + [(one, ".csv", one) for one in STATEMENTS]
    for name, suffix, statements in cases:
        if not re.search(options.only, name):
            continue
        write_spec(folder, "warm.lda", (120, 9, 3), suffix, statements.replace("199", "1"))
        cells, peak = [], 0
        for shape in SHAPES.values():
            if shape[0] > 10_000 and name in NOT_FOR_MANY_ROWS:
                cells.append("")
                continue
            write_spec(folder, "feature.lda", shape, suffix, statements)
            command, api = (
                whole_process(folder, LDASPEC, "run", "feature.lda"),
                job(folder, "ldaspec_spec", "feature.lda"),
            )
            cells.append(f"{command.seconds:.2f} / {api.seconds:.2f}")
            peak = max(peak, command.mebibytes)
        print(f"| `{name}` | {' | '.join(cells)} | {peak:,.0f} |", flush=True)
