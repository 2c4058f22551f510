"""Each job against its fastest peer: alternating runs, medians, and a check that both give the same answer."""

import re
import shutil
from dataclasses import replace
from functools import partial
from statistics import median

import sides

API, COMMAND = ".parquet", ".csv"
WAYS = {API: "API", COMMAND: "command", ".xlsx": "command"}
# A peer's run of this many seconds is not repeated: its noise is small beside its length.
LONG = 15


def sized(job, peer, side, *inputs, **options):
    """A race for each input, which is a shape of rows, predictors and groups, and perhaps a way in."""
    for rows, predictors, groups, *way in inputs:
        name = ", ".join([job, f"{rows:,} × {predictors:,}", f"{groups} groups", *map(WAYS.get, way)])
        yield (
            name,
            peer,
            partial(side, shape=(rows, predictors, groups), **dict(zip(["suffix"], way, strict=False)), **options),
        )


def folds(name, *inputs):
    return sized(f"`{name}` in 10 folds", "scikit-learn", sides.ten_folds, *inputs, name=name)


RACES = [
    ("Small spec → HTML", "R Markdown", partial(sides.small_report, suffix="html")),
    ("Small spec → PDF by WeasyPrint", "R Markdown", partial(sides.small_report, suffix="pdf")),
    ("Small spec → PDF by PlutoPrint", "R Markdown", partial(sides.small_report, suffix="pdf", engine="plutoprint")),
    ("20 specs → 20 PDFs by WeasyPrint", "R Markdown", sides.twenty_reports),
    ("20 specs → 20 PDFs by PlutoPrint", "R Markdown", partial(sides.twenty_reports, engine="plutoprint")),
    ("A `split` into 20 PDFs by WeasyPrint", "R Markdown", sides.split_into_twenty),
    *sized(
        "The default analysis",
        "scikit-learn",
        sides.default_analysis,
        (100_000, 50, 5, API),
        (1_000_000, 50, 5, API),
        (1_000_000, 50, 2, API),
        (100_000, 50, 5, COMMAND),
        (1_000_000, 50, 5, COMMAND),
    ),
    *sized("A workbook", "scikit-learn", sides.default_analysis, (5000, 19, 3, ".xlsx"), (50_000, 19, 3, ".xlsx")),
    *sized("Leave-one-out", "MASS", sides.against_mass, (1_000_000, 50, 5)),
    *sized("10 × 10 folds", "scikit-learn", sides.repeated_folds, (100_000, 50, 5, API), (100_000, 50, 5, COMMAND)),
    *sized("10 × 10 folds", "scikit-learn", sides.repeated_folds, (100_000, 20, 3, API), (100_000, 10, 10, API)),
    *folds("qda", (30_000, 25, 4, API), (300_000, 25, 4, API), (300_000, 25, 4, COMMAND)),
    *sized(
        "`qda` in 10 folds",
        "scikit-learn's default solver",
        sides.ten_folds,
        (300_000, 25, 4, API),
        name="qda",
        estimator="qda by default",
    ),
    *folds("logistic", (20_000, 20, 3, API), (200_000, 20, 3, API), (200_000, 20, 2, API), (200_000, 20, 3, COMMAND)),
    *folds("knn", (3000, 20, 3, API), (30_000, 20, 3, API), (30_000, 6, 3, API), (30_000, 20, 3, COMMAND)),
    *folds("knn", (40_000, 3, 3, API), (20_000, 50, 3, API), (10_000, 100, 3, API), (30_000, 100, 3, API)),
    *folds("knn", (200, 5000, 3, API)),
    *folds("lda(shrinkage = auto)", (30_000, 25, 4, API), (300_000, 25, 4, API)),
    *folds("tree(pruning = 0.002)", (3000, 8, 3, API), (30_000, 8, 3, API)),
    *(race for name in ("forest", "svm", "neural") for race in folds(name, (300, 8, 3, API), (3000, 8, 3, API))),
    *folds("pca(20)", (200, 5000, 3, API), (400, 2000, 3, API), (800, 8000, 3, API), (400, 2000, 3, COMMAND)),
    *folds("pca(20)", (300, 3000, 4, API), (700, 2000, 2, API)),
    *folds("pca(auto)", (200, 2000, 3, API)),
    *folds("pls(auto)", (200, 2000, 3, API)),
    *sized(
        "499 permutations of 10 folds",
        "scikit-learn",
        sides.permutations,
        (300, 8, 3, API),
        (3000, 8, 3, API),
        (300, 8, 3, COMMAND),
    ),
    *sized("`select subsets` of 5, in 10 folds", "NumPy", sides.best_subsets, (500, 35, 3)),
    *sized("`bootstrap 2000`", "boot and MASS", sides.bootstrap, (150, 4, 3), (1000, 12, 3), (5000, 20, 3)),
    *sized("`mantel` between rows", "vegan", sides.mantel, (200, 6, 2), (500, 6, 2)),
    *sized(
        "`predict` from CSV to CSV",
        "Polars and scikit-learn",
        sides.scoring,
        (100_000, 10, 3),
        (1_000_000, 10, 3),
        (1_000_000, 50, 5),
    ),
    *sized("`Results.predict`", "scikit-learn", sides.predictions, (1_000_000, 10, 3, API)),
    ("`check`", "importing pandas", lambda folder: sides.start_up(folder, "check", "small.lda")),
    ("`fmt`", "importing pandas", lambda folder: sides.start_up(folder, "fmt", "small.lda")),
    ("`--help`", "importing pandas", lambda folder: sides.start_up(folder, "--help")),
]


def race(ours, peers, tolerance, rounds):
    """The median run of our side, and of the fastest way to run the peer."""
    runs = {side: [] for side in (ours, *peers)}
    for _ in range(rounds):
        for side, measured in runs.items():
            if side is ours or not measured or measured[0].seconds < LONG:
                measured.append(side())
    mine, *theirs = (replace(one[0], seconds=median(run.seconds for run in one)) for one in runs.values())
    if tolerance is not None and any(abs(mine.answer - peer.answer) > tolerance for peer in theirs):
        raise AssertionError(f"the answers differ: {mine} and {theirs}")
    return mine, min(theirs, key=lambda peer: peer.seconds)


def run(folder, options):
    print("| Job | Peer | ldaspec, s | Peer, s | Ratio | ldaspec, MiB | Peer, MiB |\n|---|---|--:|--:|--:|--:|--:|")
    for name, peer_name, sides_of in RACES:
        if not re.search(options.only, name):
            continue
        if re.search("R Markdown|MASS|vegan", peer_name) and not shutil.which("Rscript"):
            print(f"| {name} | {peer_name} | | no Rscript | | | |")
            continue
        mine, peer = race(*sides_of(folder), options.rounds)
        times = f"{mine.seconds:.2f} | {peer.seconds:.2f} | {peer.seconds / mine.seconds:.1f}×"
        print(f"| {name} | {peer_name} | {times} | {mine.mebibytes:,.0f} | {peer.mebibytes:,.0f} |", flush=True)
