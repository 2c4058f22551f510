"""The scoring pass, and the results that follow from it and from the full fit."""

from collections.abc import Iterator
from dataclasses import replace

from ldaspec.analyses import descriptives, sampling, verdict
from ldaspec.analyses.assumptions import record_assumptions
from ldaspec.analyses.canonical import record_canonical
from ldaspec.analyses.cases.predictions import record_unlabelled
from ldaspec.analyses.classification import rules
from ldaspec.analyses.classification.equation import record_equations
from ldaspec.analyses.classification.performance import record_performance
from ldaspec.analyses.classification.regions import axes_of, planes_of
from ldaspec.analyses.classification.tuning import record_tuning
from ldaspec.analyses.collinearity import record_collinearity
from ldaspec.analyses.contributions import mean_spectra, record_contributions
from ldaspec.analyses.covariates import record_parallel, record_slopes
from ldaspec.analyses.distances import record_distances
from ldaspec.analyses.factorial import record_effects
from ldaspec.analyses.outliers.listing import record_outliers
from ldaspec.analyses.scoring import Scoring
from ldaspec.analyses.validity import record_validity
from ldaspec.engine.rows import Advance
from ldaspec.errors import Undefined
from ldaspec.language.spec import Spec
from ldaspec.results.notices import Level
from ldaspec.running.stage import Passes, Run, Stage
from ldaspec.running.stages import fragments
from ldaspec.running.stages.crossvalidating import summarizer
from ldaspec.running.stages.fitting import screen_passes
from ldaspec.wording import counted, listed


def stages(spec: Spec) -> Iterator[Stage]:
    screened = spec.outliers.rule != "none"
    if screened and not spec.outliers.excludes:
        yield Stage("Screening", "Find the cutoffs for outliers", _fit_screen, screen_passes(spec.outliers))
    purposes = [
        *(["classify it"] if spec.group else []),
        *(["leave it out, in closed form"] if any(map(spec.has_closed_form, spec.schemes)) else []),
        *(["look for outliers"] if screened else []),
        "draw a sample for the figures",
    ]
    yield Stage("Scoring rows", f"Score each row: {listed(purposes)}", _score, Passes(1))
    yield Stage("Describing", "Describe the data", _describe)
    if spec.distances.measures or spec.mantel:
        measures = f"Measure {listed(spec.distances.measures) or 'the'} distances"
        tested = (
            f", and run Mantel's test with up to {counted(spec.mantel.permutations, 'permutation')}"
            if spec.mantel
            else ""
        )
        action = f"{measures} between {spec.distances.between}{tested}"
        yield Stage("Measuring distances", action, _measure, Passes(spec.distances.between == "rows"))
    if spec.methods:
        yield Stage("Testing", "Test the differences and the assumptions", _test)
    if screened:
        yield Stage("Listing outliers", "List the rows that lie furthest out, and see what they change", _list_outliers)


def rule_stages(spec: Spec) -> Iterator[Stage]:
    """Those that need to know a case's confidence, and so come after cross-validation."""
    if spec.methods:
        yield Stage(
            "Describing the rules", "Describe the rules, and their results on the training rows", _describe_rules
        )
        passes = Passes(for_each=(("source that has any", 1),)) + fragments.passes(spec)
        yield Stage(
            "Classifying unlabelled rows", "Classify any rows that could not be fitted", _list_unlabelled, passes
        )
        passes = Passes.of_fit(spec.methods[0].passes).times("plane of two predictors")
        yield Stage("Tracing regions", "Find the decision regions that `plot` asks for", _trace_regions, passes)


def _fit_screen(run: Run, advance: Advance) -> None:
    try:
        run.screen = run.fit.screen(run.fit.prepared())
    except Undefined as why:
        run.no_screen = why


def _score(run: Run, advance: Advance) -> None:
    spec, dataset, setup = run.spec, run.training, run.view.setup
    run.screen = run.screen or run.fit.exclusion
    scoring = Scoring(
        run.classifiers,
        next((summarizer(run, scheme) for scheme in spec.schemes if spec.has_closed_form(scheme)), None),
        run.screen,
        spec.outliers.excludes,
        run.tallier(),
        sampling.Sampler.of(dataset.group_rows, len(setup.columns), spec.seed),
    )
    run.scored = run.view.rows.scan(scoring, advance)


def _describe(run: Run, advance: Advance) -> None:
    dataset, main, record = run.training, run.fit.prepared(), run.record
    functions = run.rule.functions if run.rule else None
    record.exhibits.sample = sample = sampling.exhibit(main, functions, run.spec.plots, run.plotted, dataset.rows.used)
    record.exhibits.spectra = mean_spectra(main)
    for plot in (plot for plot in run.spec.plots if plot.kind != "regions"):
        axes_of(plot, functions.names if functions else [], list(sample.columns))
    if run.classifiers:
        record.exhibits.classified = sampling.classified_rows(run.classifiers[0], run.plotted)
    final = run.classifiers[0].model.features if run.classifiers else main.features
    descriptives.record_data(dataset, main, final, run.scored.subjects, record)
    descriptives.record_descriptives(main, dataset.group_cases, record)
    record_slopes(main.candidates.measured, main.view.setup.columns.names, record)
    record_collinearity(run.fit, record)


def _measure(run: Run, advance: Advance) -> None:
    spec, rows = run.spec, run.training.rows.used
    run.files += record_distances(
        spec.distances, spec.mantel, run.fit.prepared(), run.view.rows, rows, run.record, advance
    )


def _list_outliers(run: Run, advance: Advance) -> None:
    if run.screen:
        view = replace(run.view, setup=run.fit.settled(run.classifiers))
        record_outliers(run.screen, view, run.scored, run.plotted, run.training.rows.used, run.record)
    elif run.no_screen:
        level: Level = "warning" if "outliers" in run.spec.places else "info"
        run.record.unavailable("outliers", "The outlier screen", run.no_screen, level)


def _test(run: Run, advance: Advance) -> None:
    spec, main, record = run.spec, run.fit.prepared(), run.record
    if spec.select:
        rules.record_selection(main, record)
    record_canonical(main, run.rule.functions if run.rule else None, record)
    if factors := run.training.layout.factors:
        record_effects(main, factors, record)
    if run.rule and run.rule.functions:
        record_contributions(main, run.rule.functions, record)
    assumed = record_assumptions(main, run.fit.exclusion, run.scored.sample, run.training.group_rows, record)
    if spec.covariates:
        record_parallel(main, record)
    record_validity(main, run.classifiers, bool(spec.subject), bool(spec.schemes), record)
    if not run.results.notices_about("manova", "not_valid"):
        verdict.record_differences(main, record)
    if not run.results.notices_about("mardia", "not_valid"):
        verdict.record_assumed(assumed, record)


def _describe_rules(run: Run, advance: Advance) -> None:
    record, groups, main = run.record, run.view.setup.groups, run.classifiers[0]
    rules.record_rules(run.fit, run.classifiers, record)
    record_tuning(run.classifiers, record)
    rules.record_checks(run.classifiers, groups, record)
    assert run.rule
    record_equations(run.rule, run.scored.sample, record)
    if run.rule.functions and run.canonical:
        rules.record_cutoffs(main, run.canonical.rule, run.rule.functions, record.of(main.method.name))
    record_performance(run.scored.training, run.scoresheet("training", groups), run.classifiers, record)


def _list_unlabelled(run: Run, advance: Advance) -> None:
    fragments.judge_fragments(run, [run.training], False, advance)
    assert run.rule
    run.listed = record_unlabelled(run.training, run.rule, run.executor, run.record)


def _trace_regions(run: Run, advance: Advance) -> None:
    assert run.rule
    planes = planes_of(run.fit.prepared(), run.classifiers[0], run.canonical, run.rule.functions, run.spec.plots)
    run.results.exhibits.planes = planes
