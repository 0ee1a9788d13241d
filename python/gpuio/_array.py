"""Where an array's elements lie. Nothing here reads them, since they may be on a device."""

from __future__ import annotations

import functools
import math
import operator
import types
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

HostArray = Any  # A numpy.ndarray. The types are checked without NumPy too.
Shape = tuple[int, ...]


class Element(NamedTuple):
    """A NumPy type, or bfloat16, which NumPy lacks and which travels as uint16."""

    dtype: np.dtype[Any]
    is_bfloat16: bool = False

    @property
    def name(self) -> str:
        return "bfloat16" if self.is_bfloat16 else self.dtype.name

    @property
    def size(self) -> int:
        return int(self.dtype.itemsize)


BFLOAT16 = Element(np.dtype(np.uint16), is_bfloat16=True)


@functools.lru_cache
def dense_strides(shape: Shape, size: int) -> Shape:
    return tuple(size * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def replaced(values: Sequence[Any], axis: int, value: Any) -> tuple[Any, ...]:
    return (*values[:axis], value, *values[axis + 1 :])


class Array(NamedTuple):
    address: int  # In memory, or in a file.
    shape: Shape
    strides: Shape  # In bytes.
    element: Element
    on_device: bool = False
    read_only: bool = False
    owner: object = None  # Keeps the memory alive.

    @staticmethod
    def dense(address: int, shape: Shape, element: Element) -> Array:
        return Array(address, shape, dense_strides(shape, element.size), element)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.element.size

    @property
    def is_dense(self) -> bool:
        dense = dense_strides(self.shape, self.element.size)
        axes = zip(self.shape, self.strides, dense)
        return self.strides == dense or all(n == 1 or own == usual for n, own, usual in axes)

    def box(self, start: Sequence[int], shape: Shape) -> Array:
        return Array(self.address + sum(map(operator.mul, start, self.strides)), shape, *self[2:])

    def on_host(self) -> HostArray:
        """A view of an array that is neither empty nor on a device."""
        interface = {
            "version": 3,
            "data": (self.address, self.read_only),
            "shape": self.shape,
            "strides": self.strides,
            "typestr": self.element.dtype.str,
        }
        return np.asarray(types.SimpleNamespace(__array_interface__=interface, owner=self.owner))


Part = tuple[Array, Array]  # An array, and its place in a file.
