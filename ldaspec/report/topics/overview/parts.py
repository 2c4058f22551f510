"""The parts of a `split`, side by side. Nothing is said of differences between them, which no test has looked at."""

import numpy as np

from ldaspec.report.charts.intervals import accuracy_intervals
from ldaspec.report.drawing.bars import top_note
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.findings import Findings, Row
from ldaspec.report.tables.model import WILKS, Grid, GridColumn, field_of, numeric, stub, words
from ldaspec.report.text.markup import NO_BREAK, N, P, capitalized, plain
from ldaspec.report.text.numbers import UNDEFINED, count, percent
from ldaspec.report.text.phrases import in_two_lines, part_of, sentences
from ldaspec.report.topics.registry import FACTS, FIGURES, RULE_METHODS, TABLES, on_request
from ldaspec.report.topics.rules.equation import equation_fact
from ldaspec.report.topics.validation.accuracy import accuracy_and_interval, quoted_score, typed_priors
from ldaspec.wording import counted, listed, some

# A report of all the parts has each one's whole analysis up to this many, and otherwise only each one's summary.
PARTS_IN_FULL = 8
# Page 1 has room for the table, or the equations, of so many.
_PAGE_ONE_ROWS, _PAGE_ONE_RULES, _MOST_DRAWN = 12, 5, 50


def _column(f: Findings) -> str:
    assert f.spec.split
    return f.spec.split.text


def part_name(f: Findings, value: str) -> str:
    """A part, named in a sentence."""
    return f.level(_column(f), value)


def _named(f: Findings, values: list[str]) -> str:
    """`Adelie and Gentoo`, `all three parts`, `12 of the 50 parts`."""
    total = len(f.rows("split.summary"))
    if len(values) == total > 1 or len(values) > 3:
        return part_of(len(values), total, "part")
    return listed(part_name(f, value) for value in values)


def too_many_for_page_one(f: Findings) -> bool:
    return len(f.rows("split.summary")) > _PAGE_ONE_ROWS


def _validated(f: Findings) -> list[Row]:
    return f.rows("split.summary", having="accuracy")


def _source(f: Findings) -> str:
    """How the accuracies were estimated. Where a part's first evaluation failed, it quotes its next."""
    headlines = (f.parts[row.label].headline for row in _validated(f))
    sources = {headline.source for headline in headlines if headline}
    source = sources.pop() if len(sources) == 1 else "on cases outside the fit"
    return source + " and at the stated priors" * typed_priors(f)


def _claiming(f: Findings, claim: str, truth: bool) -> list[str]:
    return [value for value, part in f.parts.items() if part.value(f"verdict.{claim}") is truth]


def parts_subtitle(f: Findings) -> str:
    groups = f.column(next(iter(f.parts.values())).group_column)
    return f"Classification of {groups} by {f.spec.methods[0].title}, for each {f.column(_column(f))}"


def parts_verdict(f: Findings) -> str:
    differ, alike = _claiming(f, "groups_differ", True), _claiming(f, "groups_differ", False)
    guessing = _claiming(f, "beats_chance", False)
    failed = [row.label for row in f.rows("split.summary") if row.n is None]
    groups = ""
    if differ:
        exception = f", but not detectably in {_named(f, alike)}" if alike else ""
        groups = f"The groups {f.tense('differ')} in {_named(f, differ)}{exception}."
    elif alike:
        groups = f"The groups {f.tense('do')} not differ detectably in {_named(f, alike)}."
    return sentences(
        groups,
        _accuracies(f),
        f"The rule {f.tense('cannot')} be told apart from chance in {_named(f, guessing)}." if guessing else "",
        f"No rule could be fitted for {_named(f, failed)}." if failed else "",
    )


def _accuracies(f: Findings) -> str:
    if not (rows := sorted(_validated(f), key=lambda row: row.accuracy)):
        return "The rules were not validated, so their accuracy on new cases is not known."

    def scored(row: Row) -> str:
        accuracy, interval = accuracy_and_interval(f, row)
        return f"{accuracy} in {part_name(f, row.label)} ({interval})"

    share = f"{capitalized(_source(f))}, the share of cases classified correctly{f.which_method(f.main)}"
    if len(rows) > 2 and percent(rows[0].accuracy) == percent(rows[-1].accuracy):
        return f"{share} {f.tense('is')} {percent(rows[0].accuracy)} in {_named(f, [row.label for row in rows])}."
    if len(rows) > 3:
        return f"{share} {f.tense('runs')} from {scored(rows[0])} to {scored(rows[-1])}."
    return f"{share} {f.tense('is')} {listed(map(scored, _validated(f)))}."


def _shared_groups(f: Findings) -> list[str]:
    """Those of every part, if all have the same."""
    first, *others = (part.groups for part in f.parts.values())
    return first if all(set(groups) == set(first) for groups in others) else []


@FACTS.add("Parts", runs=["split"])
def parts_fact(f: Findings) -> str:
    rows = f.rows("split.summary")
    sizes = [f"{part_name(f, row.label)}{NO_BREAK}({'not fitted' if row.n is None else count(row.n)})" for row in rows]
    ends = sorted({end(row.n for row in f.rows("split.summary", having="n")) for end in (min, max)})
    many = f"{len(rows)}, with {' to '.join(map(count, ends))} cases each"
    used, read = f.data.rows_used, counted(f.data.rows_read, "row")
    share = f"all {read}" if used == f.data.rows_read else f"{count(used)} of the {read}"
    return f"{many if too_many_for_page_one(f) else in_two_lines(sizes)}; {share} used"


@FACTS.add("In each part", runs=["split"])
def design_fact(f: Findings) -> str:
    first, groups = next(iter(f.parts.values())), _shared_groups(f)
    which = f" ({listed(map(first.group, groups), most=8)})" if groups else ""
    named = f"Groups by {f.column(first.group_column)}{which}"
    same = all(part.predictors == first.predictors for part in f.parts.values())
    if same and first.predictors and not f.spec.components:
        return f"{named}, told apart by {first.columns(first.predictors, 8)}"
    return named


@FACTS.add("Classified", runs=["split"])
def new_cases_fact(f: Findings) -> str:
    batches = {value: part.values(part.main, "new") for value, part in f.parts.items()}
    return in_two_lines(
        [
            f"{part_name(f, value)}: {count(batch.assigned)} of {counted(batch.n, 'new case')} assigned"
            for value, batch in batches.items()
            if batch.n
        ]
    )


@TABLES.add("parts", runs=["split"], tells=too_many_for_page_one)
def parts_table(f: Findings) -> Grid:
    rows = f.rows("split.summary")
    parts = [f.parts.get(row.label) for row in rows]
    chances = (
        quoted_score(part).chance if part and part.value("verdict.accuracy") is not None else None for part in parts
    )
    intervals = (
        UNDEFINED if row.accuracy is None else f.style.interval(row.accuracy_low, row.accuracy_high) for row in rows
    )
    columns = [
        stub(capitalized(f.label(_column(f))), rows, lambda value: f.value_label(_column(f), value)),
        field_of(N, rows, "n", count),
    ]
    notes = []
    if not _shared_groups(f):
        columns.append(numeric("Groups", (count(len(part.groups) if part else None) for part in parts)))
    if f.spec.select and len(_rules(f)) < len(f.parts):
        columns.append(words("Predictors kept", (part.columns(part.predictors) if part else None for part in parts)))
    if any(row.groups_p is not None for row in rows):
        tests = (part and part.rows("manova") for part in parts)
        columns.append(numeric(WILKS, (f.style.fraction(test[0].statistic if test else None) for test in tests)))
        columns.append(field_of(P, rows, "groups_p", f.style.probability))
        notes.append(f"{P} allows for unequal spreads, and is not adjusted for the number of parts.")
    if _validated(f):
        columns += [field_of("Correct", rows, "accuracy", percent), GridColumn("95% CI", list(intervals))]
        columns.append(numeric("Chance", map(percent, chances)))
        notes.insert(0, f"Accuracy was estimated {_source(f)}.")
    if len(f.parts) < len(rows):
        notes.append("A part that could not be fitted has only dashes.")
    return Grid(f"The analyses by {f.column(_column(f))}", columns, notes, result="split.summary")


@FIGURES.add("parts", runs=["split"], tells=on_request)
def parts_figure(f: Findings) -> Picture | None:
    every = _validated(f)
    if len(every) < 2:
        return None
    rows = every[:_MOST_DRAWN]
    labels = [plain(f.value_label(_column(f), row.label)) for row in rows]
    limits = np.array([[row.accuracy, row.accuracy_low, row.accuracy_high] for row in rows], dtype=float)
    caption = sentences(
        f"Accuracy for each {f.label(_column(f))} {plain(_source(f))}, with its 95% confidence interval.",
        top_note(len(rows), len(every), "parts that come first"),
    )
    alt = "Dot chart of the parts’ accuracies, with confidence intervals."
    return Picture(caption, alt, lambda: accuracy_intervals(labels, limits))


def _rules(f: Findings) -> dict[str, str]:
    """Each part's equation, as its own page 1 has it."""
    return {value: rule for value, part in f.parts.items() if (rule := equation_fact(part))}


def rules_on_page_one(f: Findings) -> bool:
    """They then take the place of the figure."""
    return len(f.rows("split.summary")) <= _PAGE_ONE_RULES and bool(_rules(f))


@TABLES.add("part_rules", runs=["split"], tells=rules_on_page_one)
def part_rules_table(f: Findings) -> Grid | None:
    rules = _rules(f)
    columns = [
        words(capitalized(f.label(_column(f))), (f.value_label(_column(f), value) for value in rules)),
        GridColumn("Rule", list(rules.values()), text=True),
    ]
    return Grid(f"The rule for each {f.column(_column(f))}", columns) if rules else None


@RULE_METHODS.add("split", runs=["split"])
def split_methods(f: Findings) -> str:
    first, rows = next(iter(f.parts.values())), f.rows("split.summary")
    values = f" ({listed(part_name(f, row.label) for row in rows)})" if len(rows) <= _PAGE_ONE_ROWS else ""
    names = first.candidates if all(part.candidates == first.candidates for part in f.parts.values()) else []
    names = [] if f.spec.components else names
    measured = f", on {some(len(names), 'predictor')}" + f" ({first.columns(names, 12)})" * (len(names) <= 12)
    failed = len(rows) - len(f.parts)
    return sentences(
        f"We divided the data by {f.column(_column(f))} into {some(len(rows), 'part')}{values}, and analysed each on "
        f"its own, with groups defined by {first.columns(first.group_columns, 9)}{measured * bool(names)}.",
        f"No rule could be fitted in {some(failed, 'part')}." * bool(failed),
        "No adjustment was made for the number of parts." * (len(rows) > 1),
    )
