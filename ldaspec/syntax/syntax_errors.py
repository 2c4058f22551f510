"""What to say when a statement doesn't parse. Each hint knows one habit from another language or a word processor."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace

from lark import Token

from ldaspec.errors import Diagnostic, SourceText, Span
from ldaspec.immutable import immutable
from ldaspec.syntax.hints import CONTINUATION, range_in_expression, rewritten, shown
from ldaspec.syntax.signatures import Signature, Signatures
from ldaspec.syntax.spelling import backticked, format_text
from ldaspec.syntax.tokens import CLOSERS, OPENERS, RESERVED, VALUE_ENDS, end_of, start_of, unclosed_brackets

_CLOSING = {"(": ")", "[": "]"}
_OTHER_QUOTES = re.compile(r"""[“”„«]([^“”„»"\n]*)[“”»"]?|[‘’']([^‘’'\n]*)[‘’']?""")
_RESPELLINGS = {
    "&&": "and",
    "&": "and",
    "||": "or",
    "|": "or",
    "!": "not",
    "%in%": "in",
    "**": "^",
    "<-": "=",
    "===": "==",
    "<>": "!=",
    "~=": "!=",
    "^=": "!=",
    "=>": ">=",
    "=<": "<=",
    "...": "..",
    "…": "..",
    ":": "..",
    "≥": ">=",
    "≤": "<=",
    "≠": "!=",
    "×": "*",
    "÷": "/",
    "−": "-",
    "–": "-",
    "—": "-",
    "//": "#",
    "，": ",",
    "AND": "and",
    "OR": "or",
    "NOT": "not",
    "IN": "in",
    "And": "and",
    "Or": "or",
    "Not": "not",
    "In": "in",
}


@immutable
class _Failure:
    """The parser stopped at `tokens[position]`, or ran out of tokens."""

    source: SourceText
    tokens: list[Token]
    position: int
    previous_line: list[Token]
    statements: Signatures

    def token(self, offset: int = 0) -> Token:
        """The token at this distance from the failure; past either end, an empty one."""
        index = self.position + offset
        return self.tokens[index] if 0 <= index < len(self.tokens) else Token("END", "", end_of(self.tokens[-1]))

    def span(self, first: Token, last: Token | None = None) -> Span:
        return Span(self.source, start_of(first), end_of(first if last is None else last))

    @property
    def keyword(self) -> str:
        return self.tokens[0].lower()

    @property
    def signature(self) -> Signature | None:
        return self.statements.get(self.keyword)

    @property
    def in_expression(self) -> bool:
        return bool(self.signature and self.signature.takes_expression)

    def respell(self, message: str, span: Span, spelling: str) -> Diagnostic:
        return Diagnostic(message, span, help=rewritten(span, spelling))


def explain(
    source: SourceText, tokens: list[Token], position: int, previous_line: list[Token], statements: Signatures
) -> Diagnostic:
    failure = _Failure(source, tokens, position, previous_line, statements)
    return next(filter(None, (hint(failure) for hint in _HINTS)), None) or _unexpected(failure)


def _invisible(failure: _Failure) -> Diagnostic | None:
    token = failure.token()
    if token.type != "STRAY" or token.isprintable():
        return None
    name = unicodedata.name(token, "a control character").lower()
    return Diagnostic(
        f"there is an invisible character here: U+{ord(token):04X}, {name}", failure.span(token), "remove it"
    )


def _unclosed_quote(failure: _Failure) -> Diagnostic | None:
    token = failure.token()
    if token.type != "UNCLOSED":
        return None
    if token.startswith("``"):
        return Diagnostic("there is no name between these backticks", failure.span(token))
    quote = '"""' if token.startswith('"""') else token[0]
    opening = Span(failure.source, start_of(token), start_of(token) + len(quote))
    if quote == "`":
        return Diagnostic("this name has no closing backtick", opening, "it starts here")
    several = '; for several lines, use `"""` at both ends' if quote == '"' else ""
    return Diagnostic("this text is never closed", opening, "it starts here", f"end it with `{quote}`{several}")


def _other_quotes(failure: _Failure) -> Diagnostic | None:
    token, before = failure.token(), failure.token(-1)
    apostrophe = before.type == "NAME" and failure.position > 1 and end_of(before) == start_of(token)
    quoted = _OTHER_QUOTES.match(failure.source.text, start_of(token))
    if not quoted or apostrophe:
        return None
    kind = "single" if token == "'" else "curly"
    message = f'text goes in straight double quotes ("), not {kind} quotes'
    return failure.respell(message, Span(failure.source, *quoted.span()), format_text(quoted[1] or quoted[2] or ""))


def _mark_after_keyword(failure: _Failure) -> Diagnostic | None:
    if failure.position != 1 or failure.token() not in (":", "=", ",") or failure.keyword not in failure.statements:
        return None
    gap = Span(failure.source, end_of(failure.tokens[0]), start_of(failure.token(1)))
    message = f"no `{failure.token()}` goes after a keyword"
    return Diagnostic(message, failure.span(failure.token()), help=rewritten(gap, " "))


def _loose_line(failure: _Failure) -> Diagnostic | None:
    """A line that was meant to go on from the one above."""
    first, above = failure.tokens[0], failure.previous_line
    if not above or failure.keyword in failure.statements or (first.column == 1 and above[-1].type != "COMMA"):
        return None
    return Diagnostic("this line isn't joined to the statement above", failure.span(first), help=CONTINUATION)


def _unquoted_text(failure: _Failure) -> Diagnostic | None:
    signature = failure.signature
    if not signature or not signature.positional or not signature.positional[0].kind.quoted:
        return None
    tokens = failure.tokens
    # The text runs up to the first `, option =`, or else to the end.
    ends = (i - 1 for i in range(2, len(tokens) - 1) if tokens[i] == "," and "=" in tokens[i + 2 : i + 3])
    last = next(ends, len(tokens) - 1)
    if failure.position > last + 1 or last < 1 or any(token.type.endswith("STRING") for token in tokens[: last + 1]):
        return None
    if any(token.type == "LPAR" for token in tokens[2:3]) and failure.keyword == "predict":
        return None
    span = failure.span(tokens[1], tokens[last])
    return failure.respell("text and file names go in double quotes", span, format_text(span.text))


def _foreign_operator(failure: _Failure) -> Diagnostic | None:
    token, before, text = failure.token(), failure.token(-1), failure.source.text
    for typed in sorted(_RESPELLINGS, key=len, reverse=True):
        for suspect in (before, token):
            start = start_of(suspect)
            # An operator may start in the token before the failure, if it reaches the one that failed.
            reaches = start + len(typed) > start_of(token) and text.startswith(typed, start)
            if not (suspect == typed if typed.isalpha() else reaches) or suspect.type == "END":
                continue
            if typed.isalpha() and suspect is before and typed.lower() != "not":
                continue
            span, spelling = Span(failure.source, start, start + len(typed)), _RESPELLINGS[typed]
            if typed == ":" and text[span.end : span.end + 1].isspace():
                spelling = "="
            message = f"`{typed}` is written `{spelling}`"
            if spelling.isalpha() or spelling == "=":
                spelling = " " * (not text[start - 1].isspace()) + spelling
                spelling += " " * (not text[span.end : span.end + 1].isspace())
            return failure.respell(message, span, spelling)
    return None


def _comparison(failure: _Failure) -> Diagnostic | None:
    token = failure.token()
    if failure.token(-1).type not in VALUE_ENDS or failure.position < 2:
        return None
    if token.type == "EQUALS" and failure.in_expression:
        equals = [other for other in failure.tokens if other.type == "EQUALS"]
        # The first `=` of `derive` is as it should be.
        wrong = equals[1:] if failure.keyword == "derive" else equals
        span = failure.span(wrong[0], wrong[-1]) if wrong else failure.span(token)
        doubled = re.sub(r"(?<![=!<>])=(?!=)", "==", span.text)
        return Diagnostic("a comparison is written `==`", failure.span(token), help=rewritten(span, doubled))
    if token.type == "DOTS" and failure.in_expression:
        return range_in_expression(failure.span(token))
    if token.type == "COMPARE":
        return Diagnostic(
            "comparisons can't be chained", failure.span(token), help="join two with `and`, as in `1 < x and x < 5`"
        )
    return None


def _number(failure: _Failure) -> Diagnostic | None:
    token, before = failure.token(), failure.token(-1)
    if before.type != "NUMBER" or failure.token(1).type in ("NUMBER", "NAME"):
        return None
    span = failure.span(before, token)
    if token == "%":
        rest = failure.span(before, failure.tokens[-1])
        shares = re.sub(r"([0-9]*\.?[0-9]+) ?%", lambda match: f"{float(match[1]) / 100:.12g}", rest.text)
        return Diagnostic("a percentage is written as a proportion", span, help=rewritten(rest, shares))
    return failure.respell("a number can't end in a point", span, before) if token == "." else None


def _semicolon(failure: _Failure) -> Diagnostic | None:
    if failure.token() != ";":
        return None
    span, after = failure.span(failure.token()), failure.token(1)
    if after.type == "END" or after.lower() in failure.statements:
        return Diagnostic("a statement ends with its line, not with `;`", span, "remove this")
    return failure.respell("arguments are separated by commas", span, ",")


def _brackets(failure: _Failure) -> Diagnostic | None:
    token = failure.token()
    opened = unclosed_brackets(failure.tokens[: failure.position])
    if not opened:
        unopened = token.type in CLOSERS
        return Diagnostic(f"this `{token}` closes nothing", failure.span(token), "remove it") if unopened else None
    opener, closer = opened[-1], _CLOSING[opened[-1]]
    if token.type == "END":
        help = f"add `{closer}` where it should end"
        return Diagnostic(f"this `{opener}` is never closed", failure.span(opener), "it opens here", help)
    if token.type in CLOSERS and token != closer:
        return failure.respell(f"`{opener}` is closed by `{closer}`, not `{token}`", failure.span(token), closer)
    if token.type == "COMMA" and opener == "(" and failure.token(-1).type in VALUE_ENDS:
        return Diagnostic("a list goes in square brackets", failure.span(opener), help="write it as `[a, b]`")
    return None


def _ends_early(failure: _Failure) -> Diagnostic | None:
    last = failure.tokens[-1]
    if failure.token().type != "END" or (last in RESERVED and failure.token(-2).type not in VALUE_ENDS):
        return None
    if last.type == "COMMA":
        help = "remove the comma, or indent the next line to go on there"
        return Diagnostic("nothing follows this comma", failure.span(last), help=help)
    help = "to go on in the next line, put the whole expression in brackets" if last != "=" else ""
    return Diagnostic(f"nothing follows `{last}`", failure.span(last), "a value is missing after this", help)


def _reserved_word(failure: _Failure) -> Diagnostic | None:
    offset = 0 if failure.token() in RESERVED else -1
    word = failure.token(offset)
    after_value = failure.token(offset - 1).type in VALUE_ENDS and failure.position + offset > 1
    if word not in RESERVED or after_value or failure.position == 0:
        return None
    help = f'as a column it goes in backticks, and as a label in quotes: `{word}` or "{word}"'
    return Diagnostic(f"`{word}` is a reserved word", failure.span(word), help=help)


def _run_together(failure: _Failure) -> Diagnostic | None:
    """Two values side by side: a comma is missing, or they are one name that needs quoting."""
    token, before = failure.token(), failure.token(-1)
    if failure.position < 2 or before.type not in VALUE_ENDS or token.type not in (*VALUE_ENDS, "STRAY"):
        return None
    gap = Span(failure.source, end_of(before), start_of(token))
    missing_comma = Diagnostic("a comma is missing", failure.span(token), "before this", rewritten(gap, ", "))
    bare = {before.type, token.type} <= {"NAME", "NUMBER", "STRAY"}
    signature = failure.signature
    starts_option = (
        token.type == "NAME"
        and failure.token(1) == "="
        and not (signature and signature.pairs and before.type == "NAME")
    )
    if not bare or starts_option:
        return None if token.type == "STRAY" else missing_comma
    words = failure.span(*_one_name(failure))
    as_column = backticked(shown(words))
    lists = signature and signature.positional and signature.positional[0].kind.many and not signature.usually_one
    if not lists or not gap.text or token.type == "STRAY":
        help = f'as one column it is written {as_column}, and as a label "{shown(words)}"'
        return Diagnostic("a name with spaces or symbols in it needs quoting", words, help=help)
    run = [other for other in failure.tokens if words.start <= start_of(other) < words.end]
    # SPSS writes a range with TO.
    if len(run) == 3 and run[1].lower() == "to":
        return failure.respell("a range is written with `..`", words, f"{run[0]}..{run[2]}")
    if len(run) > 2 and [word.lower() for word in run[:2]] == ["all", "except"]:
        rest = Span(failure.source, start_of(run[2]), end_of(failure.tokens[-1]))
        span = Span(failure.source, words.start, rest.end)
        return failure.respell("`except` is an option", span, f"all, except = [{rest.text}]")
    help = rewritten(words, ", ".join(run)) if all(other.type == "NAME" for other in run) else missing_comma.help
    if failure.keyword == "predictors":
        help += f"\nor, if it is one column: {as_column}"
    return replace(missing_comma, help=help)


def _one_name(failure: _Failure) -> tuple[Token, Token]:
    """The first and last tokens of the words around the failure, with a unit in brackets such as `(g)`."""
    last, depth = 0, 0
    while True:
        following = failure.token(last + 1)
        depth += (following.type in OPENERS) - (following.type in CLOSERS)
        if depth < 0 or following.type in ("END", "COMMA", "EQUALS", "COMPARE", "DOTS", "AND", "OR", "IN", "NOT"):
            return failure.token(-1), failure.token(last)
        last += 1


def _unexpected(failure: _Failure) -> Diagnostic:
    token = failure.token()
    span = failure.span(token)
    if failure.position == 0:
        help = "a statement starts with a keyword, such as `data` or `group`; a comment starts with `#`"
        return Diagnostic(f"a statement can't start with `{shown(span)}`", span, help=help)
    signature = failure.signature
    label = "" if failure.token(-1).type in VALUE_ENDS else "a value belongs here"
    return Diagnostic(f"unexpected `{shown(span)}`", span, label, signature.for_example if signature else "")


_HINTS: tuple[Callable[[_Failure], Diagnostic | None], ...] = (
    _invisible,
    _unclosed_quote,
    _other_quotes,
    _mark_after_keyword,
    _loose_line,
    _unquoted_text,
    _foreign_operator,
    _comparison,
    _number,
    _semicolon,
    _brackets,
    _ends_early,
    _reserved_word,
    _run_together,
)
