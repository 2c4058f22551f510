"""The reference page and both highlighters keep up with the table of statements."""

import json
import re
import tomllib

import pytest
from pygments.token import Comment, Error, Keyword, Name, Number, Operator, String
from support import ROOT

from ldaspec.editor.lexer import LdaLexer
from ldaspec.editor.reference import with_reference
from ldaspec.language.layout import laid_out
from ldaspec.language.spec import STATEMENTS
from ldaspec.syntax.parse import source_text
from ldaspec.syntax.tokens import grammar

PAGE = (ROOT / "docs/language.md").read_text(encoding="utf-8")
TEXTMATE = json.loads((ROOT / "grammars/lda.tmLanguage.json").read_text(encoding="utf-8"))["patterns"]
SAMPLE = 'Where `a b` not in [1.5, "x # y"] or log(order) > 1..3  # why\ncv loo,\n    seed = data'


def textmate_tokens(line):
    """As TextMate does it: at each place, the first pattern that matches."""
    position = 0
    while position < len(line):
        matches = (
            (rule["name"], re.compile(rule.get("match", '""".*?"""')).match(line, position)) for rule in TEXTMATE
        )
        scope, match = next(((scope, match) for scope, match in matches if match), (None, None))
        position = match.end() if match else position + 1
        if match:
            yield scope, match[0]


def test_the_reference_page_is_up_to_date():
    assert with_reference(PAGE) == PAGE, "run: python -m ldaspec.editor.reference docs"
    beside_use = PAGE.partition("## Beside a saved rule")[2].partition("<!--")[0]
    assert set(re.findall(r"`(\w+)`", beside_use)) == {name for name, one in STATEMENTS.items() if one.beside_use} | {
        "include"
    }


@pytest.mark.parametrize("signature", STATEMENTS.values(), ids=STATEMENTS)
def test_each_example_is_valid_tidy_and_highlighted(signature):
    forms = [form for first in signature.positional for form in first.kind.forms]
    for line in [signature.example, *(f"{signature.name} {form.example}" for form in forms)]:
        assert laid_out(source_text("example", line)) == f"{line}\n"
        pygments = [(kind, text) for kind, text in LdaLexer().get_tokens(line) if text.strip()]
        textmate = list(textmate_tokens(line))
        assert [text for _, text in pygments] == [text for _, text in textmate] == list(grammar().lex(line))
        assert (pygments[0][0], textmate[0][0]) == (Keyword, "keyword.control.lda")
        assert Error not in dict(pygments)


def test_pygments_tells_the_kinds_of_token_apart():
    kinds = {text: kind for kind, text in LdaLexer().get_tokens(SAMPLE)}
    expected = {"Where": Keyword, "`a b`": Name.Variable, "in": Operator.Word, "1.5": Number, '"x # y"': String}
    expected |= {
        "log": Name.Function,
        "order": Name,
        "..": Operator,
        "# why": Comment.Single,
        "seed": Name.Attribute,
        "data": Name,
    }
    assert {text: kinds[text] for text in expected} == expected


def test_the_lexer_is_registered():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert project["entry-points"]["pygments.lexers"] == {"lda": f"{LdaLexer.__module__}:{LdaLexer.__name__}"}
