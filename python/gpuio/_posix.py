"""A checkpoint's arrays to and from its file, for a process that uses no MPI."""

from __future__ import annotations

import functools
import itertools
import os

from . import _staging
from ._array import HostArray
from ._catalog import Part, cut


def transfer_batch(path: str, parts: list[Part], reading: bool) -> None:
    """Each array is the whole of its place."""
    descriptor = os.open(path, os.O_RDONLY if reading else os.O_WRONLY)

    def access(offset: int, host: HostArray) -> None:
        rest = host.reshape(-1).view("u1").data
        while rest:
            moved = (os.preadv if reading else os.pwritev)(descriptor, [rest], offset)
            if moved == 0:
                raise EOFError(f"{path} ends at byte {offset}")
            rest, offset = rest[moved:], offset + moved

    blocks = itertools.chain.from_iterable(cut(part, _staging.TILE_BYTES) for part in parts)
    tiles = (_staging.Tile(block, functools.partial(access, at.start)) for block, at in blocks)
    try:
        _staging.transfer(tiles, reading, any_thread=True)
    finally:
        os.close(descriptor)
