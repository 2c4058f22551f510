"""The cases that a spec spells out in `predict case(…)`, as a table."""

from collections.abc import Sequence

from ldaspec.data.cells.fields import Names
from ldaspec.data.cells.notation import POINT, MissingCodes
from ldaspec.data.dataset import Layout
from ldaspec.data.readers.held import ValueTable
from ldaspec.data.readers.table import DataTable, Origin
from ldaspec.data.schema.columns import Columns
from ldaspec.data.schema.needs import Needs
from ldaspec.errors import Diagnostic, LdaspecError
from ldaspec.language.spec import Spec
from ldaspec.language.statements.sources import Predict
from ldaspec.syntax.spelling import format_name
from ldaspec.wording import did_you_mean, quoted


def table_of_cases(spec: Spec, cases: Sequence[Predict], layout: Layout, needs: Needs) -> DataTable:
    origin = Origin("`predict`", cases[0].span, "case", MissingCodes(layout.missing_codes), POINT)
    columns = Columns(origin, (), needs.derives)
    wanted = [name for name in columns.behind([*needs.numeric, *needs.categorical]) if name not in columns.derives]
    others = [*columns.behind(column.source for column in layout.columns), *filter(None, [needs.id])]
    names = Names(dict.fromkeys([*wanted, *(name for name in others if not Names(wanted).find(name))]))
    mistakes, rows = [], []
    for case in cases:
        row: dict[str, float | str] = {}
        for word, value in case.case:
            name = names.find(word.text)
            if name in columns.derives:
                sources = [source for source in columns.behind([word.text]) if source not in columns.derives]
                mistakes.append(Diagnostic(f"`{name}` is derived", word.span, f"give {quoted(sources)} instead"))
            elif name in row:
                mistakes.append(Diagnostic(f"this case has `{name}` twice", word.span))
            elif name:
                row[name] = value
            elif spec.use:
                label = did_you_mean(word.text, names.exact)
                mistakes.append(Diagnostic(f"the rule has no predictor named `{word.text}`", word.span, label))
        if (lacking := [name for name in wanted if name not in row]) and spec.missing != "available":
            help = f"add `{format_name(lacking[0])} = …`, or write `missing available` to classify it on what it has"
            mistakes.append(Diagnostic(f"this case lacks {quoted(lacking, most=12)}", case.span, help=help))
        rows.append(row)
    if mistakes:
        raise LdaspecError(*mistakes)
    header = list(dict.fromkeys([*wanted, *(name for row in rows for name in row)]))
    return ValueTable(origin, header, [[row.get(name) for row in rows] for name in header])
