"""Fills a dictionary from a checkpoint, which another job may be replacing meanwhile."""

from __future__ import annotations

import contextlib
import errno
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _catalog, _core
from ._errors import naming
from ._partial import Partial, regular_file
from ._protocols import note_change
from ._state import flatten, spelled

_MOST_TRIES = 100


def _open(team: _core.Team, name: str, stack: contextlib.ExitStack) -> tuple[Any, Any] | None:
    """Collective: h5py's file, or why it did not open, and gpuio's. None if they may differ.

    Each rank holds the file that the name had before a vote. If the name still has it afterwards,
    then it had it at the vote and at every open, on all ranks.
    """
    from . import _layout

    with team.together():
        regular_file(name)
        held = os.fstat(stack.enter_context(open(name, "rb", buffering=0)).fileno())
        try:
            by_h5py = stack.enter_context(_layout.open_to_read(name))
        except BlockingIOError as error:  # The first rank may have it open for writing.
            if team.rank == 0:
                raise
            by_h5py = error
    if team.size == 1:  # Its host memory would be left to the MPI, which gets some strides wrong.
        file: Any = _core.PlainFile(name, True, {})
    else:
        from . import _shared_file

        file = _shared_file.SharedFile(team, name, True, {})
    stack.callback(file.close)
    with team.together():
        replaced = not os.path.samestat(held, os.stat(name))
    return None if team.any(replaced) else (by_h5py, file)


def _open_one_save(team: _core.Team, path: str, stack: contextlib.ExitStack) -> tuple[Any, Any]:
    for tries in range(_MOST_TRIES):
        with contextlib.ExitStack() as attempt, contextlib.ExitStack() as links:
            name = path
            # Saves may come faster than the ranks can open a file, but they leave a link alone.
            with contextlib.suppress(OSError):
                if tries > 0 and team.rank == 0:
                    links.callback((link := Partial(real := os.path.realpath(path))).remove)
                    os.link(real, link.name)
                    name = link.name
            if files := _open(team, team.firsts(name), attempt):
                stack.push(attempt.pop_all())
                stack.push(links.pop_all())
                return files
    raise OSError(errno.EBUSY, "it was replaced each time that it was being opened", path)


def load(path: str | os.PathLike[str], into: Mapping[str, object], comm: Any = None) -> None:
    """Fills each array of `into`, and replaces each plain value. Every rank of `comm` calls it.

    The ranks and their parts need not be those of the save. A missing key, or a wrong shape or
    type, raises before anything is changed.
    """
    with contextlib.closing(_core.Team(comm)) as team, contextlib.ExitStack() as stack:
        with team.together():
            from . import _hdf5, _layout

            path, entries = os.fsdecode(path), flatten("into", into, loading=True)
        path = _catalog.same_path(team, path)
        totals = _catalog.combine(team, "into", entries, {})
        by_h5py, file = _open_one_save(team, path, stack)
        with team.together():
            found = _layout.find(by_h5py, totals) if team.rank == 0 else None
        offsets, values = team.firsts(found)
        with team.together():
            for key, (_, array, start, source) in entries.items():
                note_change(source)
                if array and key not in offsets and array.nbytes:
                    if isinstance(by_h5py, OSError):
                        raise by_h5py
                    with naming(spelled("into", key)):
                        dataset = _layout.open_dataset(by_h5py, key)
                        _hdf5.move_box(dataset, array, start, True)
        with naming(path):
            file.transfer(_catalog.parts(entries, totals, offsets))
    for key in values.keys() & entries.keys():
        (holder, own), value = entries[key].source, values[key]
        as_python = isinstance(value, np.generic) and not isinstance(holder[own], np.generic)
        holder[own] = value.item() if as_python else value


def contents(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Returns each key of a checkpoint with its shape and type, such as "bfloat16".

    A dictionary's key has a dictionary of those. A string, None or a list has the type "object".
    """
    from . import _layout

    regular_file(os.fsdecode(path))
    with _layout.open_to_read(os.fsdecode(path)) as file:
        return _layout.listing(file)
