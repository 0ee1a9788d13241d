"""What the ranks have between them. It is summed up a tree, so no rank sees every rank's keys."""

from __future__ import annotations

import collections
import ctypes
import functools
import hashlib
import math
import os
import zlib
from collections.abc import Mapping
from typing import NamedTuple

from . import _core
from ._array import Array, Part, Shape, replaced
from ._state import Entry, Form, spelled

_SAMPLED = 128  # Elements of a whole array, from either end.


class Total(NamedTuple):
    """What some ranks have under one key."""

    form: Form
    values: object  # A sample's checksum, or a plain value's text.
    rank: int  # The first of them.
    ranks: int
    amount: int  # The length of the shards, or the elements of the blocks.
    cover: int  # Of the blocks.
    conflict: Exception | None = None

    @property
    def shape(self) -> Shape:
        form = self.form
        return form.shape if form.axis is None else replaced(form.shape, form.axis, self.amount)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.form.element.size if self.form.element else 0


@functools.lru_cache
def _cover(start: Shape, shape: Shape) -> int:
    """Boxes that tile a larger one add up to its number, and others all but never do.

    It is the box's volume, once each coordinate has been moved to a pseudo-random place.
    """

    def moved(axis: int, index: int) -> int:
        return int.from_bytes(hashlib.blake2s(b"%d %d" % (axis, index)).digest()[:12], "little")

    return math.prod(moved(d, i + n) - moved(d, i) for d, (i, n) in enumerate(zip(start, shape)))


def _grids(array: Array) -> list[Array]:
    """Evenly spaced elements, from the first on and up to the last."""
    left, steps = _SAMPLED, [1] * len(array.shape)
    for done, (n, d) in enumerate(sorted((n, d) for d, n in enumerate(array.shape))):
        steps[d] = math.ceil(n / max(1, int(left ** (1 / (len(steps) - done)))))
        left //= math.ceil(n / steps[d])
    shape = tuple(math.ceil(n / step) for n, step in zip(array.shape, steps))
    strides = tuple(stride * step for stride, step in zip(array.strides, steps))
    starts = [0] * len(steps), [(n - 1) % step for n, step in zip(array.shape, steps)]
    return [array.box(start, shape)._replace(strides=strides) for start in starts]


def samples(entries: Mapping[str, Entry]) -> dict[str, int]:
    """A checksum of a few elements of each whole array. Long doubles have arbitrary padding."""
    whole = {path: e.array for path, e in entries.items() if e.array and e.form.kind == "whole"}
    grids = {
        p: _grids(a) for p, a in whole.items() if a.nbytes and a.element.dtype.char not in "gG"
    }
    taken, end, sums = bytearray(), 0, {}
    arrays = [grid for pair in grids.values() for grid in pair]
    if size := sum(grid.nbytes for grid in arrays):
        _core.rounds(
            _core.ALONE,
            False,
            arrays,
            [size],
            lambda _, at: taken.extend(ctypes.string_at(at or 0, size)),
        )
    for path, (grid, _) in grids.items():
        begin, end = end, end + 2 * grid.nbytes
        sums[path] = zlib.crc32(taken[begin:end])
    return sums


def _text(total: Total) -> str:
    kind, element, _, axis = total.form
    array = f"{element.name} {total.shape}, " if element else ""
    return array + kind + ("" if axis is None else f" along axis {axis}")


def _conflict(a: Total, b: Total) -> Exception | None:
    if a.form != b.form:
        kind = ValueError if a.form.element == b.form.element else TypeError
        return kind(f"on rank {a.rank} it is {_text(a)}, but on rank {b.rank} it is {_text(b)}")
    if a.values != b.values:
        return ValueError(
            f"ranks {a.rank} and {b.rank} have different values, and only one could be kept: "
            "pass a Block or a Shard, or give each rank a key of its own"
        )
    return None


def merge(earlier: dict[str, Total], later: dict[str, Total]) -> dict[str, Total]:
    """It must not raise, since other ranks are waiting for the result."""
    both = {**earlier, **later}
    for path in earlier.keys() & later.keys():
        a, b = earlier[path], later[path]
        sums = a.ranks + b.ranks, a.amount + b.amount, a.cover + b.cover
        both[path] = Total(*a[:3], *sums, a.conflict or b.conflict or _conflict(a, b))
    return both


def own_totals(
    rank: int, entries: Mapping[str, Entry], sums: Mapping[str, int]
) -> dict[str, Total]:
    totals = {}
    for path, (form, array, start, source) in entries.items():
        amount = cover = 0
        if array and form.axis is not None:
            amount = array.shape[form.axis]
        elif array and form.kind == "a block":
            amount, cover = math.prod(array.shape), _cover(start, array.shape)
        values = source if isinstance(source, str) else sums.get(path)
        totals[path] = Total(form, values, rank, 1, amount, cover)
    return totals


def combine(
    team: _core.Team, argument: str, entries: dict[str, Entry], sums: Mapping[str, int]
) -> dict[str, Total]:
    """Collective: gives each shard its start, and returns the same on all ranks."""
    totals = own_totals(team.rank, entries, sums)
    if team.size == 1:
        return totals
    lengths = {path: own.amount for path, own in totals.items() if own.form.axis is not None}
    before = team.comm.exscan(collections.Counter(lengths)) or {}
    for path in lengths.keys() & before.keys():
        own = entries[path]
        entries[path] = own._replace(start=replaced(own.start, own.form.axis or 0, before[path]))
    merged: dict[str, Total] = team.comm.allreduce(totals, op=merge)
    for path, total in merged.items():
        if total.conflict:
            raise type(total.conflict)(f"{spelled(argument, path)}: {total.conflict}")
    return merged


def check_blocks(totals: Mapping[str, Total]) -> None:
    for path, total in totals.items():
        shape = total.form.shape
        if total.form.kind == "a block" and total.cover != _cover((0,) * len(shape), shape):
            spare = total.amount - math.prod(shape)
            fault = "leave a gap" if spare < 0 else "overlap" + (spare == 0) * " and leave a gap"
            raise ValueError(
                f"{spelled('arrays', path)}: its blocks {fault}: they have {total.amount} "
                f"elements, and the shape {shape} has {math.prod(shape)}"
            )


def same_path(team: _core.Team, path: str) -> str:
    """Collective: the first rank's absolute path, which every rank must mean."""
    with team.together():
        mine = os.path.join(os.getcwd(), path) if not os.path.isabs(path) else path
    first = str(team.firsts(mine))
    with team.together():
        if mine != first and os.path.realpath(mine) != os.path.realpath(first):
            raise ValueError(f"the ranks' paths differ: {mine} is not rank 0's {first}")
    return first


def parts(
    entries: Mapping[str, Entry], totals: Mapping[str, Total], offsets: Mapping[str, int]
) -> list[Part]:
    """Those that lie in the file as in memory, in the order of the file."""
    found = []
    for path, (_, array, start, _) in entries.items():
        if array and path in offsets and 0 not in array.shape:
            whole = Array.dense(offsets[path], totals[path].shape, array.element)
            found.append(
                (array, whole.box(start, array.shape) if whole.shape != array.shape else whole)
            )
    return sorted(found, key=lambda part: part[1].address)
