"""Any result as a table, for a template that asks for it by its dotted name."""

from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, first_rows, numeric, whole_in, words
from ldaspec.report.text.numbers import count
from ldaspec.results.catalogue import is_p_value


def any_result(f: Findings, name: str) -> Grid:
    table = f.table(name)
    labels, cut = first_rows(table.rows, "rows", name)
    columns = [words("", map(f.label, labels))]
    for index, head in enumerate(table.columns[:100]):
        values = [row[index] for row in table.values[: len(labels)]]
        if any(isinstance(value, str | bool) for value in values):
            columns.append(words(f.label(head), values))
        elif is_p_value(name) or is_p_value(head) or head.startswith(("posterior", "typicality")):
            columns.append(numeric(head, map(f.style.probability, values)))
        else:
            whole = all(value is None or float(value).is_integer() for value in values)
            columns.append(numeric(f.label(head), map(count if whole else f.style.number, values)))
    cut = cut or (whole_in(name) if len(table.columns) > 100 else "")
    return Grid(f.results.tables[name].title, columns, cut=cut, result=name)
