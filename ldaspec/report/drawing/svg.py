"""A drawing as SVG that can stand in a page: no ids, styles or clip paths, and text as text.

WeasyPrint's time goes by the element and by the path command, so both are kept few.
"""

from html import escape
from itertools import groupby

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.report.drawing.shapes import Drawing, Label, Lines, Paint, Symbols
from ldaspec.report.drawing.style import INK, SMALL, WHITE
from ldaspec.report.drawing.typeface import FALLBACKS, FAMILY, printable

_CROWD, _REACH = 500, 8.0  # points in a panel, and the side of a cell that the pointer can tell apart


def to_svg(drawing: Drawing, description: str) -> str:
    left, top, right, bottom = drawing.page
    width, height = right - left, bottom - top
    origin = np.array([left, top])
    # Neighbours that are painted alike become one path.
    pieces = [_path_of(shape, origin) for shape in drawing.shapes]
    paths = [
        f'<path d="{"".join(commands for _, commands in run)}"{attributes}/>'
        for attributes, run in groupby(pieces, key=lambda piece: piece[0])
    ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt"'
            f' viewBox="0 0 {width} {height}" role="img" aria-label="{escape(description)}"'
            f' font-family="\'{FAMILY}\',{FALLBACKS}" font-size="{SMALL}" fill="{INK}"'
            ' stroke-linejoin="round" text-rendering="geometricPrecision">',
            *paths,
            *(_text(label, left, top) for label in drawing.labels),
            "</svg>",
        ]
    )


def for_browser(svg: str, drawing: Drawing) -> str:
    """On a white ground, which a forced dark mode leaves alone, with each hint as the title of an unpainted disc."""
    discs, origin = [], drawing.page[:2]
    for places, texts in drawing.hints:
        rows = _within_reach(places)
        discs += [
            f'<circle cx="{x:g}" cy="{y:g}" r="3"><title>{escape(printable(text), quote=False)}</title></circle>'
            for (x, y), text in zip((places[rows] - origin).round(1).tolist(), texts(rows), strict=True)
        ]
    layer = f'<g class="hints" fill="none" pointer-events="all">{"".join(discs)}</g>' if discs else ""
    opening, _, shapes = svg.removesuffix("</svg>").partition("\n")
    return f'{opening}<rect width="100%" height="100%" fill="{WHITE}"/>{shapes}{layer}</svg>'


def _within_reach(places: Floats) -> Ints:
    """The points that can be pointed at. In a crowd, those are the ones with room around them."""
    rows = np.flatnonzero(np.isfinite(places).all(axis=1))
    if len(rows) <= _CROWD:
        return rows
    _, cell, counts = np.unique((places[rows] // _REACH) @ [1, 1000], return_inverse=True, return_counts=True)
    return rows[counts[cell] <= 2]


def _pairs(points: Floats, digits: int = 1) -> list[str]:
    return [f"{x:g} {y:g}" for x, y in (points.round(digits) + 0.0).tolist()]


def _path_of(shape: Lines | Symbols, origin: Floats) -> tuple[str, str]:
    """A shape's attributes and path commands."""
    paint = shape.paint
    if isinstance(shape, Lines):
        return _attributes(paint), "".join(_polyline(part - origin) for part in shape.parts)
    if shape.outline is None and not paint.stroke:
        # A disc is the round cap of a line with next to no length.
        dot = Paint(stroke=paint.fill, width=2 * shape.radius, opacity=paint.opacity)
        attributes, start, rest = _attributes(dot) + ' stroke-linecap="round"', np.zeros(2), "h.01"
    else:
        corners = shape.corners.round(2)
        attributes, start, rest = _attributes(paint), corners[0], f"l{' '.join(_pairs(np.diff(corners, axis=0), 2))}z"
    return attributes, "".join(f"M{pair}{rest}" for pair in _pairs(shape.centres - origin + start))


def _polyline(points: Floats) -> str:
    first, *rest = _pairs(points)
    if len(rest) > 2 and rest[-1] == first:
        return f"M{first}L{' '.join(rest[:-1])}z"
    return f"M{first}L{' '.join(rest)}"


def _attributes(paint: Paint) -> str:
    attributes = {"fill": paint.fill or "none"}
    if paint.stroke:
        attributes |= {"stroke": paint.stroke, "stroke-width": f"{paint.width:.3g}"}
    if paint.dash:
        attributes["stroke-dasharray"] = " ".join(f"{length:g}" for length in paint.dash)
    if paint.opacity < 1:
        attributes["fill-opacity" if paint.fill else "stroke-opacity"] = f"{paint.opacity:.2g}"
    return "".join(f' {name}="{value}"' for name, value in attributes.items())


def _text(label: Label, left: float, top: float) -> str:
    x, y = f"{label.x - left:.1f}", f"{label.y - top:.1f}"
    attributes = [f'transform="translate({x} {y}) rotate(-90)"' if label.upward else f'x="{x}" y="{y}"']
    if label.anchor != "start":
        attributes.append(f'text-anchor="{label.anchor}"')
    if label.size != SMALL:
        attributes.append(f'font-size="{label.size:g}"')
    if label.colour != INK:
        attributes.append(f'fill="{label.colour}"')
    return f"<text {' '.join(attributes)}>{escape(label.text)}</text>"
