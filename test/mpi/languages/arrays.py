"""arrays.py FOLDER: device arrays through mpi4py.

FOLDER/input holds the integers from 0, 1000 a rank. Every read comes from it, and
every file that is written must equal it.
"""

import sys
from array import array

from device_array import DeviceArray
from mpi4py import MPI

N = 1000
world = MPI.COMM_WORLD
offset = 4 * N * world.rank
in_block = list(range(N * world.rank, N * (world.rank + 1)))
in_view = list(range(world.rank, N * world.size, world.size))
in_gaps = [number for value in in_view for number in (value, -1)]
every_nth = MPI.INT32_T.Create_resized(0, 4 * world.size).Commit()
# mpi4py makes this with a large-count constructor where the MPI has them.
every_other = MPI.INT32_T.Create_vector(N, 1, 2).Commit()


def open_file(name, view=False):
    file = MPI.File.Open(world, f"{sys.argv[1]}/{name}", MPI.MODE_CREATE | MPI.MODE_RDWR)
    if view:
        file.Set_view(4 * world.rank, MPI.INT32_T, every_nth)
    return file


def both_ways(name, values, write, read, view=False, make=DeviceArray):
    """write and read take a file, an array and a status."""
    restored = make([-1] * len(values))
    for path, call, data in ((f"{name}.out", write, make(values)), ("input", read, restored)):
        file, status = open_file(path, view), MPI.Status()
        call(file, data, status)
        file.Close()
        assert status.Get_count(MPI.INT32_T) == N, f"{name}: wrong count for {path}"
    assert restored.tolist() == values, f"{name}: wrong data"


both_ways(
    "independent",
    in_block,
    lambda file, data, status: file.Write_at(offset, data, status),
    lambda file, data, status: file.Read_at(offset, data, status),
)
both_ways("view", in_view, MPI.File.Write, MPI.File.Read, view=True)
both_ways(
    "collective",
    in_gaps,
    lambda file, data, status: file.Write_all([data, 1, every_other], status),
    lambda file, data, status: file.Read_all([data, 1, every_other], status),
    view=True,
)
both_ways(
    "nonblocking",
    in_block,
    lambda file, data, status: file.Iwrite_at(offset, data).Wait(status),
    lambda file, data, status: file.Iread_at(offset, data).Wait(status),
)
both_ways(
    "nonblocking_collective",
    in_view,
    lambda file, data, status: file.Iwrite_all(data).Wait(status),
    lambda file, data, status: file.Iread_all(data).Wait(status),
    view=True,
)
both_ways("ordered", in_block, MPI.File.Write_ordered, MPI.File.Read_ordered)
both_ways(
    "one_host_rank",
    in_view,
    MPI.File.Write_all,
    MPI.File.Read_all,
    view=True,
    make=DeviceArray if world.rank == 0 else lambda values: array("i", values),
)
print(f"rank {world.rank} verified")
