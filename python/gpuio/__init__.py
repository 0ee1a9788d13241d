"""Write and read GPU arrays through h5py and mpi4py, in bounded host memory.

An array is anything with `__cuda_array_interface__`, `__sycl_usm_array_interface__` or DLPack, or
a host array. Each transfer starts after the work on the array's stream.
"""

from ._calls import read, write
from ._checkpoint import Saving, Shard, contents, load, save

__all__ = ["Saving", "Shard", "contents", "load", "read", "save", "write"]
__version__ = "0.1.0"
