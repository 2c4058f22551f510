"""The notices about tests that don't hold for the design."""

from ldaspec.analyses.result_set import Notice
from ldaspec.analyses.study import Study
from ldaspec.results.recorder import Recorder


def record_validity(study: Study, record: Recorder) -> None:
    logistic = [
        f"{m.name}.{part}"
        for m in study.spec.methods
        if m.kind == "logistic"
        for part in ("p", "standard_errors", "model")
    ]
    joint = ["manova", "canonical.tests", "distances.f", "distances.p", *logistic]

    def not_valid(names: list[str], cause: str, message: str, on_cv: str = "") -> None:
        message += f" {on_cv}" if on_cv and study.spec.schemes else ""
        record.notices([Notice("not_valid", "info", message, ", ".join(names), cause)])

    if study.spec.subject:
        not_valid(
            ["anova", "box_m", "mardia", *joint],
            "rows from one subject are not independent",
            "The significance tests and standard errors assume independent rows, so with repeated measures they are "
            "not valid.",
            "The cross-validated accuracy, its interval and its permutation test allow for the subjects.",
        )
    if study.fit.exclusion:
        not_valid(
            ["anova", *joint],
            "outliers were excluded first",
            "Leaving out the rows that lie furthest from their groups makes the groups look tighter than they are, so "
            "the p-values are too small. The accuracy is measured on all the rows.",
        )
    if "box_m.p" in record.results.values and len(study.main.features.numeric) < len(study.main.features):
        not_valid(
            ["box_m"],
            "categorical predictors cannot be normally distributed",
            "Box's test assumes normal predictors, which indicators can't be. Mardia's tests leave them out.",
        )
    if study.spec.select:
        not_valid(
            ["selection.steps", *joint],
            "the predictors were selected on these same data",
            "The predictors were chosen for separating these very groups, so the p-values of the selection and of the "
            "tests after it are not valid: they are too small.",
            "The cross-validated accuracy allows for the selection.",
        )
