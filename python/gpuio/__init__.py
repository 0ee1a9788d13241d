"""Checkpoints of GPU arrays, and their transfers through h5py and mpi4py, in bounded host memory.

An array is anything with `__cuda_array_interface__`, `__sycl_usm_array_interface__` or DLPack, or
a host array. Each transfer starts after the work on the array's stream.
"""

from ._calls import read, write
from ._load import contents, load
from ._save import Saving, save
from ._state import Block, Shard

__all__ = ["Block", "Saving", "Shard", "contents", "load", "read", "save", "write"]
__version__ = "0.1.0"
