"""The two sides of each race: a function gives ldaspec's run, the peer's runs, and how far their answers may differ."""

import json
import re
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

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


def small_folder(folder, name, engine="weasyprint"):
    own = folder / name
    own.mkdir(exist_ok=True, parents=True)
    shutil.copy(HERE.parent / "specs/data/skulls.csv", own)
    shutil.copy(HERE / "report.Rmd", own)
    (own / "small.lda").write_text(SMALL_SPEC + f'report "small.pdf", engine = {engine}\n')
    return own


def r_markdown(folder, suffix):
    return whole_process(folder, "Rscript", "-e", f'rmarkdown::render("report.Rmd", "{suffix}_document", quiet = TRUE)')


def with_eigenvalue(run, report):
    return lambda: replace(run(), answer=first_eigenvalue(report))


def small_report(folder, suffix, engine="weasyprint"):
    own = small_folder(folder, "small")
    (own / "small.lda").write_text(SMALL_SPEC + f'report "small.{suffix}"' + f", engine = {engine}" * (suffix == "pdf"))
    ours = partial(whole_process, own, LDASPEC, "run", "small.lda")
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


def twenty_reports(folder, engine="weasyprint"):
    folders = [small_folder(folder, f"twenty/{index}", engine) for index in range(20)]

    def theirs():
        start = time.perf_counter()
        with ThreadPoolExecutor(2) as pool:
            peak = max(one.mebibytes for one in pool.map(partial(r_markdown, suffix="pdf"), folders))
        return Measured(time.perf_counter() - start, peak)

    ours = partial(whole_process, folder, LDASPEC, "run", *(own / "small.lda" for own in folders))
    return with_eigenvalue(ours, folders[-1] / "small.pdf"), [with_eigenvalue(theirs, folders[-1] / "report.pdf")], 0


def analysis(folder, data, statements, result):
    """Through the API on a DataFrame for a Parquet file, and otherwise as the whole command."""
    if data.endswith(".parquet"):
        return partial(job, folder, "ldaspec_frame", data, f"group group\n{statements}", result)
    (folder / "race.lda").write_text(f'data "{data}"\ngroup group\n{statements}\nreport "race.json"\n')

    def ours():
        measured = whole_process(folder, LDASPEC, "run", "race.lda")
        return replace(measured, answer=json.loads((folder / "race.json").read_bytes())["values"][result])

    return ours


def default_analysis(folder, shape, suffix):
    if suffix != ".xlsx":
        data = generated(folder, *shape, suffix)
    elif not (folder / (data := "{}x{}x{}.xlsx".format(*shape))).exists():
        job(folder, "convert", generated(folder, *shape, ".parquet"), data, "plain")
    peers = [partial(job, folder, name, data) for name in ["sklearn_lda"] + ["polars_lda"] * (suffix == ".csv")]
    # scikit-learn weights the groups' covariances by the priors, which moves a few cases.
    return analysis(folder, data, "", "lda.training.accuracy"), peers, 1e-3


def against_mass(folder, shape):
    ours = analysis(folder, generated(folder, *shape, ".parquet"), "", "lda.cv.accuracy")
    # MASS breaks near ties at random.
    return ours, [partial(whole_process, folder, "Rscript", HERE / "mass.R", generated(folder, *shape, ".csv"))], 2e-5


def ten_folds(folder, shape, suffix, name, estimator=None):
    """The peer has the `estimator` of the same name, unless another is given."""
    data, transform = generated(folder, *shape, suffix), name.startswith(("pca", "pls"))
    statements = f"{'transform' if transform else 'method'} {name}\ncv kfold(10)"
    ours = analysis(folder, data, statements, f"{'lda' if transform else name.partition('(')[0]}.cv.accuracy")
    # A new process has its workers to start, and kNN has threads of its own, so one process can be the quicker.
    processes = (2,) if (transform and "auto" in name) or (suffix == ".parquet" and name != "knn") else (1, 2)
    peers = [partial(job, folder, "sklearn_folds", data, estimator or name, count) for count in processes]
    # The folds differ, and so by chance does the accuracy.
    return ours, peers, 2 / shape[0] ** 0.5


def repeated_folds(folder, shape, suffix):
    data = generated(folder, *shape, suffix)
    ours = analysis(folder, data, "cv kfold(10, repeats = 10)", "lda.cv.accuracy")
    return ours, [partial(job, folder, "sklearn_repeats", data, 2)], 1e-3


def permutations(folder, shape, suffix):
    data = generated(folder, *shape, suffix)
    ours = analysis(folder, data, "cv kfold(10), permutations = 499", "lda.cv.permutation_p")
    return ours, [partial(job, folder, "sklearn_permutations", data, 499)], 1e-9


def mantel(folder, shape):
    data, square = generated(folder, *shape, ".csv"), f"square-{shape[0]}.csv"
    job(folder, "square_of_distances", data, square)
    statements = f'standardize no\ndistances euclidean, between = rows\nmantel euclidean, "{square}"'
    peer = partial(whole_process, folder, "Rscript", HERE / "mantel.R", data, square)
    return analysis(folder, data, statements, "mantel.r"), [peer], 1e-8


def saved_rules(folder, shape):
    training = generated(folder, 20_000, *shape[1:], ".csv")
    (folder / "fit.lda").write_text(f'data "{training}"\ngroup group\nsave "rule.json"\nreport "fit.json"\n')
    whole_process(folder, LDASPEC, "run", "fit.lda")
    job(folder, "sklearn_fit", training, "rule.pickle")


def predictions(folder, shape, suffix):
    saved_rules(folder, shape)
    data = generated(folder, *shape, suffix)
    ours = partial(job, folder, "ldaspec_predictions", "rule.json", data)
    return ours, [partial(job, folder, "sklearn_predictions", "rule.pickle", data)], 1e-4


def scoring(folder, shape):
    """Both sides load a rule that was fitted beforehand. The files of the last round are removed off the clock."""
    saved_rules(folder, shape)
    data = generated(folder, *shape, ".csv")

    def side(run):
        measured, answer = run(), job(folder, "mean_of", "scored.csv", "posterior_g1").answer
        (folder / "scored.csv").unlink()
        return replace(measured, answer=answer)

    ours = partial(whole_process, folder, LDASPEC, "predict", "rule.json", data, "-o", "scored.csv")
    theirs = partial(job, folder, "polars_predict", "rule.pickle", data, "scored.csv")
    return partial(side, ours), [partial(side, theirs)], 1e-4


def best_subsets(folder, shape):
    data = generated(folder, *shape, ".parquet")
    return partial(job, folder, "ldaspec_subsets", data), [partial(job, folder, "numpy_subsets", data)], 1e-9


def bootstrap(folder, shape):
    """The answer is the width of the first structure coefficient's interval, which differs a little by chance."""
    data = generated(folder, *shape, ".csv")
    (folder / "bootstrap.lda").write_text(f'data "{data}"\ngroup group\nbootstrap 2000\nreport "bootstrap.json"\n')

    def ours():
        measured = whole_process(folder, LDASPEC, "run", "bootstrap.lda")
        tables = json.loads((folder / "bootstrap.json").read_bytes())["tables"]
        low, high = (tables[f"canonical.structure_{end}"]["values"][0][0] for end in ("low", "high"))
        return replace(measured, answer=high - low)

    return ours, [partial(whole_process, folder, "Rscript", HERE / "boot.R", data)], 0.05


def start_up(folder, *arguments):
    own = small_folder(folder, "small")
    return (
        partial(whole_process, own, LDASPEC, *arguments),
        [partial(whole_process, own, sys.executable, "-c", "import pandas")],
        None,
    )
