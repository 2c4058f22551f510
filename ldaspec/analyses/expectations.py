"""Checks a spec's `expect` statements against the results."""

from dataclasses import replace

import numpy as np

from ldaspec.analyses.result_set import Check, ResultSet
from ldaspec.data.cells.fields import Names
from ldaspec.data.schema.expression_types import ANY, LIST, NUMBER, TEXT, TRUTH, Types, type_mistakes
from ldaspec.data.schema.expressions import Value as Column
from ldaspec.data.schema.expressions import evaluate
from ldaspec.errors import Diagnostic, LdaspecError
from ldaspec.language.split import names_the_whole
from ldaspec.results.tables import Value
from ldaspec.syntax.kinds import spelling_of
from ldaspec.syntax.spelling import format_expression, format_label, format_text
from ldaspec.syntax.tree import Cell, Name, Node, names_in, operands_in
from ldaspec.wording import closest, quoted


def check_expectations(results: ResultSet) -> list[Check]:
    """A check that is false, or that can't be told, fails. One that makes no sense is a mistake in the spec."""
    scopes = [_Results(results, expression) for expression in results.spec.expectations]
    if mistakes := [mistake for scope in scopes for mistake in scope.mistakes]:
        raise LdaspecError(*mistakes)
    return [scope.check() for scope in scopes]


def check_parts(whole: ResultSet) -> list[Check]:
    """Each check in every part, unless it names only `split.summary`. It fails in a part that has no results."""
    checks = []
    for expression in whole.spec.expectations:
        if all(names_the_whole(expression)):
            checks += check_expectations(replace(whole, spec=replace(whole.spec, expectations=(expression,))))
            continue
        summary, text = {"split.summary": whole.tables["split.summary"]}, format_expression(expression)
        parts = {value: replace(part, tables=part.tables | summary) for value, part in whole.parts.items()}
        scopes = {value: _Results(part, expression) for value, part in parts.items()}
        if all(scope.mistakes for scope in scopes.values()):
            raise LdaspecError(*next(iter(scopes.values())).mistakes)
        for value in whole.tables["split.summary"].rows:
            why = "this part can't be fitted"
            if value in scopes:
                why = scopes[value].mistakes[0].message if scopes[value].mistakes else ""
            check = Check(text, False, {}, Diagnostic("", expression.span, why)) if why else scopes[value].check()
            diagnostic = check.diagnostic and replace(check.diagnostic, message=f"check failed in `{value}`: {text}")
            checks.append(replace(check, diagnostic=diagnostic, part=value))
    return checks


class _Results:
    """The results that one expression names, as a table of one row."""

    def __init__(self, results: ResultSet, expression: Node) -> None:
        self.results, self.expression = results, expression
        self.mistakes: list[Diagnostic] = []
        self.reasons: list[str] = []
        references = [node for node in operands_in(expression) if isinstance(node, Name | Cell)]
        self.named = {format_expression(node): self._look_up(node) for node in references}
        self.mistakes += type_mistakes(expression, self.types, "truth")

    def _look_up(self, node: Name | Cell) -> Value | None:
        name = names_in(node)[0].text
        if isinstance(node, Name) and name in self.results.values:
            return self.results.values[name]
        if isinstance(node, Name) or name not in self.results.tables:
            self.reasons.append(self._why_absent(name))
            return None
        table = self.results.tables[name]
        row = self._find(name, "row", node.labels[0], table.rows)
        column = self._find(name, "column", node.labels[1], table.columns)
        return None if row is None or column is None else table.cell(row, column)

    def _find(self, table: str, axis: str, label: Node, labels: list[str]) -> str | None:
        text = spelling_of(label) or ""
        match = Names(labels).find(text)
        candidates = self.results.values.get("data.candidates")
        if match is None and isinstance(candidates, list) and text in candidates:
            self.reasons.append(f"`{table}` has no {axis} for `{text}`, which is not in the final model")
        elif match is None:
            likely = closest(text, labels)
            self.mistakes.append(
                Diagnostic(
                    f"`{table}` has no {axis} `{text}`",
                    label.span,
                    f"did you mean `{format_label(likely)}`?" if likely else "",
                    f"its {axis}s are {quoted(labels, most=12)}" if labels else f"it has no {axis}s",
                )
            )
        return match

    def _why_absent(self, name: str) -> str:
        if reason := self.results.reason_for_absence(name):
            return f"`{name}` is unavailable. {reason}"
        return f"`{name}` is not among the results: nothing in this spec computes it"

    def types(self, node: Name | Cell) -> Types:
        value = self.named[format_expression(node)]
        if value is None:
            return ANY | LIST
        if isinstance(value, list | str):
            return LIST if isinstance(value, list) else TEXT
        return TRUTH if isinstance(value, bool) else NUMBER

    def value(self, node: Name | Cell, text: bool) -> Column:
        value = self.named[format_expression(node)]
        if value is None:
            return Column(np.array([""], object) if text else np.array([np.nan]))
        if isinstance(value, list | str):
            return Column(np.array(value if isinstance(value, list) else [value], object))
        return Column(np.array([value], float))

    def check(self) -> Check:
        text = format_expression(self.expression)
        outcome = evaluate(self.expression, self).data[0]
        check = Check(text, bool(outcome == 1), self.named)
        if check.passed:
            return check
        values = ", ".join(f"{name} = {_shown(check, value)}" for name, value in self.named.items())
        unknown = "" if outcome == 0 else "a check can't hold on a value that is undefined"
        help = "\n".join(dict.fromkeys(self.reasons)) or unknown
        return replace(check, diagnostic=Diagnostic(f"check failed: {text}", self.expression.span, values, help))


def _shown(check: Check, value: Value | None) -> str:
    if value is None:
        return "undefined"
    if isinstance(value, list):
        return f"[{', '.join(map(format_text, value[:20]))}{', …' if len(value) > 20 else ''}]"
    if isinstance(value, str):
        return format_text(value)
    return check.spelt(value) if isinstance(value, float) else str(value).lower()
