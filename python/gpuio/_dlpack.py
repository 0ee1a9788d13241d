"""Reads a DLPack capsule. It stays unconsumed, so its own destructor frees the tensor."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np

from ._array import BFLOAT16, Array, Element, dense_strides

CUDA, ROCM, CUDA_MANAGED, ONE_API = 2, 10, 13, 14
ON_HOST = (1, 3, 11)  # Ordinary memory, and what CUDA and ROCm have pinned.

_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}
_BFLOAT = 4
_READ_ONLY, _IS_COPY = 1, 2


class _Tensor(ctypes.Structure):
    _fields_ = [
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    ]


class _Versioned(ctypes.Structure):
    _fields_ = [
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _Tensor),
    ]


_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _element(tensor: _Tensor) -> Element:
    if (tensor.code, tensor.bits, tensor.lanes) == (_BFLOAT, 16, 1):
        return BFLOAT16
    if tensor.code not in _KINDS or tensor.bits % 8 != 0 or tensor.lanes != 1:
        raise TypeError(
            f"its type (DLPack's code {tensor.code}, {tensor.bits} bits) is not supported; "
            "pass a view of it as integers"
        )
    return Element(np.dtype(f"{_KINDS[tensor.code]}{tensor.bits // 8}"))


def export(source: Any, stream: int | None, on_device: bool) -> Array:
    """The producer has `stream` wait for the work that it has queued on the array."""
    try:
        capsule = source.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        capsule = source.__dlpack__(stream=stream)  # It predates DLPack 1.0.
    kind = _name_of(capsule)
    flags = 0
    if kind == b"dltensor_versioned":
        versioned = _Versioned.from_address(_pointer_in(capsule, kind))
        if versioned.major != 1:
            raise TypeError(f"it has DLPack {versioned.major}, and gpuio knows DLPack 1")
        tensor, flags = versioned.tensor, versioned.flags
    else:
        tensor = _Tensor.from_address(_pointer_in(capsule, b"dltensor"))

    element = _element(tensor)
    shape = tuple(tensor.shape[axis] for axis in range(tensor.ndim))
    strides = dense_strides(shape, element.size)
    if tensor.strides:
        strides = tuple(tensor.strides[axis] * element.size for axis in range(tensor.ndim))
    address = (tensor.data or 0) + tensor.byte_offset
    read_only = flags & (_READ_ONLY | _IS_COPY) != 0
    return Array(address, shape, strides, element, on_device, read_only, capsule)
