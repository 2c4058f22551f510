"""What stops a study before it starts: sizes past the limits, and columns that nothing could be made of."""

from collections.abc import Sequence

import numpy as np

from ldaspec import limits
from ldaspec.data.dataset import Dataset
from ldaspec.errors import Undefined, mistake
from ldaspec.fitting.prepare.candidates import Candidates
from ldaspec.fitting.prepare.transforms import RowTransform
from ldaspec.fitting.view import View
from ldaspec.language.spec import Spec
from ldaspec.language.statements.crossvalidation import Scheme
from ldaspec.language.statements.preparation import Select
from ldaspec.methods.registry import METHODS
from ldaspec.stats.selection.subsets import subsets_tried
from ldaspec.syntax.spelling import format_name
from ldaspec.wording import counted, listed, quoted


def refuse_too_large(spec: Spec, dataset: Dataset, remote: bool) -> None:
    """Before any memory is taken."""
    columns, cases = len(dataset.layout.columns), float(dataset.group_cases.sum())
    if np.minimum(dataset.group_rows, columns).sum() * columns > limits.MOMENT_CELLS:
        size = f"{counted(columns, 'predictor')} in {counted(len(dataset.group_rows), 'group')}"
        raise Undefined(
            f"the covariances of {size} are past the limit of {limits.MOMENT_CELLS:,} numbers",
            "list fewer `predictors`",
        )
    for method in spec.methods:
        if method.most_rows:
            seen = spec.components or len(dataset.method_predictors.get(method.name, dataset.predictors))
            what = method.kind if method.is_learner else "mcd"
            _refuse_too_many_rows(what, method.most_rows, cases, seen, remote, "method")
        if remote and spec.missing == "available" and not method.gaussian:
            reason = f"`missing available` refits `{method.name}` as it goes, which it can't do on a cluster"
            raise Undefined(reason, "run without a scheduler, or write `missing drop`", "missing")
    for scheme in spec.schemes:
        _refuse_large_scheme(spec, scheme, dataset)
    if spec.bootstrap:
        _refuse_large_bootstrap(spec.bootstrap, spec.components or len(dataset.predictors), dataset)
    if spec.select:
        _refuse_large_selection(spec, spec.select, dataset)
    if spec.outliers.estimator == "mcd" and spec.outliers.rule != "none":
        _refuse_too_many_rows("mcd", limits.HELD_ROWS, cases, spec.components or columns, remote, "outliers")


def _refuse_too_many_rows(what: str, most: int, cases: float, columns: int, remote: bool, keyword: str) -> None:
    most = min(most, limits.HELD_CELLS // max(columns, 1))
    streaming = quoted((kind for kind, method in METHODS.items() if not method.is_learner), "or")
    instead = streaming if what in METHODS else "`estimator = classical`"
    if remote:
        reason = f"`{what}` needs all the rows on one machine, so it can't run on a cluster"
        raise Undefined(reason, f"run without a scheduler, or use {instead}", keyword)
    if cases > most:
        reason = f"`{what}` holds every row in memory, and {cases:,.0f} cases are past its limit of {most:,}"
        raise Undefined(reason, f"keep fewer rows with `where`, or use {instead}", keyword)


def _refuse_large_bootstrap(samples: int, predictors: int, dataset: Dataset) -> None:
    if (cases := int(dataset.group_units.sum())) > limits.PERMUTED_CASES:
        reason = f"`bootstrap` is limited to {limits.PERMUTED_CASES:,} cases, and there are {cases:,}"
        raise Undefined(reason, "remove it: with so many cases the intervals have next to no width", "bootstrap")
    predictors = min(predictors, dataset.rows.used)  # with more, there are no intervals
    coefficients = predictors * min(predictors, len(dataset.group_cases) - 1)
    if samples * coefficients > (most := limits.BOOTSTRAP_COEFFICIENTS):
        reason = f"{samples:,} samples of {coefficients:,} coefficients are past the limit of {most:,}"
        raise Undefined(reason, f"write `bootstrap {most // coefficients}`", "bootstrap")


def _refits(spec: Spec, scheme: Scheme, dataset: Dataset) -> int:
    if scheme.kind == "loo":
        return 0 if spec.has_closed_form(scheme) else dataset.subjects or dataset.rows.used
    units = dataset.subjects or int(dataset.group_units.sum())
    return scheme.repeats * (min(scheme.folds, units) if scheme.kind == "kfold" else 1)


def _refuse_large_selection(spec: Spec, select: Select, dataset: Dataset) -> None:
    def terms(columns: Sequence[int]) -> int:
        return len({dataset.layout.columns[column].source for column in columns})

    kept = terms(dataset.kept_predictors)
    if select.most and select.most < kept:
        raise Undefined(
            f"`keep` has {kept} predictors, but `most` is {select.most}", f"write `most = {kept}`", "select"
        )
    if select.direction != "subsets":
        return
    widest = max((dataset.predictors, *dataset.method_predictors.values()), key=len)
    if (columns := spec.components or len(widest)) > limits.SUBSET_COLUMNS:
        reason = f"`select subsets` chooses among up to {limits.SUBSET_COLUMNS:,} predictors, and there are {columns:,}"
        raise Undefined(reason, "write `select forward, most = 5`", "select")
    free, most = spec.components or terms(widest) - kept, select.largest_subset(kept)
    fits = max([1, *(_refits(spec, scheme, dataset) * (1 + scheme.permutations) for scheme in spec.schemes)])
    limit = min(limits.SUBSETS, limits.SUBSETS_IN_A_SCHEME // fits)
    for size in range(kept + 1, min(most, kept + free) + 1):
        if subsets_tried(free, size - kept) > limit:
            each = f" for each of {fits:,} fits" if limit < limits.SUBSETS else ""
            reason = f"{free + kept:,} predictors have too many subsets of up to {most}: the limit is {limit:,}{each}"
            ways = [f"`most = {size - 1}`"] * (size > 1) + ["`cv kfold(10)`"] * bool(each) + ["`select stepwise`"]
            raise Undefined(reason, f"write {listed(ways, 'or')}", "select")


def _refuse_large_scheme(spec: Spec, scheme: Scheme, dataset: Dataset) -> None:
    cases, random = int(dataset.group_units.sum()), scheme.deals_at_random
    if (refits := _refits(spec, scheme, dataset)) > limits.FOLDS:
        reason = f"this validation would refit the rule {refits:,} times, past the limit of {limits.FOLDS:,}"
        raise mistake(reason, scheme.span, help="write `cv kfold(10)`")
    if random and not dataset.subjects and cases > limits.DEALT_COPIES:
        reason = f"random folds can't deal out {cases:,} cases; the limit is {limits.DEALT_COPIES:,}"
        raise mistake(reason, scheme.span, help="write `cv by(COLUMN)` or `cv none`")
    # Each copy of a weighted row gets its own label, so it is written out with all its predictors.
    most = limits.PERMUTED_CASES // (len(dataset.layout.columns) if spec.weights else 1)
    if scheme.permutations and cases > most:
        reason = f"a permutation test of these data is limited to {most:,} cases, and there are {cases:,}"
        raise mistake(reason, scheme.span, help="remove `permutations`: with so many cases the interval says as much")


def refuse_constants_only(candidates: Candidates) -> None:
    if not len(candidates.features):
        verb = "has" if len(candidates.constant) == 1 else "each have"
        reason = f"no predictor varies: {quoted(candidates.constant, most=8)} {verb} one value"
        raise Undefined(reason, "check `predictors` and `where`")


def refuse_predictors_outside_the_mix(spec: Spec, dataset: Dataset, transform: RowTransform) -> None:
    if not transform.mixes_columns:
        return
    if outside := [transform.names[column] for column in np.setdiff1d(transform.numeric, dataset.predictors)]:
        kind = next(step.kind for step in transform.steps if step.mixes_columns)
        reason = f"`{kind}` works across the spec's `predictors`, but a method also has {quoted(outside, most=8)}"
        raise Undefined(reason, "list every method's numeric predictors in `predictors`", "transform")


def refuse_extreme_scales(view: View) -> None:
    summary = view.summary
    with np.errstate(all="ignore"):
        ends = [end(piece, axis=0, initial=0) for piece in summary.within_pieces for end in (np.min, np.max)]
        size = np.abs(np.vstack([summary.means + summary.origin, *ends])).max(axis=0)
    extreme = ~(size < limits.LARGEST_VALUE) | ((size > 0) & (size < 1 / limits.LARGEST_VALUE))
    if extreme.any():
        column = int(extreme.argmax())
        name, small = view.setup.columns.names[column], size[column] < 1
        raise Undefined(
            f"the values of `{name}` are too {'small' if small else 'large'} to compute with: "
            f"their size has to be between {1 / limits.LARGEST_VALUE:g} and {limits.LARGEST_VALUE:g}",
            f"make a code missing with `blank`; or change the units, as in "
            f"`derive rescaled = {format_name(name)} {'*' if small else '/'} 1e100`, and make that the predictor",
        )
