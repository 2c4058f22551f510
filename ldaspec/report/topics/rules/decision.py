"""How posteriors become decisions: priors, costs and thresholds."""

from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, numeric, words
from ldaspec.report.text.markup import NO_BREAK
from ldaspec.report.text.numbers import setting
from ldaspec.report.text.phrases import in_two_lines, sentences
from ldaspec.report.topics.validation.coverage import sets_cases_aside
from ldaspec.wording import listed


def decision_methods(f: Findings) -> str:
    spec = f.spec
    given = listed((f"{f.style.fraction(row.prior)} for {f.group(row.label)}" for row in f.rows("groups")), most=8)
    priors = {"equal": "equal", "proportional": "proportional to group size"}.get(spec.priors.kind, given)
    costs = [
        f"{setting(cost.amount)} for mistaking {f.group(cost.actual.text)} for {f.group(cost.predicted.text)}"
        for cost in spec.costs
    ]
    withheld = []
    if spec.assign.posterior:
        withheld.append(f"undetermined if its posterior probability was below {setting(spec.assign.posterior)}")
    has_unknowns = spec.predictions or f.table(f"{f.main}.unlabelled") or withheld
    reported = any(sets_cases_aside(f, f"{f.main}.{one.name}") for one in f.evaluations)
    if (has_unknowns or reported) and spec.assign.typicality:
        withheld.append(f"atypical if its typicality was below {setting(spec.assign.typicality)} for every group")
    return sentences(
        f"Prior probabilities were {priors}.",
        f"Each case went to the group of least expected cost, with a cost of {listed(costs, most=6)}, "
        "and 1 for any other mistake."
        if costs
        else "",
        f"A case was reported as {', and as '.join(withheld)}." if withheld else "",
        "Incomplete cases were classified on the measurements that they had." if spec.missing == "available" else "",
    )


def priors_fact(f: Findings) -> str:
    rows = f.rows("groups") if f.groups else []
    if not rows:
        return ""
    text = {"equal": "Equal", "proportional": "Proportional to group size"}.get(f.spec.priors.kind)
    text = text or in_two_lines([f"{f.group(row.label)}{NO_BREAK}{f.style.fraction(row.prior)}" for row in rows])
    if len(f.spec.costs) == 1:
        cost = f.spec.costs[0]
        mistake = f"mistaking {f.group(cost.actual.text)} for {f.group(cost.predicted.text)}"
        return f"{text}; {mistake} costs {setting(cost.amount)}, and any other mistake 1"
    return text + ("; mistakes have unequal costs" if f.spec.costs else "")


def costs_table(f: Findings) -> Grid | None:
    if not f.spec.costs:
        return None
    columns = [
        words("Actual group", (cost.actual.text for cost in f.spec.costs)),
        words("Assigned to", (cost.predicted.text for cost in f.spec.costs)),
        numeric("Cost", (setting(cost.amount) for cost in f.spec.costs)),
    ]
    return Grid("Costs of misclassification", columns, ["Any other mistake costs 1, and a correct assignment 0."])
