"""The manual's tables can't drift from the code, and its links lead somewhere."""

import re

import pytest
from support import ROOT

from ldaspec import limits
from ldaspec.editor.reference import with_results
from ldaspec.methods.registry import METHODS
from ldaspec.version import VERSION

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_page_of_results_lists_the_catalogue():
    page = (ROOT / "docs/results.md").read_text("utf-8")
    assert with_results(page) == page, "run: python -m ldaspec.editor.reference docs"


def test_the_page_of_results_has_every_notice():
    sources = "".join(path.read_text("utf-8") for path in ROOT.glob("ldaspec/**/*.py"))
    codes = set(re.findall(r'@notice\("(\w+)"', sources))
    assert "unavailable" in codes
    assert codes <= set(re.findall(r"`(\w+)`", (ROOT / "docs/results.md").read_text("utf-8")))


def test_the_changelog_has_this_version():
    assert f"\n## {VERSION}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")


def test_the_page_of_limits_has_every_limit():
    page = (ROOT / "docs/limits.md").read_text("utf-8")
    numbers = [value for name, value in vars(limits).items() if name.isupper()]
    numbers += [method().most_rows for method in METHODS.values()]
    assert [number for number in numbers if isinstance(number, int) and f" {number:,}" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_to_files_and_headings(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
