"""Tables with a row for each case, and those that sum up a batch of new ones."""

from dataclasses import dataclass

from ldaspec.limits import LISTED_CASES, LISTED_MISTAKES
from ldaspec.report.findings import Findings, source_of
from ldaspec.report.tables.model import Column, Grid, field_of, first_rows, numeric, words
from ldaspec.report.text.markup import N, code
from ldaspec.report.text.numbers import count, to_place


@dataclass(frozen=True)
class Case:
    label: str
    predicted: str | None
    status: str
    posterior: float | None
    runner_up: str | None
    runner_up_posterior: float | None
    typicality: float | None


def cases_of(f: Findings, result: str) -> list[Case]:
    table = f.table(result)
    cases = []
    for label, values in zip(table.rows, table.values, strict=True) if table else ():
        cells = dict(zip(table.columns, values, strict=True))
        predicted = cells["predicted"] or None
        others = [group for group in f.groups if group != predicted and cells.get(f"posterior_{group}") is not None]
        # Posteriors that underflow to 0 can still be ranked by distance.
        second = max(
            others, key=lambda group: (cells[f"posterior_{group}"], -(cells.get(f"d2_{group}") or 0)), default=None
        )
        posteriors = cells.get(f"posterior_{predicted}"), cells.get(f"posterior_{second}")
        cases.append(
            Case(label, predicted, cells["status"], posteriors[0], second, posteriors[1], cells.get("typicality"))
        )
    return cases


def new_cases_by_method(f: Findings) -> dict[str, list[Case]]:
    return {method: cases for method in f.methods if (cases := cases_of(f, f"{method}.predictions"))}


def predictions(f: Findings, method: str) -> Grid | None:
    return _cases(f, method, "predictions", "New cases", "Case")


def unlabelled(f: Findings, method: str) -> Grid | None:
    kind = "Unlabelled and incomplete rows" if f.spec.missing == "available" else "Unlabelled rows"
    return _cases(f, method, "unlabelled", f"{kind}, classified but not used in the fit", f.id_heading)


def _cases(f: Findings, method: str, name: str, caption: str, head: str) -> Grid | None:
    every = cases_of(f, f"{method}.{name}")
    if not every:
        return None
    most = 200 if f.spec.use else 50
    rows, cut = every, ""
    if len(every) > most:
        rows = sorted(every, key=lambda case: case.status == "assigned")[: most // 2]
        total = f.value(f"{method}.new.n") if name == "predictions" else len(every)
        listing = code('predict …, to = "file.csv"' if name == "predictions" else "export")
        first = ", those not assigned first" if rows[0].status != "assigned" else ""
        among = (
            f"the first {len(every):,}" if len(every) >= LISTED_CASES and total != len(every) else f"the {len(every):,}"
        )
        cut = f"{len(rows)} of {among} cases are shown{first}; {listing} writes them all."
    columns = [
        words(head, (case.label for case in rows)),
        words("Predicted group", (case.predicted for case in rows)),
        field_of("Posterior", rows, "posterior", f.style.probability),
        words("Runner-up", (case.runner_up for case in rows)),
        field_of("Posterior", rows, "runner_up_posterior", f.style.probability),
    ]
    note = ""
    if any(case.typicality is not None for case in rows):
        columns.append(field_of("Typicality", rows, "typicality", f.style.probability))
        note = (
            "A posterior assumes that the case belongs to one of the groups. Typicality does not: it is the chance "
            "that a true member lies at least as far from the group’s mean, for the group that the case fits best."
        )
    doubtful = frozenset(row for row, case in enumerate(rows) if case.status != "assigned")
    columns.append(Column("Status", [case.status for case in rows], text=True, strong=doubtful))
    return Grid(caption + f.method_in_brackets(method), columns, [note, cut])


def other_predictions(f: Findings) -> Grid | None:
    """Each method's answer for the new cases, where there are several methods."""
    answers = new_cases_by_method(f)
    if len(answers) < 2:
        return None
    shown, cut = first_rows(next(iter(answers.values())), "cases", "", 25)
    columns = [words("Case", (case.label for case in shown))]
    for method, cases in answers.items():
        rows, over = cases[: len(shown)], f.method_heading(method)
        columns.append(words("Group", (case.predicted for case in rows), over))
        columns.append(field_of("Posterior", rows, "posterior", f.style.probability, over))
    return Grid("New cases under each method", columns, [cut])


def batch(f: Findings, most: int = 50) -> Grid | None:
    every = f.rows(f"{f.main}.new.by_group")
    if sum(row.n for row in every) < (1 if f.spec.use else 10):
        return None
    rows = every if len(every) <= most else sorted(every, key=lambda row: -row.n)[:most]
    heads = {"assigned": "Assigned", "undetermined": "Undetermined", "atypical": "Atypical", "n": "All"}
    columns = [
        numeric(head, map(count, [*(getattr(row, name) for row in rows), sum(getattr(row, name) for row in every)]))
        for name, head in heads.items()
    ]
    incomplete = f.value(f"{f.main}.new.incomplete")
    return Grid(
        "New cases by predicted group and status",
        [words("Predicted group", [*(row.label for row in rows), "Total"]), *columns],
        [
            f"The {most} largest of {len(every)} groups are shown; the total is of all." if rows is not every else "",
            f"Another {count(incomplete)} lacked measurements and could not be classified." if incomplete else "",
        ],
        total=True,
    )


def drift(f: Findings) -> Grid | None:
    every = sorted(f.rows("drift.predictors"), key=lambda row: -abs(row.within_shift or 0))
    rows, cut = first_rows(every, "predictors", "drift.predictors", 25)
    if not rows:
        return None
    places = [f.style.place([row.training_mean, row.mean]) - 1 for row in rows]
    return Grid(
        "Drift of the new cases from the training data, largest first",
        [
            words("Predictor", (f.label(row.label) for row in rows)),
            field_of(N, rows, "n", count),
            numeric("Training", map(to_place, (row.training_mean for row in rows), places), "Mean"),
            numeric("New", map(to_place, (row.mean for row in rows), places), "Mean"),
            field_of("Overall", rows, "shift", f.style.score, "Shift, in SDs"),
            field_of("Within groups", rows, "within_shift", f.style.score, "Shift, in SDs"),
            field_of("SD ratio", rows, "sd_ratio", f.style.score),
        ],
        [
            "The overall shift also moves when the mix of groups changes. The shift within groups, and the ratio of "
            "new to training SD, take each case from the training mean of its predicted group.",
            cut,
        ],
    )


def misclassified(f: Findings) -> Grid | None:
    if not f.headline:
        return None
    key = f"{f.main}.{f.headline.name}"
    every = f.rows(f"{key}.misclassified")
    if not every:
        return None
    rows = every if len(every) <= 25 else sorted(every, key=lambda row: -(row.posterior or 0))[:15]
    among = f"the first {len(every)}" if len(every) >= LISTED_MISTAKES else f"all {len(every)}"
    cut = f"The {len(rows)} most confident of {among} mistakes are shown. Add {code('export')} to list them all."
    repeated = f.is_repeated(f.headline.name)
    by = f.by_method(f.main)
    return Grid(
        f"Rows misclassified{by} {source_of(f.headline)}{', in the first repeat' if repeated else ''}",
        [
            words(f.id_heading, (row.label for row in rows)),
            words("Actual group", (row.group for row in rows)),
            words("Predicted group", (row.predicted for row in rows)),
            field_of("Posterior", rows, "posterior", f.style.probability),
        ],
        ["The posterior is that of the predicted group.", "" if rows is every else cut],
    )


def left_out(f: Findings) -> Grid | None:
    every = f.rows("data.left_out")
    if not every:
        return None
    rows = every[:25]
    total = max((f.value("data.rows_incomplete") or 0) + (f.value("data.rows_unlabelled") or 0), len(every))
    return Grid(
        "Rows left out of the fit",
        [words(f.id_heading, (row.label for row in rows)), words("Reason", (row.reason for row in rows))],
        [f"The first {len(rows)} of {count(total)} are shown." if total > len(rows) else ""],
    )
