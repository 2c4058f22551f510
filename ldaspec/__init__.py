"""A short spec becomes a discriminant analysis report: see `run`, `parse`, `load`, `Results` and `Classifier`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ldaspec.errors import Diagnostic, LdaspecError
from ldaspec.version import VERSION as __version__

if TYPE_CHECKING:
    from ldaspec.api import Results, load, parse, run
    from ldaspec.estimator import Classifier
    from ldaspec.language.spec import Spec

__all__ = ["Classifier", "Diagnostic", "LdaspecError", "Results", "Spec", "__version__", "load", "parse", "run"]


def __getattr__(name: str) -> Any:
    # The API loads on first use, so that `check`, `fmt` and `--help` start without NumPy and SciPy.
    if name in __all__:
        return getattr(import_module("ldaspec.estimator" if name == "Classifier" else "ldaspec.api"), name)
    raise AttributeError(f"module 'ldaspec' has no attribute {name!r}")
