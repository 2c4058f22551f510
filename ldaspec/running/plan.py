"""The plan: the stages that a spec compiles to. `ldaspec plan` prints this list, and a run executes it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

from ldaspec.immutable import immutable
from ldaspec.language.files import outputs_of
from ldaspec.language.resolve import resolved_statements
from ldaspec.language.spec import Spec
from ldaspec.running.stage import Progress, Run, Stage
from ldaspec.running.stages import bootstrapping, crossvalidating, describing, fitting, new_data, splitting
from ldaspec.wording import listed

_MORE_PASSES = (
    "A pass goes over the rows once. A stage takes more if its samples don't all fit in memory at once,\n"
    "or if the data is so ill-conditioned that its moments have to be taken again."
)


@immutable
class Plan:
    spec: Spec
    stages: tuple[Stage, ...]

    @staticmethod
    def of(spec: Spec, predictors: Sequence[str]) -> Plan:
        """`predictors` are as the data's first rows show them."""
        return Plan(spec, tuple(_stages(spec, predictors)))

    def execute(self, run: Run, progress: Progress) -> None:
        for stage in self.stages:
            progress(stage.label, 0, 1)
            stage.work(run, partial(progress, stage.label))

    def __str__(self) -> str:
        lines = [f"Plan for {self.spec.title}", "", "Stages"]
        for number, stage in enumerate(self.stages, 1):
            lines.append(f"{number:>4}. {stage.action}" + (f" [{passes}]" if (passes := str(stage.passes)) else ""))
        lines += ["", _MORE_PASSES]
        if outputs := outputs_of(self.spec):
            lines += ["", f"Writes {listed(file.written for file in outputs)}"]
        lines += ["", "Settings"]
        for keyword, arguments in resolved_statements(self.spec):
            lines.append(f"  {keyword} {arguments}" + ("" if keyword in self.spec.places else "  # default"))
        return "\n".join(lines)


def _stages(spec: Spec, predictors: Sequence[str]) -> Iterator[Stage]:
    to_rule = [new_data.load_rule(spec.use)] if spec.use else _fitting_stages(spec, predictors)
    return splitting.stages(spec, to_rule) if spec.split else chain(to_rule, new_data.stages(spec))


def _fitting_stages(spec: Spec, predictors: Sequence[str]) -> Iterator[Stage]:
    yield from fitting.stages(spec, predictors)
    yield from describing.stages(spec)
    yield from bootstrapping.stages(spec)
    yield from crossvalidating.stages(spec)
    yield from describing.rule_stages(spec)
