"""Matches one statement's arguments to its signature."""

import re
from dataclasses import replace
from itertools import chain, pairwise, takewhile
from typing import Any

from ldaspec.errors import Diagnostic, LdaspecError, Span
from ldaspec.syntax.hints import CONTINUATION, comma_in_number, rewritten, shown, single_equals
from ldaspec.syntax.mistakes import Mistakes
from ldaspec.syntax.signatures import Bound, Kind, Parameter, PathBase, Signature, Signatures, Unfit
from ldaspec.syntax.tree import Argument, Call, Items, Line, Name, Node
from ldaspec.wording import closest, did_you_mean, quoted

# What other programs, and British spelling, call the same things.
_OTHER_KEYWORDS = {
    "class": "group",
    "target": "group",
    "var": "predictors",
    "variables": "predictors",
    "features": "predictors",
    "filter": "where",
    "subset": "where",
    "freq": "weights",
    "compute": "derive",
    "mutate": "derive",
    "output": "report",
    "crossvalidate": "cv",
    "assert": "expect",
    "scale": "standardize",
    "model": "method",
}
_OTHER_WORDS = {"true": "yes", "false": "no", "on": "yes", "off": "no", "loocv": "loo", "uniform": "equal"}


def likely_keyword(word: str, statements: Signatures) -> str | None:
    return word if word in statements else _OTHER_KEYWORDS.get(word) or closest(word[:100], statements)


def fixed_word(node: Node) -> str | None:
    """A bare name in lower case, as keywords, options and their fixed values are compared."""
    return node.text.lower() if isinstance(node, Name) and not node.backticked else None


class Matcher:
    """Checks statements against their signatures. For `fmt`, `fixed` has where each caseless word starts."""

    def __init__(self, statements: Signatures, base: PathBase, mistakes: Mistakes) -> None:
        self.statements = statements
        self.base = base
        self.mistakes = mistakes
        self.fixed: set[int] = set()

    def statement(self, statement: Line) -> Bound | None:
        """The statement's values, or None if it has a mistake."""
        keyword = statement.keyword
        signature = self.statements.get(keyword.text.lower())
        if signature is None:
            self.mistakes.extend([_unknown_statement(keyword, self.statements)])
            return None
        self.fixed.add(keyword.span.start)
        before = len(self.mistakes.diagnostics)
        bound = self._match(signature, statement.arguments, statement.span)
        return bound if len(self.mistakes.diagnostics) == before else None

    def _match(
        self, signature: Signature, arguments: tuple[Argument, ...], span: Span, outer: Signature | None = None
    ) -> Bound:
        """For a form, `outer` is the statement that it stands in."""
        if unbracketed := _unbracketed_list(signature, arguments):
            self.mistakes.extend([unbracketed])
            return Bound(signature, signature.name, span=span)
        before = len(self.mistakes.diagnostics)
        values: dict[str, Any] = {}
        spans: dict[str, Span] = {}
        pairs = []
        for parameter, nodes in self._positional(signature, arguments):
            read = [self._value(parameter.kind, node, signature.name, signature) for node in nodes]
            values[parameter.name] = tuple(chain.from_iterable(read)) if parameter.kind.many else read[0]
            spans[parameter.name] = Span(span.source, nodes[0].span.start, nodes[-1].span.end)
        for argument in arguments:
            if argument.name is None:
                continue
            if signature.pairs:
                key = self._value(signature.pairs[0], argument.name, signature.name, signature)
                pairs.append((key, self._value(signature.pairs[1], argument.value, signature.name, signature)))
            elif option := self._option(signature, argument, outer):
                if option.name in values:
                    self.mistakes.add(f"`{option.name}` is given twice", argument.name.span, "remove one of them")
                values[option.name] = self._value(option.kind, argument.value, option.name, signature)
                spans[option.name] = argument.span
        if len(self.mistakes.diagnostics) == before:
            self._require(signature, values, span, bool(arguments), outer)
        elif cause := comma_in_number(arguments, whole=any(first.kind.whole for first in signature.positional)):
            self.mistakes.diagnostics[before:] = [cause]
        return Bound(signature, signature.name, values, tuple(pairs), span, spans)

    def _positional(self, signature: Signature, arguments: tuple[Argument, ...]) -> list[tuple[Parameter, list[Node]]]:
        nodes = [argument.value for argument in arguments if argument.name is None]
        if signature.positional and signature.positional[0].kind.many:
            return [(signature.positional[0], nodes)] if nodes else []
        if surplus := nodes[len(signature.positional) :]:
            self.mistakes.extend([_surplus(signature, surplus[0])])
        return [(parameter, [node]) for parameter, node in zip(signature.positional, nodes, strict=False)]

    def _option(self, signature: Signature, argument: Argument, outer: Signature | None) -> Parameter | None:
        assert argument.name is not None
        # A form's positional parameters may be named, as in `knn(k = 5)`.
        known = {one.name: one for one in (*(signature.positional if outer else ()), *signature.options)}
        word = fixed_word(argument.name) or ""
        if word in known:
            self.fixed.add(argument.name.span.start)
            return known[word]
        if any(parameter.kind.condition for parameter in signature.positional) and not (outer and outer.option(word)):
            self.mistakes.extend([single_equals(argument)])
            return None
        holders = [form.name for first in signature.positional for form in first.kind.forms if form.option(word)]
        guess = did_you_mean(word, known)
        if outer and outer.option(word):
            guess, help = "", f"it is an option of `{outer.name}`: write it after the closing bracket"
        elif holders:
            example = f"{holders[0]}({word} = {shown(argument.value.span)})"
            guess, help = "", f"it goes inside the brackets, as in `{example}`"
        elif guess:
            help = ""
        else:
            help = f"its options are {quoted(known)}" if known else signature.for_example
        span = argument.name.span
        self.mistakes.add(f"`{signature.name}` has no option `{shown(span)}`", span, guess, help)
        return None

    def _require(
        self, signature: Signature, values: dict[str, Any], span: Span, has_arguments: bool, outer: Signature | None
    ) -> None:
        lacking = [one.kind.description for one in signature.positional if one.required and one.name not in values]
        lacking += [f"`{one.name} = …`" for one in signature.options if one.required and one.name not in values]
        if lacking:
            another = "another value: " if values and signature.positional[1:] else ""
            self.mistakes.add(f"`{signature.name}` needs {another}{lacking[0]}", span, help=signature.for_example)
        elif not has_arguments and (signature.pairs or not outer):
            self.mistakes.add(f"`{signature.name}` needs something after it", span, help=signature.for_example)

    def _value(self, kind: Kind, node: Node, owner: str, signature: Signature) -> Any:
        """`owner` is what messages say takes the value: the option, or else the statement or form."""
        if not kind.many:
            return self._single(kind, node, owner, signature)
        if isinstance(node, Items) and not node.items:
            self.mistakes.add("this list is empty", node.span, help=f"list something, or leave `{owner}` out")
        if not isinstance(node, Items):
            return (self._single(kind, node, owner, signature),)
        # In a list of the user's own names, none is a fixed word: `order = [Appearance, Taste]` has two labels.
        listed = replace(kind, words=()) if kind.read else kind
        return tuple(self._single(listed, item, owner, signature) for item in node.items)

    def _single(self, kind: Kind, node: Node, owner: str, signature: Signature) -> Any:
        word = node.function if isinstance(node, Call) else fixed_word(node)
        if form := next((form for form in kind.forms if form.name == word), None):
            self.fixed.add(node.span.start)
            arguments = node.arguments if isinstance(node, Call) else ()
            return self._match(form, arguments, node.span, signature)
        if word in kind.words and isinstance(node, Name):
            self.fixed.add(node.span.start)
            return word
        try:
            if kind.read is None:
                raise Unfit
            return kind.read(node, self.base)
        except Unfit as unfit:
            self.mistakes.extend([_unfit(unfit, kind, node, owner, signature)])
        except LdaspecError as error:
            self.mistakes.extend(error.diagnostics)
        return None


def _unbracketed_list(signature: Signature, arguments: tuple[Argument, ...]) -> Diagnostic | None:
    """`except = a, b` would otherwise leave out `a` alone, and take `b` for one more predictor."""
    for index, (argument, following) in enumerate(pairwise(arguments)):
        option = signature.option(fixed_word(argument.name) or "") if argument.name else None
        if option and option.kind.many and not isinstance(argument.value, Items) and following.name is None:
            rest = list(takewhile(lambda other: other.name is None, arguments[index + 1 :]))
            span = Span(argument.span.source, argument.value.span.start, rest[-1].span.end)
            return Diagnostic("a list goes in square brackets", span, help=rewritten(span, f"[{span.text}]"))
    return None


def _unknown_statement(keyword: Name, statements: Signatures) -> Diagnostic:
    message, word = f"no statement named `{shown(keyword.span)}`", keyword.text.lower()
    guess = likely_keyword(word, statements)
    holders = [name for name, signature in statements.items() if word in _words_of(signature)]
    if keyword.span.column > 1 and not guess:
        return Diagnostic(message, keyword.span, help=CONTINUATION)
    if holders and word not in _OTHER_KEYWORDS:
        return Diagnostic(message, keyword.span, f"this belongs in `{holders[0]}`", statements[holders[0]].for_example)
    if guess:
        return Diagnostic(message, keyword.span, f"did you mean `{guess}`?")
    return Diagnostic(message, keyword.span, help=f"the statements are {quoted(sorted(statements))}")


def _words_of(signature: Signature) -> list[str]:
    choices = [choice for first in signature.positional for choice in first.kind.choices]
    return [*choices, *(option.name for option in signature.options)]


def _surplus(signature: Signature, node: Node) -> Diagnostic:
    help = signature.for_example if signature.example != signature.name else ""
    if signature.pairs and (arrow := node.span.text.find("<-")) > 0:
        span = Span(node.span.source, node.span.start + arrow, node.span.start + arrow + 2)
        return Diagnostic("`<-` is written `=`", span, help=rewritten(span, "="))
    if any(first.kind.condition for first in signature.positional):
        help = "join conditions with `and` or `or`"
    elif signature.repeats != "once" and signature.positional and not signature.options:
        help = f"write one `{signature.name}` statement for each"
    count = len(signature.positional)
    takes = ("only `name = value` arguments", "one value", "two values")[count]
    if not count and not signature.pairs:
        takes = "no arguments"
        if signature.options:
            takes = f"only the options {quoted(option.name for option in signature.options)}"
    return Diagnostic(f"`{signature.name}` takes {takes}", node.span, "one too many" if count else "", help)


def _unfit(unfit: Unfit, kind: Kind, node: Node, owner: str, signature: Signature) -> Diagnostic:
    typed = shown(node.span)
    message = unfit.message or f"`{owner}` takes {kind.description}, not `{typed}`"
    word = node.function if isinstance(node, Call) else re.sub(r"[\s\"-]", "", typed).lower()
    if word in kind.choices and not kind.quoted:
        return Diagnostic(message, node.span, help=rewritten(node.span, word))
    guess = "" if "." in word else did_you_mean(_OTHER_WORDS.get(word, word), kind.choices)
    help = unfit.help or (signature.for_example if owner == signature.name else "")
    return Diagnostic(message, node.span, guess, "" if guess else help)
