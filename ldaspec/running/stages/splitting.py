"""`split`: one reading of the data, then each stage for every part in turn, and at last the parts side by side."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from ldaspec.analyses import parts as compared
from ldaspec.analyses.expectations import check_parts
from ldaspec.analyses.result_set import ResultSet
from ldaspec.data.dataset import Dataset
from ldaspec.data.schema.labelling import refuse_shared_labels, unmatched_labels
from ldaspec.data.survey.subsets import FailedPart
from ldaspec.data.training import open_training_parts
from ldaspec.engine.rows import Advance
from ldaspec.errors import Diagnostic, LdaspecError, Undefined, mistake
from ldaspec.language.resolve import resolved_text
from ldaspec.language.spec import Spec
from ldaspec.language.split import file_for, file_names, is_for_each_part, outputs_for, part_spec
from ldaspec.running.stage import Passes, Run, Stage, blamed
from ldaspec.running.stages import new_data
from ldaspec.syntax.spelling import format_name
from ldaspec.wording import counted


def stages(spec: Spec, fitting: Iterable[Stage]) -> Iterator[Stage]:
    """`fitting` are those that lead to the rule. A part that fails in one of them is left out of the rest."""
    assert spec.split
    source = spec.data.file.written if spec.data else "the table"
    action = f"Read {source} once, and divide its rows by {format_name(spec.split.text)}"
    yield Stage("Reading the data", action, _divide, Passes(1))
    for stage in fitting:
        yield _for_each_part(stage, _leave_out)
    if spec.validations or spec.predictions:
        action = "Read each source of new cases once, and give each case to its own part"
        passes = Passes(len(spec.validations) + len(new_data.sources_of(spec)))
        yield Stage("Reading new data", action, new_data.divide_new_cases, passes)
    for stage in new_data.stages(replace(spec, expectations=())):
        yield _for_each_part(stage, _stop)
    checks = f", and check {counted(len(spec.expectations), 'expectation')}" if spec.expectations else ""
    yield Stage("Comparing the parts", f"Compare the parts{checks}", partial(_compare, spec))


def _divide(run: Run, advance: Advance) -> None:
    spec, roles = run.spec, run.roles
    assert spec.split
    column = spec.split.text
    divided = open_training_parts(spec, roles, column, run.executor, batch_rows=run.batch_rows, advance=advance)
    if isinstance(rest := divided.get(""), LdaspecError):
        raise rest
    run.divided = {value: one.listing if isinstance(one, FailedPart) else one for value, one in divided.items()}
    run.files += next(iter(run.divided.values())).files
    if not (values := list(filter(None, divided))):
        where = " among those that `where` keeps" * bool(spec.filters)
        raise mistake(
            f"no row{where} has a value of `{column}`", spec.split.span, help="check the column, and any `where`"
        )
    run.results.column_labels, run.results.value_labels = roles.column_labels, roles.value_labels
    refuse_shared_labels(roles.value_labels, {column: values}, spec.places.get("label"))
    run.record.note(*unmatched_labels(roles.value_labels, {column: values}, bool(spec.filters)))
    for value in values:
        if isinstance(dataset := divided[value], Dataset):
            run.parts[value] = Run(_part_results(run, value), roles, run.executor, run.batch_rows, dataset)
        else:
            run.failures[value] = dataset.diagnostics
    _refuse_if_none_left(run)


def _part_results(run: Run, value: str) -> ResultSet:
    """Its checks are left to the whole, where a label that only some parts have is no mistake."""
    assert run.spec.split
    column, results = run.spec.split.text, run.results
    text = results.value_labels.get(column, {}).get(value, value)
    heading = text if any(map(str.isalpha, text)) else f"{results.column_labels.get(column, column)} = {text}"
    spec = part_spec(run.spec, value, heading)
    return ResultSet(replace(spec, expectations=()), provenance={"spec": resolved_text(spec)}, part=heading)


def _for_each_part(stage: Stage, on_failure: Callable[[Run, str, tuple[Diagnostic, ...]], None]) -> Stage:
    def work(run: Run, advance: Advance) -> None:
        for done, (value, part) in enumerate(parts := list(run.parts.items()), 1):
            try:
                stage.work(part, lambda *_: None)
            except Undefined as why:
                on_failure(run, value, blamed(why, run.spec).diagnostics)
            except LdaspecError as error:
                on_failure(run, value, error.diagnostics)
            advance(done, len(parts))

    return Stage(stage.label, f"In each part: {stage.action[0].lower()}{stage.action[1:]}", work, stage.passes)


def _leave_out(run: Run, value: str, diagnostics: tuple[Diagnostic, ...]) -> None:
    del run.parts[value]
    run.failures[value] = diagnostics
    _refuse_if_none_left(run)


def _stop(run: Run, value: str, diagnostics: tuple[Diagnostic, ...]) -> None:
    raise LdaspecError(*(replace(one, message=f"in the part `{value}`, {one.message}") for one in diagnostics))


def _refuse_if_none_left(run: Run) -> None:
    """A mistake that every part has is the spec's, and so is told as it would be without `split`."""
    if run.parts:
        return
    value = next(value for value in run.divided if value)
    if len(set(run.failures.values())) == 1:
        raise LdaspecError(*run.failures[value])
    lead = f"none of the {counted(len(run.failures), 'part')} can be fitted; in `{value}`"
    raise LdaspecError(*(replace(one, message=f"{lead}, {one.message}") for one in run.failures[value]))


def _compare(spec: Spec, run: Run, advance: Advance) -> None:
    results, names = run.results, file_names(filter(None, run.divided))
    results.parts = {value: part.results for value, part in run.parts.items()}
    results.provenance = new_data.provenance(spec, run)
    compared.record_parts(results, run.divided, run.failures, run.record)
    results.checks = check_parts(results)
    for value, part in run.parts.items():
        outputs = outputs_for(spec, names[value])
        part.results.checks = [replace(check, part=None) for check in results.checks if check.part == value]
        part.results.spec = replace(
            part.spec,
            reports=outputs.reports,
            exports=outputs.exports,
            save=outputs.save,
            predictions=outputs.predictions,
        )
        written = (to for _, to in new_data.sources_of(spec))
        part.predicted = [
            (file_for(to, names[value]) if to and is_for_each_part(to) else None, dataset)
            for to, (_, dataset) in zip(written, part.predicted, strict=True)
        ]
