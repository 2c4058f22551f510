"""The rows that were read, used and left out."""

from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, words
from ldaspec.report.text.markup import code
from ldaspec.report.text.numbers import count
from ldaspec.report.text.phrases import sentences
from ldaspec.wording import counted, listed, some


def data_methods(f: Findings) -> str:
    spec, loadings = f.spec, f.table("pca.loadings")
    names = loadings.rows if loadings else f.value("data.candidates") or f.value("data.predictors") or []
    measured = some(len(names), "predictor" if f.groups else "variable")
    measured += f" ({f.columns(names, 12)})" if 0 < len(names) <= 12 else ""
    cases = some(round(f.value("data.cases") or f.value("data.rows_used") or 0), "case")
    if spec.weights:
        cases += f" ({counted(f.value('data.rows_used') or 0, 'row')} weighted by {f.column(spec.weights.text)})"
    if subjects := f.value("data.subjects"):
        cases += f" from {counted(subjects, 'subject')}"
    groups = f" in {some(len(f.groups), 'group')}, defined by {f.column(f.group_column)}," if f.groups else ""
    reasons = {
        "filtered": f"that did not meet {listed(code(node.span.text) for node in spec.filters)}"
        if spec.filters
        else "with a weight of 0",
        "incomplete": "with a missing value",
        "unlabelled": "with no group label",
    }
    left_out = [f"{counted(n, 'row')} {why}" for name, why in reasons.items() if (n := f.value(f"data.rows_{name}"))]
    derived = [f"{f.column(derive.name.text)} as {code(derive.expression.span.text)}" for derive in spec.derives]
    redundant = f.notices("collinear") or f.notices("constant_column")
    return sentences(
        f"We analysed {cases}{groups} on {measured}.",
        f"We left out {listed(left_out)}." if left_out else "",
        f"We computed {listed(derived, most=6)}." if derived else "",
        "Predictors that were constant, or a linear combination of others, were dropped." if redundant else "",
    )


def rows_fact(f: Findings) -> str:
    read, used = f.value("data.rows_read"), f.value("data.rows_used")
    if read is None or used is None:
        return ""
    reasons = [
        f"{count(n)} {'of weight 0' if reason == 'filtered' and not f.spec.filters else reason}"
        for reason in ("filtered", "incomplete", "unlabelled")
        if (n := f.value(f"data.rows_{reason}"))
    ]
    left_out = f"{count(read - used)} left out ({', '.join(reasons)})" if reasons else "none left out"
    parts = [f"{count(read)} read, {left_out}, {count(used)} used"]
    if excluded := f.value("data.rows_excluded"):
        parts.append(f"{counted(excluded, 'outlier')} among them scored but not fitted")
    if f.spec.weights:
        parts.append(f"{counted(f.value('data.cases') or used, 'case')} after weighting")
    if subjects := f.value("data.subjects"):
        parts.append(counted(subjects, "subject"))
    return "; ".join(parts)


def left_out_table(f: Findings) -> Grid | None:
    every = f.rows("data.left_out")
    if not every:
        return None
    rows = every[:25]
    total = max((f.value("data.rows_incomplete") or 0) + (f.value("data.rows_unlabelled") or 0), len(every))
    return Grid(
        "Rows left out of the fit",
        [words(f.id_heading, (row.label for row in rows)), words("Reason", (row.reason for row in rows))],
        [f"The first {len(rows)} of {count(total)} are shown." if total > len(rows) else ""],
    )
