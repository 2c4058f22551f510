"""The notices about tests that don't hold for the design."""

from ldaspec.analyses.record import Recorder
from ldaspec.analyses.study import Study


def record_validity(study: Study, record: Recorder) -> None:
    logistic = [
        f"{m.name}.{part}"
        for m in study.spec.methods
        if m.kind == "logistic"
        for part in ("p", "standard_errors", "model")
    ]
    joint = ["manova", "canonical.tests", "distances.f", "distances.p", *logistic]
    if study.spec.subject:
        message = (
            "The significance tests and standard errors assume independent rows, so with repeated measures they are "
            "not valid. The cross-validated accuracy, its interval and its permutation test allow for the subjects."
        )
        record.notice("not_valid", "info", message, ", ".join(["anova", "box_m", "mardia", *joint]))
    if study.fit.exclusion:
        message = (
            "Leaving out the rows that lie furthest from their groups makes the groups look tighter than they are, so "
            "the p-values are too small. The accuracy is measured on all the rows."
        )
        record.notice("not_valid", "info", message, ", ".join(["anova", *joint]))
    if "box_m.p" in record.results.values and len(study.main.features.numeric) < len(study.main.features):
        message = "Box's test assumes normal predictors, which indicators can't be. Mardia's tests leave them out."
        record.notice("not_valid", "info", message, "box_m")
    if study.spec.select:
        message = (
            "The predictors were chosen for separating these very groups, so the p-values of the selection and of the "
            "tests after it are not valid: they are too small. The cross-validated accuracy allows for the selection."
        )
        record.notice("not_valid", "info", message, ", ".join(["selection.steps", *joint]))
