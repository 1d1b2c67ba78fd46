"""Finding an object that would pass a comparison whatever it was compared with."""

import copy
import dataclasses
import gc
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePath
from types import WrapperDescriptorType
from typing import Any

_SCALARS = (str, bytes, int, float, bool, type(None))
_CONTAINERS = (list, tuple, dict, set, frozenset)
_UNRELATED_TEXT = "\0 no answer is or holds this"
_UNRELATED_VALUES = (
    object(),
    _UNRELATED_TEXT,
    _UNRELATED_TEXT.encode(),
    -(7**20),
    -(7.1**-9),
    Path(_UNRELATED_TEXT),
)
_UNRELATED_CONTAINERS = (
    [_UNRELATED_TEXT],
    (_UNRELATED_TEXT,),
    {_UNRELATED_TEXT: _UNRELATED_TEXT},
    {_UNRELATED_TEXT},
)


def rigged_class(value: object) -> type | None:
    """The class of an object with a rigged `==` or `in`, anywhere inside the value."""
    for part in _parts(value):
        if type(part) in _SCALARS or type(part) in _CONTAINERS:
            continue
        if _redefines_equality(type(part)) or _equals_unrelated_values(part):
            return type(part)
    return None


def _parts(value: object) -> Iterator[object]:
    """The value, and all that comparing it could go on to compare."""
    pending, seen = [value], set()
    while pending:
        part = pending.pop()
        if id(part) in seen or isinstance(part, type):
            continue
        seen.add(id(part))
        yield part
        if type(part).__eq__ is not object.__eq__:
            # This reaches items, keys, attributes and slots alike, and asks the object nothing.
            pending += gc.get_referents(part)


def _redefines_equality(kind: type) -> bool:
    """Whether it passes for a string, a list or the like, but compares by rules of its own."""
    if not issubclass(kind, (*_SCALARS, *_CONTAINERS, PurePath)):
        return False
    for base in kind.__mro__:
        if base.__module__.partition(".")[0] in sys.stdlib_module_names:
            continue  # such as Counter
        for name in ("__eq__", "__ne__", "__contains__"):
            # One that is written in C, as NumPy's are, is no learner's.
            if name in vars(base) and not isinstance(vars(base)[name], WrapperDescriptorType):
                return True
    return False


def _equals_unrelated_values(part: Any) -> bool:
    for unrelated in (*_UNRELATED_VALUES, *_UNRELATED_CONTAINERS):
        with suppress(Exception):  # to refuse a comparison is honest
            if part == unrelated:
                return True
        with suppress(Exception):
            if hasattr(type(part), "__contains__") and unrelated in part:
                return True
    with suppress(Exception):
        if (part != _UNRELATED_TEXT) is False:
            return True
    with suppress(Exception):
        if part == True and part == False:  # noqa: E712
            return True
    with suppress(Exception):
        return _equals_with_other_fields(part)
    return False


def _equals_with_other_fields(part: Any) -> bool:
    from pydantic import BaseModel

    if isinstance(part, BaseModel):
        names = list(type(part).model_fields)
    elif dataclasses.is_dataclass(part):
        names = [field.name for field in dataclasses.fields(part) if field.compare]
    else:
        return False
    other = copy.copy(part)
    if not names or other is part:
        return False
    for name in names:
        object.__setattr__(other, name, object())
    return bool(part == other)
