"""Fills the pages of a PDF. CSS has no page floats, so a figure that won't fit would leave a hole before it.

Here such a figure shrinks a little, or waits for the top of the next page while the text runs on. Heights are
estimates, so no break is forced: a wrong estimate costs a gap and nothing more.
"""

import math
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from ldaspec.report.formats.heights import height, kind, metrics, stacked

_MARGINS = 66 + 58
_PAGE_HEIGHT = {"a4": 841.9 - _MARGINS, "letter": 792.0 - _MARGINS}
# Smaller than this, a figure's lettering is hard to read. Page 1 is worth more of a squeeze.
_LEAST_SCALE, _LEAST_SCALE_ON_PAGE_ONE = 0.86, 0.7
# In points: the allowance for error, and the least gap that is worth moving a table or figure for.
_SLACK, _NOTICEABLE = 12, 90
# The widest gap worth leaving to keep a table with the sentence before it, and to keep a figure in its section.
_GAP_FOR_TABLE, _GAP_FOR_FIGURE = 175, 225
_MOST_WAITING = 2
_ABOVE_CONTENTS, _CONTENTS_HEADING, _CONTENTS_LINE = 20, 23, 15.6
_REPEATED_HEAD = 30


def paginate(root: Element) -> None:
    main = root.find("body/main")
    if main is None:
        return
    page = _PAGE_HEIGHT.get(root.get("data-paper", ""), _PAGE_HEIGHT["a4"])
    sections = [part for part in main.findall("section") if part.get("id") != "summary"]
    front = [part for part in main if part not in sections and part.tag != "nav"]
    opening = [block for part in front for block in (part[1:] if part.tag == "section" else [part])]
    for figure in main.findall("section[@id='summary']/figure")[:1]:
        _shrink(figure, stacked(opening) + _SLACK - page, _LEAST_SCALE_ON_PAGE_ONE)
    used = stacked(opening) % page
    if (contents := main.find("nav")) is not None:
        top = used + _ABOVE_CONTENTS if contents.get("class") == "run-on" else 0
        lines = math.ceil(len(contents.findall("ol/li")) / 2)
        used = top + _CONTENTS_HEADING + _CONTENTS_LINE * lines
    flow = _Flow(page, used)
    blocks = [(section, block) for section in sections for block in section]
    for index, (section, block) in enumerate(blocks):
        flow.add(section, block, [block for _, block in blocks[index + 1 : index + 4]])
    flow.turn_page()
    for section in sections:
        section[:] = [block for parent, block in flow.placed if parent is section]


def _shrink(figure: Element, excess: float, least: float) -> None:
    for picture in figure.findall("div[@data-height]")[:1]:
        scale = max(1 - excess / max(height(picture), 1), least)
        if scale < 1:
            picture.set("style", f"{picture.get('style', '')};--scale:{scale:.3f}")


def _floats(block: Element) -> bool:
    return kind(block) == "figure" or "short" in block.get("class", "").split()


def _unit(block: Element, following: list[Element], *, with_table: bool) -> list[Element]:
    """The block and what must share its page: whatever follows a heading, and if asked, a sentence's table."""
    unit = [block]
    for one in following:
        if not (unit[-1].tag in ("h2", "h3") or (with_table and unit[-1].tag == "p" and kind(one) == "table")):
            break
        unit.append(one)
    return unit


@dataclass
class _Flow:
    page: float
    used: float
    margin: float = 0
    waiting: list[Element] = field(default_factory=list)
    placed: list[tuple[Element, Element]] = field(default_factory=list)

    def add(self, section: Element, block: Element, following: list[Element]) -> None:
        give = (1 - _LEAST_SCALE) * sum(map(height, block.findall("div[@data-height]")))
        if not self.waiting and 0 < (excess := self._excess([block])) < give - _SLACK:
            _shrink(block, excess + _SLACK, _LEAST_SCALE)
        if self._holds_on:
            self._place(section, block)
            return
        kinds = {kind(one) for one in self.waiting}
        small_gap = self.page - self.used < (_GAP_FOR_FIGURE if kinds else _GAP_FOR_TABLE)
        unit = _unit(block, following, with_table=small_gap)
        for part in unit[:-1]:
            if part.tag == "p":
                part.set("class", f"{part.get('class', '')} lead-in".strip())
        # Tables keep their order, as do figures. What waits is placed before the page is left behind.
        blocked = kind(unit[-1]) in kinds or (block.tag == "h2" and bool(kinds) and (small_gap or "table" in kinds))
        overruns = bool(kinds) and self._top(block) + stacked(unit) > self.page
        if blocked or overruns or self._excess(unit) > 0:
            worthwhile = self.page - self.used > _NOTICEABLE and len(self.waiting) < _MOST_WAITING
            if _floats(block) and worthwhile and self.placed:
                self.waiting.append(block)
                return
            had_waiting = bool(self.waiting)
            self.turn_page()
            if had_waiting:
                self.add(section, block, following)
                return
        self._place(section, block)

    def turn_page(self) -> None:
        self.used = self.margin = 0
        waiting, self.waiting = self.waiting, []
        for block in waiting:
            if self._excess([block]) > 0:
                self.used = 0
            self._place(self.placed[-1][0], block)

    @property
    def _holds_on(self) -> bool:
        """Whether the last block placed must have the next one on its page."""
        return any(
            last.tag in ("h2", "h3") or "lead-in" in last.get("class", "").split() for _, last in self.placed[-1:]
        )

    def _excess(self, together: list[Element]) -> float:
        """By how much the blocks, or as much of them as must stay together, would overrun the page."""
        needed = stacked(together)
        if kind(together[-1]) == "table" and not _floats(together[-1]):
            needed -= max(height(together[-1]) - _NOTICEABLE, 0)
        return self._top(together[0]) + needed - self.page if self.used else 0

    def _top(self, block: Element) -> float:
        follows_title = block.tag == "h3" and bool(self.placed) and self.placed[-1][1].tag == "h2"
        return self.used and self.used + max(self.margin, 0 if follows_title else metrics(block).above)

    def _place(self, section: Element, block: Element) -> None:
        self.used, self.margin = self._top(block) + height(block), metrics(block).below
        if self.used > self.page:
            # A long table runs on, under a repeat of its head.
            self.used = self.used % self.page + _REPEATED_HEAD
        self.placed.append((section, block))
