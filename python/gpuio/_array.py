"""Where an array's elements lie. Nothing here reads them, since they may be on a device."""

from __future__ import annotations

import dataclasses
import math
import types
from collections.abc import Sequence
from typing import Any

import numpy as np

HostArray = Any  # A numpy.ndarray. The types are checked without NumPy too.


@dataclasses.dataclass(frozen=True)
class Element:
    """A NumPy type, or bfloat16, which NumPy lacks and which travels as uint16."""

    dtype: np.dtype[Any]
    is_bfloat16: bool = False

    @property
    def name(self) -> str:
        return "bfloat16" if self.is_bfloat16 else self.dtype.name

    @property
    def size(self) -> int:
        return int(self.dtype.itemsize)

    def converts_to(self, other: Element) -> bool:
        """Whether only precision or range can be lost, as from float64 to float32."""
        source, target = (np.float32 if e.is_bfloat16 else e.dtype for e in (self, other))
        return bool(np.can_cast(source, target, "same_kind"))


BFLOAT16 = Element(np.dtype(np.uint16), is_bfloat16=True)


def dense_strides(shape: Sequence[int], size: int) -> tuple[int, ...]:
    return tuple(size * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@dataclasses.dataclass(frozen=True)
class Array:
    name: str  # For messages.
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In bytes.
    element: Element
    on_device: bool
    read_only: bool
    owner: object = dataclasses.field(repr=False)  # Keeps the memory alive.

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.element.size

    def block(self, spans: Sequence[range]) -> Array:
        address = self.address + sum(s.start * stride for s, stride in zip(spans, self.strides))
        return dataclasses.replace(self, address=address, shape=tuple(map(len, spans)))

    def on_host(self) -> HostArray:
        """A view of an array that is not on a device."""
        assert not self.on_device
        if self.nbytes == 0:
            return np.empty(self.shape, self.element.dtype)
        interface = {
            "version": 3,
            "data": (self.address, self.read_only),
            "shape": self.shape,
            "strides": self.strides,
            "typestr": self.element.dtype.str,
        }
        return np.asarray(types.SimpleNamespace(__array_interface__=interface, owner=self.owner))


def merged(levels: Sequence[tuple[int, int]], size: int) -> tuple[int, list[tuple[int, int]]]:
    """Joins the (count, stride) of axes that continue one another; the outermost comes first.

    Returns the elements in one contiguous run, and the levels that repeat it.
    """
    joined = [(1, size)]
    for count, stride in reversed(levels):
        inner_count, inner_stride = joined[-1]
        if stride == inner_count * inner_stride:
            joined[-1] = (count * inner_count, inner_stride)
        elif count != 1:
            joined.append((count, stride))
    return joined[0][0], joined[:0:-1]
