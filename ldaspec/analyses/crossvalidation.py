"""The `cv` schemes: running each, and recording what it found."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from ldaspec.analyses.performance import record_performance
from ldaspec.analyses.scoring import Scored, tallier_for
from ldaspec.analyses.study import Study
from ldaspec.engine.blocks import Block
from ldaspec.errors import Undefined
from ldaspec.evaluation.crossvalidation import CrossValidation, LeaveOneOut
from ldaspec.evaluation.folds import Design
from ldaspec.evaluation.held_out import HeldOutRows, Piece, in_row_order, piece_of
from ldaspec.evaluation.permutations import permutation_p_values
from ldaspec.evaluation.refit import HeldOut
from ldaspec.evaluation.repeats import LinearRepeats
from ldaspec.language.spec import Scheme
from ldaspec.results.recorder import Recorder
from ldaspec.rules.decision import Outcome
from ldaspec.wording import counted

# Up to this many posteriors, held-out rows are kept for `export`; past it, the folds' rules take less room.
_KEPT_POSTERIORS = 5_000_000


@dataclass(frozen=True)
class _Judge:
    """Tallies every method, and keeps the rows of the one named `kept`."""

    tally: Callable[[Block, Mapping[str, Outcome]], object]
    kept: str | None

    def __call__(self, block: Block, outcomes: Mapping[str, Outcome]) -> tuple[object, list[Piece]]:
        outcome = outcomes.get(self.kept or "")
        return self.tally(block, outcomes), [piece_of(block, outcome)] if outcome else []


def record_crossvalidation(study: Study, scored: Scored, record: Recorder) -> Callable[[], HeldOutRows | None]:
    """Returns the way to the held-out rows."""
    spec = study.spec
    if not spec.schemes:
        return lambda: None
    main, closed_form = spec.methods[0].name, spec.has_closed_form(spec.schemes[0])
    keep_rows = closed_form or study.dataset.rows.used * len(study.setup.groups) <= _KEPT_POSTERIORS
    first, *others = _validations(study, scored)
    found = _run(study, replace(first, keep_rules=not keep_rows), scored, main if keep_rows else None)
    _record_scheme(study, first, found, record)
    for validation in others:
        _record_scheme(study, validation, _run(study, validation, scored, None), record)
    if main in found.failures or found.judged is None:
        return lambda: None
    if spec.select:
        terms = sorted(dict.fromkeys(study.main.candidates.features.terms), key=lambda term: -found.chosen[term])
        record.table(
            "selection.frequency", terms, [[found.chosen[term], found.chosen[term] / found.folds] for term in terms]
        )
    _notice_chance(record.of(main, first.scheme.name))
    pieces, folds = found.judged[1], None if keep_rows else first.folds(0)
    return lambda: HeldOutRows(
        LeaveOneOut(study.classifiers[:1]) if closed_form else None,
        in_row_order(pieces) if pieces else None,
        folds,
        found.rules,
    )


def _validations(study: Study, scored: Scored) -> list[CrossValidation]:
    spec, dataset, setup, rows = study.spec, study.dataset, study.setup, study.rows
    shared = LinearRepeats.of(study.main, scored.radii) if scored.radii else None
    shortcuts = [shared if LinearRepeats.suits(study.main, scheme) else None for scheme in spec.schemes]
    refitted = [
        scheme
        for scheme, shortcut in zip(spec.schemes, shortcuts, strict=True)
        if scheme.permutations or not (shortcut or spec.has_closed_form(scheme))
    ]
    if refitted:
        rows = rows.held(whole=any(scheme.repeats > 1 or scheme.permutations for scheme in refitted))
    design = Design.of(rows, dataset.group_cases, dataset.subjects, spec.seed)
    detail = replace(setup.fold_detail, precise=study.fit.view.detail.precise)
    return [
        CrossValidation(setup, scheme, rows, design, detail, len(dataset.fold_levels.get(scheme.name, ())), shortcut)
        for scheme, shortcut in zip(spec.schemes, shortcuts, strict=True)
    ]


def _run(study: Study, validation: CrossValidation, scored: Scored, kept: str | None) -> HeldOut:
    tallier = tallier_for(study, validation.scheme.repeats)
    first, later = _Judge(tallier, kept), _Judge(replace(tallier, list_mistakes=False), None)
    if study.spec.has_closed_form(validation.scheme):
        assert scored.left_out
        tallies, left = scored.left_out
        return validation.finish(((tallies, []), left), first)
    return validation.run(lambda repeat: later if repeat else first, "Cross-validating")


def _record_scheme(study: Study, validation: CrossValidation, held_out: HeldOut, record: Recorder) -> None:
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
    share, low, chance = (
        record.results.values[record.name(f"M.E.{name}")] for name in ("accuracy", "accuracy_low", "chance")
    )
    assert isinstance(low, float) and isinstance(chance, float)
    if low <= chance:
        record.notice(
            "chance_level",
            "warning",
            f"The cross-validated accuracy of {share:.1%} is not clearly above the "
            f"{chance:.1%} expected by chance, so the rule should not be used to assign cases. "
            "It needs predictors that differ more between the groups, or more data.",
            record.name("M.E"),
        )
