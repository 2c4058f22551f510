"""What the distances say: who is close, who is far, and which differences are more than noise."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ldaspec.analyses.verdict import LEVEL
from ldaspec.citations import Work
from ldaspec.report.drawing.bars import top_note
from ldaspec.report.findings import Findings, Matrix
from ldaspec.report.tables.matrices import MOST_COLUMNS, triangles
from ldaspec.report.tables.model import Grid, first_rows, numeric, p_heading, validity_note, words
from ldaspec.report.text.markup import D2, F, P, R, capitalized, italic, see, see_figure
from ldaspec.report.text.numbers import count, to_place
from ldaspec.report.text.phrases import equals, p_value, part_of, sentences
from ldaspec.report.topics.data.assumptions import doubt_on_tests, groups_test
from ldaspec.report.topics.registry import FIGURES, OTHER_METHODS, PASSAGES, TABLES, cite
from ldaspec.report.topics.separation.effect_sizes import d2_interval
from ldaspec.syntax.values import File
from ldaspec.wording import listed, some, spelled, verb

# fmt: off
_MAHALANOBIS = Work("Mahalanobis", "Mahalanobis, P. C.", 1936, "On the generalised distance in statistics",
    "Proceedings of the National Institute of Sciences of India, 2", "49–55")
_MANTEL = Work("Mantel", "Mantel, N.", 1967,
    "The detection of disease clustering and a generalized regression approach", "Cancer Research, 27", "209–220")
# fmt: on
_NAMES = {
    "mahalanobis": "squared Mahalanobis distance",
    "penrose": "Penrose distance",
    "euclidean": "Euclidean distance",
}
_PLURALS = {key: f"{name}s ({D2})" if key == "mahalanobis" else f"{name}s" for key, name in _NAMES.items()}
LINKAGES = {kind: f"{kind} linkage" for kind in ("average", "single", "complete")} | {"ward": "Ward’s method"}
_MOST_GROUPS, _MOST_ROWS, _NEIGHBOURS = 40, 20, 10
Pair = tuple[float, str, str]


def distance_tables(f: Findings) -> list[tuple[str, Matrix]]:
    """Each of the spec's measures that could be computed, with its matrix."""
    return [(measure, table) for measure in f.spec.distances.measures if (table := f.table(f"distances.{measure}"))]


def distance_scale(f: Findings) -> str:
    """What Euclidean distances are measured on. Components are not scaled again."""
    values = "standardized values" if f.spec.standardize else "unstandardized values"
    return f"{f.component_noun}s of {values}" if f.spec.projection else values


def _place(f: Findings, table: Matrix) -> int:
    return f.style.place(value for row in table.values[:_MOST_GROUPS] for value in row[:_MOST_GROUPS])


def _extremes(table: Matrix) -> tuple[Pair, Pair, int] | None:
    """The closest pair, the farthest, and how many pairs are as close."""
    distances = np.array(table.values, dtype=float)
    distances[~np.tri(len(distances), k=-1, dtype=bool)] = np.nan
    if np.isnan(distances).all():
        return None
    near, far = (np.argwhere(distances == end(distances)) for end in (np.nanmin, np.nanmax))
    ends = near[0], far[far[:, 0].argmax()]
    closest, farthest = ((table.values[row][column], table.rows[column], table.rows[row]) for row, column in ends)
    return closest, farthest, len(near)


def closest_and_farthest(f: Findings, reference: str = "") -> str:
    tables = distance_tables(f)
    if not tables or not (extremes := _extremes(tables[0][1])):
        return ""
    (near, far, ties), (measure, table) = extremes, tables[0]
    name, noun = (f.row, "row") if f.spec.distances.between == "rows" else (f.group, "group")

    def interval(pair: Pair, wording: str) -> str:
        show = f.style.number if len(table.rows) == 2 else partial(to_place, place=_place(f, table))
        text = d2_interval(f, *pair[1:], show) if measure == "mahalanobis" else ""
        return text and wording.format(text)

    if len(table.rows) == 2:
        others = (f"the {_NAMES[other]} {f.style.number(matrix.values[1][0])}" for other, matrix in tables[1:])
        sizes = listed(
            [f"the {_NAMES[measure]} {f.tense('is')} {f.style.number(near[0])}{interval(near, ' ({})')}", *others]
        )
        return f"Between {name(near[1])} and {name(near[2])}, {sizes}."
    if near[0] == far[0]:
        return f"The {_NAMES[measure]} {f.tense('is')} {f.style.number(near[0])} between every two {noun}s{reference}."
    low, high = f.style.column([near[0], far[0]], _place(f, table))
    closest = equals(D2, low) if measure == "mahalanobis" else f"{_NAMES[measure]} {low}"
    closest, high = closest + interval(near, ", {}"), high + interval(far, ", {}")
    tied = f", tied with {some(ties - 1, 'other pair')}" if ties > 1 else ""
    return (
        f"Of the {some(len(table.rows), noun)}, the closest {f.tense('are')} {name(near[1])} and {name(near[2])} "
        f"({closest}{tied}), "
        f"and the farthest apart {f.tense('are')} {name(far[1])} and {name(far[2])} ({high}){reference}."
    )


@PASSAGES.add("distances")
def distances_passage(f: Findings) -> str:
    text = closest_and_farthest(f, see("distances", "0") + see("nearest") + see_figure("dendrogram"))
    tables = distance_tables(f)
    if len(tables) < 2 or len(tables[0][1].rows) < 3:
        return text
    agree = f.tense("agree") if measures_agree(f) else f"{f.tense('do')} not agree"
    return sentences(text, f"The measures {agree} on which pairs these {f.tense('are')}.")


def measures_agree(f: Findings) -> bool:
    """On the closest pair and the farthest."""
    return len({(ends[0][1:], ends[1][1:]) for _, table in distance_tables(f) if (ends := _extremes(table))}) == 1


def _shown_whole(f: Findings, first: int = 0) -> bool:
    """The corner of a matrix of many rows tells nothing."""
    return f.spec.distances.between == "groups" or all(len(table.rows) <= _MOST_ROWS for _, table in distance_tables(f))


@TABLES.add("distances", tells=_shown_whole)
def distances_table(f: Findings, first: int = 0) -> Grid | None:
    """Two of the spec's measures from the `first` on, below and above the diagonal."""
    tables = dict(distance_tables(f)[first : first + 2])
    below, *above = tables or [""]
    if not tables or len(tables[below].rows) < 3:
        return None

    halves = [(table, partial(to_place, place=_place(f, table))) for table in tables.values()]

    between, result = f.spec.distances.between, f"distances.{below}"
    head, most = (f.id_heading, _MOST_ROWS) if between == "rows" else ("Group", _MOST_GROUPS)
    labels, cut = first_rows(tables[below].rows, between, result, most)
    where = f", below the diagonal, and {_PLURALS[above[0]]}, above it," if above else ""
    caption = f"{capitalized(_PLURALS[below])}{where} between {'rows' if between == 'rows' else 'group means'}"
    note = f"Euclidean distances are on {distance_scale(f)}." if "euclidean" in tables else ""
    return Grid(caption, triangles(head, labels, *halves), [note], cut, result)


@TABLES.add("nearest")
def nearest_table(f: Findings) -> Grid | None:
    """Each row's nearest and farthest neighbour on the first measure, closest pairs first."""
    if f.spec.distances.between != "rows" or not distance_tables(f):
        return None
    measure, table = distance_tables(f)[0]
    distances = np.array(table.values, dtype=float)
    complete = np.flatnonzero(~np.isnan(distances).any(axis=1))
    if len(complete) < 2:
        return None
    np.fill_diagonal(distances, np.nan)
    rows = complete[np.argsort(np.nanmin(distances[complete], axis=1), kind="stable")[:_NEIGHBOURS]]
    columns = [words(f.id_heading, (table.rows[row] for row in rows))]
    for head, others in ("Nearest", np.nanargmin(distances[rows], 1)), ("Farthest", np.nanargmax(distances[rows], 1)):
        columns.append(words(head, (table.rows[other] for other in others)))
        columns.append(numeric("Distance", f.style.column(distances[rows, others].tolist(), _place(f, table))))
    cut = top_note(len(rows), len(complete), "rows with the closest neighbours")
    return Grid(f"Nearest and farthest neighbours, from the {_PLURALS[measure]}", columns, cut=cut)


def alike_pairs(f: Findings) -> list[tuple[str, str]]:
    """The groups whose means Hotelling's test can't tell apart, named for a sentence, the most alike first."""
    pairs = sorted(f.table("distances.p").pairs(), key=lambda pair: -pair[0])
    return [(f.group(f.groups[first]), f.group(f.groups[second])) for p, second, first in pairs if p >= LEVEL]


@PASSAGES.add("pairwise")
def pairwise_passage(f: Findings) -> str:
    pairs = f.table("distances.p").pairs()
    if not pairs:
        return ""
    if why := f.why_not_valid("distances.p"):
        return f"Hotelling’s tests between groups{see('pairwise')} are not valid, because {why}."
    alike = [" from ".join(pair) for pair in alike_pairs(f)]
    if len(pairs) == 1:
        more = not alike and f.value("verdict.groups_differ") is not False
        test = p_value(f.style, pairs[0][0]) if f.value("verdict.groups_p") is None else groups_test(f)
        return f"By Hotelling’s test, the distance is {'more' if more else 'no more'} than chance would give ({test})."
    differing, strict = len(pairs) - len(alike), sum(pair[0] < LEVEL / len(pairs) for pair in pairs)
    if not differing:
        return f"By Hotelling’s test, no pair of groups differs at the 5% level{see('pairwise')}."
    fewer = f"and {(spelled if len(pairs) < 10 else count)(strict) if strict else 'none'} after"
    return sentences(
        f"By Hotelling’s test, {part_of(differing, len(pairs), 'pair')} {verb(differing, 'differs', 'differ')} at the",
        f"5% level, {'with or without' if strict == differing else fewer} Bonferroni’s correction{see('pairwise')}.",
        f"The data do not separate {listed(alike, 'or')}." if 0 < len(alike) <= 2 else "",
        doubt_on_tests(f),
    )


def _pairs_tell(f: Findings) -> bool:
    """Not if the tests are not valid, or if every p-value would be printed alike."""
    printed = {f.style.probability(p) for p, _, _ in f.table("distances.p").pairs()}
    return len(printed) > 1 and not f.why_not_valid("distances.p")


@TABLES.add("pairwise", needs="distances.f", tells=_pairs_tell)
def pairwise_table(f: Findings) -> Grid | None:
    statistics, p = f.table("distances.f"), f.table(result := "distances.p")
    if not 2 < len(p.rows) <= MOST_COLUMNS:
        return None
    columns = triangles("Group", p.rows, (statistics, f.style.score), (p, f.style.probability))
    caption = f"Hotelling’s tests between pairs of groups: {F} below the diagonal, and {p_heading(f, result)} above it"
    notes = [f"The {P}-values are not adjusted for the number of pairs.", validity_note(f, result)]
    return Grid(caption, columns, notes, result=result)


def _mantel_matrices(f: Findings) -> Iterator[str]:
    for matrix in (f.spec.mantel.first, f.spec.mantel.second) if f.spec.mantel else ():
        yield f"the matrix in {matrix.written}" if isinstance(matrix, File) else f"the {_PLURALS[matrix]}"


@PASSAGES.add("mantel", needs="mantel.p")
def mantel_passage(f: Findings) -> str:
    test = f.values("mantel")
    tried = f"all {count(test.permutations)}" if test.exact else f"{count(test.permutations)} random"
    finding = "a positive association" if test.p <= LEVEL else "no evidence of a positive association"
    return (
        f"Mantel’s test {f.tense('finds')} {finding} between {listed(_mantel_matrices(f))}: "
        f"{equals(R, f.style.correlation(test.r))}, one-sided {p_value(f.style, test.p)}, from {tried} orderings."
    )


def _pairs_reported(f: Findings) -> bool:
    return bool(f.table("distances.p")) and (not f.why_not_valid("distances.p") or TABLES.wanted(f, "pairwise"))


@OTHER_METHODS.add("distances", section="distances")
def distance_methods(f: Findings) -> str:
    names = {
        "mahalanobis": f"squared Mahalanobis distance {cite(_MAHALANOBIS)}",
        "penrose": "Penrose’s distance",
        "euclidean": f"Euclidean distance on {distance_scale(f)}",
    }
    measures = [names[measure] for measure, _ in distance_tables(f)]
    compared = f"{'Cases' if f.spec.distances.between == 'rows' else 'Group means'} were compared by {listed(measures)}"
    if len(f.rows("distances.linkage")) > 1 and (not f.groups or FIGURES.wanted(f, "dendrogram")):
        basis = " on the first" if len(measures) > 1 else ""
        compared += f", and clustered{basis} by {LINKAGES[f.spec.distances.linkage]}"
    tested = "Pairs of groups were" if len(f.groups) > 2 else "Their difference was"
    mantel = f"We compared {' with '.join(_mantel_matrices(f))} by a one-sided permutation test {cite(_MANTEL)}."
    return sentences(
        f"{compared}." if measures else "",
        f"{tested} tested by Hotelling’s {italic('T')}²." if _pairs_reported(f) else "",
        mantel if f.value("mantel.p") is not None else "",
    )
