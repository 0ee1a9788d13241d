"""One process with h5py and no MPI. NumPy and h5py on host arrays say what is right."""

import contextlib
import errno
import functools
import os
import pickle
import stat
import subprocess
import sys
import tempfile
import types
import unittest
from pathlib import Path
from unittest import mock

import common
import devices
import gpuio
import h5py
import numpy as np
from common import VALUES, file_size_limit, number_of_save, numbered_save, statistics, windows_of
from devices import KINDS, Bfloat16Array, DlpackArray, OwnArray, control, noise
from h5py._hl import selections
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
        for case in range(150):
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
            tile = windows_of(int(random.choice([16, 64, 512, 1 << 20])))
            with self.subTest(case=case, kind=kind, shape=shape, index=index), tile:
                out = kind(noise(random, whole, dtype), view)
                gpuio.read(dataset, out, index)
                view(out.initial)[...] = expected[index]
                assert_array_equal(out.whole(), out.initial)

                array = kind(noise(random, whole, dtype), view)
                gpuio.write(dataset, array, index)
                expected[index] = array.part
                assert_array_equal(dataset[()], expected)

    def test_a_long_list_takes_a_call_for_each_window(self):
        values = self.random.random((3000, 4))
        rows = np.flatnonzero(self.random.random(3000) < 0.3)
        for name, layout in {"a": {}, "b": {"chunks": (64, 3), "compression": "gzip"}}.items():
            dataset = self.open().create_dataset(name, data=values, **layout)
            selecting = mock.patch.object(selections, "select", wraps=selections.select)
            with windows_of(8192), selecting as select:
                gpuio.read(dataset, out := OwnArray(values[rows] * 0), rows.tolist())
            self.assertTrue(4 <= select.call_count <= 8, select.call_count)
            assert_array_equal(out.whole(), values[rows])

    def test_what_was_never_written_reads_as_zeros(self):
        unfilled = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        unfilled.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
        unfilled.set_chunk((100,))
        space = h5py.h5s.create_simple((1000,))
        made = h5py.h5d.create(self.open().id, b"a", h5py.h5t.NATIVE_INT32, space, unfilled)
        (dataset := h5py.Dataset(made))[:500] = 7
        for kind in KINDS:
            with windows_of(400):
                gpuio.read(dataset, out := kind(np.full(1000, -1, "i4")))
            assert_array_equal(out.whole(), [7] * 500 + [0] * 500)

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

    def test_random_strides_and_options(self):
        for case in range(12):
            shapes = [tuple(self.random.integers(1, 30, i % 4).tolist()) for i in range(9)]
            arrays, outs = {}, {}
            for i, shape in enumerate(shapes):
                whole, view = devices.random_view(self.random, shape)
                for side in arrays, outs:
                    side[str(i)] = self.random.choice(KINDS)(
                        noise(self.random, whole, TYPES[i]), view
                    )
                outs[str(i)].view = view
            how = {"write_behind": [0, 70_000, "1M"][case % 3], "compression": [None, 1][case > 8]}
            with windows_of(3000):
                gpuio.save(self.path, arrays, hints={"cb_buffer_size": "64K"}, **how)
                gpuio.load(self.path, outs)
            with h5py.File(self.path) as file:
                for key, out in outs.items():
                    assert_array_equal(file[key][()], arrays[key].part, strict=True)
                    out.view(out.initial)[...] = arrays[key].part
                    assert_array_equal(out.whole(), out.initial)

    def test_an_array_of_many_slots(self):
        values = np.arange(3 << 19, dtype="f8").reshape(3, -1)
        arrays = {"a": OwnArray(values), "b": values, "c": values[:, ::-3]}
        gpuio.save(self.path, arrays, write_behind="7M")
        into = {"a": values * 0, "b": OwnArray(values * 0)}
        gpuio.load(self.path, into)
        for array in *map(self.open().get, "ab"), into["a"], into["b"].whole():
            assert_array_equal(array, values)
        assert_array_equal(self.open()["c"], arrays["c"])

    def test_dictionaries_and_plain_values(self):
        field = noise(self.random, (3, 4), "f4")
        state = {"fields": {"a/b": {"u": OwnArray(field)}, "none": {}}, "run": VALUES}
        gpuio.save(self.path, {**state, "dt": np.float32(0.5), "list": [np.int8(3), (4,)]})
        with h5py.File(self.path) as file:
            assert_array_equal(file["fields/a%2Fb/u"], field)
            self.assertEqual(file["run/solver"].asstr()[()], VALUES["solver"])
            self.assertEqual(file["run/time"][()], 0.1)
        listed = gpuio.contents(self.path)
        self.assertEqual(listed["fields"], {"a/b": {"u": ((3, 4), "float32")}, "none": {}})
        self.assertEqual(listed["run"]["mixed"], ((), "object"))

        out, run = OwnArray(field * 0), dict.fromkeys(VALUES)
        into = {"fields": {"a/b": {"u": out}}, "run": run, "dt": np.float32(0), "list": []}
        gpuio.load(self.path, into)
        assert_array_equal(out.whole(), field)
        self.assertEqual(repr(run), repr(VALUES))
        self.assertEqual(repr([into["dt"], into["list"]]), repr([np.float32(0.5), [3, [4]]]))

        for words, into in [
            ("has a dictionary there", {"run": None}),
            (r"\['u'\]: it is a plain value, but", {"fields": {"a/b": {"u": 0}}}),
            ("cannot be changed", types.MappingProxyType({"dt": 0})),
            ("is float64, but .* has object", {"list": np.zeros(())}),
        ]:
            self.assertRaisesRegex(TypeError, words, gpuio.load, self.path, into)
        for words, value in ("but no ndarray", [field]), ("a set is not an array", {1}):
            with self.assertRaisesRegex(TypeError, rf"^arrays\['a'\]\['b'\]: .*{words}"):
                gpuio.save(self.path, {"a": {"b": value}})

    def test_a_file_of_the_first_release_loads(self):
        path = Path(__file__).with_name("saved_by_0.1.0.h5")
        expected = {
            "layer/0.weight": np.arange(12, dtype="f4").reshape(3, 4),
            "rows": np.arange(10).reshape(5, 2),
            "50%": np.array([True, False]),
            "": np.array([1 + 2j]),
            "empty": np.zeros((0, 3)),
            "step": np.array(7),
        }
        listed = gpuio.contents(path)
        self.assertEqual(listed.pop("half"), ((2,), "bfloat16"))
        into = {key: np.ones(*form) for key, form in listed.items()}
        gpuio.load(path, {**into, "half": (half := Bfloat16Array(np.uint16([0, 0])))})
        self.assertCountEqual(into, expected)
        for key, value in expected.items():
            assert_array_equal(into[key], value, strict=True)
        assert_array_equal(half.whole(), [0x3F80, 0xC000])
        gpuio.load(path, state := {"step": 0})
        self.assertEqual(state, {"step": 7})

    def test_compression(self):
        values = np.arange(600_000, dtype="f4").reshape(60, 100, 100) // 1000
        gpuio.save(self.path, {"a": OwnArray(values, np.transpose), "n": 1}, compression=3)
        self.assertLess(self.path.stat().st_size, values.nbytes / 10)
        gpuio.load(self.path, {"a": (out := OwnArray(values.T * 0))})
        assert_array_equal(out.whole(), values.T)
        dataset = self.open()["a"]
        self.assertEqual((dataset.compression, dataset.compression_opts), ("gzip", 3))
        assert_array_equal(dataset, values.T)

    def test_bad_options(self):
        for kind, words, how in [
            (ValueError, "compression is 10", {"compression": 10}),
            (ValueError, "compression is 'gzip'", {"compression": "gzip"}),
            (ValueError, "write_behind is -1", {"write_behind": -1}),
            (TypeError, "hints is a list", {"hints": ["a"]}),
            (TypeError, "comm is a str", {"comm": "world"}),
        ]:
            self.assertRaisesRegex(kind, words, gpuio.save, self.path, {}, **how)
        self.assertEqual(os.listdir(self.folder), [])

    def test_write_behind_needs_no_communicator(self):
        values, how = self.random.random(1 << 17), {"wait": False, "hints": {"gpuio_stats": "json"}}
        for kind, room in (OwnArray, 1 << 20), (devices.HostArray, 1 << 20), (OwnArray, 1 << 18):
            array = kind(values)
            with statistics() as printed:
                saving = gpuio.save(self.path, {"a": array}, write_behind=room, **how)
                if kind is OwnArray:
                    control.poke(array.base, bytes(values.nbytes), values.nbytes)
                else:
                    array.memory[...] = 0
                while not saving.done():
                    pass
            self.assertEqual(printed[0]["paths"]["deferred"]["bytes"], room)
            with h5py.File(self.path) as file:
                assert_array_equal(file["a"], values)
            self.path.unlink()

    def test_damaged_metadata_is_an_error(self):
        gpuio.save(self.path, {"a": np.ones(1234)})
        data = bytearray(self.path.read_bytes())
        with h5py.File(self.path) as file:
            address = file["a"].id.get_offset().to_bytes(8, "little")
        data[data.index(address + (8 * 1234).to_bytes(8, "little"))] ^= 8
        self.path.write_bytes(data)
        self.assertRaisesRegex(OSError, "checksum", gpuio.load, self.path, {"a": np.ones(1234)})

    def test_a_load_sees_what_h5py_has_not_flushed(self):
        gpuio.save(self.path, {"a": np.zeros(10)})
        file = self.open()
        (old := file["a"])[3] = 5
        (new := file.create_dataset("b", (100_000,), "f8"))[:2] = 6
        gpuio.load(self.path, into := {"a": np.ones(10), "b": np.ones(100_000)})
        assert_array_equal(into["a"], old)
        assert_array_equal(into["b"], new)
        self.assertEqual((into["a"][3], into["b"][1]), (5, 6))

    def test_a_load_gets_one_save_whenever_the_next_one_comes(self):
        from gpuio import _core, _layout

        for module, step in (_layout, "open_to_read"), (_core, "PlainFile"), (_layout, "find"):
            saves = [self.folder / str(number) for number in range(4)]
            for number, path in enumerate(saves):
                gpuio.save(path, numbered_save(number))
            saves.pop().replace(self.path)

            def after_a_save(*arguments, real=getattr(module, step), saves=saves):  # noqa: B008
                saves.pop().replace(self.path)
                return real(*arguments)

            with mock.patch.object(module, step, after_a_save):
                gpuio.load(self.path, into := numbered_save(100))
            self.assertIn(number_of_save(into), range(4))
            self.assertEqual(list(self.folder.glob(".*")), [])

    def test_the_mode_and_group_are_kept(self):
        gpuio.save(self.path, {})
        group = 12345 if os.geteuid() == 0 else max(os.getgroups(), default=os.getegid())
        os.chown(self.path, -1, group)
        for mode in 0o600, 0o440, 0o666:
            self.path.chmod(mode)
            saving = gpuio.save(self.path, {"a": np.ones(2)}, wait=False)
            self.assertEqual(next(self.folder.glob(".*.partial")).stat().st_mode & 0o77, 0)
            saving.wait()
            found = self.path.stat()
            self.assertEqual((stat.S_IMODE(found.st_mode), found.st_gid), (mode, group))

    def test_only_a_regular_file_is_replaced(self):
        os.mkfifo(self.path)
        for call in gpuio.save, gpuio.load:
            self.assertRaisesRegex(OSError, "regular file", call, self.path, {})
        self.assertTrue(self.path.is_fifo())

    def test_a_file_size_limit_gives_its_errno(self):
        from gpuio import _layout

        arrays = {"a": OwnArray(np.ones(1 << 17))}
        for room in 0, "2M":
            with contextlib.ExitStack() as stack, self.assertRaises(OSError) as caught:

                def create(*arguments, real=_layout.create, stack=stack):
                    offsets = real(*arguments)
                    stack.enter_context(file_size_limit(1 << 19))
                    return offsets

                stack.enter_context(mock.patch.object(_layout, "create", create))
                gpuio.save(self.path, arrays, write_behind=room)
            self.assertEqual((caught.exception.errno, os.listdir(self.folder)), (errno.EFBIG, []))
        arrays = {"a": self.random.random(1 << 16)}
        for level in None, 1:
            with file_size_limit(1 << 17), self.assertRaises(OSError) as caught:
                gpuio.save(self.path, arrays, compression=level)
            self.assertEqual((caught.exception.errno, os.listdir(self.folder)), (errno.EFBIG, []))

    def test_blocks_must_tile_their_shape(self):
        from gpuio import _catalog, _state

        for case in range(300):
            shape = tuple(self.random.integers(1, 4, case % 3 + 1).tolist())
            covered, totals = np.zeros(shape, int), []
            for rank in range(self.random.integers(1, 4)):
                box = tuple(slice(*sorted(self.random.choice([0, n, 1], 2, False))) for n in shape)
                covered[box] += 1
                block = gpuio.Block(covered[box], [s.start for s in box], shape)
                totals.append(
                    _catalog.own_totals(rank, _state.flatten("", {"a": block}, False), {})
                )
            merged = functools.reduce(_catalog.merge, totals)
            if (covered == 1).all():
                _catalog.check_blocks(merged)
            else:
                words = "gap" if covered.max() < 2 else "overlap" if covered.min() > 0 else ""
                self.assertRaisesRegex(
                    ValueError, f"its blocks .*{words}", _catalog.check_blocks, merged
                )
        outside = gpuio.Block(np.ones((2, 2)), (0, 3), (2, 4))
        self.assertRaisesRegex(ValueError, "not within", gpuio.save, self.path, {"a": outside})

    def test_the_plan_does_not_grow_with_the_ranks(self):
        from gpuio import _catalog, _state

        arrays = {str(i): gpuio.Block(np.ones(1), [0], [1024]) for i in range(300)}
        one = many = _catalog.own_totals(0, _state.flatten("", arrays, False), {})
        for _ in range(10):
            many = _catalog.merge(many, many)
        self.assertEqual(many["0"].ranks, 1024)
        self.assertLess(len(pickle.dumps(many)), 1.5 * len(pickle.dumps(one)))

    def test_immutable_arrays_are_not_overwritten(self):
        gpuio.save(self.path, {"a": np.ones(2)})
        array = type("ArrayImpl", (DlpackArray,), {"__module__": "jaxlib._jax"})(np.zeros(2))
        self.assertRaisesRegex(TypeError, "immutable", gpuio.load, self.path, {"a": array})
        assert_array_equal(array.whole(), [0, 0])

    def test_a_tensor_on_another_gpu(self):
        current = ["cuda:0"]

        @contextlib.contextmanager
        def device(name):
            current.append(name)
            yield
            current.pop()

        class Tensor(DlpackArray):
            """As PyTorch's, which is exported only from the current GPU."""

            __module__, device = "torch", "cuda:1"
            is_neg, detach = lambda self: False, lambda self: self

            def __dlpack__(self, stream=None):
                if current[-1] != self.device:
                    raise BufferError("Can't export tensors on a different CUDA device index")
                return super().__dlpack__(stream)

        if devices.VENDOR == "ze":
            self.skipTest("only CUDA and ROCm have a current GPU")
        torch = types.SimpleNamespace(cuda=types.SimpleNamespace(device=device))
        sys.modules["torch"] = torch
        self.addCleanup(sys.modules.pop, "torch")
        gpuio.save(self.path, {"a": Tensor([1, 2])})
        assert_array_equal(self.open()["a"], [1, 2])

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
        arrays = {key: OwnArray(np.zeros(1 << 18)) for key in "abc"}
        control.inject_fault(
            b"*copy", 2, devices.FAIL_FOREVER, 0x70000001 if devices.VENDOR == "ze" else 700
        )
        self.assertRaisesRegex(RuntimeError, "data.h5: ", gpuio.save, self.path, arrays)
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

    def test_the_next_save_removes_what_a_killed_one_has_left(self):
        code = f"import gpuio; s = gpuio.save({str(self.path)!r}, dict(a=1), wait=False)\n"
        code += "print(flush=True); input(); s.wait()"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", code], **pipes) as live:
            live.stdout.readline()
            own = set(self.folder.iterdir())
            with subprocess.Popen([sys.executable, "-c", code], **pipes) as killed:
                killed.stdout.readline()
                killed.kill()
            gpuio.save(other := self.folder / "other.h5", {})
            self.assertEqual(len(list(self.folder.glob(".*.partial"))), 2)
            gpuio.save(self.path, {"a": 2})
            self.assertEqual(set(self.folder.iterdir()), {*own, self.path, other})
            live.communicate(b"\n")
        self.assertEqual(set(self.folder.iterdir()), {self.path, other})
        self.assertEqual(self.open()["a"][()], 1)

    def test_another_nodes_leftovers_stay_unless_its_locks_show(self):
        with self.assertWarns(RuntimeWarning):
            gpuio.save(self.path, {}, wait=False)
        for mount, left in (("lustre", ["localflock"]), 2), (("fuse", []), 2), (("lustre", []), 0):
            another_kernel = mock.Mock(read_bytes=lambda: b"another")
            with mock.patch.multiple(
                "gpuio._partial", _BOOT_ID=another_kernel, _mount=mock.Mock(return_value=mount)
            ):
                gpuio.save(self.path, {})
            self.assertEqual(len(list(self.folder.glob(".*"))), left)

    def test_a_shard_needs_a_communicator_unless_the_process_is_alone(self):
        arrays = {"a": gpuio.Shard(np.ones(2))}
        with mock.patch.dict(os.environ, WORLD_SIZE="2"):
            self.assertRaisesRegex(ValueError, "needs their comm", gpuio.save, self.path, arrays)
        gpuio.save(self.path, arrays)
        assert_array_equal(self.open()["a"], [1, 1])

    def test_a_large_array_pins_a_few_tiles(self):
        # In a new process, since gpuio keeps what earlier calls have pinned.
        pinned = self.run_python(
            "import devices, gpuio, h5py, numpy\n"
            "array = devices.OwnArray(numpy.arange(2.0**22).reshape(2048, -1), numpy.transpose)\n"
            f"with h5py.File({str(self.path)!r}, 'w') as file:\n"
            "    gpuio.write(file.create_dataset('a', (2048, 2048), 'f8'), array)\n"
            "print(devices.peak_pinned_bytes())"
        )
        self.assertTrue(0 < int(pinned) <= 16 << 20, pinned)
        assert_array_equal(self.open()["a"], np.arange(4 << 20).reshape(2048, -1).T)

    @common.needs_gpuios_codecs
    def test_gpuio_compresses(self):
        if h5py.version.hdf5_version_tuple < (1, 14, 6):
            self.skipTest("an older HDF5 compresses for itself if it is parallel")
        code = "import gpuio, numpy, sys\n"
        code += "gpuio.save(sys.argv[1], dict(a=numpy.arange(2**19)), compression=1)"
        with mock.patch.dict(os.environ, GPUIO_STATS="json"), statistics() as printed:
            subprocess.run([sys.executable, "-c", code, self.path], check=True)
        self.assertEqual(printed[-1]["paths"]["compressed"]["bytes"], 4 << 20)
        assert_array_equal(self.open()["a"], np.arange(2**19))

    def test_a_save_at_exit(self):
        self.run_python(
            "import atexit, devices, gpuio, h5py, numpy\n"
            f"atexit.register(gpuio.save, {str(self.path)!r}, dict(a=devices.OwnArray([1, 2])))"
        )
        assert_array_equal(self.open()["a"], [1, 2])


if __name__ == "__main__":
    unittest.main()
