"""A checkpoint as an HDF5 file: dictionaries are groups, and all else is a dataset."""

from __future__ import annotations

import contextlib
import io
import math
from collections.abc import Iterator, Mapping
from typing import Any

import h5py

from . import _core, _hdf5
from ._array import replaced
from ._catalog import Total
from ._errors import named, naming
from ._state import Entry, from_json, key_of, spelled

_FORMAT = ("v110", "latest")  # The oldest in which all metadata has checksums.
_SURVIVES_A_FAILED_CLOSE = (1, 14, 6)
_ENCODING = "gpuio_encoding"
_SMALLEST_COMPRESSED, _CHUNK_BYTES = 4 << 10, 1 << 20
_IN_UTF8 = h5py.h5p.create(h5py.h5p.LINK_CREATE)
_IN_UTF8.set_char_encoding(h5py.h5t.CSET_UTF8)


class _Sink(io.FileIO):
    """Keeps a failure from HDF5, which may drop one that comes in a close, or crash after it."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            rest = memoryview(data).cast("B")
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error.with_traceback(None)
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        try:
            super().truncate(size)
        except OSError as error:
            self.failure = self.failure or error
        return size or 0


@contextlib.contextmanager
def _open_to_write(name: str, mode: str) -> Iterator[Any]:
    with _Sink(name, "r+") as sink:
        try:
            with h5py.File(sink, mode, libver=_FORMAT) as file:
                yield file
        finally:
            if sink.failure:
                raise sink.failure


def _open_to_compress(name: str) -> Any:
    if h5py.version.hdf5_version_tuple < _SURVIVES_A_FAILED_CLOSE:
        return _open_to_write(name, "r+")
    # A parallel HDF5 hides that a sink is serial, and gpuio would then not compress. With no
    # cache, a chunk's failure comes in its write, and not where h5py would ignore it.
    return h5py.File(name, "r+", libver=_FORMAT, rdcc_nbytes=0)


def _create_dataset(file: Any, path: str, total: Total, properties: Any) -> Any:
    kind, space = _hdf5.type_of(total.form.element), h5py.h5s.create_simple(total.shape)
    return h5py.h5d.create(file.id, path.encode(), kind, space, properties, _IN_UTF8)


def _properties() -> Any:
    properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    properties.set_obj_track_times(False)
    return properties


def create(name: str, totals: Mapping[str, Total], compress: bool) -> dict[str, int]:
    """Returns where there is room for each array, but for those that are to be compressed."""
    unfilled, offsets = _properties(), {}
    unfilled.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    unfilled.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
    with _open_to_write(name, "w") as file:
        for path, total in totals.items():
            try:
                if total.form.kind == "a dictionary":
                    file.create_group(path)
                elif total.form.element is None:
                    file[path] = total.values
                    if total.form.kind == "JSON":
                        file[path].attrs[_ENCODING] = "json"
                elif not compress or total.nbytes < _SMALLEST_COMPRESSED:
                    offsets[path] = _create_dataset(file, path, total, unfilled).get_offset() or 0
            except Exception as error:
                raise named(spelled("arrays", path), error) from error
    return offsets


def _deflated(total: Total, level: int) -> Any:
    """Chunks that are nearly cubes suit a restart on any decomposition."""
    shape, size = total.shape, total.nbytes // math.prod(total.shape)
    while math.prod(shape) * size > _CHUNK_BYTES:
        shape = replaced(shape, shape.index(max(shape)), math.ceil(max(shape) / 2))
    properties = _properties()
    properties.set_chunk(shape)
    properties.set_shuffle()
    properties.set_deflate(level)
    return properties


def compress(
    team: _core.Team, name: str, totals: Mapping[str, Total], mine: Mapping[str, Entry], level: int
) -> None:
    """Collective. The ranks take turns, since parallel HDF5 hangs once a write has failed."""
    for turn in range(team.size):
        with team.together():
            if turn != team.rank:
                continue
            with _open_to_compress(name) as file:
                for path, total in totals.items():
                    if turn == 0:
                        _create_dataset(file, path, total, _deflated(total, level))
                    if (own := mine.get(path)) and own.array:
                        with naming(spelled("arrays", path)):
                            _hdf5.move_box(open_dataset(file, path), own.array, own.start, False)


def open_dataset(file: Any, path: str) -> Any:
    try:
        return h5py.h5d.open(file.id, path.encode())
    except (KeyError, ValueError) as error:
        if "checksum" in str(error):
            raise OSError(f"{file.filename} is damaged: {error}") from None
        if isinstance(file.get(path), h5py.Group):
            raise TypeError(f"{file.filename} has a dictionary there") from None
        raise KeyError(f"{file.filename} has no such array or value") from error


def open_to_read(name: str) -> Any:
    file = h5py.File(name, "r")
    # HDF5 shares a file that this process has open for writing, but flushes only a handle's own.
    if file.id.get_intent() & h5py.h5f.ACC_RDWR:
        for handle in h5py.h5f.get_obj_ids(file.id, h5py.h5f.OBJ_FILE | h5py.h5f.OBJ_DATASET):
            h5py.h5f.flush(handle)
    return file


def _value(file: Any, dataset: Any) -> object:
    if dataset.shape != ():
        raise TypeError(f"it is a plain value, but {file.filename} has an array of {dataset.shape}")
    if h5py.check_string_dtype(dataset.dtype) is None:
        return dataset[()]
    text = dataset.asstr("utf-8")[()]
    return from_json(text) if dataset.attrs.get(_ENCODING) == "json" else text


def _offset(file: Any, dataset: Any, total: Total) -> int | None:
    """None if another program has compressed it, or made the name a link to another file."""
    element = total.form.element
    assert element
    as_in_memory = dataset.get_type().equal(_hdf5.type_of(element))
    if not as_in_memory and (stored := _hdf5.element_of(dataset).name) != element.name:
        raise TypeError(f"its type is {element.name}, but {file.filename} has {stored}")
    if (shape := dataset.get_space().shape) != total.shape:
        raise ValueError(f"its global shape is {total.shape}, but {file.filename} has {shape}")
    offset: int = dataset.get_offset() or 0
    # Where there is none, HDF5 may add the user block, a power of two, to its "undefined" of -1.
    return offset if as_in_memory and offset & (offset + 1) else None


def find(file: Any, totals: Mapping[str, Total]) -> tuple[dict[str, int], dict[str, object]]:
    """Checks every key. Returns where the arrays are that need no HDF5, and the plain values."""
    paths, values, this_file = {}, {}, file.id.fileno
    for path, total in totals.items():
        try:
            if total.form.kind == "a value":
                values[path] = _value(file, h5py.Dataset(open_dataset(file, path)))
            elif total.form.element:
                offset = _offset(file, dataset := open_dataset(file, path), total)
                if offset and dataset.fileno == this_file:
                    paths[offset] = path  # A view cannot have both of two links to one dataset.
        except Exception as error:
            raise named(spelled("into", path), error) from error
    return {path: offset for offset, path in paths.items()}, values


def listing(group: Any, above: tuple[Any, ...] = ()) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name in group:
        # A soft link may lead nowhere, but an object that does not open is damaged.
        item = (
            group[name]
            if isinstance(group.get(name, getlink=True), h5py.HardLink)
            else group.get(name)
        )
        if isinstance(item, h5py.Dataset):
            found[key_of(name)] = item.shape, _hdf5.element_of(item.id).name
        elif isinstance(item, h5py.Group) and item not in (*above, group):
            found[key_of(name)] = listing(item, (*above, group))
    return found
