"""Arrays in the memory of the software driver that TEST_GPU names. Nothing here knows of gpuio."""

import ctypes
import os
import types
from ctypes import CFUNCTYPE, byref, c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p

import numpy as np

VENDOR = os.environ["TEST_GPU"]
FAIL_FOREVER = 1


class Control(ctypes.Structure):
    """The start of SoftgpuControl in test/fakes/drivers/control.h."""

    _fields_ = [
        ("read_counters", CFUNCTYPE(None, c_void_p)),
        ("reset_counters", CFUNCTYPE(None)),
        ("calls_of", CFUNCTYPE(c_uint64, c_char_p)),
        ("last_violation", CFUNCTYPE(c_char_p)),
        ("inject_fault", CFUNCTYPE(None, c_char_p, c_uint64, c_int, c_int)),
        ("refuse_pinning", CFUNCTYPE(None, c_int)),
        ("clear_faults", CFUNCTYPE(None)),
        ("fill_later", CFUNCTYPE(c_int, c_void_p, c_void_p, c_int, c_size_t, c_uint64)),
        ("release_work", CFUNCTYPE(None)),
        ("pending_work", CFUNCTYPE(c_uint64)),
        ("peek", CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t)),
        ("poke", CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t)),
    ]


def call(function, *arguments):
    status = getattr(api, function)(*arguments)
    assert status == 0, f"{function} failed with {status}"


def made_by(function, *arguments, first=False):
    handle = c_void_p()
    call(function, *((byref(handle), *arguments) if first else (*arguments, byref(handle))))
    return handle


def ze_description(kind):
    return (c_uint32 * 12)(kind)


if VENDOR == "cuda":
    api = driver = ctypes.CDLL("libcuda.so.1")
    call("cuInit", 0)
    call("cuCtxSetCurrent", made_by("cuDevicePrimaryCtxRetain", 0, first=True))
elif VENDOR == "hip":
    api = driver = ctypes.CDLL("libamdhip64.so")
else:
    api = ctypes.CDLL("libze_loader.so.1")
    driver = ctypes.CDLL(os.environ["ZE_ENABLE_ALT_DRIVERS"])
    call("zeInit", 1)
    ze_driver = made_by("zeDriverGet", byref(c_uint32(1)))
    ze_device = made_by("zeDeviceGet", ze_driver, byref(c_uint32(1)))
    ze_context = made_by("zeContextCreate", ze_driver, ze_description(0xD))
driver.softgpu_control.restype = ctypes.POINTER(Control)
control = driver.softgpu_control().contents


def allocate(size):
    size = c_size_t(max(size, 1))
    if VENDOR != "ze":
        return made_by("hipMalloc" if VENDOR == "hip" else "cuMemAlloc_v2", size, first=True).value
    kind = ze_description(0x15)
    return made_by("zeMemAllocDevice", ze_context, kind, size, c_size_t(64), ze_device).value


def new_stream():
    """One that no other stream waits for. None for Level Zero is a queue of the driver's own."""
    create = {"cuda": "cuStreamCreate", "hip": "hipStreamCreateWithFlags"}.get(VENDOR)
    return create and made_by(create, 1, first=True).value


def peak_pinned_bytes():
    counters = (c_uint64 * 64)()
    control.read_counters(counters)
    return counters[9]


class Device:
    """A copy of a host array on the device, of which `view` shows a part."""

    def __init__(self, values, view=lambda whole: whole):
        self.initial = np.array(values, order="C")
        self.base = allocate(self.initial.nbytes)
        assert control.poke(self.base, self.initial.ctypes.data, self.initial.nbytes) == 0
        self.part = view(self.initial)
        self.offset = self.part.ctypes.data - self.initial.ctypes.data
        self.stream = None

    def whole(self):
        values = np.empty_like(self.initial)
        assert control.peek(values.ctypes.data, self.base, values.nbytes) == 0
        return values

    def fill_later(self, byte):
        """As a slow kernel on a stream of its own would."""
        self.stream = new_stream()
        assert control.fill_later(self.stream, self.base, byte, self.initial.nbytes, 100_000) == 0

    def interface(self):
        strides = None if self.part.flags.c_contiguous else self.part.strides
        described = {"shape": self.part.shape, "strides": strides, "typestr": self.part.dtype.str}
        return {"version": 3, "data": (self.base + self.offset, False), **described}


class CudaArray(Device):
    @property
    def __cuda_array_interface__(self):
        return {**self.interface(), "stream": self.stream}


class SyclArray(Device):
    def wait(self):
        while control.pending_work() > 0:
            pass

    @property
    def __sycl_usm_array_interface__(self):
        size = self.part.itemsize
        strides = tuple(stride // size for stride in self.part.strides)
        in_elements = {
            "data": (self.base, False),
            "offset": self.offset // size,
            "strides": strides,
        }
        return {**self.interface(), **in_elements, "version": 1, "syclobj": self}


class DlpackArray(Device):
    """NumPy makes its capsule, in the form from before DLPack 1.0."""

    is_bfloat16 = False

    def __dlpack_device__(self):
        return {"cuda": 2, "hip": 10, "ze": 14}[VENDOR], 0

    def __dlpack__(self, stream=None):
        if self.stream is not None and stream is not None:
            prefix = "cu" if VENDOR == "cuda" else "hip"
            create = "cuEventCreate" if VENDOR == "cuda" else "hipEventCreateWithFlags"
            event = made_by(create, 0, first=True)
            call(prefix + "EventRecord", event, c_void_p(self.stream))
            call(prefix + "StreamWaitEvent", c_void_p(stream), event, 0)
        values = np.asarray(types.SimpleNamespace(__array_interface__=self.interface()))
        is_bool = values.dtype == bool  # An old NumPy does not export that.
        capsule = (values.view("u1") if is_bool else values).__dlpack__()
        pointer_in = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)
        tensor = pointer_in(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        c_int.from_address(tensor + 8).value = self.__dlpack_device__()[0]
        if self.is_bfloat16 or is_bool:
            ctypes.c_uint8.from_address(tensor + 20).value = 6 if is_bool else 4
        return capsule


class Bfloat16Array(DlpackArray):
    """Of uint16 values, which are its bits."""

    is_bfloat16 = True


class HostArray:
    """The same in host memory."""

    def __init__(self, values, view=lambda whole: whole):
        self.initial = np.array(values, order="C")
        self.memory = self.initial.copy()
        self.part = view(self.memory)
        self.__array_interface__ = self.part.__array_interface__

    def whole(self):
        return self.memory


OwnArray = SyclArray if VENDOR == "ze" else CudaArray
KINDS = (OwnArray, DlpackArray, HostArray)
# Level Zero's DLPack names no queue.
ORDERED_KINDS = (OwnArray,) if VENDOR == "ze" else (OwnArray, DlpackArray)


def noise(random, shape, dtype):
    return (random.integers(-100, 100, shape) * 1.25).astype(np.int64).astype(dtype)


def random_view(random, shape):
    """Returns the shape of a whole array, and a function that gives a view of `shape` in it."""
    order = random.permutation(len(shape))
    steps = random.choice([1, 1, 1, 2, -1, -3], len(shape)).tolist()
    margins = random.integers(0, 3, len(shape)).tolist()
    whole = [shape[a] * abs(step) + 2 * m for a, step, m in zip(order, steps, margins)]
    inside = tuple(slice(m, n - m) for n, m in zip(whole, margins))
    stepped = tuple(slice(None, None, step) for step in steps)
    return whole, lambda array: array[(*inside, ...)][(*stepped, ...)].transpose(np.argsort(order))
