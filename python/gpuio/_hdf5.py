"""Arrays to and from h5py's datasets. HDF5 sees only host memory, so any build of h5py will do."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import h5py
import numpy as np

from . import _staging
from ._array import BFLOAT16, Array, Element, HostArray
from ._protocols import describe
from ._selection import Selection
from ._team import Team, naming

# Each round of a collective costs messages between all ranks.
_COLLECTIVE_TILE_BYTES = 8 << 20


@functools.cache
def type_of(element: Element) -> Any:
    if not element.is_bfloat16:
        return h5py.h5t.py_create(element.dtype)
    # The upper half of a float32. Any HDF5 converts it, so h5py alone reads it as float32.
    bfloat16 = h5py.h5t.IEEE_F32LE.copy()
    bfloat16.set_fields(15, 7, 8, 0, 7)
    bfloat16.set_precision(16)
    bfloat16.set_size(2)
    return bfloat16


def element_of(dataset: Any) -> Element:
    """Of a DatasetID."""
    return BFLOAT16 if dataset.get_type() == type_of(BFLOAT16) else Element(dataset.dtype)


def _select(space: Any, axes: Sequence[Sequence[int]]) -> None:
    if not axes:
        return
    operation = h5py.h5s.SELECT_SET
    runs = [[a] if isinstance(a, range) else [range(i, i + 1) for i in a] for a in axes]
    for slab in itertools.product(*runs):
        start, count, step = zip(*((run.start, len(run), run.step) for run in slab))
        space.select_hyperslab(start, count, step, op=operation)
        operation = h5py.h5s.SELECT_OR


def _check(dataset: Any, array: Array, selection: Selection, reading: bool) -> None:
    if selection.shape != array.shape:
        raise ValueError(
            f"its shape is {array.shape}, but {selection.shape} is selected in the dataset"
        )
    stored = element_of(dataset)
    source, target = (stored, array.element) if reading else (array.element, stored)
    if stored.dtype.kind not in "biufc" or not source.converts_to(target):
        raise TypeError(f"its type is {array.element.name}, and the dataset's is {stored.name}")


def tiles(
    dataset: Any, array: Array, index: object, reading: bool, collective: Any = None
) -> Iterator[_staging.Tile]:
    """`dataset` is a DatasetID, and `collective` the transfer list of a collective call."""
    with naming(array.name):
        if dataset.shape is None:
            raise ValueError("the dataset has a null dataspace, which holds nothing")
        selection = Selection(index, dataset.shape)
        _check(dataset, array, selection, reading)

    most = (_COLLECTIVE_TILE_BYTES if collective else _staging.TILE_BYTES) // array.element.size
    chunk = (1,) * dataset.rank
    created = dataset.get_create_plist()
    # A filtered chunk that two tiles shared would be compressed twice.
    if created.get_layout() == h5py.h5d.CHUNKED:
        if created.get_nfilters() > 0 or math.prod(created.get_chunk()) <= most:
            chunk = created.get_chunk()
    strides = iter(array.strides)
    array = dataclasses.replace(
        array, strides=tuple(next(strides) if kept else 0 for kept in selection.in_array)
    )
    file_space = dataset.get_space()
    call = dataset.read if reading else dataset.write

    def access(spans: Sequence[range], host: HostArray) -> None:
        _select(file_space, [axis[s.start : s.stop] for axis, s in zip(selection.axes, spans)])
        memory_space = h5py.h5s.create_simple(host.shape)
        call(memory_space, file_space, host, type_of(array.element), collective)

    for spans in selection.tiles(most, chunk):
        yield _staging.Tile(array.block(spans), functools.partial(access, spans))


@contextlib.contextmanager
def _ranks_of(dataset: Any) -> Iterator[Team]:
    if dataset.file.driver != "mpio":
        raise ValueError("a collective call needs a file that was opened with driver='mpio'")
    comm, info = dataset.file.id.get_access_plist().get_fapl_mpio()
    try:
        yield Team(comm)
    finally:
        for handle in filter(None, (comm, info)):
            handle.Free()


def _transfer_collectively(
    team: Team, dataset: Any, name: str, source: object, index: object, reading: bool
) -> None:
    transfer_list = h5py.h5p.create(h5py.h5p.DATASET_XFER)
    transfer_list.set_dxpl_mpio(h5py.h5fd.MPIO_COLLECTIVE)
    with team.together():
        array = describe(name, source, writable=reading)
        mine = list(tiles(dataset, array, index, reading, transfer_list))
    rounds_left = team.largest(len(mine))

    def counted(tile: _staging.Tile, host: HostArray) -> None:
        nonlocal rounds_left
        rounds_left -= 1
        tile.access(host)

    with team.together():
        try:
            counting = (_staging.Tile(t.block, functools.partial(counted, t)) for t in mine)
            _staging.transfer(counting, reading)
        finally:
            # Other ranks are entering these rounds, so one that is done or has failed joins empty.
            nothing = dataset.get_space()
            nothing.select_none()
            for _ in range(rounds_left):
                call = dataset.read if reading else dataset.write
                spare = np.empty(1, array.element.dtype)
                call(nothing, nothing, spare, type_of(array.element), transfer_list)


def transfer(
    dataset: Any, name: str, source: object, index: object, reading: bool, collective: bool
) -> None:
    if not dataset:
        raise ValueError("the dataset's file is closed")
    if collective:
        with _ranks_of(dataset) as team:
            _transfer_collectively(team, dataset.id, name, source, index, reading)
    else:
        array = describe(name, source, writable=reading)
        _staging.transfer(tiles(dataset.id, array, index, reading), reading)
