"""Each feature through the command line and the API, at a usual size and at ten times it in each direction."""

from measure import LDASPEC, generated, job, whole_process

USUAL = (700, 9, 3)
SHAPES = {"Usual": USUAL, "Rows × 10": (7000, 9, 3), "Predictors × 10": (700, 90, 3), "Groups × 10": (700, 9, 30)}
READERS = [".csv", ".txt", ".csv.gz", ".parquet", ".xlsx", ".sav", ".dta"]
STATEMENTS = [
    *(
        f"method {one}"
        for one in ("qda", "rda", "lda(shrinkage = auto)", "lda(dimensions = 1)", "lda(estimator = mcd)")
    ),
    *(f"method {one}" for one in ("logistic", "knn", "tree", "svm", "neural")),
    *(f"cv {one}" for one in ("kfold(10, repeats = 5)", "holdout(0.3)", "by(site)", "loo, permutations = 199")),
    "cv kfold(5), permutations = 199",
    "subject animal",
    "weights copies",
    'validate "{data}"',
    *(f"select {one}" for one in ("forward", "backward", "stepwise")),
    "select stepwise; cv loo",
    "transform snv, pca(4)",
    *(f"outliers {one}" for one in ("adaptive", "adaptive, estimator = classical", "exact(0.99), action = exclude")),
    "mantel mahalanobis, penrose",
    'missing available; predict "{data}", to = "out/scored.csv"; save "out/rule.json"',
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
    lines = [f'data "{data}"', "group group", f"predictors x1..x{shape[1]}", *statements.format(data=data).split("; ")]
    if "report" not in statements:
        lines.append('report "out/results.json"')
    (folder / name).write_text("\n".join(lines) + "\n")


def run(folder, options):
    print("\nSeconds through the command line / through the API, and the highest peak in MiB.\n")
    print("| Feature | " + " | ".join(SHAPES) + " | MiB |\n|---|" + "--:|" * (len(SHAPES) + 1))
    cases = [(f"data {suffix}", suffix, "") for suffix in READERS] + [(one, ".csv", one) for one in STATEMENTS]
    for name, suffix, statements in cases:
        if options.only not in name:
            continue
        write_spec(folder, "warm.lda", (120, 9, 3), suffix, statements.replace("199", "1"))
        cells, peak = [], 0
        for shape in SHAPES.values():
            write_spec(folder, "feature.lda", shape, suffix, statements)
            command, api = (
                whole_process(folder, LDASPEC, "run", "feature.lda"),
                job(folder, "ldaspec_spec", "feature.lda"),
            )
            cells.append(f"{command.seconds:.2f} / {api.seconds:.2f}")
            peak = max(peak, command.mebibytes)
        print(f"| `{name}` | {' | '.join(cells)} | {peak:,.0f} |", flush=True)
