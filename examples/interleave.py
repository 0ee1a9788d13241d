"""The ranks interleave their GPU arrays in one file, and read them back.

    mpiexec -n 2 gpuio-run python3 interleave.py FILE [cupy | torch | device_array]

FILE then holds the 32-bit integers 0 to 1999. The arrays are those of the first
library that is installed.
"""

import importlib
import importlib.util
import sys
from collections.abc import Iterable
from typing import Any

from mpi4py import MPI

COUNT = 1000
LIBRARIES = ("cupy", "torch", "device_array")


def on_gpu(library: str, values: Iterable[int]) -> Any:
    """Returns an object with a __cuda_array_interface__, on the default stream."""
    module = importlib.import_module(library)
    if library == "cupy":
        return module.array(list(values), dtype=module.int32)
    if library == "torch":
        return module.tensor(list(values), dtype=module.int32, device="cuda")
    return module.DeviceArray(values)


def main(path: str, library: str) -> None:
    world = MPI.COMM_WORLD
    mine = range(world.rank, COUNT * world.size, world.size)
    written = on_gpu(library, mine)
    restored = on_gpu(library, [-1] * COUNT)

    every_nth = MPI.INT32_T.Create_resized(0, 4 * world.size).Commit()
    file = MPI.File.Open(world, path, MPI.MODE_CREATE | MPI.MODE_RDWR)
    file.Set_view(4 * world.rank, MPI.INT32_T, every_nth)
    file.Write_at_all(0, written)
    file.Read_at_all(0, restored)
    file.Close()
    every_nth.Free()

    if restored.tolist() != list(mine):
        sys.exit("wrong data")
    print(f"rank {world.rank} verified its array from {library}")


if __name__ == "__main__":
    choices = sys.argv[2:] or list(filter(importlib.util.find_spec, LIBRARIES))
    if len(sys.argv) not in (2, 3) or choices[0] not in LIBRARIES:
        sys.exit(__doc__)
    main(sys.argv[1], choices[0])
