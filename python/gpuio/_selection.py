"""A selection of a dataset, as h5py spells it, and the tiles that it is cut into."""

from __future__ import annotations

import bisect
import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np


def _indices(index: Any, length: int) -> Sequence[int]:
    if isinstance(index, slice):
        indices = range(length)[index]
        if indices.step < 0:
            raise ValueError("a selection's step must be positive")
        return indices
    given = np.atleast_1d(index)
    if given.dtype == bool and given.shape == (length,):
        given = np.flatnonzero(given)
    if given.ndim != 1 or (given.size > 0 and given.dtype.kind not in "iu"):
        raise TypeError(f"{index!r} is not an integer, a slice or a list of integers")
    listed = [i + length if i < 0 else i for i in given.tolist()]
    if any(not 0 <= i < length for i in listed):
        raise IndexError(f"the selection {index!r} is outside an axis of {length}")
    if any(map(operator.ge, listed, listed[1:])):
        raise ValueError("a selection's list must be increasing")
    return listed


class Selection:
    def __init__(self, index: Any, extent: tuple[int, ...]) -> None:
        given = list(index) if isinstance(index, tuple) else [index]
        at = next((i for i, part in enumerate(given) if part is ...), len(given))
        del given[at : at + 1]
        if len(given) > len(extent):
            raise IndexError(f"the selection has {len(given)} axes, and the dataset {len(extent)}")
        given[at:at] = [slice(None)] * (len(extent) - len(given))

        # For each axis of the dataset, the indices that are selected.
        self.axes = [_indices(part, length) for part, length in zip(given, extent)]
        # An integer selects along an axis that the array lacks.
        self.in_array = [isinstance(part, slice) or np.ndim(part) > 0 for part in given]
        if sum(not isinstance(part, slice) and np.ndim(part) > 0 for part in given) > 1:
            raise ValueError("a selection can hold only one list")
        self.shape = tuple(len(axis) for axis in itertools.compress(self.axes, self.in_array))

    def tiles(self, most: int, chunk: Sequence[int]) -> Iterator[tuple[range, ...]]:
        """Cuts it only between chunks, into parts of at most `most` elements or one chunk.

        A part is a span of each of `axes`.
        """
        if 0 in self.shape:
            return iter(())
        # The most that a tile takes from each axis: at first, what one chunk holds.
        taken = [
            min(len(axis), math.ceil(length / getattr(axis, "step", 1)))
            for axis, length in zip(self.axes, chunk)
        ]
        cuts: list[list[range]] = []
        for i, axis in reversed(list(enumerate(self.axes))):
            room = max(taken[i], most // (math.prod(taken) // taken[i]))
            spans, start = [], 0
            while start < len(axis):
                end = start + room
                if end < len(axis):
                    end = bisect.bisect_left(axis, axis[end] - axis[end] % chunk[i], start)
                spans.append(range(start, min(end, len(axis))))
                start = end
            taken[i] = max(map(len, spans))
            cuts.insert(0, spans)
        return itertools.product(*cuts)
