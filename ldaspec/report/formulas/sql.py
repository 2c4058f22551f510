"""A rule as one SQL query over a table named `cases`."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby

from ldaspec.report.formulas.terms import FirstOf, Formulas, Input, Intermediate, Operation, Score, Term, columns_in
from ldaspec.version import VERSION

_HEAD = f"""\
-- A rule from ldaspec {VERSION}. It adds the predicted group and the posteriors to each row of the table "cases".
-- They are NULL where a predictor is missing or can't be read. No case is judged undetermined or atypical here.
-- Each ROW_NUMBER() makes the database work out its step once, and not again wherever a later step names it.
"""
_DOUBLE = "CAST({0} AS DOUBLE PRECISION)"
_OPERATIONS = {
    **{sign: f"{{0}} {sign} {{1}}" for sign in ("<", "<=", ">", ">=")},
    **{sign: f"({{0}} {sign} {{1}})" for sign in "-*"},
    **{name: f"{name.upper()}({{0}})" for name in ("abs", "exp", "floor", "log10", "lower", "sqrt")},
    "==": "{0} = {1}",
    "!=": "{0} <> {1}",
    "same": "{0} = {1}",
    "/": "(1E0 * {0} / NULLIF({1}, 0))",
    "log": "LN({0})",
    "power": "POWER({0}, {1})",
    "is_null": "{0} IS NULL",
    "truth": "CASE WHEN {0} THEN 1 WHEN NOT {0} THEN 0 END",
    "starts": "SUBSTR({0}, 1, CAST({2} AS INTEGER)) = {1}",
    "from": "SUBSTR({0}, CAST({1} AS INTEGER))",
    "text": "TRIM(REPLACE(REPLACE(REPLACE(CAST({0} AS VARCHAR), '\u00a0', ' '), '  ', ' '), '  ', ' '))",
    # Some databases stop at the cast of a word such as NA, and SQLite would cast it to 0, and `12 mm` to 12.
    "number": "CASE WHEN SUBSTR(LTRIM(CAST({0} AS VARCHAR), ' +-.'), 1, 1) BETWEEN '0' AND '9' "
    f"THEN CASE WHEN {_DOUBLE} = {{0}} THEN {_DOUBLE} END END",
}
# SQLite allows 2,000 columns, and 1,000 operators inside one another.
_MOST_COLUMNS, _CHAIN = 1_500, 30


def to_sql(formulas: Formulas) -> str:
    """The results for each distinct set of inputs are joined back, so that no working column shows in the result."""
    inputs, names = formulas.inputs, _names(formulas)
    read = [f"cases.{_identifier(one.name)} AS {names[one]}" for one in inputs] or ["1 AS no_input"]
    queries, printer = [_query(read, "cases")], _Printer(names.__getitem__)
    layers = _layers(formulas.steps)
    last_use = {one: depth for depth, layer in enumerate(layers) for step in layer for one in columns_in(step.term)}
    last_use |= dict.fromkeys([*inputs, *formulas.results.values()], len(layers))
    present: list[Input | Intermediate] = list(inputs)
    for depth, layer in enumerate(layers):
        carried = ["*"]
        if len(present) + len(layer) + depth > _MOST_COLUMNS:
            present = [one for one in present if last_use[one] > depth]
            carried = [", ".join(names[one] for one in present)]
        made = [f"{printer.text(step.term)} AS {names[step]}" for step in layer]
        queries.append(_query([*carried, *made, f"ROW_NUMBER() OVER () AS row_{depth + 1}"], f"step_{depth}"))
        present += layer
    results = [f"scored.{names[step]} AS {_identifier(name)}" for name, step in formulas.results.items()]
    # Plain equality, where it will do, lets a database join by hashing.
    matches = [
        f"cases.{_identifier(one.name)} {'IS NOT DISTINCT FROM' if one.optional else '='} scored.{names[one]}"
        for one in inputs
    ]
    steps = ",\n".join(f"step_{depth} AS (\n{query}\n)" for depth, query in enumerate(queries))
    # Grouping last, in place of DISTINCT first, makes older versions of SQLite index the join.
    keys = [names[one] for one in inputs]
    source = f"step_{len(layers)}" + (f"\nGROUP BY {', '.join(keys)}" if keys else "")
    scored = _query([*keys, *(f"MAX({names[step]}) AS {names[step]}" for step in formulas.results.values())], source)
    join = "cases\nLEFT JOIN scored ON " + _chained("\n  AND ", matches or ["1 = 1"])
    return f"{_HEAD}WITH {steps},\nscored AS (\n{scored}\n)\n{_query(['cases.*', *results], join)}\n"


def _names(formulas: Formulas) -> dict[Input | Intermediate, str]:
    """A number makes each name unique and no keyword, and of a user's text it has only the plain letters."""
    columns: list[Input | Intermediate] = [*formulas.inputs, *formulas.steps]
    words = {one: re.sub(r"[^a-z0-9]+", "_", one.name.lower())[:30].strip("_") for one in columns}
    return {one: f"c{number}_{words[one]}".rstrip("_") for number, one in enumerate(columns, 1)}


def _layers(steps: Sequence[Intermediate]) -> list[list[Intermediate]]:
    """A step can name only those of earlier layers."""
    depths: dict[Input | Intermediate, int] = {}
    for step in steps:
        depths[step] = 1 + max((depths.get(one, 0) for one in columns_in(step.term)), default=0)
    return [list(layer) for _, layer in groupby(sorted(steps, key=depths.__getitem__), depths.__getitem__)]


def _query(columns: Sequence[str], source: str) -> str:
    return "SELECT\n  " + ",\n  ".join(columns) + f"\nFROM {source}"


def _chained(operator: str, operands: Sequence[str]) -> str:
    if len(operands) > _CHAIN:
        operands = [f"({operator.join(operands[at : at + _CHAIN])})" for at in range(0, len(operands), _CHAIN)]
    return operator.join(operands)


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class _Printer:
    """Prints a term as SQL."""

    def __init__(self, name_of: Callable[[Input | Intermediate], str]) -> None:
        self._name_of = name_of

    def text(self, term: Term) -> str:
        match term:
            case None:
                return "NULL"
            case str():
                return "'" + term.replace("'", "''") + "'"
            case Input() | Intermediate():
                return self._name_of(term)
            case Score(_, features, slopes, constant):
                products = (f"{self.text(w)} * {self.text(x)}" for w, x in zip(slopes.tolist(), features, strict=True))
                return _chained("\n    + ", [self.text(constant), *products])
            case FirstOf(branches, otherwise):
                cases = " ".join(f"WHEN {self.text(test)} THEN {self.text(value)}" for test, value in branches)
                return f"CASE {cases}{'' if otherwise is None else f' ELSE {self.text(otherwise)}'} END"
            case Operation(name, operands):
                return self._operation(name, [self.text(operand) for operand in operands])
        # With an exponent, a number is a float. Without one it may be a decimal or an integer, which can overflow.
        digits = repr(float(term)).removesuffix(".0").upper()
        digits += "" if "E" in digits or term in (0, 1) else "E0"
        return f"({digits})" if digits.startswith("-") else digits

    def _operation(self, name: str, operands: Sequence[str]) -> str:
        if name == "greatest":  # which SQLite spells otherwise
            tests = (
                " AND ".join(f"{one} >= {other}" for other in operands[at + 1 :]) for at, one in enumerate(operands)
            )
            cases = " ".join(f"WHEN {test} THEN {one}" for test, one in zip(tests, operands[:-1], strict=False))
            return f"CASE {cases} ELSE {operands[-1]} END"
        if name == "sum":
            return f"({' + '.join(operands)})"
        return " OR ".join(operands) if name == "any" else _OPERATIONS[name].format(*operands)
