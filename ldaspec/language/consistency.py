"""Mistakes that lie between statements: what needs, or rules out, what."""

from collections.abc import Callable, Iterator, Sequence

from ldaspec import limits
from ldaspec.errors import Diagnostic, Span
from ldaspec.language.derived import unused_columns
from ldaspec.language.expectations import TAKEN_BY_METHOD_RESULTS, TAKEN_BY_RESULTS, expectation_mistakes
from ldaspec.language.saving import obstacles_to_saving
from ldaspec.language.spec import STATEMENTS, Spec
from ldaspec.language.split import output_mistakes
from ldaspec.language.statements.columns import Group
from ldaspec.language.statements.crossvalidation import Scheme
from ldaspec.language.statements.outputs import CASE_PLACEHOLDER
from ldaspec.language.statements.sources import Validate
from ldaspec.methods.method import Method
from ldaspec.syntax.hints import place_of


def inconsistencies(spec: Spec, broken: set[str]) -> Iterator[Diagnostic]:
    """`broken` has the keywords of statements that were left out for their mistakes: no rule relies on those."""
    sets = (
        (spec.methods, limits.METHODS, "methods"),
        ((*spec.schemes, *spec.validations), limits.EVALUATIONS, "`cv` and `validate` statements"),
    )
    for named, most, what in sets:
        if len(named) > most:
            yield Diagnostic(f"there are too many {what}: the limit is {most}", named[most].span)
            return
    for rule, relies_on in _RULES:
        if not broken.intersection(relies_on.split()):
            yield from rule(spec)


def _beside_use(spec: Spec) -> Iterator[Diagnostic]:
    if not spec.use:
        return
    for keyword, span in spec.places.items():
        if not STATEMENTS[keyword].beside_use:
            help = "a saved rule is never fitted again: put this in the spec that has `save`"
            if keyword in ("data", "export"):
                help = 'to classify a file with the saved rule, write: predict "new.csv", to = "scored.csv"'
            yield Diagnostic(f"`{keyword}` can't go with `use`", span, help=help)
    for plot in spec.plots:
        if not plot.of_posteriors:
            help = "put this in the spec that has `save`"
            yield Diagnostic(f"`plot {plot.kind}` can't go with `use`", plot.span, "a saved rule holds no rows", help)
        elif not spec.validations:
            help = 'add `validate "controls.csv"`'
            yield Diagnostic(f"beside `use`, `plot {plot.kind}` needs cases of known groups", plot.span, help=help)
    if spec.group and spec.group != Group(spec.group.column, similar=spec.group.similar, crossed=spec.group.crossed):
        label = "the saved rule has its groups already"
        yield Diagnostic("beside `use`, `group` only names the column of labels", spec.group.span, label)
    if spec.nondetects and (spec.nondetects.codes or spec.nondetects.columns):
        help = "their limits come from the training data: put them in the spec that has `save`"
        yield Diagnostic("beside `use`, `nondetects` takes no codes", spec.nondetects.span, help=help)


def _use_has_work(spec: Spec) -> Iterator[Diagnostic]:
    if spec.use and not (spec.validations or spec.predictions or spec.data or spec.save):
        help = 'add `predict "new.csv"` or `validate "controls.csv"`'
        yield Diagnostic("`use` has nothing to apply the rule to", spec.places["use"], help=help)


def _without_group(spec: Spec) -> Iterator[Diagnostic]:
    if spec.group or spec.use:
        return
    needs: list[tuple[str, Span | None]] = [
        (keyword, span)
        for keyword, span in spec.places.items()
        if STATEMENTS[keyword].needs_group and span.text.lower().split()[1:] != ["none"]
    ]
    needs += [(f"plot {plot.kind}", plot.span) for plot in spec.plots if plot.kind not in ("scatter", "histogram")]
    if (step := spec.projection) and (step.kind == "pls" or spec.tunes_components):
        needs.append((step.spelt(), step.span))
    if spec.distances.between == "groups":
        needs.append(("between = groups", spec.distances.span))
    if spec.outliers.centre == "group":
        needs.append(("from = group", spec.outliers.span))
    if spec.missing == "available":
        needs.append(("missing available", spec.places["missing"]))
    for what, span in needs:
        yield Diagnostic(f"`{what}` needs groups", span, help="name the column of labels, as in: group species")


def _unique(named: Sequence[Method | Scheme | Validate], taken: frozenset[str], how: str) -> Iterator[Diagnostic]:
    seen: dict[str, Span | None] = {}
    # A default has no place to point at, so it goes first and is never the one at fault.
    for item in sorted(named, key=lambda item: item.span is not None):
        folded = item.name.casefold()
        if folded in taken:
            yield Diagnostic(f"the name `{item.name}` is taken by other results", item.span, "choose another")
        elif folded in seen:
            first = seen[folded]
            label = f"the first is on {place_of(first, item.span)}" if first and item.span else ""
            help = f"give this one a name of its own, {how}"
            yield Diagnostic(f"two sets of results would be named `{item.name}`", item.span, label, help)
        seen.setdefault(folded, item.span)


def _names(spec: Spec) -> Iterator[Diagnostic]:
    yield from _unique(spec.methods, TAKEN_BY_RESULTS, "as in `lda(name = second)`")
    yield from _unique([*spec.schemes, *spec.validations], TAKEN_BY_METHOD_RESULTS, "by adding `, name = second`")


def _costs_have_priors(spec: Spec) -> Iterator[Diagnostic]:
    if spec.costs and spec.group and not spec.use and "priors" not in spec.places:
        label = "the cheapest decision depends on how common each group is"
        help = "add `priors proportional`, `priors equal`, or a prior for each group"
        yield Diagnostic("`cost` needs a `priors` statement", spec.costs[0].span, label, help)


def threshold_conflicts(spec: Spec) -> Iterator[Diagnostic]:
    if spec.threshold is None:
        return
    rivals = {"cost": spec.costs, "cutoff": any(method.probability_cutoff is not None for method in spec.methods)}
    for rival in (name for name, present in rivals.items() if present):
        help = f"remove `threshold`, or save the rule again without `{rival}`" if spec.use else "remove one of them"
        yield Diagnostic(f"`threshold` and `{rival}` both say where to decide", spec.places.get("threshold"), help=help)


def _one_mixture(spec: Spec) -> Iterator[Diagnostic]:
    for second in [one for one in spec.predictions if one.mixture][1:]:
        help = "give each batch a spec of its own, or read several files as one with `*`"
        yield Diagnostic("only one `predict` can have `mixture = yes`", second.span, help=help)


def _case_reports_suit(spec: Spec) -> Iterator[Diagnostic]:
    for report in (report for report in spec.reports if report.is_for_each_case):
        yield from report.case_mistakes()
    for file in (*spec.exports, *spec.save, *(one.to for one in spec.predictions)):
        if file and CASE_PLACEHOLDER in file.written:
            yield Diagnostic(
                f"only a `report` can be written for each `{CASE_PLACEHOLDER}`", file.span, "remove it from the name"
            )


def _methods_suit(spec: Spec) -> Iterator[Diagnostic]:
    for method in spec.methods:
        if method.probability_cutoff is not None and spec.costs:
            help = "remove `cutoff`, and the costs set it; or remove `cost`"
            yield Diagnostic("`cutoff` and `cost` both say where to decide", method.span, help=help)


def _available_suits(spec: Spec) -> Iterator[Diagnostic]:
    for step in spec.transforms:
        if spec.missing == "available" and (step.mixes_columns or step.covariates):
            label = "this needs every predictor of a row"
            help = "write `missing drop`, or remove the transform"
            yield Diagnostic(f"`missing available` can't go with `{step.kind}`", step.span, label, help)


def _equation_is_not_first(spec: Spec) -> Iterator[Diagnostic]:
    """Only a comparison may be had without saying which fitted method it is with."""
    if not spec.equations or not (stated := spec.equations[0].span):
        return
    main, uses = spec.methods[0], [keyword for keyword in ("predict", "export", "save") if keyword in spec.places]
    if uses and not (main.span and main.span.start < stated.start):
        help = f"put `{main.kind}` first in `method`; for the equation's own answers, `derive` and `keep` them"
        yield Diagnostic(f"`{uses[0]}` goes by the main method, which an equation can't be", stated, help=help)


def _sampling_weights_suit(spec: Spec) -> Iterator[Diagnostic]:
    if not spec.has_sampling_weights:
        return
    counting = [
        (method.kind if method.is_learner else "estimator = mcd", method.span)
        for method in spec.methods
        if method.most_rows
    ]
    counting += [("estimator = mcd", spec.outliers.span)] * (spec.outliers.estimator == "mcd")
    for what, span in counting:
        help = "remove it, or write `weights none` to count each row once"
        yield Diagnostic(f"`{what}` can't go with sampling weights", span, "this counts whole rows", help)
    for scheme in (scheme for scheme in spec.schemes if scheme.permutations):
        label = "rows with different weights can't trade labels fairly"
        help = "remove `permutations`: the test of κ against chance allows for the weights"
        yield Diagnostic("`permutations` can't go with sampling weights", scheme.span, label, help)


def _derived_are_used(spec: Spec) -> Iterator[Diagnostic]:
    if not spec.use:
        yield from unused_columns(spec)


# Each rule, with the keywords of the statements that it relies on.
_RULES: tuple[tuple[Callable[[Spec], Iterator[Diagnostic]], str], ...] = (
    (_beside_use, ""),
    (_use_has_work, "validate predict save"),
    (_without_group, "group use"),
    (output_mistakes, "split"),
    (_names, ""),
    (_costs_have_priors, "priors"),
    (threshold_conflicts, ""),
    (_one_mixture, ""),
    (_case_reports_suit, ""),
    (_methods_suit, ""),
    (obstacles_to_saving, ""),
    (_available_suits, ""),
    (_sampling_weights_suit, ""),
    (
        _derived_are_used,
        "derive transform predictors group split id subject weights where method cv plot export predict",
    ),
    (_equation_is_not_first, ""),
    (expectation_mistakes, "group use method cv validate"),
)
