"""Generated data to draw, and a reader that takes an SVG at face value, as a person with a ruler would."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
from fontTools.ttLib import TTFont

import ldaspec
from ldaspec.report.drawing.typeface import font_path
from ldaspec.report.topics.overview.figures import figures_for

SVG = "{http://www.w3.org/2000/svg}"


def generated(groups=3, predictors=4, rows=90, apart=1.5, scale=1.0, offset=0.0):
    """Normal data as columns. `groups` and `predictors` are counts or names."""
    groups = [f"g{k}" for k in range(groups)] if isinstance(groups, int) else groups
    names = [f"x{j}" for j in range(predictors)] if isinstance(predictors, int) else predictors
    random, group = np.random.default_rng(7), np.arange(rows) % len(groups)
    x = random.normal(size=(rows, len(names))) + apart * random.normal(size=(len(groups), len(names)))[group]
    return {"kind": np.array(groups, dtype=object)[group], **dict(zip(names, (x * scale + offset).T, strict=True))}


def analysed(columns, *lines, group="group kind"):
    return ldaspec.run(ldaspec.parse("\n".join([group, *lines])), data=pa.table(columns))


def drawn(columns, *lines, **options):
    return figures_for(analysed(columns, *lines, **options))


@cache
def _advances():
    font = TTFont(font_path())
    return {chr(code): font["hmtx"][glyph][0] / font["head"].unitsPerEm for code, glyph in font.getBestCmap().items()}


@dataclass
class Text:
    text: str
    x: float
    y: float
    anchor: str
    upward: bool
    box: tuple


class Page:
    def __init__(self, figure):
        self.root = ElementTree.fromstring(figure.svg())
        self.width, self.height = map(float, self.root.get("viewBox").split()[2:])
        self.texts = [self._text(element) for element in self.root.iter(f"{SVG}text")]
        self.words = [text.text for text in self.texts]

    def _text(self, element):
        turned, anchor = element.get("transform"), element.get("text-anchor", "start")
        x, y = map(float, re.findall(r"[-\d.]+", turned)[:2] if turned else (element.get("x"), element.get("y")))
        size = float(element.get("font-size", self.root.get("font-size")))
        width = size * sum(_advances().get(character, 0.8) for character in element.text or "")
        before, above, below = width * {"start": 0, "middle": 0.5, "end": 1}[anchor], 0.72 * size, 0.22 * size
        box = (x - before, y - above, x - before + width, y + below)
        if turned:
            box = (x - above, y + before - width, x + below, y + before)
        return Text(element.text or "", x, y, anchor, bool(turned), box)

    def shapes(self, **attributes):
        """The corners of each subpath of the paths that have these attributes."""
        found = []
        for path in self.root.iter(f"{SVG}path"):
            if all(path.get(name.replace("_", "-")) == value for name, value in attributes.items()):
                for part in path.get("d").split("M")[1:]:
                    points = np.array(re.findall(r"-?[\d.]+", part.split("h")[0]), dtype=float).reshape(-1, 2)
                    found.append(points.cumsum(axis=0) if "l" in part else points)
        return found

    def _ticks(self, anchor):
        numbers = [t for t in self.texts if t.anchor == anchor and re.fullmatch(r"−?[\d.,]+", t.text)]
        return [(t, float(t.text.replace("−", "-").replace(",", ""))) for t in numbers]

    def x_scale(self, before=np.inf):
        """From a place on the page to the value on the bottom axis; of two panels, that which ends `before`."""
        ticks = self._ticks("middle")
        lowest = max(t.y for t, _ in ticks)
        places, values = zip(*[(t.x, value) for t, value in ticks if t.y == lowest and t.x < before], strict=True)
        return np.poly1d(np.polyfit(places, values, 1))

    def y_scale(self):
        # A tick's label has its baseline 0.3 em below the tick.
        places, values = zip(*[(t.y - 2.25, value) for t, value in self._ticks("end")], strict=True)
        return np.poly1d(np.polyfit(places, values, 1))

    def values(self, points):
        return np.column_stack([self.x_scale()(points[:, 0]), self.y_scale()(points[:, 1])])

    def faults(self):
        """Text that overlaps other text, and anything off the page."""
        found = [
            f"{a.text!r} overlaps {b.text!r}"
            for a, b in combinations(self.texts, 2)
            if all(a.box[axis] < b.box[axis + 2] and b.box[axis] < a.box[axis + 2] for axis in (0, 1))
        ]
        corners = np.concatenate([*self.shapes(), *(np.reshape(text.box, (2, 2)) for text in self.texts)])
        if not ((corners >= 0) & (corners <= (self.width, self.height))).all():
            found.append("something is off the page")
        return found
