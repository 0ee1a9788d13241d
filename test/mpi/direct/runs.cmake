# Included by gpuio_add_mpi_suite, whose variables it uses.
