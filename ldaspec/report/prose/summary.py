"""Page 1: what was analysed, how it went, and what most needs the reader's attention."""

import re
from itertools import accumulate

from ldaspec.analyses.result_set import Check
from ldaspec.report.findings import Findings, source_of
from ldaspec.report.prose.cases import batch_outcome
from ldaspec.report.prose.classification import best_method, commonest_answer
from ldaspec.report.tables.accuracy import weakest_groups
from ldaspec.report.tables.cases import cases_of
from ldaspec.report.tables.matrices import measures_of
from ldaspec.report.text.markup import NO_BREAK, code, ticks_as_code
from ldaspec.report.text.numbers import MINUS, count, percent, setting
from ldaspec.report.text.phrases import capitalized
from ldaspec.results.notices import Notice
from ldaspec.results.tables import Value
from ldaspec.wording import counted, listed, some

# Those that can overturn the conclusion come first.
_URGENCY = (
    "chance_level", "nothing_selected", "separation", "repeated_id", "drift", "unseen_label", "atypical",
    "unseen_level", "dropped_rows", "collinear", "small_group", "near_collinear", "outliers_flagged",
)  # fmt: skip
_MOST_WARNINGS = 3
_TWO_LINES = 170  # characters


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
        "Rows": _rows(f),
        "Trained on" if f.spec.use else "Groups": _groups(f),
        "Predictors" if f.groups else "Variables": _predictors(f),
        "Priors": _priors(f),
        "Accuracy": _accuracy(f),
        "Worst group": _worst_group(f),
        "Comparison": best_method(f, f.headline.name).removesuffix(".") if f.headline else "",
        "New cases": "" if f.spec.use else batch_outcome(f).removesuffix("."),
        "Not assigned": _not_assigned(f) if f.spec.use else "",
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


def _rows(f: Findings) -> str:
    read, used = f.value("data.rows_read"), f.value("data.rows_used")
    if read is None or used is None:
        return ""
    reasons = [
        f"{count(n)} {'of weight 0' if reason == 'filtered' and not f.spec.filters else reason}"
        for reason in ("filtered", "incomplete", "unlabelled")
        if (n := f.value(f"data.rows_{reason}"))
    ]
    left_out = f"{count(read - used)} left out ({', '.join(reasons)})" if reasons else "none left out"
    parts = [f"{count(read)} read, {left_out}, {count(used)} used"]
    if excluded := f.value("data.rows_excluded"):
        parts.append(f"{counted(excluded, 'outlier')} among them scored but not fitted")
    if f.spec.weights:
        parts.append(f"{counted(f.value('data.cases') or used, 'case')} after weighting")
    if subjects := f.value("data.subjects"):
        parts.append(counted(subjects, "subject"))
    return "; ".join(parts)


def _fitting(items: list[str]) -> str:
    """As many items as fit in about two lines."""
    ends = accumulate(len(item) + len(", ") for item in items)
    most = max(sum(end <= _TWO_LINES for end in ends), 1)
    rest = f", and {len(items) - most:,} more" if most < len(items) else ""
    return ", ".join(items[:most]) + rest


def _groups(f: Findings) -> str:
    rows = f.rows("groups") if f.groups else []
    if len(rows) > 12:
        smallest, largest = min(row.n for row in rows), max(row.n for row in rows)
        sizes = f"{count(smallest)} to {count(largest)}" if smallest < largest else count(largest)
        return f"{len(rows)} groups of {sizes} cases"
    return _fitting([f"{f.group(row.label)}{NO_BREAK}({count(row.n)})" for row in rows])


def _predictors(f: Findings) -> str:
    names, candidates = f.value("data.predictors"), f.value("data.candidates") or []
    if names is None:
        return ""
    if f.spec.pca:
        return some(len(names), "principal component").capitalize() + _from_variables(f)
    text = _fitting([f.column(name) for name in names]) or "None"
    if f.spec.select:
        return f"{text} ({len(names):,} selected from {len(candidates):,})"
    return text + (f" ({len(names):,} of {len(candidates):,})" if len(candidates) > len(names) else "")


def _from_variables(f: Findings) -> str:
    loadings = f.table("pca.loadings")
    return f" of {counted(len(loadings.rows), 'variable')}" if loadings else ""


def _priors(f: Findings) -> str:
    rows = f.rows("groups") if f.groups else []
    if not rows:
        return ""
    text = {"equal": "Equal", "proportional": "Proportional to group size"}.get(f.spec.priors.kind)
    text = text or _fitting([f"{f.group(row.label)}{NO_BREAK}{f.style.fraction(row.prior)}" for row in rows])
    if len(f.spec.costs) == 1:
        cost = f.spec.costs[0]
        mistake = f"mistaking {f.group(cost.actual.text)} for {f.group(cost.predicted.text)}"
        return f"{text}; {mistake} costs {setting(cost.amount)}, and any other mistake 1"
    return text + ("; mistakes have unequal costs" if f.spec.costs else "")


def _accuracy(f: Findings) -> str:
    if not f.headline:
        return ""
    key = f"{f.main}.{f.headline.name}"
    baselines = filter(None, [f"chance {f.share(f'{key}.chance')}", commonest_answer(f, key)])
    if f.headline.kind == "training":
        return "; ".join([f"{f.share(f'{key}.accuracy')} apparent, not validated", *baselines])
    if "cross-validation" in f.headline.phrase:
        how = "cross-validated"
    else:
        how = "on the controls" if f.spec.use else "on cases outside the fit"
    parts = [f"{f.accuracy(key)} {how} ({f.interval(key)})", *baselines]
    if (p := f.value(f"{key}.permutation_p")) is not None:
        parts.append(f"permutation test {f.p(p)}")
    others = [
        f"{f.share(f'{f.main}.{other.name}.accuracy')} {source_of(other)}"
        for other in f.evaluations
        if other.kind != "training" and other != f.headline and f.scored(f.main, other.name)
    ]
    return "; ".join(parts) + (f". The rule scores {listed(others)}" if others else "")


def _worst_group(f: Findings) -> str:
    groups = weakest_groups(f, f"{f.main}.{f.headline.name}") if f.headline else []
    if not groups:
        return ""
    worst = groups[0]
    if worst.sensitivity == 1:
        return "None: every case was classified correctly"
    tied = [row.label for row in groups if abs(row.sensitivity - worst.sensitivity) < 1e-12]
    if len(tied) > 1:
        return f"{listed(map(f.group, tied), most=2)}, each with {percent(worst.sensitivity)} correct"
    rest = "the rest " if worst.correct else ""
    often = "most often " if worst.n - worst.correct > worst.lost + 1e-9 else rest
    rivals = f", {often}mistaken for {listed(map(f.group, worst.rivals), 'or', 2)}" if len(groups) > 2 else ""
    return (
        f"{f.group(worst.label)}: "
        f"{count(worst.correct)} of {count(worst.n)} correct ({percent(worst.sensitivity)}){rivals}"
    )


def _not_assigned(f: Findings) -> str:
    cases = [case for case in cases_of(f, f"{f.main}.predictions") if case.status != "assigned"]
    whole = (f.value(f"{f.main}.new.n") or 0) <= len(f.rows(f"{f.main}.predictions"))
    # Bare numbers would be read as counts.
    named = [f"case{NO_BREAK}{case.label}" if case.label.isdigit() else case.label for case in cases]
    items = [f"{name}{NO_BREAK}({case.status})" for name, case in zip(named, cases, strict=True)]
    return _fitting(items) if whole else ""


def _checks(f: Findings) -> str:
    total, passed = len(f.results.checks), sum(check.passed for check in f.results.checks)
    return f"{passed} of {total} passed" if total else ""
