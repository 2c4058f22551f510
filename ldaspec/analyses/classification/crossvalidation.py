"""The results of one `cv` scheme, and its notices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ldaspec.analyses.classification.performance import record_performance
from ldaspec.errors import Undefined
from ldaspec.evaluation.crossvalidation import CrossValidated
from ldaspec.evaluation.held_out import HeldOutPiece, piece_of
from ldaspec.evaluation.tally import Tallier, Tally
from ldaspec.fitting.setup import Setup
from ldaspec.language.statements.crossvalidation import Scheme
from ldaspec.resampling.draws import Deal
from ldaspec.resampling.folds import Units
from ldaspec.results.notices import notice
from ldaspec.results.recorder import Recorder
from ldaspec.rules.decision import Outcome
from ldaspec.wording import counted


@dataclass(frozen=True)
class FoldSummary:
    """Tallies every method over all the repeats, and from the first keeps the rows of the one named `kept`."""

    tallier: Tallier
    kept: str | None

    def __call__(self, held: Deal, outcomes: Mapping[str, Outcome]) -> tuple[dict[str, Tally], list[HeldOutPiece]]:
        first = held.draw == 0
        pieces = [piece_of(held.cases, outcomes[self.kept], np.flatnonzero(first))] if self.kept and first.any() else []
        return self.tallier(held.cases, outcomes, first), pieces


def record_scheme(
    scheme: Scheme, setup: Setup, units: Units, found: CrossValidated, record: Recorder
) -> dict[str, Tally]:
    """Returns the tallies of the methods that could be fitted in every fold."""
    scored, tallies = found.summary[0] if found.summary else {}, {}
    for name in (method.name for method in setup.methods):
        why = next((why for (failed, _), why in found.failures.items() if failed == name), None)
        if name in scored and not why:
            tallies[name] = scored[name]
            continue
        why = (
            Undefined(f"in at least one fold, {why.reason}", why.fix)
            if why
            else Undefined("no row is held out", "check `cv`")
        )
        record.of(name, scheme.name).unavailable("M.E", f"The cross-validation of `{name}`", why, "warning")
    record_performance(tallies, scheme.name, setup.groups, setup.decision, record, scheme.repeats)
    if (count := int(units.sizes.sum())) < scheme.folds:
        record.note(_few_folds(count, "case" if units.strata is None else "subject", scheme.folds))
    return tallies


def record_frequency(terms: Sequence[str], found: CrossValidated, record: Recorder) -> None:
    ranked = sorted(dict.fromkeys(terms), key=lambda term: -found.chosen[term])
    record.table(
        "selection.frequency", ranked, [[found.chosen[term], found.chosen[term] / found.fitted] for term in ranked]
    )


def note_chance(record: Recorder) -> None:
    share, low, chance = (record.values[record.name(f"M.E.{name}")] for name in ("accuracy", "accuracy_low", "chance"))
    assert isinstance(share, float) and isinstance(low, float) and isinstance(chance, float)
    if low <= chance:
        record.note(_chance_level(share, chance).on("M.E"))


@notice("few_folds", "info")
def _few_folds(units: int, noun: str, folds: int) -> str:
    return f"With {counted(units, noun)} there are {units} folds, not {folds}: one {noun} in each."


@notice("chance_level")
def _chance_level(accuracy: float, chance: float) -> str:
    return (
        f"The cross-validated accuracy of {accuracy:.1%} is not clearly above the "
        f"{chance:.1%} expected by chance, so the rule should not be used to assign cases. "
        "It needs predictors that differ more between the groups, or more data."
    )
