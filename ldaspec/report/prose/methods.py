"""The Methods paragraphs, for pasting into a paper. They tell only of what was in fact computed."""

from ldaspec.language.statements.preparation import Criterion
from ldaspec.methods.method import Method
from ldaspec.report.findings import Findings
from ldaspec.report.prose.distances import matrix_name
from ldaspec.report.prose.references import cite
from ldaspec.report.prose.screening import outlier_centre, outlier_rule
from ldaspec.report.tables.accuracy import method_pairs, sets_cases_aside
from ldaspec.report.tables.matrices import between_rows, measures_of
from ldaspec.report.text.markup import NO_BREAK, F, P, code, italic
from ldaspec.report.text.numbers import count, setting
from ldaspec.report.text.phrases import LINKAGES, sentences
from ldaspec.version import VERSION
from ldaspec.wording import counted, listed, some, verb


def paragraphs(f: Findings) -> list[str]:
    software = f"The analysis was run with ldaspec {f.results.provenance.get('version', VERSION)}"
    software += f" (random seed {f.spec.seed})." if _random(f) else "."
    if f.spec.use:
        return [sentences(_saved_rule(f), _transforms(f), _decision(f), _validation(f), _drift(f), software)]
    if not f.groups:
        return [sentences(_data(f), _transforms(f), _distances(f), _outliers(f), software)]
    rule = sentences(_data(f), _transforms(f), _selection(f), _rules(f), _decision(f), _validation(f))
    description = sentences(_canonical(f), _distances(f), _outliers(f), _assumptions(f))
    return [rule, sentences(description, software)] if description else [sentences(rule, software)]


def _random(f: Findings) -> bool:
    fits = any(method.uses_seed for method in f.spec.methods)
    return f.spec.shuffles_rows or fits or f.value("mantel.exact") is False


def _data(f: Findings) -> str:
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


def _transforms(f: Findings) -> str:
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


def _threshold(threshold: Criterion) -> str:
    return f"{P if threshold.scale == 'p' else F}{NO_BREAK}={NO_BREAK}{setting(threshold.value)}"


def _selection(f: Findings) -> str:
    select = f.spec.select
    if not select:
        return ""
    enter, stay = f"{_threshold(select.enter)} to enter", f"{_threshold(select.stay)} to stay"
    limits = {"forward": [enter], "backward": [stay]}.get(select.direction, [enter, stay])
    forced = ", with some kept in throughout" if select.keep else ""
    kept = len(f.value("data.predictors") or [])
    outcome = f"{some(kept, 'predictor')} {verb(kept, 'was', 'were')} retained"
    return (
        f"Predictors were chosen by {select.direction} selection on Wilks’ lambda "
        f"({listed(limits)}){forced}; {outcome}."
    )


def _method(f: Findings, method: Method) -> str:
    text, details = method.title_for(len(f.groups)), method.details()
    if method.source and method is next(one for one in f.spec.methods if one.kind == method.kind):
        text += f" {method.source.citation}"
    if method.predictors is not None and (own := f.value(f"{method.name}.predictors")):
        details.append(f"{f.columns(own)} as {verb(len(own), 'its predictor', 'its predictors')}")
    return (
        text
        + (f" with {listed(details)}" if details else "")
        + (f", here called {f.method_name(method.name)}" if method.name != method.kind else "")
    )


def _rules(f: Findings) -> str:
    main, *others = (_method(f, method) for method in f.spec.methods)
    plain = len(others) < 2 or not any(", " in other or " and " in other for other in others)
    rivals = listed(others) if plain else "; ".join(others[:-1]) + "; and " + others[-1]
    library = next((method.library for method in f.spec.methods if method.library), None)
    scaled = f.spec.standardize and not f.spec.pca and any(method.depends_on_scale for method in f.spec.methods)
    return sentences(
        f"Cases were classified by {main}.",
        f"This was compared with {rivals}." if others else "",
        f"Machine-learning classifiers were fitted with scikit-learn {library.citation}"
        f"{', on standardized predictors where scale matters' if scaled else ''}."
        if library
        else "",
    )


def _saved_rule(f: Findings) -> str:
    trained = counted(sum(row.n for row in f.rows("groups")), "case")
    predictors = some(len(f.value("data.predictors") or []), "predictor")
    return (
        f"Cases were classified by a saved rule, {_method(f, f.spec.methods[0])}, "
        f"which had been fitted to {trained} in "
        f"{some(len(f.groups), 'group')} on {predictors}. The rule was not refitted."
    )


def _decision(f: Findings) -> str:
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


def _validation(f: Findings) -> str:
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


def _canonical(f: Findings) -> str:
    if not f.rows("canonical.eigenvalues"):
        return ""
    single = len(f.rows("canonical.eigenvalues")) == 1
    functions = "a canonical discriminant function" if single else "canonical discriminant functions"
    tested = f", tested{'' if single else ' in sequence'} by Wilks’ lambda with Bartlett’s χ² approximation"
    return f"Group differences were described by {functions}{tested if f.rows('canonical.tests') else ''}."


def _distances(f: Findings) -> str:
    names = {
        "mahalanobis": f"squared Mahalanobis distance {cite('mahalanobis')}",
        "penrose": "Penrose’s distance",
        "euclidean": f"Euclidean distance on {f.distance_scale}",
    }
    measures = [names[measure] for measure in measures_of(f)]
    text = ""
    if measures:
        text = f"{'Cases' if between_rows(f) else 'Group means'} were compared by {listed(measures)}"
        if len(f.rows("distances.linkage")) > 1:
            which = " on the first" if len(measures) > 1 else ""
            text += f", and clustered{which} by {LINKAGES[f.spec.distances.linkage]}"
        text += "."
    if f.table("distances.p"):
        tested = "Pairs of groups were" if len(f.groups) > 2 else "Their difference was"
        text = sentences(text, f"{tested} tested by Hotelling’s {italic('T')}².")
    if f.spec.mantel and f.value("mantel.p") is not None:
        first, second = matrix_name(f.spec.mantel.first), matrix_name(f.spec.mantel.second)
        text = sentences(text, f"We compared {first} with {second} by a one-sided permutation test {cite('mantel')}.")
    return text


def _outliers(f: Findings) -> str:
    rule = f.spec.outliers
    if f.value("outliers.count") is None:
        return ""
    robust = f", by the minimum covariance determinant {cite('mcd')}," if rule.estimator == "mcd" else ""
    cutoff = outlier_rule(f) + (f" {cite('adaptive')}" if rule.rule == "adaptive" else "")
    excluded = f.value("data.rows_excluded") or 0
    fate = (
        f"{some(excluded, 'row')} {verb(excluded, 'was', 'were')} excluded from the fit"
        if excluded
        else "none was excluded"
    )
    return (
        f"A case was flagged as an outlier if its squared Mahalanobis distance from {outlier_centre(f)}{robust} "
        f"reached {cutoff}; {fate}."
    )


def _assumptions(f: Findings) -> str:
    checks = []
    if f.value("box_m.p") is not None:
        checks.append(f"equality of covariance matrices by Box’s test {cite('box')}")
    if any(row.skewness_p is not None for row in f.rows("mardia")):
        checks.append(f"multivariate normality by tests of skewness and kurtosis {cite('mardia')}")
    joint, box = f.why_not_valid("manova"), f.why_not_valid("box_m")
    return sentences(
        f"We examined {listed(checks)}." if checks else "",
        f"Classical tests are given for description only, because {joint}." if joint else "",
        f"Box’s test is given for description only, because {box}." if box and not joint else "",
    )


def _drift(f: Findings) -> str:
    if not f.rows("drift.predictors"):
        return ""
    return (
        "Drift was measured as the mean difference between the new cases and the training means of their predicted "
        "groups, in pooled standard deviations."
    )
