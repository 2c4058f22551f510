"""What was done to the predictors before the fit: transformations and principal components."""

from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, field_of, first_rows, numeric, words
from ldaspec.report.text.markup import see
from ldaspec.report.text.numbers import percent
from ldaspec.report.topics.overview.references import cite
from ldaspec.wording import some, verb


def components(f: Findings) -> str:
    rows = f.rows("pca.variance")
    if not rows:
        return ""
    return (
        f"The {some(len(rows), 'component')} {verb(len(rows), 'keeps', 'keep')} {percent(rows[-1].cumulative)} of the "
        f"variance{see('components')}. Components are chosen without regard to the groups, so a difference that lies "
        "in the remainder is lost."
    )


def transform_methods(f: Findings) -> str:
    names = {
        "log": "natural logarithms",
        "log10": "base-10 logarithms",
        "sqrt": "square roots",
        "clr": f"centred log-ratios {cite('clr')}",
        "snv": f"standard normal variates {cite('snv')}",
    }
    steps = [names[step.kind] for step in f.spec.transforms if step.kind != "pca"]
    if f.spec.pca:
        scale = "correlation" if f.spec.standardize else "covariance"
        leading = some(len(f.rows("pca.variance")) or f.spec.pca.components, "principal component")
        steps.append(f"the first {leading.removeprefix('one ')} of their {scale} matrix")
    return f"The measurements were converted to {', and then to '.join(steps)}." if steps else ""


def transform_note(f: Findings) -> str:
    steps = [step.kind for step in f.spec.transforms if step.kind != "pca"]
    return f"Values are after the transformation ({', then '.join(steps)})." if steps else ""


def components_table(f: Findings) -> Grid | None:
    rows, cut = first_rows(f.rows("pca.variance"), "components", "pca.variance")
    if not rows:
        return None
    columns = [
        words("Component", (row.label for row in rows)),
        numeric("Variance", f.style.column([row.variance for row in rows])),
        field_of("Share", rows, "proportion", percent),
        field_of("Cumulative", rows, "cumulative", percent),
    ]
    return Grid("Principal components used as predictors", columns, [cut])
