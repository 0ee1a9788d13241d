"""Several ranks with mpi4py. Files are checked with plain reads, or with h5py alone."""

import os
import sys
import unittest
from pathlib import Path
from unittest import mock

import devices
import h5py
import numpy as np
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
        tile = mock.patch("gpuio._hdf5._COLLECTIVE_TILE_BYTES", 500)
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
        arrays, into = self.parts({k: np.array(v * 0) for k, v in model.items()}, comm, kinds)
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

    def test_what_an_int_cannot_count_goes_in_parts(self):
        with mock.patch("gpuio._mpi._LARGEST_COUNT", 100):
            for kind in (OwnArray, devices.HostArray):
                model = self.model()
                gpuio.save(self.path, self.parts(model, WORLD, [kind])[1], WORLD)
                with h5py.File(self.path) as file:
                    for key, value in model.items():
                        assert_array_equal(file[key][()], value)
                self.expect_loaded(model, WORLD, [kind])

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
            with h5py.File(self.folder / "other.h5", "w") as file:
                file["step"] = model["step"]
        self.expect_loaded(model, WORLD)

    def test_a_failure_reaches_every_rank_and_leaves_the_last_checkpoint(self):
        gpuio.save(self.path, {"a": np.ones(2)}, WORLD)
        before = self.path.read_bytes()
        for kind, words, odd in [
            (TypeError, "a NoneType is not an array", None),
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
