"""A selection of a dataset, as h5py spells it, and the tiles that it is cut into."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._array import Shape, replaced


def _listed(index: Any, length: int) -> Any:
    given = np.asarray(index)
    if given.dtype == bool and given.shape == (length,):
        given = np.flatnonzero(given)
    if given.ndim != 1 or (given.size > 0 and given.dtype.kind not in "iu"):
        raise TypeError(f"{index!r} is not an integer, a slice or a list of integers")
    if given.size > 0 and not -length <= int(given.min()) <= int(given.max()) < length:
        raise IndexError(f"the selection's list reaches outside an axis of {length}")
    given = given.astype(np.int64) % max(length, 1)
    if (np.diff(given) <= 0).any():
        raise ValueError("a selection's list must be increasing")
    return given


class Selection:
    def __init__(self, index: Any, extent: Shape) -> None:
        given = list(index) if isinstance(index, tuple) else [index]
        at = next((i for i, part in enumerate(given) if part is ...), len(given))
        del given[at : at + 1]
        if len(given) > len(extent):
            raise IndexError(f"the selection has {len(given)} axes, and the dataset {len(extent)}")
        given[at:at] = [slice(None)] * (len(extent) - len(given))

        self.axes: list[Any] = []  # For each of the dataset's, a range or an array of indices.
        self.in_array: list[bool] = []  # An integer selects along an axis that the array lacks.
        self.listed: int | None = None  # The axis that has a list.
        for part, length in zip(given, extent):
            single = hasattr(part, "__index__") and not getattr(
                part, "ndim", isinstance(part, bool)
            )
            if single:
                if not -length <= int(part) < length:
                    raise IndexError(f"the selection {part} is outside an axis of {length}")
                axis = range(int(part) % length, int(part) % length + 1)
            elif isinstance(part, slice):
                if (axis := range(length)[part]).step < 0:
                    raise ValueError("a selection's step must be positive")
            elif self.listed is None:
                self.listed, axis = len(self.axes), _listed(part, length)
            else:
                raise ValueError("a selection can hold only one list")
            self.axes.append(axis)
            self.in_array.append(not single)

    def tiles(self, most: int, chunk: Sequence[int], whole_chunks: bool) -> list[list[Shape]]:
        """The start and shape of each, counted in selected indices."""
        if (d := self.listed) is None:
            return _core.cut(self.axes, chunk, most, whole_chunks)
        # The cutter knows only ranges. It sees each chunk of the list as long as the fullest.
        chunks = self.axes[d] // (chunk[d] if whole_chunks else 1)
        edges = np.append(np.unique(chunks, return_index=True)[1], len(chunks))
        fullest = int(np.diff(edges).max())
        axes = replaced(self.axes, d, range((len(edges) - 1) * fullest))
        tiles = []
        for start, shape in _core.cut(axes, replaced(chunk, d, fullest), most, whole_chunks):
            begin, end = (int(edges[i // fullest]) for i in (start[d], start[d] + shape[d]))
            tiles.append([replaced(start, d, begin), replaced(shape, d, end - begin)])
        return tiles
