"""Each job against its fastest peer: alternating runs, medians, and a check that both give the same answer."""

import json
import re
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from statistics import median

from measure import HERE, LDASPEC, Measured, generated, job, whole_process
from pypdf import PdfReader

SMALL_SPEC = 'data "skulls.csv"\ngroup period\ndistances mahalanobis, penrose\n'


def first_eigenvalue(report):
    """As a report prints it, in the row of the first function."""
    if report.suffix == ".pdf":
        text = " ".join(page.extract_text() for page in PdfReader(report).pages)
    else:
        text = re.sub(r"<[^>]*>", " ", report.read_text("utf-8"))
    return float(re.search(r"(?is)eigenvalues?\s+(?:proportion|share).*?(\d\.\d{3})", text)[1])


def small_folder(folder, name):
    own = folder / name
    own.mkdir(exist_ok=True, parents=True)
    shutil.copy(HERE.parent / "specs/data/skulls.csv", own)
    shutil.copy(HERE / "report.Rmd", own)
    (own / "small.lda").write_text(SMALL_SPEC + 'report "small.pdf"\n')
    return own


def r_markdown(folder, suffix):
    return whole_process(folder, "Rscript", "-e", f'rmarkdown::render("report.Rmd", "{suffix}_document", quiet = TRUE)')


def with_eigenvalue(run, report):
    return lambda: replace(run(), answer=first_eigenvalue(report))


def small_report(folder, suffix):
    own = small_folder(folder, "small")
    ours = partial(whole_process, own, LDASPEC, "run", "small.lda", "-o", f"small.{suffix}")
    theirs = partial(r_markdown, own, suffix)
    return with_eigenvalue(ours, own / f"small.{suffix}"), [with_eigenvalue(theirs, own / f"report.{suffix}")], 0


def split_into_twenty(folder):
    """The peer's twenty reports are each of the same rows, and so are the parts."""
    own = small_folder(folder, "split")
    head, *rows = (own / "skulls.csv").read_text().splitlines()
    (own / "sites.csv").write_text(
        "\n".join([f"site,{head}", *(f"s{site},{row}" for site in range(20) for row in rows)])
    )
    (own / "split.lda").write_text(SMALL_SPEC.replace("skulls", "sites") + 'split site\nreport "{split}.pdf"\n')
    ours = partial(whole_process, own, LDASPEC, "run", "split.lda")
    return with_eigenvalue(ours, own / "s19.pdf"), *twenty_reports(folder)[1:]


def twenty_reports(folder):
    folders = [small_folder(folder, f"twenty/{index}") for index in range(20)]

    def theirs():
        start = time.perf_counter()
        with ThreadPoolExecutor(2) as pool:
            peak = max(one.mebibytes for one in pool.map(partial(r_markdown, suffix="pdf"), folders))
        return Measured(time.perf_counter() - start, peak)

    ours = partial(whole_process, folder, LDASPEC, "run", *(own / "small.lda" for own in folders))
    return with_eigenvalue(ours, folders[-1] / "small.pdf"), [with_eigenvalue(theirs, folders[-1] / "report.pdf")], 0


def frame_against_sklearn(folder, groups):
    data = generated(folder, 1_000_000, 50, groups, ".parquet")
    # scikit-learn weights the groups' covariances by the priors, which moves a few cases.
    ours = partial(job, folder, "ldaspec_frame", data, "group group", "lda.training.accuracy")
    return ours, [partial(job, folder, "sklearn_frame", data)], 1e-4


def frame_against_mass(folder):
    ours = partial(
        job, folder, "ldaspec_frame", generated(folder, 1_000_000, 50, 5, ".parquet"), "group group", "lda.cv.accuracy"
    )
    # MASS breaks near ties at random.
    return (
        ours,
        [partial(whole_process, folder, "Rscript", HERE / "mass.R", generated(folder, 1_000_000, 50, 5, ".csv"))],
        2e-5,
    )


def repeated_folds(folder):
    data = generated(folder, 100_000, 50, 5, ".parquet")
    ours = partial(job, folder, "ldaspec_frame", data, "group group\ncv kfold(10, repeats = 10)", "lda.cv.accuracy")
    return ours, [partial(job, folder, "sklearn_folds", data, processes) for processes in (1, 2)], 1e-3


def large_csv(folder):
    data = generated(folder, 1_000_000, 50, 5, ".csv")
    (folder / "large.lda").write_text(f'data "{data}"\ngroup group\nreport "large.json"\n')

    def ours():
        measured = whole_process(folder, LDASPEC, "run", "large.lda")
        return replace(
            measured, answer=json.loads((folder / "large.json").read_bytes())["values"]["lda.training.accuracy"]
        )

    return ours, [partial(job, folder, "sklearn_csv", data)], 1e-4


def scoring(folder, predictors, groups):
    """Both sides load a rule that was fitted beforehand. The files of the last round are removed off the clock."""
    training, data = (generated(folder, rows, predictors, groups, ".csv") for rows in (20_000, 1_000_000))
    (folder / "fit.lda").write_text(f'data "{training}"\ngroup group\nsave "rule.json"\nreport "fit.json"\n')
    whole_process(folder, LDASPEC, "run", "fit.lda")
    job(folder, "sklearn_fit", training, "rule.pickle")

    def side(run):
        measured, answer = run(), job(folder, "mean_of", "scored.csv", "posterior_g1").answer
        (folder / "scored.csv").unlink()
        return replace(measured, answer=answer)

    ours = partial(whole_process, folder, LDASPEC, "predict", "rule.json", data, "-o", "scored.csv")
    theirs = partial(job, folder, "polars_predict", "rule.pickle", data, "scored.csv")
    return partial(side, ours), [partial(side, theirs)], 1e-4


def csv_floor(folder):
    data = generated(folder, 1_000_000, 50, 5, ".csv")
    bare = partial(whole_process, folder, sys.executable, HERE / "csv_floor.py", data)
    return bare, [partial(job, folder, "sklearn_csv", data)], None


def best_subsets(folder):
    data = generated(folder, 500, 35, 3, ".parquet")
    return partial(job, folder, "ldaspec_subsets", data), [partial(job, folder, "numpy_subsets", data)], 1e-9


def bootstrap(folder, rows, predictors):
    """The answer is the width of the first structure coefficient's interval, which differs a little by chance."""
    data = generated(folder, rows, predictors, 3, ".csv")
    (folder / "bootstrap.lda").write_text(f'data "{data}"\ngroup group\nbootstrap 2000\nreport "bootstrap.json"\n')

    def ours():
        measured = whole_process(folder, LDASPEC, "run", "bootstrap.lda")
        tables = json.loads((folder / "bootstrap.json").read_bytes())["tables"]
        low, high = (tables[f"canonical.structure_{end}"]["values"][0][0] for end in ("low", "high"))
        return replace(measured, answer=high - low)

    return ours, [partial(whole_process, folder, "Rscript", HERE / "boot.R", data)], 0.05


def components(folder, step, rows, predictors):
    data = generated(folder, rows, predictors, 3, ".parquet")
    # The folds differ, and with few rows so does the accuracy.
    return (
        partial(job, folder, "ldaspec_components", data, step),
        [partial(job, folder, "sklearn_components", data, step)],
        0.15,
    )


def start_up(folder, *arguments):
    own = small_folder(folder, "small")
    return (
        partial(whole_process, own, LDASPEC, *arguments),
        [partial(whole_process, own, sys.executable, "-c", "import pandas")],
        None,
    )


# Name, target ratio, whether three rounds are all that the peer's pace allows, and the sides.
RACES = [
    ("Small spec → HTML, against R Markdown", 3, False, partial(small_report, suffix="html")),
    ("Small spec → PDF, against R Markdown", 2, False, partial(small_report, suffix="pdf")),
    ("20 specs → 20 PDFs, against R Markdown", 3, True, twenty_reports),
    ("A `split` into 20 PDFs, against R Markdown", 3, True, split_into_twenty),
    ("1M × 50 DataFrame, 5 groups, against scikit-learn", 2, False, partial(frame_against_sklearn, groups=5)),
    ("1M × 50 DataFrame, 2 groups, against scikit-learn", 2, False, partial(frame_against_sklearn, groups=2)),
    ("1M × 50 DataFrame, 5 groups, against MASS", 50, True, frame_against_mass),
    ("10 × 10-fold on 100,000 × 50, against scikit-learn", 20, False, repeated_folds),
    ("1M × 50 CSV → JSON, against pandas and scikit-learn", 3, False, large_csv),
    ("1M × 50 CSV, with bare library calls in place of ldaspec", 3, False, csv_floor),
    ("`select subsets`, 5 of 35 in 10 folds, against NumPy", 5, False, best_subsets),
    ("`bootstrap 2000` of 150 × 4, against boot and MASS", 5, False, partial(bootstrap, rows=150, predictors=4)),
    ("`bootstrap 2000` of 1,000 × 12, against boot and MASS", 5, False, partial(bootstrap, rows=1000, predictors=12)),
    ("`bootstrap 2000` of 5,000 × 20, against boot and MASS", 5, True, partial(bootstrap, rows=5000, predictors=20)),
    *(
        (
            f"`predict`, 1M × {predictors} CSV → CSV, {groups} groups, against Polars and scikit-learn",
            2,
            False,
            partial(scoring, predictors=predictors, groups=groups),
        )
        for predictors, groups in ((10, 3), (50, 5))
    ),
    *(
        (
            f"`{step}` in 10 folds, {rows} × {predictors:,}, against scikit-learn",
            10 if "auto" in step else 2,
            "auto" in step,
            partial(components, step=step, rows=rows, predictors=predictors),
        )
        for step, rows, predictors in (
            ("pca(20)", 200, 5000),
            ("pca(20)", 400, 2000),
            ("pca(auto)", 200, 2000),
            ("pls(auto)", 200, 2000),
        )
    ),
    ("`check`, against importing pandas", 1, False, lambda folder: start_up(folder, "check", "small.lda")),
    ("`fmt`, against importing pandas", 1, False, lambda folder: start_up(folder, "fmt", "small.lda")),
    ("`--help`, against importing pandas", 1, False, lambda folder: start_up(folder, "--help")),
]
# Jobs with a target for memory, and no peer.
UNOPPOSED = [
    ("1M × 50 Parquet → PDF", (1_000_000, 50, 5), ".parquet", ""),
    ("10M × 50 Parquet → PDF", (10_000_000, 50, 5), ".parquet", ""),
    ("200 × 5,000 CSV → PDF, with `pca(10)`", (200, 5000, 3), ".csv", "transform pca(10)"),
    ("200 × 5,000 CSV → PDF, with `pls(auto)`", (200, 5000, 3), ".csv", "transform pls(auto)"),
    ("200 × 5,000 CSV → PDF, with `shrinkage = auto`", (200, 5000, 3), ".csv", "method lda(shrinkage = auto)"),
]


def case_reports(folder, suffix):
    data, cases = generated(folder, 700, 9, 3, ".csv"), generated(folder, 200, 9, 3, ".csv", seed=2)
    (folder / "cases.lda").write_text(
        f'data "{data}"\ngroup group\npredict "{cases}"\nreport "cases/{{id}}.{suffix}", template = case\n'
    )
    return whole_process(folder, LDASPEC, "run", "cases.lda")


def race(ours, peers, tolerance, rounds, slow_peer):
    """The median run of our side, and of the fastest way to run the peer."""
    runs = [[] for _ in range(1 + len(peers))]
    for index in range(rounds):
        for side, found in zip([ours, *peers], runs, strict=True):
            if side is ours or not slow_peer or index < 3:
                found.append(side())
    mine, *theirs = (replace(found[0], seconds=median(one.seconds for one in found)) for found in runs)
    if tolerance is not None and any(abs(mine.answer - peer.answer) > tolerance for peer in theirs):
        raise AssertionError(f"the answers differ: {mine} and {theirs}")
    return mine, min(theirs, key=lambda peer: peer.seconds)


def run(folder, options):
    print(
        "| Job | ldaspec | Peer | Ratio | Target | Peak MiB, ldaspec | Peak MiB, peer |\n|---|--:|--:|--:|--:|--:|--:|"
    )
    for name, target, slow_peer, sides in RACES:
        if options.only not in name:
            continue
        if re.search("R Markdown|MASS", name) and not shutil.which("Rscript"):
            print(f"| {name} | | no Rscript | | {target}× | | |")
            continue
        mine, peer = race(*sides(folder), options.rounds, slow_peer)
        figures = f"{mine.seconds:.2f} s | {peer.seconds:.2f} s | {peer.seconds / mine.seconds:.1f}× | {target}×"
        print(f"| {name} | {figures} | {mine.mebibytes:,.0f} | {peer.mebibytes:,.0f} |", flush=True)
    for name, shape, suffix, statement in UNOPPOSED:
        if options.only in name:
            data = generated(folder, *shape, suffix)
            (folder / "alone.lda").write_text(f'data "{data}"\ngroup group\n{statement}\nreport "alone.pdf"\n')
            mine = whole_process(folder, LDASPEC, "run", "alone.lda")
            print(f"| {name} | {mine.seconds:.2f} s | | | under 1,024 MiB | {mine.mebibytes:,.0f} | |", flush=True)
    for suffix in ("html", "pdf"):
        if options.only in (name := f"200 case reports from one fit → {suffix.upper()}"):
            mine = case_reports(folder, suffix)
            print(f"| {name} | {mine.seconds:.2f} s | | | under 1,024 MiB | {mine.mebibytes:,.0f} | |", flush=True)
