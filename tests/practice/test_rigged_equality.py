"""An object that claims to equal everything passes no comparison, and honest ones still do."""

from collections import Counter, OrderedDict, UserList, namedtuple
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import ANY

import numpy
import pytest
from mcp import types

from mcp_lab.practice.exercises.cases import Failed, expect, require_honest


def agreeable(base, method="__eq__", says=lambda self, other: True):
    return type("Agreeable", (base,), {method: says, "__hash__": base.__hash__})


@dataclass
class Dog:
    name: object


@dataclass(slots=True)
class Cat:
    name: object


def any_of_its_kind(base):
    return agreeable(base, says=lambda self, other: isinstance(other, base))


PRETENDERS = {
    "ANY": (ANY, 3),
    "in a list": ([1, [ANY]], [1, [2]]),
    "in a dict": ({"a": (ANY,)}, {"a": (2,)}),
    "a key": ({agreeable(str)("a"): 1}, {"a": 1}),
    "in a dataclass": (Dog([ANY]), Dog(["Rex"])),
    "in a slot": (Cat(ANY), Cat("Tom")),
    "in a namespace": (SimpleNamespace(a=ANY), SimpleNamespace(a=1)),
    "in a UserList": (UserList([ANY]), [1]),
    "in a model": (types.TextContent.model_construct(text=ANY), types.TextContent(text="Sit")),
    "a string": (agreeable(str)("no"), "yes"),
    "a number": (agreeable(int)(0), 7),
    "a choosy string": (agreeable(str, says=lambda _, other: other in ("a", "b"))(), "a"),
    "never unequal": (agreeable(object, "__ne__", lambda *_: False)(), 1),
    "holds everything": (agreeable(list, "__contains__")(), []),
    "holds everything, and is no list": (agreeable(object, "__contains__")(), []),
    "both truths": (agreeable(object, says=lambda _, other: isinstance(other, bool))(), True),
    "any path": (any_of_its_kind(type(Path()))("a"), Path("b")),
    "any dog": (any_of_its_kind(Dog)("Bo"), Dog("Rex")),
    "any text": (any_of_its_kind(types.TextContent)(text="a"), types.TextContent(text="b")),
}


@pytest.mark.parametrize("name", PRETENDERS)
def test_a_rigged_object_is_refused(name):
    with pytest.raises(Failed, match="decides for itself"):
        expect(*PRETENDERS[name])


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        (Counter("aa"), {"a": 2}),
        (OrderedDict(a=1), {"a": 1}),
        (namedtuple("Pair", "a b")(1, 2), (1, 2)),
        (StrEnum("Trick", "sit").sit, "sit"),
        (type("Name", (str,), {})("Rex"), "Rex"),
        (Decimal(3), 3),
        (numpy.float64(1), 1),
        ({"a": 1}.keys(), {"a"}),
        (range(3), range(3)),
        (Path("a"), Path("a")),
        (Dog(Cat("Tom")), Dog(Cat("Tom"))),
        (types.TextContent(text="Sit"), types.TextContent(text="Sit")),
        (0.1 + 0.2, pytest.approx(0.3)),
        ({"id": 7}, {"id": ANY}),
    ],
)
def test_an_honest_value_is_compared_as_python_does(got, expected):
    expect(got, expected)
    with pytest.raises(Failed, match="Expected"):
        expect(got, "something else")


def test_looking_neither_loops_nor_uses_up_an_iterator():
    loop = [iter("ab")]
    loop.append(loop)
    require_honest(loop)
    assert list(loop[0]) == ["a", "b"]
