"""h5py, which loads HDF5 out of the global scope, on host arrays under the door."""

import tempfile

import h5py
import numpy

with open("/proc/self/maps") as maps:
    assert "libgpuio-hdf5" in maps.read()

values = numpy.arange(6000.0).reshape(60, 100)
with tempfile.TemporaryDirectory() as folder:
    with h5py.File(f"{folder}/host.h5", "w") as file:
        file.create_dataset("values", data=values, dtype=">f4", compression="gzip")
        file["names"] = ["one", "three"]
        file.attrs["title"] = "text"
    with h5py.File(f"{folder}/host.h5") as file:
        assert (file["values"][::2, 5:] == values[::2, 5:]).all()
        assert list(file["names"]) == [b"one", b"three"]
        assert file.attrs["title"] == "text"
