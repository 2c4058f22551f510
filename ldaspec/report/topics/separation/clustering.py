"""The dendrogram: lying with its leaves at the left, or upright where that fits more of them in less height."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.report.charts.sample import group_names
from ldaspec.report.drawing.axis import Axis
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.panel import LEFT_AXIS_ROOM, Panel, mark
from ldaspec.report.drawing.shapes import Drawing, Paint
from ldaspec.report.drawing.style import INK, SMALL, TINY, WIDTH, look_of
from ldaspec.report.drawing.typeface import block_width, text_width, wrapped_apart
from ldaspec.report.findings import Findings
from ldaspec.report.text.phrases import LINKAGES, sentences
from ldaspec.results.exhibits import Dendrogram
from ldaspec.wording import spelled

_BRANCH = Paint(stroke=INK, width=0.7)
_UPRIGHT_LEAVES = 50
_UPRIGHT_CHARACTERS = 20
_LYING_LEAVES = 60
_LYING_ON_PAGE_ONE = 20
_CUT_LEAVES = 36


@dataclass(frozen=True)
class Branches:
    """The top of a clustering. Each leaf is the first member of a cluster, with the cluster's size."""

    leaves: list[int]
    sizes: list[int]
    branches: list[Floats]  # each ⊓ as 4 × (position among the leaves, height)


def top_of(merges: Floats, most: int) -> Branches:
    """The last `most` − 1 merges. Walks without recursion, since single linkage can chain thousands deep."""
    count = len(merges) + 1
    first_shown = 2 * count - min(most, count)
    children = merges[:, :2].astype(int).tolist()
    members = list(range(count))
    for left, right in children:
        members.append(min(members[left], members[right]))
    nodes, pending = [], [2 * count - 2]
    while pending:
        node = pending.pop()
        if node < first_shown:
            nodes.append(node)
        else:
            pending += sorted(children[node - count], key=members.__getitem__, reverse=True)
    places = {node: (float(position), 0.0) for position, node in enumerate(nodes)}
    branches = []
    for node in range(first_shown, 2 * count - 1):
        one, other = (places[child] for child in children[node - count])
        height = float(merges[node - count, 2])
        branches.append(np.array([one, (one[0], height), (other[0], height), other]))
        places[node] = ((one[0] + other[0]) / 2, height)
    sizes = [1 if node < count else int(merges[node - count, 3]) for node in nodes]
    return Branches([members[node] for node in nodes], sizes, branches)


def outgrows_page_one(found: Dendrogram) -> bool:
    """Whether the full figure shows more leaves than page 1's."""
    small, full = (min(len(found.labels), _layout(found, page_one=first)[1]) for first in (True, False))
    return full > small


def _layout(found: Dendrogram, *, page_one: bool) -> tuple[bool, int]:
    """Whether it stands upright, and how many leaves it can have."""
    leaves, short = len(found.labels), max(map(len, found.labels)) <= _UPRIGHT_CHARACTERS
    if short and leaves > _LYING_ON_PAGE_ONE and (page_one or leaves <= _UPRIGHT_LEAVES):
        return True, _UPRIGHT_LEAVES if leaves <= _UPRIGHT_LEAVES else _CUT_LEAVES
    if page_one:
        return False, _LYING_ON_PAGE_ONE
    return False, _LYING_LEAVES if leaves <= _LYING_LEAVES else _CUT_LEAVES


def dendrogram(f: Findings, *, page_one: bool = False) -> Picture | None:
    found, distances = f.results.exhibits.dendrogram, f.spec.distances
    if not found or len(found.labels) < 3:
        return None
    measure = distances.measures[0]
    title = "Mahalanobis distance (D)" if measure == "mahalanobis" else f"{measure.capitalize()} distance"
    grouped = distances.between == "groups" and len(f.results.groups) > 1
    what = f"the {spelled(len(found.labels))} {'group means' if grouped else 'rows'}"
    upright, most = _layout(found, page_one=page_one)
    scaled = f" between {f.distance_scale}" if measure == "euclidean" else ""
    linkage = LINKAGES[distances.linkage]
    caption = sentences(
        f"Hierarchical clustering of {what}, by {linkage} on {measure.capitalize()} distances{scaled}.",
        "Branches join at D, the square root of the tabled D²." if measure == "mahalanobis" else "",
        f"The tree is cut at {most} clusters, each named by its first member, with the number of others."
        if len(found.labels) > most
        else "",
    )
    draw = partial(
        _draw,
        replace(found, labels=group_names(f)) if grouped else found,
        most,
        title,
        upright=upright,
        marked=grouped,
    )
    return Picture(caption, f"Dendrogram of {what}.", draw)


def _draw(found: Dendrogram, most: int, title: str, *, upright: bool, marked: bool) -> Drawing:
    drawing, tree = Drawing(), top_of(found.merges, most)
    count, tallest = len(tree.leaves), 1.02 * float(found.merges[:, 2].max()) or 1.0
    pitch = min(16, (WIDTH - LEFT_AXIS_ROOM) / count) if upright else max(8.6, min(18, 180 / count))
    size = SMALL if pitch > 8.5 else TINY
    others = [f" (+{members - 1:,})" if members > 1 else "" for members in tree.sizes]
    room = (78 if upright else 250) - max(text_width(text, size) for text in others)
    names = wrapped_apart([found.labels[leaf] for leaf in tree.leaves], room, size, 2 if pitch >= 18 else 1)
    names = [[*lines[:-1], lines[-1] + text] for lines, text in zip(names, others, strict=True)]
    indent, longest = 12 if marked else 4, block_width(names, size)
    if upright:
        heights = Axis(0, tallest, min(150, 205 - longest - indent), title, upright=True, spacing=30)
        panel = Panel(drawing, Axis(-1, count - 0.5, pitch * (count + 0.5)), heights)
        panel.left_axis()
    else:
        heights = Axis(0, tallest, min(280, WIDTH - longest - indent - 10), title)
        panel = Panel(drawing, heights, Axis(count - 0.3, -0.5, pitch * (count + 0.2)))
        panel.bottom_axis()
    order = 1 if upright else -1
    drawing.lines([panel.place(*branch.T[::order]) for branch in tree.branches], _BRANCH)
    for position, (leaf, members, lines) in enumerate(zip(tree.leaves, tree.sizes, names, strict=True)):
        ((x, y),) = panel.place(*(position, 0)[::order]).tolist()
        across, down = (0, 1) if upright else (-1, 0)
        drawing.text(lines, x + across * indent, y + down * indent, size, "end", upward=upright)
        if marked and members == 1:
            mark(drawing, (x + across * 6, y + down * 6), look_of(leaf), 2.5)
    return drawing
