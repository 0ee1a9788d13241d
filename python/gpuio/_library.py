"""Loads libgpuio on top of the MPI that mpi4py uses, and sends mpi4py's file calls through it.

Nothing here starts MPI or a GPU driver, and the order of the program's imports does not matter.
"""

from __future__ import annotations

import ctypes
import functools
import importlib.util
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

# First, so that the C++ library is the environment's own and not the one that libgpuio would find.
import numpy  # noqa: F401

from ._rebind import Redirection

_SONAME = "libgpuio.so.0"
# No profiler defines this, so it tells which library is the MPI.
_MPI_LANDMARK = "PMPI_Get_library_version"

_process = ctypes.CDLL(None)


def _address(library: ctypes.CDLL, name: str) -> int | None:
    """As the library and its own dependencies define it."""
    function = getattr(library, name, None)
    return ctypes.cast(function, ctypes.c_void_p).value if function is not None else None


def _file_defining(library: ctypes.CDLL, name: str) -> str | None:
    found = (ctypes.c_char_p * 4)()  # A Dl_info.
    address = _address(library, name)
    if address is None or _process.dladdr(ctypes.c_void_p(address), found) == 0:
        return None
    return os.fsdecode(found[0] or b"")


def _folders() -> Iterator[Path]:
    def under(prefix: Path) -> tuple[Path, Path]:
        return prefix / "lib", prefix / "lib64"

    if prefix := os.environ.get("GPUIO_PREFIX"):
        yield from under(Path(prefix))
    # LIB/python/gpuio, or LIB/python3.N/site-packages/gpuio.
    yield from list(Path(__file__).resolve().parents)[2:4]
    if launcher := shutil.which("gpuio-run"):
        yield from under(Path(launcher).resolve().parent.parent)


def _load_gpuio() -> ctypes.CDLL:
    preloaded = _file_defining(_process, "gpuio_file_order_after")
    installed = (str(folder / _SONAME) for folder in _folders() if (folder / _SONAME).exists())
    try:
        gpuio = ctypes.CDLL(preloaded or next(installed, _SONAME))
        gpuio["gpuio_core_rounds"]  # A library that is older than this package lacks it.
    except (OSError, AttributeError) as error:
        raise ImportError(
            f"cannot load gpuio's library: {error}. This package is only its Python interface. "
            "In a clone of the same version, run: autoreconf -i && ./configure "
            "--prefix=$HOME/gpuio && make install && export GPUIO_PREFIX=$HOME/gpuio"
        ) from None
    return gpuio


def _load_mpi4py() -> ctypes.CDLL | None:
    """Loads mpi4py's extension, and so its MPI, without the import that would call MPI_Init."""
    try:
        spec = importlib.util.find_spec("mpi4py.MPI")
        return ctypes.CDLL(spec.origin) if spec is not None and spec.origin else None
    except (ImportError, OSError, RuntimeError):
        return None  # It is absent, or has no MPI to work with.


def _abi_and_standard(path: str) -> tuple[str, int]:
    mpi, major, minor = ctypes.CDLL(path), ctypes.c_int(), ctypes.c_int()
    mpi.PMPI_Get_version(ctypes.byref(major), ctypes.byref(minor))
    if Path(path).name.startswith("libmpi_abi."):
        return "the standard ABI", major.value
    return "Open MPI" if hasattr(mpi, "ompi_mpi_comm_world") else "MPICH", major.value


def _check_mpi(programs: str, gpuios: str) -> None:
    if os.path.samefile(programs, gpuios):
        return
    (abi, standard), (our_abi, our_standard) = map(_abi_and_standard, (programs, gpuios))
    # MPI 4 added the large-count calls, which gpuio uses wherever its own MPI has them.
    if abi != our_abi or standard < min(our_standard, 4):
        raise ImportError(
            f"mpi4py uses {programs} ({abi}, MPI {standard}), but gpuio was built for {gpuios} "
            f"({our_abi}, MPI {our_standard}). Build gpuio with that MPI's MPICXX, or run with "
            "gpuio's: MPICC=ITS_MPICC pip install --force-reinstall --no-binary mpi4py mpi4py"
        )
    if os.path.samefile(_file_defining(_process, _MPI_LANDMARK) or programs, gpuios):
        raise ImportError(
            f"LD_PRELOAD has put gpuio's MPI, {gpuios}, in place of mpi4py's, {programs}. "
            "Run python without that preload, or run: gpuio-run python"
        )


def _redirection(caller: ctypes.CDLL, ours: ctypes.CDLL, *prefixes: str) -> Redirection:
    def definition(name: str) -> int | None:
        path = name.startswith(prefixes) and _file_defining(ours, name)
        return _address(ours, name) if path and Path(path).name.startswith("libgpuio") else None

    return Redirection(caller, definition)


def _load() -> ctypes.CDLL:
    mpi4py = _load_mpi4py()
    programs_mpi = _file_defining(mpi4py, _MPI_LANDMARK) if mpi4py is not None else None
    if mpi4py is None or programs_mpi is None:
        return _load_gpuio()
    # In the global scope it takes libgpuio's calls too, whichever MPI that was linked with.
    ctypes.CDLL(programs_mpi, os.RTLD_GLOBAL)
    gpuio = _load_gpuio()
    _check_mpi(programs_mpi, _file_defining(gpuio, _MPI_LANDMARK) or programs_mpi)
    if not hasattr(_process, "gpuio_file_order_after"):
        _redirection(mpi4py, gpuio, "MPI_").swap()
    return gpuio


library = _load()


@functools.cache
def hdf5_calls(h5py: str) -> Redirection:
    """Sends that extension's H5Dwrite and H5Dread through gpuio, if it was built with HDF5."""
    path = Path(_file_defining(library, "gpuio_flush") or "").with_name("libgpuio-hdf5.so.0")
    ours = ctypes.CDLL(str(path)) if path.exists() else library
    return _redirection(ctypes.CDLL(h5py), ours, "H5Dwrite", "H5Dread")
