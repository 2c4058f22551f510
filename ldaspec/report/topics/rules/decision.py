"""How posteriors become decisions: priors, costs and thresholds."""

from ldaspec.language.statements.classification import Cost
from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, numeric, words
from ldaspec.report.text.markup import NO_BREAK, capitalized
from ldaspec.report.text.numbers import setting
from ldaspec.report.text.phrases import in_two_lines, sentences
from ldaspec.report.topics.registry import FACTS, RULE_METHODS, TABLES
from ldaspec.wording import listed

_PRIORS = {"equal": "equal", "proportional": "proportional to group size"}


def _mistake(f: Findings, cost: Cost) -> str:
    return f"mistaking {f.group(cost.actual.text)} for {f.group(cost.predicted.text)}"


def threshold_rule(f: Findings) -> str:
    """`late from a posterior probability of 0.2 upwards`, or nothing without `threshold`."""
    if f.spec.threshold is None or not f.results.positive:
        return ""
    return f"{f.group(f.results.positive)} from a posterior probability of {setting(f.spec.threshold)} upwards"


@FACTS.add("Priors", needs="groups")
def priors_fact(f: Findings) -> str:
    given = [f"{f.group(row.label)}{NO_BREAK}{f.style.fraction(row.prior)}" for row in f.rows("groups")]
    text, costs = capitalized(_PRIORS.get(f.spec.priors.kind, "")) or in_two_lines(given), f.spec.costs
    if rule := threshold_rule(f):
        return f"{text}; a case is classified as {rule}"
    if len(costs) == 1:
        return f"{text}; {_mistake(f, costs[0])} costs {setting(costs[0].amount)}, and any other mistake 1"
    return text + ("; mistakes have unequal costs" if costs else "")


@RULE_METHODS.add("decision", needs="groups")
def decision_methods(f: Findings) -> str:
    spec = f.spec
    given = listed((f"{f.style.fraction(row.prior)} for {f.group(row.label)}" for row in f.rows("groups")), most=8)
    costs = listed((f"{setting(cost.amount)} for {_mistake(f, cost)}" for cost in spec.costs), most=6)
    return sentences(
        f"Prior probabilities were {_PRIORS.get(spec.priors.kind, given)}.",
        costs
        and f"Each case went to the group of least expected cost, with a cost of {costs}, and 1 for any other mistake.",
        (rule := threshold_rule(f)) and f"A case was classified as {rule}.",
        "Incomplete cases were classified on the measurements that they had." if spec.missing == "available" else "",
    )


@TABLES.add("costs", tells=lambda f: len(f.spec.costs) > 2)
def costs_table(f: Findings) -> Grid | None:
    columns = [
        words("Actual group", (cost.actual.text for cost in f.spec.costs)),
        words("Assigned to", (cost.predicted.text for cost in f.spec.costs)),
        numeric("Cost", (setting(cost.amount) for cost in f.spec.costs)),
    ]
    note = "Any other mistake costs 1, and a correct assignment 0."
    return Grid("Costs of misclassification", columns, [note]) if f.spec.costs else None
