"""What the tests with and without MPI share."""

import contextlib
import json
import os
import resource
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np

VALUES = {
    "step": 7,
    "huge": 1 << 100,
    "time": 0.1,
    "phase": 1 - 2j,
    "converged": True,
    "solver": "Runge–Kutta",
    "odd": "nul\0 \udc80\n",
    "blank": "",
    "like JSON": "[1]",
    "restarted from": None,
    "mixed": [1, 2.0, "3", None, [True, 1j, float("inf"), []]],
}


def needs_gpuios_codecs(test):
    libraries = Path(os.environ["GPUIO_PREFIX"], "lib").resolve()
    built = (libraries / "libgpuio-hdf5.so.0").exists()
    has_codec = "#define GPUIO_HAVE_LIBDEFLATE" in (libraries / "../../config.h").read_text()
    return unittest.skipUnless(built and has_codec, "gpuio lacks HDF5 or libdeflate")(test)


def windows_of(size):
    return mock.patch("gpuio._core.window_bytes", lambda large: size)


@contextlib.contextmanager
def statistics():
    """Yields a list, which gets the summaries that are printed as JSON meanwhile."""
    summaries, stderr = [], os.dup(2)
    with tempfile.TemporaryFile("w+") as printed:
        sys.stderr.flush()
        os.dup2(printed.fileno(), 2)
        try:
            yield summaries
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
        printed.seek(0)
        summaries += [json.loads(line[line.index("{") :]) for line in printed if "{" in line]


@contextlib.contextmanager
def file_size_limit(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def numbered_save(number):
    """Saves that follow each other have their keys in opposite places of the file."""
    return {key: np.full(300, ord(key) * 1000 + number) for key in ("ab", "ba")[number % 2]}


def number_of_save(arrays):
    """Which one they are from. It fails if they are from several."""
    (number,) = {int(n) - ord(key) * 1000 for key, array in arrays.items() for n in set(array)}
    return number
