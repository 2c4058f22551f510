"""The order of a run: from a spec and its data to all of its results."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from ldaspec.analyses import assumptions, descriptives, rules, sampling
from ldaspec.analyses.canonical import record_canonical
from ldaspec.analyses.cases.export import Export
from ldaspec.analyses.cases.labelled_files import record_validation
from ldaspec.analyses.cases.predictions import record_predictions, record_unlabelled
from ldaspec.analyses.cases.tables import all_rows
from ldaspec.analyses.crossvalidation import record_crossvalidation
from ldaspec.analyses.distances import record_distances
from ldaspec.analyses.expectations import check_expectations
from ldaspec.analyses.outliers import record_outliers
from ldaspec.analyses.performance import record_performance
from ldaspec.analyses.regions import Regions
from ldaspec.analyses.result_set import ResultSet
from ldaspec.analyses.scoring import score_rows
from ldaspec.analyses.study import conduct
from ldaspec.analyses.validity import record_validity
from ldaspec.data.dataset import Dataset, Executor, InputFile
from ldaspec.data.new_cases import open_new
from ldaspec.data.schema.roles import Roles
from ldaspec.data.training import open_training
from ldaspec.engine.rows import Progress
from ldaspec.fitting.frozen import FrozenRule
from ldaspec.fitting.rule_file import read_rule
from ldaspec.language.resolve import resolved_text
from ldaspec.language.spec import File, Spec
from ldaspec.results.recorder import Recorder
from ldaspec.rules.decision import Decision
from ldaspec.version import VERSION

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass
class Analysis:
    """The results, and what it takes to write the outputs that have a row for every case."""

    results: ResultSet
    rule: FrozenRule | None
    decision: Decision
    files: list[InputFile] = field(default_factory=list)
    export: Callable[[], Iterator[pa.Table]] | None = None
    predicted: list[tuple[File | None, Dataset]] = field(default_factory=list)


def analyse(
    spec: Spec, roles: Roles, executor: Executor, progress: Progress, batch_rows: int | None = None
) -> Analysis:
    analysis = _from_saved_rule(spec, spec.use) if spec.use else _from_data(spec, roles, executor, progress, batch_rows)
    results = analysis.results
    if analysis.rule:
        results.groups = analysis.rule.layout.groups
        results.positive = results.groups[analysis.decision.positive] if len(results.groups) == 2 else None
        _apply_to_new_data(analysis, analysis.rule, executor, progress, batch_rows)
    files = dict.fromkeys((file.version.written, file.sha256, file.rows) for file in analysis.files)
    inputs = [{"file": name, "sha256": sha256, "rows": rows} for name, sha256, rows in files]
    results.provenance = {
        "version": VERSION,
        "seed": spec.seed,
        "spec": resolved_text(spec),
        "data": inputs,
    } | results.provenance
    results.checks = check_expectations(results)
    return analysis


def _from_data(spec: Spec, roles: Roles, executor: Executor, progress: Progress, batch_rows: int | None) -> Analysis:
    progress("Reading the data", 0, 1)
    spec = replace(spec, plots=roles.plots)
    dataset = open_training(spec, roles, executor, batch_rows=batch_rows)
    study = conduct(spec, dataset, executor, progress)
    results = ResultSet(spec, column_labels=dataset.layout.column_labels)
    record, scored = Recorder(results), score_rows(study)
    plotted, regions = sampling.plotted_rows(study, scored.sample), Regions(study)
    results.exhibits.sample = sampling.exhibit(study, plotted)
    for plot in spec.plots:
        regions.check(plot, results.exhibits.sample)
    descriptives.record_data(study, scored, record)
    descriptives.record_descriptives(study, record)
    descriptives.record_columns(study, record)
    files = [*dataset.files, *record_distances(study, record)]
    record_outliers(study, scored, plotted, record)
    if study.rule:
        results.exhibits.decide = regions
        if spec.select:
            rules.record_selection(study, record)
        record_canonical(study, record)
        rules.record_rules(study, record)
        record_performance(scored.training, "training", study.setup.groups, study.setup.decision, record)
        assumptions.record_assumptions(study, scored.sample, record)
        record_validity(study, record)
        record_unlabelled(dataset, study.rule, executor, record)
    held_out = record_crossvalidation(study, scored, record)

    def export() -> Iterator[pa.Table]:
        return all_rows(dataset, executor).stream(Export.of(study, held_out()))

    return Analysis(results, study.rule, study.setup.decision, files, export)


def _from_saved_rule(spec: Spec, file: File) -> Analysis:
    saved = read_rule(file, spec)
    rule, baseline = saved.rule, saved.rule.baseline
    labels = {**rule.layout.column_labels, **{word.text: label for word, label in spec.labels}}
    provenance: dict[str, Any] = {"rule": saved.provenance}
    record = Recorder(ResultSet(saved.spec, provenance=provenance, column_labels=labels))
    names = rule.classifiers[0].model.features.names
    record.value("data.predictors", names)
    record.table("groups", rule.layout.groups, np.column_stack([baseline.counts, saved.decision.priors]))
    record.table("means", rule.layout.groups, baseline.means + baseline.origin, names)
    return Analysis(record.results, rule, saved.decision)


def _apply_to_new_data(
    analysis: Analysis, rule: FrozenRule, executor: Executor, progress: Progress, batch_rows: int | None
) -> None:
    spec, record = analysis.results.spec, Recorder(analysis.results)

    def opened(source: Any, labelled: bool) -> Dataset:
        progress("Classifying new data", 0, 1)
        dataset = open_new(spec, source, rule.layout, rule.needed, executor, labelled=labelled, batch_rows=batch_rows)
        analysis.files += dataset.files
        return dataset

    for validate in spec.validations:
        record_validation(validate.name, opened(validate.source, True), rule, analysis.decision, executor, record)
    # Consecutive cases that go to one place are read together.
    for (source, to), statements in groupby(spec.predictions, lambda predict: (predict.source, predict.to)):
        analysis.predicted.append((to, opened(source or list(statements), False)))
    if analysis.predicted:
        record_predictions([dataset for _, dataset in analysis.predicted], rule, executor, record)
