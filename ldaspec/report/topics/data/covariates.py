"""The adjustment for covariates, such as size."""

from ldaspec.analyses.verdict import LEVEL
from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, leading_predictors, numeric, words
from ldaspec.report.text.markup import see
from ldaspec.report.text.phrases import f_test, sentences
from ldaspec.report.topics.registry import FACTS, PASSAGES, RULE_METHODS, TABLES
from ldaspec.wording import verb

_SLOPES = "adjust.slopes"


@FACTS.add("Adjusted for", needs=_SLOPES)
def covariates_fact(f: Findings) -> str:
    return f.covariates


@RULE_METHODS.add("covariates", needs=_SLOPES)
def covariates_methods(f: Findings) -> str:
    if not f.groups or f.spec.use:
        return ""
    role = verb(len(f.spec.covariates), "a covariate", "covariates")
    parallel = ", and the slopes were tested for differences between groups" * bool(f.values("adjust.parallel").cells)
    return f"Tests of the groups’ means had {f.covariates} as {role}{parallel}."


@PASSAGES.add("covariates", needs=_SLOPES)
def covariates_passage(f: Findings) -> str:
    means = verb(len(f.table(_SLOPES).columns), "mean", "means")
    lead = (
        f"Each measurement {f.tense('is')} adjusted to what it would be at the overall {means} of "
        f"{f.covariates}{see('covariates')}."
    )
    test = f.values("adjust.parallel")
    if test.p is None or f.why_not_valid("adjust.parallel"):
        return lead
    if test.p >= LEVEL:
        return f"{lead} The slopes {f.tense('do')} not differ detectably between the groups, {f_test(f.style, test)}."
    return sentences(
        f"{lead} The slopes {f.tense('differ')} between the groups, {f_test(f.style, test)}, so a common slope "
        "leaves part of the",
        f"effect in, and how far the groups differ depends on {f.covariates}.",
    )


@TABLES.add("covariates", needs=_SLOPES)
def covariates_table(f: Findings) -> Grid:
    names, covariates, slopes = f.table(_SLOPES)
    shown, cut = leading_predictors(f, names, _SLOPES)
    columns = [words("Predictor", (f.label(names[row]) for row in shown))]
    columns += [
        numeric(f.label(name), (f.style.number(slopes[row][at]) for row in shown)) for at, name in enumerate(covariates)
    ]
    noun = verb(len(covariates), "covariate", "covariates")
    caption = f"{'Pooled within-group slopes' if f.groups else 'Slopes'} on the {noun}"
    transformed = "The predictors are as transformed, and the covariates as given." * bool(f.spec.row_transforms)
    return Grid(caption, columns, [transformed], cut, _SLOPES)
