"""A Pygments lexer, made from the grammar's own terminals and the table of statements."""

import re
from typing import ClassVar

from pygments.lexer import RegexLexer, bygroups
from pygments.token import Comment, Error, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

from ldaspec.language.spec import STATEMENTS
from ldaspec.syntax.tokens import RESERVED, terminal_pattern

_NAME = terminal_pattern("NAME")
_WORD_ENDS = r"(?!\.?\w)"


class LdaLexer(RegexLexer):
    name = "ldaspec"
    aliases: ClassVar[list[str]] = ["lda", "ldaspec"]
    filenames: ClassVar[list[str]] = ["*.lda"]
    flags = re.MULTILINE

    tokens: ClassVar[dict[str, list[tuple[str, object]]]] = {
        "root": [
            # An indented word goes on from the line above, where it is a column even if it is spelt like a keyword.
            (rf"^(?i:{'|'.join(STATEMENTS)}){_WORD_ENDS}", Keyword),
            (r"\s+", Whitespace),
            (terminal_pattern("COMMENT"), Comment.Single),
            (terminal_pattern("LONG_STRING"), String),
            (terminal_pattern("STRING"), String),
            (terminal_pattern("QUOTED_NAME"), Name.Variable),
            (terminal_pattern("NUMBER"), Number),
            (rf"(?:{'|'.join(RESERVED)}){_WORD_ENDS}", Operator.Word),
            (rf"{_NAME}(?=\()", Name.Function),
            (rf"({_NAME})( *)(=)(?!=)", bygroups(Name.Attribute, Whitespace, Operator)),
            (_NAME, Name),
            (r"[=!<>]=|\.\.|[-+*/^<>=]", Operator),
            (r"[()\[\],]", Punctuation),
            (r".", Error),
        ]
    }
