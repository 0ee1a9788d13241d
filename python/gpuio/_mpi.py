"""Arrays to and from mpi4py's files. Strides become a datatype, and libgpuio does the rest."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from mpi4py import MPI
from mpi4py.util import dtlib

from . import _core
from ._array import Array, Element, Part
from ._library import library
from ._protocols import describe, note_change

# Without the large-count calls, which many MPIs lack or get wrong, a count is an int.
_LARGEST_COUNT = 1 << 30
_NOTHING: list[Any] = [None, 0, MPI.BYTE]
_ERRNO_OF = {
    MPI.ERR_NO_SPACE: errno.ENOSPC,
    MPI.ERR_QUOTA: errno.EDQUOT,
    MPI.ERR_ACCESS: errno.EACCES,
    MPI.ERR_NO_SUCH_FILE: errno.ENOENT,
}


class _Types(contextlib.ExitStack):
    """Makes datatypes, and frees them when it is left."""

    def kept(self, datatype: Any) -> Any:
        if not datatype.is_predefined:
            self.callback(datatype.Free)
        return datatype

    def repeat(self, inner: Any, count: int, stride: int) -> Any:
        if count > _LARGEST_COUNT:
            parts, rest = divmod(count, _LARGEST_COUNT)
            step = _LARGEST_COUNT * stride
            pieces = [(1, 0, self.repeat(self.repeat(inner, _LARGEST_COUNT, stride), parts, step))]
            last = [(1, parts * step, self.repeat(inner, rest, stride))] if rest else []
            return self.kept(MPI.Datatype.Create_struct(*zip(*pieces, *last)))
        if stride == inner.extent:
            return self.kept(inner.Create_contiguous(count))
        return self.kept(inner.Create_hvector(count, 1, stride))

    def strided(self, unit: Any, array: Array) -> Any:
        run, levels = array.element.size, [a for a in zip(array.shape, array.strides) if a[0] > 1]
        while levels and levels[-1][1] == run:
            run *= levels.pop()[0]
        datatype = self.repeat(unit, run // unit.size, unit.size)
        for count, stride in reversed(levels):
            datatype = self.repeat(datatype, count, stride)
        return datatype

    def bytes_of(self, arrays: Sequence[Array]) -> Any:
        pieces = [
            (one.nbytes, one.address, MPI.BYTE)
            if one.is_dense and one.nbytes <= _LARGEST_COUNT
            else (1, one.address, self.strided(MPI.BYTE, one))
            for one in arrays
        ]
        return self.kept(MPI.Datatype.Create_struct(*zip(*pieces))).Commit() if pieces else MPI.BYTE

    def leaves(self, datatype: Any) -> list[Any]:
        """The predefined types that it is made of."""
        inner = [] if datatype.is_predefined else datatype.Get_contents()[-1]
        return [leaf for part in inner for leaf in self.leaves(self.kept(part))] or [datatype]


@contextlib.contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except MPI.Exception as error:
        number, text = _ERRNO_OF.get(error.Get_error_class()), error.Get_error_string()
        raise (OSError(number, text) if number else OSError(text)) from error


def _unit(types: _Types, etype: Any, element: Element) -> Any:
    """The datatype of one real number of the array, by which a view converts it."""
    real = np.empty(0, element.dtype).real.dtype
    unit = None
    for leaf in types.leaves(etype):
        if leaf not in (MPI.BYTE, MPI.CHAR):
            stored = dtlib.to_numpy_dtype(leaf)
            if stored not in (element.dtype, real):
                raise TypeError(f"its type is {element.name}, and the file's view is of {stored}")
            unit = leaf if stored == real else None
    if unit is not None or not real.isnative or real.itemsize == 1:
        return unit or MPI.BYTE
    # NumPy's int64 is C's long, to which external32 gives four bytes.
    by_size = {2: MPI.UINT16_T, 4: MPI.UINT32_T, 8: MPI.UINT64_T}
    return MPI._typedict[real.char] if real.char in "fdg" else by_size[real.itemsize]


def _check_longs(unit: Any, values: Any) -> None:
    """An MPI cuts those of the host to external32's four bytes without a word."""
    if unit in (MPI.LONG, MPI.UNSIGNED_LONG):
        if (values.astype(values.dtype.kind + "4") != values).any():
            raise ValueError("an integer does not fit in the 4 bytes that external32 gives a long")


def _bytes_in_file(file: Any, etype: Any, first: int, size: int) -> int:
    """Of `size` bytes from the view's etype `first`. An MPI may count the others as read."""
    width, end = min(etype.true_extent, file.Get_type_extent(etype)), file.Get_size()
    there, missing = 0, (middle := size // etype.size - 1) + 1
    while there < missing:  # A bisection, whose first try is that all are there.
        inside = file.Get_byte_offset(first + middle) + width <= end
        there, missing = (middle + 1, missing) if inside else (there, middle)
        middle = (there + missing) // 2
    return int(there * etype.size)


def transfer(file: Any, source: object, offset: Any, reading: bool, collective: bool) -> None:
    method = ("Read" if reading else "Write") + ("" if offset is None else "_at")
    call = getattr(file, method + ("_all" if collective else ""))
    with _Types() as types, _as_os_error():
        try:
            array, message, copy = describe(source, writable=reading), _NOTHING, None
            at = () if offset is None else (operator.index(offset),)
            if (first := at[0] if at else file.Get_position()) < 0:
                raise ValueError(f"its offset, {offset}, is negative")
            if array.on_device and not library.gpuio_core_serves(
                ctypes.c_void_p(MPI._handleof(file))
            ):
                raise ValueError(
                    "it is on a device, but gpuio does not handle this file: open the file after "
                    "`import gpuio`, and with gpuio_enable left on"
                )
            _, etype, filetype, representation = file.Get_view()
            types.kept(etype), types.kept(filetype)
            unit = _unit(types, etype, array.element)
            if array.nbytes % etype.size != 0:
                raise ValueError(f"its {array.nbytes} bytes are not whole etypes of {etype.size}")
            if array.nbytes > 0:
                given = array
                if representation == "external32" and not (reading or array.on_device):
                    _check_longs(unit, array.on_host())
                if not array.on_device and not array.is_dense:  # MPICH gets some strides wrong.
                    given = describe(copy := array.on_host().copy(order="C"), writable=reading)
                memory = MPI.memory.fromaddress(given.address % 2**64, 0)
                message = [memory, 1, types.strided(unit, given).Commit()]
            if reading:
                note_change(source)
        except Exception:
            if collective:  # The other ranks are waiting in the call.
                call(*(() if offset is None else (0,)), _NOTHING)
            raise
        call(*at, message, status := MPI.Status())
        if array.nbytes == 0:
            return
        if reading and copy is not None:
            array.on_host()[...] = copy
        # The count is undefined for a part of one element of our datatype.
        moved = array.nbytes if status.Get_count(message[2]) == 1 else status.Get_elements(MPI.BYTE)
        if reading and not array.on_device:
            moved = min(moved, _bytes_in_file(file, etype, first, array.nbytes))
        if moved != array.nbytes:
            raise (EOFError if reading else OSError)(
                f"only {moved} of its {array.nbytes} bytes were "
                + ("read before the end of the file" if reading else "written")
            )


def name_for_mpi(path: str) -> str:
    """ROMIO takes what comes before a colon for the name of a file system."""
    return "ufs:" + path if ":" in path and MPI.get_vendor()[0] != "Open MPI" else path


def _open(team: _core.Team, comm: Any, path: str, mode: int, hints: Mapping[str, str]) -> Any:
    info = MPI.Info.Create()
    try:
        with team.together(), _as_os_error():
            info.update(hints)
        with team.together(), _as_os_error():
            return MPI.File.Open(comm, name_for_mpi(path), mode, info)
    finally:
        info.Free()


def create(path: str, hints: Mapping[str, str]) -> None:
    """Makes an empty file. Hints such as its stripes count only then."""
    mode, hints = MPI.MODE_CREATE | MPI.MODE_WRONLY, {**hints, "gpuio_enable": "false"}
    _open(_core.ALONE, MPI.COMM_SELF, path, mode, hints).Close()


class SharedFile:
    """A checkpoint's file, as _core.PlainFile is. All but `done` is collective."""

    def __init__(
        self, team: _core.Team, path: str, reading: bool, hints: Mapping[str, str]
    ) -> None:
        # ROMIO's sieving takes time in the square of a host array's size, and needs file locks.
        hints = {"romio_ds_read": "disable", **hints, "romio_ds_write": "disable"}
        # A checkpoint is renamed after the close, so that must wait for the data.
        hints.update(gpuio_enable="true", gpuio_wait_at_close="true")
        self._team, self._reading = team, reading
        self._file = _open(
            team, team.comm, path, MPI.MODE_RDONLY if reading else MPI.MODE_WRONLY, hints
        )

    def _move(self, offset: int, message: list[Any]) -> None:
        call = self._file.Read_at_all if self._reading else self._file.Write_at_all
        # With HDF5 loaded, gpuio defers only the host memory that it is told is raw data.
        library.gpuio_core_may_defer(None, ctypes.c_size_t(1 << 62))
        try:
            with _as_os_error():
                call(offset, message, status := MPI.Status())
        finally:
            library.gpuio_core_may_defer(None, ctypes.c_size_t(0))
        if message[1] > 0 and status.Get_count(message[2]) != message[1]:
            raise OSError(f"only {status.Get_elements(MPI.BYTE)} bytes were transferred")

    def transfer(self, parts: Sequence[Part]) -> None:
        # The MPI may be left to move host memory. It may count in an int and get strides wrong.
        staged: list[Part] = []
        direct: list[Part] = []
        room = _LARGEST_COUNT
        for part in parts:
            size = 0 if part[0].on_device else part[0].nbytes
            fits = size == 0 or (size <= room and part[0].is_dense)
            room -= size * fits
            (direct if fits else staged).append(part)
        for chosen in staged, direct:
            if not self._team.any(bool(chosen)):
                continue
            arrays = [array for array, _ in chosen]
            with _Types() as types:
                with self._team.together():
                    view = types.bytes_of([place for _, place in chosen])
                    memory = types.bytes_of(arrays if chosen is direct else [])
                with self._team.together(), _as_os_error():
                    self._file.Set_view(0, MPI.BYTE, view)
                if chosen is staged:
                    _core.in_windows(
                        self._team,
                        self._reading,
                        arrays,
                        lambda at, window: self._move(at, [window, len(window), MPI.BYTE]),
                    )
                    continue
                with self._team.together():
                    self._move(0, [MPI.BOTTOM, 1, memory] if arrays else _NOTHING)

    def done(self) -> bool:
        return bool(library.gpuio_core_drained(ctypes.c_void_p(MPI._addressof(self._file))))

    def close(self, sync: bool = False) -> None:
        with _as_os_error():
            try:
                if sync:
                    self._file.Sync()
            finally:
                self._file.Close()
