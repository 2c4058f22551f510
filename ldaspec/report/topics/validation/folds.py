"""The accuracy in each site or year that `cv by` left out."""

from ldaspec.report.findings import Findings, Row
from ldaspec.report.tables.model import Grid, field_of, first_rows, stub
from ldaspec.report.text.markup import N, capitalized, see
from ldaspec.report.text.numbers import count, percent
from ldaspec.report.topics.registry import PASSAGES, TABLES


def _folds(f: Findings, method: str, evaluation: str) -> tuple[str, list[Row]]:
    """The column that makes the folds, and a row for each."""
    column = next(scheme.column.text for scheme in f.spec.schemes if scheme.name == evaluation and scheme.column)
    return column, f.rows(f"{method}.{evaluation}.by_fold", having="accuracy")


@PASSAGES.add("by_fold", needs="{}.{}.by_fold")
def by_fold_passage(f: Findings, method: str, evaluation: str) -> str:
    column, rows = _folds(f, method, evaluation)
    worst, best = (end(rows, key=lambda row: row.accuracy) for end in (min, max))
    lead, shown = f"With each {f.column(column)} left out in turn, the accuracy", see("by_fold", method, evaluation)
    if percent(worst.accuracy) == percent(best.accuracy):
        return f"{lead} {f.tense('is')} {percent(best.accuracy)} for every one{shown}."
    ends = (f"{percent(row.accuracy)} for {f.level(column, row.label)}" for row in (worst, best))
    return f"{lead} {f.tense('runs')} from {' to '.join(ends)}{shown}."


@TABLES.add("by_fold", needs="{}.{}.by_fold")
def by_fold_table(f: Findings, method: str, evaluation: str) -> Grid:
    column, every = _folds(f, method, evaluation)
    rows, cut = first_rows(every, "folds", f"{method}.{evaluation}.by_fold")
    columns = [
        stub(capitalized(f.label(column)), rows, lambda value: f.value_label(column, value)),
        field_of(N, rows, "n", count),
        field_of("Correct", rows, "accuracy", percent),
    ]
    return Grid(f"Accuracy{f.which_method(method, ' of {}')} for each {f.column(column)} left out", columns, cut=cut)
