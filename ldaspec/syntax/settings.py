"""A setting: a frozen record whose fields are also its signature, so that each default and kind stands once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, Self

from ldaspec.syntax.signatures import Bound, Kind, Parameter
from ldaspec.syntax.values import Placed


def argument(kind: Kind, doc: str = "", default: Any = MISSING, *, name: str = "") -> Any:
    """A field that is a positional argument. Without a default it is required."""
    return field(default=default, metadata={"positional": True, "kind": kind, "doc": doc, "name": name, "quiet": False})


def option(kind: Kind, doc: str, default: Any = MISSING, *, name: str = "", quiet: bool = False) -> Any:
    """A field that is an option, under its own name unless it is given another."""
    return field(
        default=default, metadata={"positional": False, "kind": kind, "doc": doc, "name": name, "quiet": quiet}
    )


def _parameters(setting: type[Setting], positional: bool) -> dict[str, Parameter]:
    """By field. Options that a class inherits come after its own."""
    declared = [one for one in fields(setting) if one.metadata.get("positional") == positional]
    return {
        one.name: Parameter(
            one.metadata["name"] or one.name,
            one.metadata["kind"],
            one.metadata["doc"],
            None if one.default is MISSING else one.default,
            one.default is MISSING,
            one.metadata["quiet"],
        )
        for one in sorted(declared, key=lambda one: one.name not in vars(setting).get("__annotations__", ()))
    }


@dataclass(frozen=True)
class Setting(Placed):
    """What one statement or form says. A subclass overrides `read` to check its values against each other."""

    @classmethod
    def positional(cls) -> tuple[Parameter, ...]:
        return tuple(_parameters(cls, True).values())

    @classmethod
    def options(cls) -> tuple[Parameter, ...]:
        return tuple(_parameters(cls, False).values())

    @classmethod
    def of(cls, bound: Bound, **instead: Any) -> Self:
        """With the statement's values as they are, but for the fields that are given `instead`."""
        parameters = _parameters(cls, True) | _parameters(cls, False)
        given = {name: bound[one.name] for name, one in parameters.items() if one.name in bound}
        return cls(**given | instead, span=bound.span)

    @classmethod
    def read(cls, bound: Bound) -> Self | None:
        return cls.of(bound)

    def spelt(self) -> str:
        """Its arguments, as the resolved spec has them."""
        positional = (one.kind.spelt(getattr(self, name)) for name, one in _parameters(type(self), True).items())
        return ", ".join(filter(None, [*positional, *self.spelt_options()]))

    def spelt_options(self) -> Iterator[str]:
        for name, parameter in _parameters(type(self), False).items():
            value = getattr(self, name)
            if value is not None and value != () and not (parameter.quiet and value == parameter.default):
                spelling = parameter.kind.spelt(value)
                yield f"{parameter.name} = " + (f"[{spelling}]" if isinstance(value, tuple) else spelling)
