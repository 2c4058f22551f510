import copy
import pickle
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ldaspec import limits
from ldaspec.errors import LdaspecError, SourceText, Span
from ldaspec.language.load import spec_from_text
from ldaspec.language.spec import STATEMENTS
from ldaspec.syntax.kinds import constant, spelling_of
from ldaspec.syntax.parse import parse_expression
from ldaspec.syntax.spelling import format_expression, format_label, format_name, format_text
from ldaspec.syntax.tree import COMPARISONS, Argument, Binary, Call, Items, Name, Number, Text, Unary, names_in
from ldaspec.syntax.values import ColumnRange, Word

AT = {"span": Span(SourceText("", ""), 0, 0)}
ONE_LINE = st.text(st.characters(exclude_characters="\r\n", exclude_categories=["Cs"]), min_size=1, max_size=8)
NAMES = (ONE_LINE | st.sampled_from(["a", "in", "all", "x.1", "1"])).map(
    lambda text: unicodedata.normalize("NFC", text)
)
OPERATORS = st.sampled_from(["+", "-", "*", "/", "^", "and", "or", *COMPARISONS])
EXPRESSIONS = st.recursive(
    NAMES.map(lambda text: Name(text, **AT)) | st.integers(0, 9).map(lambda n: Number(n, str(n), **AT)),
    lambda inner: (
        st.builds(lambda *parts: Binary(*parts, **AT), OPERATORS, inner, inner)
        | st.builds(lambda *parts: Unary(*parts, **AT), st.sampled_from(["-", "+", "not"]), inner)
        | inner.map(lambda value: Call("log", (Argument(None, value, **AT),), **AT))
        | st.lists(inner, max_size=2).map(lambda items: Items(tuple(items), **AT))
    ),
    max_leaves=10,
)


def columns(text):
    return spec_from_text(f"predictors {text}").predictors.columns


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 + 2 * 3", 7),
        ("8 - 3 - 2", 3),
        ("8 / 4 / 2", 1),
        ("-2 ^ 2", -4),
        ("2 ^ 3 ^ 2", 512),
        ("2 ^ -1", 0.5),
        (".5e1", 5),
    ],
)
def test_arithmetic_has_the_usual_precedence(text, value):
    assert constant(parse_expression(text)) == value


def test_logic_binds_more_loosely_than_comparison():
    assert parse_expression("not a == 1 or b not in [1] and c") == parse_expression(
        "(not (a == 1)) or ((b not in [1]) and c)"
    )


def test_dots_make_a_range_unless_a_letter_or_digit_follows():
    assert columns("a..d, 1..3, Sepal.Length..x.2, 400.5..401") == tuple(
        ColumnRange(Word(first), Word(last))
        for first, last in [("a", "d"), ("1", "3"), ("Sepal.Length", "x.2"), ("400.5", "401")]
    )


@pytest.mark.parametrize(
    "name", ["order", "android", "notes", "index", "In", "not.x", "größe", "लंबाई", "น้ำหนัก", "m²", *STATEMENTS]
)
def test_any_word_but_four_can_name_a_column(name):
    assert columns(name) == (Word(name),)
    assert format_name(name) == name


def test_a_reserved_word_is_never_split_from_a_name():
    with pytest.raises(LdaspecError):
        spec_from_text("where a order")


def test_a_spec_as_windows_and_word_processors_save_it():
    typed = "\ufeffGROUP\u00a0E\u0301poque # note\r\n\r\nPredictors a,\r\n\t# why\r\n\tb\rCV\tLOO"
    spec = spec_from_text(typed)
    assert spec.group.column == Word("\u00c9poque")
    assert spec.predictors.columns == (Word("a"), Word("b"))
    assert (spec.places["cv"].line, spec.places["cv"].column) == (6, 1)


def test_an_open_bracket_goes_on_without_an_indent():
    assert columns("[\na, # first\n\nb,\n]") == (Word("a"), Word("b"))


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        (r'"C:\new\"', "C:\\new\\"),
        ('"a ""b"" # c"', 'a "b" # c'),
        ('""', ""),
        ('"""He said "no"."""', 'He said "no".'),
        ('"""\n    One\n\n      two\n    """', "One\n\n  two"),
    ],
)
def test_text(typed, value):
    assert parse_expression(typed) == parse_expression(format_text(value)) == Text(value, **AT)


def test_names_are_found_in_order_with_their_places():
    found = names_in(parse_expression("near(t[row, column], `a b`, 1) or log(x) > x"))
    assert [(name.text, name.span.start) for name in found] == [("t", 5), ("a b", 21), ("x", 38), ("x", 43)]


@settings(max_examples=200)
@given(EXPRESSIONS)
def test_a_formatted_expression_parses_back_to_itself(node):
    assert parse_expression(format_expression(node)) == node


@given(NAMES.filter(lambda text: '""' not in text) | st.sampled_from(["-1", "01", "1e3", "on foot"]))
def test_a_formatted_label_keeps_its_spelling(text):
    assert spelling_of(parse_expression(format_label(text))) == text


def test_the_longest_chain_allowed_can_be_copied_compared_and_sent_to_a_worker():
    node = parse_expression(" + ".join(["a"] * (limits.EXPRESSION_DEPTH + 1)))
    assert pickle.loads(pickle.dumps(node)) == copy.copy(node) == parse_expression(format_expression(node))
    assert hash(node) and repr(node)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("where " + "(" * 20_000, "nested too deeply"),
        ("where " + "-" * 5_000 + "a", "too long"),
        ("where " + "not " * 5_000 + "a", "too long"),
        ("where a" + " ^ a" * 5_000, "too long"),
        ("seed 1" + " + 1" * 5_000, "too long"),
        ("#" * (limits.SPEC_CHARACTERS + 1), "too large"),
        ("group g\nmethod " + "lda, " * 200 + "qda", "too many methods"),
        ("1,2,3\n" * 5_000, "stopped after 50"),
        ("frobnicate\n" * 5_000, "stopped after 50"),
        ("seed 1\n" * 5_000, "stopped after 50"),
        ("method " + "x, " * 5_000 + "x", "stopped after 50"),
    ],
    ids=lambda value: value[:12],
)
def test_input_past_a_limit_is_refused(text, words):
    with pytest.raises(LdaspecError, match=words):
        spec_from_text(text)
