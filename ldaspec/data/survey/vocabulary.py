"""The labels of one column over a whole source, gathered from its parts."""

from collections.abc import Mapping

import numpy as np

from ldaspec.arrays import Ints
from ldaspec.data.survey.tallies import CASES, KEPT_ROWS, NEVER, USED_ROWS, LabelTally


class Vocabulary:
    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._first = np.empty(0, np.int64)
        self._counts = np.empty((3, 0), np.int64)

    def add(self, tally: LabelTally, first_row: int) -> Ints:
        """Returns the provisional number of each of the part's labels."""
        known = self._numbers
        numbers = np.array([known.setdefault(label, len(known)) for label in tally.labels], np.intp)
        if len(known) > len(self._first):
            room = 2 * len(known) - len(self._first)
            self._first = np.pad(self._first, (0, room), constant_values=NEVER)
            self._counts = np.pad(self._counts, ((0, 0), (0, room)))
        first = tally.first + first_row * (tally.first != NEVER)
        self._first[numbers] = np.minimum(self._first[numbers], first)
        self._counts[:, numbers] += tally.counts
        return numbers

    def __contains__(self, label: str) -> bool:
        """Whether any row has it, kept or not."""
        return label in self._numbers

    def __len__(self) -> int:
        """Labels among the kept rows."""
        return int(np.count_nonzero(self._counts[KEPT_ROWS]))

    def _counted(self, which: int) -> dict[str, int]:
        labels, counts = list(self._numbers), self._counts[which].tolist()
        return {labels[number]: counts[number] for number in np.argsort(self._first)[: len(self)].tolist()}

    def kept_rows(self) -> dict[str, int]:
        """For the labels of kept rows, in order of first appearance."""
        return self._counted(KEPT_ROWS)

    def used_rows(self) -> dict[str, int]:
        return self._counted(USED_ROWS)

    def cases(self) -> dict[str, int]:
        return self._counted(CASES)

    def final_numbers(self, codes: Mapping[str, int]) -> Ints:
        """By provisional number; −1 for a label that has no code."""
        return np.array([codes.get(label, -1) for label in self._numbers], np.intp)
