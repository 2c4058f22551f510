from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ldaspec.cli.excerpts import render
from ldaspec.errors import LdaspecError
from ldaspec.language.layout import WIDTH, laid_out
from ldaspec.language.load import spec_from_text
from ldaspec.language.resolve import resolved_text
from ldaspec.language.spec import STATEMENTS
from ldaspec.syntax.parse import source_text
from ldaspec.syntax.tokens import CLOSERS, OPENERS, grammar

LONG = ", ".join(f"`column {number}`" for number in range(25))
LINES = {name: signature.example for name, signature in STATEMENTS.items() if name not in ("use", "include")} | {
    "predictors": f"predictors log_mass, 400..700, a..b, {LONG}, except = [{LONG}]",
    "where": 'where not (a - -1) ^ 2 / 3 >= 1/3 and b not in ["#", "x, y"] or (is_missing(c))',
    "missing": "missing error",
    "note": 'note """Two\n  lines # and no comment""", section = data',
    "method": f"method lda(predictors = [{LONG}], shrinkage = auto), qda(name = Field)",
    "group": "group Order, order = [Appearance, LOO, -1]",
    "expect": 'expect near(lda.cv.confusion["a b", 1], 3, 0.5)',
}
RULED_OUT_BY = {"save": "split", "threshold": "cost"}
WORDS = sorted({str(token) for line in LINES.values() for token in grammar().lex(line)} | set(STATEMENTS))
NOISE = [*"\"'`()[],.=:;#-%\\\n\t\r\x00“…é", '"""', "..", "1e999", "none", "all", "0", " or ", " AND ", "\n  "]


def fmt(text):
    return laid_out(source_text("spec.lda", text))


def comments(text):
    return [token.rstrip() for token in grammar().lex(text) if token.type == "COMMENT"]


@st.composite
def untidy_specs(draw):
    """The same statements twice: as they stand above, and with random spaces, line breaks, case and comments."""
    rng = draw(st.randoms(use_true_random=True))
    chosen = [name for name in LINES if name in ("group", "priors", "predictors") or rng.random() < 0.4]
    chosen = [name for name in chosen if RULED_OUT_BY.get(name) not in chosen]
    rng.shuffle(chosen)
    untidy = ""
    for name in chosen:
        keyword, *tokens = grammar().lex(LINES[name])
        untidy += rng.choice(["", "\n\n\n", "  #alone \n", "  "]) + rng.choice([keyword, keyword.upper()]) + " "
        depth = 0
        for token in tokens:
            depth += (token.type in OPENERS) - (token.type in CLOSERS)
            breaks = ["\n  ", f" # {rng.random()}\n\t", "\n\n# own line\n "] if depth or token == "," else []
            spaces = [" ", "   ", "\t", "\u00a0", *([""] * 3 if token.type in ("COMMA", "EQUALS", *OPENERS) else [])]
            untidy += token + rng.choice(spaces * 4 + breaks)
        untidy += rng.choice(["\n", "# end\n", "\r\n"])
    return "\n".join(LINES[name] for name in chosen), untidy


@settings(max_examples=60)
@given(untidy_specs())
def test_formatting_is_idempotent_and_keeps_comments_and_meaning(specs):
    plain, untidy = specs
    tidy = fmt(untidy)
    assert fmt(tidy) == tidy
    assert comments(tidy) == comments(untidy)
    expected, found = spec_from_text(plain), spec_from_text(tidy)
    assert (resolved_text(found), found.reports, found.exports) == (
        resolved_text(expected),
        expected.reports,
        expected.exports,
    )
    assert max(len(line.partition("#")[0].rstrip()) for line in tidy.splitlines()) <= WIDTH


@pytest.mark.parametrize(
    ("typed", "tidy"),
    [
        ("", ""),
        ("\n\nCV  KFold ( 5 ,Repeats=2 )#why\n\n\n\n  SEED 1\n\n", "cv kfold(5, repeats = 2)  #why\n\nseed 1\n"),
        ("priors - 1=1 / 3,B=2/3", "priors -1 = 1 / 3, B = 2 / 3\n"),
        ("where (a-b)*-LOG(c)>0 and d in[1,2]", "where (a - b) * -log(c) > 0 and d in [1, 2]\n"),
        ("predictors All,\n\n\tA .. B", "predictors all,\n    A..B\n"),
        (
            "method lda,\n qda(\npredictors=[a,\nb],\n  )",
            "method lda,\n    qda(\n        predictors = [a,\n            b],\n    )\n",
        ),
    ],
)
def test_the_layout(typed, tidy):
    assert fmt(typed) == tidy


def test_a_statement_with_a_mistake_is_not_tidied_into_another_meaning():
    with pytest.raises(LdaspecError, match="comma"):
        fmt("expect near(lda.cv.accuracy, 0,425)")


@st.composite
def damaged_specs(draw):
    rng = draw(st.randoms(use_true_random=True))
    text = "\n".join(["group g", *rng.sample(list(LINES.values()), 3)][rng.random() < 0.2 :]).replace(LONG, "a, b")
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text) + 1)
        new = rng.choice(
            ["", rng.choice(NOISE), f" {rng.choice(WORDS)} ", f", {rng.choice(WORDS)} = {rng.choice(WORDS)}"]
        )
        text = text[:at] + new + text[at + rng.choice([0, 0, 1, 5]) :]
    return text


WORD_SALAD = st.tuples(st.sampled_from(list(STATEMENTS)), st.lists(st.sampled_from([*WORDS, *NOISE]), max_size=6))


@settings(max_examples=600)
@given(damaged_specs() | WORD_SALAD.map(lambda parts: " ".join([parts[0], *parts[1]])) | st.text(max_size=30))
def test_any_text_is_a_spec_or_gets_diagnostics(text):
    try:
        resolved = resolved_text(spec_from_text(text))
    except LdaspecError as error:
        assert error.diagnostics
        assert all(diagnostic.message in render(diagnostic) for diagnostic in error.diagnostics)
        with suppress(LdaspecError):
            fmt(text)
    else:
        assert resolved_text(spec_from_text(resolved)) == resolved == resolved_text(spec_from_text(fmt(text)))
