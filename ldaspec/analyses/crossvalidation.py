"""The `cv` schemes: running each, and recording what it found."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ldaspec.analyses.performance import record_performance
from ldaspec.analyses.record import Recorder
from ldaspec.analyses.scoring import Scored, tallier_for
from ldaspec.analyses.study import Study
from ldaspec.arrays import Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.errors import Undefined
from ldaspec.fitting.crossval import Validation
from ldaspec.fitting.folds import Design
from ldaspec.fitting.permutation import permutation_p_values
from ldaspec.fitting.refit import HeldOut
from ldaspec.fitting.yardstick import Yardstick
from ldaspec.language.spec import Scheme
from ldaspec.methods.decision import Outcome
from ldaspec.wording import counted

# Up to this many posteriors, held-out rows are kept for `export`; past it they are worked out again on request.
_KEPT_POSTERIORS = 5_000_000
_ROWS_WORTH_A_YARDSTICK = 5000
Piece = tuple[Ints, Ints, Floats]


@dataclass(frozen=True)
class HeldOutRows:
    """The main method's results in the first repeat of the first scheme, for the rows that needed a refit."""

    row: Ints
    predicted: Ints
    posterior: Floats
    closed_form: bool


@dataclass(frozen=True)
class _Judge:
    """Tallies every method, and keeps the rows of the one named `kept`."""

    tally: Callable[[Block, Mapping[str, Outcome]], object]
    kept: str | None

    def __call__(self, block: Block, outcomes: Mapping[str, Outcome]) -> tuple[object, list[Piece]]:
        outcome = outcomes.get(self.kept or "")
        return self.tally(block, outcomes), [(block.row, outcome.predicted, outcome.posterior)] if outcome else []


def record_crossvalidation(study: Study, scored: Scored, record: Recorder) -> Callable[[], HeldOutRows | None]:
    """Returns the way to the held-out rows."""
    spec, dataset = study.spec, study.dataset
    if not spec.schemes:
        return lambda: None
    refits = any(scheme.permutations or not spec.has_closed_form(scheme) for scheme in spec.schemes)
    rows = study.rows.held() if refits else study.rows
    setup, linear = study.setup, study.main.linear_model
    if (
        linear
        and rows.in_memory
        and dataset.rows.used > _ROWS_WORTH_A_YARDSTICK
        and sum(one.repeats for one in spec.schemes) > 1
    ):
        yardstick = Yardstick(linear)
        setup, rows = replace(setup, yardstick=yardstick), rows.then(yardstick.measured).held()
    design = Design.of(rows, dataset.group_cases, dataset.subjects, spec.seed)
    detail = replace(study.setup.fold_detail, precise=study.fit.view.detail.precise)
    validations = [
        Validation(setup, one, rows, design, detail, len(dataset.fold_levels.get(one.name, ()))) for one in spec.schemes
    ]
    main, closed_form = spec.methods[0].name, spec.has_closed_form(spec.schemes[0])
    keep = closed_form or dataset.rows.used * len(study.setup.groups) <= _KEPT_POSTERIORS
    found = [_run(study, one, scored, main if keep and one is validations[0] else None) for one in validations]
    for validation, held_out in zip(validations, found, strict=True):
        _record_scheme(study, validation, held_out, record)
    first = found[0]
    if main in first.failures or first.judged is None:
        return lambda: None
    if spec.select:
        terms = sorted(dict.fromkeys(study.main.candidates.features.terms), key=lambda term: -first.chosen[term])
        record.table(
            "selection.frequency", terms, [[first.chosen[term], first.chosen[term] / first.folds] for term in terms]
        )
    _notice_chance(record.of(main, spec.schemes[0].name))
    again = validations[0].first_repeat()
    return lambda: _rows((first if keep else _run(study, again, scored, main)).judged[1], closed_form)


def _run(study: Study, validation: Validation, scored: Scored, kept: str | None) -> HeldOut:
    tallier = tallier_for(study, validation.scheme.repeats)
    first, later = _Judge(tallier, kept), _Judge(replace(tallier, list_mistakes=False), None)
    if study.spec.has_closed_form(validation.scheme):
        assert scored.left_out
        tallies, left = scored.left_out
        return validation.finish(((tallies, []), left), first)
    return validation.run(lambda repeat: later if repeat else first, "Cross-validating")


def _rows(pieces: list[Piece], closed_form: bool) -> HeldOutRows:
    if not pieces:
        return HeldOutRows(np.empty(0, dtype=int), np.empty(0, dtype=int), np.empty((0, 0)), closed_form)
    row, predicted, posterior = (np.concatenate(parts, axis=-1) for parts in zip(*pieces, strict=True))
    row, once = np.unique(row, return_index=True)
    return HeldOutRows(row, predicted[once], posterior[:, once], closed_form)


def _record_scheme(study: Study, validation: Validation, held_out: HeldOut, record: Recorder) -> None:
    scheme, judged = validation.scheme, held_out.judged[0] if held_out.judged else {}
    tallies = {}
    for method in study.spec.methods:
        if method.name in judged and method.name not in held_out.failures:
            tallies[method.name] = judged[method.name]
            continue
        why = held_out.failures.get(method.name)
        why = (
            Undefined(f"in at least one fold, {why.reason}", why.fix)
            if why
            else Undefined("no row is held out", "check `cv`")
        )
        record.of(method.name, scheme.name).unavailable(
            "M.E", f"The cross-validation of `{method.name}`", why, "warning"
        )
    record_performance(tallies, scheme.name, study.setup.groups, study.setup.decision, record, scheme.repeats)
    _notice_few_units(scheme, validation.design, record)
    if scheme.permutations and tallies:
        observed = {name: tally.confusion.trace() / tally.confusion.sum() for name, tally in tallies.items()}
        for name, p in permutation_p_values(validation, observed).items():
            record.of(name, scheme.name).value("M.E.permutation_p", p)


def _notice_few_units(scheme: Scheme, design: Design, record: Recorder) -> None:
    units, noun = int(design.sizes.sum()), "case" if design.strata is None else "subject"
    if scheme.kind == "kfold" and units < scheme.folds:
        record.notice(
            "few_folds",
            "info",
            f"With {counted(units, noun)} there are {units} folds, not {scheme.folds}: one {noun} in each.",
        )


def _notice_chance(record: Recorder) -> None:
    share, low, high, chance = (
        record.results.values[record.name(f"M.E.{name}")]
        for name in ("accuracy", "accuracy_low", "accuracy_high", "chance")
    )
    assert isinstance(low, float) and isinstance(chance, float)
    if low <= chance:
        record.notice(
            "chance_level",
            "warning",
            f"The cross-validated accuracy of {share:.1%} (95% CI {low:.1%} to {high:.1%}) is not clearly above the "
            f"{chance:.1%} expected by chance, so the rule should not be used to assign cases. "
            "It needs predictors that differ more between the groups, or more data.",
            record.name("M.E"),
        )
