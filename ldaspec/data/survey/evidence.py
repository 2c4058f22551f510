"""What a survey gathers for judging whether the data would mislead: a sample of its rows, and its extreme values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.data.schema.codes import USUAL_CODES
from ldaspec.data.schema.needs import LabelColumn, Watch
from ldaspec.data.survey.sample import RowSample, label_hashes, lowest, sample_size
from ldaspec.data.survey.segments import ParsedChunk
from ldaspec.immutable import immutable
from ldaspec.stats.shuffle import row_hashes

# A sampled row's place is its line, after the position of its file in the higher bits.
LINE_BITS = 40
_USUAL_CODES = np.array(list(USUAL_CODES))


def _matrix(parsed: ParsedChunk, names: Sequence[str], rows: np.ndarray | slice) -> Floats:
    numbers, numeric = parsed.segment.numbers, parsed.needs.numeric
    if isinstance(numbers, np.ndarray) and names == numeric:
        return numbers[rows]
    columns = [parsed.scope.unchecked(name).data[rows] for name in names]
    return np.array(columns).reshape(len(names), len(parsed.kept[rows])).T


def _beside(x: Floats, columns: Sequence[Ints]) -> Floats:
    return np.column_stack([x, *columns]) if columns else x


def sample_of(parsed: ParsedChunk, watch: Watch, file: int, bound: int) -> RowSample:
    """Of the used rows. Its `x` has the watched columns, and then a hash of each categorical predictor's level."""
    segment, needs, size = parsed.segment, parsed.needs, sample_size(parsed.needs.width)
    levels = [label_hashes(segment.labels[LabelColumn("level", name)], slice(None)) for name in needs.categorical]
    keys = row_hashes(_beside(_matrix(parsed, watch.most_varied, slice(None)), levels))
    rows = lowest(keys, np.flatnonzero(segment.used & (keys <= bound)), size)
    x = _matrix(parsed, watch.columns, slice(None) if len(rows) == len(keys) else rows)
    sampled_levels = [level[rows] for level in levels]
    content = row_hashes(_beside(x[:, : len(watch.predictors)], sampled_levels))
    group, subject = (
        label_hashes(segment.labels[column], rows) if column.name else np.zeros(len(rows), int)
        for column in (needs.group_column, LabelColumn("subject", needs.subject or ""))
    )
    lines = segment.lines
    place = (lines.start + rows * lines.step if isinstance(lines, range) else lines[rows]) + (file << LINE_BITS)
    return RowSample.of(keys[rows], content, group, subject, place, _beside(x, sampled_levels), size)


@immutable
class Extremes:
    """The lowest and the highest value of each watched column, which a sample may well miss.

    `coded` has those that could be a code, by column and value: how many used rows have it, and the first of them.
    """

    low: Floats
    high: Floats
    coded: Mapping[tuple[int, float], tuple[int, str]]

    @staticmethod
    def of(parsed: ParsedChunk, watch: Watch) -> Extremes:
        scope, numbers, watched = parsed.scope, parsed.segment.numbers, watch.columns
        if isinstance(numbers, np.ndarray) and watched == parsed.needs.numeric:
            columns = numbers.T
            ends = np.array([np.fmin.reduce(numbers), np.fmax.reduce(numbers)]) if parsed.ends is None else parsed.ends
        else:
            columns = [scope.unchecked(name).data for name in watched]  # type: ignore[assignment]
            ends = np.array([[end.reduce(column) for column in columns] for end in (np.fmin, np.fmax)])
        coded, labelled = {}, (code for labels in watch.value_labels.values() for code in labels)
        for end, at in np.argwhere(np.isin(ends, np.append(_USUAL_CODES, list(labelled)))).tolist():
            if (rows := (columns[at] == ends[end, at]) & parsed.segment.used).any():
                coded[at, float(ends[end, at])] = int(np.count_nonzero(rows)), scope.locate(int(rows.argmax()))
        return Extremes(ends[0], ends[1], coded)

    def merge(self, later: Extremes) -> Extremes:
        low, high, coded = np.fmin(self.low, later.low), np.fmax(self.high, later.high), dict(self.coded)
        for key, (rows, place) in later.coded.items():
            earlier_rows, place = coded.get(key, (0, place))
            coded[key] = earlier_rows + rows, place
        return Extremes(low, high, {(at, end): met for (at, end), met in coded.items() if end in (low[at], high[at])})
