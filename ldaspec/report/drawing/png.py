"""A drawing as PNG. Matplotlib's renderer paints the shapes, and is given every setting, so no rcParams count.

Pillow sets the text, as it measured it.
"""

import os
from functools import cache
from io import BytesIO
from pathlib import Path as FilePath

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import fontManager, get_font
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from PIL import Image, ImageDraw, ImageFont

from ldaspec.report.drawing.shapes import ANCHOR_SHARE, Drawing, Label, Lines, Symbols
from ldaspec.report.drawing.style import WHITE
from ldaspec.report.drawing.typeface import font_path, has_glyph

# Text is set larger and scaled down, or each letter would be rounded to a whole pixel's width.
_OVERSAMPLING = 4


def to_png(drawing: Drawing, dpi: int) -> bytes:
    left, top, right, bottom = drawing.page
    scale = dpi / 72
    width, height = round((right - left) * scale), round((bottom - top) * scale)
    renderer = RendererAgg(width, height, dpi)
    to_pixels = Affine2D().translate(-left, -top).scale(scale, -scale).translate(0, height)
    for shape in drawing.shapes:
        _paint(renderer, shape, to_pixels)
    shapes = Image.fromarray(np.asarray(renderer.buffer_rgba()))
    image = Image.new("RGB", shapes.size, WHITE)
    image.paste(shapes, mask=shapes)
    for label in drawing.labels:
        _write(image, label, (label.x - left) * scale, (label.y - top) * scale, label.size * scale)
    file = BytesIO()
    image.save(file, "PNG", dpi=(dpi, dpi), compress_level=3)
    return file.getvalue()


def _paint(renderer: RendererAgg, shape: Lines | Symbols, to_pixels: Affine2D) -> None:
    if isinstance(shape, Lines):
        parts = shape.parts
    else:
        parts = list(shape.centres[:, None] + np.concatenate([shape.corners, shape.corners[:1]]))
    path = Path.make_compound_path(*(Path(part, closed=bool((part[0] == part[-1]).all())) for part in parts))
    path.should_simplify = False
    paint, pen = shape.paint, renderer.new_gc()
    pen.set_snap(False)
    pen.set_linewidth(paint.width if paint.stroke else 0)
    pen.set_foreground(to_rgba(paint.stroke or WHITE, 1 if paint.fill else paint.opacity))
    pen.set_dashes(0, list(paint.dash) or None)
    renderer.draw_path(pen, path, to_pixels, to_rgba(paint.fill, paint.opacity) if paint.fill else None)


@cache
def _font_with(character: str) -> str:
    """The report's face, else Matplotlib's DejaVu, else the first font on this machine that has the character."""
    if has_glyph(character):
        return font_path()
    bundled = FilePath(matplotlib.get_data_path())
    installed = {
        font.fname
        for font in fontManager.ttflist
        if font.style == "normal" and font.weight == 400 and bundled not in FilePath(font.fname).parents
    }
    # Matplotlib's list of fonts is a cache, which outlives a font that is removed.
    paths = [str(bundled / "fonts" / "ttf" / "DejaVuSans.ttf"), *sorted(filter(os.path.isfile, installed))]
    return next((path for path in paths if get_font(path).get_char_index(ord(character))), font_path())


def _runs(text: str) -> list[tuple[str, str]]:
    """The text in pieces, each with its font. A space doesn't end a piece, so right-to-left words keep their order."""
    runs: list[tuple[str, str]] = []
    for character in text:
        path = runs[-1][0] if runs and character == " " else _font_with(character)
        runs.append((path, runs.pop()[1] + character if runs and runs[-1][0] == path else character))
    return runs


def _write(image: Image.Image, label: Label, x: float, y: float, size: float) -> None:
    runs = [(ImageFont.truetype(path, size * _OVERSAMPLING), text) for path, text in _runs(label.text)]
    length = sum(font.getlength(text) for font, text in runs) / _OVERSAMPLING
    # The baseline starts one `margin` from the stencil's left, and halfway down it.
    margin = int(size) + 2
    stencil = Image.new("L", ((int(length) + 2 * margin) * _OVERSAMPLING, 2 * margin * _OVERSAMPLING))
    pen = baseline = float(margin * _OVERSAMPLING)
    for font, text in runs:
        ImageDraw.Draw(stencil).text((pen, baseline), text, fill=255, font=font, anchor="ls")
        pen += font.getlength(text)
    stencil = stencil.reduce(_OVERSAMPLING)
    before = margin + length * ANCHOR_SHARE[label.anchor]
    if label.upward:
        stencil = stencil.transpose(Image.Transpose.ROTATE_90)
        corner = round(x - margin), round(y + before - stencil.height)
    else:
        corner = round(x - before), round(y - margin)
    image.paste(label.colour, corner, stencil)
