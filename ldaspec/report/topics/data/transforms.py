"""What was done to the predictors before the fit: transformations and principal components."""

from ldaspec.citations import Work
from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, first_rows, numeric, shares, stub
from ldaspec.report.text.markup import see
from ldaspec.report.text.numbers import percent
from ldaspec.report.topics.registry import PASSAGES, RULE_METHODS, TABLES, cite
from ldaspec.wording import some, verb

# fmt: off
_AITCHISON = Work("Aitchison", "Aitchison, J.", 1982, "The statistical analysis of compositional data",
    "Journal of the Royal Statistical Society, Series B, 44", "139–177")
_BARNES = Work("Barnes et al.", "Barnes, R. J., Dhanoa, M. S., & Lister, S. J.", 1989,
    "Standard normal variate transformation and de-trending of near-infrared diffuse reflectance spectra",
    "Applied Spectroscopy, 43", "772–777")
# fmt: on
_PRODUCTS = {
    "log": "natural logarithms",
    "log10": "base-10 logarithms",
    "sqrt": "square roots",
    "clr": f"centred log-ratios {cite(_AITCHISON)}",
    "snv": f"standard normal variates {cite(_BARNES)}",
}


@RULE_METHODS.add("transforms")
def transform_methods(f: Findings) -> str:
    steps = [_PRODUCTS[step.kind] for step in f.spec.transforms if step.kind != "pca"]
    if f.spec.pca:
        kept = len(f.rows("pca.variance")) or f.spec.pca.components
        leading = "principal component" if kept == 1 else some(kept, "principal component")
        steps.append(f"the first {leading} of their {'correlation' if f.spec.standardize else 'covariance'} matrix")
    return f"The measurements were converted to {', and then to '.join(steps)}." if steps else ""


def transform_note(f: Findings) -> str:
    steps = [_PRODUCTS[step.kind].partition(" (")[0] for step in f.spec.transforms if step.kind != "pca"]
    return f"The measurements were first converted to {', and then to '.join(steps)}." if steps else ""


@PASSAGES.add("components", needs="pca.variance")
def components_passage(f: Findings) -> str:
    rows = f.rows("pca.variance")
    return (
        f"The {some(len(rows), 'component')} {verb(len(rows), 'keeps', 'keep')} {percent(rows[-1].cumulative)} of the "
        f"variance{see('components')}. Components are chosen without regard to the groups, so a difference that lies "
        "in the remainder is lost."
    )


@TABLES.add("components", needs="pca.variance")
def components_table(f: Findings) -> Grid:
    rows, cut = first_rows(f.rows("pca.variance"), "components", "pca.variance")
    variances = numeric("Variance", f.style.column([row.variance for row in rows]))
    return Grid("Principal components used as predictors", [stub("Component", rows), variances, *shares(rows)], cut=cut)
