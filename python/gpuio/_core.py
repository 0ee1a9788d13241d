"""The core's vote, cutter, rounds and ring. src/api/python.h describes each call."""

from __future__ import annotations

import array
import contextlib
import ctypes
import functools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from ctypes import CFUNCTYPE, POINTER, byref, c_int, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any

from ._array import Array, Part, Shape
from ._errors import decoded, encoded
from ._library import library

_Reason = ctypes.c_char * 256
_Visit = CFUNCTYPE(None, POINTER(c_uint64), POINTER(c_uint64))
_Call = CFUNCTYPE(c_int, c_size_t, c_void_p, c_void_p)
_ROUND_ALONE, _ROUND_OF_CHUNKS = 0, 2  # enum gpuio_round
library.gpuio_core_window_size.restype = c_size_t


def _call(function: Any, *arguments: object) -> None:
    if code := function(*arguments, reason := _Reason()):
        raise decoded(code, reason.value.decode(errors="replace"))


def _tell(error: BaseException, reason: Any) -> int:
    code, text = encoded(error)
    reason.value = text.encode(errors="replace")[: len(reason) - 1]
    return code


def _table(arrays: Sequence[Array]) -> bytes:
    fields = [len(arrays)]
    for one in arrays:
        fields += (one.address, one.element.size, len(one.shape), *one.shape, *one.strides)
    return array.array("q", fields).tobytes()


class Team:
    """The ranks of an mpi4py communicator, or with None this process alone. All is collective."""

    def __init__(self, comm: Any) -> None:
        self.comm, self.rank, self.size, self.handle = comm, 0, 1, c_void_p()
        if comm is None:
            return
        if not hasattr(comm, "Allreduce"):
            raise TypeError(f"comm is a {type(comm).__name__}, not an mpi4py communicator")
        from mpi4py import MPI

        self.rank, self.size = comm.rank, comm.size
        _call(library.gpuio_core_team_open, c_void_p(MPI._addressof(comm)), byref(self.handle))

    def close(self) -> None:
        library.gpuio_core_team_close(self.handle)
        self.handle = c_void_p()

    def any(self, mine: bool) -> bool:
        _call(library.gpuio_core_team_vote, self.handle, byref(value := c_int64(mine)), 0)
        return value.value != 0

    def firsts(self, value: Any) -> Any:
        """The first rank's value."""
        return value if self.size == 1 else self.comm.bcast(value)

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        """If the body raises on any rank, this raises on all."""
        try:
            yield
        except Exception as error:
            code = _tell(error, reason := _Reason())
            library.gpuio_core_team_vote(self.handle, byref(c_int64()), code, reason)
            raise
        self.any(False)


ALONE = Team(None)


@functools.cache
def window_bytes(large: bool) -> int:
    """A large window is for a call that costs messages, or that compresses on several threads."""
    return int(library.gpuio_core_window_size(None, _ROUND_OF_CHUNKS if large else _ROUND_ALONE))


def cut(axes: Sequence[range], chunk: Sequence[int], most: int, whole: bool) -> list[list[Shape]]:
    """Returns the start and the shape of each part. With `whole`, no chunk is in two."""
    fields = [n for a, length in zip(axes, chunk) for n in (a.start, a.step, len(a), length)]
    parts: list[list[Shape]] = []
    visit = _Visit(lambda *part: parts.append([tuple(half[: len(axes)]) for half in part]))
    table = array.array("q", fields).tobytes()
    _call(library.gpuio_core_cut, table, c_size_t(len(axes)), c_uint64(most), whole, visit)
    return parts


def rounds(
    team: Team,
    reading: bool,
    arrays: Sequence[Array],
    ends: Sequence[int],
    call: Callable[[int, int | None], None],
) -> None:
    """Gives `call` each window's number and address, which is None in a round without one."""
    raised: list[BaseException] = []

    def guarded(index: int, window: int | None, reason: int) -> int:
        try:
            call(index, window)
        except BaseException as error:
            raised.append(error)
            return _tell(error, _Reason.from_address(reason))
        return 0

    windows = _table(arrays), array.array("q", ends).tobytes(), c_size_t(len(ends))
    try:
        _call(library.gpuio_core_rounds, team.handle, reading, *windows, _Call(guarded))
    except Exception:
        if not raised:
            raise
    if raised:
        raise raised[0]


class PlainFile:
    """A checkpoint's file, in a process that uses no MPI for it."""

    def __init__(self, path: str, reading: bool, hints: Mapping[str, str]) -> None:
        self._path, self._reading, self._transfer = os.fsencode(path), reading, c_void_p()
        words = [word.encode() for hint in hints.items() for word in hint]
        self._hints = (ctypes.c_char_p * (len(words) + 1))(*words)
        self._descriptor = os.open(path, os.O_RDONLY if reading else os.O_RDWR)

    def transfer(self, parts: Sequence[Part]) -> None:
        """Once only. The parts are in the order of the file."""
        tables = [_table([part[side] for part in parts]) for side in (0, 1)]
        file = self._descriptor, self._path, self._hints
        start = library.gpuio_core_transfer_start
        _call(start, self._reading, *file, *tables, byref(self._transfer))

    def done(self) -> bool:
        return bool(library.gpuio_core_transfer_done(self._transfer))

    def close(self, sync: bool = False) -> None:
        try:
            if self._transfer:
                _call(library.gpuio_core_transfer_end, self._transfer)
            if sync:
                os.fsync(self._descriptor)
        finally:
            os.close(self._descriptor)
