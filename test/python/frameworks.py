"""frameworks.py torch-cpu|torch-gpu|cupy|jax-cpu: real libraries' arrays. Status 77 skips it."""

import importlib.util
import sys
import unittest

import gpuio
import h5py
import numpy as np
from numpy.testing import assert_array_equal


class Torch(unittest.TestCase):
    def test_a_model_round_trips(self):
        def model():
            layers = torch.nn.Linear(30, 20), torch.nn.BatchNorm1d(20), torch.nn.Conv2d(3, 4, 3)
            return torch.nn.Sequential(*layers).to(device, memory_format=torch.channels_last)

        saved, loaded = model(), model()
        gpuio.save("model.h5", {**saved.state_dict(), **dict(saved.named_parameters())})
        gpuio.load("model.h5", loaded.state_dict())
        with h5py.File("model.h5") as file:
            for key, tensor in saved.state_dict().items():
                assert_array_equal(file[key][()], tensor.cpu().numpy(), strict=True)
                self.assertTrue(torch.equal(loaded.state_dict()[key], tensor), key)

    def test_types_and_views(self):
        values = torch.randn(6, 7, 8, device=device) * 50
        views = [lambda t: t.permute(2, 0, 1), lambda t: t[1::2, 3, 2:], lambda t: t[1, 2, 3]]
        for dtype in "bfloat16 float16 float64 int8 int64 complex64 bool".split():
            for view in views:
                whole = values.to(getattr(torch, dtype))
                out, expected = torch.zeros_like(whole), torch.zeros_like(whole)
                view(expected).copy_(view(whole))
                gpuio.save("view.h5", {"a": view(whole)})
                gpuio.load("view.h5", {"a": view(out)})
                self.assertTrue(torch.equal(out, expected), dtype)
                self.assertEqual(gpuio.contents("view.h5")["a"][1], dtype)
                with h5py.File("view.h5") as file:
                    wide = view(whole).float() if dtype == "bfloat16" else view(whole)
                    assert_array_equal(file["a"][()], wide.cpu().numpy())

    def test_what_cannot_be_saved_is_named(self):
        for tensor in (
            torch.empty(2, device="meta"),
            torch.ones(2, device=device).to_sparse(),
            torch.ones(2, device=device).to(torch.float8_e5m2),
            torch.ones(2, dtype=torch.complex64, device=device).conj(),
            torch.ones(2, dtype=torch.complex64, device=device).conj().imag,
        ):
            self.assertRaisesRegex(Exception, r"^arrays\['a'\]: ", gpuio.save, "x", {"a": tensor})

    def test_autograd_notices_a_load(self):
        weight = torch.ones((), device=device, requires_grad=True)
        gpuio.save("weight.h5", {"a": weight * 3})
        loss = weight * weight
        gpuio.load("weight.h5", {"a": weight})
        self.assertRaisesRegex(RuntimeError, "inplace operation", loss.backward)
        loss = weight * weight
        with h5py.File("weight.h5") as file:
            gpuio.read(file["a"], weight)
        self.assertRaisesRegex(RuntimeError, "inplace operation", loss.backward)
        with torch.inference_mode():
            out = torch.zeros((), device=device)
        gpuio.load("weight.h5", {"a": out})
        self.assertEqual((weight.item(), out.item()), (3, 3))

    def test_a_dtensor_is_told_how_to_pass(self):
        from torch.distributed import HashStore, destroy_process_group, init_process_group, tensor

        init_process_group("gloo", store=HashStore(), rank=0, world_size=1)
        self.addCleanup(destroy_process_group)
        spread = tensor.DTensor.from_local(torch.ones(2), tensor.DeviceMesh("cpu", [0]))
        self.assertRaisesRegex(TypeError, r"Shard\(tensor.to_local", gpuio.save, "x", {"a": spread})

    def test_it_follows_the_current_stream(self):
        if device == "cpu":
            self.skipTest("the CPU has no streams")
        with torch.cuda.stream(torch.cuda.Stream()):
            tensor = torch.zeros(1000, device=device)
            torch.cuda._sleep(200_000_000)
            gpuio.save("stream.h5", {"a": tensor.fill_(3)})
        with h5py.File("stream.h5") as file:
            assert_array_equal(file["a"], [3] * 1000)


class CuPy(unittest.TestCase):
    def test_a_view_on_its_own_stream_round_trips(self):
        with cupy.cuda.Stream(non_blocking=True):
            array = cupy.arange(1 << 24, dtype="f8").reshape(4096, -1)
            for _ in range(100):
                array += 1
            gpuio.save("cupy.h5", {"a": array.T[::2]})
            gpuio.load("cupy.h5", {"a": (out := cupy.zeros((2048, 4096)))})
            assert_array_equal(out.get(), np.arange(1 << 24).reshape(4096, -1).T[::2] + 100)


class Jax(unittest.TestCase):
    def test_it_is_saved_but_not_overwritten(self):
        gpuio.save("jax.h5", {"a": jax.numpy.arange(3.0)})
        out = jax.numpy.zeros(3)
        self.assertRaisesRegex(TypeError, "immutable", gpuio.load, "jax.h5", {"a": out})
        with h5py.File("jax.h5") as file:
            self.assertRaisesRegex(TypeError, "immutable", gpuio.read, file["a"], out)
            assert_array_equal(file["a"], [0, 1, 2])
        assert_array_equal(out, [0, 0, 0])


def skip(reason):
    print("skipped:", reason)
    sys.exit(77)


if __name__ == "__main__":
    name, _, where = sys.argv.pop(1).partition("-")
    if importlib.util.find_spec(name) is None:
        skip(f"{sys.executable} has no {name}; set PYTHON to one that has")
    torch = cupy = jax = importlib.import_module(name)
    if where != "cpu" and not torch.cuda.is_available():
        skip(f"{name} finds no GPU")
    device = "cpu" if where == "cpu" else "cuda"
    unittest.main(defaultTest={"torch": "Torch", "cupy": "CuPy", "jax": "Jax"}[name])
