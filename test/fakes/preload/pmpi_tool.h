// What a test can ask of libpmpi_tool.so and librecorder.so, through dlsym(RTLD_DEFAULT, ...).
#ifndef GPUIO_TEST_PRELOAD_PMPI_TOOL_H_
#define GPUIO_TEST_PRELOAD_PMPI_TOOL_H_

#include <cstdint>

// Calls of MPI_File_{read,write}_at[_all] that the tool has seen.
extern "C" uint64_t pmpi_tool_calls();

#endif  // GPUIO_TEST_PRELOAD_PMPI_TOOL_H_
