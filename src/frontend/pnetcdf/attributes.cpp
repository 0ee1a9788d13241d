#include "frontend/pnetcdf/element.hpp"
#include "frontend/pnetcdf/library.hpp"

#define NAME(function) ncmpi_##function

namespace {

using gpuio::pnetcdf::kLandmark;
using gpuio::pnetcdf::kLibrary;
using Length = MPI_Offset;
constexpr int kWriteFailed = NC_EWRITE;
constexpr int kReadFailed = NC_EREAD;

size_t bytes_of(int /*ncid*/, nc_type type) {
  return gpuio::pnetcdf::size_of(gpuio::pnetcdf::native_type(type));
}

const void* where(int /*ncid*/, nc_type /*type*/, Length /*length*/, const void* values) {
  return values;
}

}  // namespace

#include "frontend/common/attributes.inc"
