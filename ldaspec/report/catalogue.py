"""Every table, passage and figure that a template can ask for by name."""

from collections.abc import Callable

from ldaspec.report.prose import cases, classification, descriptive, distances, screening, summary, verdict, worked
from ldaspec.report.tables import accuracy, canonical, matrices, rules
from ldaspec.report.tables import cases as case_tables
from ldaspec.report.tables import descriptive as descriptive_tables
from ldaspec.report.tables import screening as screening_tables
from ldaspec.report.tables.model import Grid
from ldaspec.report.tables.page_one import page_one
from ldaspec.report.tables.worked import worked_table

TABLES: dict[str, Callable[..., Grid | None]] = {
    "summary": page_one,
    "groups": descriptive_tables.groups,
    "means": descriptive_tables.means,
    "anova": descriptive_tables.anova,
    "correlation": matrices.correlation,
    "components": descriptive_tables.components,
    "distances": matrices.distances,
    "nearest": matrices.nearest,
    "pairwise": matrices.pairwise,
    "sums_of_products": matrices.sums_of_products,
    "eigenvalues": canonical.eigenvalues,
    "coefficients": canonical.coefficients,
    "centroids": canonical.centroids,
    "functions": rules.functions,
    "logistic": rules.logistic,
    "costs": rules.costs,
    "accuracy": accuracy.accuracy,
    "confusion": accuracy.confusion,
    "by_group": accuracy.by_group,
    "worked": worked_table,
    "comparison": accuracy.comparison,
    "selection": rules.selection,
    "frequency": rules.frequency,
    "batch": case_tables.batch,
    "predictions": case_tables.predictions,
    "other_predictions": case_tables.other_predictions,
    "unlabelled": case_tables.unlabelled,
    "drift": case_tables.drift,
    "outliers": screening_tables.outliers,
    "manova": screening_tables.manova,
    "mardia": screening_tables.mardia,
    "collinearity": screening_tables.collinearity,
    "misclassified": case_tables.misclassified,
    "left_out": case_tables.left_out,
}

PASSAGES: dict[str, Callable[..., str]] = {
    "subtitle": summary.subtitle,
    "verdict": verdict.marked_verdict,
    "more_warnings": summary.more_warnings,
    "groups": descriptive.groups,
    "means": descriptive.means,
    "anova": descriptive.anova,
    "correlation": descriptive.correlation,
    "components": descriptive.components,
    "distances": distances.distances,
    "pairwise": distances.pairwise,
    "mantel": distances.mantel,
    "eigenvalues": descriptive.eigenvalues,
    "coefficients": descriptive.coefficients,
    "centroids": descriptive.centroids,
    "functions": classification.functions,
    "logistic": classification.logistic,
    "accuracy": classification.accuracy,
    "by_group": classification.by_group,
    "roc": classification.roc,
    "worked": worked.worked_scores,
    "worked_outcome": worked.worked_outcome,
    "comparison": classification.comparison,
    "selection": classification.selection,
    "frequency": classification.frequency,
    "predictions": cases.predictions,
    "other_predictions": cases.other_predictions,
    "unlabelled": cases.unlabelled,
    "drift": cases.drift,
    "outliers": screening.outliers,
    "box_m": screening.box_m,
    "mardia": screening.mardia,
    "manova": screening.manova,
    "collinearity": screening.collinearity,
}

FIGURES = (
    *("summary", "histograms", "scatter", "dendrogram", "score_histograms", "structure", "roc", "regions"),
    *("tradeoff", "comparison", "selection", "outliers", "drift"),
)
