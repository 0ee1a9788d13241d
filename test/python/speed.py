"""speed.py [large [MIB] | host [MIB] | small | selections | planning]

Times gpuio and h5py on the software CUDA driver. "By hand" copies each array to the host for h5py.
The large model is 25 transformer layers: 100 matrices and 200 vectors, 1,024 MiB by default.
"""

import ctypes
import functools
import importlib.util
import math
import os
import pickle
import statistics
import sys
import threading
import time
import timeit
import tracemalloc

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


class OnHost(np.ndarray):
    def __new__(cls, shape, value):
        return np.full(shape, value, "f4").view(cls)

    def upload(self, host):
        if not np.may_share_memory(host, self):
            self[...] = host

    def download(self, host=None):
        return self.view(np.ndarray)


def make_model(mebibytes, kind=Tensor):
    width = round(math.sqrt((mebibytes << 20) / (25 * 12 * 4)))
    layer = [(3 * width, width), (width, width), (4 * width, width), (width, 4 * width)]
    shapes = (layer + [(width,)] * 8) * 25
    return {f"layer.{i // 12}.{i % 12}": kind(shape, i) for i, shape in enumerate(shapes)}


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


def compare(title, model, methods):
    memory, times = {}, {name: ([], []) for name in methods}
    for name, steps in methods.items():
        memory[name] = growth_during(*steps)
        verify(model, steps[1])
    for _ in range(REPEATS):
        for name, steps in methods.items():
            # A virtual machine is slow to fill pages that the last method has not used.
            os.unlink(PATH)
            steps[0]()
            os.unlink(PATH)
            for step, taken in zip(steps, times[name]):
                taken.append(seconds_of(step))

    print(f"{title:30}{'save':>16}{'load':>16}{'host memory':>14}")
    baselines = [statistics.median(taken) for taken in times["by hand"]]
    for name in methods:
        medians = map(statistics.median, times[name])
        cells = (f"{own:8.3f} s{base / own:5.2f}x" for own, base in zip(medians, baselines))
        print(f"  {name:28}{''.join(cells)}{memory[name]:10.0f} MiB")


def both_ways(model):
    methods = {"gpuio": with_gpuio(model)}
    if importlib.util.find_spec("mpi4py"):
        from mpi4py import MPI

        methods["gpuio with comm"] = with_gpuio(model, MPI.COMM_WORLD)
    return methods


def large(mebibytes=1024):
    model = make_model(int(mebibytes))
    hand = {"by hand": by_hand(model), "by hand, pinned": with_pinned_buffer(model)}
    compare(f"300 arrays, {mebibytes} MiB", model, {**both_ways(model), **hand})


def host(mebibytes=1024):
    model = make_model(int(mebibytes), OnHost)
    hand = by_hand(model, lambda array: array.view(np.ndarray))
    compare(f"300 host arrays, {mebibytes} MiB", model, {**both_ways(model), "by hand": hand})


def small():
    for kind in Tensor, OnHost:
        model = {f"a{i}": kind((256,), i) for i in range(10_000)}
        compare(
            f"10,000 of 1 KiB, {kind.__name__}",
            model,
            {**both_ways(model), "by hand": by_hand(model)},
        )


def selections():
    rows = np.sort(np.random.default_rng(1).choice(100_000, 20_000, replace=False)).tolist()
    with h5py.File(PATH, "w") as file:
        dataset = file.create_dataset("a", data=np.zeros((100_000, 16), "f4"))
        for title, index, shape, calls in ("list", rows, (20_000, 16), 1), ("row", 5, (16,), 2000):
            values, tensor = np.ones(shape, "f4"), Tensor(shape, 1)
            steps = {
                "h5py write": (dataset.__setitem__, index, values),
                "gpuio write, host": (gpuio.write, dataset, values, index),
                "gpuio write, device": (gpuio.write, dataset, tensor, index),
                "h5py read": (dataset.__getitem__, index),
                "gpuio read, host": (gpuio.read, dataset, values, index),
                "gpuio read, device": (gpuio.read, dataset, tensor, index),
            }
            times = {name: [] for name in steps}
            for name, step in list(steps.items()) * REPEATS:
                times[name].append(timeit.timeit(functools.partial(*step), number=calls) / calls)
            for name, taken in times.items():
                print(f"{title:6}{name:22}{statistics.median(taken) * 1e6:10.0f} µs")


def planning(ranks=1024):
    """The first rank's own work: one merge for each level of the tree. No message is sent."""
    from gpuio import _catalog, _state

    def plan():
        arrays = {str(i): gpuio.Block(np.ones((1, 4)), (0, 0), (ranks, 4)) for i in range(300)}
        totals = _catalog.own_totals(0, _state.flatten("", arrays, False), {})
        for _ in range(ranks.bit_length() - 1):
            totals = _catalog.merge(totals, pickle.loads(pickle.dumps(totals)))

    seconds = seconds_of(plan)
    tracemalloc.start()
    plan()
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    print(f"planning {ranks} by 300: {seconds:.3f} s, {peak:.1f} MiB")
    tracemalloc.stop()


if __name__ == "__main__":
    print(f"Software CUDA driver; medians of {REPEATS}")
    cases = {case.__name__: case for case in (large, host, small, selections, planning)}
    for name in sys.argv[1:2] or cases:
        cases[name](*sys.argv[2:])
