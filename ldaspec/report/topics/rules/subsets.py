"""The best subset of each size, and what each size achieves on held-out cases."""

from ldaspec.citations import Work
from ldaspec.report.findings import Findings, Row
from ldaspec.report.tables.model import WILKS, Grid, field_of, numeric, stub, words
from ldaspec.report.text.markup import see
from ldaspec.report.text.numbers import fixed, percent
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.registry import PASSAGES, RULE_METHODS, TABLES, cite
from ldaspec.report.topics.rules.selection import retained
from ldaspec.wording import listed, some, spelled

_SCHWARZ = Work(
    "Schwarz", "Schwarz, G.", 1978, "Estimating the dimension of a model", "Annals of Statistics, 6", "461–464"
)
# Sizes whose BIC is within this of the least are about as well supported.
_CLOSE_BIC = 2


def _kept(rows: list[Row]) -> Row:
    return min(rows, key=lambda row: row.bic)


@RULE_METHODS.add("subsets", needs="selection.subsets")
def subsets_methods(f: Findings) -> str:
    rows = f.rows("selection.subsets")
    kept, forced = int(_kept(rows).label), " that held the required ones" * bool(f.spec.select and f.spec.select.keep)
    return (
        f"Among all subsets of up to {some(int(rows[-1].label), 'predictor')}{forced}, the one with the least Wilks’ "
        f"lambda was found for each size, and the size was chosen by the Bayesian information criterion "
        f"{cite(_SCHWARZ)}{retained(f, kept)}."
    )


@PASSAGES.add("subsets", needs="selection.subsets")
def subsets_passage(f: Findings) -> str:
    rows = f.rows("selection.subsets")
    kept, scored = _kept(rows), f.rows("selection.subsets", having="accuracy")
    close = [spelled(int(row.label)) for row in rows if row is not kept and row.bic - kept.bic < _CLOSE_BIC]
    rates = ""
    if len(scored) > 1 and (evaluation := f.evaluation(f.spec.schemes[0].name)):
        first, last = (f"{percent(row.accuracy)} with {spelled(int(row.label))}" for row in (scored[0], scored[-1]))
        rates = (
            f"With the number of predictors fixed in advance, the accuracy {evaluation.source} "
            f"{f.tense('is')} {first} and {last}."
        )
    at_limit = kept is rows[-1] and len(f.predictors) < len(f.candidates) and len(rows) > 1
    return sentences(
        f"The BIC {f.tense('is')} least with {some(int(kept.label), 'predictor')}{see('subsets')}.",
        f"It {f.tense('is')} nearly as low with {listed(close, 'or')}." if close else "",
        "No larger subset was tried, and one might do better." if at_limit else "",
        rates,
    )


@TABLES.add("subsets", needs="selection.subsets")
def subsets_table(f: Findings) -> Grid:
    rows, members = f.rows("selection.subsets"), f.results.exhibits.subsets
    kept = [rows.index(_kept(rows))]
    columns = [
        stub("Size", rows),
        words("Predictors", (", ".join(map(f.label, names)) for names in members), strong=kept),
        field_of(WILKS, rows, "wilks", f.style.fraction),
        numeric("BIC", (fixed(row.bic, 1) for row in rows), strong=kept),
    ]
    notes = ["The subset in bold has the least BIC, and was kept."]
    if f.rows("selection.subsets", having="accuracy") and (evaluation := f.evaluation(f.spec.schemes[0].name)):
        columns.append(field_of("Correct", rows, "accuracy", percent))
        notes.append(
            f"Correct is {evaluation.source}, with the search for that size repeated without the held-out cases. "
            "The highest of these rates tends to flatter its size."
        )
    return Grid("The best subset of predictors of each size", columns, notes)
