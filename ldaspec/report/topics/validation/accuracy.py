"""How often a rule is right, and how that was estimated."""

from collections.abc import Callable
from functools import partial

from ldaspec.citations import Work
from ldaspec.report.findings import Evaluation, Findings, Row
from ldaspec.report.tables.model import Grid, numeric, words
from ldaspec.report.text.markup import P, capitalized, see, unbroken
from ldaspec.report.text.numbers import count, interval_decimals, percent
from ldaspec.report.text.phrases import CI, p_value, sentences
from ldaspec.report.topics.registry import FACTS, PASSAGES, RULE_METHODS, TABLES, cite
from ldaspec.report.topics.validation.comparison import comparison_methods
from ldaspec.report.topics.validation.coverage import coverage_sentence, sets_cases_aside
from ldaspec.wording import listed, some, verb

# fmt: off
_KORN = Work("Korn & Graubard", "Korn, E. L., & Graubard, B. I.", 1998,
    "Confidence intervals for proportions with small expected number of positive counts estimated from survey data",
    "Survey Methodology, 24", "193–201")
_LACHENBRUCH = Work("Lachenbruch & Mickey", "Lachenbruch, P. A., & Mickey, M. R.", 1968,
    "Estimation of error rates in discriminant analysis", "Technometrics, 10", "1–11")
_WILSON = Work("Wilson", "Wilson, E. B.", 1927, "Probable inference, the law of succession, and statistical inference",
    "Journal of the American Statistical Association, 22", "209–212")
_FLEISS = Work("Fleiss et al.", "Fleiss, J. L., Cohen, J., & Everitt, B. S.", 1969,
    "Large sample standard errors of kappa and weighted kappa", "Psychological Bulletin, 72", "323–327")
_PRICE = Work("Price & Bonett", "Price, R. M., & Bonett, D. G.", 2004,
    "An improved confidence interval for a linear function of binomial proportions",
    "Computational Statistics & Data Analysis, 45", "449–456")
# fmt: on


def accuracy_and_interval(f: Findings, score: Row) -> tuple[str, str]:
    """`28.7%` and `95% CI 22–36%`. The first has the interval's decimals, so that it can be seen to lie inside."""
    low, high = score.accuracy_low, score.accuracy_high
    if low is None or high is None:
        return percent(score.accuracy), "no interval"
    interval = f"{CI}{unbroken(f.style.interval(low, high))}"
    return percent(score.accuracy, max(interval_decimals(low, high), 1)), interval


def typed_priors(f: Findings) -> bool:
    return f.spec.priors.kind == "given"


def quoted_score(f: Findings) -> Row:
    """The verdict's accuracy and interval, with the chance agreement that goes with them."""
    claims = f.values("verdict")
    score = f.values(f.main, claims.text("evaluation"))
    return Row(score.label, {**claims.cells, "chance": score.expected_chance if typed_priors(f) else score.chance})


def _scores(f: Findings, method: str) -> dict[Evaluation, Row]:
    return {one: f.values(method, one.name) for one in f.evaluations if f.scored(method, one)}


def commonest_answer(f: Findings, score: Row, at_priors: bool = False) -> str:
    """Naming the largest group every time can do far better than chance. Empty unless it comes near the rule."""
    sizes = {
        row.label: row.prior if at_priors else row.n
        for row in f.rows("groups" if at_priors else f"{score.label}.by_group")
    }
    largest = max(sizes, key=sizes.__getitem__)
    share = sizes[largest] / sum(sizes.values())
    near = share >= max(score.accuracy - 0.1, (score.chance or 0) + 0.02)
    return f"always answering {f.group(largest)} would be right for {percent(share)}" if near else ""


@FACTS.add("Accuracy")
def accuracy_fact(f: Findings) -> str:
    if not f.headline:
        return ""
    scores = _scores(f, f.main)
    plain, at_priors = scores.pop(f.headline), f.headline.honest and typed_priors(f)
    score = quoted_score(f) if f.headline.honest else plain
    baselines = filter(None, [f"chance {percent(score.chance)}", commonest_answer(f, score, at_priors)])
    if not f.headline.honest:
        return "; ".join([f"{percent(score.accuracy)} apparent, not validated", *baselines])
    outside = "on the controls" if f.spec.use else "on cases outside the fit"
    accuracy, interval = accuracy_and_interval(f, score)
    how = ("cross-validated" if f.headline.cross_validated else outside) + " at the stated priors" * at_priors
    parts = [f"{accuracy} {how} ({interval})", *baselines]
    if at_priors:
        parts[-1] += f". With the groups as they were sampled, the rule is right for {percent(plain.accuracy)}"
    if plain.permutation_p is not None:
        parts.append(f"permutation test {p_value(f.style, plain.permutation_p)}")
    shares = {one: other.expected_accuracy if at_priors else other.accuracy for one, other in scores.items()}
    others = listed(f"{percent(share)} {one.source}" for one, share in shares.items() if one.honest)
    return "; ".join(parts) + (others and f". The rule scores {others}{' at the stated priors' * at_priors}")


@PASSAGES.add("accuracy")
def accuracy_passage(f: Findings, method: str) -> str:
    scores, apparent = _scores(f, method), f.value(f"{method}.training.accuracy")
    if not scores:
        return ""
    first, *others = [one for one in scores if one.honest] or scores
    score, shown = scores[first], see("accuracy", method)
    rate, majority = percent(score.accuracy), (answer := commonest_answer(f, score)) and f"For comparison, {answer}."
    if not first.honest:
        text = f"The only accuracy available is the apparent one, {rate}{shown}."
        return sentences(text, "It should not be quoted as the accuracy on new cases.", majority)
    shown += see("confusion", method) + see("confusion", method, "training") + see("confusion", method, first.name)
    fitted = "the rows that it was fitted to"
    if apparent is None:
        text = f"{capitalized(first.source)}, the rule is right for {rate} of cases{shown}."
    elif percent(apparent) == rate:
        text = f"The rule is right for {rate} of cases, both on {fitted} and {first.source}{shown}."
    else:
        link = "but" if apparent - score.accuracy >= 0.05 else "and"
        text = f"The rule is right for {percent(apparent)} of {fitted}, {link} for {rate} {first.source}{shown}. "
        text += "The latter is the better guide to new cases."
    rates = [f"{percent(scores[one].accuracy)} {one.source}{see('confusion', method, one.name)}" for one in others]
    skipped = [
        f"Of {one.phrase}, {some(round(n), 'row')} could not be scored or {verb(n, 'was', 'were')} filtered out."
        for one in (first, *others)
        if (n := scores[one].unclassified)
    ]
    elsewhere = f"The rule is right for {listed(rates)}." if rates else ""
    if score.expected_accuracy is not None:
        text += (
            f" With the groups as common as the priors say, it would be right for {percent(score.expected_accuracy)}."
        )
    return sentences(text, majority, coverage_sentence(f, score), elsewhere, *skipped)


@TABLES.add("accuracy")
def accuracy_table(f: Findings, method: str) -> Grid | None:
    scores, rate = _scores(f, method), partial(percent, sign="")
    measures: list[tuple[str, str, Callable[[float], str]]] = [
        ("Cases classified", "n", count),
        ("Correct (%)", "accuracy", rate),
        ("\u2003Lower 95% limit", "accuracy_low", rate),
        ("\u2003Upper 95% limit", "accuracy_high", rate),
        ("Expected by chance (%)", "chance", rate),
        ("Balanced accuracy (%)", "balanced_accuracy", rate),
        ("Error rate, weighted by the priors (%)", "prior_weighted_error", rate),
        ("Correct at the stated priors (%)", "expected_accuracy", rate),
        ("\u2003Lower 95% limit", "expected_low", rate),
        ("\u2003Upper 95% limit", "expected_high", rate),
        ("Expected cost of a case", "expected_cost", f.style.number),
        ("Cohen’s κ", "kappa", f.style.correlation),
        (f"\u2003Test against chance, {P}", "chance_p", f.style.probability),
        ("Area under the ROC curve", "auc", f.style.fraction),
        (f"Permutation test, {P}", "permutation_p", f.style.probability),
    ]
    if any(sets_cases_aside(f, score) for score in scores.values()):
        measures += [("Assigned (%)", "coverage", rate), ("Correct among the assigned (%)", "assigned_accuracy", rate)]
    if not f.choice.asks_for("accuracy"):
        # With equal groups and priors these only restate the share correct.
        restated = {
            "balanced_accuracy": all(rate(one.balanced_accuracy) == rate(one.accuracy) for one in scores.values()),
            "prior_weighted_error": all(
                rate(one.prior_weighted_error) == rate(1 - one.accuracy) for one in scores.values()
            ),
        }
        measures = [measure for measure in measures if not restated.get(measure[1])]
    measures = [measure for measure in measures if any(measure[1] in score.cells for score in scores.values())]
    columns = [words("Measure", (title for title, _, _ in measures))]
    for one, score in scores.items():
        columns.append(numeric(one.heading, (show(getattr(score, name)) for _, name, show in measures)))
    apparent = "Apparent rates reuse the rows that the rule was fitted to, and tend to flatter it."
    notes = [f"{one.heading}: {one.phrase}." if one.honest else apparent for one in scores]
    return Grid(f"Accuracy of {f.which_method(method, '{}') or 'the rule'}", columns, notes) if scores else None


@RULE_METHODS.add("validation", needs="groups")
def validation_methods(f: Findings) -> str:
    spec, ways = f.spec, []
    schemes = [scheme for scheme in spec.schemes if f.evaluation(scheme.name)]
    kinds = {} if spec.subject else {scheme.name: scheme.kind for scheme in schemes}
    for one in (one for one in f.evaluations if one.honest):
        by_rows = {"kfold": f"stratified {one.phrase}", "loo": f"{one.phrase} {cite(_LACHENBRUCH)}"}
        ways.append(f"{'by' if one.cross_validated else 'on'} {by_rows.get(kinds.get(one.name, ''), one.phrase)}")
    if not ways:
        return "" if spec.use else "Accuracy was not validated on cases outside the fit."
    steps = {
        "the adjustment": spec.covariates,
        f"the {f.component_noun}s": spec.projection,
        "the tuning": spec.tunes,
        "the selection": spec.select,
        **{setting: True for method in spec.methods for setting in method.learned_settings},
        "the exclusion of outliers": spec.outliers.excludes,
    }
    learned = listed(step for step, taken in steps.items() if taken and schemes)
    crossed, kinds_used = any(one.cross_validated for one in f.evaluations), {scheme.kind for scheme in schemes}
    clusters = listed(["subjects"] * bool(spec.subject) + ["held-out sets"] * ("by" in kinds_used))
    allowed = [
        *[f"the training cases that the folds{' of cross-validation' * bool(spec.validations)} share"] * crossed,
        *[f"differences between {clusters} {cite(_KORN)}"] * bool(clusters),
    ]
    widened = f", widened for {' and for '.join(allowed)}" if allowed else ""
    at_priors = f"; at the stated priors, with an adjusted Wald interval {cite(_PRICE)}" if typed_priors(f) else ""
    tested = any(f.values(f.main, one.name).chance_p is not None for one in f.evaluations)
    fixed = "; only the priors stayed fixed" if spec.priors.kind == "proportional" else ""
    shuffles = max((one.permutations for one in schemes if f.values(f.main, one.name).permutation_p), default=0)
    respecting = ", which respected the subjects" if spec.subject else ""
    shuffled = f"{shuffles:,} permutations of the group labels{respecting}"
    return sentences(
        f"Accuracy was estimated {listed(ways)}, with 95% score intervals {cite(_WILSON)}{widened}{at_priors}.",
        f"It was tested against chance by Cohen’s κ {cite(_FLEISS)}{', with the same allowance' * bool(allowed)}."
        * tested,
        comparison_methods(f),
        "All rows of a subject were held out together." if spec.subject and schemes else "",
        learned and f"The whole rule, including {learned}, was refitted without the held-out cases{fixed}.",
        f"Accuracy was also tested against {shuffled}, refitting the rule each time." if shuffles else "",
    )
