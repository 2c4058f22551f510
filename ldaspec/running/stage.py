"""A stage of a run, the passes that it states, and what the stages hand on to each other."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ldaspec.analyses.cases.casebook import ListedCase
from ldaspec.analyses.cases.drift import with_own_drift
from ldaspec.analyses.cases.predictions import CaseSink
from ldaspec.analyses.classification.performance import Scoresheet
from ldaspec.analyses.result_set import ResultSet
from ldaspec.analyses.sampling import Plotted
from ldaspec.analyses.scoring import Scored
from ldaspec.data.dataset import Dataset, InputFile, Layout
from ldaspec.data.schema.roles import Roles
from ldaspec.engine.rows import Advance, Rows
from ldaspec.engine.sources import Executor
from ldaspec.errors import Diagnostic, LdaspecError, Undefined, mistake
from ldaspec.evaluation.held_out import HeldOutRows
from ldaspec.evaluation.tally import Tallier
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.fit import Fit
from ldaspec.fitting.frozen import FrozenRule
from ldaspec.fitting.model import Model
from ldaspec.fitting.prepare.screen import Screen
from ldaspec.fitting.view import View
from ldaspec.immutable import immutable
from ldaspec.language.spec import Spec
from ldaspec.language.statements.outputs import CaseFile
from ldaspec.results.recorder import Recorder
from ldaspec.rules.decision import Decision
from ldaspec.rules.linear import LinearRule
from ldaspec.wording import counted, listed

# Told a stage's label, how much of it is done, and out of how much.
Progress = Callable[[str, int, int], None]


@immutable
class Passes:
    """How often a stage goes over the rows: a `fixed` number of times, and more for each of some things."""

    fixed: int = 0
    for_each: tuple[tuple[str, int], ...] = ()

    @staticmethod
    def of_fit(passes: int | None) -> Passes:
        return Passes(for_each=(("step of a fit", 1),)) if passes is None else Passes(passes)

    def __add__(self, other: Passes) -> Passes:
        return Passes(self.fixed + other.fixed, tuple(dict.fromkeys(self.for_each + other.for_each)))

    def times(self, count: int | str) -> Passes:
        """For so many fits, or for each of something that only the data can count."""
        if isinstance(count, int):
            return Passes(self.fixed * count, self.for_each)
        return Passes(0, ((count, self.fixed),) * bool(self.fixed) + self.for_each)

    def __str__(self) -> str:
        parts = [counted(self.fixed, "pass", "passes")] if self.fixed else []
        return listed(parts + [f"{counted(count, 'pass', 'passes')} for each {what}" for what, count in self.for_each])


@dataclass
class Run:
    """A run in progress. Each stage fills in some of this for those after it, and for the outputs with every case.

    One that is given its `dataset`, such as a subset of a survey's rows, reads no data of its own.
    """

    results: ResultSet
    roles: Roles
    executor: Executor
    batch_rows: int | None = None
    dataset: Dataset | None = None
    files: list[InputFile] = field(default_factory=list)

    view: View = field(init=False)  # of all the used rows
    fit: Fit = field(init=False)
    screen: Screen | None = None
    no_screen: Undefined | None = None  # why one that was wanted can't be fitted
    classifiers: tuple[FittedMethod, ...] = ()
    canonical: Model[LinearRule] | None = None  # plain LDA, or where that can't be fitted the shrunk rule
    rule: FrozenRule | None = None
    decision: Decision = field(init=False)
    scored: Scored = field(init=False)
    fold_rows: Rows = field(init=False)
    held_out: Callable[[], HeldOutRows] | None = None
    listed: list[ListedCase] = field(default_factory=list)
    case_sink: CaseSink | None = None  # of `ldaspec predict`, which writes as it classifies
    predicted: list[tuple[CaseFile | None, Dataset]] = field(default_factory=list)

    # Under `split`. The rows of each source are by their part's value, and under "" if they are in none.
    parts: dict[str, Run] = field(default_factory=dict)
    failures: dict[str, tuple[Diagnostic, ...]] = field(default_factory=dict)
    divided: dict[str, Dataset] = field(default_factory=dict)
    divided_cases: list[tuple[CaseFile | None, dict[str, Dataset]]] = field(default_factory=list)
    # In a part: its rows of each source of new cases, in the order in which the stages come to them.
    new_rows: deque[Dataset] = field(default_factory=deque)

    @property
    def spec(self) -> Spec:
        return self.results.spec

    @property
    def training(self) -> Dataset:
        assert self.dataset
        return self.dataset

    @cached_property
    def plotted(self) -> Plotted:
        return Plotted(self.training.group_rows, self.scored.sample)

    def complete_rule(self) -> FrozenRule | None:
        """With the drift of its own training rows, which is worked out only for `predict` and `save`."""
        if self.rule and self.dataset and self.rule.baseline.offset is None:
            self.rule = with_own_drift(self.rule, self.scored.sample)
        return self.rule

    def take_labels(self, layout: Layout) -> None:
        results = self.results
        results.column_labels, results.value_labels = layout.column_labels, layout.value_labels
        results.group_labels, results.factors = layout.group_labels, layout.factors

    def scoresheet(self, name: str, labels: Sequence[str]) -> Scoresheet:
        return Scoresheet(name, labels, self.decision, self.spec.priors.kind == "given")

    def tallier(self, repeats: int = 1) -> Tallier:
        dataset, cases = self.training, float(self.training.group_cases.sum()) * repeats
        return Tallier(
            len(self.view.setup.groups),
            dataset.subjects,
            cases,
            counts_steps="assign" in self.spec.places,
            keeps_certainties=bool(self.decision.least_posterior),
            positive=self.decision.positive,
        )

    @property
    def record(self) -> Recorder:
        results = self.results
        return Recorder(results.values, results.tables, results.notices, results.exhibits)


@immutable
class Stage:
    """One step. `plan` prints its `action`, and progress shows its `label`."""

    label: str
    action: str
    work: Callable[[Run, Advance], None]
    passes: Passes = Passes()


def blamed(why: Undefined, spec: Spec) -> LdaspecError:
    """What the data can't support, as a mistake at the statement that asked for it."""
    span = next((spec.places[word] for word in (why.keyword, "data", "group") if word in spec.places), None)
    return mistake(why.reason, span, help=why.fix)
