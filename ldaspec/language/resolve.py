"""A spec written out again, with its includes and overrides applied and every default spelt out."""

from collections.abc import Iterator

from ldaspec.language.spec import FIELDS, Spec
from ldaspec.syntax.spelling import format_name


def resolved_text(spec: Spec) -> str:
    """Valid ldaspec that gives the same results. It leaves out where they are written, which changes none of them."""
    return "".join(f"{keyword} {arguments}\n" for keyword, arguments in resolved_statements(spec))


def resolved_statements(spec: Spec) -> Iterator[tuple[str, str]]:
    """The keyword and the arguments of each statement of `resolved_text`."""
    for name, statement in FIELDS.items():
        keyword, value = statement.name, getattr(spec, name)
        if spec.use:
            # What the spec doesn't say comes from the saved rule, not from the defaults.
            applies = statement.beside_use and (keyword in spec.places or statement.absent is None or keyword == "seed")
        else:
            applies = spec.grouped or not statement.needs_group
        if not applies or statement.spell is None:
            continue
        if value is None or value == ():
            yield from [(keyword, statement.spelt_absent)] if statement.spelt_absent else ()
        elif spec.use and keyword == "group":
            yield (
                keyword,
                ", ".join(format_name(column.text) for column in value.columns)
                + (f", similar = {value.similar}" if value.similar else ""),
            )
        else:
            yield from ((keyword, statement.spell(one)) for one in ([value] if statement.repeats == "once" else value))
