"""One process with h5py and no MPI. NumPy and h5py on host arrays say what is right."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import devices
import gpuio
import h5py
import numpy as np
from devices import KINDS, Bfloat16Array, DlpackArray, OwnArray, control, noise
from numpy.testing import assert_array_equal

TYPES = ["u1", "i2", "f2", "f4", "f8", "i8", "c8", "c16", "?"]


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(dir=".")
        self.addCleanup(folder.cleanup)
        self.addCleanup(control.clear_faults)
        self.folder = Path(folder.name)
        self.path = self.folder / "data.h5"
        self.random = np.random.default_rng(15)

    def open(self):
        file = h5py.File(self.path, "a")
        self.addCleanup(file.close)
        return file


def random_selection(random, shape):
    index = []
    for length in shape:
        start = int(random.integers(0, length))
        choices = [slice(None), slice(start, None, int(random.integers(1, 4))), start - length]
        index.append(choices[random.choice(3, p=[0.45, 0.4, 0.15])])
    # Beside an integer, NumPy would move a list's axis.
    if index and random.random() < 0.3 and all(isinstance(part, slice) for part in index):
        index[-1] = sorted(set(random.integers(0, shape[-1], 5).tolist()))
    return tuple(index)


class Datasets(Case):
    def test_random_strides_selections_and_layouts(self):
        random, file = self.random, self.open()
        for case in range(75):
            shape = tuple(random.integers(1, 9, random.integers(0, 5)).tolist())
            dtype, kind = random.choice(TYPES), KINDS[case % len(KINDS)]
            layout = {}
            if shape and random.random() < 0.5:
                layout["chunks"] = tuple(int(random.integers(1, n + 1)) for n in shape)
                layout["compression"] = random.choice([None, "gzip"])
            expected = np.array(noise(random, shape, dtype))
            dataset = file.create_dataset(str(case), data=expected, **layout)
            index = random_selection(random, shape)
            whole, view = devices.random_view(random, np.shape(expected[index]))
            tile = mock.patch("gpuio._staging.TILE_BYTES", int(random.choice([64, 512, 1 << 20])))
            with self.subTest(case=case, kind=kind, shape=shape, index=index), tile:
                out = kind(noise(random, whole, dtype), view)
                gpuio.read(dataset, out, index)
                view(out.initial)[...] = expected[index]
                assert_array_equal(out.whole(), out.initial)

                array = kind(noise(random, whole, dtype), view)
                gpuio.write(dataset, array, index)
                expected[index] = array.part
                assert_array_equal(dataset[()], expected)

    def test_a_broadcast_array_is_written_out(self):
        dataset = self.open().create_dataset("a", (4, 3), "i4")
        gpuio.write(dataset, OwnArray(np.int32([1, 2, 3]), lambda a: np.broadcast_to(a, (4, 3))))
        assert_array_equal(dataset, [[1, 2, 3]] * 4)

    def test_hdf5_converts(self):
        values = self.random.random(1000)
        dataset = self.open().create_dataset("a", values.shape, ">f4")
        gpuio.write(dataset, OwnArray(values))
        assert_array_equal(dataset, values.astype("f4"))
        gpuio.read(dataset, out := OwnArray(np.zeros(500)), np.arange(1000) % 2 == 1)
        assert_array_equal(out.whole(), values[1::2].astype("f4"))

    def test_a_transfer_follows_the_arrays_stream(self):
        dataset = self.open().create_dataset("a", (100,), "u1")
        for byte, kind in enumerate(devices.ORDERED_KINDS, 1):
            array = kind(np.zeros(100, "u1"))
            array.fill_later(byte)
            gpuio.write(dataset, array)
            assert_array_equal(dataset, [byte] * 100)
            array.fill_later(99)
            gpuio.read(dataset, array)
            self.assertEqual(control.pending_work(), 0)
            assert_array_equal(array.whole(), [byte] * 100)

    def test_a_large_array_pins_a_few_tiles(self):
        values = np.arange(4 << 20, dtype="f8").reshape(2048, -1)
        dataset = self.open().create_dataset("a", values.shape, "f8")
        control.reset_counters()
        gpuio.write(dataset, OwnArray(values, np.transpose))
        assert_array_equal(dataset, values.T)
        self.assertTrue(0 < devices.peak_pinned_bytes() <= values.nbytes // 2)

    def test_bad_arguments_name_the_array_and_the_cause(self):
        file = self.open()
        dataset = file.create_dataset("a", data=np.arange(6).reshape(2, 3))
        fits = np.zeros((2, 3), int)
        on_vulkan = DlpackArray(fits)
        on_vulkan.__dlpack_device__ = lambda: (7, 0)
        dangling = OwnArray(fits)
        dangling.base = 4096
        for kind, words, call, array, *index in [
            (ValueError, r"shape is \(3, 2\), but \(2, 3\)", gpuio.write, OwnArray(fits.T)),
            (TypeError, "is float64, and the dataset's is int64", gpuio.write, fits * 0.5),
            (TypeError, "a list is not an array", gpuio.write, [[1, 2, 3]] * 2),
            (TypeError, "is not a number", gpuio.write, fits.astype(object)),
            (ValueError, "a mask", gpuio.write, np.ma.array(fits)),
            (ValueError, "is not a CUDA, ROCm or oneAPI GPU", gpuio.write, on_vulkan),
            (ValueError, "neither host memory nor on a device", gpuio.write, dangling),
            (ValueError, "read-only", gpuio.read, np.broadcast_to(fits, (2, 3))),
            (
                ValueError,
                "broadcast",
                gpuio.read,
                OwnArray(0, lambda a: np.broadcast_to(a, (2, 3))),
            ),
            (IndexError, "outside an axis of 2", gpuio.read, fits[0], 2),
            (IndexError, "has 3 axes", gpuio.read, fits, (0, 0, 0)),
            (ValueError, "must be positive", gpuio.read, fits, np.s_[::-1]),
            (ValueError, "must be increasing", gpuio.read, fits, [1, 0]),
        ]:
            with self.assertRaisesRegex(kind, f"^(array|out) for the dataset /a: .*{words}"):
                call(dataset, array, *index)
        assert_array_equal(dataset, [[0, 1, 2], [3, 4, 5]])
        self.assertRaisesRegex(TypeError, "File is neither", gpuio.write, file, fits)
        self.assertRaisesRegex(TypeError, "not an offset", gpuio.write, dataset, fits, offset=0)
        self.assertRaisesRegex(ValueError, "mpio", gpuio.write, dataset, fits, collective=True)
        file.close()
        self.assertRaisesRegex(ValueError, "closed", gpuio.write, dataset, fits)


class Checkpoints(Case):
    def test_h5py_alone_reads_it_and_it_loads(self):
        values = {dtype: noise(self.random, (3, 4, 5), dtype) for dtype in TYPES}
        values.update(scalar=np.array(2.5), empty=np.zeros((0, 3)))
        for kind in KINDS:
            gpuio.save(self.path, {**{k: kind(v, np.transpose) for k, v in values.items()}, "n": 7})
            into = {key: kind(np.ones_like(value), np.transpose) for key, value in values.items()}
            gpuio.load(self.path, into)
            with h5py.File(self.path) as file:
                self.assertEqual(file["n"][()], 7)
                for key, value in values.items():
                    assert_array_equal(file[key][()], value.T, strict=True)
                    assert_array_equal(into[key].whole(), value)
        self.assertEqual(os.listdir(self.folder), ["data.h5"])

    def test_an_array_of_many_tiles(self):
        values = noise(self.random, (5, 6, 70), "f8")
        for tile in (64, 2000, 7000):
            with mock.patch("gpuio._staging.TILE_BYTES", tile):
                gpuio.save(self.path, {"a": OwnArray(values, lambda a: a[:, ::-1])})
                gpuio.load(self.path, {"a": (out := OwnArray(values * 0))})
            with h5py.File(self.path) as file:
                assert_array_equal(file["a"], values[:, ::-1])
            assert_array_equal(out.whole(), values[:, ::-1])

    def test_every_bfloat16_comes_back(self):
        bits = np.arange(1 << 16, dtype="u2")
        gpuio.save(self.path, {"a": Bfloat16Array(bits)})
        gpuio.load(self.path, {"a": (out := Bfloat16Array(bits * 0))})
        assert_array_equal(out.whole(), bits)
        self.assertEqual(gpuio.contents(self.path), {"a": ((1 << 16,), "bfloat16")})
        assert_array_equal(self.open()["a"][()], (bits.astype("u4") << 16).view("f4"))

    def test_any_key_stays_a_name(self):
        keys = ["a", "a/b", "/a", "a/", "a%2Fb", "%", "", ".", "..", "./a", "layer.0.weight"]
        keys += ["é 重み", "nul\0", "\udc80", "%2E", "x" * 1000]
        gpuio.save(self.path, {key: np.array([i]) for i, key in enumerate(keys)})
        self.assertCountEqual(gpuio.contents(self.path), keys)
        into = {key: np.array([-1]) for key in keys}
        gpuio.load(self.path, into)
        self.assertEqual([into[key][0] for key in keys], list(range(len(keys))))
        self.assertEqual(self.open()["layer.0.weight"][0], 10)

    def test_a_load_that_cannot_work_changes_nothing(self):
        gpuio.save(self.path, {"good": np.ones(2), "a": np.ones((2, 3), "f4")})
        good = np.zeros(2)
        for kind, words, key, array in [
            (KeyError, "no such array", "b", np.ones(2)),
            (TypeError, "is float64, but .* has float32", "a", np.ones((2, 3))),
            (ValueError, r"is \(3, 2\), but .* has \(2, 3\)", "a", np.ones((3, 2), "f4")),
            (ValueError, "has no axis 2", "a", gpuio.Shard(np.ones((2, 3), "f4"), 2)),
            (TypeError, "key is not a string", 1, np.ones(2)),
        ]:
            with self.assertRaisesRegex(kind, rf"into\[{key!r}\]: .*{words}"):
                gpuio.load(self.path, {"good": good, key: array})
        os.truncate(self.path, self.path.stat().st_size - 1)
        self.assertRaisesRegex(OSError, "truncated", gpuio.load, self.path, {"good": good})
        self.assertRaises(FileNotFoundError, gpuio.load, self.folder / "absent", {"good": good})
        assert_array_equal(good, [0, 0])

    def test_a_failed_save_leaves_the_last_checkpoint(self):
        gpuio.save(self.path, {"a": np.ones(2)}, sync=True)
        before = self.path.read_bytes()
        arrays = {key: OwnArray(np.zeros(10)) for key in "abc"}
        control.inject_fault(
            b"*copy", 2, devices.FAIL_FOREVER, 0x70000001 if devices.VENDOR == "ze" else 700
        )
        self.assertRaisesRegex(RuntimeError, r"arrays\['.'\]: ", gpuio.save, self.path, arrays)
        self.assertRaises(IsADirectoryError, gpuio.save, self.folder, {})
        self.assertRaises(FileNotFoundError, gpuio.save, self.folder / "absent/a.h5", {})
        self.assertEqual(os.listdir(self.folder), ["data.h5"])
        self.assertEqual(self.path.read_bytes(), before)

    def test_the_name_comes_with_the_wait(self):
        saving = gpuio.save(self.path, {"a": np.ones(2)}, wait=False)
        self.assertFalse(self.path.exists())
        saving.wait()
        saving.wait()
        self.assertTrue(self.path.exists())
        with self.assertWarnsRegex(RuntimeWarning, "nothing called wait"):
            gpuio.save(self.path, {}, wait=False)


class Processes(Case):
    def run_python(self, code):
        done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def test_the_import_needs_only_numpy_and_starts_no_mpi(self):
        self.run_python("import sys; sys.modules.update(h5py=None, mpi4py=None); import gpuio")
        listed = self.run_python("import gpuio, sys; print(*sys.modules)").split()
        self.assertFalse({"h5py", "mpi4py.MPI"} & set(listed))

    def test_a_save_at_exit(self):
        self.run_python(
            "import atexit, devices, gpuio, h5py, numpy\n"
            f"atexit.register(gpuio.save, {str(self.path)!r}, dict(a=devices.OwnArray([1, 2])))"
        )
        assert_array_equal(self.open()["a"], [1, 2])


if __name__ == "__main__":
    unittest.main()
