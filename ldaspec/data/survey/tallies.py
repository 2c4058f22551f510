"""What a worker reports of each part, which is small enough to send over a network."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import filterfalse

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.data.cells.chunks import Coded
from ldaspec.data.cells.fields import numeric
from ldaspec.data.cells.labels import clean, likeness
from ldaspec.data.schema.needs import Key
from ldaspec.data.survey.parts import Observed, Part
from ldaspec.data.survey.row_numbers import Run
from ldaspec.data.survey.scope import ChunkScope
from ldaspec.syntax.tree import EQUALITIES, Binary, Items, Name, Node, Text
from ldaspec.syntax.walk import operands_in
from ldaspec.wording import listed

LEFT_OUT = 100
NEVER = np.iinfo(np.int64).max
# The rows of `LabelTally.counts`.
KEPT_ROWS, USED_ROWS, CASES = range(3)
_PROBED_CELLS = 200


@dataclass(frozen=True)
class LabelTally:
    """For each label: the first kept row that has it, or NEVER; and its kept rows, used rows and cases."""

    labels: list[str]
    first: Ints
    counts: Ints

    @staticmethod
    def of(coded: Coded, part: Part) -> LabelTally:
        # Place 0 collects the rows with no label, and those that don't count.
        size, places = len(coded.labels) + 1, coded.codes.astype(np.intp) + 1
        kept = places if part.kept.all() else places * part.kept
        used = kept if part.used.all() else places * part.used
        first = np.full(size, NEVER)
        np.minimum.at(first, kept, np.arange(len(part)))
        kept_rows = np.bincount(kept, minlength=size)
        used_rows = kept_rows if used is kept else np.bincount(used, minlength=size)
        cases = used_rows if part.weight is None else np.bincount(used, part.weight, size).astype(np.int64)
        return LabelTally(coded.labels, first[1:], np.array([kept_rows, used_rows, cases])[:, 1:])


@dataclass(frozen=True)
class Tally:
    """`counts` has every number that adds up over parts, under keys such as `"used"` and `("gap", column)`."""

    counts: Counter[object]
    labels: Mapping[Key, LabelTally]
    left_out: list[tuple[int, str, str]]  # row, id or "", and reason
    runs: Mapping[str, Run]
    sums: Floats
    # The last row's numbers and place, if it is kept and has no label: it may be a row of totals.
    last: tuple[Floats, str] | None

    @staticmethod
    def of(part: Part, observed: Observed) -> Tally:
        scope, incomplete = observed.scope, observed.incomplete
        needs = scope.needs
        unlabelled = part.kept & ~incomplete & ~part.used
        rows = {"filtered": ~part.kept, "incomplete": incomplete, "unlabelled": unlabelled, "used": part.used}
        counts: Counter[object] = Counter({name: int(np.count_nonzero(flags)) for name, flags in rows.items()})
        counts["read"] = len(part)
        counts["cases"] = counts["used"] if part.weight is None else int(part.weight[part.used].sum())
        with_gaps = np.zeros(len(part), bool)
        for name, missing in observed.gaps.items():
            absent = missing & incomplete & (observed.unseen[name].codes < 0 if name in observed.unseen else True)
            counts["gap", name] = int(np.count_nonzero(absent))
            with_gaps |= absent
        counts["with gaps"] = int(np.count_nonzero(with_gaps))
        for name, coded in observed.unseen.items():
            counts.update(("unseen", name, label) for label in coded.texts()[part.kept & (coded.codes >= 0)])
        if part.unseen_level is not None:
            counts["unseen"] = int(np.count_nonzero(part.unseen_level & part.kept))
        if needs.group and counts["unlabelled"]:
            as_read = scope.cells(needs.group).coded().texts()
            counts.update(("no label", label) for label in as_read[unlabelled])
        for name in needs.maybe_numeric:
            cells = filterfalse(scope.origin.missing.no_number, scope.cells(name).spellings(_PROBED_CELLS))
            counts.update(("number" if numeric(cell) else "text", name) for cell in cells)
        counts.update(_matches(scope))

        last = None
        if part.kept[-1] and (not needs.group or part.labels[Key("group", needs.group)].codes[-1] < 0):
            last = np.array([scope.numbers(name).data[-1] for name in needs.numeric]), scope.locate(len(part) - 1)
        return Tally(
            +counts,  # without the zeros
            {key: LabelTally.of(coded, part) for key, coded in part.labels.items()},
            [] if needs.to_classify else _left_out(part, observed, incomplete | unlabelled),
            {name: Run.of(scope.numbers(name).data) for name in needs.maybe_running},
            observed.sums,
            last,
        )


def _left_out(part: Part, observed: Observed, flags: Flags) -> list[tuple[int, str, str]]:
    rows = np.flatnonzero(flags)[:LEFT_OUT]
    ids = part.id.ids(rows).to_pylist() if part.id and len(rows) else [""] * len(rows)

    def reason(row: int) -> str:
        unseen = [name for name, coded in observed.unseen.items() if coded.codes[row] >= 0]
        missing = [name for name, gaps in observed.gaps.items() if gaps[row] and name not in unseen]
        if missing:
            return f"missing {listed(missing, most=3)}"
        return f"unseen level of {listed(unseen, most=3)}" if unseen else "no group label"

    return [(row, id or "", reason(row)) for row, id in zip(rows.tolist(), ids, strict=True)]


def compared_texts(conditions: Iterable[Node]) -> Iterator[tuple[str, str]]:
    """Each column and text that a condition tests for equality."""
    for node in (node for condition in conditions for node in operands_in(condition)):
        if isinstance(node, Binary) and node.operator in EQUALITIES and isinstance(node.left, Name):
            items = node.right.items if isinstance(node.right, Items) else [node.right]
            yield from ((node.left.text, clean(item.value)) for item in items if isinstance(item, Text))


def _matches(scope: ChunkScope) -> Iterator[tuple[str, str, str, str]]:
    """The labels that are, or look like, a text that a condition compares them with."""
    families: dict[str, dict[object, list[str]]] = {}
    for name, text in compared_texts(scope.needs.conditions):
        if name not in families:
            families[name] = {}
            for label in scope.labels(name).labels:
                families[name].setdefault(likeness(label), []).append(label)
        yield from (("match", name, text, label) for label in families[name].get(likeness(text), ()))
