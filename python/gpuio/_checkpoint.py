"""A dictionary of arrays as a plain HDF5 file.

The first rank lays the file out with h5py, which may be a serial build: each array is a contiguous
dataset. With a communicator, all ranks then move their bytes in one collective MPI-IO call.
"""

from __future__ import annotations

import contextlib
import dataclasses
import errno
import functools
import itertools
import operator
import os
import secrets
import warnings
import weakref
from collections.abc import Mapping
from typing import Any

from . import _posix, _staging
from ._array import Array
from ._catalog import Offer, Part, Place, dataset_name, key_of, lay_out, share_whole_arrays
from ._protocols import describe
from ._team import Team, naming


@dataclasses.dataclass(frozen=True)
class Shard:
    """One rank's part of an array. The parts are joined along `axis`, in the order of the ranks."""

    array: object
    axis: int = 0


def _describe_all(
    argument: str, given: Mapping[str, object], writable: bool
) -> tuple[dict[str, Array], dict[str, Offer]]:
    if not isinstance(given, Mapping):
        raise TypeError(f"{argument} is a {type(given).__name__}, not a dictionary")
    arrays, offers = {}, {}
    for key, value in given.items():
        name = f"{argument}[{key!r}]"
        if not isinstance(key, str):
            raise TypeError(f"{name}: its key is not a string")
        array = describe(name, value.array if isinstance(value, Shard) else value, writable)
        axis = None
        if isinstance(value, Shard):
            with naming(name):
                axis = operator.index(value.axis)
                if not -len(array.shape) <= axis < len(array.shape):
                    raise ValueError(f"its shape is {array.shape}, which has no axis {axis}")
            axis %= len(array.shape)
        arrays[key], offers[key] = array, Offer(array.shape, array.element, axis)
    return arrays, offers


def _open_dataset(file: Any, key: str) -> Any:
    import h5py

    return h5py.h5d.open(file.id, dataset_name(key).encode())


def _read_by_h5py(path: str, arrays: dict[str, Array], places: dict[str, Place]) -> None:
    import h5py

    from . import _hdf5

    with h5py.File(path, "r") as file:
        for key, place in places.items():
            array = arrays[key]
            part = tuple(slice(start, start + n) for start, n in zip(place.corner, array.shape))
            _staging.transfer(_hdf5.tiles(_open_dataset(file, key), array, part, True), True)


def _create(path: str, offers: list[dict[str, Offer]]) -> list[dict[str, Place]]:
    """Makes the file with room for every array, and writes none."""
    import h5py

    from . import _hdf5

    places = lay_out("arrays", offers)
    share_whole_arrays(offers, places)
    unfilled = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    unfilled.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    unfilled.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
    unfilled.set_obj_track_times(False)
    in_utf8 = h5py.h5p.create(h5py.h5p.LINK_CREATE)
    in_utf8.set_char_encoding(h5py.h5t.CSET_UTF8)
    offsets: dict[str, int | None] = {}
    with h5py.File(path, "x") as file:
        for key, place in itertools.chain.from_iterable(own.items() for own in places):
            if key not in offsets:
                with naming(f"arrays[{key!r}]"):
                    kind, space = _hdf5.type_of(place.element), h5py.h5s.create_simple(place.shape)
                    name = dataset_name(key).encode()
                    dataset = h5py.h5d.create(file.id, name, kind, space, unfilled, in_utf8)
                offsets[key] = dataset.get_offset()
    return [{k: dataclasses.replace(p, offset=offsets[k]) for k, p in o.items()} for o in places]


def _find(path: str, offers: list[dict[str, Offer]]) -> list[dict[str, Place]]:
    """Checks every array against the file before any is changed."""
    import h5py

    from . import _hdf5

    places = lay_out("into", offers)
    with h5py.File(path, "r") as file:

        @functools.cache
        def offset_of(key: str, wanted: Place) -> int | None:
            if not file.id.links.exists(dataset_name(key).encode()):
                raise KeyError(f"{path} has no such array")
            dataset = _open_dataset(file, key)
            stored = _hdf5.element_of(dataset)
            if stored.name != wanted.element.name:
                raise TypeError(f"its type is {wanted.element.name}, but {path} has {stored.name}")
            if dataset.shape != wanted.shape:
                raise ValueError(
                    f"its shape, with any shards joined, is {wanted.shape}, "
                    f"but {path} has {dataset.shape}"
                )
            # Another program may have compressed it, or made the name a link to another file.
            as_in_memory = dataset.get_type() == _hdf5.type_of(wanted.element)
            in_this_file = dataset.fileno == file.id.fileno
            offset: int | None = dataset.get_offset() if as_in_memory and in_this_file else None
            return offset if dataset.get_storage_size() > 0 else None

        for own in places:
            for key, place in own.items():
                with naming(f"into[{key!r}]"):
                    offset = offset_of(key, dataclasses.replace(place, corner=()))
                own[key] = dataclasses.replace(place, offset=offset)
    return places


def _direct_parts(arrays: dict[str, Array], places: dict[str, Place]) -> list[Part]:
    """Those that can be moved without h5py, in the order of the file."""
    parts = [(arrays[k], p) for k, p in places.items() if p.offset is not None and arrays[k].nbytes]
    return sorted(parts, key=lambda part: part[1].offset or 0)


def _sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Saving:
    """A checkpoint that has left its arrays, but does not have its final name yet."""

    def __init__(self, team: Team, path: str, partial: str, sync: bool) -> None:
        self._team, self._path, self._partial, self._sync = team, path, partial, sync
        self._file: Any = None
        message = f"{path} was not saved, since nothing called wait(); {partial} is left over"
        self._unfinished = weakref.finalize(self, warnings.warn, message, RuntimeWarning)
        self._failure: BaseException | None = None

    def _close(self) -> None:
        if self._file is not None:
            from . import _mpi

            file, self._file = self._file, None
            _mpi.close_file(file, self._sync)
        elif self._sync:
            _sync(self._partial)

    def _abandon(self, failure: BaseException) -> None:
        self._unfinished.detach()
        self._failure, self._sync = failure, False
        # Only an Exception has reached every rank, and the close is collective.
        if isinstance(failure, Exception):
            with contextlib.suppress(OSError):
                self._close()
        if self._team.rank == 0:
            with contextlib.suppress(OSError):
                os.unlink(self._partial)

    def wait(self) -> None:
        """Collective: waits for the data, and renames the file or raises on every rank."""
        if self._failure is not None:
            raise self._failure
        if self._unfinished.detach() is None:
            return
        try:
            with naming(self._path):
                with self._team.together():
                    self._close()
                with self._team.together():
                    if self._team.rank == 0:
                        os.replace(self._partial, self._path)
                        if self._sync:
                            _sync(os.path.dirname(self._path))
        except BaseException as failure:
            self._abandon(failure)
            raise


def save(
    path: str | os.PathLike[str],
    arrays: Mapping[str, object],
    comm: Any = None,
    *,
    wait: bool = True,
    sync: bool = False,
) -> Saving:
    """Stores each array as a dataset of an HDF5 file. Every rank of `comm` calls it.

    A `Shard` is a rank's part of an array. Any other array is whole: ranks that have its key are
    taken to have the same values. The file replaces `path` only once every rank has written its
    part without error, and with `sync` only once that is on stable storage.

    With `wait=False` it returns as soon as the arrays may be changed again, which with
    write-behind is after one copy. Every rank must then call the result's `wait`.
    """
    team = Team(comm)
    with team.together():
        path = os.path.realpath(os.fsdecode(path))
        described, offers = _describe_all("arrays", arrays, writable=False)
        if team.rank == 0 and os.path.isdir(path):
            raise IsADirectoryError(errno.EISDIR, "a checkpoint cannot replace a folder", path)
    name = team.decide(path, lambda paths: [f".gpuio-{secrets.token_hex(6)}.partial"] * len(paths))
    partial = os.path.join(os.path.dirname(path), name)
    saving = Saving(team, path, partial, sync)
    try:
        places = team.decide(offers, functools.partial(_create, partial))
        parts = _direct_parts(described, places)
        if comm is None:
            _posix.transfer_batch(partial, parts, reading=False)
        else:
            from . import _mpi

            with naming(path):
                with team.together():
                    saving._file = _mpi.open_file(comm, partial, reading=False)
                _mpi.transfer_batch(team, saving._file, parts, reading=False)
    except BaseException as failure:
        saving._abandon(failure)
        raise
    if wait:
        saving.wait()
    return saving


def load(path: str | os.PathLike[str], into: Mapping[str, object], comm: Any = None) -> None:
    """Fills each array of `into` from the file's array of that key. Every rank of `comm` calls it.

    The ranks and their shards need not be those of the save. A missing key, or a wrong shape or
    type, raises before any array is changed.
    """
    team = Team(comm)
    with team.together():
        path = os.path.abspath(os.fsdecode(path))
        described, offers = _describe_all("into", into, writable=True)
    places = team.decide(offers, functools.partial(_find, path))
    parts = _direct_parts(described, places)
    if comm is None:
        _posix.transfer_batch(path, parts, reading=True)
    else:
        from . import _mpi

        with naming(path):
            with team.together():
                file = _mpi.open_file(comm, path, reading=True)
            try:
                _mpi.transfer_batch(team, file, parts, reading=True)
            finally:
                _mpi.close_file(file)
    rest = {k: p for k, p in places.items() if p.offset is None and described[k].nbytes}
    with team.together():
        if rest:
            _read_by_h5py(path, described, rest)


def contents(path: str | os.PathLike[str]) -> dict[str, tuple[tuple[int, ...], str]]:
    """Returns each key of a checkpoint with its array's shape and type, such as "bfloat16"."""
    import h5py

    from . import _hdf5

    with h5py.File(path, "r") as file:
        return {
            key_of(name): (item.shape, _hdf5.element_of(item.id).name)
            for name, item in file.items()
            if isinstance(item, h5py.Dataset)
        }
