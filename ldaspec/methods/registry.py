"""The methods by keyword. The first is the default."""

from importlib import import_module

from ldaspec.methods.method import Method

# `knn` is the class `Knn` in `knn.py`.
_KINDS = ("lda", "qda", "rda", "logistic", "knn", "tree", "forest", "svm", "neural")

METHODS: dict[str, type[Method]] = {
    kind: getattr(import_module(f"{__package__}.{kind}"), kind.title()) for kind in _KINDS
}
