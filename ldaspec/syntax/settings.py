"""A setting: a frozen record whose fields are also its signature, so that each default and kind stands once."""

from collections.abc import Iterator
from dataclasses import MISSING, Field, field, replace
from typing import Any, ClassVar, Self

from ldaspec.immutable import immutable
from ldaspec.syntax.signatures import Bound, Kind, Parameter
from ldaspec.syntax.values import Placed


def argument(kind: Kind, doc: str = "", default: Any = MISSING) -> Any:
    """A field that is a positional argument. Without a default it is required."""
    return field(default=default, metadata={"positional": Parameter("", kind, doc)})


def option(kind: Kind, doc: str, default: Any = MISSING, *, name: str = "", quiet: bool = False) -> Any:
    """A field that is an option, under its own name unless it is given another."""
    return field(default=default, metadata={"option": Parameter(name, kind, doc, quiet=quiet)})


def _declared_by(setting: type, role: str) -> dict[str, Parameter]:
    fields = {name: one for name, one in vars(setting).items() if isinstance(one, Field) and role in one.metadata}
    return {
        name: replace(
            one.metadata[role],
            name=one.metadata[role].name or name,
            default=None if one.default is MISSING else one.default,
            required=one.default is MISSING,
        )
        for name, one in fields.items()
    }


@immutable
class Setting(Placed):
    """What one statement or form says. A subclass overrides `read` to check its values against each other."""

    # By field. Those that a class inherits come after its own.
    _positional: ClassVar[dict[str, Parameter]] = {}
    _options: ClassVar[dict[str, Parameter]] = {}

    def __init_subclass__(cls) -> None:
        cls._positional = _declared_by(cls, "positional") | cls._positional
        cls._options = _declared_by(cls, "option") | cls._options

    @classmethod
    def positional(cls) -> tuple[Parameter, ...]:
        return tuple(cls._positional.values())

    @classmethod
    def options(cls) -> tuple[Parameter, ...]:
        return tuple(cls._options.values())

    @classmethod
    def of(cls, bound: Bound, **instead: Any) -> Self:
        """With the statement's values as they are, but for the fields that are given `instead`."""
        given = {name: bound[one.name] for name, one in (cls._positional | cls._options).items() if one.name in bound}
        return cls(**given | instead, span=bound.span)

    @classmethod
    def read(cls, bound: Bound) -> Self | None:
        return cls.of(bound)

    def spelt(self) -> str:
        """Its arguments, as the resolved spec has them."""
        positional = (one.kind.spelt(getattr(self, name)) for name, one in self._positional.items())
        return ", ".join(filter(None, [*positional, *self.spelt_options()]))

    def spelt_options(self) -> Iterator[str]:
        for name, parameter in self._options.items():
            value = getattr(self, name)
            if value is not None and value != () and not (parameter.quiet and value == parameter.default):
                spelling = parameter.kind.spelt(value)
                yield f"{parameter.name} = " + (f"[{spelling}]" if isinstance(value, tuple) else spelling)
