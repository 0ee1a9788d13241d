"""Describes any library's array, and waits for the GPU work that its protocol says to wait for."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import sys
from typing import Any

import numpy as np

from . import _dlpack
from ._array import BFLOAT16, Array, Element, dense_strides
from ._library import library

_LEGACY_STREAM, _PER_THREAD_STREAM = 1, 2
_CUDA_ERROR_INVALID_CONTEXT = 201
_HIP_LIBRARIES = [f"libamdhip64.so{version}" for version in (".7", ".6", ".5", "")]
_IMMUTABLE = ("jax", "jaxlib", "tensorflow")


def _loaded(*names: str) -> ctypes.CDLL | None:
    for name in names:
        try:
            return ctypes.CDLL(name, os.RTLD_NOLOAD)
        except OSError:
            continue
    return None


def _wait_for_stream(stream: int, may_be_cuda: bool = True) -> None:
    status = 0
    if may_be_cuda and (cuda := _loaded("libcuda.so.1")):
        status = cuda.cuStreamSynchronize(ctypes.c_void_p(stream))
        # A thread with no context has queued nothing. gpuio waits in the array's own context.
        if status == _CUDA_ERROR_INVALID_CONTEXT and stream <= _PER_THREAD_STREAM:
            return
    elif hip := _loaded(*_HIP_LIBRARIES):
        status = hip.hipStreamSynchronize(ctypes.c_void_p(stream != _LEGACY_STREAM and stream))
    if status != 0:
        raise RuntimeError(f"waiting for its stream failed with the driver's error {status}")


@functools.cache
def _element(dtype: Any) -> Element:
    if getattr(dtype, "name", None) == "bfloat16":
        return BFLOAT16
    if np.dtype(dtype).kind not in "biufc":
        raise TypeError(f"its type, {dtype}, is not a number or a boolean")
    return Element(np.dtype(np.dtype(dtype).str))


@functools.cache
def _lineage(classes: tuple[type, ...]) -> set[str]:
    """The names of the classes and of their packages, which need not be imported."""
    return {name for c in classes for name in (c.__name__, c.__module__.partition(".")[0])}


def _from_interface(source: Any, interface: Any, in_elements: bool = False) -> Array:
    """Reads CUDA's dictionary, or SYCL's, which counts in elements."""
    if interface.get("mask") is not None:
        raise ValueError("it has a mask, which a file would lose")
    # The dictionary can only call a bfloat16 two raw bytes.
    is_bfloat16 = getattr(getattr(source, "dtype", None), "name", None) == "bfloat16"
    element = BFLOAT16 if is_bfloat16 else _element(interface["typestr"])
    shape = tuple(map(int, interface["shape"]))
    strides = dense_strides(shape, element.size)
    if interface.get("strides") is not None:
        strides = tuple(int(s) * (element.size if in_elements else 1) for s in interface["strides"])
    if len(strides) != len(shape) or min(shape, default=0) < 0:
        raise ValueError(f"its shape {shape} and strides {strides} describe no array")
    address, read_only = interface["data"]
    address = int(address or 0) + (interface.get("offset", 0) * element.size if in_elements else 0)
    return Array(address, shape, strides, element, True, bool(read_only), source)


def _from_dlpack(source: Any) -> Array:
    lineage = _lineage(type(source).__mro__)
    if "DTensor" in lineage:
        raise TypeError(
            "a DTensor is spread over ranks: pass gpuio.Shard(tensor.to_local(), axis), "
            "gpuio.Block(tensor.to_local(), start, tensor.shape), or to_local() if it is replicated"
        )
    if "torch" in lineage:
        if source.is_neg():
            raise ValueError("it is a lazily negated view; call its resolve_neg()")
        source = source.detach()  # PyTorch exports no parameter as it is.
    device = int(source.__dlpack_device__()[0])
    if device in _dlpack.ON_HOST:
        return _dlpack.export(source, None, on_device=False)
    if device == _dlpack.ONE_API:
        if "torch" in lineage:  # DLPack has no way to name a SYCL queue.
            sys.modules["torch"].xpu.current_stream(source.device).synchronize()
        return _dlpack.export(source, None, on_device=True)
    if device not in (_dlpack.CUDA, _dlpack.CUDA_MANAGED, _dlpack.ROCM):
        raise ValueError(f"its device (DLPack's type {device}) is not a CUDA, ROCm or oneAPI GPU")
    default_stream = 0 if device == _dlpack.ROCM else _LEGACY_STREAM
    # A stream's number means one of the current GPU's, so these two must be on the array's.
    current = source.device if "cupy" in lineage else contextlib.nullcontext()
    with sys.modules["torch"].cuda.device(source.device) if "torch" in lineage else current:
        array = _dlpack.export(source, default_stream, on_device=True)
        _wait_for_stream(default_stream, may_be_cuda=device != _dlpack.ROCM)
    return array


def _from_any(source: Any) -> Array:
    if isinstance(source, np.ndarray):
        if "MaskedArray" in _lineage(type(source).__mro__):
            raise ValueError("it has a mask, which a file would lose")
        element, (address, read_only) = _element(source.dtype), source.__array_interface__["data"]
        return Array(address, source.shape, source.strides, element, False, read_only, source)
    if interface := getattr(source, "__sycl_usm_array_interface__", None):
        if hasattr(queue := interface.get("syclobj"), "wait"):
            queue.wait()
        return _from_interface(source, interface, in_elements=True)
    # Before CUDA's interface, in which PyTorch does not say which stream it is using.
    if hasattr(source, "__dlpack__"):
        return _from_dlpack(source)
    if interface := getattr(source, "__cuda_array_interface__", None):
        if interface.get("stream") is not None:
            _wait_for_stream(int(interface["stream"]))
        return _from_interface(source, interface)
    if isinstance(source, (int, float, complex, np.generic)):
        return _from_any(np.asarray(source))._replace(read_only=True)
    if hasattr(source, "__array_interface__"):
        return _from_any(np.asarray(source))
    try:
        return _from_any(np.asarray(memoryview(source)))
    except TypeError:
        raise TypeError(f"a {type(source).__name__} is not an array") from None


def _cpu_can_read(address: int) -> bool:
    """Asks the kernel, which answers EFAULT where the CPU itself would crash."""
    ends = os.pipe()
    try:
        return os.write(ends[1], (ctypes.c_char * 1).from_address(address)) == 1
    except OSError:
        return False
    finally:
        for end in ends:
            os.close(end)


def describe(source: object, writable: bool) -> Array:
    """Once this returns, a transfer may start."""
    if writable and not _lineage(type(source).__mro__).isdisjoint(_IMMUTABLE):
        raise TypeError(
            "it is immutable and may share memory: fill another array, and convert that"
        )
    array = _from_any(source)
    if 0 in array.shape:
        return array._replace(on_device=False)
    if writable and array.read_only:
        raise ValueError("it is read-only")
    if writable and 0 in array.strides:
        if any(n > 1 and stride == 0 for n, stride in zip(array.shape, array.strides)):
            raise ValueError("it is broadcast, so its elements share memory")
    if not array.on_device:
        return array
    if library.gpuio_core_on_device(ctypes.c_void_p(array.address)):
        # The core and MPI take signed numbers, and Intel's addresses have the top bit set.
        return array._replace(address=array.address - 2**64) if array.address >> 63 else array
    if not _cpu_can_read(array.address):
        raise ValueError(
            f"its address, {array.address:#x}, is neither host memory nor on a device that "
            "gpuio knows; gpuio-info lists those"
        )
    return array._replace(on_device=False)


def note_change(source: Any) -> None:
    """Has autograd notice that a tensor is overwritten, by changing none of its elements."""
    if "torch" in _lineage(type(source).__mro__) and not source.is_inference():
        source.detach().unsqueeze(0)[:0].zero_()
