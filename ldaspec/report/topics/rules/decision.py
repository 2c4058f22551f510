"""How posteriors become decisions: priors, costs and thresholds."""

import math

from ldaspec.language.statements.classification import Cost
from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, numeric, words
from ldaspec.report.text.markup import NO_BREAK, capitalized
from ldaspec.report.text.numbers import percent, setting, significant
from ldaspec.report.text.phrases import in_two_lines, sentences
from ldaspec.report.topics.registry import FACTS, RULE_METHODS, TABLES
from ldaspec.wording import listed

_PRIORS = {"equal": "equal", "proportional": "proportional to group size"}
# Priors that multiply the odds between two groups by this much are worth a sentence.
_FAR_FROM_SHARES = 3


def _mistake(f: Findings, cost: Cost) -> str:
    return f"mistaking {f.group(cost.actual.text)} for {f.group(cost.predicted.text)}"


def threshold_rule(f: Findings) -> str:
    """`late from a posterior probability of 0.2 upwards`, or nothing without `threshold`."""
    if f.spec.threshold is None or not f.results.positive:
        return ""
    return f"{f.group(f.results.positive)} from a posterior probability of {f.style.limit(f.spec.threshold)} upwards"


@FACTS.add("Priors", needs="groups")
def priors_fact(f: Findings) -> str:
    given = [f"{f.group(row.label)}{NO_BREAK}{f.style.fraction(row.prior)}" for row in f.rows("groups")]
    text, costs = capitalized(_PRIORS.get(f.spec.priors.kind, "")) or in_two_lines(given), f.spec.costs
    if rule := threshold_rule(f):
        text += f"; a case is classified as {rule}"
    elif len(costs) == 1:
        text += f"; {_mistake(f, costs[0])} costs {setting(costs[0].amount)}, and any other mistake 1"
    elif costs:
        text += "; mistakes have unequal costs"
    return ". ".join(filter(None, [text, tilt_of_priors(f)]))


def tilt_of_priors(f: Findings) -> str:
    """What priors that are far from the sample's shares do to the posteriors. It has no full stop."""
    groups = sorted((row for row in f.rows("groups") if row.prior), key=lambda row: row.prior / row.n)
    least, most, main = groups[0], groups[-1], f.spec.methods[0]
    factor = most.prior / most.n / (least.prior / least.n)
    if not _FAR_FROM_SHARES <= factor < math.inf or main.probability_cutoff is not None:
        return ""
    raised = f.group(most.label)
    if len(f.groups) > 2:
        odds = f"the odds of {raised} over {f.group(least.label)} by {significant(factor, 2)}"
        return f"Against the sample’s shares, these priors multiply {odds}"
    return (
        f"As {raised} is {percent(most.n / (most.n + least.n), 0)} of the sample, these priors raise its posteriors: "
        f"one of {f.style.probability(0.5)} would be {f.style.probability(1 / (1 + factor))} at the sample’s shares"
    )


def cost_outcome(f: Findings) -> str:
    """The expected cost against that of the cheapest constant answer; nothing without `cost`."""
    if not f.headline or not (answers := f.rows(f"{f.main}.{f.headline.name}.constant_costs")):
        return ""
    cost, best = f.values(f.main, f.headline.name).expected_cost, min(answers, key=lambda row: row.cost)
    relation = "against" if cost < best.cost * (1 - 1e-9) else "which is no less than the"
    return (
        f"{capitalized(f.headline.source)}, the rule’s expected cost {f.tense('is')} {f.style.number(cost)} a case, "
        f"{relation} "
        f"{f.style.number(best.cost)} for always answering {f.group(best.label)}, the cheapest constant answer."
    )


@RULE_METHODS.add("decision", needs="groups")
def decision_methods(f: Findings) -> str:
    spec = f.spec
    given = listed((f"{f.style.fraction(row.prior)} for {f.group(row.label)}" for row in f.rows("groups")), most=8)
    costs = listed((f"{setting(cost.amount)} for {_mistake(f, cost)}" for cost in spec.costs), most=6)
    on_fragments = spec.missing == "available" and (not spec.use or all(one.gaussian for one in spec.methods))
    return sentences(
        f"Prior probabilities were {_PRIORS.get(spec.priors.kind, given)}.",
        costs
        and f"Each case went to the group of least expected cost, with a cost of {costs}, and 1 for any other mistake.",
        (rule := threshold_rule(f)) and f"A case was classified as {rule}.",
        "Incomplete cases were classified on the measurements that they had." if on_fragments else "",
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
