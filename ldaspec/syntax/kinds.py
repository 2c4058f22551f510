"""The kinds of value that statements take, each with the function that reads it from the syntax tree."""

import math
import operator
import os
import posixpath
import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ldaspec.syntax.hints import rewritten
from ldaspec.syntax.signatures import Kind, PathBase, Unfit
from ldaspec.syntax.spelling import backticked, format_label, format_name, format_number, format_text
from ldaspec.syntax.tokens import is_token
from ldaspec.syntax.tree import Binary, Call, Cell, Items, Name, Node, Number, Range, Text, Unary
from ldaspec.syntax.values import ColumnRange, File, Word
from ldaspec.wording import listed

_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": math.pow,
}
_MARKS = {"comma": ",", "point": ".", "dot": ".", "period": ".", "semicolon": ";", "space": " ", "pipe": "|"}


def choice(*words: str) -> Kind:
    return Kind(words=words)


def many(kind: Kind) -> Kind:
    return replace(kind, many=True)


def or_word(kind: Kind, *words: str) -> Kind:
    return replace(kind, words=words)


def constant(node: Node) -> float:
    """The value of a number, or of arithmetic on numbers such as `1/3`."""
    match node:
        case Number(value):
            return value
        case Unary("-" | "+" as sign, operand):
            return -constant(operand) if sign == "-" else constant(operand)
        case Binary(symbol, left, right) if symbol in _ARITHMETIC:
            try:
                value = _ARITHMETIC[symbol](constant(left), constant(right))
            except (ArithmeticError, ValueError):
                value = math.nan
            if not math.isfinite(value):
                raise Unfit(message="this arithmetic has no finite result")
            return value
        case Text(text) if is_token("NUMBER", text):
            raise Unfit(rewritten(node.span, text))
    raise Unfit


def number(noun: str, allowed: Callable[[float], bool]) -> Kind:
    def read(node: Node, base: PathBase) -> float:
        value = constant(node)
        if not allowed(value):
            percentage = value >= 2 and allowed(value / 100)
            raise Unfit(rewritten(node.span, f"{value / 100:.12g}") if percentage else "")
        return value

    return Kind(noun, read, format_number)


def whole(least: int, most: int) -> Kind:
    def read(node: Node, base: PathBase) -> int:
        value = constant(node)
        if not value.is_integer() or not least <= value <= most:
            raise Unfit
        return int(value)

    return Kind(f"a whole number from {least} to {most:,}", read, whole=True)


def _text(node: Node, base: PathBase) -> str:
    if not isinstance(node, Text):
        spelling = format_text(node.text if isinstance(node, Name) else node.span.text)
        raise Unfit("" if isinstance(node, Items) else rewritten(node.span, spelling))
    return node.value


def spelling_of(node: Node) -> str | None:
    """The text of a name, a number or a string, by which it matches a label or a column."""
    match node:
        case Name(text) | Number(_, text):
            return text
        case Unary("-" | "+" as sign, Number(_, text)):
            return sign + text
        case Text(value):
            return unicodedata.normalize("NFC", value)
    return None


def _word(node: Node, quote: Callable[[str], str]) -> Word:
    text = spelling_of(node)
    if isinstance(node, Call) and node.function == "c":
        raise Unfit(rewritten(node.span, f"[{node.span.text.partition('(')[2][:-1]}]"))
    if text is None:
        as_one = isinstance(node, Binary | Call | Cell | Unary) and not re.search(r'["`\n]', node.span.text)
        raise Unfit(rewritten(node.span, quote(node.span.text)) if as_one else "")
    return Word(text, span=node.span)


def _label(node: Node, base: PathBase) -> Word:
    return _word(node, format_text)


def _column(node: Node, base: PathBase) -> Word:
    column = _word(node, backticked)
    if not column.text.strip() or "\n" in column.text:
        raise Unfit
    return column


def _column_or_range(node: Node, base: PathBase) -> Word | ColumnRange:
    if isinstance(node, Range):
        return ColumnRange(_column(node.first, base), _column(node.last, base), span=node.span)
    if isinstance(node, Binary) and isinstance(node.left, Name) and node.left.text.lower() == "all":
        raise Unfit("to leave columns out, write: predictors all, except = [a, b]")
    if isinstance(node, Call) and node.function in ("log", "log10", "sqrt", "exp", "abs"):
        raise Unfit(f"write `derive new = {node.span.text}` on a line of its own, and `new` here")
    if isinstance(node, Binary) and node.operator == "-" and isinstance(node.left, Name) and " " in node.span.text:
        raise Unfit(f"for a range, {rewritten(node.span, f'{node.left.span.text}..{node.right.span.text}')}")
    return _column(node, base)


def _datum(node: Node, base: PathBase) -> float | str:
    if isinstance(node, Name | Text):
        return _label(node, base).text
    try:
        return constant(node)
    except Unfit as unfit:
        raise (unfit if unfit.message else Unfit(rewritten(node.span, format_text(node.span.text)))) from None


def _identifier(node: Node, base: PathBase) -> str:
    word = _label(node, base)
    if "." in word.text or not is_token("NAME", word.text):
        raise Unfit("it becomes part of the results' names, as `field` does in `field.cv.accuracy`")
    return word.text


def function_name(text: str) -> str | None:
    """`LD2` for any spelling of it, and None for anything that isn't a discriminant function."""
    match = re.fullmatch(r"LD([1-9][0-9]{0,3})", text, re.IGNORECASE)
    return f"LD{match[1]}" if match else None


def _function(node: Node, base: PathBase) -> Word:
    text = spelling_of(node) or ""
    if not (name := function_name(text)):
        raise Unfit(rewritten(node.span, f"LD{text}") if function_name(f"LD{text}") else "")
    return Word(name, span=node.span)


def _file(node: Node, base: PathBase) -> File:
    typed = _text(node, base)
    if re.match(r"[A-Za-z][A-Za-z0-9+]+://", typed):
        raise Unfit("download the file, and give its path", message="a spec never reaches the network")
    if not typed.strip() or any(unicodedata.category(character) in ("Cc", "Cs") for character in typed):
        raise Unfit
    # A spec that was written on Windows runs anywhere.
    portable = typed.replace("\\", "/")
    expanded = Path(os.path.expanduser(portable))
    rebased = base.prefix and not expanded.is_absolute()
    written = posixpath.normpath(posixpath.join(base.prefix, portable)) if rebased else typed
    return File(base.folder / expanded, written, span=node.span)


def file_ending(*suffixes: str) -> Kind:
    def read(node: Node, base: PathBase) -> File:
        file = _file(node, base)
        if file.path.suffix.lower() not in suffixes:
            stem = PurePosixPath(_text(node, base))
            raise Unfit(rewritten(node.span, format_text(str(stem.with_suffix(suffixes[0])))) if stem.name else "")
        return file

    return Kind(f"a file name in double quotes that ends in {listed(suffixes, 'or')}", read, _spell_file, quoted=True)


def _template(node: Node, base: PathBase) -> str | Path:
    if isinstance(node, Name):
        return node.text
    folder = _file(node, base)
    return template_named(_text(node, base), folder.path)


def template_named(typed: str, folder: Path) -> str | Path:
    """A template is a folder if it is spelt as a path or one of that name holds a template, and otherwise a name."""
    return folder if re.search(r"[/\\]", typed) or holds_template(folder) else typed


def holds_template(folder: Path) -> bool:
    parts = ("template.toml", "report.html", "section.html", "style.css", "macros.html", "sections")
    return any(os.path.exists(folder / part) for part in parts)


def text_that(noun: str, allowed: Callable[[str], object]) -> Kind:
    def read(node: Node, base: PathBase) -> str:
        if isinstance(node, Name) and (mark := _MARKS.get(node.text.lower())) and allowed(mark):
            raise Unfit(rewritten(node.span, format_text(mark)))
        if not allowed(text := _text(node, base)):
            raise Unfit
        return text

    return Kind(noun, read, format_text)


def is_encoding(name: str) -> bool:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        return False
    return True


def _sheet(node: Node, base: PathBase) -> str | int:
    if isinstance(node, Number) and node.value.is_integer() and node.value >= 1:
        return int(node.value)
    return node.text if isinstance(node, Name) else _text(node, base)


def _hash(node: Node, base: PathBase) -> Word:
    if not re.fullmatch(r"[0-9a-fA-F]{64}", text := _text(node, base)):
        raise Unfit("every report gives its data's hash in the appendix")
    return Word(text.lower(), span=node.span)


def _cutoff_level(node: Node, base: PathBase) -> float:
    value = constant(node)
    if 0 < value < 0.5:
        raise Unfit(f"it is the share of rows below the cutoff; {rewritten(node.span, f'{1 - value:.12g}')}")
    if not 0.5 <= value < 1:
        raise Unfit(rewritten(node.span, f"{value / 100:.12g}") if 50 <= value < 100 else "")
    return value


def _p_value(node: Node, base: PathBase) -> float:
    if not 0 < (value := constant(node)) < 1:
        raise Unfit(f"for an F value, {rewritten(node.span, f'f({node.span.text})')}" if value >= 1 else "")
    return value


def _distance_cutoff(node: Node, base: PathBase) -> float:
    if (value := constant(node)) < 1:
        as_probability = rewritten(node.span, f"exact({node.span.text})")
        raise Unfit(f"for a probability, {as_probability}" if value >= 0.5 else "")
    return value


def _spell_file(file: File) -> str:
    return format_text(file.written)


def _spell_column(column: Word | ColumnRange) -> str:
    if isinstance(column, ColumnRange):
        return f"{_spell_column(column.first)}..{_spell_column(column.last)}"
    return format_name(column.text)


def _spell_datum(value: str | float) -> str:
    return format_text(value) if isinstance(value, str) else format_number(value)


TEXT = Kind("text in double quotes", _text, format_text, quoted=True)
FILE = Kind("a file name in double quotes", _file, _spell_file, quoted=True)
COLUMN = Kind("a column", _column, _spell_column, names="columns")
COLUMNS = Kind("columns", _column_or_range, _spell_column, many=True, names="columns")
LABEL = Kind("a group's label", _label, lambda label: format_label(label.text), names="labels")
LABELS = replace(LABEL, noun="a list of labels", many=True)
DATUM = Kind("a number or text", _datum, _spell_datum)
IDENTIFIER = Kind("a name of letters, digits and `_`", _identifier)
FUNCTION = Kind("a function such as `LD1`", _function, _spell_column)
TEMPLATE = Kind("a template's name, or its folder in double quotes", _template)
SHEET = Kind("a sheet's name, or its position from 1", _sheet, _spell_datum)
HASH = Kind("64 hexadecimal digits in double quotes", _hash, lambda word: format_text(word.text))
ENCODING = text_that('an encoding such as "utf-8" or "cp1252"', is_encoding)
DECIMAL_MARK = text_that('"." or ","', lambda text: text in (".", ","))
CUTOFF_LEVEL = Kind("a probability from 0.5 to below 1", _cutoff_level, format_number)
DISTANCE_CUTOFF = Kind("a cutoff on D² of 1 or more", _distance_cutoff, format_number)
P_VALUE = Kind("a p-value", _p_value, format_number)
SHARE = number("a number from 0 to 1", lambda value: 0 <= value <= 1)
PROBABILITY = number("a number between 0 and 1", lambda value: 0 < value < 1)
NON_NEGATIVE = number("a number of 0 or more", lambda value: value >= 0)
