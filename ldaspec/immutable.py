"""`@immutable`: a frozen dataclass that is quick to define.

`dataclass(frozen=True)` compiles six methods for each class, which for our 250 classes is a fifth of a small report's
time. Here only `__init__` is compiled, all classes share the others, and it is mypy that refuses an assignment.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cache, cached_property, partial
from typing import Any, TypeVar, dataclass_transform, overload

_Class = TypeVar("_Class", bound=type)
_Value = TypeVar("_Value")


@overload
def immutable(cls: _Class) -> _Class: ...
@overload
def immutable(*, eq: bool = True, kw_only: bool = False) -> Callable[[_Class], _Class]: ...
@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def immutable(cls: type | None = None, *, eq: bool = True, kw_only: bool = False) -> Any:
    if cls is None:
        return partial(immutable, eq=eq, kw_only=kw_only)
    methods: dict[str, object] = {"__repr__": _repr}
    for name, method in (methods | ({"__eq__": _equal, "__hash__": _hash} if eq else {})).items():
        if name not in vars(cls):
            setattr(cls, name, method)
    return dataclass(repr=False, eq=False, kw_only=kw_only)(cls)


class unlocked_property(cached_property[_Value]):
    """A `cached_property` for work that threads do side by side. Python 3.11's has one lock for all instances."""

    def __get__(self, instance: Any, owner: type | None = None) -> _Value:  # type: ignore[override]
        return self if instance is None else vars(instance).setdefault(self.attrname, self.func(instance))  # type: ignore[return-value]


def _repr(self: Any) -> str:
    shown = (f"{part.name}={getattr(self, part.name)!r}" for part in fields(self) if part.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


@cache
def _compared_names(cls: type) -> list[str]:
    return [part.name for part in fields(cls) if part.compare]


def _compared(self: Any) -> tuple[object, ...]:
    return tuple([getattr(self, name) for name in _compared_names(self.__class__)])


def _equal(self: Any, other: object) -> Any:
    return _compared(self) == _compared(other) if type(other) is type(self) else NotImplemented


def _hash(self: Any) -> int:
    return hash(_compared(self))
