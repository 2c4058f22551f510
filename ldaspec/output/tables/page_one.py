"""The one table on page 1."""

from ldaspec.output.findings import Findings
from ldaspec.output.tables.accuracy import confusion, weakest
from ldaspec.output.tables.cases import batch
from ldaspec.output.tables.matrices import nearest
from ldaspec.output.tables.model import Grid

PAGE_ONE_GROUPS = 7


def page_one(f: Findings) -> Grid | None:
    return (batch(f, PAGE_ONE_GROUPS) if f.spec.use else None) or _headline(f) or nearest(f)


def _headline(f: Findings) -> Grid | None:
    if not f.headline:
        return None
    small = len(f.groups) <= PAGE_ONE_GROUPS
    return (confusion if small else weakest)(f, f.main, f.headline.name)
