"""What the data's values mean: `blank`, `nondetects` and `allow`."""

from ldaspec.immutable import immutable
from ldaspec.language.statements.statement import statement_of, statement_with
from ldaspec.syntax import kinds
from ldaspec.syntax.settings import Setting, argument, option
from ldaspec.syntax.values import ColumnList

Codes = tuple[str | float, ...]


@immutable
class Blank(Setting):
    """Codes that mean a missing value in some columns."""

    codes: Codes = argument(kinds.many(kinds.DATUM))
    columns: ColumnList = option(kinds.COLUMNS, "The columns in which the codes mean that there is no value.")


BLANK = statement_of(
    Blank,
    "blank",
    "Makes codes missing in some columns only, in new data as well.",
    "blank 0, columns = [insulin, pressure]",
    repeats="additive",
    beside_use=True,
)


@immutable
class Nondetects(Setting):
    """What takes the place of a value below a detection limit: a `fraction` of that limit."""

    fraction: float = argument(kinds.number("a number above 0 and up to 1", lambda value: 0 < value <= 1))
    codes: Codes = option(
        kinds.many(kinds.DATUM),
        "Cells that give no limit. Theirs is taken to be the column's smallest detected value in `data`.",
        (),
    )
    columns: ColumnList = option(kinds.COLUMNS, "Where the `codes` hold. Without it: in every numeric predictor.", ())


NONDETECTS = statement_of(
    Nondetects,
    "nondetects",
    "Reads a cell such as `<0.5` as this fraction of its limit, in new data as well.",
    'nondetects 0.65, codes = ["nd", 0]',
    beside_use=True,
)
ALLOW = statement_with(
    kinds.many(kinds.choice("missing_code", "repeated_rows", "fitted_rows", "derived_from_group")),
    "allow",
    "Says that data which would stop the run is meant as it is. The report then has the notice of that name.",
    "allow repeated_rows",
    repeats="additive",
    read=lambda bound: list(bound["value"]),
    combine=lambda codes, _: list(dict.fromkeys(codes)),
    beside_use=True,
)
