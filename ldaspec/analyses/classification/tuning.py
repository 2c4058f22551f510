"""`tuning`: the settings that were tried, the ones that were chosen, and how the choice varied between folds."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ldaspec.evaluation.fold_rules import Tuned
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.results.notices import notice
from ldaspec.results.recorder import Recorder
from ldaspec.wording import listed


def record_tuning(classifiers: Sequence[FittedMethod], record: Recorder) -> None:
    for classifier in classifiers:
        of_method, main = record.of(classifier.method.name), classifier is classifiers[0]
        for search in classifier.searches:
            of_method.several("M", **search.chosen)
            if main and "components" in search.chosen:
                record.value("tuning.components", search.chosen["components"])
            if not search.folds:
                of_method.note(_not_tuned(classifier.method.name, list(search.chosen)).on("M"))
                continue
            record.several("tuning", folds=search.folds, repeats=search.repeats)
            settings = np.array([list(candidate.values()) for candidate in search.candidates], dtype=float)
            table = np.column_stack([settings, search.accuracy, search.loss])
            if "components" not in search.chosen:
                labels = [", ".join(f"{value:g}" for value in setting) for setting in settings]
                of_method.table("M.tuning", labels, table, [*search.chosen, "accuracy", "loss"])
            elif main:
                record.table("tuning.scores", settings[:, 0].astype(int), table[:, 1:])


def record_tuned_in_folds(tuned: Tuned, methods: Sequence[str], record: Recorder) -> None:
    """For the `methods` that every fold could fit."""
    totals = Counter((method, option) for method, option, _ in tuned.elements())
    chosen = [key for method in methods for key in sorted(tuned) if key[0] == method]
    if chosen:
        rows = [[*key[1:], tuned[key], tuned[key] / totals[key[:2]]] for key in chosen]
        record.table("tuning.choices", [method for method, _, _ in chosen], rows)


@notice("not_tuned")
def _not_tuned(method: str, options: Sequence[str]) -> str:
    return (
        f"The {listed(options)} of `{method}` could not be tuned, since the inner folds leave too few rows to fit it. "
        "The simplest setting was used. Give the setting in the spec, or collect more cases."
    )
