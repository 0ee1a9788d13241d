"""Heat spreads in a ring of slabs, one for each rank. A restart may use any number of ranks.

    mpiexec -n 2 python3 heat.py FILE STEPS

It goes on from FILE if that exists, and saves to it every ten steps. It uses CuPy if that is
installed, and otherwise NumPy.
"""

import importlib
import importlib.util
import os
import sys
from typing import Any

import gpuio
from mpi4py import MPI

SHAPE = (64, 48)


def main(path: str, steps: int) -> None:
    xp = importlib.import_module("cupy" if importlib.util.find_spec("cupy") else "numpy")
    world = MPI.COMM_WORLD
    first, end = (SHAPE[0] * rank // world.size for rank in (world.rank, world.rank + 1))
    above, below = (world.rank - 1) % world.size, (world.rank + 1) % world.size

    u = xp.zeros((end - first + 2, SHAPE[1]))  # With a ghost row at either end.
    if first == 0:
        u[1] = xp.arange(SHAPE[1])
    state: dict[str, Any] = {"u": gpuio.Block(u[1:-1], (first, 0), SHAPE), "step": 0}
    if world.bcast(os.path.exists(path)):
        gpuio.load(path, state, world)

    saving = None
    while state["step"] < steps:
        u[0] = world.sendrecv(u[-2], below, source=above)
        u[-1] = world.sendrecv(u[1], above, source=below)
        u[1:-1] += 0.25 * (u[:-2] - 2 * u[1:-1] + u[2:])
        state["step"] += 1
        if state["step"] % 10 == 0:
            if saving:
                saving.wait()
            saving = gpuio.save(path, state, world, wait=False, write_behind="16M")
    if saving:
        saving.wait()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], int(sys.argv[2]))
