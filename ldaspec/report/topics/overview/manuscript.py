"""The Results of a paper: each finding once, in the past tense, with its test and its effect size."""

from ldaspec.analyses.verdict import LEVEL
from ldaspec.report.findings import Findings, Row
from ldaspec.report.tables.model import WILKS, Grid, leading_predictors, numeric, words
from ldaspec.report.text.markup import D2, NO_BREAK, N, capitalized, italic, see, see_figure
from ldaspec.report.text.numbers import count, percent
from ldaspec.report.text.phrases import equals, f_test, p_value, part_of, sentence, sentences
from ldaspec.report.topics.data.assumptions import (
    INFLATED,
    doubt_on_tests,
    groups_test,
    inflated_predictors,
    non_normal_groups,
    spread_matters,
)
from ldaspec.report.topics.overview.parts import part_rules_table, parts_verdict
from ldaspec.report.topics.registry import PASSAGES, TABLES, on_measurements
from ldaspec.report.topics.rules.equation import equation_fact
from ldaspec.report.topics.separation.canonical import interpreted_functions, rao_test, strongest_loadings
from ldaspec.report.topics.separation.distances import closest_and_farthest, distance_tables, measures_agree
from ldaspec.report.topics.separation.effect_sizes import d2_interval, eta2_and_interval
from ldaspec.report.topics.unknowns.fragments import fragment_outcome
from ldaspec.report.topics.unknowns.mixture import mixture_outcome
from ldaspec.report.topics.validation.accuracy import (
    accuracy_and_interval,
    commonest_answer,
    quoted_score,
    typed_priors,
)
from ldaspec.report.topics.validation.comparison import ranked_methods
from ldaspec.report.topics.validation.confusion import weakest_groups
from ldaspec.report.topics.validation.coverage import sets_cases_aside
from ldaspec.report.topics.validation.roc import auc_interval
from ldaspec.wording import listed, some, spelled, verb

_ORDINALS = ("first", "second", "third")


@PASSAGES.add("paper_screening", runs=["fit", "ungrouped"])
def screening_passage(f: Findings) -> str:
    if not f.groups:
        shown = see("means") + see_figure("summary")
        return f"We described {some(round(f.data.cases), 'case')} on {some(len(f.predictors), 'variable')}{shown}."
    sizes = listed((f"{f.group(row.label)} ({equals(N, count(row.n))})" for row in f.rows("groups")), most=8)
    tabled = f.said is None and TABLES.wanted(f, "means")
    means = f" Means and standard deviations were computed for each{see('means')}." * tabled
    described = f"The groups were {sizes}.{means}"
    inflated = inflated_predictors(f)
    collinear = f"The variance inflation factor exceeded {INFLATED} for {f.columns(inflated, 4)}." if inflated else ""
    return sentences(described, _outliers(f), _spreads(f), _normality(f), collinear)


def _outliers(f: Findings) -> str:
    if (flagged := f.value("outliers.count")) is None:
        return ""
    if not flagged:
        unreachable = f.notices("unreachable_cutoff")
        return "The sample was too small to rule out outliers." if unreachable else "No case was an outlier."
    fate = "left out of the fit" if f.data.rows_excluded else "retained"
    return f"Screening found {some(round(flagged), 'outlier')}, which {verb(flagged, 'was', 'were')} {fate}."


def _spreads(f: Findings) -> str:
    claims, box = f.values("verdict"), f.values("box_m")
    if claims.spread_p is None:
        return ""
    statistic = "" if f.why_not_valid("box_m") else f"{equals(italic('M'), f.style.score(box.statistic))}, "
    finding = "indicated that" if claims.unequal_spread else "gave no evidence that"
    numeric_only = "" if statistic else " of the numeric predictors"
    return (
        f"Box’s test {finding} the covariance matrices{numeric_only} differed, "
        f"{statistic}adjusted {p_value(f.style, claims.spread_p)}."
    )


def _normality(f: Findings) -> str:
    rows = f.rows("mardia", having="adjusted_p")
    if not rows or f.why_not_valid("mardia"):
        return ""
    if failed := non_normal_groups(f):
        return f"Multivariate normality was rejected in {listed(failed, most=3)}."
    return (
        f"Multivariate normality was not rejected in any group{' that could be tested' * (len(rows) < len(f.groups))}."
    )


@PASSAGES.add("paper_differences", runs=["fit"])
def differences_passage(f: Findings) -> str:
    tests = [row.p for row in f.rows("anova", having="p")] + [p for p, _, _ in f.table("distances.p").pairs()]
    follow_ups = len(f.predictors) > 1 or len(f.groups) > 2
    doubt = doubt_on_tests(f) if follow_ups and min(tests, default=1) < LEVEL and not f.why_not_valid("anova") else ""
    return sentences(_overall(f), _one_at_a_time(f), _pairs(f), doubt, _other_distances(f))


def _overall(f: Findings) -> str:
    if not (tests := f.rows("manova", having="p")) or tests[0].label != "wilks":
        return "The data did not allow a multivariate test of the group means."
    wilks, size = equals(WILKS, f.style.fraction(tests[0].statistic)), eta2_and_interval(f, tests[0], "manova")
    if why := f.why_not_valid("manova"):
        return f"The separation of the groups, {wilks}, {size}, was not tested, because {why}."
    on = f.column(f.predictors[0]) if len(f.predictors) == 1 else "the predictors taken together"
    differ = "differed" if f.value("verdict.groups_differ") else "did not differ significantly"
    robust = f" ({groups_test(f)})" if spread_matters(f) else ""
    shown = "" if f.rows("canonical.eigenvalues") else see_figure("summary")
    test = f"{wilks}, {f_test(f.style, tests[0])}{robust}, {size}"
    return f"The {some(len(f.groups), 'group')} {differ} on {on}, {test}{shown}."


def _one_at_a_time(f: Findings) -> str:
    if len(rows := f.rows("anova", having="p")) < 2:
        return ""
    best, differing = max(rows, key=lambda row: row.f or 0), sum(row.p < LEVEL for row in rows)
    name, size = f.column(best.label), eta2_and_interval(f, best, "anova")
    if f.why_not_valid("anova"):
        return f"Taken singly, {name} separated the groups most, {size}{see('anova')}."
    if not differing:
        return f"Taken singly, no predictor differed significantly{see('anova')}."
    return (
        f"Taken singly and without correction, {part_of(differing, len(rows), 'predictor')} differed significantly"
        f"{see('anova')}{':' if differing == 1 else ', most of all'} {name}, {f_test(f.style, best)}, {size}."
    )


def _pairs(f: Findings) -> str:
    distances = f.table("distances.mahalanobis")
    if f.spec.distances.between != "groups" or not (pairs := sorted(distances.pairs())):
        return closest_and_farthest(f)

    def described(pair: tuple[float, int, int]) -> str:
        interval = d2_interval(f, f.groups[pair[2]], f.groups[pair[1]], f.style.score)
        return ", ".join(filter(None, [equals(D2, f.style.score(pair[0])), interval]))

    if len(f.groups) == 2:
        return f"The distance between the two means was {described(pairs[0])}."
    near, far = (f"{f.group(f.groups[pair[2]])} and {f.group(f.groups[pair[1]])}" for pair in (pairs[0], pairs[-1]))
    text = (
        f"The closest groups were {near}, {described(pairs[0])}, and the farthest apart {far}, {described(pairs[-1])}."
    )
    if not (tests := f.table("distances.p").pairs()) or f.why_not_valid("distances.p"):
        return text
    strict = sum(p < LEVEL / len(tests) for p, _, _ in tests)
    which = part_of(strict, len(tests), "pair") if strict else "no pair"
    return f"{text} With Bonferroni’s correction, {which} differed significantly."


def _other_distances(f: Findings) -> str:
    if len(distance_tables(f)) < 2 or len(f.groups) < 3:
        return ""
    return (
        f"The measures of distance {'agreed' if measures_agree(f) else 'disagreed'} on the closest and farthest pairs."
    )


@PASSAGES.add("paper_functions", needs="canonical.eigenvalues")
def functions_passage(f: Findings) -> str:
    rows, tests = f.rows("canonical.eigenvalues"), f.rows("canonical.tests")
    real, parts = f.value("verdict.functions"), []
    if len(rows) > 1 and real is not None:
        which = {0: "none was", 1: "only the first was", len(rows): "both were" if len(rows) == 2 else "all were"}
        significant = which.get(round(real), f"the first {spelled(round(real))} were")
        parts.append(f"Of the {some(len(rows), 'discriminant function')}, {significant} significant")
        if real and len(tests) == len(rows):
            removed = min(round(real), len(rows) - 1)
            rest = rao_test(tests[removed])
            without = "the first" + f" {spelled(removed)}" * (removed > 1)
            parts[0] += (
                f"; with {without} removed, {equals('Λ', f.style.fraction(rest.wilks))}, {f_test(f.style, rest)}"
            )
        parts[0] += "."
    for ordinal, row in zip(_ORDINALS, rows[: len(interpreted_functions(f))], strict=False):
        name = (
            f"The {ordinal} function ({f.function(row.label)})"
            if rows[1:]
            else f"The discriminant function ({f.function(row.label)})"
        )
        share = f"accounted for {percent(row.proportion)} of the between-groups variance, with" if rows[1:] else "had"
        parts.append(f"{name} {share} a canonical correlation of {f.style.correlation(row.correlation)}.")
        if len(f.predictors) > 1 and on_measurements(f):
            first = see("loadings") * (row is rows[0])
            parts.append(f"It correlated most with {strongest_loadings(f, row.label)[0]}{first}.")
        centroids = sorted(zip(f.table("canonical.centroids").column(row.label), f.groups, strict=True))
        low, high = (f"{f.style.score(score)} in {f.group(group)}" for score, group in (centroids[0], centroids[-1]))
        span = f"were {low} and {high}" if len(centroids) == 2 else f"ran from {low} to {high}"
        parts.append(f"Its centroids {span}{see_figure('summary') * (row is rows[0])}.")
    return sentences(*parts)


@TABLES.add("loadings", needs="canonical.structure", tells=on_measurements)
def loadings_table(f: Findings) -> Grid | None:
    """The coefficients that a paper interprets."""
    names = f.table(result := "canonical.structure").rows
    shown, cut = leading_predictors(f, names, result)
    columns = [words("Predictor", (f.label(names[row]) for row in shown))]
    for function in interpreted_functions(f):
        for kind, show in ("standardized", f.style.score), ("structure", f.style.correlation):
            values = f.table(f"canonical.{kind}").column(function)
            columns.append(numeric(kind.capitalize(), (show(values[row]) for row in shown), f.label(function)))
    note = (
        "Coefficients are standardized by the pooled within-group standard deviation. Structure coefficients are "
        "pooled within-group correlations with the function."
    )
    return Grid("Standardized and structure coefficients", columns, [note], cut, result) if names[1:] else None


@PASSAGES.add("paper_classification", runs=["fit"])
def classification_passage(f: Findings) -> str:
    apparent, rule = f.value(f"{f.main}.training.accuracy"), equation_fact(f)
    rule = sentence(rule and f"The rule was as follows. {rule}")
    if not f.headline or not f.headline.honest:
        fitted = f"The rule classified {percent(apparent)} of the cases that it was fitted to correctly{see('summary')}"
        return sentences(f"{fitted}, which may overstate its accuracy on new cases." if f.headline else "", rule)
    score, quoted, claims = f.values(f.main, f.headline.name), quoted_score(f), f.values("verdict")
    (accuracy, interval), stated = accuracy_and_interval(f, quoted), " and at the stated priors" * typed_priors(f)
    text = (
        f"{capitalized(f.headline.source)}{stated}, {accuracy} of cases were classified correctly"
        f"{f.which_method(f.main)}, {interval}, where chance would give {percent(quoted.chance)}{see('summary')}."
    )
    if claims.beats_chance is not None:
        test = "permutation " * (claims.chance_p == score.permutation_p) + p_value(f.style, claims.chance_p)
        better = "was" if claims.beats_chance else "was not significantly"
        text += f" This {better} better than chance, {equals('κ', f.style.correlation(score.kappa))}, {test}."
    majority = commonest_answer(f, quoted, typed_priors(f))
    area = ", ".join(filter(None, [f.style.fraction(score.auc), auc_interval(f, score)]))
    others = [
        f"{percent(f.value(f'{f.main}.{one.name}.accuracy'))} {one.source}"
        for one in f.evaluations
        if one != f.headline and f.scored(f.main, one)
    ]
    return sentences(
        text,
        sentence(capitalized(majority)),
        _by_group(f, score),
        f"The area under the ROC curve was {area}." * (score.auc is not None),
        f"The expected cost of a case was {f.style.number(score.expected_cost)}." * (score.expected_cost is not None),
        _coverage(f, score),
        f"Accuracy was {listed(others)}." if others else "",
        rule,
    )


def _by_group(f: Findings, score: Row) -> str:
    if len(groups := weakest_groups(f, score.label)) < 2 or groups[0].sensitivity == groups[-1].sensitivity:
        return ""
    low, high = (f"{percent(row.sensitivity)} in {f.group(row.label)}" for row in (groups[0], groups[-1]))
    return f"The share classified correctly {f'ranged from {low} to' if groups[2:] else f'was {low} and'} {high}."


def _coverage(f: Findings, score: Row) -> str:
    if not sets_cases_aside(f, score) or not score.coverage:
        return ""
    assigned, correct = percent(score.coverage), percent(score.assigned_accuracy)
    return f"With doubtful cases set aside, {assigned} were assigned, {correct} of them correctly."


@PASSAGES.add("paper_comparison")
def comparison_passage(f: Findings) -> str:
    if not f.headline or len(shares := ranked_methods(f, f.headline.name)) < 2:
        return ""
    (leader, *others), name = shares, f.headline.name
    named = {method: f"{f.method_name(method)}{NO_BREAK}({percent(share)})" for method, share in shares.items()}
    tied = shares[others[0]] == shares[leader]
    lead = "shared the highest" if tied else f"had the {'highest' if others[1:] else 'higher'}"
    text = f"Of the {some(len(shares), 'method')}, {named[leader]} {lead} accuracy{see('comparison', name)}."
    if not f.headline.honest:
        return f"{text} These are apparent accuracies, which favour the more flexible methods."
    beaten = [named[one] for one in others if f.values(one, name).text("standing") == "beaten"]
    level = [named[one] for one in others if named[one] not in beaten]
    return sentences(
        text,
        f"It was significantly more accurate than {listed(beaten, most=6)}." if beaten else "",
        f"It did not differ significantly from {listed(level, 'or', 6)}." if level else "",
    )


@PASSAGES.add("paper_new_cases", runs=["fit"])
def new_cases_passage(f: Findings) -> str:
    """What page 1 would say of partly measured cases and of a batch's shares."""
    return sentences(fragment_outcome(f), mixture_outcome(f))


@PASSAGES.add("paper_batch", runs=["use"])
def batch_passage(f: Findings) -> str:
    """What leads to the tables and the figure of a saved rule's run."""
    return sentences(
        f"The rule’s groups were described by their training means{see('means')}.",
        f"The cases were counted by predicted group{see('summary')}{see_figure('summary')}."
        * bool(f.headline or f.value(f"{f.main}.new.n")),
        f"Drift was measured for each predictor{see('drift')}." * bool(f.table("drift.predictors")),
    )


@PASSAGES.add("paper_parts", runs=["split"])
def parts_passage(f: Findings) -> str:
    """What leads to the tables and the figure of a `split`."""
    rules = f" Each has a rule of its own{see('part_rules')}." if part_rules_table(f) else ""
    return sentence(parts_verdict(f).removesuffix("."), see("parts") + see_figure("parts")) + rules
