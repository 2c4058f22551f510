"""How often a rule is right, and how that was estimated."""

from collections.abc import Callable
from typing import Any

from ldaspec.report.findings import Findings, source_of
from ldaspec.report.tables.model import Grid, numeric, words
from ldaspec.report.text.markup import P, see
from ldaspec.report.text.numbers import count, percent
from ldaspec.report.text.phrases import capitalized, sentences
from ldaspec.report.topics.overview.references import cite
from ldaspec.report.topics.validation.comparison import method_pairs
from ldaspec.report.topics.validation.coverage import coverage_sentence, sets_cases_aside
from ldaspec.wording import listed, some, verb


def accuracy(f: Findings, method: str) -> str:
    honest = [one for one in f.evaluations if one.kind != "training" and f.scored(method, one.name)]
    apparent, table = f.value(f"{method}.training.accuracy"), see("accuracy", method)
    if not honest:
        if apparent is None:
            return ""
        return sentences(
            f"The only accuracy available is the apparent one, {percent(apparent)}{table}.",
            "It should not be quoted as the accuracy on new cases.",
            _majority(f, f"{method}.training"),
        )
    key = f"{method}.{honest[0].name}"
    validated = f.value(f"{key}.accuracy")
    table += see("confusion", method, "training") + see("confusion", method, honest[0].name)
    if apparent is None:
        text = f"{capitalized(source_of(honest[0]))}, the rule is right for {percent(validated)} of cases{table}."
    elif percent(apparent) == percent(validated):
        text = (
            f"The rule is right for {percent(validated)} of cases, "
            f"both on the rows that it was fitted to and {source_of(honest[0])}{table}."
        )
    else:
        text = (
            f"The rule is right for {percent(apparent)} of the rows that it was fitted to, "
            f"{'but' if apparent - validated >= 0.05 else 'and'} for {percent(validated)} "
            f"{source_of(honest[0])}{table}. "
            "The latter is the better guide to new cases."
        )
    others = [
        f"{f.share(f'{method}.{one.name}.accuracy')} {source_of(one)}{see('confusion', method, one.name)}"
        for one in honest[1:]
    ]
    skipped = [
        f"Of {one.phrase}, {some(n, 'row')} could not be scored or {verb(n, 'was', 'were')} filtered out."
        for one in honest
        if (n := f.value(f"{method}.{one.name}.unclassified"))
    ]
    scores = f"The rule is right for {listed(others)}." if others else ""
    return sentences(text, _majority(f, key), coverage_sentence(f, key), scores, *skipped)


def commonest_answer(f: Findings, key: str) -> str:
    """Naming the largest group every time can do far better than chance. Empty unless it comes near the rule."""
    rows = f.rows(f"{key}.by_group")
    largest = max(rows, key=lambda row: row.n, default=None)
    if not largest or not largest.n:
        return ""
    share = largest.n / sum(row.n for row in rows)
    if share < max(f.value(f"{key}.accuracy") - 0.1, (f.value(f"{key}.chance") or 0) + 0.02):
        return ""
    return f"always answering {f.group(largest.label)} would be right for {percent(share)}"


def _majority(f: Findings, key: str) -> str:
    return f"For comparison, {answer}." if (answer := commonest_answer(f, key)) else ""


def validation_methods(f: Findings) -> str:
    spec = f.spec
    honest = [one for one in f.evaluations if one.kind != "training"]
    if not honest:
        return "" if spec.use else "Accuracy was not validated on cases outside the fit."
    schemes = [scheme for scheme in spec.schemes if f.evaluation(scheme.name)]
    kinds = {scheme.name: scheme.kind for scheme in schemes}
    ways = []
    for one in honest:
        way = f"{'by' if 'cross-validation' in one.phrase else 'on'} {one.phrase}"
        if kinds.get(one.name) == "kfold" and not spec.subject:
            way = f"by stratified {one.phrase}"
        ways.append(way + (f" {cite('loo')}" if kinds.get(one.name) == "loo" and not spec.subject else ""))
    steps = {
        "the principal components": spec.pca,
        "the selection": spec.select,
        **{setting: True for method in spec.methods for setting in method.learned_settings},
        "the exclusion of outliers": spec.outliers.excludes,
    }
    learned = [step for step, taken in steps.items() if taken]
    interval = f"95% score intervals {cite('wilson')}"
    if spec.subject:
        interval += f" on an effective number of cases that allows for the subjects {cite('korn')}"
    paired = "a paired test on subjects" if spec.subject else f"an exact test of paired proportions {cite('mcnemar')}"
    if (pairs := method_pairs(len(f.methods))) > 1:
        paired += f", with Bonferroni’s correction for all {some(pairs, 'pair')} of methods"
    fixed = "; only the priors stayed fixed" if spec.priors.kind == "proportional" else ""
    shuffled = ", which respected the subjects" if spec.subject else ""
    permutations = max(
        (scheme.permutations for scheme in schemes if f.value(f"{f.main}.{scheme.name}.permutation_p")), default=0
    )
    return sentences(
        f"Accuracy was estimated {listed(ways)}, with {interval}.",
        "It was compared with chance, taken as the expected agreement in Cohen’s κ.",
        f"Each method was tested against the most accurate one by {paired}." if len(f.methods) > 1 else "",
        "All rows of a subject were held out together." if spec.subject and schemes else "",
        f"The whole rule, including {listed(learned)}, was refitted without the held-out cases{fixed}."
        if learned and schemes
        else "",
        f"Accuracy was also tested against {count(permutations)} permutations of the group labels{shuffled}, "
        "refitting the rule each time."
        if permutations
        else "",
    )


def accuracy_fact(f: Findings) -> str:
    if not f.headline:
        return ""
    key = f"{f.main}.{f.headline.name}"
    baselines = filter(None, [f"chance {f.share(f'{key}.chance')}", commonest_answer(f, key)])
    if f.headline.kind == "training":
        return "; ".join([f"{f.share(f'{key}.accuracy')} apparent, not validated", *baselines])
    if "cross-validation" in f.headline.phrase:
        how = "cross-validated"
    else:
        how = "on the controls" if f.spec.use else "on cases outside the fit"
    parts = [f"{f.accuracy(key)} {how} ({f.interval(key)})", *baselines]
    if (p := f.value(f"{key}.permutation_p")) is not None:
        parts.append(f"permutation test {f.p(p)}")
    others = [
        f"{f.share(f'{f.main}.{other.name}.accuracy')} {source_of(other)}"
        for other in f.evaluations
        if other.kind != "training" and other != f.headline and f.scored(f.main, other.name)
    ]
    return "; ".join(parts) + (f". The rule scores {listed(others)}" if others else "")


def accuracy_table(f: Findings, method: str) -> Grid | None:
    evaluations = [one for one in f.evaluations if f.scored(method, one.name)]
    if not evaluations:
        return None
    keys = [f"{method}.{one.name}" for one in evaluations]
    measures: list[tuple[str, str, Callable[[Any], str]]] = [
        ("Cases classified", "n", count),
        ("Correct", "accuracy", percent),
        ("\u2003Lower 95% limit", "accuracy_low", percent),
        ("\u2003Upper 95% limit", "accuracy_high", percent),
        ("Expected by chance", "chance", percent),
        ("Balanced accuracy", "balanced_accuracy", percent),
        ("Error rate, weighted by the priors", "prior_weighted_error", percent),
        ("Expected cost of a case", "expected_cost", f.style.number),
        ("Cohen’s κ", "kappa", f.style.correlation),
        ("Area under the ROC curve", "auc", f.style.fraction),
        (f"Permutation test, {P}", "permutation_p", f.style.probability),
    ]
    if any(sets_cases_aside(f, key) for key in keys):
        measures += [("Assigned", "coverage", percent), ("Correct among the assigned", "assigned_accuracy", percent)]
    measures = [measure for measure in measures if any(f.value(f"{key}.{measure[1]}") is not None for key in keys)]
    columns = [
        numeric(one.heading, (show(f.value(f"{key}.{name}")).removesuffix("%") for _, name, show in measures))
        for one, key in zip(evaluations, keys, strict=True)
    ]
    labels = (title + (" (%)" if show is percent and "\u2003" not in title else "") for title, _, show in measures)
    notes = [
        "Apparent rates reuse the rows that the rule was fitted to, and tend to flatter it."
        if one.kind == "training"
        else f"{one.heading}: {one.phrase}."
        for one in evaluations
    ]
    of = f" of {f.method_name(method)}" if len(f.methods) > 1 else " of the rule"
    return Grid(f"Accuracy{of}", [words("Measure", labels), *columns], notes)
