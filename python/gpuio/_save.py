"""Saves a dictionary. The first rank lays the file out with h5py, and then all move their bytes."""

from __future__ import annotations

import contextlib
import heapq
import os
import re
import sys
import warnings
import weakref
from collections.abc import Iterator, Mapping
from typing import Any

from . import _catalog, _core
from ._errors import naming
from ._partial import Partial
from ._state import flatten, spelled

_JOB_SIZES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS", "WORLD_SIZE")


def _is_one_of_several() -> bool:
    mpi, pool = sys.modules.get("mpi4py.MPI"), sys.modules.get("multiprocessing")
    if mpi and mpi.Is_initialized() and not mpi.Is_finalized() and mpi.COMM_WORLD.size > 1:
        return True
    launched = any(os.environ.get(name, "1") not in ("", "1") for name in _JOB_SIZES)
    return launched or bool(pool and pool.parent_process())


def _hints(given: Mapping[str, object] | None, write_behind: object) -> dict[str, str]:
    if not isinstance(given or {}, Mapping):
        raise TypeError(f"hints is a {type(given).__name__}, not a dictionary")
    hints = {
        str(k): str(v).lower() if isinstance(v, bool) else str(v) for k, v in (given or {}).items()
    }
    if write_behind is not None:
        if not re.fullmatch(r"(?i) *\d+(\.\d+)? *([kmgt]i?)?b? *", str(write_behind)):
            raise ValueError(f"write_behind is {write_behind!r}, not a size such as '2G'")
        hints["gpuio_write_behind"] = str(write_behind)
    return hints


def _left_to_others(team: _core.Team, totals: Mapping[str, _catalog.Total]) -> Iterator[str]:
    """A whole array that every rank has goes to the one with the least to write so far."""
    loads = [(0, rank) for rank in range(min(team.size, len(totals)))]
    for path, total in totals.items() if team.size > 1 else ():
        if total.form.kind == "whole":
            load, writer = loads[0] if total.ranks == team.size else (0, total.rank)
            if total.ranks == team.size:
                heapq.heapreplace(loads, (load + total.nbytes, writer))
            if writer != team.rank:
                yield path


class Saving:
    """A checkpoint that has left its arrays, but may not have its final name yet."""

    def __init__(self, team: _core.Team, sync: bool) -> None:
        self._team, self._sync, self._path = team, sync, ""
        self._partial: Partial | None = None  # On the first rank.
        self._file: Any = None  # Until the save has ended.
        self._failure: BaseException | None = None
        message = "a checkpoint was not saved, since nothing called wait()"
        self._warning = weakref.finalize(self, warnings.warn, message, RuntimeWarning)

    def _start(
        self, path: Any, given: object, hints: Any, write_behind: object, level: Any
    ) -> None:
        team, offsets = self._team, {}
        with team.together():
            from . import _layout

            path, hints = os.fsdecode(path), _hints(hints, write_behind)
            if level is not None and (isinstance(level, bool) or level not in range(10)):
                raise ValueError(f"compression is {level!r}, not a level from 0 to 9")
            entries = flatten("arrays", given, loading=False)
            sums = _catalog.samples(entries) if team.size > 1 else {}
        for key, entry in entries.items() if team.comm is None and _is_one_of_several() else ():
            if entry.form.kind == "a shard":
                raise ValueError(
                    f"{spelled('arrays', key)}: a Shard in a job of several processes needs "
                    "their communicator as comm, or MPI.COMM_SELF if the file is this one's alone"
                )
        self._path = _catalog.same_path(team, path)
        totals = _catalog.combine(team, "arrays", entries, sums)
        _catalog.check_blocks(totals)
        for key in _left_to_others(team, totals):
            entries.pop(key, None)
        if team.comm is not None:
            from . import _shared_file

        with naming(self._path):
            with team.together():
                if team.rank == 0:
                    self._partial = Partial(os.path.realpath(self._path))
                    self._partial.remove_dead_ones()
                    if team.comm is not None:
                        _shared_file.create(self._partial.name, hints)
                    self._partial.create()
                    offsets = _layout.create(self._partial.name, totals, bool(level))
                    self._partial.reserve()
            decided = self._partial and self._partial.name, offsets, level, self._sync
            name, offsets, level, self._sync = team.firsts(decided)
            if rest := {p: t for p, t in totals.items() if t.form.element and p not in offsets}:
                _layout.compress(team, name, rest, entries, int(level))
            if team.comm is None:
                self._file = _core.PlainFile(name, False, hints)
            else:
                self._file = _shared_file.SharedFile(team, name, False, hints)
            self._file.transfer(_catalog.parts(entries, totals, offsets))

    def _end(self, failure: BaseException | None) -> None:
        self._failure, file, self._file = failure, self._file, None
        self._warning.detach()
        # Only an Exception has reached every rank, and both closes are collective.
        if failure is None or isinstance(failure, Exception) or self._team.size == 1:
            with contextlib.suppress(Exception):
                file and file.close()
            self._team.close()
        if self._partial:
            self._partial.remove()

    def done(self) -> bool:
        """Collective: whether the checkpoint is in place. It never waits for data to be written.

        Once every rank has written its data, this does what is left of `wait`.
        """
        if self._file and self._team.any(not self._file.done()):
            return False
        self.wait()
        return True

    def wait(self) -> None:
        """Collective: waits for the data, and renames the file or raises on every rank."""
        if self._failure is not None:
            raise self._failure
        file, self._file = self._file, None
        if file is None:
            return
        try:
            with naming(self._path):
                with self._team.together():
                    file.close(self._sync)
                with self._team.together():
                    if self._partial:
                        self._partial.publish(self._sync)
                        self._partial.remove()
        except BaseException as failure:
            self._end(failure)
            raise
        self._end(None)


def save(
    path: str | os.PathLike[str],
    arrays: Mapping[str, object],
    comm: Any = None,
    wait: bool = True,
    sync: bool = False,
    *,
    write_behind: int | str | None = None,
    hints: Mapping[str, object] | None = None,
    compression: int | None = None,
) -> Saving:
    """Stores arrays, plain values and dictionaries of them in an HDF5 file. Collective on `comm`.

    A `Block` or a `Shard` is a rank's part of an array. Anything else must be the same on all the
    ranks that have its key. The file replaces `path` only once every rank has written its part
    without error, and with `sync` only once that is on stable storage.

    With `wait=False` it returns as soon as the arrays may be changed again, which is after one copy
    of those that fit in `write_behind` bytes. Every rank must then call the result's `wait`.
    `hints` are gpuio's and the MPI's, and `compression` is a level of deflate.
    """
    saving = Saving(_core.Team(comm), sync)
    try:
        saving._start(path, arrays, hints, write_behind, compression)
    except BaseException as failure:
        saving._end(failure)
        raise
    if wait:
        saving.wait()
    return saving
