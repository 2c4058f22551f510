"""Every table, passage and figure that a template can ask for by name."""

from collections.abc import Callable

from ldaspec.report.tables.model import Grid
from ldaspec.report.topics.data.assumptions import (
    box_m,
    collinearity,
    collinearity_table,
    manova,
    manova_table,
    mardia,
    mardia_table,
)
from ldaspec.report.topics.data.groups import groups, groups_table, means, means_table
from ldaspec.report.topics.data.outliers import outliers, outliers_table
from ldaspec.report.topics.data.predictors import anova, anova_table, correlation, correlation_table
from ldaspec.report.topics.data.rows import left_out_table
from ldaspec.report.topics.data.transforms import components, components_table
from ldaspec.report.topics.overview.summary import more_warnings, page_one, subtitle
from ldaspec.report.topics.overview.verdict import marked_verdict
from ldaspec.report.topics.rules.decision import costs_table
from ldaspec.report.topics.rules.functions import functions, functions_table
from ldaspec.report.topics.rules.logistic import logistic, logistic_table
from ldaspec.report.topics.rules.selection import frequency, frequency_table, selection, selection_table
from ldaspec.report.topics.rules.worked import worked_outcome, worked_scores, worked_table
from ldaspec.report.topics.separation.canonical import (
    centroids,
    centroids_table,
    coefficients,
    coefficients_table,
    eigenvalues,
    eigenvalues_table,
    sums_of_products_table,
)
from ldaspec.report.topics.separation.distances import (
    distances,
    distances_table,
    mantel,
    nearest_table,
    pairwise,
    pairwise_table,
)
from ldaspec.report.topics.unknowns.drift import drift, drift_table
from ldaspec.report.topics.unknowns.predictions import (
    batch_table,
    other_predictions,
    other_predictions_table,
    predictions,
    predictions_table,
    unlabelled,
    unlabelled_table,
)
from ldaspec.report.topics.validation.accuracy import accuracy, accuracy_table
from ldaspec.report.topics.validation.comparison import comparison, comparison_table
from ldaspec.report.topics.validation.confusion import by_group, by_group_table, confusion_table, misclassified_table
from ldaspec.report.topics.validation.roc import roc

TABLES: dict[str, Callable[..., Grid | None]] = {
    "summary": page_one,
    "groups": groups_table,
    "means": means_table,
    "anova": anova_table,
    "correlation": correlation_table,
    "components": components_table,
    "distances": distances_table,
    "nearest": nearest_table,
    "pairwise": pairwise_table,
    "sums_of_products": sums_of_products_table,
    "eigenvalues": eigenvalues_table,
    "coefficients": coefficients_table,
    "centroids": centroids_table,
    "functions": functions_table,
    "logistic": logistic_table,
    "costs": costs_table,
    "accuracy": accuracy_table,
    "confusion": confusion_table,
    "by_group": by_group_table,
    "worked": worked_table,
    "comparison": comparison_table,
    "selection": selection_table,
    "frequency": frequency_table,
    "batch": batch_table,
    "predictions": predictions_table,
    "other_predictions": other_predictions_table,
    "unlabelled": unlabelled_table,
    "drift": drift_table,
    "outliers": outliers_table,
    "manova": manova_table,
    "mardia": mardia_table,
    "collinearity": collinearity_table,
    "misclassified": misclassified_table,
    "left_out": left_out_table,
}
PASSAGES: dict[str, Callable[..., str]] = {
    "subtitle": subtitle,
    "verdict": marked_verdict,
    "more_warnings": more_warnings,
    "groups": groups,
    "means": means,
    "anova": anova,
    "correlation": correlation,
    "components": components,
    "distances": distances,
    "pairwise": pairwise,
    "mantel": mantel,
    "eigenvalues": eigenvalues,
    "coefficients": coefficients,
    "centroids": centroids,
    "functions": functions,
    "logistic": logistic,
    "accuracy": accuracy,
    "by_group": by_group,
    "roc": roc,
    "worked": worked_scores,
    "worked_outcome": worked_outcome,
    "comparison": comparison,
    "selection": selection,
    "frequency": frequency,
    "predictions": predictions,
    "other_predictions": other_predictions,
    "unlabelled": unlabelled,
    "drift": drift,
    "outliers": outliers,
    "box_m": box_m,
    "mardia": mardia,
    "manova": manova,
    "collinearity": collinearity,
}
FIGURES = (
    *("summary", "histograms", "scatter", "dendrogram", "score_histograms", "structure", "roc", "regions"),
    *("tradeoff", "comparison", "selection", "outliers", "drift"),
)
