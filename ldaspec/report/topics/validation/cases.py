"""The rows of the data one by one, with their scores and posterior probabilities."""

import numpy as np

from ldaspec.report.charts.sample import SampleView
from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, numeric, words
from ldaspec.report.text.numbers import count
from ldaspec.report.topics.registry import TABLES, on_request

_MOST_VALUES, _MOST_FUNCTIONS, _MOST_POSTERIORS = 2, 2, 6


@TABLES.add("cases", runs=["fit"], tells=on_request)
def cases_table(f: Findings, most: int = 0) -> Grid | None:
    """At `most` so many rows, unless all are asked for."""
    sample, classified = f.results.exhibits.sample, f.results.exhibits.classified
    if not sample or not classified:
        return None
    known = len(classified.positions)
    listed = known if most <= 0 or f.choice.asks_for("cases") else min(most, known)
    shown = np.arange(listed) * known // listed
    rows, predicted, posterior = classified.positions[shown], classified.predicted[shown], classified.posterior[shown]
    wrong = np.flatnonzero(predicted != sample.group[rows]).tolist()
    columns = [
        words(f.id_heading, (sample.ids[row] for row in rows)),
        words("Actual group", (f.groups[group] for group in sample.group[rows])),
        words("Predicted group", (f.groups[group] for group in predicted), strong=wrong),
    ]
    view = SampleView(f)
    for name in view.predictors if len(view.predictors) <= _MOST_VALUES else ():
        column, values = view.column(name), sample.columns[name][rows].tolist()
        columns.append(numeric(column.label, map(count, values) if column.whole else f.style.column(values)))
    for name, scores in zip(view.functions[:_MOST_FUNCTIONS], sample.scores[rows].T.tolist(), strict=False):
        columns.append(numeric(f.label(name), map(f.style.score, scores)))
    if len(f.groups) <= _MOST_POSTERIORS:
        for group, values in zip(f.groups, posterior.T.tolist(), strict=True):
            columns.append(numeric(group, map(f.style.probability, values), "Posterior probability"))
    else:
        columns.append(numeric("Posterior", map(f.style.probability, posterior[np.arange(listed), predicted].tolist())))
    note = "The rule was fitted to these rows, so it does better on them than it would on new ones."
    cut = f"{listed:,} of the {sample.total:,} rows are shown, from all parts of the data." * (listed < sample.total)
    caption = f"Cases with their scores and posterior probabilities{f.which_method(f.main, ' ({})')}"
    return Grid(caption, columns, [note, "Mistakes are in bold." * bool(wrong)], cut)
