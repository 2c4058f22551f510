"""The notices about tests that don't hold for the design."""

from collections.abc import Sequence

from ldaspec.analyses.canonical import INTERVALS
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.fit import Prepared
from ldaspec.results.notices import notice
from ldaspec.results.recorder import Recorder


def record_validity(
    main: Prepared, classifiers: Sequence[FittedMethod], has_subjects: bool, cross_validated: bool, record: Recorder
) -> None:
    of_rules = [record.of(one.method.name).name(test) for one in classifiers for test in one.model.rule.tests]
    joint, setup = ["manova", "canonical.tests", "distances.f", "distances.p", *of_rules], main.view.setup
    joint += ["adjust.parallel"] * bool(setup.covariates)
    joint += ["effects", "factorial"] * ("effects" in record.tables)

    def note(names: list[str], cause: str, effect: str, reassurance: str = "") -> None:
        record.note(_not_valid(cause, effect, reassurance if cross_validated else "").on(*names))

    if has_subjects:
        note(
            ["anova", "box_m", "mardia", *joint],
            "rows from one subject are not independent",
            "The significance tests and standard errors assume independent rows, so with repeated measures they are "
            "not valid.",
            "The cross-validated accuracy, its interval and any permutation test allow for the subjects.",
        )
    if setup.outliers.excludes:
        note(
            ["anova", *joint, *INTERVALS],
            "outliers were excluded first",
            "Leaving out the rows that lie furthest from their groups makes the groups look tighter than they are, so "
            "the p-values are too small. The accuracy is measured on all the rows.",
        )
    if "box_m.p" in record.values and len(main.features.numeric) < len(main.features):
        note(
            ["box_m"],
            "categorical predictors cannot be normally distributed",
            "Box's test assumes normal predictors, which indicators can't be. Mardia's tests leave them out.",
        )
    if setup.fits_pls:
        note(
            ["anova", "box_m", "mardia", *joint, *INTERVALS],
            "the components were fitted to these same groups",
            "PLS components are made to separate these very groups, and with many predictors they do so even in noise. "
            "So tests on them are not valid, and the plots of their scores flatter the separation.",
            "The cross-validated accuracy allows for that.",
        )
    if setup.covariates and of_rules:
        note(
            of_rules,
            "the slopes on the covariates were estimated first",
            "The standard errors and tests of a logistic model take the adjusted values for measurements, so they "
            "don't allow for the error of the slopes. For tests that do, make the covariates predictors.",
        )
    if main.candidates.search:
        note(
            joint,
            "the number of components was tuned on these same data",
            "The number of components was chosen for separating these very groups, so the p-values of the tests on all "
            "of them together are too small.",
            "The cross-validated accuracy allows for the tuning.",
        )
    if setup.select:
        note(
            ["selection.steps", *joint, *INTERVALS],
            "the predictors were selected on these same data",
            "The predictors were chosen for separating these very groups, so the p-values of the selection and of the "
            "tests after it are not valid: they are too small.",
            "The cross-validated accuracy allows for the selection.",
        )


@notice("not_valid", "info")
def _not_valid(cause: str, effect: str, reassurance: str) -> str:
    """`cause` is a clause that a report can put after "because"."""
    return f"{effect} {reassurance}".strip()
