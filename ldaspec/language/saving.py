"""Which rules `save` can write, in which format, as far as a spec shows."""

from collections.abc import Iterator

from ldaspec.errors import Diagnostic
from ldaspec.language.spec import Spec
from ldaspec.methods.registry import METHODS
from ldaspec.syntax.values import File
from ldaspec.wording import quoted

AS_JSON = 'save it as "rule.json", for `ldaspec predict`'


def json_files(spec: Spec) -> list[File]:
    """The rules that `use` can open. From Python, their names may end in anything else."""
    return [file for file in spec.save if file not in formula_files(spec)]


def formula_files(spec: Spec) -> list[File]:
    return [file for file in spec.save if file.path.suffix.lower() in (".xlsx", ".sql")]


def obstacles_to_saving(spec: Spec) -> Iterator[Diagnostic]:
    """Under `use`, the method is known only once the rule is loaded."""
    for file in json_files(spec) if spec.use else ():
        help = "copy that file; beside `use`, `save` writes a workbook or SQL"
        yield Diagnostic(f"this rule is already saved, as {spec.use and spec.use.written}", file.span, help=help)
    if not (spec.save and spec.methods):
        return
    main, place = spec.methods[0], spec.places.get("save")
    if not main.can_be_saved:
        able = (kind for kind, one in METHODS.items() if (one.is_linear if formula_files(spec) else one.can_be_saved))
        yield Diagnostic(
            f"a `{main.kind}` rule can't be saved", place, help=f"put {quoted(able, 'or')} first in `method`"
        )
        return
    for file in formula_files(spec):
        if not main.is_linear:
            linear = quoted((kind for kind, one in METHODS.items() if one.is_linear), "or")
            message = (
                f"can't write {file.written}: only a linear rule is written as formulas, and this is `{main.kind}`"
            )
            yield Diagnostic(message, file.span, help=f"put {linear} first in `method`; or {AS_JSON}")
        elif spec.missing == "available":
            message = f"can't write {file.written}: `missing available` needs another rule for each set of gaps"
            yield Diagnostic(message, file.span, help=f"write `missing drop`; or {AS_JSON}")
