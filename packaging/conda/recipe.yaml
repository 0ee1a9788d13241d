# rattler-build build --recipe packaging/conda --channel conda-forge
package:
  name: gpuio
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  script:
    # gpuio needs only each vendor's headers. These folders hold Intel's and AMD's, under include/.
    env:
      LEVEL_ZERO: ${{ env.get("LEVEL_ZERO_PATH", default="no") }}
      HIP: ${{ env.get("ROCM_PATH", default="no") }}
    content:
      - autoreconf --install
      - >-
        ./configure --prefix="$PREFIX" --disable-dependency-tracking --without-gtest
        MPICXX="$PREFIX/bin/mpicxx" MPIFC=no SYCLCXX=no
        --with-cuda="$PREFIX" --with-level-zero="$LEVEL_ZERO" --with-hip="$HIP"
        --with-hdf5="$PREFIX" --with-pnetcdf="$PREFIX" --with-netcdf="$PREFIX"
      - make -j"$CPU_COUNT" install-exec install-data pythondir="$SP_DIR"
      - rm "$PREFIX"/lib/*gpuio*.la

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - autoconf
    - automake
    - libtool
    - make
  host:
    - cli11
    - cuda-cudart-dev
    - hdf5 * mpi_mpich_*
    - isa-l
    - libdeflate
    - libnetcdf * mpi_mpich_*
    - libpnetcdf * mpi_mpich_*
    - mpich
    - nlohmann_json
    - python
    - zlib
    - zstd
  run:
    - isa-l
    - numpy
    - python
  ignore_run_exports:
    from_package:
      - cuda-cudart-dev

tests:
  - script:
      - gpuio-info
      - python -c 'import gpuio'

about:
  summary: GPU-aware MPI-IO, HDF5 and netCDF
  license: BSD-3-Clause
  license_file: LICENSE
