"""The signatures of the calls inside statements, such as `kfold(10)` and `lda(shrinkage = auto)`."""

from ldaspec import limits
from ldaspec.syntax import kinds
from ldaspec.syntax.expressions import HELD_OUT
from ldaspec.syntax.kinds import choice, or_word, whole
from ldaspec.syntax.signatures import Kind, Parameter, Signature

ESTIMATOR = choice("classical", "mcd")


def _method(
    name: str, doc: str, example: str, *options: Parameter, positional: tuple[Parameter, ...] = ()
) -> Signature:
    common = (
        Parameter("name", kinds.IDENTIFIER, "Replaces the method's kind in the names of its results."),
        Parameter("predictors", kinds.COLUMNS, "This method's own predictors, in place of the spec's."),
    )
    return Signature(name, doc, example, positional, (*options, *common))


def _shrinkage(default: str) -> Parameter:
    doc = "How far the covariances are drawn towards 0; `auto` estimates it from the data."
    return Parameter("shrinkage", or_word(kinds.SHARE, "auto"), doc, default)


def _level(name: str, doc: str, default: str) -> Signature:
    level = Parameter("level", kinds.CUTOFF_LEVEL, "The share of ordinary rows that lie below the cutoff.", default)
    return Signature(name, doc, f"{name}({default})", (level,))


def _plot(name: str, doc: str, example: str, kind: Kind, *axes: str) -> Signature:
    return Signature(name, doc, example, tuple(Parameter(axis, kind, required=True) for axis in axes))


METHODS = (
    _method(
        "lda",
        "Linear discriminant analysis: the groups share one covariance matrix.",
        "lda(shrinkage = auto)",
        _shrinkage("0"),
        Parameter("dimensions", whole(1, limits.GROUPS), "Classifies on this many discriminant functions only."),
        Parameter("estimator", ESTIMATOR, "`mcd` gives means and covariances that resist outliers.", "classical"),
    ),
    _method("qda", "Quadratic discriminant analysis: each group has its own covariance matrix.", "qda"),
    _method(
        "rda",
        "Regularized discriminant analysis, which lies between `qda` and `lda`.",
        "rda(pooling = 0.5, shrinkage = 0.1)",
        Parameter("pooling", kinds.SHARE, "The weight of the pooled matrix: 0 is `qda`, and 1 is `lda`.", "0.5"),
        _shrinkage("0.1"),
    ),
    _method(
        "logistic",
        "Logistic regression, binary or multinomial.",
        "logistic(cutoff = 0.43)",
        Parameter("cutoff", kinds.PROBABILITY, "For two groups: the fitted probability that decides, ignoring priors."),
    ),
    _method(
        "knn",
        "The vote of the nearest neighbours.",
        "knn(5)",
        positional=(Parameter("k", whole(1, limits.HELD_ROWS["knn"]), "How many neighbours vote.", "5"),),
    ),
    _method("tree", "A classification tree.", "tree"),
    _method("svm", "A support vector machine.", "svm"),
    _method("neural", "A small neural network.", "neural"),
)

TRANSFORMS = (
    Signature("log", "The natural logarithm.", "log"),
    Signature("log10", "The logarithm to base 10.", "log10"),
    Signature("sqrt", "The square root.", "sqrt"),
    Signature("clr", "Centred log-ratios, for compositions.", "clr"),
    Signature("snv", "Standard normal variates: each row is centred and scaled, as for spectra.", "snv"),
    Signature(
        "pca",
        "The first principal components, named `PC1`, `PC2` and so on. It comes last.",
        "pca(10)",
        (Parameter("components", whole(1, limits.PREDICTORS), "How many to keep.", required=True),),
    ),
)

OUTLIER_RULES = (
    _level("exact", "The cutoff from the exact (beta) distribution of a fitted row's D².", "0.999"),
    _level("chi2", "The cutoff from the χ² distribution, which suits large samples.", "0.999"),
    _level("f", "The cutoff from the F distribution.", "0.95"),
    Signature("adaptive", "The adaptive cutoff of Filzmoser, Garrett and Reimann.", "adaptive"),
)

SCHEMES = (
    Signature("loo", "Leaves out one row at a time.", "loo"),
    Signature(
        "kfold",
        "Leaves out each of several folds, stratified by group.",
        "kfold(10, repeats = 5)",
        (Parameter("folds", whole(2, limits.FOLDS), "How many folds.", "10"),),
        (Parameter("repeats", whole(1, limits.FOLDS), "How many times the folds are dealt afresh.", "1"),),
    ),
    Signature(
        "holdout",
        "Fits once, and scores the rows that were held out.",
        "holdout(0.3)",
        (Parameter("rows", HELD_OUT, "A random share of the rows, or those that meet a condition.", required=True),),
    ),
    Signature(
        "by",
        "Leaves out each value of a column in turn, such as each site or year.",
        "by(site)",
        (Parameter("column", kinds.COLUMN, required=True),),
    ),
)

F_THRESHOLD = Signature(
    "f", "A threshold on F, in place of one on p.", "f(3.84)", (Parameter("value", kinds.NON_NEGATIVE, required=True),)
)

CASE = Signature("case", "One case, by its values.", "case(age = 26, income = 47)", pairs=(kinds.COLUMN, kinds.DATUM))

PLOTS = (
    _plot("scatter", "Two columns, by group.", "scatter(length, width)", kinds.COLUMN, "x", "y"),
    _plot("scores", "The scores on two discriminant functions.", "scores(LD1, LD3)", kinds.FUNCTION, "x", "y"),
    _plot("histogram", "One column, by group.", "histogram(length)", kinds.COLUMN, "x"),
    _plot(
        "regions", "Decision regions over two predictors or two functions.", "regions(LD1, LD2)", kinds.COLUMN, "x", "y"
    ),
)
