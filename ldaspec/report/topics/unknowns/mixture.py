"""The groups' shares of a batch."""

from pathlib import PurePath

from ldaspec.citations import Work
from ldaspec.report.findings import Findings, Row
from ldaspec.report.tables.model import Grid, GridColumn, field_of, first_rows, stub
from ldaspec.report.text.markup import see, unbroken
from ldaspec.report.text.numbers import percent
from ldaspec.report.text.phrases import CI, sentences
from ldaspec.report.topics.registry import PASSAGES, RULE_METHODS, TABLES, cite
from ldaspec.wording import listed

_MILLAR = Work("Millar", "Millar, R. B.", 1987, "Maximum likelihood estimation of mixed stock fishery composition",
    "Canadian Journal of Fisheries and Aquatic Sciences, 44", "583–590")  # fmt: skip
_FIELLER = Work("Fieller", "Fieller, E. C.", 1954, "Some problems in interval estimation",
    "Journal of the Royal Statistical Society, Series B, 16", "175–185")  # fmt: skip
_NAMED_SHARES = 3


def _batch(f: Findings) -> str:
    return next(PurePath(one.source.file.written).name for one in f.spec.predictions if one.mixture and one.source)


def _largest_first(f: Findings) -> list[Row]:
    return sorted(f.rows("mixture"), key=lambda row: -row.estimate)


def mixture_outcome(f: Findings) -> str:
    """A sentence for page 1, or nothing."""
    if not (rows := _largest_first(f)):
        return ""

    def share(place: int, row: Row) -> str:
        limits = "" if row.low is None else unbroken(f.style.interval(row.low, row.high))
        interval = limits and f" ({CI * (not place)}{limits})"
        return f"{percent(row.estimate, 0)} {f.group(row.label)}{interval}"

    shares = [share(place, row) for place, row in enumerate(rows[:_NAMED_SHARES])]
    others = rows[_NAMED_SHARES:]
    rest = [share(1, others[0])] if len(others) == 1 else []
    rest += [f"{percent(sum(row.estimate for row in others), 0)} other groups"] * (len(others) > 1)
    return f"The batch {f.tense('is')} estimated to be {listed(shares + rest)}."


@PASSAGES.add("mixture", needs="mixture")
def mixture_passage(f: Findings) -> str:
    row = max(
        f.rows("mixture"), key=lambda row: abs(row.assigned - row.estimate) / max(row.assigned, row.estimate, 0.1)
    )
    assigned, estimate, name = percent(row.assigned, 0), percent(row.estimate, 0), f.group(row.label)
    lead = "Where groups overlap, counting assignments misstates their shares"
    if assigned == estimate:
        return f"{lead}, but here the counts {f.tense('agree')} with the estimates{see('mixture')}."
    example = f"{assigned} of the cases were classified as {name}, whose estimated share {f.tense('is')} {estimate}"
    return f"{lead}: {example}{see('mixture')}."


@TABLES.add("mixture", needs="mixture")
def mixture_table(f: Findings) -> Grid:
    rows, cut = first_rows(_largest_first(f), "groups", "mixture")
    columns = [stub("Group", rows), field_of("Estimate", rows, "estimate", percent)]
    if limited := rows[0].low is not None:
        columns.append(GridColumn("95% CI", [f.style.interval(row.low, row.high) for row in rows]))
    notes = [
        "The intervals allow for the sizes of both the batch and the training sample." * limited,
        "Every case that could be classified counts, whatever its status, and is taken to belong to one of the groups.",
    ]
    columns.append(field_of("Classified so", rows, "assigned", percent))
    return Grid(f"The groups’ shares of {_batch(f)}", columns, notes, cut)


@RULE_METHODS.add("mixture", needs="mixture")
def mixture_methods(f: Findings) -> str:
    held_out = any(one.kind == "cv" and f.scored(f.main, one) for one in f.evaluations)
    known = (
        "the held-out cases" if held_out else "cases simulated from normal groups with the training sample’s moments"
    )
    return sentences(
        f"The groups’ shares of the batch were estimated by maximum likelihood {cite(_MILLAR)}.",
        f"Their intervals compared the batch’s mean posteriors with those of {known}, allowing for the error of both "
        f"{cite(_FIELLER)}."
        if f.rows("mixture", "low")
        else "",
    )
