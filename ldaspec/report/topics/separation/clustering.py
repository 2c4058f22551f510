"""The dendrogram: lying with its leaves at the left, or upright where that fits more of them in less height."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.report.charts.sample import group_names
from ldaspec.report.drawing.axis import Scale
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.panel import LEFT_AXIS_ROOM, Panel, mark
from ldaspec.report.drawing.shapes import Drawing, Paint
from ldaspec.report.drawing.style import INK, SMALL, TINY, WIDTH, look_of
from ldaspec.report.drawing.typeface import block_width, wrapped_apart
from ldaspec.report.findings import Findings
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.registry import FIGURES
from ldaspec.report.topics.separation.distances import LINKAGES, distance_scale
from ldaspec.results.exhibits import Dendrogram
from ldaspec.wording import spelled

_BRANCH = Paint(stroke=INK, width=0.7)
_UPRIGHT_LEAVES, _LYING_LEAVES, _LYING_ON_PAGE_ONE, _CUT_LEAVES = 50, 60, 20, 36
_UPRIGHT_CHARACTERS = 20


class Branches(NamedTuple):
    """The top of a clustering. Each leaf is the first member of a cluster, with the cluster's size."""

    leaves: list[int]
    sizes: list[int]
    branches: list[Floats]  # each ⊓ as 4 × (position among the leaves, height)


def _clusters(f: Findings) -> bool:
    """Three leaves can join in only one way, which the closest pair gives."""
    tree = f.results.exhibits.dendrogram
    return bool(tree and len(tree.labels) > 3)


@FIGURES.add("dendrogram", tells=_clusters)
def dendrogram_figure(f: Findings) -> Picture | None:
    """Without groups page 1 has one, so this is wanted only if it shows more leaves."""
    tree = f.results.exhibits.dendrogram
    wanted = tree and (f.groups or _layout(tree, page_one=False)[1] > _layout(tree, page_one=True)[1])
    return dendrogram(f, page_one=False) if wanted else None


def dendrogram(f: Findings, *, page_one: bool) -> Picture | None:
    tree, distances = f.results.exhibits.dendrogram, f.spec.distances
    if not tree or len(tree.labels) < 3:
        return None
    measure, (upright, shown) = distances.measures[0], _layout(tree, page_one=page_one)
    title = "Mahalanobis distance (D)" if measure == "mahalanobis" else f"{measure.capitalize()} distance"
    groups = group_names(f) if distances.between == "groups" else []
    what = f"the {spelled(len(tree.labels))} {'group means' if groups else 'rows'}"
    basis = f"{measure.capitalize()} distances" + (f" between {distance_scale(f)}" if measure == "euclidean" else "")
    cut = f"The tree is cut at {shown} clusters, each named by its first member, with the number of others."
    caption = sentences(
        f"Hierarchical clustering of {what}, by {LINKAGES[distances.linkage]} on {basis}.",
        "Branches join at D, the square root of the tabled D²." if measure == "mahalanobis" else "",
        cut if shown < len(tree.labels) else "",
    )
    draw = partial(_draw, tree.merges, groups or tree.labels, shown, title, upright=upright, marked=bool(groups))
    return Picture(caption, f"Dendrogram of {what}.", draw)


def _layout(tree: Dendrogram, *, page_one: bool) -> tuple[bool, int]:
    """Whether it stands upright, and how many leaves it shows."""
    leaves, short = len(tree.labels), max(map(len, tree.labels)) <= _UPRIGHT_CHARACTERS
    if short and leaves > _LYING_ON_PAGE_ONE and (page_one or leaves <= _UPRIGHT_LEAVES):
        return True, leaves if leaves <= _UPRIGHT_LEAVES else _CUT_LEAVES
    return False, min(leaves, _LYING_ON_PAGE_ONE) if page_one else leaves if leaves <= _LYING_LEAVES else _CUT_LEAVES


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
        if (node := pending.pop()) < first_shown:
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


def _draw(merges: Floats, labels: list[str], count: int, title: str, *, upright: bool, marked: bool) -> Drawing:
    drawing, tree, tallest = Drawing(), top_of(merges, count), 1.02 * float(merges[:, 2].max()) or 1.0
    pitch = min(16, (WIDTH - LEFT_AXIS_ROOM) / count) if upright else max(8.6, min(18, 180 / count))
    size = SMALL if pitch > 8.5 else TINY
    others = [f" (+{members - 1:,})" if members > 1 else "" for members in tree.sizes]
    room = (78 if upright else 250) - block_width([others], size)
    names = wrapped_apart([labels[leaf] for leaf in tree.leaves], room, size, 2 if pitch >= 18 else 1)
    names = [[*lines[:-1], lines[-1] + text] for lines, text in zip(names, others, strict=True)]
    indent, longest = 12 if marked else 4, block_width(names, size)
    if upright:
        heights = Scale(0, tallest, min(150, 205 - longest - indent), title, upright=True, spacing=30)
        panel = Panel(drawing, Scale(-1, count - 0.5, pitch * (count + 0.5)), heights)
        panel.left_axis()
    else:
        heights = Scale(0, tallest, min(280, WIDTH - longest - indent - 10), title)
        panel = Panel(drawing, heights, Scale(count - 0.3, -0.5, pitch * (count + 0.2)))
        panel.bottom_axis()
    order, across, down = (1, 0, 1) if upright else (-1, -1, 0)
    drawing.lines([panel.place(*branch.T[::order]) for branch in tree.branches], _BRANCH)
    for position, (leaf, members, lines) in enumerate(zip(tree.leaves, tree.sizes, names, strict=True)):
        ((x, y),) = panel.place(*(position, 0)[::order]).tolist()
        drawing.text(lines, x + across * indent, y + down * indent, size, "end", upward=upright)
        if marked and members == 1:
            mark(drawing, (x + across * 6, y + down * 6), look_of(leaf), 2.5)
    return drawing
