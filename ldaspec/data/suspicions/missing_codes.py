"""Finds codes for a missing value, such as −999 or 0, that stand among a column's measurements."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.data.schema.codes import USUAL_CODES, means_unanswered
from ldaspec.data.survey.reading import Survey
from ldaspec.data.survey.sample import RowSample
from ldaspec.data.suspicions.suspicion import Suspicion
from ldaspec.errors import Diagnostic
from ldaspec.immutable import immutable
from ldaspec.results.notices import notice
from ldaspec.syntax.spelling import format_name, format_number
from ldaspec.wording import counted, listed, verb

# A value in fewer rows than this may be a chance outlier, and has to lie further out.
_REPEATED = 3
_FAR_SDS, _RARE_SDS = 3.5, 10
_LEAST_MEASUREMENTS = 8
# With fewer distinct values, a column is a scale or a design, of which 0 and −1 are as much a part as any.
_MEASURED_VALUES = 7
_MOST_CODES = 10


@immutable
class _Values:
    """The distinct values of a column in ascending order, and how many sampled rows have each."""

    values: Floats
    rows: Floats

    def is_code(self, at: int, rest: slice, label: str | None) -> bool:
        """Whether one value stands apart from the `rest`, which all lie on one side of it."""
        code, rows, others, weights = self.values[at], self.rows[at], self.values[rest], self.rows[rest]
        if len(others) < 2 or (label and means_unanswered(label)):
            return len(others) >= 2
        mean = weights @ others / weights.sum()
        sd, edge = np.sqrt(weights @ (others - mean) ** 2 / weights.sum()), others[0 if code < mean else -1]
        distance, gap, tail = abs(code - mean), abs(code - edge), abs(edge - mean)
        measured = len(others) >= _MEASURED_VALUES
        if label and code and (gap > 1.5 * np.diff(others).max() or (code < 0 <= edge and measured)):
            return True
        if weights.sum() < _LEAST_MEASUREMENTS or code not in USUAL_CODES or (-2 < code <= 0 and not measured):
            return False
        if rows < _REPEATED:
            # The largest of some counts with a long tail can well be a 9 or a 98.
            telling = abs(code) > 99 or code <= 0 <= edge or (abs(code) == 99 and tail < 3 * sd)
            return distance > _RARE_SDS * sd and gap > tail and telling
        if code == 0:
            return distance > _FAR_SDS * sd and gap > sd and max(rows, 2 * weights.max()) <= weights.sum()
        # However widely amounts spread, one that is negative is none of them.
        apart = code <= -77 or (len(others) >= 2 * _MEASURED_VALUES and gap > np.diff(others[:_MEASURED_VALUES]).max())
        if code < 0 <= edge and apart:
            return True
        return distance > _FAR_SDS * sd and gap > max(2 * sd, tail / 2, 1.5 * np.diff(others).max())

    def measurements(self, labels: Mapping[float, str]) -> slice:
        """What is left without the codes at each end. Each value that proves no code joins the measurements."""
        plain = np.flatnonzero([value not in USUAL_CODES and value not in labels for value in self.values.tolist()])
        commonest = int(self.rows.argmax())
        low, high = (plain[0], plain[-1] + 1) if len(plain) else (commonest, commonest + 1)
        while True:
            rest = slice(low, high)
            beside = [at for at in (low - 1, high) if 0 <= at < len(self.values)]
            beside.sort(key=lambda at: np.abs(self.values[rest] - self.values[at]).min())
            joins = next((at for at in beside if not self.is_code(at, rest, labels.get(self.values[at]))), None)
            if joins is None:
                return rest
            low, high = min(low, joins), max(high, joins + 1)


@immutable
class _Find:
    """The codes in one column, with any value labels, and the range of its measurements."""

    column: str
    codes: dict[float, str]
    rows: int
    place: str
    others: tuple[float, float]

    def __str__(self) -> str:
        codes = listed(f"{code:.10g}" + (f" (`{label}`)" if label else "") for code, label in self.codes.items())
        others = f"most of its other values run from {self.others[0]:g} to {self.others[1]:g}"
        return f"`{self.column}` is {codes} in {counted(self.rows, 'row')}, such as {self.place}, while {others}"


def missing_codes(survey: Survey, sample: RowSample) -> Iterator[Suspicion]:
    """One for each set of codes, with all the columns that have it."""
    watch, extremes = survey.needs.watch, survey.extremes
    assert watch and extremes
    by_codes: dict[tuple[float, ...], list[_Find]] = {}
    ends: dict[int, dict[float, tuple[int, str]]] = {}
    for (at, value), met in sorted(extremes.coded.items()):
        if watch.columns[at] in watch.measured:
            ends.setdefault(at, {})[value] = met
    # Thousands of columns of counts may all start at 0, so those are sifted in one step.
    zeros = [at for at in ends if list(ends[at]) == [0] and watch.columns[at] not in watch.value_labels]
    for at in sorted(ends.keys() - set(np.array(zeros, int)[~_far_from_zero(sample, zeros)].tolist())):
        name, share = watch.columns[at], sample.count.sum() / survey.census.used
        if find := _codes_in(name, sample, at, share, ends[at], watch.value_labels.get(name, {})):
            by_codes.setdefault(tuple(find.codes), []).append(find)
    for codes, finds in by_codes.items():
        others = f"; so {verb(len(finds) - 1, 'is', 'are')} {listed((f'`{one.column}`' for one in finds[1:]), most=8)}"
        names = ", ".join(format_name(one.column) for one in finds)
        fix = f"`blank {', '.join(format_number(float(f'{code:.10g}')) for code in codes)}, columns = [{names}]`"
        yield Suspicion(
            _missing_code(survey.source.name, [one.column for one in finds], codes),
            Diagnostic(
                f"{finds[0]}{others if finds[1:] else ''}",
                survey.source.tables[0].origin.span,
                "this looks like a code for a missing value",
                f"if it means that there is no value, write {fix}; if it is a measurement",
            ),
        )


def _far_from_zero(sample: RowSample, columns: list[int]) -> Flags:
    """Whether the mean of each column's other values is many of their SDs from 0."""
    x = np.nan_to_num(sample.x[:, columns])
    with np.errstate(all="ignore"):
        rows, sums, squares = (sample.count.astype(float) @ part for part in (x != 0, x, x**2))
        return sums**2 * (1 + _FAR_SDS**2) >= _FAR_SDS**2 * squares * rows


def _codes_in(
    name: str,
    sample: RowSample,
    at: int,
    share: float,
    ends: Mapping[float, tuple[int, str]],
    labels: Mapping[float, str],
) -> _Find | None:
    """The sample has this `share` of the rows. The column's `ends` were counted in all of them."""
    column, present = sample.x[:, at], np.isfinite(sample.x[:, at])
    values, places = np.unique(np.append(column[present], list(ends)), return_inverse=True)
    rows = np.bincount(places[: present.sum()], sample.count[present], len(values)).astype(float)
    rows[np.searchsorted(values, list(ends))] = [count * share for count, _ in ends.values()]
    with np.errstate(all="ignore"):
        rest = _Values(values, rows).measurements(labels)
    coded = np.delete(np.arange(len(values)), rest)
    places_met = [ends[value][1] for value in values[coded].tolist() if value in ends]
    if not places_met or len(coded) > _MOST_CODES or _marks_a_group(sample.group, np.isin(column, values[coded])):
        return None
    if values[coded].tolist() == [0] and _follows_a_flag(sample.x, column == 0):
        return None
    codes = {code: labels.get(code, "") for code in values[coded].tolist()}
    return _Find(name, codes, round(rows[coded].sum() / share), places_met[0], (values[rest][0], values[rest][-1]))


def _marks_a_group(group: Ints, coded: Flags) -> bool:
    """A value that all of one group have, such as a dose of 0, is that group's value."""
    return bool(len(np.setdiff1d(group[coded], group[~coded])))


def _follows_a_flag(x: Floats, zero: Flags) -> bool:
    """Whether a column of zeros and ones has a 0 in just the same rows, as it does beside its own interactions."""
    return bool(zero.any() and (x == ~zero[:, None]).all(axis=0).any())


@notice("missing_code", "info")
def _missing_code(file: str, columns: Sequence[str], codes: Sequence[float]) -> str:
    return (
        f"In {listed((f'`{name}`' for name in columns), most=8)} of {file}, {listed(f'{code:.10g}' for code in codes)} "
        f"{verb(len(codes), 'stands', 'stand')} apart from the other values, as a code for a missing value does. "
        f"The spec allows that, so {verb(len(codes), 'it was', 'they were')} analysed as measured."
    )
