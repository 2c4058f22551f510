"""The one table on page 1."""

from ldaspec.report.findings import Findings
from ldaspec.report.tables.accuracy import confusion, weakest
from ldaspec.report.tables.cases import batch
from ldaspec.report.tables.matrices import nearest
from ldaspec.report.tables.model import Grid

PAGE_ONE_GROUPS = 7


def page_one(f: Findings) -> Grid | None:
    return (batch(f, PAGE_ONE_GROUPS) if f.spec.use else None) or _headline(f) or nearest(f)


def _headline(f: Findings) -> Grid | None:
    if not f.headline:
        return None
    small = len(f.groups) <= PAGE_ONE_GROUPS
    return (confusion if small else weakest)(f, f.main, f.headline.name)
