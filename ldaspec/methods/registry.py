"""The methods by keyword, with what each one needs."""

from collections.abc import Callable

from ldaspec.language.spec import Method
from ldaspec.rules.gaussian import fit_linear, fit_quadratic
from ldaspec.rules.learners import fit_knn, fit_neural, fit_svm, fit_tree
from ldaspec.rules.logistic import fit_logistic
from ldaspec.rules.rule import Rule, Training

FITS: dict[str, Callable[[Training, Method], Rule]] = {
    "lda": fit_linear,
    "qda": fit_quadratic,
    "rda": fit_quadratic,
    "logistic": fit_logistic,
    "knn": fit_knn,
    "tree": fit_tree,
    "svm": fit_svm,
    "neural": fit_neural,
}


def is_gaussian(method: Method) -> bool:
    return method.kind in ("lda", "qda", "rda")


def needs_full_rank(method: Method) -> bool:
    return method.kind == "logistic" or (is_gaussian(method) and not method.shrinkage)


def needs_group_covariances(method: Method) -> bool:
    return method.kind in ("qda", "rda")
