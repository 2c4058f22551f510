"""What the distances say: who is close, who is far, and which differences are more than noise."""

from collections.abc import Callable
from typing import Any

from ldaspec.report.findings import LEVEL, Findings
from ldaspec.report.tables.matrices import triangles
from ldaspec.report.tables.model import Grid, first_rows, numeric, p_heading, validity_note, words
from ldaspec.report.text.markup import D2, F, P, R, italic, see
from ldaspec.report.text.numbers import count, to_place
from ldaspec.report.text.phrases import LINKAGES, capitalized, equals, part_of, sentences
from ldaspec.report.topics.overview.references import cite
from ldaspec.syntax.values import File
from ldaspec.wording import listed, some, spelled, verb

_NAMES = {
    "mahalanobis": "squared Mahalanobis distance",
    "penrose": "Penrose distance",
    "euclidean": "Euclidean distance",
}
Pair = tuple[float, str, str]
MEASURES = {
    "mahalanobis": f"squared Mahalanobis distances ({D2})",
    "penrose": "Penrose distances",
    "euclidean": "Euclidean distances",
}
_MOST_GROUPS, _MOST_ROWS, MOST_COLUMNS = 40, 20, 12
_NEIGHBOURS = 10


def _pairs(table: Any) -> list[Pair]:
    return [
        (value, table.rows[column], label)
        for row, (label, values) in enumerate(zip(table.rows, table.values, strict=True))
        for column, value in enumerate(values[:row])
        if value is not None
    ]


def _extremes(table: Any) -> tuple[Pair, Pair, int] | None:
    """The closest pair, the farthest, and how many pairs are as close. A matrix of rows is too large for `_pairs`."""
    rows = [(known, row) for row, values in enumerate(table.values) if (known := _known(values[:row]))]
    if not rows:
        return None

    def pair(value: float, row: int) -> Pair:
        return value, table.rows[table.values[row].index(value)], table.rows[row]

    near, far = (
        pair(*min((min(known), row) for known, row in rows)),
        pair(*max((max(known), row) for known, row in rows)),
    )
    return near, far, sum(known.count(near[0]) for known, _ in rows)


def _known(values: list[Any]) -> list[float]:
    return [value for value in values if value is not None] if None in values else values


def closest_and_farthest(f: Findings, reference: str = "") -> str:
    measures = measures_of(f)
    tables = [f.table(f"distances.{measure}") for measure in measures]
    if not tables or not (found := _extremes(tables[0])):
        return ""
    near, far, ties = found
    name, noun = (f.row, "row") if between_rows(f) else (f.group, "group")
    size, symbol = len(tables[0].rows), _NAMES[measures[0]]
    if size == 2:
        others = [
            f"the {_NAMES[measure]} {f.style.number(table.values[1][0])}"
            for measure, table in zip(measures[1:], tables[1:], strict=True)
        ]
        between = f"Between {name(near[1])} and {name(near[2])}"
        return f"{between}, {listed([f'the {symbol} is {f.style.number(near[0])}', *others])}."
    if near[0] == far[0]:
        return f"The {symbol} is {f.style.number(near[0])} between every two {noun}s{reference}."
    low, high = f.style.column([near[0], far[0]], distance_place(f, tables[0]))
    closest = equals(D2, low) if measures[0] == "mahalanobis" else f"{symbol} {low}"
    tied = f", tied with {some(ties - 1, 'other pair')}" if ties > 1 else ""
    return (
        f"Of the {some(size, noun)}, the closest are {name(near[1])} and {name(near[2])} ({closest}{tied}), "
        f"and the farthest apart are {name(far[1])} and {name(far[2])} ({high}){reference}."
    )


def distances(f: Findings) -> str:
    tables = [f.table(f"distances.{measure}") for measure in measures_of(f)]
    agreement = ""
    if len(tables) > 1 and len(tables[0].rows) > 2:
        pairs = {(found[0][1:], found[1][1:]) for found in map(_extremes, tables) if found}
        agreement = f"The measures {'agree' if len(pairs) == 1 else 'do not agree'} on which pairs these are."
    return sentences(closest_and_farthest(f, see("distances", "0") + see("dendrogram", kind="figure")), agreement)


def pairwise(f: Findings) -> str:
    table = f.table("distances.p")
    pairs = _pairs(table) if table else []
    if not pairs:
        return ""
    if not f.valid("distances.p"):
        why = f.why_not_valid("distances.p")
        return f"Hotelling’s tests between groups{see('pairwise')} are not valid, because {why}."
    if len(pairs) == 1:
        return (
            "By Hotelling’s test, "
            f"the distance is {'more' if pairs[0][0] < LEVEL else 'no more'} than chance would give "
            f"({f.p(pairs[0][0])})."
        )
    alike = [pair for pair in pairs if pair[0] >= LEVEL]
    strict = sum(pair[0] < LEVEL / len(pairs) for pair in pairs)
    found = len(pairs) - len(alike)
    if not found:
        return f"By Hotelling’s test, no pair of groups differs at the 5% level{see('pairwise')}."
    which = part_of(found, len(pairs), "pair")
    after = (
        "with or without"
        if strict == found
        else f"and {(spelled if len(pairs) < 10 else count)(strict) if strict else 'none'} after"
    )
    text = (
        f"By Hotelling’s test, {which} {verb(found, 'differs', 'differ')} at the 5% level, "
        f"{after} Bonferroni’s correction{see('pairwise')}."
    )
    if 0 < len(alike) <= 2:
        named = listed((f"{f.group(first)} from {f.group(second)}" for _, first, second in alike), "or")
        text += f" The data do not separate {named}."
    return text


def matrix_name(matrix: str | File) -> str:
    return f"the matrix in {matrix.written}" if isinstance(matrix, File) else f"the {MEASURES[matrix]}"


def mantel(f: Findings) -> str:
    r, p = f.value("mantel.r"), f.value("mantel.p")
    if r is None or p is None or not f.spec.mantel:
        return ""
    orderings = count(f.value("mantel.permutations"))
    tried = f"all {orderings} orderings" if f.value("mantel.exact") else f"{orderings} random orderings"
    finding = "a positive association" if p <= LEVEL else "no evidence of a positive association"
    return (
        f"Mantel’s test finds {finding} between {matrix_name(f.spec.mantel.first)} and "
        f"{matrix_name(f.spec.mantel.second)}: {equals(R, f.style.correlation(r))}, one-sided {f.p(p)}, from {tried}."
    )


def distance_methods(f: Findings) -> str:
    names = {
        "mahalanobis": f"squared Mahalanobis distance {cite('mahalanobis')}",
        "penrose": "Penrose’s distance",
        "euclidean": f"Euclidean distance on {f.distance_scale}",
    }
    measures = [names[measure] for measure in measures_of(f)]
    text = ""
    if measures:
        text = f"{'Cases' if between_rows(f) else 'Group means'} were compared by {listed(measures)}"
        if len(f.rows("distances.linkage")) > 1:
            which = " on the first" if len(measures) > 1 else ""
            text += f", and clustered{which} by {LINKAGES[f.spec.distances.linkage]}"
        text += "."
    if f.table("distances.p"):
        tested = "Pairs of groups were" if len(f.groups) > 2 else "Their difference was"
        text = sentences(text, f"{tested} tested by Hotelling’s {italic('T')}².")
    if f.spec.mantel and f.value("mantel.p") is not None:
        first, second = matrix_name(f.spec.mantel.first), matrix_name(f.spec.mantel.second)
        text = sentences(text, f"We compared {first} with {second} by a one-sided permutation test {cite('mantel')}.")
    return text


def measures_of(f: Findings) -> list[str]:
    return [measure for measure in f.spec.distances.measures if f.table(f"distances.{measure}")]


def between_rows(f: Findings) -> bool:
    return f.spec.distances.between == "rows"


def distance_place(f: Findings, table: Any) -> int:
    return f.style.place(value for row in table.values[:_MOST_GROUPS] for value in row[:_MOST_GROUPS])


def distances_table(f: Findings, first: int = 0) -> Grid | None:
    """Two of the spec's measures from the `first` on, below and above the diagonal."""
    measures = measures_of(f)[first : first + 2]
    if not measures or len(f.table(f"distances.{measures[0]}").rows) < 3:
        return None
    tables = [f.table(f"distances.{measure}") for measure in measures]
    noun, most = ("rows", _MOST_ROWS) if between_rows(f) else ("groups", _MOST_GROUPS)
    labels, cut = first_rows(tables[0].rows, noun, f"distances.{measures[0]}", most)
    shown = [_in_one_unit(table, distance_place(f, table)) for table in tables]
    titles = [MEASURES[measure] for measure in measures]
    title = titles[0] if len(titles) == 1 else f"{titles[0]}, below the diagonal, and {titles[1]}, above it,"
    return Grid(
        f"{capitalized(title)} between {'rows' if between_rows(f) else 'group means'}",
        triangles(f.id_heading if between_rows(f) else "Group", labels, *shown),
        [f"Euclidean distances are on {f.distance_scale}." if "euclidean" in measures else "", cut],
        f"distances.{measures[0]}",
    )


def pairwise_table(f: Findings) -> Grid | None:
    statistics, p = f.table("distances.f"), f.table("distances.p")
    if not statistics or not p or not 2 < len(p.rows) <= MOST_COLUMNS:
        return None
    p_head = p_heading(f, "distances.p")
    return Grid(
        f"Hotelling’s tests between pairs of groups: {F} below the diagonal, and {p_head} above it",
        triangles(
            "Group",
            p.rows,
            lambda row, column: f.style.score(statistics.values[row][column]),
            lambda row, column: f.style.probability(p.values[row][column]),
        ),
        [f"The {P}-values are not adjusted for the number of pairs.", validity_note(f, "distances.p")],
        "distances.p",
    )


def nearest_table(f: Findings) -> Grid | None:
    """Each row's nearest and farthest neighbour on the first measure, closest pairs first."""
    measures = measures_of(f)
    if not measures or not between_rows(f):
        return None
    table = f.table(f"distances.{measures[0]}")
    neighbours = []
    for row, values in enumerate(table.values):
        others = [*values[:row], *values[row + 1 :]]
        if others and None not in others:
            ends = [others.index(min(others)), others.index(max(others))]
            first, last = (end + (end >= row) for end in ends)
            neighbours.append((values[first], first, row, values[last], last))
    if not neighbours:
        return None
    cut = f"The {_NEIGHBOURS} of {len(neighbours):,} rows with the closest neighbours are shown."
    near, near_row, rows, far, far_row = zip(*sorted(neighbours, key=lambda entry: entry[0])[:_NEIGHBOURS], strict=True)
    place = distance_place(f, table)
    return Grid(
        f"Nearest and farthest neighbours, from the {MEASURES[measures[0]]}",
        [
            words(f.id_heading, (table.rows[row] for row in rows)),
            words("Nearest", (table.rows[row] for row in near_row)),
            numeric("Distance", f.style.column(near, place)),
            words("Farthest", (table.rows[row] for row in far_row)),
            numeric("Distance", f.style.column(far, place)),
        ],
        [cut if len(neighbours) > _NEIGHBOURS else ""],
    )


def _in_one_unit(table: Any, place: int) -> Callable[[int, int], str]:
    return lambda row, column: to_place(table.values[row][column], place)
