"""From the data file to the fitted rule."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from ldaspec.data.training import open_training
from ldaspec.engine.blocks import Block
from ldaspec.engine.rows import Advance, Rows
from ldaspec.engine.sources import Batch
from ldaspec.errors import Undefined
from ldaspec.fitting.fit import Fit
from ldaspec.fitting.frozen import Baseline, FrozenRule, with_stand_ins
from ldaspec.fitting.functions import Functions
from ldaspec.fitting.model import Model
from ldaspec.fitting.prepare.candidates import independent
from ldaspec.fitting.prepare.transforms import RowTransform
from ldaspec.fitting.setup import Setup
from ldaspec.fitting.stand_ins import StandIns
from ldaspec.fitting.view import View
from ldaspec.language.spec import Spec
from ldaspec.language.statements.distances import Outliers
from ldaspec.language.statements.preparation import Transform
from ldaspec.methods.method import Method
from ldaspec.rules.linear import LinearRule
from ldaspec.running import refusals
from ldaspec.running.stage import Passes, Run, Stage
from ldaspec.stats.moments import Accumulation
from ldaspec.wording import counted, listed, quoted

_SMALL_CELLS = 200_000
_ROWS_FOR_ORIGIN = 256
_RETEST = Passes(for_each=(("retest without the furthest row", 2),))
_SEARCH = Passes(for_each=(("tuning", 2), ("tuning on few rows or on subjects", 1)))


def stages(spec: Spec, predictors: Sequence[str]) -> Iterator[Stage]:
    source = spec.data.file.written if spec.data else "the table"
    surveys = 2 if spec.nondetects and spec.nondetects.codes else 1  # the first finds the smallest detected values
    yield Stage("Reading the data", f"Survey {source}: parse, count and cache its rows", _survey, Passes(surveys))
    named = f"{counted(len(predictors), 'predictor')} ({listed(predictors, most=8)})"
    after = [step.kind for step in spec.row_transforms]
    action = f"Take the moments of {named}" + (f", after {listed(after)}" if after else "")
    yield Stage("Taking moments", action, _take_moments, Passes(1))
    steps = [
        *(["adjust them for the covariates"] if spec.covariates else []),
        *([_projecting(spec.projection)] if spec.projection else []),
        *(["exclude the outliers"] if spec.outliers.excludes else []),
        *([f"select {spec.select.direction}"] if spec.select else []),
        "set aside constant and redundant columns",
    ]
    yield Stage(
        "Preparing the predictors",
        f"Prepare the predictors: {listed(steps)}",
        _prepare,
        preparation_passes(spec) + (_RETEST if spec.outliers.excludes and spec.group else Passes()),
    )
    if spec.group and spec.outliers.covariance == "auto" and not spec.outliers.excludes:
        action = "Test whether the spreads plainly differ"
        yield Stage("Comparing spreads", action, _compare_spreads, _RETEST)
    for method in spec.methods:
        tuning = f", tuning its {listed(method.open_options)} in inner folds" if method.open_options else ""
        action = f"Fit {method.spelt()}{tuning}" + (", holding every row in memory" if method.most_rows else "")
        action = action if method.fitted else f"Take {method.spelt()} as it stands"
        yield Stage(f"Fitting {method.name}", action, partial(_fit, method), method_passes(method))
    if spec.methods:
        yield Stage("Finding the functions", "Find the discriminant functions", _freeze)


def _projecting(step: Transform) -> str:
    noun = "principal component" if step.kind == "pca" else "PLS component"
    return (
        f"tune the number of {noun}s in inner folds"
        if step.components == "auto"
        else f"take {counted(step.components, noun)}"
    )


def method_passes(method: Method) -> Passes:
    if not method.open_options:
        return Passes.of_fit(method.passes)
    return Passes.of_fit(method.passes) + _SEARCH + Passes.of_fit(method.passes).times("inner fold")


def screen_passes(outliers: Outliers) -> Passes:
    robust = outliers.estimator == "mcd"
    by_group = robust and outliers.centre == "group" and outliers.covariance != "pooled"
    return Passes(robust + (outliers.rule == "adaptive"), (("group with its own matrix", 1),) * by_group)


def preparation_passes(spec: Spec) -> Passes:
    """Excluding outliers means finding them, and taking the moments again."""
    exclusion = screen_passes(spec.outliers) + Passes(1) if spec.outliers.excludes else Passes()
    return exclusion + _SEARCH if spec.tunes_components else exclusion


def _survey(run: Run, advance: Advance) -> None:
    run.results.spec = replace(run.spec, plots=run.roles.plots)
    run.dataset = run.dataset or open_training(
        run.spec, run.roles, run.executor, batch_rows=run.batch_rows, advance=advance
    )
    refusals.refuse_too_large(run.spec, run.dataset, run.executor.remote)
    run.files += run.dataset.files
    run.take_labels(run.dataset.layout)


def _take_moments(run: Run, advance: Advance) -> None:
    spec, dataset, shuffled = run.spec, run.training, run.spec.shuffles_rows

    def used_rows(transform: RowTransform) -> Rows:
        def used(batch: Batch) -> Block:
            block = transform.used_rows(batch)
            return block.with_positions() if shuffled else block

        return Rows.of(dataset.partitions, used, run.executor, dataset.rows.used * len(dataset.layout.columns))

    transform = RowTransform.of(spec.transforms, dataset.layout)
    refusals.refuse_predictors_outside_the_mix(spec, dataset, transform)
    transform = transform.centred_on(used_rows(transform).head(_ROWS_FOR_ORIGIN))
    rows, setup = used_rows(transform), Setup.of(spec, dataset, transform)
    if rows.cells <= _SMALL_CELLS or (spec.plain and not all(map(spec.has_closed_form, spec.schemes))):
        # Stacked folds sort each block for themselves, which is quickest while it stays in the processor's cache.
        rows = rows.held(joined=rows.cells <= _SMALL_CELLS)
    elif spec.projection:
        # Even under `cv none`, components need folds to learn what is typical, and those hold the rows.
        rows = rows.held()
    run.view = View.read(setup, rows, Accumulation(), advance)
    run.decision, run.fold_rows = setup.decision, run.view.rows
    refusals.refuse_extreme_scales(run.view)


def _prepare(run: Run, advance: Advance) -> None:
    run.fit = fit = Fit(run.view)
    setup = fit.view.setup
    if emptied := [label for label, count in zip(setup.groups, fit.view.summary.counts, strict=True) if not count]:
        raise Undefined(
            f"every row of {quoted(emptied)} is excluded as an outlier", "write `action = flag`", "outliers"
        )
    for method in setup.methods or (None,):
        refusals.refuse_constants_only(fit.prepared(method, advance).candidates)
    if setup.select and setup.methods[0].needs_full_rank:
        features = fit.prepared().candidates.features
        if (offered := features.summarize(fit.view.summary)).columns <= offered.df:
            independent(features, offered)  # selection would pass over a giveaway in silence


def _compare_spreads(run: Run, advance: Advance) -> None:
    run.fit.own_spread()


def _fit(method: Method, run: Run, advance: Advance) -> None:
    classifier = run.fit.classifier(method, advance=advance)
    if method.fitted:
        classifier.model.rule.expect_own_rows(advance)
        chosen = run.spec.select or run.spec.covariates or run.view.setup.fits_pls
        stand_ins = StandIns.of(run.fit.prepared(method).features, classifier.model.features, run.fit.view.summary)
        classifier = replace(classifier, textbook=method.plain and not chosen, stand_ins=stand_ins)
    run.classifiers += (classifier,)


def _freeze(run: Run, advance: Advance) -> None:
    spec, main, model = run.spec, run.fit.prepared(), run.classifiers[0].model
    run.canonical = main.linear_model
    if not run.canonical and model.rule.shrinkage:
        run.canonical = Model(
            main.features, LinearRule.of(main.features.summarize(main.view.summary), model.rule.shrinkage)
        )
    baseline = Baseline.of(model.features.summarize(main.view.summary))
    if main.view.setup.fits_pls or (spec.projection and len(main.candidates.measured) > main.view.summary.cases):
        baseline = replace(baseline, measured=Baseline.of(main.candidates.measured.summarize(main.view.summary)))
    run.rule = FrozenRule(
        with_stand_ins(run.training.layout, run.classifiers),
        main.view.setup.transform,
        run.classifiers,
        Functions.of(run.canonical, spec.canonical.flip if spec.canonical else ()) if run.canonical else None,
        baseline,
        spec.missing == "available",
        None if run.executor.remote else lru_cache(maxsize=256)(run.fit.restricted),
    )
