"""One array to or from an h5py dataset or an mpi4py file."""

from __future__ import annotations

import sys

from ._errors import named


def _is_a(target: object, module: str, kind: str) -> bool:
    """Imports nothing: whoever has such an object has imported its module."""
    return module in sys.modules and isinstance(target, getattr(sys.modules[module], kind))


def _transfer(
    place: object, array: object, where: object, offset: int | None, collective: bool, reading: bool
) -> None:
    name = "out" if reading else "array"
    is_dataset = _is_a(place, "h5py", "Dataset")
    if not is_dataset and not _is_a(place, "mpi4py.MPI", "File"):
        raise TypeError(f"a {type(place).__name__} is neither an h5py dataset nor an mpi4py file")
    if is_dataset and offset is not None:
        raise TypeError("a dataset takes a selection, not an offset")
    if not is_dataset and where is not None:
        raise TypeError("an MPI file takes offset=, not a selection")
    if not place:
        raise ValueError("the file is closed")
    try:
        if is_dataset:
            from . import _hdf5

            _hdf5.transfer(place, array, () if where is None else where, reading, collective)
        else:
            from . import _mpi

            _mpi.transfer(place, array, offset, reading, collective)
    except Exception as error:
        name += f" for the dataset {getattr(place, 'name', None)}" if is_dataset else ""
        raise named(name, error) from error


def write(
    target: object,
    array: object,
    selection: object = None,
    *,
    offset: int | None = None,
    collective: bool = False,
) -> None:
    """Writes the array's elements, in C order whatever its strides.

    To an h5py dataset it is `target[selection] = array`, without broadcasting; `numpy.s_` spells a
    selection. To an mpi4py file it writes at `offset`, in the units of the file's view, or else at
    the file pointer. With `collective`, every rank of the file must call it.
    """
    _transfer(target, array, selection, offset, collective, reading=False)


def read(
    source: object,
    out: object,
    selection: object = None,
    *,
    offset: int | None = None,
    collective: bool = False,
) -> None:
    """Fills `out`, which any stream may use once this returns. The arguments are `write`'s."""
    _transfer(source, out, selection, offset, collective, reading=True)
