"""Every result that a run can have. `M` stands for a method's name and `E` for `training` or a `cv` or `validate` name.

`python -m ldaspec.editor.reference docs` brings the manual's list up to date.
"""

from typing import Literal, NamedTuple

# The row of a table of coefficients that belongs to no predictor.
CONSTANT = "(constant)"


class Axis(NamedTuple):
    """A table's rows or columns: fixed `labels`, or else the data's, such as those that it `names`."""

    description: str
    names: Literal["labels", "columns", ""] = ""
    labels: tuple[str, ...] = ()
    counts: tuple[str, ...] = ()  # the labels whose cells are whole numbers where they can be


def fixed(labels: str, counts: str = "") -> Axis:
    return Axis(labels, labels=tuple(labels.split()), counts=tuple(counts.split()))


class ValueResult(NamedTuple):
    """The declaration of a result that is one value, or a list of names."""

    pattern: str
    title: str
    kind: Literal["number", "count", "truth", "text", "names"] = "number"
    of_groups: bool = False  # its names are groups' labels


class TableResult(NamedTuple):
    """The declaration of a result with rows and columns."""

    pattern: str
    title: str
    rows: Axis
    columns: Axis
    counts: bool = False  # in every cell


Result = ValueResult | TableResult

GROUPS, CONTRASTS = Axis("group", "labels"), Axis("group after the first", "labels")
PREDICTORS, TERMS = Axis("predictor", "columns"), Axis(f"predictor, {CONSTANT}", "columns")
IDS, POINTS, STEPS, FUNCTIONS, COMPONENTS = map(Axis, ("id", "group or id", "step", "LD1…", "PC1…"))
EFFECTS = Axis("column or interaction, such as sex:diet")
PLS_COMPONENTS = Axis("PLS1…")
CASE_COLUMNS = Axis(
    "predicted status posterior_LABEL d2_LABEL typicality_LABEL typicality LD1… confidence measured rule_accuracy "
    "odd_predictor",
    counts=("measured",),
)
THRESHOLDS = Axis("0.05, 0.1 … 0.95", labels=tuple(f"{step / 20:g}" for step in range(1, 20)))
TENTHS = Axis("1 … 10", labels=tuple(map(str, range(1, 11))))
POSTERIOR_BANDS = Axis("0, 0.1 … 0.9", labels=tuple(f"{step / 10:g}" for step in range(10)))

# fmt: off
CATALOGUE: tuple[Result, ...] = (
    ValueResult("verdict.groups_differ", "Whether the groups' means differ, at 5%", "truth"),
    ValueResult("verdict.groups_p", "Its p-value, which allows for unequal spreads"),
    ValueResult("verdict.functions", "How many discriminant functions are significant", "count"),
    ValueResult("verdict.evaluation", "The `cv` or `validate` that page 1 quotes", "text"),
    ValueResult("verdict.accuracy", "The main rule's accuracy there; with typed priors, at those priors"),
    ValueResult("verdict.accuracy_low", "Its lower 95% limit"),
    ValueResult("verdict.accuracy_high", "Its upper 95% limit"),
    ValueResult("verdict.beats_chance", "Whether the main rule tells groups apart, at 5%", "truth"),
    ValueResult("verdict.chance_p", "Its p-value: the permutation test's if there is one"),
    ValueResult("verdict.winner", "The method, if any, that is more accurate than each other one", "text"),
    ValueResult("verdict.unequal_spread", "Whether the groups' covariance matrices differ, at 5%", "truth"),
    ValueResult("verdict.spread_p", "Its p-value, which allows for small groups and heavy tails"),
    ValueResult("verdict.non_normal", "Whether any group is not normal, at 5%", "truth"),
    ValueResult("verdict.normality_p", "Its p-value, over all of Mardia's tests"),
    TableResult("split.summary", "The parts of a `split`, each with its verdict's figures",
        Axis("part"), fixed("n accuracy accuracy_low accuracy_high groups_p", counts="n")),
    ValueResult("data.rows_read", "Rows read", "count"),
    ValueResult("data.rows_used", "Rows used, excluded outliers among them", "count"),
    ValueResult("data.rows_filtered", "Rows left out by `where` or a weight of 0", "count"),
    ValueResult("data.rows_incomplete", "Rows with a missing value", "count"),
    ValueResult("data.rows_unlabelled", "Complete rows with no group label", "count"),
    ValueResult("data.rows_excluded", "Outliers left out of the fit", "count"),
    ValueResult("data.cases", "Cases used: the rows, the sum of their frequencies, or their effective size", "count"),
    ValueResult("data.subjects", "Subjects", "count"),
    ValueResult("data.predictors", "Predictors in the main method's final model", "names"),
    ValueResult("data.candidates", "Predictors before selection and the removal of redundant ones", "names"),
    TableResult("data.left_out", "Rows left out (the first 100)", IDS, fixed("reason")),
    TableResult("data.nondetects", "Cases below the detection limit", PREDICTORS, GROUPS, counts=True),
    TableResult("groups", "Groups", GROUPS, fixed("n prior", counts="n")),
    TableResult("means", "Group means", GROUPS, PREDICTORS),
    TableResult("sds", "Group standard deviations", GROUPS, PREDICTORS),
    TableResult("overall", "Overall means and standard deviations", PREDICTORS, fixed("mean sd")),
    TableResult("covariance", "Pooled within-group covariances", PREDICTORS, PREDICTORS),
    TableResult("correlation", "Pooled within-group correlations", PREDICTORS, PREDICTORS),
    TableResult("collinearity", "Collinearity within groups", PREDICTORS, fixed("tolerance vif")),
    TableResult("anova", "Univariate tests of equal group means",
        PREDICTORS, fixed("wilks f df1 df2 p eta2 omega2 f_to_remove eta2_low eta2_high", counts="df1 df2")),
    TableResult("manova", "Multivariate tests of equal group means",
        fixed("wilks pillai hotelling roy"), fixed("statistic f df1 df2 p eta2 eta2_low eta2_high", counts="df1 df2")),
    TableResult("effects", "Multivariate Type III tests of crossed groups",
        EFFECTS, fixed("wilks f df1 df2 p eta2 eta2_low eta2_high", counts="df1 df2")),
    TableResult("factorial.f", "Type III tests of each predictor: F", PREDICTORS, EFFECTS),
    TableResult("factorial.p", "Type III tests of each predictor: p-values", PREDICTORS, EFFECTS),
    TableResult("factorial.eta2", "Type III tests of each predictor: partial η²", PREDICTORS, EFFECTS),
    ValueResult("factorial.error_df", "Their degrees of freedom for error", "count"),
    ValueResult("box_m.statistic", "Box's M"),
    ValueResult("box_m.chi2", "Box's M, as χ²"),
    ValueResult("box_m.df", "Degrees of freedom of Box's M", "count"),
    ValueResult("box_m.p", "p-value of Box's M"),
    TableResult("mardia", "Mardia's tests of multivariate normality",
        GROUPS, fixed("skewness skewness_p kurtosis kurtosis_p n adjusted_p", counts="n")),
    TableResult("adjust.slopes", "Pooled within-group slopes on the covariates",
        PREDICTORS, Axis("covariate", "columns")),
    ValueResult("adjust.parallel.wilks", "Wilks' lambda for whether the groups share those slopes"),
    ValueResult("adjust.parallel.f", "Its F, by Rao's approximation"),
    ValueResult("adjust.parallel.df1", "Numerator degrees of freedom of that F", "count"),
    ValueResult("adjust.parallel.df2", "Denominator degrees of freedom of that F", "count"),
    ValueResult("adjust.parallel.p", "p-value of the test of parallel slopes"),
    TableResult("pca.variance", "Principal components", COMPONENTS, fixed("variance proportion cumulative")),
    TableResult("pca.loadings", "Principal component loadings", PREDICTORS, COMPONENTS),
    TableResult("pls.variance", "PLS components, with their shares of the predictors' and of the groups' variance",
        PLS_COMPONENTS, fixed("variance proportion cumulative groups groups_cumulative")),
    TableResult("pls.weights", "PLS weights", PREDICTORS, PLS_COMPONENTS),
    TableResult("pls.vip", "Variable importance in projection", PREDICTORS, fixed("vip")),
    ValueResult("tuning.components", "Components that `auto` chose for the main method", "count"),
    TableResult("tuning.scores", "Inner cross-validation of each number of components, for the main method",
        Axis("number of components"), fixed("accuracy loss")),
    TableResult("tuning.choices", "How many folds of the first `cv` chose each value of whatever is tuned",
        Axis("method"), fixed("option value folds share", counts="value folds")),
    ValueResult("tuning.folds", "Folds of the inner cross-validation that were scored", "count"),
    ValueResult("tuning.repeats", "Repeats of the inner cross-validation", "count"),
    TableResult("distances.mahalanobis", "Squared Mahalanobis distances (D²)", POINTS, POINTS),
    TableResult("distances.mahalanobis_low", "Lower 95% limits of D² between groups", GROUPS, GROUPS),
    TableResult("distances.mahalanobis_high", "Upper 95% limits of D² between groups", GROUPS, GROUPS),
    TableResult("distances.penrose", "Penrose distances", POINTS, POINTS),
    TableResult("distances.euclidean", "Euclidean distances", POINTS, POINTS),
    TableResult("distances.f", "Hotelling's tests between groups: F", GROUPS, GROUPS),
    TableResult("distances.p", "Hotelling's tests between groups: p-values", GROUPS, GROUPS),
    TableResult("distances.linkage", "Steps of the hierarchical clustering",
        STEPS, fixed("height size", counts="size")),
    ValueResult("mantel.r", "Mantel's correlation"),
    ValueResult("mantel.p", "One-sided p-value of Mantel's test"),
    ValueResult("mantel.permutations", "Orderings tried in Mantel's test", "count"),
    ValueResult("mantel.exact", "Whether Mantel's test tried every ordering", "truth"),
    ValueResult("outliers.count", "Outliers flagged", "count"),
    ValueResult("outliers.expected", "Outliers expected by chance"),
    ValueResult("outliers.own_covariance", "Groups whose outliers are found by their own covariance matrix", "names",
        of_groups=True),
    TableResult("outliers.largest", "Rows with the largest D²", IDS, fixed("d2 cutoff p leverage group outlier")),
    TableResult("canonical.eigenvalues", "Eigenvalues",
        FUNCTIONS, fixed("eigenvalue proportion cumulative correlation")),
    TableResult("canonical.tests", "Tests of each function and later ones",
        FUNCTIONS, fixed("wilks chi2 df p f df1 df2 f_p", counts="df df1 df2")),
    TableResult("canonical.coefficients", "Raw canonical coefficients", TERMS, FUNCTIONS),
    TableResult("canonical.standardized", "Coefficients standardized by the pooled SD", PREDICTORS, FUNCTIONS),
    TableResult("canonical.standardized_total", "Coefficients standardized by the total SD", PREDICTORS, FUNCTIONS),
    TableResult("canonical.structure", "Structure coefficients", PREDICTORS, FUNCTIONS),
    TableResult("canonical.standardized_low", "Lower 95% limits of the standardized coefficients",
        PREDICTORS, FUNCTIONS),
    TableResult("canonical.standardized_high", "Upper 95% limits of the standardized coefficients",
        PREDICTORS, FUNCTIONS),
    TableResult("canonical.structure_low", "Lower 95% limits of the structure coefficients", PREDICTORS, FUNCTIONS),
    TableResult("canonical.structure_high", "Upper 95% limits of the structure coefficients", PREDICTORS, FUNCTIONS),
    ValueResult("canonical.samples", "Samples of `bootstrap` that those limits come from", "count"),
    TableResult("canonical.contributions", "Each original predictor's share of a function", PREDICTORS, FUNCTIONS),
    TableResult("canonical.centroids", "Group centroids", GROUPS, FUNCTIONS),
    TableResult("canonical.within", "Within-group sums of squares and products, W", PREDICTORS, PREDICTORS),
    TableResult("canonical.between", "Between-group sums of squares and products, B", PREDICTORS, PREDICTORS),
    TableResult("selection.steps", "Steps of the selection", STEPS, fixed("action predictor f p wilks")),
    TableResult("selection.subsets", "The best subset of each size, and that size's accuracy under the first `cv`",
        Axis("size"), fixed("predictors wilks bic accuracy")),
    ValueResult("selection.threshold", "The p-value that `auto` stood for"),
    TableResult("selection.frequency", "How often each predictor was chosen across folds",
        PREDICTORS, fixed("folds share", counts="folds")),
    TableResult("comparison.E", "Methods compared on the same cases, each tested against the best",
        Axis("method"), fixed("accuracy accuracy_low accuracy_high balanced_accuracy kappa p adjusted_p")),
    TableResult("drift.predictors", "Drift of the new cases from the training data",
        PREDICTORS, fixed("n training_mean mean shift within_shift sd_ratio", counts="n")),
    ValueResult("drift.largest", "Largest absolute `within_shift` of any predictor, in pooled SDs"),
    TableResult("mixture", "The groups' shares of a batch: by counting, and by maximum likelihood with 95% limits",
        GROUPS, fixed("assigned estimate low high")),
    ValueResult("M.predictors", "Predictors in this method's final model", "names"),
    TableResult("M.functions", "Classification functions", TERMS, GROUPS),
    TableResult("M.equation", "A linear rule for two groups as a score, which is above 0 for the positive group",
        TERMS, fixed("coefficient")),
    ValueResult("M.equation_low", "That score where the undetermined zone starts"),
    ValueResult("M.equation_high", "That score where the undetermined zone ends"),
    ValueResult("M.shrinkage", "Shrinkage intensity"),
    ValueResult("M.pooling", "The pooling that tuning chose for `rda`"),
    ValueResult("M.k", "The neighbours that tuning chose for `knn`", "count"),
    ValueResult("M.pruning", "The pruning that tuning chose for `tree`"),
    ValueResult("M.components", "Components that `auto` chose for this method", "count"),
    TableResult("M.tuning", "Inner cross-validation of each setting of the method",
        Axis("setting"), Axis("tuned option, accuracy, loss", counts=("k",))),
    ValueResult("M.temperature", "What the log-odds are divided by to give `confidence`"),
    ValueResult("M.typicality_tests", "What typicality rests on: `exact`, `residual`, `shrunk` or `scores`", "names"),
    ValueResult("M.own_covariance", "Groups whose typicality is measured by their own covariance matrix", "names",
        of_groups=True),
    ValueResult("M.cutoff", "LD1 score at which a linear rule for two groups changes its decision"),
    ValueResult("M.cutoff_low", "LD1 score at which the undetermined zone starts"),
    ValueResult("M.cutoff_high", "LD1 score at which the undetermined zone ends"),
    TableResult("M.coefficients", "Logistic regression coefficients", TERMS, CONTRASTS),
    TableResult("M.standard_errors", "Standard errors of the coefficients", TERMS, CONTRASTS),
    TableResult("M.p", "Wald p-values of the coefficients", TERMS, CONTRASTS),
    ValueResult("M.log_likelihood", "Log-likelihood"),
    ValueResult("M.model.chi2", "Likelihood-ratio χ² against the model with no predictors"),
    ValueResult("M.model.df", "Degrees of freedom of the likelihood-ratio test", "count"),
    ValueResult("M.model.p", "p-value of the likelihood-ratio test"),
    ValueResult("M.E.n", "Cases classified, in one repeat", "count"),
    ValueResult("M.E.unclassified", "Rows of a `validate` file that were filtered, unlabelled or not classified",
        "count"),
    TableResult("M.E.confusion", "Actual by predicted group",
        Axis("actual group", "labels"), Axis("predicted group", "labels"), counts=True),
    ValueResult("M.E.accuracy", "Share classified correctly"),
    ValueResult("M.E.accuracy_low", "Lower 95% limit of the accuracy"),
    ValueResult("M.E.accuracy_high", "Upper 95% limit of the accuracy"),
    ValueResult("M.E.expected_accuracy", "Accuracy to expect at the priors, where they are typed as numbers"),
    ValueResult("M.E.expected_low", "Its lower 95% limit"),
    ValueResult("M.E.expected_high", "Its upper 95% limit"),
    ValueResult("M.E.expected_chance", "The same for a rule that guesses the groups as often"),
    ValueResult("M.E.balanced_accuracy", "Mean of the groups' sensitivities"),
    ValueResult("M.E.prior_weighted_error", "Error rate, weighted by the priors"),
    ValueResult("M.E.expected_cost", "Cost for each case, weighted by the priors (with `cost`)"),
    TableResult("M.E.constant_costs", "The same for always giving one answer", GROUPS, fixed("cost")),
    ValueResult("M.E.kappa", "Cohen's kappa"),
    ValueResult("M.E.chance", "Agreement expected by chance"),
    ValueResult("M.E.chance_p", "One-sided p-value of kappa"),
    ValueResult("M.E.auc", "Area under the ROC curve, for two groups"),
    ValueResult("M.E.auc_low", "Its lower 95% limit, by DeLong's method"),
    ValueResult("M.E.auc_high", "Its upper 95% limit"),
    ValueResult("M.E.auc_paired", "Whether it is from pairs of cases that one rule scored", "truth"),
    ValueResult("M.E.brier", "Brier score: the mean squared error of the positive group's posterior"),
    TableResult("M.E.thresholds", "What each threshold on the positive group's posterior would give",
        THRESHOLDS, fixed("sensitivity specificity precision share")),
    TableResult("M.E.gains", "Share of the positive group in so many tenths of the cases, by falling posterior",
        TENTHS, fixed("captured lift")),
    TableResult("M.E.calibration", "Positive cases in each band of the posterior, named by its start",
        POSTERIOR_BANDS, fixed("n posterior observed low high", counts="n")),
    ValueResult("M.E.standing", "Among the methods: `best`, `beaten` or `tied`", "text"),
    TableResult("M.E.by_group", "Accuracy by group",
        GROUPS, fixed("n correct sensitivity specificity precision", counts="n correct")),
    TableResult("M.E.by_fold", "Accuracy in each fold of `cv by`", Axis("fold"), fixed("n accuracy", counts="n")),
    ValueResult("M.E.coverage", "Share with the status `assigned`"),
    ValueResult("M.E.assigned_accuracy", "Accuracy among the assigned"),
    ValueResult("M.E.permutation_p", "p-value of the permutation test"),
    TableResult("M.E.misclassified", "Misclassified rows (the 100 most confident)",
        IDS, fixed("group predicted posterior confidence")),
    TableResult("M.predictions", "New cases (the first 1,000)", IDS, CASE_COLUMNS),
    TableResult("M.unlabelled", "Unlabelled rows, and under `missing available` incomplete ones (to 1,000)",
        IDS, CASE_COLUMNS),
    ValueResult("M.new.n", "New cases read", "count"),
    ValueResult("M.new.assigned", "New cases assigned", "count"),
    ValueResult("M.new.undetermined", "New cases that are undetermined", "count"),
    ValueResult("M.new.atypical", "New cases that are atypical of every group", "count"),
    ValueResult("M.new.incomplete", "New cases that were not classified", "count"),
    ValueResult("M.new.coverage", "Share of the new cases that were assigned"),
    TableResult("M.new.by_group", "New cases by predicted group",
        GROUPS, fixed("n assigned undetermined atypical", counts="n assigned undetermined atypical")),
)
# fmt: on
BY_PATTERN = {result.pattern: result for result in CATALOGUE}


def full_name(pattern: str, method: str, evaluation: str) -> str:
    """The pattern with these names for its `M` and `E`."""
    return ".".join({"M": method, "E": evaluation}.get(part, part) for part in pattern.split("."))


def declaration_of(name: str) -> Result | None:
    """The catalogue's entry for a full name, such as `lda.cv.accuracy`."""
    first, *rest = name.split(".")
    patterns = ([first, *rest], ["M", *rest], ["M", "E", *rest[1:]], [first, "E"])
    return next(filter(None, (BY_PATTERN.get(".".join(parts)) for parts in patterns)), None)


def is_p_value(name: str) -> bool:
    """Whether a result, or a table's column, of this name is a p-value."""
    return name == "p" or name.endswith((".p", "_p"))
