"""A program's dictionary, as a flat list of arrays and values under their names in the file."""

from __future__ import annotations

import dataclasses
import json
import operator
import re
import urllib.parse
from collections.abc import Mapping, MutableMapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._array import Array, Element, Shape, replaced
from ._errors import named
from ._protocols import describe

_NUMBERS = (int, float, complex, np.number, np.bool_)
_PLAIN = (*_NUMBERS, str, list, tuple, type(None))
_RESERVED = re.compile("[%/\0\ud800-\udfff]")


@dataclasses.dataclass(frozen=True)
class Shard:
    """One rank's part of an array. The parts are joined along `axis`, in the order of the ranks."""

    array: object
    axis: int = 0


@dataclasses.dataclass(frozen=True)
class Block:
    """One rank's box of a global array of `shape`. Its first element has the index `start`."""

    array: object
    start: Sequence[int]
    shape: Sequence[int]


class Form(NamedTuple):
    """What the ranks that have a key must agree on."""

    kind: str  # "whole", "a shard", "a block", "a dictionary", "a value", "a string" or "JSON".
    element: Element | None = None
    shape: Shape = ()  # The global one. For a shard it has zero along the axis.
    axis: int | None = None


class Entry(NamedTuple):
    form: Form
    array: Array | None = None
    start: Shape = ()
    source: Any = None  # The program's array, a value's text, or for a load its dictionary and key.


def dataset_name(key: str) -> str:
    """The key itself, but for %XX in place of what HDF5 would take for a path."""
    if key in ("", "."):
        return "%2E" if key else "%"
    return _RESERVED.sub(lambda at: urllib.parse.quote(at[0], "", errors="surrogatepass"), key)


def key_of(name: str) -> str:
    return "" if name == "%" else urllib.parse.unquote(name, errors="surrogatepass")


def spelled(argument: str, path: str) -> str:
    """As the program would: arrays['fields']['u']."""
    return argument + "".join(f"[{key_of(name)!r}]" for name in path.split("/"))


def _for_json(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return [_for_json(item) for item in value]
    if not isinstance(value, _PLAIN):
        raise TypeError(
            f"a list can hold numbers, strings, None and lists, but no {type(value).__name__}"
        )
    value = value.item() if isinstance(value, np.generic) else value
    return {"real": value.real, "imag": value.imag} if isinstance(value, complex) else value


def from_json(text: str) -> object:
    return json.loads(text, object_hook=lambda parts: complex(**parts))


def _entry(value: Any, loading: bool) -> Entry:
    if isinstance(value, str) and value.isprintable():
        return Entry(Form("a string"), source=str.__str__(value))
    if isinstance(value, _PLAIN):
        if not isinstance(value, _NUMBERS) or np.asarray(value).dtype == object:
            return Entry(Form("JSON"), source=json.dumps(_for_json(value)))
    source = value.array if isinstance(value, (Shard, Block)) else value
    array = describe(source, writable=loading)
    form, start = Form("whole", array.element, array.shape), (0,) * len(array.shape)
    if isinstance(value, Shard):
        if not -len(start) <= (axis := operator.index(value.axis)) < len(start):
            raise ValueError(f"its shape is {array.shape}, which has no axis {axis}")
        axis %= len(start)
        form = Form("a shard", array.element, replaced(array.shape, axis, 0), axis)
    elif isinstance(value, Block):
        start, shape = (tuple(map(operator.index, given)) for given in (value.start, value.shape))
        inside = all(0 <= i <= end - n for i, n, end in zip(start, array.shape, shape))
        if not inside or not len(start) == len(shape) == len(array.shape):
            raise ValueError(f"a block of {array.shape} at {start} is not within {shape}")
        form = Form("a block", array.element, shape)
    return Entry(form, array, start, source)


def flatten(argument: str, given: object, loading: bool, prefix: str = "") -> dict[str, Entry]:
    """A dictionary comes before what it holds."""
    if not isinstance(given, Mapping):
        raise TypeError(f"{argument} is a {type(given).__name__}, not a dictionary")
    entries = {}
    for key, value in given.items():
        try:
            if not isinstance(key, str):
                raise TypeError("its key is not a string")
            path = prefix + dataset_name(key)
            if nested := isinstance(value, Mapping):
                entries[path] = Entry(Form("a dictionary"))
            elif not loading or not isinstance(value, _PLAIN):
                entries[path] = _entry(value, loading)
            elif isinstance(given, MutableMapping):
                entries[path] = Entry(Form("a value"), source=(given, key))
            else:
                raise TypeError("it is a plain value in a dictionary that cannot be changed")
        except Exception as error:
            raise named(f"{argument}[{key!r}]", error) from error
        if nested:
            entries.update(flatten(f"{argument}[{key!r}]", value, loading, path + "/"))
    return entries
