"""Editor support: the language server and the Pygments lexer."""
