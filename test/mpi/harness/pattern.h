// Data too large to hold twice: each page of a file has contents that follow from its number.
#ifndef GPUIO_TEST_MPI_HARNESS_PATTERN_H_
#define GPUIO_TEST_MPI_HARNESS_PATTERN_H_

#include <functional>

#include "mpi/harness/file.h"

namespace suite {

constexpr int kPage = 4096;

// The number of the file page that a page of a buffer belongs in.
using PageMap = std::function<uint64_t(uint64_t)>;

void fill_pages(Buffer& buffer, const PageMap& map);
uint64_t wrong_pages(const Buffer& buffer, const PageMap& map);
// Over the whole file, whose size the caller checks.
uint64_t wrong_pages(const Scratch& scratch);

}  // namespace suite

#endif  // GPUIO_TEST_MPI_HARNESS_PATTERN_H_
