"""A recipe for Spack 1.0 or later. It has NOT been run.

    spack repo add packaging/spack/spack_repo/gpuio
    spack install gpuio +hdf5 +rocm

It builds the last commit of the checkout that it lies in.
"""

from pathlib import Path

from spack.package import EnvironmentModifications, depends_on, license, variant, version
from spack_repo.builtin.build_systems.autotools import AutotoolsPackage

# Each variant, the name of its configure option, and the package whose prefix that is given.
OPTIONS = [
    ("cuda", "cuda", "cuda"),
    ("rocm", "hip", "hip"),
    ("level_zero", "level-zero", "oneapi-level-zero"),
    ("hdf5", "hdf5", "hdf5"),
    ("pnetcdf", "pnetcdf", "parallel-netcdf"),
    ("netcdf", "netcdf", "netcdf-c"),
]


class Gpuio(AutotoolsPackage):  # type: ignore[misc]
    """GPU-aware MPI-IO, HDF5 and netCDF: their calls take device pointers."""

    git = Path(__file__).resolve().parents[6].as_uri()
    license("BSD-3-Clause")
    version("main", branch="main")

    variant("cuda", default=False, description="Serve NVIDIA's GPUs")
    variant("rocm", default=False, description="Serve AMD's GPUs")
    variant("level_zero", default=True, description="Serve Intel's GPUs")
    variant("hdf5", default=True, description="Build the wrapper for HDF5")
    variant("pnetcdf", default=False, description="Build the wrapper for PnetCDF")
    variant("netcdf", default=False, description="Build the wrapper for netCDF")

    for tool in ("c", "cxx", "autoconf", "automake", "libtool", "m4"):
        depends_on(tool, type="build")
    depends_on("cli11")
    depends_on("nlohmann-json")
    depends_on("mpi@3.1:")
    # Only their headers: gpuio loads whichever driver the application has loaded.
    depends_on("cuda", when="+cuda", type="build")
    depends_on("hip@5:", when="+rocm", type="build")
    depends_on("oneapi-level-zero", when="+level_zero", type="build")
    depends_on("hdf5@1.10.3: +mpi +hl", when="+hdf5")
    for codec in ("zlib-api", "libdeflate", "isa-l", "zstd"):
        depends_on(codec, when="+hdf5")
    depends_on("parallel-netcdf", when="+pnetcdf")
    depends_on("netcdf-c +mpi", when="+netcdf")

    def configure_args(self) -> list[str]:
        spec = self.spec
        arguments = [f"MPICXX={spec['mpi'].mpicxx}", "MPIFC=no", "SYCLCXX=no", "--without-gtest"]
        for name, option, package in OPTIONS:
            wanted = spec.satisfies(f"+{name}")
            arguments.append(
                f"--with-{option}={spec[package].prefix}" if wanted else f"--without-{option}"
            )
        return arguments

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        env.prepend_path("PYTHONPATH", self.prefix.lib.python)
        env.prepend_path("PE_PKGCONFIG_LIBS", "gpuio")
