"""`bootstrap`: intervals for the coefficients of the discriminant functions."""

from collections.abc import Iterator

from ldaspec.analyses.canonical import INTERVALS, record_intervals
from ldaspec.engine.rows import Advance
from ldaspec.errors import Undefined
from ldaspec.evaluation.bootstrap import resampled_coefficients
from ldaspec.language.spec import Spec
from ldaspec.resampling.bootstrap import Bootstrap
from ldaspec.resampling.folds import Units
from ldaspec.running.stage import Passes, Run, Stage
from ldaspec.wording import counted


def stages(spec: Spec) -> Iterator[Stage]:
    if spec.bootstrap:
        action = f"Find the discriminant functions of {counted(spec.bootstrap, 'bootstrap sample')}"
        yield Stage("Bootstrapping", action, _bootstrap, Passes(1 + bool(spec.subject)))


def _bootstrap(run: Run, advance: Advance) -> None:
    dataset, view, functions = run.training, run.fit.view, run.rule and run.rule.functions
    with run.record.attempt(" ".join(INTERVALS), "The bootstrap intervals", "warning"):
        run.fit.prepared().require_linear()
        if view.setup.fits_pls:
            raise Undefined("the PLS components were fitted to the groups, and every sample would have others")
        if not functions or not functions.names:
            raise Undefined("no function separates the groups")
        assert run.spec.bootstrap
        draws = Bootstrap(run.spec.bootstrap, Units.of(view.rows, dataset.group_units, dataset.subjects, run.spec.seed))
        if draws.units.sizes.max() < 2:
            raise Undefined("each group has a single subject, so every sample would be the same")
        coefficients = resampled_coefficients(view, functions, draws, advance)
        record_intervals(*coefficients, functions, draws.count, run.record)
