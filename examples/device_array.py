"""An array of 32-bit integers in GPU memory, for a machine with neither CuPy nor PyTorch.

Nothing here knows of gpuio.
"""

import ctypes
import functools
from collections.abc import Iterable


def _call(name: str, *arguments: object) -> None:
    result = getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments)
    if result != 0:
        raise RuntimeError(f"{name} failed with {result}")


@functools.cache
def _start() -> None:
    context = ctypes.c_void_p()
    _call("cuInit", 0)
    _call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    _call("cuCtxSetCurrent", context)


class DeviceArray:
    """Its memory lasts until the process ends."""

    def __init__(self, values: Iterable[int]) -> None:
        numbers = list(values)
        self._host = (ctypes.c_int32 * len(numbers))(*numbers)
        self._bytes = ctypes.c_size_t(ctypes.sizeof(self._host))
        self._memory = ctypes.c_void_p()
        _start()
        _call("cuMemAlloc_v2", ctypes.byref(self._memory), self._bytes)
        _call("cuMemcpyHtoD_v2", self._memory, self._host, self._bytes)
        self.__cuda_array_interface__ = {
            "version": 3,
            "shape": (len(numbers),),
            "typestr": "<i4",
            "data": (self._memory.value, False),
        }

    def tolist(self) -> list[int]:
        _call("cuMemcpyDtoH_v2", self._host, self._memory, self._bytes)
        return list(self._host)
