"""Bootstrap intervals for the coefficients of the discriminant functions."""

from ldaspec.citations import Work
from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, GridColumn, leading_predictors, numeric, whole_in, words
from ldaspec.report.text.markup import see
from ldaspec.report.text.numbers import count
from ldaspec.report.text.phrases import part_of, sentences
from ldaspec.report.topics.registry import OTHER_METHODS, PASSAGES, TABLES, cite
from ldaspec.wording import spelled

_EFRON = Work(
    "Efron", "Efron, B.", 1979, "Bootstrap methods: Another look at the jackknife", "Annals of Statistics, 7", "1–26"
)
_MOST_FUNCTIONS = 2
_INTERVALS = "canonical.structure_low"


def _limits(f: Findings, kind: str, function: str) -> list[tuple[float, float]]:
    low, high = (f.table(f"canonical.{kind}_{end}").column(function) for end in ("low", "high"))
    return list(zip(low, high, strict=True))


def _real_functions(f: Findings) -> list[str]:
    """Those that may be interpreted. Where no test says which, the first."""
    significant = f.value("verdict.functions")
    return f.table(_INTERVALS).columns[: 1 if significant is None else round(significant)]


@OTHER_METHODS.add("bootstrap", needs=_INTERVALS)
def bootstrap_methods(f: Findings) -> str:
    drawn = "whole subjects were drawn" if f.spec.subject else "cases were drawn within their groups"
    how = "order and sign" if f.table(_INTERVALS).columns[1:] else "sign"
    samples = f.value("canonical.samples") or 0
    singular = f" (of {count(f.spec.bootstrap)}; the others were singular)" if samples < (f.spec.bootstrap or 0) else ""
    return (
        f"Percentile intervals for the standardized and structure coefficients came from {count(samples)} bootstrap "
        f"samples{singular} {cite(_EFRON)}, in which {drawn}; each solution was matched to the full one in {how}."
    )


@PASSAGES.add("bootstrap", needs=_INTERVALS)
def bootstrap_passage(f: Findings) -> str:
    names, functions, _ = f.table(_INTERVALS)
    if why := f.why_not_valid(_INTERVALS):
        return f"The bootstrap intervals{see('bootstrap')} are too narrow, because {why}."
    real, parts = _real_functions(f), list[str]()
    for function in real[:_MOST_FUNCTIONS] if names[1:] else []:
        limits = _limits(f, "structure", function)
        clear = [name for name, (low, high) in zip(names, limits, strict=True) if low > 0 or high < 0]
        which = f.columns(clear) if 0 < len(clear) < len(names) else part_of(len(names), len(names), "predictor")
        named = f.function(function)
        lead = f"For {named}, it" if parts else f"The 95% interval of the correlation with {named}"
        parts.append(
            f"{lead} {f.tense('excludes')} 0 for "
            f"{which if clear else 'no predictor'}{'' if parts else see('bootstrap')}."
        )
    if f.value("verdict.functions") is not None and len(real) < min(len(functions), _MOST_FUNCTIONS):
        noise = f.function(functions[len(real)])
        parts.append(
            f"{noise} may be noise, so its intervals{'' if parts else see('bootstrap')} should not be interpreted."
        )
    return sentences(*parts)


@TABLES.add("bootstrap", needs=_INTERVALS)
def bootstrap_table(f: Findings) -> Grid:
    names, functions, _ = f.table(_INTERVALS)
    shown, cut = leading_predictors(f, names, _INTERVALS)
    tabled = functions[:_MOST_FUNCTIONS]
    columns = [words("Predictor", (f.label(names[row]) for _ in tabled for row in shown))]
    if tabled[1:]:
        columns.append(words("Function", (f.label(function) for function in tabled for _ in shown)))
    for kind, show in (("standardized", f.style.score), ("structure", f.style.correlation)):
        estimates = [f.table(f"canonical.{kind}").column(function)[row] for function in tabled for row in shown]
        limits = (_limits(f, kind, function)[row] for function in tabled for row in shown)
        columns += [
            numeric("Estimate", map(show, estimates), kind.capitalize()),
            GridColumn("95% CI", [f"[{show(low)}, {show(high)}]" for low, high in limits], over=kind.capitalize()),
        ]
    if not cut and len(functions) > len(tabled):
        cut = (
            f"The first {spelled(len(tabled))} of {spelled(len(functions))} functions are shown. {whole_in(_INTERVALS)}"
        )
    note = (
        f"Percentile intervals from {count(f.value('canonical.samples'))} bootstrap samples. "
        "Coefficients are standardized by the pooled within-group SD."
    )
    return Grid("Coefficients with their bootstrap intervals", columns, [note], cut)
