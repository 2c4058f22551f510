"""The manual's tables can't drift from the code, and its links lead somewhere."""

import re

import pytest
from support import ROOT

from ldaspec import limits
from ldaspec.results.catalogue import CATALOGUE


def test_the_page_of_results_lists_the_catalogue():
    page = (ROOT / "docs/results.md").read_text("utf-8").partition("## Notices")[0]
    assert re.findall(r"^\| `(\S+)` \| (.*?) \|", page, re.MULTILINE) == [(one.pattern, one.title) for one in CATALOGUE]


def test_the_page_of_limits_has_every_limit():
    page = (ROOT / "docs/limits.md").read_text("utf-8")
    values = [value for name, value in vars(limits).items() if name.isupper()]
    numbers = [one for value in values for one in (value.values() if isinstance(value, dict) else [value])]
    assert [number for number in numbers if isinstance(number, int) and f" {number:,}" not in page] == []


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda path: path.name)
def test_links_lead_to_files_and_headings(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
