"""The catalogue of results. `M` stands for a method's name and `E` for `training` or a `cv` or `validate` name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ResultName:
    """A value has no `rows`. For a table, `rows` and `columns` say what its labels are."""

    pattern: str
    title: str
    rows: str = ""
    columns: str = ""


# The row of a table of coefficients that belongs to no predictor.
CONSTANT = "(constant)"
TRUTHS = ("mantel.exact",)
_CASES = "predicted status posterior_LABEL d2_LABEL typicality_LABEL typicality LD1…"

CATALOGUE = tuple(
    ResultName(*entry)
    for entry in [
        ("data.rows_read", "Rows read"),
        ("data.rows_used", "Rows used, excluded outliers among them"),
        ("data.rows_filtered", "Rows left out by `where` or a weight of 0"),
        ("data.rows_incomplete", "Rows with a missing value"),
        ("data.rows_unlabelled", "Complete rows with no group label"),
        ("data.rows_excluded", "Outliers left out of the fit"),
        ("data.cases", "Cases used: the rows, or the sum of their weights"),
        ("data.subjects", "Subjects"),
        ("data.predictors", "Predictors in the main method's final model"),
        ("data.candidates", "Predictors before selection and the removal of redundant ones"),
        ("data.left_out", "Rows left out (the first 100)", "id", "reason"),
        ("groups", "Groups", "group", "n prior"),
        ("means", "Group means", "group", "predictor"),
        ("sds", "Group standard deviations", "group", "predictor"),
        ("overall", "Overall means and standard deviations", "predictor", "mean sd"),
        ("covariance", "Pooled within-group covariances", "predictor", "predictor"),
        ("correlation", "Pooled within-group correlations", "predictor", "predictor"),
        ("collinearity", "Collinearity within groups", "predictor", "tolerance vif"),
        ("anova", "Univariate tests of equal group means", "predictor", "wilks f df1 df2 p"),
        ("manova", "Multivariate tests of equal group means", "wilks pillai hotelling roy", "statistic f df1 df2 p"),
        ("box_m.statistic", "Box's M"),
        ("box_m.chi2", "Box's M, as χ²"),
        ("box_m.df", "Degrees of freedom of Box's M"),
        ("box_m.p", "p-value of Box's M"),
        ("mardia", "Mardia's tests of multivariate normality", "group", "skewness skewness_p kurtosis kurtosis_p n"),
        ("pca.variance", "Principal components", "PC1…", "variance proportion cumulative"),
        ("pca.loadings", "Principal component loadings", "predictor", "PC1…"),
        ("distances.mahalanobis", "Squared Mahalanobis distances (D²)", "group or id", "group or id"),
        ("distances.penrose", "Penrose distances", "group or id", "group or id"),
        ("distances.euclidean", "Euclidean distances", "group or id", "group or id"),
        ("distances.f", "Hotelling's tests between groups: F", "group", "group"),
        ("distances.p", "Hotelling's tests between groups: p-values", "group", "group"),
        ("distances.linkage", "Steps of the hierarchical clustering", "step", "height size"),
        ("mantel.r", "Mantel's correlation"),
        ("mantel.p", "One-sided p-value of Mantel's test"),
        ("mantel.permutations", "Orderings tried in Mantel's test"),
        ("mantel.exact", "Whether Mantel's test tried every ordering"),
        ("outliers.count", "Outliers flagged"),
        ("outliers.expected", "Outliers expected by chance"),
        ("outliers.largest", "Rows with the largest D²", "id", "d2 cutoff p leverage group outlier"),
        ("canonical.eigenvalues", "Eigenvalues", "LD1…", "eigenvalue proportion cumulative correlation"),
        ("canonical.tests", "Tests of each function and later ones", "LD1…", "wilks chi2 df p f df1 df2 f_p"),
        ("canonical.coefficients", "Raw canonical coefficients", "predictor, (constant)", "LD1…"),
        ("canonical.standardized", "Coefficients standardized by the pooled SD", "predictor", "LD1…"),
        ("canonical.standardized_total", "Coefficients standardized by the total SD", "predictor", "LD1…"),
        ("canonical.structure", "Structure coefficients", "predictor", "LD1…"),
        ("canonical.centroids", "Group centroids", "group", "LD1…"),
        ("canonical.within", "Within-group sums of squares and products, W", "predictor", "predictor"),
        ("canonical.between", "Between-group sums of squares and products, B", "predictor", "predictor"),
        ("selection.steps", "Steps of the selection", "step", "action predictor f p wilks"),
        ("selection.frequency", "How often each predictor was chosen across folds", "predictor", "folds share"),
        (
            "comparison.E",
            "Methods compared on the same cases, each tested against the best",
            "method",
            "accuracy accuracy_low accuracy_high balanced_accuracy kappa p",
        ),
        (
            "drift.predictors",
            "Drift of the new cases from the training data",
            "predictor",
            "n training_mean mean shift within_shift sd_ratio",
        ),
        ("drift.largest", "Largest absolute `within_shift` of any predictor, in pooled SDs"),
        ("M.predictors", "Predictors in this method's final model"),
        ("M.functions", "Classification functions", "predictor, (constant)", "group"),
        ("M.shrinkage", "Shrinkage intensity"),
        ("M.cutoff", "LD1 score at which a linear rule for two groups changes its decision"),
        ("M.cutoff_low", "LD1 score at which the undetermined zone starts"),
        ("M.cutoff_high", "LD1 score at which the undetermined zone ends"),
        ("M.coefficients", "Logistic regression coefficients", "predictor, (constant)", "group after the first"),
        ("M.standard_errors", "Standard errors of the coefficients", "predictor, (constant)", "group after the first"),
        ("M.p", "Wald p-values of the coefficients", "predictor, (constant)", "group after the first"),
        ("M.log_likelihood", "Log-likelihood"),
        ("M.model.chi2", "Likelihood-ratio χ² against the model with no predictors"),
        ("M.model.df", "Degrees of freedom of the likelihood-ratio test"),
        ("M.model.p", "p-value of the likelihood-ratio test"),
        ("M.E.n", "Cases classified, in one repeat"),
        ("M.E.unclassified", "Rows of a `validate` file that were filtered, unlabelled or not classified"),
        ("M.E.confusion", "Actual by predicted group", "actual group", "predicted group"),
        ("M.E.accuracy", "Share classified correctly"),
        ("M.E.accuracy_low", "Lower 95% limit of the accuracy"),
        ("M.E.accuracy_high", "Upper 95% limit of the accuracy"),
        ("M.E.balanced_accuracy", "Mean of the groups' sensitivities"),
        ("M.E.prior_weighted_error", "Error rate, weighted by the priors"),
        ("M.E.expected_cost", "Cost for each case, weighted by the priors (with `cost`)"),
        ("M.E.kappa", "Cohen's kappa"),
        ("M.E.chance", "Agreement expected by chance"),
        ("M.E.auc", "Area under the ROC curve, for two groups"),
        ("M.E.by_group", "Accuracy by group", "group", "n correct sensitivity specificity precision"),
        ("M.E.coverage", "Share with the status `assigned`"),
        ("M.E.assigned_accuracy", "Accuracy among the assigned"),
        ("M.E.permutation_p", "p-value of the permutation test"),
        ("M.E.misclassified", "Misclassified rows (the first 100)", "id", "group predicted posterior"),
        ("M.predictions", "New cases (the first 1,000)", "id", _CASES),
        ("M.unlabelled", "Unlabelled rows, and under `missing available` incomplete ones (to 1,000)", "id", _CASES),
        ("M.new.n", "New cases read"),
        ("M.new.assigned", "New cases assigned"),
        ("M.new.undetermined", "New cases that are undetermined"),
        ("M.new.atypical", "New cases that are atypical of every group"),
        ("M.new.incomplete", "New cases that were not classified"),
        ("M.new.coverage", "Share of the new cases that were assigned"),
        ("M.new.by_group", "New cases by predicted group", "group", "n assigned undetermined atypical"),
    ]
)
BY_PATTERN = {entry.pattern: entry for entry in CATALOGUE}


def is_p_value(name: str) -> bool:
    """Of a result, or of a table's column."""
    return name == "p" or name.endswith((".p", "_p"))
