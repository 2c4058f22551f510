"""The groups' sizes, means and standard deviations."""

from ldaspec.report.findings import Findings
from ldaspec.report.tables.matrices import groups_down
from ldaspec.report.tables.model import Grid, field_of, first_rows, leading_predictors, numeric, stub, words
from ldaspec.report.text.markup import NO_BREAK, N, italic, see, see_figure
from ldaspec.report.text.numbers import count, magnitude, percent, to_place
from ldaspec.report.text.phrases import in_two_lines, sentences
from ldaspec.report.topics.data.transforms import transform_note
from ldaspec.report.topics.registry import FACTS, PASSAGES, TABLES, on_measurements
from ldaspec.wording import some, verb


def groups_alike(f: Findings) -> bool:
    """Whether all have the same size and the same prior."""
    return len({(row.n, row.prior) for row in f.rows("groups")}) < 2


@FACTS.add("Groups", runs=["fit"])
@FACTS.add("Trained on", runs=["use"])
def groups_fact(f: Findings) -> str:
    if len(f.groups) <= 12:
        return in_two_lines([f"{f.group(row.label)}{NO_BREAK}({count(row.n)})" for row in f.rows("groups")])
    sizes = f.table("groups").column("n")
    return f"{len(sizes)} groups of {' to '.join(map(count, sorted({min(sizes), max(sizes)})))} cases"


def _cases(size: float) -> str:
    """With the fraction that sampling weights leave."""
    return f"{count(size)} {verb(size, 'case', 'cases')}"


@PASSAGES.add("groups", needs="groups")
def groups_passage(f: Findings) -> str:
    small, *between, large = sorted(f.rows("groups"), key=lambda row: row.n)
    if small.n == large.n:
        return f"Each of the {some(len(f.groups), 'group')} has {_cases(small.n)}{see('groups')}."
    least, most = f.group(small.label), f.group(large.label)
    sizes = f"There are {_cases(large.n)} in {most} and {count(small.n)} in {least}"
    if between:
        sizes = f"The groups range in size from {_cases(small.n)} ({least}) to {count(large.n)} ({most})"
    caution = " Equal priors treat them as equally common, which favours the smaller groups."
    return f"{sizes}{see('groups')}.{caution if f.spec.priors.kind == 'equal' and large.n >= 3 * small.n else ''}"


@TABLES.add("groups", tells=lambda f: len(f.groups) > 2)
def groups_table(f: Findings) -> Grid | None:
    if groups_alike(f):
        return None
    (rows, cut), total = first_rows(f.rows("groups"), "groups", "groups"), sum(f.table("groups").column("n"))
    columns = [
        stub("Group", rows),
        field_of(N, rows, "n", count),
        field_of("Share", rows, "n", lambda n: percent(n / total)),
        field_of("Prior", rows, "prior", f.style.fraction),
    ]
    caption = "Groups in the training data" if f.spec.use else "Group sizes and prior probabilities"
    return Grid(caption, columns, cut=cut)


@PASSAGES.add("means")
def means_passage(f: Findings) -> str:
    if not f.groups:
        return _spreads(f)
    best, means = max(f.rows("anova", having="f"), key=lambda row: row.f, default=None), f.table("means")
    if not best or not best.f or best.label not in means.columns:
        return ""
    values = means.column(best.label)
    known = sorted((value, group) for value, group in zip(values, means.rows, strict=True) if value is not None)
    low, high = f.style.column([known[0][0], known[-1][0]], _place(f, values, f.table("sds").column(best.label)))
    extent = f"from {low} in {f.group(known[0][1])} to {high} in {f.group(known[-1][1])}{see('means')}"
    if len(means.columns) == 1:
        return f"The mean of {f.column(best.label)} runs {extent}."
    return f"Relative to the spread within groups, the means are farthest apart for {f.column(best.label)}, {extent}."


def _spreads(f: Findings) -> str:
    rows = sorted((row for row in f.rows("overall") if row.sd), key=lambda row: row.sd)
    if len(rows) < 2:
        return ""
    least, *_, most = rows
    ends = (f"{to_place(row.sd, _place(f, [row.mean], [row.sd]))} ({f.column(row.label)})" for row in (least, most))
    text = f"The standard deviations run from {' to '.join(ends)}{see('means')}{see_figure('histograms')}."
    if "euclidean" not in f.spec.distances.measures or f.spec.projection or most.sd < 2 * least.sd:
        return text
    if f.spec.standardize:
        return f"{text} Standardizing gives each variable the same weight in the Euclidean distances."
    return f"{text} They are not standardized, so those with the largest spread dominate the Euclidean distances."


@TABLES.add("means", tells=on_measurements)
def means_table(f: Findings) -> Grid | None:
    if not f.groups:
        return _overall_table(f)
    means, sds = f.table("means"), f.table("sds")
    down = groups_down(len(means.rows), len(means.columns))
    shown, cut = leading_predictors(f, means.columns, "means", 12 if down or len(means.rows) > 12 else 50)
    labels, groups_cut = first_rows(means.rows, "groups", "means")
    cells = []  # predictor × statistic × group
    for column in shown:
        centres, spreads = ([row[column] for row in table.values[: len(labels)]] for table in (means, sds))
        cells.append([f.style.column(values, _place(f, centres, spreads)) for values in (centres, spreads)])
    names = [f.label(means.columns[column]) for column in shown]
    columns = [words("Group", labels) if down else words("Predictor", names)]
    heads = [italic("M"), italic("SD")] if f.style.apa else ["Mean", "SD"]
    for index, over in enumerate(names if down else map(f.group_heading, labels)):
        for statistic, head in enumerate(heads if sds else heads[:1]):
            texts = cells[index][statistic] if down else [predictor[statistic][index] for predictor in cells]
            columns.append(numeric(head, texts, over) if sds else numeric(over, texts))
    caption = "Means and standard deviations by group" if sds else "Group means in the training data"
    return Grid(caption, columns, [transform_note(f)], sentences(cut, groups_cut), "means")


def _overall_table(f: Findings) -> Grid:
    rows, cut = first_rows(f.rows("overall"), "variables", "overall")
    places = [_place(f, [row.mean], [row.sd]) for row in rows]
    columns = [
        stub("Variable", rows, f.label),
        numeric("Mean", map(to_place, (row.mean for row in rows), places)),
        numeric("SD", map(to_place, (row.sd for row in rows), places)),
    ]
    return Grid("Means and standard deviations", columns, [transform_note(f)], cut)


def _place(f: Findings, means: list[float], spreads: list[float]) -> int:
    """The last digit to print. Means are given as finely as their SDs, however far they are from zero."""
    spread = max(filter(None, spreads), default=0)
    if not spread:
        return f.style.place(means)
    largest = max((abs(value) for value in means if value), default=spread)
    return min(magnitude(spread) + 1, max(magnitude(largest), magnitude(spread))) + 1 - max(f.style.digits, 2)
