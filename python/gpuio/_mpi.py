"""Arrays to and from mpi4py's files. Strides become a datatype, and libgpuio does the rest."""

from __future__ import annotations

import contextlib
import ctypes
import dataclasses
import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from mpi4py import MPI
from mpi4py.util import dtlib

from ._array import Array, Element, HostArray, dense_strides, merged
from ._catalog import Part, cut
from ._library import library
from ._protocols import describe
from ._team import Team, naming

# Without the large-count calls, which many MPIs lack or get wrong, a count is an int.
_LARGEST_COUNT = 1 << 30
_NOTHING: list[Any] = [None, 0, MPI.BYTE]


class _Types(contextlib.ExitStack):
    """Makes datatypes, and frees them when it is left."""

    def _kept(self, datatype: Any) -> Any:
        self.callback(datatype.Free)
        return datatype

    def repeat(self, inner: Any, count: int, stride: int) -> Any:
        if count > _LARGEST_COUNT:
            parts, rest = divmod(count, _LARGEST_COUNT)
            step = _LARGEST_COUNT * stride
            pieces = [(0, self.repeat(self.repeat(inner, _LARGEST_COUNT, stride), parts, step))]
            if rest > 0:
                pieces.append((parts * step, self.repeat(inner, rest, stride)))
            return self.join(pieces)
        if stride == inner.extent:
            return self._kept(inner.Create_contiguous(count))
        return self._kept(inner.Create_hvector(count, 1, stride))

    def strided(self, unit: Any, shape: Sequence[int], strides: Sequence[int]) -> Any:
        run, levels = merged(list(zip(shape, strides)), unit.size)
        datatype = self.repeat(unit, run, unit.size)
        for count, stride in reversed(levels):
            datatype = self.repeat(datatype, count, stride)
        return datatype

    def of_bytes(self, size: int, shape: Sequence[int], strides: Sequence[int]) -> Any:
        return self.strided(MPI.BYTE, (*shape, size), (*strides, 1))

    def join(self, pieces: Sequence[tuple[int, Any]]) -> Any:
        places, datatypes = zip(*pieces)
        return self._kept(MPI.Datatype.Create_struct([1] * len(pieces), places, datatypes))


class _Batch(_Types):
    """The memory of one call."""

    def __init__(self, reading: bool) -> None:
        super().__init__()
        self._reading = reading
        self._copies: list[tuple[HostArray, HostArray]] = []

    def usable(self, array: Array) -> Array:
        """libgpuio leaves host memory to the MPI, and MPICH gets some strides wrong."""
        if array.on_device or (view := array.on_host()).flags.c_contiguous:
            return array
        copy = view.copy(order="C")
        self._copies.append((view, copy))
        return dataclasses.replace(array, address=copy.ctypes.data, strides=copy.strides)

    def finish(self) -> None:
        for view, copy in self._copies if self._reading else ():
            view[...] = copy


@contextlib.contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except MPI.Exception as error:
        raise OSError(error.Get_error_string()) from error


def _unit(element: Element) -> Any:
    """The element's own datatype, by which a view converts it, or else its bytes."""
    if element.dtype.isnative and element.dtype != np.float16:
        return MPI._typedict[element.dtype.char]
    return MPI.BYTE


def _check_view(file: Any, element: Element) -> None:
    _, etype, filetype, _ = file.Get_view()
    stored = None
    if etype.is_predefined and etype not in (MPI.BYTE, MPI.CHAR):
        with contextlib.suppress(ValueError):  # NumPy has no such type.
            stored = dtlib.to_numpy_dtype(etype)
    for datatype in (etype, filetype):
        if not datatype.is_predefined:
            datatype.Free()
    if stored is not None and stored not in (element.dtype, np.empty(0, element.dtype).real.dtype):
        raise TypeError(f"its type is {element.name}, and the file's view is of {stored}")


def _message(batch: _Batch, file: Any, array: Array) -> list[Any]:
    if array.on_device and not library.gpuio_core_serves(ctypes.c_void_p(MPI._handleof(file))):
        raise ValueError(
            "it is on a device, but gpuio does not handle this file: open the file after "
            "`import gpuio`, and with gpuio_enable left on"
        )
    _check_view(file, array.element)
    if array.nbytes == 0:
        return _NOTHING
    array, unit = batch.usable(array), _unit(array.element)
    if unit == MPI.BYTE:
        datatype = batch.of_bytes(array.element.size, array.shape, array.strides)
    else:
        datatype = batch.strided(unit, array.shape, array.strides)
    return [MPI.memory.fromaddress(array.address, 0), 1, datatype.Commit()]


def transfer(
    file: Any, name: str, source: object, offset: int | None, reading: bool, collective: bool
) -> None:
    if not file:
        raise ValueError("the file is closed")
    method = ("Read" if reading else "Write") + ("" if offset is None else "_at")
    call = getattr(file, method + ("_all" if collective else ""))
    with _Batch(reading) as batch:
        try:
            array = describe(name, source, writable=reading)
            with naming(name):
                at = () if offset is None else (operator.index(offset),)
                if at and at[0] < 0:
                    raise ValueError(f"its offset, {offset}, is negative")
                message = _message(batch, file, array)
        except Exception:
            if collective:  # The other ranks are waiting in the call.
                call(*(() if offset is None else (0,)), _NOTHING)
            raise
        status = MPI.Status()
        with naming(name), _as_os_error():
            call(*at, message, status)
            batch.finish()
            # The count is undefined for a part of one element of our datatype.
            if array.nbytes > 0 and status.Get_count(message[2]) != 1:
                raise (EOFError if reading else OSError)(
                    f"only {status.Get_elements(MPI.BYTE)} of its {array.nbytes} bytes were "
                    + ("read before the end of the file" if reading else "written")
                )


def open_file(comm: Any, path: str, reading: bool) -> Any:
    # ROMIO takes what comes before a colon for the name of a file system.
    if ":" in path and MPI.get_vendor()[0] != "Open MPI":
        path = "ufs:" + path
    info = MPI.Info.Create()
    try:
        # A checkpoint is renamed after the close, so that must wait for the data.
        info.update({"gpuio_enable": "true", "gpuio_wait_at_close": "true"})
        # ROMIO's sieving takes time in the square of a host array's size, and needs file locks.
        info.update({"romio_ds_read": "disable", "romio_ds_write": "disable"})
        with _as_os_error():
            return MPI.File.Open(comm, path, MPI.MODE_RDONLY if reading else MPI.MODE_WRONLY, info)
    finally:
        info.Free()


def close_file(file: Any, sync: bool = False) -> None:
    with _as_os_error():
        try:
            if sync:
                file.Sync()
        finally:
            file.Close()


def _calls_for(parts: list[Part]) -> list[list[Part]]:
    """One call, unless all are on the host: the MPI moves those, and may count in an int."""
    if any(array.on_device for array, _ in parts):
        return [parts]
    calls: list[list[Part]] = [[]]
    room = _LARGEST_COUNT
    for array, place in itertools.chain.from_iterable(cut(p, _LARGEST_COUNT) for p in parts):
        if array.nbytes > room:
            calls.append([])
            room = _LARGEST_COUNT
        calls[-1].append((array, place))
        room -= array.nbytes
    return calls


def transfer_batch(team: Team, file: Any, parts: list[Part], reading: bool) -> None:
    """Collective. The parts are in the order of the file."""
    calls = _calls_for(parts)
    for call in calls + [[]] * (team.largest(len(calls)) - len(calls)):
        _transfer_at_once(team, file, call, reading)


def _transfer_at_once(team: Team, file: Any, parts: list[Part], reading: bool) -> None:
    with _Batch(reading) as batch:
        message, view = _NOTHING, MPI.BYTE
        with team.together():
            in_memory, in_file = [], []
            for given, place in parts:
                array, size = batch.usable(given), given.element.size
                in_memory.append((array.address, batch.of_bytes(size, array.shape, array.strides)))
                strides = dense_strides(place.shape, size)
                in_file.append((place.start, batch.of_bytes(size, array.shape, strides)))
            if parts:
                # MPI_Aint is signed, and Intel's device addresses have the top bit set.
                memory = batch.join([(ctypes.c_ssize_t(at).value, t) for at, t in in_memory])
                message, view = [MPI.BOTTOM, 1, memory.Commit()], batch.join(in_file).Commit()
        with team.together(), _as_os_error():
            file.Set_view(0, MPI.BYTE, view)
            status = MPI.Status()
            (file.Read_all if reading else file.Write_all)(message, status)
            if parts and status.Get_count(message[2]) != 1:
                raise OSError(f"only {status.Get_elements(MPI.BYTE)} bytes were transferred")
            batch.finish()
