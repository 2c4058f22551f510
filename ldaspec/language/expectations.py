"""The names that a spec's results can have, and the check of `expect` against them."""

from collections.abc import Iterator, Mapping, Sequence

from ldaspec.errors import Diagnostic
from ldaspec.language.spec import Spec
from ldaspec.methods.registry import METHODS
from ldaspec.results.catalogue import CATALOGUE, Result, ValueResult, full_name
from ldaspec.syntax.hints import not_a_condition, rewritten, shown
from ldaspec.syntax.kinds import spelling_of
from ldaspec.syntax.tree import Cell, Name, Node, names_in, operands_in
from ldaspec.wording import closest, did_you_mean, quoted

_PARTS = [entry.pattern.split(".") for entry in CATALOGUE]
# A name is a result or a namespace, never both, so these can't name a method, or a `cv` or `validate`.
TAKEN_BY_RESULTS = frozenset({parts[0] for parts in _PARTS} - {"M"} | {"cases"})
TAKEN_BY_METHOD_RESULTS = frozenset({parts[1] for parts in _PARTS if parts[0] == "M"} - {"E"} | {"training"})


def result_names(spec: Spec, rule_methods: Sequence[str] = ("lda",)) -> dict[str, Result]:
    """The catalogue with this spec's names for `M` and `E`. Under `use`, only the rule knows its methods."""
    methods = rule_methods if spec.use else [method.name for method in spec.methods]
    evaluations = [validation.name for validation in spec.validations]
    if spec.methods:
        evaluations = ["training", *(scheme.name for scheme in spec.schemes), *evaluations]
    return {
        full_name(entry.pattern, method, evaluation): entry
        for entry, parts in zip(CATALOGUE, _PARTS, strict=True)
        for method in (methods if "M" in parts else [""])
        for evaluation in (evaluations if "E" in parts else [""])
    }


def expectation_mistakes(spec: Spec) -> Iterator[Diagnostic]:
    if not spec.expectations:
        return
    prefixes = {name.text.partition(".")[0] for check in spec.expectations for name in names_in(check)}
    known = result_names(spec, sorted(prefixes - TAKEN_BY_RESULTS) or ["lda"])
    for check in spec.expectations:
        for node in operands_in(check):
            if isinstance(node, Name | Cell):
                yield from _reference_mistakes(node, check, known)


def _reference_mistakes(node: Name | Cell, check: Node, known: Mapping[str, Result]) -> Iterator[Diagnostic]:
    name = node.table if isinstance(node, Cell) else node
    entry = known.get(name.text)
    if entry is None:
        yield _unknown(name, known)
    elif isinstance(entry, ValueResult):
        if isinstance(node, Cell):
            help = rewritten(node.span, name.text)
            yield Diagnostic(f"`{name.text}` is a single value, not a table", node.span, help=help)
        elif node is check and entry.kind != "truth":
            yield not_a_condition(node.span)
    elif isinstance(node, Name) or len(node.labels) != 2:
        shape = f"rows: {entry.rows.description}; columns: {entry.columns.description}"
        help = f"name one cell as `{name.text}[row, column]`; {shape}"
        yield Diagnostic(f"`{name.text}` is a table", node.span, "this needs a row and a column", help)
    elif node is check:
        yield not_a_condition(node.span)
    else:
        for label, axis, what in zip(node.labels, (entry.rows, entry.columns), ("row", "column"), strict=True):
            labels, typed = axis.labels, spelling_of(label) or ""
            if labels and typed not in labels:
                message = f"`{name.text}` has no {what} `{shown(label.span)}`"
                yield Diagnostic(message, label.span, did_you_mean(typed, labels), f"its {what}s are {quoted(labels)}")


def _unknown(name: Name, known: Mapping[str, Result]) -> Diagnostic:
    message, parts = f"no result named `{shown(name.span)}`", name.text.split(".")
    if inside := [other for other in known if other.startswith(f"{name.text}.")]:
        return Diagnostic(message, name.span, "this is only the start of a name", f"there are {quoted(inside, most=4)}")
    if parts[0] in METHODS and not any(other.startswith(f"{parts[0]}.") for other in known):
        if not any(entry.pattern.startswith("M.") for entry in known.values()):
            return Diagnostic(message, name.span, "this spec classifies nothing", "name the labels' column in `group`")
        return Diagnostic(message, name.span, f"this spec has no method named `{parts[0]}`", "add it to `method`")
    same_ending = [other for other in known if other.endswith(f".{parts[-1]}")]
    # Cross-validated results are the ones to check, so they are offered before those of the training rows.
    honest = [other for other in same_ending if ".training." not in other or "training" in parts] or same_ending
    guess = closest(name.text[:100], honest) or next(iter(honest), None) or closest(name.text[:100], known)
    help = (
        "" if guess or len(parts) > 1 else f'in `expect`, a bare name is a result; text goes in quotes: "{name.text}"'
    )
    return Diagnostic(message, name.span, f"did you mean `{guess}`?" if guess else "", help)
