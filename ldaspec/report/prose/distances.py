"""What the distances say: who is close, who is far, and which differences are more than noise."""

from typing import Any

from ldaspec.report.findings import LEVEL, Findings
from ldaspec.report.tables.matrices import MEASURES, between_rows, distance_place, measures_of
from ldaspec.report.text.markup import D2, R, see
from ldaspec.report.text.numbers import count
from ldaspec.report.text.phrases import equals, part_of, sentences
from ldaspec.syntax.values import File
from ldaspec.wording import listed, some, spelled, verb

_NAMES = {
    "mahalanobis": "squared Mahalanobis distance",
    "penrose": "Penrose distance",
    "euclidean": "Euclidean distance",
}
Pair = tuple[float, str, str]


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
