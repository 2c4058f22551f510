"""What a rule is put to once it is fitted or loaded: `validate`, `predict`, and at last `expect`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from ldaspec.analyses.cases import mixture
from ldaspec.analyses.cases.casebook import Casebook
from ldaspec.analyses.cases.labelled_files import record_validation
from ldaspec.analyses.cases.predictions import record_predictions
from ldaspec.analyses.classification.equation import record_equations
from ldaspec.analyses.classification.rules import record_checks
from ldaspec.analyses.covariates import record_slopes
from ldaspec.analyses.expectations import check_expectations
from ldaspec.analyses.parts import rows_in_no_part
from ldaspec.analyses.verdict import record_accuracy
from ldaspec.data.dataset import Dataset
from ldaspec.data.new_cases import open_new, open_new_parts
from ldaspec.data.schema.labelling import with_labels
from ldaspec.data.suspicions.fitted_rows import fitted_file, fitted_rows
from ldaspec.data.suspicions.suspicion import Suspicion, settled
from ldaspec.engine.rows import Advance
from ldaspec.errors import Undefined
from ldaspec.fitting.rule_file import read_rule
from ldaspec.language.resolve import resolved_text
from ldaspec.language.spec import Spec
from ldaspec.language.statements.outputs import CaseFile
from ldaspec.language.statements.sources import Predict, Source, Validate
from ldaspec.running.stage import Passes, Run, Stage
from ldaspec.running.stages import fragments
from ldaspec.stats.inference.shares import KnownCases
from ldaspec.syntax.values import File
from ldaspec.version import VERSION
from ldaspec.wording import counted, listed

# A file, or consecutive typed cases, which are read together; and where they are written.
_NewCases = tuple[Source | Sequence[Predict], CaseFile | None]


def load_rule(file: File) -> Stage:
    return Stage("Loading the rule", f"Load the rule in {file.written}", partial(_load, file))


def sources_of(spec: Spec) -> list[_NewCases]:
    grouped = groupby(spec.predictions, lambda predict: (predict.source, predict.to, predict.mixture))
    return [(source or list(statements), to) for (source, to, _), statements in grouped]


def stages(spec: Spec) -> Iterator[Stage]:
    for validate in spec.validations:
        action = f"Survey {validate.source.file.written}, and validate on it"
        yield Stage("Validating", action, partial(_validate, validate), Passes(2 if spec.use else 4))
    if sources := sources_of(spec):
        names = [one.file.written if isinstance(one, Source) else counted(len(one), "case") for one, _ in sources]
        action = f"Survey and classify {listed(names)}"
        yield Stage(
            "Classifying new data",
            action,
            partial(_predict, sources),
            Passes(2 * len(sources)) + fragments.passes(spec),
        )
    for place, (source, _) in enumerate(sources):
        if isinstance(source, Source) and any(one.mixture and one.source is source for one in spec.predictions):
            action = f"Estimate the groups' shares of {source.file.written}"
            yield Stage("Estimating shares", action, partial(_estimate_shares, place), Passes(1 + bool(spec.schemes)))
    checks = f" and check {counted(len(spec.expectations), 'expectation')}" if spec.expectations else ""
    yield Stage("Finishing", f"Give the verdict on the accuracy{checks}", partial(_finish, spec))


def _load(file: File, run: Run, advance: Advance) -> None:
    saved, results, record = read_rule(file, run.spec), run.results, run.record
    run.rule, run.decision, baseline = saved.rule, saved.decision, saved.rule.baseline
    run.take_labels(with_labels(saved.rule.layout, run.spec))
    results.provenance = {"rule": saved.provenance}
    results.spec = saved.spec
    names, groups = saved.rule.classifiers[0].model.features.names, saved.rule.layout.groups
    record.value("data.predictors", names)
    record.table("groups", groups, np.column_stack([baseline.counts, saved.decision.priors]))
    record.table("means", groups, baseline.means + baseline.origin, names)
    record_checks(saved.rule.classifiers, groups, record)
    record_equations(saved.rule, {}, record)
    record_slopes(saved.rule.classifiers[0].model.features, saved.rule.transform.names, record)


def _open(
    run: Run, source: Source | Sequence[Predict], labelled: bool, advance: Advance, to: CaseFile | None = None
) -> Dataset:
    assert run.rule
    layout, needed, keep = run.rule.layout, run.rule.needed, to.keep if to else ()
    if run.new_rows:
        dataset = run.new_rows.popleft()
    else:
        dataset = open_new(
            run.spec,
            source,
            layout,
            needed,
            run.executor,
            labelled=labelled,
            batch_rows=run.batch_rows,
            keep=keep,
            advance=advance,
        )
    run.files += dataset.files
    return dataset


def divide_new_cases(run: Run, advance: Advance) -> None:
    """For the parts of a `split`. One that has no rows in a source gets a dataset with none."""
    assert run.spec.split
    rules = {value: (part.rule.layout, part.rule.needed) for value, part in run.parts.items() if part.rule}
    labelled = [(validate.source, None, True) for validate in run.spec.validations]
    for source, to, has_labels in [*labelled, *((*new, False) for new in sources_of(run.spec))]:
        divided = open_new_parts(
            run.spec,
            source,
            run.spec.split.text,
            rules,
            run.executor,
            labelled=has_labels,
            batch_rows=run.batch_rows,
            keep=to.keep if to else (),
            advance=advance,
        )
        some = next(iter(divided.values()))
        run.files += some.files
        name = source.file.written if isinstance(source, Source) else "`predict`"
        run.record.note(*rows_in_no_part(divided.get(""), run.spec.split.text, name))
        for value, part in run.parts.items():
            part.new_rows.append(divided.get(value) or some.without_rows(part.training.layout))
        run.divided_cases += [] if has_labels else [(to, divided)]


def _validate(validate: Validate, run: Run, advance: Advance) -> None:
    assert run.rule
    dataset = _open(run, validate.source, True, advance)
    if not dataset.partitions:
        overlap: Iterable[Suspicion] = ()
    elif run.dataset:
        overlap = fitted_rows(validate, dataset, run.dataset, run.rule.needed, run.executor)
    else:
        training = run.results.provenance["rule"]["training"]
        overlap = fitted_file(validate, dataset, training["data"][: training.get("training_files", 1)])
    run.record.note(*settled(overlap, run.spec.allowed))
    run.record.note(*fragments.stranded_fragments(run.rule, [dataset], run.executor))
    record_validation(run.scoresheet(validate.name, dataset.labels), dataset, run.rule, run.executor, run.record)


def _predict(sources: Sequence[_NewCases], run: Run, advance: Advance) -> None:
    run.predicted = [(to, _open(run, source, False, advance, to)) for source, to in sources]
    datasets = [dataset for _, dataset in run.predicted]
    fragments.judge_fragments(run, datasets, True, advance)
    rule = run.complete_rule() if any(dataset.is_batch for dataset in datasets) else run.rule
    assert rule
    run.record.note(*fragments.stranded_fragments(rule, datasets, run.executor))
    run.listed[:0] = record_predictions(datasets, rule, run.executor, run.spec.seed, run.record, advance, run.case_sink)


def _estimate_shares(place: int, run: Run, advance: Advance) -> None:
    rule, seed = run.rule, run.spec.seed
    assert rule

    def known() -> KnownCases:
        if rule.layout.subject_column:
            raise Undefined("they take each row for a case of its own, and these are repeated measures")
        if run.held_out:
            return mixture.held_out_cases(
                rule, run.held_out(), run.training, run.executor, seed, not run.spec.has_sampling_weights
            )
        return mixture.simulated_cases(rule, seed)

    if (batch := run.predicted[place][1]).partitions:  # a part of a `split` may have no rows in it
        mixture.record_mixture(batch, rule, known, run.executor, seed, run.record)


def _finish(spec: Spec, run: Run, advance: Advance) -> None:
    """`spec` is as it was written, without what the data or a saved rule has filled in since."""
    results = run.results
    if run.rule:
        results.groups = run.rule.layout.groups
        results.positive = results.groups[run.decision.positive] if len(results.groups) == 2 else None
        results.casebook = Casebook(replace(run.rule, refit=None), run.listed) if run.listed else None
        run.record.note(*fragments.limits_of_saving(spec))
    results.provenance = provenance(spec, run) | results.provenance
    record_accuracy(results, run.record)
    results.checks = check_expectations(results)


def provenance(spec: Spec, run: Run) -> dict[str, Any]:
    files = dict.fromkeys((file.version.written, file.sha256, file.rows) for file in run.files)
    inputs = [{"file": name, "sha256": sha256, "rows": rows} for name, sha256, rows in files]
    about = {"version": VERSION, "seed": spec.seed, "spec": resolved_text(spec), "data": inputs}
    return about | {"training_files": len(run.dataset.files)} if run.dataset else about
