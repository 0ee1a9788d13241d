"""A checkpoint's arrays to and from its file, by collective MPI-IO."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any

from mpi4py import MPI

from . import _core, _mpi
from ._array import Part
from ._library import library
from ._mpi import Types, as_os_error


def name_for_mpi(path: str) -> str:
    """ROMIO takes what comes before a colon for the name of a file system."""
    return "ufs:" + path if ":" in path and MPI.get_vendor()[0] != "Open MPI" else path


def _open(team: _core.Team, comm: Any, path: str, mode: int, hints: Mapping[str, str]) -> Any:
    info = MPI.Info.Create()
    try:
        with team.together(), as_os_error():
            info.update(hints)
        with team.together(), as_os_error():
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
        mode = MPI.MODE_RDONLY if reading else MPI.MODE_WRONLY
        self._file = _open(team, team.comm, path, mode, hints)

    def _move(self, offset: int, data: Any, datatype: Any = MPI.BYTE) -> None:
        count = len(data) if datatype == MPI.BYTE else 1
        call = self._file.Read_at_all if self._reading else self._file.Write_at_all
        # With HDF5 loaded, gpuio defers only the host memory that it is told is raw data.
        library.gpuio_core_may_defer(None, ctypes.c_size_t(1 << 62))
        try:
            with as_os_error():
                call(offset, [data, count, datatype], status := MPI.Status())
        finally:
            library.gpuio_core_may_defer(None, ctypes.c_size_t(0))
        if count > 0 and status.Get_count(datatype) != count:
            raise OSError(f"only {status.Get_elements(MPI.BYTE)} bytes were transferred")

    def transfer(self, parts: Sequence[Part]) -> None:
        # The MPI may be left to move host memory. It may count in an int and get strides wrong.
        staged: list[Part] = []
        direct: list[Part] = []
        room = _mpi.LARGEST_COUNT
        for part in parts:
            size = 0 if part[0].on_device else part[0].nbytes
            fits = size == 0 or (size <= room and part[0].is_dense)
            room -= size * fits
            (direct if fits else staged).append(part)
        for chosen in staged, direct:
            if not self._team.any(bool(chosen)):
                continue
            arrays = [array for array, _ in chosen]
            with Types() as types:
                with self._team.together():
                    view = types.bytes_of([place for _, place in chosen])
                    memory = types.bytes_of(arrays if chosen is direct else [])
                with self._team.together(), as_os_error():
                    self._file.Set_view(0, MPI.BYTE, view)
                if chosen is staged:
                    _core.in_windows(self._team, self._reading, arrays, self._move)
                    continue
                with self._team.together():
                    self._move(0, MPI.BOTTOM if arrays else bytearray(), memory)

    def done(self) -> bool:
        return bool(library.gpuio_core_drained(ctypes.c_void_p(MPI._addressof(self._file))))

    def close(self, sync: bool = False) -> None:
        with as_os_error():
            try:
                if sync:
                    self._file.Sync()
            finally:
                self._file.Close()
