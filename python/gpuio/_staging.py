"""Shows a library that needs host memory one tile of an array after another.

The core copies each tile through a pinned window (src/api/staging.h), on another thread, while
the library works on a neighbouring tile.
"""

from __future__ import annotations

import collections
import contextlib
import ctypes
import dataclasses
import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from ._array import Array, HostArray, dense_strides, merged
from ._library import library
from ._team import naming

TILE_BYTES = 4 << 20
_WINDOWS = 3
_BOX_FIELDS = 6
_WRITE, _READ = 0, 1  # enum gpuio_direction

_Step = Callable[[], None]


@dataclasses.dataclass
class Tile:
    block: Array
    # Writes the block's elements from a contiguous host array, or reads them into it.
    access: Callable[[HostArray], None]


def _call(function: Any, *arguments: object) -> None:
    reason = ctypes.create_string_buffer(256)
    if function(*arguments, reason) != 0:
        raise RuntimeError(reason.value.decode(errors="replace"))


def _boxes(block: Array) -> tuple[list[int], int, tuple[int, ...]]:
    """Describes the block in the order of its addresses, which is what a GPU copies fastest.

    Returns the fields of each part's gpuio_box, and the block's offset and strides once so packed.
    """
    size, shape, strides = block.element.size, block.shape, block.strides
    axes = [axis for axis, stride in enumerate(strides) if stride != 0 and shape[axis] > 1]
    axes.sort(key=lambda axis: -abs(strides[axis]))
    packed = dict(zip(axes, dense_strides([shape[axis] for axis in axes], size)))
    backwards = [axis for axis in axes if strides[axis] < 0]

    run, levels = merged([(shape[axis], abs(strides[axis])) for axis in axes], size)
    *outer, slices, rows = [(1, 0)] * (2 - len(levels)) + levels
    offsets = [sum((shape[axis] - 1) * strides[axis] for axis in backwards)]
    for count, stride in outer:
        offsets = [offset + i * stride for offset in offsets for i in range(count)]
    return (
        [field for offset in offsets for field in (offset, run * size, *rows, *slices)],
        sum((shape[axis] - 1) * packed[axis] for axis in backwards),
        tuple(packed.get(a, 0) * (-1 if a in backwards else 1) for a in range(len(shape))),
    )


class _Window:
    """Pinned memory that holds one tile at a time."""

    def __init__(self) -> None:
        self._handle, self._memory = ctypes.c_void_p(), (ctypes.c_char * 0)()

    def give_back(self) -> None:
        if self._handle:
            library.gpuio_core_window_give_back(self._handle)
        self._handle, self._memory = ctypes.c_void_p(), (ctypes.c_char * 0)()

    def hold(self, block: Array) -> HostArray:
        """Returns the block as it will lie in the window."""
        if block.nbytes > len(self._memory):
            self.give_back()
            size, data = math.ceil(block.nbytes / TILE_BYTES) * TILE_BYTES, ctypes.c_void_p()
            near, results = ctypes.c_void_p(block.address), map(ctypes.byref, (self._handle, data))
            _call(library.gpuio_core_window_take, near, ctypes.c_size_t(size), *results)
            self._memory = (ctypes.c_char * size).from_address(data.value or 0)
        self._base = ctypes.c_void_p(block.address)
        self._boxes, offset, strides = _boxes(block)
        return np.ndarray(block.shape, block.element.dtype, self._memory, offset, strides)

    def copy(self, direction: int) -> None:
        buffer, count = ctypes.c_void_p(), len(self._boxes) // _BOX_FIELDS
        boxes = (ctypes.c_int64 * len(self._boxes))(*self._boxes)
        _, width, rows, _, slices, _ = boxes[:_BOX_FIELDS]
        describe = library.gpuio_core_buffer_of_boxes
        _call(describe, self._base, boxes, ctypes.c_size_t(count), ctypes.byref(buffer))
        try:
            span = ctypes.c_int64(0), ctypes.c_int64(count * width * rows * slices)
            at = ctypes.c_size_t(0)
            _call(library.gpuio_core_copy, direction, buffer, *span, self._handle, at)
        finally:
            library.gpuio_core_buffer_free(buffer)


def _access(tile: Tile, view: HostArray, reading: bool) -> None:
    if view.flags.c_contiguous:
        tile.access(view)
    elif reading:
        tile.access(in_order := np.empty(view.shape, view.dtype))
        view[...] = in_order
    else:
        tile.access(np.ascontiguousarray(view))


def _steps(tile: Tile, window: _Window, reading: bool) -> tuple[_Step, _Step]:
    """What is to be done in the window for one tile, in order."""
    with naming(tile.block.name):
        view = window.hold(tile.block) if tile.block.on_device else tile.block.on_host()

    def copy() -> None:
        if tile.block.on_device:
            with naming(tile.block.name):
                window.copy(_READ if reading else _WRITE)

    def access() -> None:
        with naming(tile.block.name):
            _access(tile, view, reading)

    return (access, copy) if reading else (copy, access)


def _start(threads: ThreadPoolExecutor, steps: Sequence[_Step]) -> Future[None]:
    def run() -> None:
        for step in steps:
            step()

    try:
        return threads.submit(run)
    except RuntimeError:  # Python starts no thread for a handler that runs at exit.
        run()
        done: Future[None] = Future()
        done.set_result(None)
        return done


def transfer(tiles: Iterable[Tile], reading: bool, any_thread: bool = False) -> None:
    """Calls each tile's `access`: in order and on this thread, unless `any_thread` allows more."""
    idle = [_Window() for _ in range(_WINDOWS)]
    busy: collections.deque[tuple[_Window, Future[None], Sequence[_Step]]] = collections.deque()
    # Of a tile's two steps, those in this span run on another thread.
    start, end = (0, 2) if any_thread else (1, 2) if reading else (0, 1)

    def finish_oldest() -> None:
        window, started, rest = busy.popleft()
        started.result()
        for step in rest:
            step()
        idle.append(window)

    with contextlib.ExitStack() as stack:
        for window in idle:
            stack.callback(window.give_back)
        # Left first, so that no copy outlives its window.
        threads = stack.enter_context(ThreadPoolExecutor(_WINDOWS if any_thread else 1, "gpuio"))
        for tile in tiles:
            if not idle:
                finish_oldest()
            steps = _steps(tile, window := idle.pop(), reading)
            for step in steps[:start]:
                step()
            busy.append((window, _start(threads, steps[start:end]), steps[end:]))
        while busy:
            finish_oldest()
