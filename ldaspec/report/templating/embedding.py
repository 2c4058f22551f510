"""One part's sections as a section of the report of a whole `split`."""

import re
from dataclasses import replace

from markupsafe import escape

from ldaspec.report.templating.page import FIGURE, FIGURE_URL, Page

# Text is escaped, so only markup has a straight quote after an equals sign.
_NAME = re.compile(
    r'( (?:id|aria-labelledby|data-number|data-see|data-continued)="| href="#|<p class="caption continued">)([^"<]*)'
)
_SUMMARY_HEADING = re.compile(r'(<section id="summary"[^<>]*>\s*)<h2\b.*?</h2>', re.DOTALL)
_LEVEL = re.compile(r"<(/?)h([2-5])\b")


def embedded(page: Page, name: str, heading: str, tag: str) -> Page:
    """Under a heading of its own, with its other headings a level lower, and `name` at the end of all its ids."""
    html = _SUMMARY_HEADING.sub(r"\1", page.html, count=1)
    html = _LEVEL.sub(lambda match: f"<{match[1]}h{int(match[2]) + 1}", html)
    html = _NAME.sub(lambda match: f"{match[1]}{match[2]}-{name}", html)
    shown = [figure for figure in FIGURE.findall(html) if figure in page.figures]
    html = re.sub(rf'(?<=src="{FIGURE_URL})\w+', rf"\g<0>_{name}", html)
    return replace(
        page,
        html=f'<section id="{name}" class="part">\n<{tag}>{escape(heading)}</{tag}>\n{html}\n</section>',
        figures={f"{figure}_{name}": page.figures[figure] for figure in shown},
        tables={f"{id}-{name}": grid for id, grid in page.tables.items()},
    )
