"""speed.py [MIB]: saves and loads a model on the software CUDA driver, with gpuio and by hand.

The model is 25 transformer layers: 100 matrices and 200 vectors, 1,024 MiB by default.
"""

import ctypes
import importlib.util
import math
import os
import statistics
import sys
import threading
import time

import devices
import gpuio
import h5py
import numpy as np

PATH = "model.h5"
REPEATS = 5


class Tensor:
    def __init__(self, shape, value):
        self.shape, self.size = shape, ctypes.c_size_t(4 * math.prod(shape))
        self.address = ctypes.c_void_p(devices.allocate(self.size.value))
        self.upload(np.full(shape, value, "f4"))
        data = (self.address.value, False)
        self.__cuda_array_interface__ = dict(version=3, shape=shape, typestr="<f4", data=data)

    def upload(self, host):
        devices.call("cuMemcpyHtoD_v2", self.address, host.ctypes, self.size)

    def download(self, host=None):
        host = np.empty(self.shape, "f4") if host is None else host
        devices.call("cuMemcpyDtoH_v2", host.ctypes, self.address, self.size)
        return host


def make_model(mebibytes):
    width = round(math.sqrt((mebibytes << 20) / (25 * 12 * 4)))
    layer = [(3 * width, width), (width, width), (4 * width, width), (width, 4 * width)]
    shapes = (layer + [(width,)] * 8) * 25
    return {f"layer.{i // 12}.{i % 12}": Tensor(shape, i) for i, shape in enumerate(shapes)}


def by_hand(model, buffer_for=lambda tensor: None):
    def save():
        with h5py.File(PATH, "w") as file:
            for key, tensor in model.items():
                file[key] = tensor.download(buffer_for(tensor))

    def load():
        with h5py.File(PATH) as file:
            for key, tensor in model.items():
                if (host := buffer_for(tensor)) is None:
                    host = file[key][()]
                else:
                    file[key].read_direct(host)
                tensor.upload(host)

    return save, load


def with_pinned_buffer(model):
    size = max(tensor.size.value for tensor in model.values())
    pinned = devices.made_by("cuMemAllocHost_v2", ctypes.c_size_t(size), first=True)
    floats = np.ctypeslib.as_array(ctypes.cast(pinned, ctypes.POINTER(ctypes.c_float)), [size // 4])
    return by_hand(model, lambda tensor: floats[: tensor.size.value // 4].reshape(tensor.shape))


def with_gpuio(model, comm=None):
    return lambda: gpuio.save(PATH, model, comm), lambda: gpuio.load(PATH, model, comm)


def anonymous_mebibytes():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("RssAnon")) / 1024


def growth_during(*steps):
    ctypes.CDLL(None).malloc_trim(0)
    samples, done = [anonymous_mebibytes()], threading.Event()

    def sample():
        while not done.wait(0.001):
            samples.append(anonymous_mebibytes())

    (sampler := threading.Thread(target=sample)).start()
    for step in steps:
        step()
    done.set()
    sampler.join()
    return max(samples) - samples[0]


def seconds_of(step):
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def verify(model, load):
    for tensor in model.values():
        tensor.upload(np.full(tensor.shape, -1, "f4"))
    load()
    with h5py.File(PATH) as file:
        for i, (key, tensor) in enumerate(model.items()):
            assert (file[key][()] == i).all() and (tensor.download() == i).all(), key


def main(mebibytes=1024):
    model = make_model(int(mebibytes))
    methods = {"gpuio": with_gpuio(model)}
    if importlib.util.find_spec("mpi4py"):
        from mpi4py import MPI

        methods["gpuio with comm"] = with_gpuio(model, MPI.COMM_WORLD)
    methods.update({"by hand": by_hand(model), "by hand, pinned": with_pinned_buffer(model)})

    memory, times = {}, {name: ([], []) for name in methods}
    for name, steps in methods.items():
        memory[name] = growth_during(*steps)
        verify(model, steps[1])
    for _ in range(REPEATS):
        for name, steps in methods.items():
            os.unlink(PATH)
            for step, taken in zip(steps, times[name]):
                taken.append(seconds_of(step))

    print(f"{len(model)} tensors, {mebibytes} MiB, software CUDA driver; medians of {REPEATS}")
    print(f"{'':18}{'save':>16}{'load':>16}{'host memory':>14}")
    baselines = [statistics.median(taken) for taken in times["by hand"]]
    for name in methods:
        medians = map(statistics.median, times[name])
        cells = (f"{own:8.3f} s{base / own:5.2f}x" for own, base in zip(medians, baselines))
        print(f"{name:18}{''.join(cells)}{memory[name]:10.0f} MiB")


if __name__ == "__main__":
    main(*sys.argv[1:])
