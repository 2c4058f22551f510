"""Each claim that a report makes, with a way to count how often it is false, or how often it is rightly made.

`python tests/claims/claims.py` measures them all, and prints the table of `docs/claims.md`.
"""
# ruff: noqa: E501

import tempfile
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from populations import SHAPES, Population

import ldaspec


@cache
def spec(text):
    return ldaspec.parse(f"group group\ndistances none\n{text}")


def fitted(text, population, rng):
    return ldaspec.run(spec(text), population.sample(rng), threads=1)


def says(result, text, population, rng):
    results = fitted(text, population, rng)
    assert "verdict.accuracy" in results
    return result in results and bool(results[result])


def has_warning(results, code):
    return any(notice.code == code and notice.level == "warning" for notice in results.notices)


def warns_of_outliers(text, population, rng):
    return has_warning(fitted(text, population, rng), "outliers_flagged")


def interval_misses(text, population, rng):
    results, sizes = fitted(text, population, rng), (2000,) * len(population.sizes)
    new = population.strangers(rng, sizes)
    right = (results.predict(new).predicted.to_numpy() == new.group.to_numpy()).reshape(len(sizes), -1).mean(axis=1)
    shares = results["groups"].prior if "priors" in text else population.sizes
    return not results["verdict.accuracy_low"] <= np.average(right, weights=shares) <= results["verdict.accuracy_high"]


def differ_but_for_size(text, population, rng):
    """Every predictor grows with `x1`, in which alone the groups differ."""
    data = population.sample(rng)
    data.iloc[:, 1 : population.columns] += data[["x1"]].to_numpy()
    return ldaspec.run(spec("transform adjust(x1)\ncv none"), data, threads=1)["verdict.groups_differ"]


def auc(text, population, rng):
    return fitted(text, population, rng)["lda.cv.auc"]


def auc_interval_misses(text, population, rng):
    results, new = fitted(text, population, rng), population.strangers(rng, (2000, 2000))
    ranks = results.predict(new).posterior_b.rank().to_numpy()
    return not results["lda.cv.auc_low"] <= (ranks[2000:].mean() - 1000.5) / 2000 <= results["lda.cv.auc_high"]


def share_is_missed(text, population, rng):
    """The first group is a tenth of the population that the batch is drawn from."""
    others = len(population.sizes) - 1
    batch = population.sample(rng, tuple(rng.multinomial(400, [0.1, *[0.9 / others] * others])))
    mixed = spec(f'{text}\npredict "batch.csv", mixture = yes')
    shares = ldaspec.run(mixed, population.sample(rng), predict=batch, threads=1)["mixture"].loc["a"]
    return not shares.low <= 0.1 <= shares.high


def flagged(text, population, rng):
    return fitted(text, population, rng)["outliers.count"] / sum(population.sizes)


def planted_is_flagged(text, population, rng):
    data = population.sample(rng)
    data.loc[0, f"x{population.columns}"] = 9
    return ldaspec.run(spec(text), data, threads=1).cases.outlier[0] == "yes"


def atypical(moved, text, population, rng):
    """Of new members of the last group, once their last column has moved so far."""
    new = population.strangers(rng, (0,) * (len(population.sizes) - 1) + (300,))
    new[f"x{population.columns}"] += moved
    return (fitted(text, population, rng).predict(new).status == "atypical").mean()


def batch_warns(code, sizes, moved, text, population, rng):
    batch = population.strangers(rng, sizes)
    with tempfile.TemporaryDirectory() as folder:
        batch.assign(x1=batch.x1 + moved).drop(columns="group").to_csv(Path(folder, "batch.csv"), index=False)
        with_batch = ldaspec.parse(f'group group\ndistances none\npredict "batch.csv"\n{text}', folder=folder)
        return has_warning(ldaspec.run(with_batch, population.sample(rng), threads=1), code)


def confident(least, text, population, rng):
    """How many new cases are wrong at this confidence or more, and how many reach it."""
    new = population.strangers(rng, (300,) * len(population.sizes))
    cases = fitted(text, population, rng).predict(new)
    sure = ((cases.confidence >= least) & (cases.status != "atypical")).to_numpy()
    return (sure & (cases.predicted.to_numpy() != new.group.to_numpy())).sum(), sure.sum()


@dataclass(frozen=True)
class Claim:
    """An event, whose rate should be `at_most` or `at_least` so much. The tests make `quick` runs, if it is met."""

    event: str
    measure: Callable
    population: Population
    text: str = ""
    at_most: float | None = None
    at_least: float | None = None
    runs: int = 500
    quick: int = 40
    # It is stated for normal groups only.
    needs_normality: bool = False

    def figures(self, shape, runs):
        """For each run, the part and the whole of the rate."""
        rng, population = np.random.default_rng(zlib.crc32(self.event.encode())), replace(self.population, shape=shape)
        outcomes = (self.measure(self.text, population, rng) for _ in range(runs))
        return np.array([one if isinstance(one, tuple) else (one, 1) for one in outcomes], dtype=float)


P = Population
DIFFER, BEATS = partial(says, "verdict.groups_differ"), partial(says, "verdict.beats_chance")
WINNER, SPREAD = partial(says, "verdict.winner"), partial(says, "verdict.unequal_spread")
SITES, SUBJECTS = P((80, 80), 3, units=8), P((45, 45), 3, units=15, nested=True)
UNEQUAL, WIDE, COMPONENTS = P((70, 25), 4, 4, spread=2), P((18, 18), 80, 3, 4), P((24, 24), 16, 3, 4)
RIVALS = "method lda(predictors = [x1]), lda(predictors = [x2], name = rival)"
MCD = "outliers exact(0.999), estimator = mcd\ncv none"
SHRUNK = "method lda(shrinkage = auto)"
SAMPLING = "weights w, kind = sampling"
SURVEY, LOPSIDED = P((100, 100), 4, weighting=(0.8, 0.8)), P((60, 240), 4, weighting=(1.1, 0.2))
NORMAL = {"needs_normality": True}

# fmt: off
CLAIMS = [
    Claim("“The groups differ”, on noise with 15 predictors and 18 rows", DIFFER, P((9, 9), 15), at_most=0.05),
    Claim("The same, with unequal spreads", DIFFER, P((70, 15), 4, spread=2.5), at_most=0.05),
    Claim("The same, where the wider group has 6 rows for 8 predictors", DIFFER, P((50, 30, 6), 8, spread=2), at_most=0.05),
    Claim("The same, of groups 1.2 SDs apart", DIFFER, P((30, 30), 4, 1.2), at_least=0.8, runs=150, quick=15),
    Claim("“Beats chance”, on noise", BEATS, P((40, 40), 4), at_most=0.05),
    Claim("The same, after `select stepwise`", BEATS, P((25, 25), 10), "select stepwise", 0.05, runs=300, quick=10),
    Claim("The same, with `subject`", BEATS, SUBJECTS, "subject unit", 0.05, runs=300, quick=20),
    Claim("The same, under `cv by` eight sites", BEATS, SITES, "cv by(unit)", 0.05, runs=300, quick=20),
    Claim("The same, for a rare group 2 SDs away", BEATS, P((20, 580), 3, 2), "priors proportional", at_least=0.8, runs=150, quick=15),
    Claim("The 95% interval misses the true accuracy, on noise", interval_misses, P((40, 40), 4), at_most=0.05, quick=20),
    Claim("The same, for a weak rule", interval_misses, P((25, 25), 4, 1), at_most=0.05),
    Claim("The same, for a good rule", interval_misses, P((60, 40, 30), 4, 3), at_most=0.05, quick=20),
    Claim("The same, at typed priors", interval_misses, P((40, 40), 3, 1.5), "priors a = 0.85, b = 0.15", 0.05, runs=300, quick=10),
    Claim("The same, with `subject`", interval_misses, replace(SUBJECTS, gap=2), "subject unit", 0.05, runs=300, quick=15),
    Claim("The same, at a new site", interval_misses, replace(SITES, gap=2), "cv by(unit)", 0.05, runs=300, quick=15),
    Claim("With sampling weights that vary most in the smaller group: “the groups differ”, on noise", DIFFER, LOPSIDED, SAMPLING, 0.05, runs=300, quick=20),
    Claim("With those weights, “beats chance”, on noise", BEATS, LOPSIDED, SAMPLING, 0.05, runs=300, quick=20),
    Claim("With those weights, “unequal spreads”, of equal ones", SPREAD, LOPSIDED, SAMPLING, 0.05, runs=300, quick=10),
    Claim("With those weights, “not normal”", partial(says, "verdict.non_normal"), LOPSIDED, SAMPLING, 0.05, runs=300, quick=15, **NORMAL),
    Claim("With those weights, the interval misses", interval_misses, replace(LOPSIDED, gap=1.5), SAMPLING, 0.05, runs=300, quick=10),
    Claim("With sampling weights, “beats chance”, of groups 1.2 SDs apart", BEATS, replace(SURVEY, gap=1.2), SAMPLING, at_least=0.8, runs=150, quick=5),
    Claim("After `adjust`, “the groups differ”, where they differ in size alone", differ_but_for_size, P((30, 30, 30), 4, 2), at_most=0.05, runs=300, quick=20),
    Claim("The same, with unequal spreads too", differ_but_for_size, P((70, 15), 4, 2, spread=2), at_most=0.05, runs=300, quick=15),
    Claim("“Beats chance”, on noise after `adjust`", BEATS, P((40, 40), 5), "transform adjust(x1)", 0.05, runs=300, quick=10),
    Claim("The same, after `select subsets`", BEATS, P((20, 20), 10), "select subsets, most = 3", 0.05, runs=300, quick=5),
    Claim("Mean AUC on noise, at 16 rows", auc, P((8, 8), 2), at_most=0.5, at_least=0.5, runs=1000, quick=60),
    Claim("The same, under `kfold(4)`", auc, P((8, 8), 2), "cv kfold(4)", 0.5, 0.5, runs=1000, quick=20),
    Claim("The AUC’s 95% interval misses the rule’s true AUC, on noise", auc_interval_misses, P((40, 40), 4), at_most=0.05, runs=300, quick=10),
    Claim("The same, for a fair rule", auc_interval_misses, P((150, 50), 4, 1.2), at_most=0.05, runs=300, quick=10),
    Claim("The same, for a good rule on 50 rows", auc_interval_misses, P((25, 25), 3, 2.8), at_most=0.05, runs=300, quick=10),
    Claim("The same, with `subject`", auc_interval_misses, replace(SUBJECTS, gap=2), "subject unit", 0.05, runs=300, quick=0),
    Claim("A winner among two equally good methods", WINNER, P((40, 40), 2, 1.2, 2), RIVALS, 0.05),
    Claim("A winner where `qda` is far better", WINNER, P((60, 60), 4, spread=3), "method lda, qda", at_least=0.8, runs=150, quick=10),
    Claim("“Unequal spreads”, of equal ones", SPREAD, P((25, 25), 10, 2), at_most=0.05),
    Claim("The same, where one SD is twice the other", SPREAD, UNEQUAL, at_least=0.8, runs=150, quick=10),
    Claim("“Not normal”", partial(says, "verdict.non_normal"), P((40, 40, 40), 6, 2), at_most=0.05, runs=300, **NORMAL),
    Claim("A warning of outliers, with unequal spreads", warns_of_outliers, UNEQUAL, at_most=0.05, runs=300, quick=20),
    Claim("A row is flagged as an outlier", flagged, UNEQUAL, at_most=0.001, runs=300, quick=20, **NORMAL),
    Claim("The same, by the MCD", flagged, P((30, 30), 8, 3), MCD, 0.001, runs=300, quick=15, **NORMAL),
    Claim("A row 9 SDs out in the tighter group is flagged", planted_is_flagged, P((60, 60), 4, 4, spread=3), at_least=0.9, runs=150, quick=10),
    Claim("A new member of the wider group is atypical", partial(atypical, 0), UNEQUAL, at_most=0.001, runs=150, quick=15, **NORMAL),
    Claim("A new member is atypical after `pca(4)`", partial(atypical, 0), COMPONENTS, "transform pca(4)", 0.001, runs=100, quick=5, **NORMAL),
    Claim("The same, in wide data", partial(atypical, 0), WIDE, SHRUNK, 0.001, runs=100, quick=5, **NORMAL),
    Claim("The same, after `select forward` in wide data", partial(atypical, 0), WIDE, "select forward", 0.001, runs=100, quick=5, **NORMAL),
    Claim("A case 12 SDs off the components is atypical", partial(atypical, 12), COMPONENTS, "transform pca(4)\ncv none", at_least=0.9, runs=100, quick=5, **NORMAL),
    Claim("A case 25 SDs out in wide data is atypical", partial(atypical, 25), WIDE, "method knn\ncv none", at_least=0.9, runs=100, quick=3, **NORMAL),
    Claim("A warning of atypical cases, for 600 members", partial(batch_warns, "atypical", (300, 300), 0), P((150, 150), 4, 3), at_most=0.05, runs=300, quick=10),
    Claim("A warning of drift, for members of a small group", partial(batch_warns, "drift", (0, 0, 80), 0), P((80, 80, 8), 6, 4), at_most=0.05, runs=300, quick=15),
    Claim("The same, for members after `pca(4)` in wide data", partial(batch_warns, "drift", (30, 30), 0), P((18, 18), 200, 6, 4), "transform pca(4)\ncv none", 0.05, runs=100, quick=5),
    Claim("The same, for another mix of overlapping groups", partial(batch_warns, "drift", (60, 540), 0), P((200, 200), 3, 1.5), at_most=0.05, runs=150, quick=5),
    Claim("The same, for a shift of 0.8 SD towards a rare group", partial(batch_warns, "drift", (760, 40), 0.8), P((950, 50), 3, 2), at_least=0.8, runs=150, quick=5),
    Claim("The 95% interval misses a group’s share of a batch", share_is_missed, P((60, 60), 3, 2), at_most=0.05, runs=300, quick=15),
    Claim("The same, with three groups and 12 predictors for 90 rows", share_is_missed, P((30, 30, 30), 12, 2.5), at_most=0.05, runs=300, quick=10),
    Claim("The same, for `knn`", share_is_missed, P((60, 60), 3, 2), "method knn", 0.05, runs=100, quick=0),
    Claim("The same, by theory, as under `use`", share_is_missed, P((30, 30), 8, 2), "cv none", 0.05, runs=300, quick=10, **NORMAL),
    Claim("A case with a confidence of 0.95 or more is wrong: `lda`", partial(confident, 0.95), P((20, 20), 12, 2.5), at_most=0.05, runs=300, quick=20),
    Claim("The same, `qda`", partial(confident, 0.95), P((60, 60), 8, 2.5), "method qda", 0.05, runs=150, quick=10),
    Claim("The same, `qda` with 20 rows in a group for 8 predictors", partial(confident, 0.95), P((20, 20), 8, 2.5), "method qda", 0.05, runs=300, quick=0),
    Claim("The same, `knn`", partial(confident, 0.95), P((50, 50), 4, 2.5), "method knn", 0.05, runs=100, quick=3),
    Claim("The same, `logistic` on groups that are often separated", partial(confident, 0.95), P((15, 15), 4, 3.5), "method logistic", 0.05, runs=100, quick=3),
]
# fmt: on


def _cell(job):
    claim, shape = CLAIMS[job[0]], job[1]
    part, whole = claim.figures(shape, claim.runs).sum(axis=0)
    return f"{part / whole:.3f}" if claim.measure is auc else f"{part / whole:.{1 if part > 0.01 * whole else 2}%}"


def main():
    print(
        f"| Event | Should be | {' | '.join(shape.capitalize() for shape in SHAPES)} | Runs |\n|---|--:|--:|--:|--:|--:|"
    )
    with ProcessPoolExecutor() as pool:
        cells = pool.map(_cell, [(index, shape) for index in range(len(CLAIMS)) for shape in SHAPES])
        for claim in CLAIMS:
            aim = "0.5" if claim.measure is auc else f"≤ {100 * claim.at_most:g}%" if claim.at_most else "high"
            aim += " if normal" * (claim.needs_normality and bool(claim.at_most))
            print(f"| {claim.event} | {aim} | {' | '.join(next(cells) for _ in SHAPES)} | {claim.runs:,} |", flush=True)


if __name__ == "__main__":
    main()
