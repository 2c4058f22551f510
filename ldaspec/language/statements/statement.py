"""A statement: its signature, and how it becomes a field of `Spec` and is written out again."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from ldaspec.immutable import immutable
from ldaspec.syntax.settings import Setting
from ldaspec.syntax.signatures import Bound, Kind, Parameter, Signature


class SpecSoFar(Protocol):
    """What a default may depend on."""

    @property
    def path(self) -> Path | None: ...

    @property
    def grouped(self) -> bool: ...

    @property
    def plain(self) -> bool: ...

    @property
    def has_sampling_weights(self) -> bool: ...


@immutable(kw_only=True)
class Statement(Signature):
    """A keyword of the language. One that may be repeated gives a tuple, to which `read` adds an item or a list.

    `absent` is its value where the spec lacks it. One with `implied` is instead read as if it had been written,
    and takes from there the arguments that it lacks. `spell` is None for one that changes no result.
    """

    read: Callable[[Bound], Any]
    spell: Callable[[Any], str] | None
    absent: Any = None
    spelt_absent: str = ""
    implied: Callable[[SpecSoFar], Mapping[str, Any]] | None = None
    # Checks and orders the items of a repeated statement, once all are read.
    combine: Callable[[list[Any], Sequence[Bound]], Sequence[Any]] = lambda items, _: items
    # What two `keyed` statements have to share to be about the same thing.
    key: Callable[[Bound], tuple[str, ...]] = lambda bound: (bound.pairs[0][0].text,)
    names_output: Callable[[Bound], bool] = lambda _: False
    needs_group: bool = False
    beside_use: bool = False


def statement_of(setting: type[Setting], name: str, doc: str, example: str, **traits: Any) -> Statement:
    """A statement whose arguments are the fields of a setting."""
    traits = {"read": setting.read, "spell": setting.spelt} | traits
    return Statement(name, doc, example, setting.positional(), setting.options(), **traits)


def statement_with(kind: Kind, name: str, doc: str, example: str, **traits: Any) -> Statement:
    """A statement that takes one value, or one list, and no options."""
    traits = {"read": lambda bound: bound["value"], "spell": kind.spelt} | traits
    if traits.get("absent") not in (None, ()):
        traits.setdefault("default", f"`{traits['spell'](traits['absent'])}`")
    return Statement(name, doc, example, (Parameter("value", kind, required=True),), **traits)
