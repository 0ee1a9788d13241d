"""Arrays to and from h5py's datasets. HDF5 sees only host memory, so any build of h5py will do."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Iterator
from typing import Any

import h5py
import numpy as np
from h5py._hl import base, selections

from . import _core, _library
from ._array import BFLOAT16, Array, Element, HostArray, Shape
from ._protocols import describe, note_change
from ._selection import Selection

# Asking how a dataset is stored takes as long as moving so many bytes.
_SMALL_BYTES = 64 << 10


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


@contextlib.contextmanager
def _compressed_by_gpuio() -> Iterator[None]:
    """Only for a while: ranks that disagreed on it would hang in the program's own collectives."""
    with base.phil, _library.hdf5_calls(h5py.defs.__file__):
        yield


def _check_types(dataset: Any, own: Element, reading: bool) -> None:
    """Only precision or range may be lost, as from float64 to float32."""
    if dataset.dtype == own.dtype and not own.is_bfloat16:
        return
    stored = element_of(dataset)
    kinds = [np.float32 if e.is_bfloat16 else e.dtype for e in (own, stored)]
    if stored.dtype.kind not in "biufc" or not np.can_cast(
        kinds[reading], kinds[not reading], "same_kind"
    ):
        raise TypeError(f"its type is {own.name}, and the dataset's is {stored.name}")


def move(dataset: Any, array: Array, index: object, reading: bool, team: _core.Team) -> None:
    """`dataset` is a DatasetID. With a communicator, the call is collective."""
    collective, transfer_list = team.comm is not None, None
    if collective:
        transfer_list = h5py.h5p.create(h5py.h5p.DATASET_XFER)
        transfer_list.set_dxpl_mpio(h5py.h5fd.MPIO_COLLECTIVE)
    with team.together() if collective else contextlib.nullcontext():
        space, size = dataset.get_space(), array.nbytes
        if (extent := space.shape) is None:
            raise ValueError("the dataset has a null dataspace, which holds nothing")
        selection = Selection(index, extent)
        shape = tuple(map(len, selection.axes))
        if (wanted := tuple(itertools.compress(shape, selection.in_array))) != array.shape:
            raise ValueError(f"its shape is {array.shape}, but {wanted} is selected in the dataset")
        _check_types(dataset, array.element, reading)
        chunk, filtered = (1,) * len(shape), False
        if collective or size > min(_SMALL_BYTES, _core.window_bytes(False)):
            if (created := dataset.get_create_plist()).get_layout() == h5py.h5d.CHUNKED:
                chunk, filtered = created.get_chunk(), created.get_nfilters() > 0
    call, kind = dataset.read if reading else dataset.write, type_of(array.element)

    def access(axes: list[Any], host: HostArray) -> None:
        chosen = space
        if selection.listed is not None:
            parts = (slice(a.start, a.stop, a.step) if isinstance(a, range) else a for a in axes)
            chosen = selections.select(extent, tuple(parts)).id
        elif axes:
            space.select_hyperslab(*zip(*[(a.start, len(a), a.step) for a in axes]))
        if reading:  # HDF5 may leave alone what was never written, where h5py gives zeros.
            host.fill(0)
        call(h5py.h5s.create_simple(tuple(map(len, axes))), chosen, host, kind, transfer_list)

    def in_window(i: int, window: int | None) -> None:
        if window is None:
            space.select_none()
            call(space, space, np.empty(1, array.element.dtype), kind, transfer_list)
        else:
            axes = [a[at : at + n] for a, at, n in zip(selection.axes, *tiles[i])]
            access(axes, Array.dense(window, tiles[i][1], array.element).on_host())

    with _compressed_by_gpuio() if filtered else contextlib.nullcontext():
        if size > 0 and not (collective or array.on_device) and array.is_dense:
            return access(selection.axes, array.on_host())
        window = _core.window_bytes(collective or filtered)
        tiles: list[list[Shape]] = [[(0,) * len(shape), shape]] if size > 0 else []
        if size > window:
            # A filtered chunk that two tiles shared would be compressed twice.
            tiles = selection.tiles(max(1, window // array.element.size), chunk, filtered)
        strides = iter(array.strides)
        full = tuple([next(strides) if kept else 0 for kept in selection.in_array])
        boxes = [Array(array.address, shape, full, array.element).box(*tile) for tile in tiles]
        ends = list(itertools.accumulate([box.nbytes for box in boxes]))
        _core.rounds(team, reading, boxes, ends, in_window)


def move_box(dataset: Any, array: Array, start: Shape, reading: bool) -> None:
    box = tuple(slice(i, i + n) for i, n in zip(start, array.shape))
    move(dataset, array, box, reading, _core.ALONE)


def transfer(dataset: Any, source: object, index: object, reading: bool, collective: bool) -> None:
    with contextlib.ExitStack() if collective else contextlib.nullcontext() as stack:
        team = _core.ALONE
        if stack is not None:
            if dataset.file.driver != "mpio":
                raise ValueError("a collective call needs a file opened with driver='mpio'")
            comm, info = dataset.file.id.get_access_plist().get_fapl_mpio()
            for handle in filter(None, (comm, info)):
                stack.callback(handle.Free)
            stack.callback((team := _core.Team(comm)).close)
        with team.together() if collective else contextlib.nullcontext():
            array = describe(source, writable=reading)
            if reading:
                note_change(source)
        move(dataset.id, array, index, reading, team)
