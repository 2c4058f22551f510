"""Page 1's warnings, for the reader. What to change in the spec is left to the appendix and the terminal."""

from collections import defaultdict
from types import SimpleNamespace as Arguments

from ldaspec.analyses.outliers.influence import outliers_finding
from ldaspec.report.findings import Findings
from ldaspec.report.text.markup import typeset
from ldaspec.report.topics.overview.cautions import CAUTIONS, warnings_outside_parts
from ldaspec.report.topics.overview.parts import part_name
from ldaspec.report.topics.registry import EVERY_RUN, PASSAGES
from ldaspec.results.notices import Notice
from ldaspec.wording import listed, some

MOST_WARNINGS = 3
# Those that can overturn the conclusion come first.
_URGENCY = (
    "part_failed", "chance_level", "nothing_selected", "separation", "repeated_id", "drift", "unseen_label", "atypical",
    "unseen_level", "dropped_rows", "collinear", "small_group", "near_collinear", "outliers_flagged",
)  # fmt: skip
# Their messages have no advice on the spec, and say more than a paper's sentence.
_AS_THEY_STAND = frozenset(
    {"absent_column", "atypical", "chance_level", "drift", "fitted_rows", "repeated_rows", "separation", "unseen_level"}
)


def warnings(f: Findings) -> list[str]:
    """Each warning's text, the most urgent first. Under `split`, one that several parts have is given once."""
    parts_with: dict[tuple[str, str], list[str]] = defaultdict(list)
    for value, source in [("", f), *f.parts.items()]:
        for notice in warnings_outside_parts(source):
            parts_with[notice.code, _worded(source, notice)] += [value] if value else []
    ranked = sorted(parts_with, key=lambda warning: (*_URGENCY, warning[0]).index(warning[0]))
    return [_in_parts(f, parts_with[code, text]) + text for code, text in ranked]


@PASSAGES.add("more_warnings", runs=EVERY_RUN)
def more_warnings(f: Findings) -> str:
    more = len(warnings(f)) - MOST_WARNINGS
    return f"The full report’s appendix has {some(more, 'more warning')}." if more > 0 else ""


def _in_parts(f: Findings, values: list[str]) -> str:
    if not values:
        return ""
    every = len(values) == len(f.rows("split.summary")) > 1
    return f"In {'every part' if every else listed((part_name(f, value) for value in values), most=8)}: "


def _worded(f: Findings, notice: Notice) -> str:
    a = Arguments(**notice.arguments)
    match notice.code:
        case "nothing_selected":
            return "No predictor was selected, so the rule puts every case in one group."
        case "outliers_flagged":
            return typeset(outliers_finding(**notice.arguments))
        case "part_failed":
            return f"No rule could be fitted for {part_name(f, a.value)}: {typeset(a.reason)}."
        case "unmatched_label":
            return f"A label was given for “{a.value}” in {f.column(a.column)}, a value that no case had."
    return typeset(notice.message) if notice.code in _AS_THEY_STAND else CAUTIONS[notice.code](f, a)
