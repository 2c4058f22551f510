"""A study: the training data with its full fit, from which the analyses take what they report."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

from ldaspec.data.dataset import Batch, Dataset, Executor
from ldaspec.engine.blocks import Block
from ldaspec.engine.rows import Progress, Rows
from ldaspec.errors import Undefined
from ldaspec.fitting.classifier import Classifier, Model
from ldaspec.fitting.fit import Fit, Prepared
from ldaspec.fitting.frozen import Baseline, FrozenRule
from ldaspec.fitting.functions import Functions
from ldaspec.fitting.prepare.candidates import candidates, independent
from ldaspec.fitting.prepare.screen import Screen, fit_screen
from ldaspec.fitting.prepare.transforms import RowTransform
from ldaspec.fitting.setup import Setup
from ldaspec.fitting.view import View
from ldaspec.language.spec import Method, Spec
from ldaspec.methods.registry import needs_full_rank
from ldaspec.rules.gaussian import LinearRule
from ldaspec.running import refusals
from ldaspec.stats.moments import Detail
from ldaspec.stats.summary import Summary
from ldaspec.wording import quoted

_SMALL_CELLS = 200_000
_ROWS_FOR_ORIGIN = 256


@dataclass(frozen=True)
class Study:
    """`rows` are all the used rows, and `main` is the main method's preparation, without any excluded outliers.

    `canonical` is plain LDA, or where that can't be fitted the shrunk rule. Without `group` there is no `rule`.
    """

    spec: Spec
    dataset: Dataset
    setup: Setup
    rows: Rows
    fit: Fit
    main: Prepared
    screen: Screen | Undefined | None
    canonical: Model[LinearRule] | None = None
    rule: FrozenRule | None = None

    @property
    def classifiers(self) -> tuple[Classifier, ...]:
        return self.rule.classifiers if self.rule else ()

    def linear(self) -> tuple[Model[LinearRule], Summary]:
        """Plain LDA on the main predictors, with their summary."""
        model = self.main.require_linear().model
        return model, model.features.summarize(self.main.view.summary)


def conduct(spec: Spec, dataset: Dataset, executor: Executor, progress: Progress) -> Study:
    refusals.refuse_too_large(spec, dataset, executor.remote)
    transform = RowTransform.of(spec.transforms, dataset.layout)
    refusals.refuse_predictors_outside_the_mix(spec, dataset, transform)
    transform = transform.centred_on(_used_rows(spec, dataset, transform, executor, progress).head(_ROWS_FOR_ORIGIN))
    rows = _used_rows(spec, dataset, transform, executor, progress)
    rows = rows.held() if rows.cells <= _SMALL_CELLS else rows
    setup = Setup.of(spec, dataset, transform)
    view = View.read(setup, rows, Detail(), "Taking moments")
    refusals.refuse_extreme_scales(view)
    fit = Fit(view, fold=False)
    if emptied := [label for label, count in zip(setup.groups, fit.view.summary.counts, strict=True) if not count]:
        raise Undefined(
            f"every row of {quoted(emptied)} is excluded as an outlier", "write `action = flag`", "outliers"
        )
    main = fit.prepared()
    for method in spec.methods or (None,):
        refusals.refuse_constants_only(fit.prepared(method).candidates)
    study = Study(spec, dataset, setup, rows, fit, main, fit.exclusion or _screen(main))
    return _with_rule(study, executor.remote) if spec.methods else study


def _used_rows(spec: Spec, dataset: Dataset, transform: RowTransform, executor: Executor, progress: Progress) -> Rows:
    shuffled = spec.shuffles_rows

    def used(batch: Batch) -> Block:
        block = transform.used_rows(batch)
        return block.with_positions() if shuffled else block

    return Rows.of(dataset.partitions, used, executor, dataset.rows.used * len(dataset.layout.columns), progress)


def _screen(main: Prepared) -> Screen | Undefined | None:
    if main.view.setup.spec.outliers.rule == "none":
        return None
    try:
        return fit_screen(main.view, main.features, main.linear_model)
    except Undefined as reason:
        return reason


def _with_rule(study: Study, remote: bool) -> Study:
    spec, fit, main = study.spec, study.fit, study.main
    offered = main.candidates.features.summarize(main.view.summary)
    if spec.select and needs_full_rank(spec.methods[0]) and offered.columns <= offered.df:
        independent(main.candidates.features, offered)  # selection would pass over a giveaway in silence

    classifiers = []
    for done, method in enumerate(spec.methods):
        study.rows.progress(f"Fitting {method.name}", done, len(spec.methods))
        classifiers.append(fit.classifier(method))

    @lru_cache(maxsize=256)
    def refit(method: Method, inputs: tuple[int, ...]) -> Classifier:
        return Prepared.of(fit.view, candidates(fit.view, inputs, fold=True), select=False).classifier(method)

    canonical = _canonical_model(main, classifiers[0])
    summary = classifiers[0].model.features.summarize(main.view.summary)
    rule = FrozenRule(
        study.dataset.layout,
        study.setup.transform,
        tuple(classifiers),
        Functions.of(canonical, spec.flip) if canonical else None,
        Baseline(summary.counts, summary.means, summary.pooled_sd, summary.total_sd, summary.origin),
        spec.missing == "available",
        None if remote else refit,
    )
    return replace(study, canonical=canonical, rule=rule)


def _canonical_model(main: Prepared, classifier: Classifier) -> Model[LinearRule] | None:
    if main.linear_model or not (shrinkage := classifier.shrinkage):
        return main.linear_model
    return Model(main.features, LinearRule.of(main.features.summarize(main.view.summary), shrinkage))
