"""What the rules are, how well they do, and whether one does better than another."""

from typing import Any

from ldaspec.report.findings import LEVEL, Findings, source_of
from ldaspec.report.tables.accuracy import method_pairs, sets_cases_aside, weakest_groups
from ldaspec.report.text.markup import NO_BREAK, P, see
from ldaspec.report.text.numbers import count, on_score_axis, percent, setting
from ldaspec.report.text.phrases import capitalized, sentences
from ldaspec.results.catalogue import CONSTANT
from ldaspec.wording import listed, some, verb


def functions(f: Findings, method: str) -> str:
    if not f.table(f"{method}.functions"):
        return ""
    units = "transformed predictors" if f.spec.transforms else "measurements, in their original units,"
    units = "principal component scores" if f.spec.pca else units
    choice = (
        f"The largest total has the highest posterior, and the costs then decide{see('costs')}."
        if f.spec.costs
        else "The case goes to the group with the largest total."
    )
    by = f.by_method(method)
    text = (
        f"To classify a case{by}, multiply its {units} by each group’s coefficients and add the "
        f"constant{see('functions', method)}. {choice}"
    )
    if (first := next(name for name in f.methods if f.table(f"{name}.functions"))) != method:
        text = (
            f"The functions of {f.method_name(method)}{see('functions', method)} "
            f"are used like those of {f.method_name(first)}."
        )
    shrinkage = f.value(f"{method}.shrinkage")
    shrunk = (
        f"The covariances were shrunk towards their diagonal with intensity {f.style.fraction(shrinkage)}."
        if shrinkage
        else ""
    )
    return sentences(text, shrunk, _cutoffs(f, method))


def _cutoffs(f: Findings, method: str) -> str:
    cutoff, table = f.value(f"{method}.cutoff"), f.table("canonical.centroids")
    if cutoff is None or not table or len(table.rows) != 2 or not table.columns:
        return ""
    _, upper = max(zip(table.column(table.columns[0]), table.rows, strict=True))
    text = (
        f"{'With these costs' if f.spec.costs else 'Equivalently'}, a case is classified as {f.group(upper)} "
        f"when its LD1 score exceeds {on_score_axis(cutoff)}."
    )
    low, high = f.value(f"{method}.cutoff_low"), f.value(f"{method}.cutoff_high")
    if low is not None and high is not None and low < high:
        text += f" Scores between {on_score_axis(low)} and {on_score_axis(high)} are undetermined."
    return text


def logistic(f: Findings, method: str) -> str:
    if not f.table(f"{method}.coefficients"):
        return ""
    table = see("logistic", method)
    chi2, df, p = (f.value(f"{method}.model.{name}") for name in ("chi2", "df", "p"))
    if not f.valid(f"{method}.p"):
        return f"The tests of the logistic coefficients{table} are not valid, because {f.why_not_valid(f'{method}.p')}."
    parts = []
    if p is not None:
        fit = "fits better" if p < LEVEL else "does not fit detectably better"
        parts.append(f"The logistic model {fit} than one with no predictors, {f.chi2(chi2, df, p)}.")
    if tests := f.table(f"{method}.p"):
        found = [
            name
            for name, values in zip(tests.rows, tests.values, strict=True)
            if name != CONSTANT and any(value is not None and value < LEVEL for value in values)
        ]
        which = f.columns(found) if found else "no predictor"
        contrast = " in at least one contrast" if found and len(tests.columns) > 1 else ""
        parts.append(
            f"Given the others, {which} {'are' if len(found) > 1 else 'is'} significant at the 5% "
            f"level{contrast}{table}."
        )
    if (cutoff := f.methods[method].probability_cutoff) is not None:
        positive = f.group(f.results.positive or f.groups[-1])
        parts.append(f"The cutoff for classifying a case as {positive} is a fitted probability of {setting(cutoff)}.")
    elif f.spec.priors.kind != "proportional" and not f.groups_alike:
        parts.append(
            "To classify a case, each group’s fitted probability is multiplied by the ratio of its prior to its "
            "share of the rows."
        )
    return sentences(*parts)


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
    return sentences(text, _majority(f, key), _coverage(f, key), scores, *skipped)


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


def _coverage(f: Findings, key: str) -> str:
    coverage = f.value(f"{key}.coverage")
    if not sets_cases_aside(f, key):
        return ""
    if not coverage:
        return "No case meets the thresholds for assignment."
    thresholds = {"undetermined": f.spec.assign.posterior, "atypical": f.spec.assign.typicality}
    aside = [status for status, threshold in thresholds.items() if threshold]
    return (
        f"With {listed(aside) or 'no'} cases set aside, {percent(coverage)} are assigned, "
        f"and {f.share(f'{key}.assigned_accuracy')} of those correctly{see('tradeoff', kind='figure')}."
    )


def by_group(f: Findings, method: str) -> str:
    rows = weakest_groups(f, f"{method}.{f.headline.name}") if f.headline else []
    if len(rows) < 2 or not f.headline:
        return ""
    source = capitalized(source_of(f.headline))
    worst, best, table = rows[0], rows[-1], see("by_group", method)
    if percent(worst.sensitivity) == percent(best.sensitivity):
        return f"{source}, {percent(best.sensitivity)} of the cases in every group are recognized{table}."
    text = (
        f"{source}, the share of cases recognized runs from {percent(worst.sensitivity)} in {f.group(worst.label)} "
        f"to {percent(best.sensitivity)} in {f.group(best.label)}{table}."
    )
    if min(row.n for row in rows) < 10:
        text += " In a group of fewer than ten, one case moves that share by more than ten points."
    return text


def roc(f: Findings) -> str:
    auc = f.value(f"{f.main}.{f.headline.name}.auc") if f.headline else None
    if auc is None or not f.headline:
        return ""
    positive = f.results.positive or f.groups[-1]
    other = next(group for group in f.groups if group != positive)
    text = (
        f"The area under the ROC curve is {f.style.fraction(auc)}{see('roc', kind='figure')}: the chance that a case "
        f"from {f.group(positive)} is ranked above one from {f.group(other)}, where guessing gives 0.5."
    )
    if auc < 0.5 and f.headline.kind == "cv":
        text += " Cross-validation often gives less than 0.5 when there is nothing to learn."
    return text


def best_method(f: Findings, name: str, reference: str = "") -> str:
    """A method is called better only than those that it beats by more than noise."""
    rows = sorted(
        (row for row in f.rows(f"comparison.{name}") if row.accuracy is not None), key=lambda row: -row.accuracy
    )
    if len(rows) < 2:
        return ""
    if name == "training":
        return f"Apparent accuracy favours the most flexible method, so it cannot say which is best{reference}."
    best, rest = rows[0], rows[1:]
    # The leader was picked after the fact, so any pair of methods could have been the one tested.
    beaten = [row for row in rest if row.p is not None and row.p < LEVEL / method_pairs(len(rows))]
    level = [row for row in rest if row not in beaten]

    def named(methods: list[Any], conjunction: str = "and") -> str:
        names = (f"{f.method_name(row.label)}{NO_BREAK}({percent(row.accuracy)})" for row in methods)
        return listed(names, conjunction, most=4)

    if not beaten:
        return (
            "No method is clearly the most accurate: "
            f"{named(rows)} are within noise of {'each other' if len(rows) == 2 else 'the highest'}{reference}."
        )
    lead = capitalized(named([best]))
    if not level:
        return f"{lead} is more accurate than {named(beaten)}, by more than noise{reference}."
    return (
        f"{lead} cannot be told apart from {named(level, 'or')}; {named(beaten)} "
        f"{verb(len(beaten), 'is', 'are')} less accurate{reference}."
    )


def comparison(f: Findings, name: str) -> str:
    evaluation = f.evaluation(name)
    figure = see("comparison", kind="figure") if evaluation == f.headline else ""
    text = best_method(f, name, see("comparison", name) + figure)
    if not text or not evaluation:
        return ""
    costs = "With unequal costs, expected cost is a better guide than accuracy." if f.spec.costs else ""
    return sentences(f"{capitalized(source_of(evaluation))}, every method was scored on the same cases.", text, costs)


def selection(f: Findings) -> str:
    if not f.spec.select or f.value("data.predictors") is None:
        return ""
    kept, offered = f.value("data.predictors"), len(f.value("data.candidates") or [])
    direction = f.spec.select.direction.capitalize()
    if not kept:
        return f"{direction} selection kept none of the {some(offered, 'candidate')}{see('selection')}."
    return (
        f"{direction} selection kept {count(len(kept))} of {count(offered)} candidates: "
        f"{f.columns(kept, 8)}{see('selection')}. "
        f"Because they were chosen for separating these groups, {P}-values computed on them are too small."
    )


def frequency(f: Findings) -> str:
    shares = {row.label: row.share for row in f.rows("selection.frequency")}
    kept = f.final_columns
    final = [name for name in shares if name in kept]
    if not final:
        return ""
    shaky = [name for name in final if shares[name] < 0.8]
    rivals = [name for name, share in shares.items() if name not in final and share >= 0.2]
    table = see("frequency") + see("selection", kind="figure")
    if not shaky and not rivals:
        least = min(shares[name] for name in final)
        how_many = "all" if least == 1 else f"at least {percent(least, 0)}"
        return f"The choice is stable across folds: each of these was chosen in {how_many} of them{table}."
    parts = []
    if shaky:
        parts.append(f"{f.columns(shaky, 4)} {verb(len(shaky), 'was', 'were')} chosen in fewer than 80% of the folds")
    if rivals:
        parts.append(
            f"{f.columns(rivals, 4)}, not in the final model, "
            f"{verb(len(rivals), 'was', 'were')} chosen in at least 20%{'' if shaky else ' of the folds'}"
        )
    return f"The choice depends on the sample: {'; '.join(parts)}{table}."
