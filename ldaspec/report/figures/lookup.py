"""Results in the forms that only figures want: arrays, and names that must do without a sentence around them."""

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.report.findings import Findings, source_of
from ldaspec.report.text.markup import plain

_LONGEST_PREFIX = 20  # characters


def floats(entries: object) -> Floats:
    """Table entries as floats, with NaN for those that are undefined."""
    return np.array(entries, dtype=float)


def group_names(f: Findings) -> list[str]:
    """Labels for where no legend title explains them: codes such as 0 and 1 become `survived = 0`."""
    groups = list(f.results.groups) if len(f.results.groups) > 1 else []
    title = f.group_column
    if len(title) > _LONGEST_PREFIX or any(character.isalpha() for character in "".join(groups)):
        return groups
    return [f"{title} = {label}" for label in groups]


def evaluation_phrases(f: Findings) -> dict[str, str]:
    """The names that accuracy is reported under, the most honest first, each with a phrase for a caption."""
    phrases = {one.name: plain(source_of(one)) for one in f.evaluations if one.kind != "training"}
    return phrases | {"training": "on the training data, which flatters the rule"}
