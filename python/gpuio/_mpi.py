"""Arrays to and from mpi4py's files. Strides become a datatype, and libgpuio does the rest."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from mpi4py import MPI
from mpi4py.util import dtlib

from ._array import Array, Element
from ._library import library
from ._protocols import describe, note_change

# Without the large-count calls, which many MPIs lack or get wrong, a count is an int.
_LARGEST_COUNT = 1 << 30
NOTHING: list[Any] = [None, 0, MPI.BYTE]
_ERRNO_OF = {
    MPI.ERR_NO_SPACE: errno.ENOSPC,
    MPI.ERR_QUOTA: errno.EDQUOT,
    MPI.ERR_ACCESS: errno.EACCES,
    MPI.ERR_NO_SUCH_FILE: errno.ENOENT,
}


class Types(contextlib.ExitStack):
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
def as_os_error() -> Iterator[None]:
    try:
        yield
    except MPI.Exception as error:
        number, text = _ERRNO_OF.get(error.Get_error_class()), error.Get_error_string()
        raise (OSError(number, text) if number else OSError(text)) from error


def _unit(types: Types, etype: Any, element: Element) -> Any:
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
    with Types() as types, as_os_error():
        try:
            array, message, copy = describe(source, writable=reading), NOTHING, None
            at = () if offset is None else (operator.index(offset),)
            if (first := at[0] if at else file.Get_position()) < 0:
                raise ValueError(f"its offset, {offset}, is negative")
            handle = ctypes.c_void_p(MPI._handleof(file))
            if array.on_device and not library.gpuio_core_serves(handle):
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
                call(*(() if offset is None else (0,)), NOTHING)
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
