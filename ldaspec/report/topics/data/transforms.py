"""What was done to the predictors before the fit: transformations and components."""

from ldaspec.citations import Work
from ldaspec.language.statements.preparation import Transform
from ldaspec.report.findings import Findings, Row
from ldaspec.report.tables.model import Grid, field_of, first_rows, numeric, shares, stub
from ldaspec.report.text.markup import capitalized, see
from ldaspec.report.text.numbers import percent
from ldaspec.report.topics.registry import PASSAGES, RULE_METHODS, TABLES, cite
from ldaspec.wording import some, verb

# fmt: off
_AITCHISON = Work("Aitchison", "Aitchison, J.", 1982, "The statistical analysis of compositional data",
    "Journal of the Royal Statistical Society, Series B, 44", "139–177")
_BARNES = Work("Barnes et al.", "Barnes, R. J., Dhanoa, M. S., & Lister, S. J.", 1989,
    "Standard normal variate transformation and de-trending of near-infrared diffuse reflectance spectra",
    "Applied Spectroscopy, 43", "772–777")
_SAVITZKY = Work("Savitzky & Golay", "Savitzky, A., & Golay, M. J. E.", 1964,
    "Smoothing and differentiation of data by simplified least squares procedures",
    "Analytical Chemistry, 36", "1627–1639")
_BARKER = Work("Barker & Rayens", "Barker, M., & Rayens, W.", 2003, "Partial least squares for discrimination",
    "Journal of Chemometrics, 17", "166–173")
# fmt: on
_FEW_COMPONENTS = 10
_PRODUCTS = {
    "log": "natural logarithms",
    "log10": "base-10 logarithms",
    "sqrt": "square roots",
    "clr": f"centred log-ratios {cite(_AITCHISON)}",
    "snv": f"standard normal variates {cite(_BARNES)}",
}


def _product(step: Transform) -> str:
    if step.kind != "savgol":
        return _PRODUCTS[step.kind]
    what = ("smoothed values", "first derivatives", "second derivatives")[step.derivative]
    return f"{what} by a quadratic filter over {step.window:,} points {cite(_SAVITZKY)}"


def _components(f: Findings) -> list[Row]:
    return f.rows("pca.variance") or f.rows("pls.variance")


@RULE_METHODS.add("transforms")
def transform_methods(f: Findings) -> str:
    steps = list(map(_product, f.spec.row_transforms))
    if f.covariates:
        slopes = "pooled within-group slopes" if f.groups else "regression slopes"
        steps.append(f"values adjusted for {f.covariates} by their {slopes}")
    if f.spec.projection:
        kept, pls = len(_components(f)) or f.spec.components, f.spec.projection.kind == "pls"
        noun = "partial least squares (PLS) component" if pls else "principal component"
        leading = "the first " + (noun if kept == 1 else some(kept, noun) if kept else f"{noun}s")
        if pls:
            scaled = "standardized" if f.spec.standardize else "centred"
            steps.append(f"{leading} that relate their {scaled} values to the groups {cite(_BARKER)}")
        else:
            steps.append(f"{leading} of their {'correlation' if f.spec.standardize else 'covariance'} matrix")
    return f"The measurements were converted to {', and then to '.join(steps)}." if steps else ""


def transform_note(f: Findings) -> str:
    steps = [_product(step).partition(" (")[0] for step in f.spec.row_transforms]
    steps += [f"values adjusted for {f.covariates}"] * bool(f.covariates)
    return f"The measurements were first converted to {', and then to '.join(steps)}." if steps else ""


@PASSAGES.add("components")
def components_passage(f: Findings) -> str:
    if not (rows := _components(f)):
        return ""
    count, last = len(rows), rows[-1]
    kept = f"The {some(count, 'component')} {f.tense(verb(count, 'keeps', 'keep'))} {percent(last.cumulative)} of the"
    if f.table("pls.variance"):
        return (
            f"{kept} predictors’ variance, and {f.tense(verb(count, 'fits', 'fit'))} "
            f"{percent(last.groups_cumulative)} of that "
            f"of group membership{see('components')}. PLS components are made to separate these very cases, so their "
            "plots and distances flatter the separation. Only held-out cases show how well new ones are told apart."
        )
    return (
        f"{kept} variance{see('components')}. Components are chosen without regard to the groups, so a difference that "
        "lies in the remainder is lost."
    )


@TABLES.add("components", tells=lambda f: 1 < len(_components(f)) <= _FEW_COMPONENTS)
def components_table(f: Findings) -> Grid | None:
    pls = bool(f.table("pls.variance"))
    rows, cut = first_rows(_components(f), "components", "pls.variance" if pls else "pca.variance")
    columns = [numeric("Variance", f.style.column([row.variance for row in rows])), *shares(rows)]
    if pls:
        columns = [column._replace(over="Of the predictors") for column in columns]
        heads = {"Share": "groups", "Cumulative": "groups_cumulative"}
        columns += [field_of(head, rows, name, percent, "Of group membership") for head, name in heads.items()]
    caption = f"{capitalized(f.component_noun)}s used as predictors"
    return Grid(caption, [stub("Component", rows), *columns], cut=cut) if rows else None
