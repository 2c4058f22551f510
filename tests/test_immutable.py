"""`@immutable` gives a class what `dataclass(frozen=True)` gives it."""

from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product

import pytest

from ldaspec.immutable import immutable


def instances(decorator):
    @decorator()
    class Point:
        x: float
        tags: tuple = ()
        note: str = field(default="", compare=False)
        hidden: int = field(default=0, repr=False)

    @decorator(kw_only=True)
    class Weighted(Point):
        weight: int = 1

    class Undecorated(Point):
        pass

    @decorator(eq=False)
    class Unique:
        x: float

    @decorator()
    class Spelt:
        x: float

        def __repr__(self):
            return "spelt"

    point = Point(1, ("a",))
    changes = [{}, {"x": 1.0}, {"x": 2}, {"note": "b"}, {"hidden": 1}]
    others = [Weighted(1, ("a",)), Weighted(1, ("a",), weight=2), Undecorated(1, ("a",)), Unique(1), Unique(1)]
    return [*(replace(point, **change) for change in changes), *others, Spelt(1), Spelt(1), (1, ("a",), 0)]


@pytest.mark.parametrize(
    "observe",
    [lambda a, b: a == b, lambda a, b: a != b, lambda a, b: hash(a) == hash(b), lambda a, b: repr(a)],
    ids=["equal", "unequal", "hash", "repr"],
)
def test_it_behaves_as_a_frozen_dataclass(observe):
    ours, expected = (
        [observe(*pair) for pair in product(instances(decorator), repeat=2)]
        for decorator in (immutable, partial(dataclass, frozen=True))
    )
    assert ours == expected
