"""Statements and results as Markdown, for hovers and for the manual.

`python -m ldaspec.editor.reference docs` brings its two reference pages up to date.
"""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from ldaspec.language.spec import STATEMENTS
from ldaspec.language.statements.sources import Source
from ldaspec.results.catalogue import CATALOGUE, TableResult
from ldaspec.syntax.expressions import FUNCTIONS, usage
from ldaspec.syntax.signatures import Parameter, Signature

MARKER = "<!-- The rest of this page is written by: python -m ldaspec.editor.reference docs -->"
_REPEATS = {
    "once": "",
    "keyed": "It may be repeated.",
    "several": "It may be repeated.",
    "additive": "It may be repeated, and adds to those of included files.",
}


def describe_parameter(parameter: Parameter) -> str:
    default = f" The default is `{parameter.spelt_default}`." if parameter.spelt_default else ""
    return f"{parameter.doc} It takes {parameter.kind.description}.{default}".strip()


def describe(signature: Signature) -> str:
    """A statement or a form: what it does, an example, and all that it takes."""
    default = f"Default: {signature.default}." if signature.default else ""
    has_words = signature.positional and signature.positional[0].kind.words
    fixed = f"It takes {signature.positional[0].kind.description}." if has_words else ""
    blocks = [" ".join(filter(None, [signature.doc, fixed, default, _REPEATS[signature.repeats]]))]
    blocks.append(f"```text\n{signature.example}\n```")
    forms = [form for first in signature.positional for form in first.kind.forms]
    blocks.append(_table(("Form", "Meaning"), ((f"`{form.example}`", form.doc) for form in forms)))
    shared = signature.name != "data" and Source.options()[0] in signature.options
    parameters = [*(first for first in signature.positional if first.doc), *signature.options]
    blocks.append(_options(((one, "") for one in parameters if not (shared and one in Source.options())), "Option"))
    blocks.append(_options(_inner_options(forms), "In brackets"))
    blocks.append("It also takes the options of `data`." if shared else "")
    return "\n\n".join(filter(None, blocks))


def _inner_options(forms: Sequence[Signature]) -> Iterable[tuple[Parameter, str]]:
    owners: dict[Parameter, list[str]] = {}
    for form in forms:
        for parameter in (*form.positional, *form.options):
            owners.setdefault(parameter, []).append(f"`{form.name}`")
    for parameter, names in owners.items():
        if parameter.doc:
            yield parameter, f" ({'any' if len(names) == len(forms) else ', '.join(names)})"


def _options(options: Iterable[tuple[Parameter, str]], heading: str) -> str:
    rows = (
        (
            f"`{one.name}`{owners}",
            one.kind.description,
            "required" if one.required else one.spelt_default and f"`{one.spelt_default}`",
            one.doc,
        )
        for one, owners in options
    )
    return _table((heading, "Takes", "Default", "Meaning"), rows)


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([f"| {' | '.join(head)} |", "|---" * len(head) + "|", *body]) if body else ""


def with_reference(page: str) -> str:
    """The page as it should be: its own text down to the marker, and then the reference."""
    functions = _table(("Function", "Gives"), ((f"`{usage(name)}`", one.doc) for name, one in FUNCTIONS.items()))
    index = " · ".join(f"[`{name}`](#{name})" for name in STATEMENTS)
    statements = (f"### `{name}`\n\n{describe(signature)}" for name, signature in STATEMENTS.items())
    blocks = [page.partition(MARKER)[0] + MARKER, "## Functions", functions, "## Statements", index, *statements]
    return "\n\n".join(blocks) + "\n"


def with_results(page: str) -> str:
    """The page of results as it should be: its own text down to the marker, and then the catalogue."""
    rows = (
        (
            f"`{one.pattern}`",
            one.title,
            f"{one.rows.description} × {one.columns.description}" if isinstance(one, TableResult) else "",
        )
        for one in CATALOGUE
    )
    table = _table(("Name", "Meaning", "Rows × columns"), rows)
    return f"{page.partition(MARKER)[0]}{MARKER}\n\n## Catalogue\n\n{table}\n"


if __name__ == "__main__":
    for name, completed in {"language.md": with_reference, "results.md": with_results}.items():
        path = Path(sys.argv[1], name)
        path.write_text(completed(path.read_text(encoding="utf-8")), encoding="utf-8")
