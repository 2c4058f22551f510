"""The rows that were read, used and left out."""

from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, stub, words
from ldaspec.report.text.numbers import count
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.registry import FACTS, RULE_METHODS, TABLES
from ldaspec.wording import counted, listed, some


def _left_out(f: Findings) -> dict[str, float]:
    """How many rows were left out for each reason that applies. Those outside a part are none of its own."""
    return {
        why: n
        for why in ("filtered", "incomplete", "unlabelled")[bool(f.results.part) :]
        if (n := f.value(f"data.rows_{why}"))
    }


@FACTS.add("Rows", needs="data.rows_used")
def rows_fact(f: Findings) -> str:
    read, used, excluded = f.data.rows_read, f.data.rows_used, f.data.rows_excluded
    read -= f.data.rows_filtered if f.results.part else 0
    names = {} if f.spec.filters else {"filtered": "of weight 0"}
    reasons = ", ".join(f"{count(n)} {names.get(why, why)}" for why, n in _left_out(f).items())
    left_out = f"{count(read - used)} left out ({reasons})" if reasons else "none left out"
    implied = None if "weights" in f.spec.places else f.spec.weights
    by_file = f" by {f.column(implied.text)}, the file’s WEIGHT BY" if implied else ""
    weighted = f"{counted(f.data.cases, 'case')} after weighting{by_file}"
    if f.spec.has_sampling_weights:
        weighted = f"weighted to an effective sample size of {count(f.data.cases)}"
    parts = [
        f"{count(read)} {'in this part' if f.results.part else 'read'}, {left_out}, {count(used)} used",
        f"{counted(excluded, 'outlier')} among them scored but not fitted" if excluded else "",
        weighted if f.spec.weights else "",
        counted(f.data.subjects, "subject") if f.data.subjects else "",
    ]
    return "; ".join(filter(None, parts))


@RULE_METHODS.add("data", needs="data.cases")
def data_methods(f: Findings) -> str:
    spec, names = f.spec, f.projected or f.candidates
    measured = some(len(names), "predictor" if f.groups else "variable")
    measured += f" ({f.columns(names, 12)})" if 0 < len(names) <= 12 else ""
    cases = some(round(f.data.rows_used if spec.has_sampling_weights else f.data.cases), "case")
    if spec.weights and not spec.has_sampling_weights:
        cases += f" ({counted(f.data.rows_used, 'row')} weighted by {f.column(spec.weights.text)})"
    cases += f" from {counted(f.data.subjects, 'subject')}" if f.data.subjects else ""
    by = "the combinations of" if f.group_columns[1:] else "defined by"
    groups = f" in {some(len(f.groups), 'group')}, {by} {f.columns(f.group_columns, 9)}," if f.groups else ""
    joint = "and" if len(spec.filters) > 1 else ""
    conditions = " and ".join(f.in_words.condition(node, within=joint) for node in spec.filters)
    unqualified = "that did not qualify" + " or had a weight of 0" * bool(spec.weights)
    filtered = unqualified if conditions else "with a weight of 0"
    reasons = {"filtered": filtered, "incomplete": "with a missing value", "unlabelled": "with no group label"}
    left_out = [f"{counted(n, 'row')} {reasons[why]}" for why, n in _left_out(f).items()]
    derived = [f"{f.column(derive.name.text)} as {f.in_words.formula(derive.expression)}" for derive in spec.derives]
    more = f"; and {some(len(derived) - 6, 'more variable')}" if len(derived) > 6 else ""
    redundant = f.notices("collinear") or f.notices("constant_column")
    return sentences(
        f"We analysed {cases}{groups} on {measured}.",
        f"Rows qualified if {conditions}." if conditions else "",
        f"We left out {listed(left_out)}." if left_out else "",
        f"We computed {'; '.join(derived[:6])}{more}." if derived else "",
        "Predictors that were constant, or a linear combination of others, were dropped." if redundant else "",
    )


@TABLES.add("left_out", needs="data.left_out")
def left_out_table(f: Findings) -> Grid:
    rows = f.rows("data.left_out")[:25]
    total = max(f.data.rows_incomplete + f.data.rows_unlabelled, len(f.rows("data.left_out")))
    columns = [stub(f.id_heading, rows), words("Reason", (row.text("reason") for row in rows))]
    cut = f"The first {len(rows)} of {count(total)} are shown." if total > len(rows) else ""
    return Grid("Rows left out of the fit", columns, cut=cut)
