"""A checkpoint's arrays to and from its file, by collective MPI-IO."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any

from mpi4py import MPI

from . import _core
from ._array import Part
from ._library import library
from ._mpi import NOTHING, Types, as_os_error


def _open(team: _core.Team, comm: Any, path: str, mode: int, hints: Mapping[str, str]) -> Any:
    # ROMIO takes what comes before a colon for the name of a file system.
    if ":" in path and MPI.get_vendor()[0] != "Open MPI":
        path = "ufs:" + path
    info = MPI.Info.Create()
    try:
        with team.together(), as_os_error():
            info.update(hints)
        with team.together(), as_os_error():
            return MPI.File.Open(comm, path, mode, info)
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
        # A checkpoint is renamed after the close, so that must wait for the data.
        hints = {**hints, "gpuio_enable": "true", "gpuio_wait_at_close": "true"}
        self._team, self._reading = team, reading
        mode = MPI.MODE_RDONLY if reading else MPI.MODE_WRONLY
        self._file = _open(team, team.comm, path, mode, hints)

    def transfer(self, parts: Sequence[Part]) -> None:
        """In one call, since write-behind would have a second one wait for the first."""
        call = self._file.Read_all if self._reading else self._file.Write_all
        with Types() as types:
            with self._team.together():
                memory, view = (types.bytes_of([part[side] for part in parts]) for side in (0, 1))
            with self._team.together(), as_os_error():
                self._file.Set_view(0, MPI.BYTE, view)
                # With HDF5 loaded, gpuio defers only the host memory that it is told is raw data.
                library.gpuio_core_may_defer(None, ctypes.c_size_t(1 << 62))
                types.callback(library.gpuio_core_may_defer, None, ctypes.c_size_t(0))
                call([MPI.BOTTOM, 1, memory] if parts else NOTHING, status := MPI.Status())
                if parts and status.Get_count(memory) != 1:
                    raise OSError(f"only {status.Get_elements(MPI.BYTE)} bytes were transferred")

    def done(self) -> bool:
        return bool(library.gpuio_core_drained(ctypes.c_void_p(MPI._addressof(self._file))))

    def close(self, sync: bool = False) -> None:
        with as_os_error():
            try:
                if sync:
                    self._file.Sync()
            finally:
                self._file.Close()
