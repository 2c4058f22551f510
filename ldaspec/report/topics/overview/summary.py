"""Page 1: what was analysed, how it went, and what most needs the reader's attention."""

import re

from ldaspec.analyses.result_set import Check
from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid
from ldaspec.report.text.markup import code, ticks_as_code
from ldaspec.report.text.numbers import MINUS, count
from ldaspec.report.text.phrases import capitalized
from ldaspec.report.topics.data.groups import groups_fact
from ldaspec.report.topics.data.predictors import predictors_fact
from ldaspec.report.topics.data.rows import rows_fact
from ldaspec.report.topics.rules.decision import priors_fact
from ldaspec.report.topics.separation.distances import measures_of, nearest_table
from ldaspec.report.topics.unknowns.predictions import batch_outcome, batch_table, not_assigned_fact
from ldaspec.report.topics.validation.accuracy import accuracy_fact
from ldaspec.report.topics.validation.comparison import best_method
from ldaspec.report.topics.validation.confusion import confusion_table, weakest_table, worst_group_fact
from ldaspec.results.notices import Notice
from ldaspec.results.tables import Value
from ldaspec.wording import listed, some

# Those that can overturn the conclusion come first.
_URGENCY = (
    "chance_level", "nothing_selected", "separation", "repeated_id", "drift", "unseen_label", "atypical",
    "unseen_level", "dropped_rows", "collinear", "small_group", "near_collinear", "outliers_flagged",
)  # fmt: skip
_MOST_WARNINGS = 3
PAGE_ONE_GROUPS = 7


def subtitle(f: Findings) -> str:
    if f.spec.use:
        return f"Cases classified by the rule in {f.spec.use.written}"
    if not f.groups:
        parts = ["distances between rows"] if measures_of(f) else []
        if f.value("outliers.count") is not None:
            parts.append("multivariate outliers")
        return capitalized(listed(parts))
    method = f.spec.methods[0]
    rivals = f.method_name(f.spec.methods[1].name) if len(f.methods) == 2 else ""
    others = f", compared with {rivals or some(len(f.methods) - 1, 'other method')}" if len(f.methods) > 1 else ""
    return f"Classification of {f.column(f.group_column)} by {method.title}{others}"


def facts(f: Findings) -> list[tuple[str, str]]:
    found = {
        "Rows": rows_fact(f),
        "Trained on" if f.spec.use else "Groups": groups_fact(f),
        "Predictors" if f.groups else "Variables": predictors_fact(f),
        "Priors": priors_fact(f),
        "Accuracy": accuracy_fact(f),
        "Worst group": worst_group_fact(f),
        "Comparison": best_method(f, f.headline.name).removesuffix(".") if f.headline else "",
        "New cases": "" if f.spec.use else batch_outcome(f).removesuffix("."),
        "Not assigned": not_assigned_fact(f) if f.spec.use else "",
        "Checks": _checks(f),
    }
    return [(name, text) for name, text in found.items() if text]


def warnings(f: Findings) -> list[Notice]:
    serious = [notice for notice in f.results.notices if notice.level == "warning"]
    return sorted(serious, key=lambda notice: _URGENCY.index(notice.code) if notice.code in _URGENCY else len(_URGENCY))


def leading_warnings(f: Findings) -> list[str]:
    return [notice_text(notice) for notice in warnings(f)[:_MOST_WARNINGS]]


def more_warnings(f: Findings) -> str:
    more = len(warnings(f)) - _MOST_WARNINGS
    return f"The full report’s appendix has {some(more, 'more warning')}." if more > 0 else ""


def notice_text(notice: Notice) -> str:
    # Apostrophes are curled, but not inside a name or a line of a spec.
    message = re.sub(r"`[^`]*`|(?<=\w)'", lambda match: "’" if match[0] == "'" else match[0], notice.message.strip())
    return ticks_as_code(message) + ("" if message.endswith((".", "?", "!")) else ".")


def check_text(check: Check) -> str:
    def shown(value: Value | None) -> str:
        if value is None:
            return "unavailable"
        if isinstance(value, list):
            return listed(value, most=5)
        if isinstance(value, bool | str):
            return str(value)
        return count(value) if isinstance(value, int) else check.spelt(float(value)).replace("-", MINUS)

    values = [f"{code(name)} is {shown(value)}" for name, value in check.values.items()]
    return code(check.expression) + (f", where {listed(values)}." if values else ".")


def _checks(f: Findings) -> str:
    total, passed = len(f.results.checks), sum(check.passed for check in f.results.checks)
    return f"{passed} of {total} passed" if total else ""


def page_one(f: Findings) -> Grid | None:
    return (batch_table(f, PAGE_ONE_GROUPS) if f.spec.use else None) or _headline(f) or nearest_table(f)


def _headline(f: Findings) -> Grid | None:
    if not f.headline:
        return None
    small = len(f.groups) <= PAGE_ONE_GROUPS
    return (confusion_table if small else weakest_table)(f, f.main, f.headline.name)
