"""Several ranks with mpi4py. Files are checked with plain reads, or with h5py alone."""

import contextlib
import errno
import os
import sys
import tracemalloc
import unittest
from pathlib import Path
from unittest import mock

import devices
import h5py
import numpy as np
from common import VALUES, file_size_limit, number_of_save, numbered_save, statistics, windows_of
from devices import KINDS, OwnArray, control, noise
from mpi4py import MPI
from numpy.testing import assert_array_equal

WORLD = MPI.COMM_WORLD
RANK, RANKS = WORLD.rank, WORLD.size
LAST = RANK == RANKS - 1
FAULT = (b"*copy", 1, devices.FAIL_FOREVER, 0x70000001 if devices.VENDOR == "ze" else 700)

opened_early = MPI.File.Open(WORLD, "early", MPI.MODE_CREATE | MPI.MODE_RDWR)

import gpuio  # noqa: E402 (late on purpose)


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.id())
        self.folder.mkdir(exist_ok=True)
        self.path = self.folder / "data"
        self.random = np.random.default_rng(15)
        self.addCleanup(control.clear_faults)

    def open(self):
        return MPI.File.Open(WORLD, str(self.path), MPI.MODE_CREATE | MPI.MODE_RDWR)

    def close(self, file):
        file.Close()
        WORLD.Barrier()
        contents = self.path.read_bytes()
        WORLD.Barrier()
        return contents


class Files(Case):
    def test_random_strides(self):
        random = self.random
        for case in range(30):
            shape = tuple(random.integers(1, 7, random.integers(0, 5)).tolist())
            dtype = random.choice(["u1", "f2", "i4", "f8", "c16", "?"])
            whole, view = devices.random_view(random, shape)
            values = [np.array(noise(random, whole, dtype)) for _ in range(RANKS)]
            kind, size = KINDS[(case + RANK) % len(KINDS)], view(values[0]).nbytes
            how = {"collective": case % 2 == 0}
            file = self.open()
            file.Set_size(0)
            WORLD.Barrier()
            gpuio.write(file, kind(values[RANK], view), offset=RANK * size, **how)
            self.assertEqual(self.close(file), b"".join(view(v).tobytes() for v in values))

            file, out = self.open(), kind(values[RANK], view)
            file.Seek((RANKS - 1 - RANK) * size)
            gpuio.read(file, out, **how)
            self.close(file)
            view(out.initial)[...] = view(values[RANKS - 1 - RANK])
            assert_array_equal(out.whole(), out.initial)

    def test_a_view_interleaves_and_converts(self):
        file = self.open()
        every_nth = MPI.INT32_T.Create_resized(0, 4 * RANKS).Commit()
        file.Set_view(4 * RANK, MPI.INT32_T, every_nth, "external32")
        with self.assertRaisesRegex(TypeError, "is float32, and the file's view is of int32"):
            gpuio.write(file, OwnArray(np.zeros(2, "f4")))
        mine = np.arange(RANK, 100 * RANKS, RANKS, "i4")
        gpuio.write(file, OwnArray(mine), offset=0, collective=True)
        self.assertEqual(self.close(file), np.arange(100 * RANKS, dtype=">i4").tobytes())

    def test_external32_keeps_every_number_whole(self):
        etypes = {"i8": MPI.INT64_T, "u8": MPI.UINT64_T, "i2": MPI.INT16_T, "f8": MPI.DOUBLE}
        etypes.update(f2=MPI.BYTE, c8=MPI.FLOAT, c16=MPI.C_DOUBLE_COMPLEX, u1=MPI.UINT8_T)
        for dtype, etype in (*etypes.items(), ("i8", MPI.BYTE)):
            values = self.random.integers(1, 100, 16 * RANKS, "u1").view(dtype).reshape(RANKS, -1)
            for kind in OwnArray, devices.HostArray:
                file = self.open()
                file.Set_view(16 * RANK, etype, etype, "external32")
                gpuio.write(file, kind(values[RANK]), offset=0)
                gpuio.read(file, out := kind(values[RANK] * 0), offset=0)
                self.assertEqual(self.close(file), values.astype(">" + dtype).tobytes(), dtype)
                assert_array_equal(out.whole(), values[RANK])
        file = self.open()
        file.Set_view(0, MPI.LONG, MPI.LONG, "external32")
        for kind in OwnArray, devices.HostArray:
            with self.assertRaisesRegex(Exception, "does not fit"):
                gpuio.write(file, kind(np.int64([1 << 40])))
        self.close(file)

    def test_a_derived_etype_must_be_of_the_arrays_type(self):
        file, pair = self.open(), MPI.FLOAT.Create_contiguous(2).Commit()
        file.Set_view(0, pair, pair)
        for kind in OwnArray, devices.HostArray:
            with self.assertRaisesRegex(TypeError, "is float64, and the file's view is of float32"):
                gpuio.write(file, kind(np.ones(2)))
            with self.assertRaisesRegex(ValueError, "not whole etypes"):
                gpuio.write(file, kind(np.ones(3, "f4")))
        gpuio.write(file, OwnArray(np.float32([RANK, 1])), offset=RANK)
        self.assertEqual(self.close(file), np.float32([[r, 1] for r in range(RANKS)]).tobytes())

    def test_a_transfer_follows_the_arrays_stream(self):
        for kind in devices.ORDERED_KINDS:
            file, array = self.open(), kind(np.zeros(10, "u1"))
            array.fill_later(7)
            gpuio.write(file, array, offset=10 * RANK)
            self.assertEqual(self.close(file), b"\7" * 10 * RANKS)

    def test_a_short_read_raises(self):
        file = self.open()
        file.Set_size(10)
        WORLD.Barrier()
        with self.assertRaisesRegex(EOFError, "out: only 10 of its 16 bytes"):
            gpuio.read(file, OwnArray(np.zeros(16, "u1")), offset=0)
        file.Set_view(0, MPI.INT16_T, MPI.INT16_T.Create_resized(0, 4).Commit())
        for kind in OwnArray, devices.HostArray:
            for collective in False, True:
                gpuio.read(file, kind(np.zeros(3, "i2")), offset=0, collective=collective)
                with self.assertRaisesRegex(EOFError, "out: only 4 of its 8 bytes"):
                    gpuio.read(file, kind(np.zeros(4, "i2")), offset=1, collective=collective)
        self.close(file)

    def test_one_ranks_bad_array_strands_no_other(self):
        file = self.open()
        if LAST:
            with self.assertRaisesRegex(TypeError, "array: a str is not an array"):
                gpuio.write(file, "text", offset=0, collective=True)
        else:
            gpuio.write(file, OwnArray(np.uint8([5])), offset=RANK, collective=True)
        self.assertEqual(self.close(file), b"\5" * (RANKS - 1))

    def test_a_file_from_before_the_import(self):
        array = OwnArray(np.uint8([1]))
        if "libgpuio" in os.environ.get("LD_PRELOAD", ""):
            gpuio.write(opened_early, array, offset=RANK)
        else:
            with self.assertRaisesRegex(ValueError, "open the file after `import gpuio`"):
                gpuio.write(opened_early, array, offset=RANK)
        gpuio.write(opened_early, np.uint8([2]), offset=RANK)
        opened_early.Close()
        self.assertEqual(Path("early").read_bytes()[RANK], 2)

    def test_mpi4py_keeps_its_mpi(self):
        self.assertEqual(MPI.Get_library_version().split("\n")[0], os.environ["TEST_OWN_MPI"])


@unittest.skipUnless(h5py.get_config().mpi, "this h5py is not parallel")
class ParallelDatasets(Case):
    def test_ranks_with_unequal_parts_meet_in_every_round(self):
        values = self.random.random((40, 7 * RANKS))
        # The first rank has nothing, and the last has the most.
        mine = np.s_[:, 7 * (RANK - 1) * (RANK > 0) : 7 * (RANK + LAST)]
        tile = windows_of(500)
        layouts = [{}, {"chunks": (8, 5)}, {"chunks": (8, 5), "compression": "gzip"}]
        with h5py.File(self.path, "w", driver="mpio", comm=WORLD) as file, tile:
            for i, layout in enumerate(layouts):
                dataset = file.create_dataset(str(i), values.shape, "f8", **layout)
                kind = KINDS[(i + RANK) % len(KINDS)]
                gpuio.write(dataset, kind(values[mine]), mine, collective=True)
        with h5py.File(self.path, "r", driver="mpio", comm=WORLD) as file:
            for dataset in file.values():
                assert_array_equal(dataset, values)
                gpuio.read(dataset, out := OwnArray(values[mine] * 0), mine, collective=True)
                assert_array_equal(out.whole(), values[mine])

    def test_what_is_not_written_yet_reads_as_zeros(self):
        with h5py.File(self.path, "w", driver="mpio", comm=WORLD) as file, windows_of(80_000):
            dataset = file.create_dataset("a", (40_000,), "f8")
            mine = np.s_[: 20_000 * LAST]
            gpuio.write(dataset, OwnArray(np.ones(20_000)[mine]), mine, collective=True)
            for kind in OwnArray, devices.HostArray:
                gpuio.read(dataset, out := kind(np.full(40_000, -1.0)), collective=True)
                assert_array_equal(out.whole(), np.arange(40_000) < 20_000)

    def test_a_failure_reaches_every_rank(self):
        with h5py.File(self.path, "w", driver="mpio", comm=WORLD) as file:
            dataset = file.create_dataset("a", (RANKS, 4), "f8")
            with self.assertRaisesRegex(ValueError, r"its shape is \(5,\)"):
                gpuio.write(dataset, OwnArray(np.zeros(4 + LAST)), RANK, collective=True)
            array = OwnArray(np.zeros(4))
            if LAST:
                control.inject_fault(*FAULT)
            with self.assertRaisesRegex(RuntimeError, "array for the dataset /a"):
                gpuio.write(dataset, array, RANK, collective=True)


class Checkpoints(Case):
    def model(self):
        shapes = {"rows": (11, 5), "columns": (3, 50, 7), "last": (6, 2), "whole": (9,), "step": ()}
        return {key: np.array(noise(self.random, shape, "f4")) for key, shape in shapes.items()}

    def parts(self, model, comm, kinds):
        """Returns each key's array for this rank, and the dictionary for gpuio."""
        arrays, given = {}, {}
        for i, (key, value) in enumerate(model.items()):
            axis = {"rows": 0, "columns": 1, "last": -1}.get(key)
            part = value if axis is None else np.array_split(value, comm.size, axis)[comm.rank]
            arrays[key] = kinds[(i + comm.rank) % len(kinds)](part.T, np.transpose)
            given[key] = arrays[key] if axis is None else gpuio.Shard(arrays[key], axis)
        return arrays, given

    def expect_loaded(self, model, comm, kinds=KINDS):
        arrays, into = self.parts({k: np.zeros_like(v) for k, v in model.items()}, comm, kinds)
        gpuio.load(self.path, into, comm)
        for key, expected in self.parts(model, comm, [devices.HostArray])[0].items():
            assert_array_equal(arrays[key].whole(), expected.whole(), key)

    def test_other_numbers_of_ranks_load_it(self):
        self.path = self.folder / "at 12:30.h5"
        fewer = WORLD.Split(LAST)
        for kinds in (KINDS, [OwnArray], [devices.HostArray]):
            model = self.model()
            given = {**self.parts(model, WORLD, kinds)[1], f"only/{RANK}": OwnArray([RANK])}
            gpuio.save(self.path, given, WORLD, sync=kinds is KINDS)
            with h5py.File(self.path) as file:
                for key, value in model.items():
                    assert_array_equal(file[key][()], value, strict=True)
                self.assertEqual([file[f"only%2F{r}"][0] for r in range(RANKS)], [*range(RANKS)])
            for comm in (WORLD, fewer, MPI.COMM_SELF):
                self.expect_loaded(model, comm)
        self.assertEqual(os.listdir(self.folder), [self.path.name])

    def test_random_strides(self):
        for case in range(12):
            comm = MPI.COMM_SELF if case % 3 == 0 else WORLD
            path = self.folder / str(RANK if comm.size == 1 else "all")
            shape = tuple(self.random.integers(1, 20, case % 4 + 1).tolist())
            whole, view = devices.random_view(self.random, shape)
            values = [noise(self.random, whole, "f4") for _ in range(comm.size)]
            kind = devices.HostArray if case < 9 else OwnArray
            gpuio.save(path, {"a": gpuio.Shard(kind(values[comm.rank], view), -1)}, comm)
            with h5py.File(path) as file:
                assert_array_equal(file["a"], np.concatenate([view(v) for v in values], -1))
            gpuio.load(path, {"a": gpuio.Shard(out := kind(values[0] * 0, view), -1)}, comm)
            view(out.initial)[...] = view(values[comm.rank])
            assert_array_equal(out.whole(), out.initial)

    def test_what_an_int_cannot_count_goes_in_parts(self):
        with mock.patch("gpuio._mpi._LARGEST_COUNT", 100):
            for kind in (OwnArray, devices.HostArray):
                model = self.model()
                gpuio.save(self.path, self.parts(model, WORLD, [kind])[1], WORLD)
                with h5py.File(self.path) as file:
                    for key, value in model.items():
                        assert_array_equal(file[key][()], value)
                self.expect_loaded(model, WORLD, [kind])

    def boxes(self, shape, ranks):
        """A random decomposition, in which a box may be empty."""
        boxes = [[slice(0, n) for n in shape]]
        while len(boxes) < ranks:
            box, d = boxes[self.random.integers(len(boxes))], self.random.integers(len(shape))
            at = int(self.random.integers(box[d].start, box[d].stop + 1))
            boxes.append([*box[:d], slice(at, box[d].stop), *box[d + 1 :]])
            box[d] = slice(box[d].start, at)
        return [tuple(boxes[i]) for i in self.random.permutation(ranks)]

    def block(self, values, box, kind):
        """Inside ghost cells of -1."""
        array = kind(
            np.pad(values[box], 1, constant_values=-1), lambda a: a[(slice(1, -1),) * a.ndim]
        )
        return gpuio.Block(array, [s.start for s in box], values.shape)

    def test_blocks_restart_on_any_decomposition(self):
        (self.folder / "12:30").mkdir(exist_ok=True)
        self.path = self.folder / "12:30/data"
        for case in range(9):
            fields = {"u": self.random.random((23, 31)), "v": self.random.random((9, 12, 10))}
            kind, level = KINDS[(case + RANK * (case % 2)) % 3], [None, None, 1][case // 3]
            mine = {
                k: self.block(v, self.boxes(v.shape, RANKS)[RANK], kind) for k, v in fields.items()
            }
            whole = {"whole": kind(fields["u"]), "last": fields["v"] if LAST else None}
            state = {
                "fields": mine,
                "run": VALUES,
                **{k: v for k, v in whole.items() if v is not None},
            }
            with windows_of(2000):
                gpuio.save(self.path, state, WORLD, compression=level)
            with h5py.File(self.path) as file:
                for key, value in {
                    "fields/u": "u",
                    "fields/v": "v",
                    "whole": "u",
                    "last": "v",
                }.items():
                    assert_array_equal(file[key], fields[value])
                    self.assertEqual(file[key].compression_opts, level)

            boxes = {k: self.boxes(v.shape, RANKS + 1)[RANK] for k, v in fields.items()}
            if case % 2 == 0:  # A restart may read its halo too.
                boxes = {
                    k: tuple(slice(max(s.start - 2, 0), s.stop + 2) for s in box)
                    for k, box in boxes.items()
                }
            into = {k: self.block(v * 0, boxes[k], kind) for k, v in fields.items()}
            with windows_of(2000):
                gpuio.load(
                    self.path, {"fields": into, "run": (run := dict.fromkeys(VALUES))}, WORLD
                )
            self.assertEqual(run, VALUES)
            for key, value in fields.items():
                assert_array_equal(
                    into[key].array.whole(), np.pad(value[boxes[key]], 1, constant_values=-1)
                )

    def test_ranks_that_disagree_save_nothing(self):
        values, overlapping = self.random.random((50, 60)), min(RANK, RANKS - 2)
        last_differs = values.copy()
        last_differs[-1, -1] += LAST
        for words, value in [
            ("different values", RANK),
            ("different values", "ab"[LAST]),
            ("different values", [LAST]),
            ("different values", OwnArray(values + LAST)),
            ("different values", last_differs),
            ("leave a gap", gpuio.Block(np.ones(1), [RANK], [RANKS + 1])),
            ("overlap:", gpuio.Block(np.ones(1), [overlapping], [RANKS - 1])),
            ("overlap and leave a gap", gpuio.Block(np.ones(1), [overlapping], [RANKS])),
            ("but on rank . it is a dictionary", {} if LAST else "text"),
        ]:
            with self.assertRaisesRegex(ValueError, rf"arrays\['a'\]: .*{words}"):
                gpuio.save(self.path, {"a": value}, WORLD)
        for call in gpuio.save, gpuio.load:
            self.assertRaisesRegex(
                ValueError, "paths differ", call, self.folder / "ab"[LAST], {}, WORLD
            )
        with self.assertRaisesRegex(ValueError, "needs their communicator"):
            gpuio.save(self.path, {"a": gpuio.Shard(values)})
        self.assertEqual(os.listdir(self.folder), [])
        WORLD.Barrier()
        gpuio.save(self.path, {"a": OwnArray(values.T, np.transpose) if LAST else values}, WORLD)

    def test_a_load_gets_one_save_whenever_the_next_one_comes(self):
        from gpuio import _layout, _shared_file

        steps = (_layout, "open_to_read"), (_shared_file, "SharedFile"), (_shared_file, "Types")
        for module, step in steps:
            saves = [self.folder / str(number) for number in range(4)]
            for number, path in enumerate([*saves, self.path]):
                gpuio.save(path, numbered_save(number), WORLD)

            def after_a_save(*arguments, real=getattr(module, step), saves=saves):  # noqa: B008
                if LAST:
                    saves.pop().replace(self.path)
                return real(*arguments)

            with mock.patch.object(module, step, after_a_save):
                gpuio.load(self.path, into := numbered_save(100), WORLD)
            self.assertIn(set(WORLD.allgather(number_of_save(into))), [{n} for n in range(5)])

    def test_strided_host_arrays_are_not_copied_at_once(self):
        arrays = {str(i): gpuio.Shard(np.full((1, 1 << 15), i)[:, ::2]) for i in range(32)}
        tracemalloc.start()
        gpuio.save(self.path, arrays, WORLD)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        self.assertLess(peak, 1 << 20)
        with h5py.File(self.path) as file:
            assert_array_equal(
                [file[key] for key in arrays],
                np.arange(32)[:, None, None] + np.zeros((RANKS, 1 << 14)),
            )

    def test_host_arrays_are_written_behind(self):
        values = self.random.random((2, RANKS, 1 << 17))
        mine = values[:, RANK : RANK + 1].copy()
        arrays = {"dense": gpuio.Shard(mine[0]), "strided": gpuio.Shard(mine[1, :, ::2])}
        with statistics() as printed:
            how = {"write_behind": "4M", "hints": {"gpuio_stats": "json"}}
            saving = gpuio.save(self.path, arrays, WORLD, wait=False, **how)
            mine[...] = 0
            with mock.patch.object(saving._file, "done", lambda: not LAST):
                self.assertFalse(saving.done() or self.path.exists())
            while not saving.done():
                pass
        if RANK == 0:
            expected = {"calls": RANKS, "bytes": values.nbytes * 3 // 4}
            self.assertEqual(printed[0]["paths"]["deferred"], expected)
        with h5py.File(self.path) as file:
            assert_array_equal(file["dense"], values[0])
            assert_array_equal(file["strided"], values[1, :, ::2])

    def test_a_file_size_limit_gives_every_rank_its_errno(self):
        for kind in OwnArray, devices.HostArray:
            for room in 0, "2M":
                arrays = {"a": gpuio.Shard(kind(np.ones(1 << 17)))}
                limit = file_size_limit(RANKS - 1 << 20) if RANK > 0 else contextlib.nullcontext()
                gpuio.save(self.path, arrays, WORLD, write_behind=room)
                with limit, self.assertRaises(OSError) as caught:
                    gpuio.save(
                        self.path,
                        arrays,
                        WORLD,
                        write_behind=room,
                        hints={"romio_cb_write": "disable"},
                    )
                self.assertEqual(caught.exception.errno, errno.EFBIG, caught.exception)

    def test_a_compressed_save_that_does_not_fit_fails_on_every_rank(self):
        arrays = {"a": gpuio.Shard(self.random.random(1 << 18))}
        with file_size_limit(RANKS - 1 << 21), self.assertRaises(OSError) as caught:
            gpuio.save(self.path, arrays, WORLD, compression=1)
        self.assertEqual(caught.exception.errno, errno.EFBIG, caught.exception)

    def test_with_write_behind_the_arrays_are_free_before_the_wait(self):
        values = noise(self.random, (RANKS, 100_000), "f8")
        mine = OwnArray(values[RANK : RANK + 1])
        with mock.patch.dict(os.environ, GPUIO_WRITE_BEHIND="8M", GPUIO_WAIT_AT_CLOSE="false"):
            saving = gpuio.save(self.path, {"a": gpuio.Shard(mine)}, WORLD, wait=False)
        control.poke(mine.base, bytes(mine.initial.nbytes), mine.initial.nbytes)
        self.assertFalse(self.path.exists())
        saving.wait()
        with h5py.File(self.path) as file:
            assert_array_equal(file["a"], values)

    def test_it_loads_what_h5py_has_written(self):
        model = self.model()
        model["last"][...] = 0
        if RANK == 0:
            with h5py.File(self.path, "w", userblock_size=512) as file:
                file.create_dataset("rows", data=model["rows"], compression="gzip")
                file.create_dataset("columns", data=model["columns"])
                file.create_dataset("last", model["last"].shape, "f4")
                file.create_dataset("whole", data=model["whole"], dtype=">f4")
                file["step"] = h5py.ExternalLink("other.h5", "step")
                file["twin"] = file["columns"]
                outside = [(str(self.folder.absolute() / "raw"), 0, 36)]
                file.create_dataset("outside", data=model["whole"], external=outside)
            with h5py.File(self.folder / "other.h5", "w") as file:
                file["step"] = model["step"]
        model.update(twin=model["columns"], outside=model["whole"])
        self.expect_loaded(model, WORLD)

    def test_a_failure_reaches_every_rank_and_leaves_the_last_checkpoint(self):
        gpuio.save(self.path, {"a": np.ones(2)}, WORLD)
        before = self.path.read_bytes()
        for kind, words, odd in [
            (TypeError, "a set is not an array", set()),
            (
                TypeError,
                "float64 .* but on rank . it is float32",
                gpuio.Shard(np.ones((2, 3), "f4")),
            ),
            (ValueError, r"but on rank . it is float64 \(2, 4\)", gpuio.Shard(np.ones((2, 4)))),
            (ValueError, "but on rank . it is .* whole", np.ones((2, 3))),
        ]:
            with self.assertRaisesRegex(kind, rf"arrays\['a'\]: .*{words}"):
                gpuio.save(self.path, {"a": odd if LAST else gpuio.Shard(np.ones((2, 3)))}, WORLD)
        arrays = {"a": gpuio.Shard(OwnArray(np.ones(1000)))}
        if LAST:
            control.inject_fault(*FAULT)
        self.assertRaisesRegex(OSError, "data: ", gpuio.save, self.path, arrays, WORLD)
        WORLD.Barrier()
        self.assertEqual(os.listdir(self.folder), ["data"])
        self.assertEqual(self.path.read_bytes(), before)


if __name__ == "__main__":
    # Other ranks would wait for one that has failed, so the first failure ends the job.
    if not unittest.main(exit=False, failfast=True).result.wasSuccessful():
        sys.stderr.flush()
        WORLD.Abort(1)
