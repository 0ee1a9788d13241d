#include "frontend/netcdf/variable.hpp"

#include <algorithm>

namespace gpuio::netcdf {
namespace {

// For the functions that came with netCDF 4.8 and 4.9. Null in an older one.
template <class... Results>
auto if_present(const char* name) {
  return reinterpret_cast<int (*)(int, int, Results*...)>(wrapper::find_real(kLandmark, name));
}

// A variable may use the dimensions of the groups above its own.
std::vector<int> unlimited_dimensions(int group) {
  std::vector<int> all;
  for (bool more = true; more; more = GPUIO_REAL(nc_inq_grp_parent)(group, &group) == NC_NOERR) {
    int count = 0;
    check(GPUIO_REAL(nc_inq_unlimdims)(group, &count, nullptr));
    all.resize(all.size() + count);
    if (count > 0) check(GPUIO_REAL(nc_inq_unlimdims)(group, &count, &all[all.size() - count]));
  }
  return all;
}

}  // namespace

size_t bytes_of(int ncid, nc_type type) {
  size_t size = 0;
  size_t fields = 0;
  int kind = type;
  check(type <= NC_MAX_ATOMIC_TYPE
            ? GPUIO_REAL(nc_inq_type)(ncid, type, nullptr, &size)
            : GPUIO_REAL(nc_inq_user_type)(ncid, type, nullptr, &size, nullptr, &fields, &kind));
  if (kind == NC_STRING || kind == NC_VLEN) {
    throw Failure(NC_EINVAL,
                  "strings and variable-length data cannot be in device memory: netCDF follows and "
                  "allocates their pointers on the CPU");
  }
  for (int i = 0; kind == NC_COMPOUND && i < static_cast<int>(fields); ++i) {
    nc_type field = NC_NAT;
    check(GPUIO_REAL(nc_inq_compound_fieldtype)(ncid, type, i, &field));
    bytes_of(ncid, field);
  }
  return size;
}

size_t count_filters(int ncid, int varid, unsigned* filters) {
  static const auto list = if_present<size_t, unsigned>("nc_inq_var_filter_ids");
  size_t count = 0;
  if (list != nullptr) return list(ncid, varid, &count, filters) == NC_NOERR ? count : 0;
  int shuffle = 0;
  int deflate = 0;
  GPUIO_REAL(nc_inq_var_deflate)(ncid, varid, &shuffle, &deflate, nullptr);
  if (filters != nullptr) *filters = 1;
  return shuffle != 0 || deflate != 0 ? 1 : 0;
}

Variable::Variable(int ncid, int varid) {
  int rank = 0;
  check(GPUIO_REAL(nc_inq_var)(ncid, varid, nullptr, &type, &rank, nullptr, nullptr));
  check(GPUIO_REAL(nc_inq_format_extended)(ncid, &format, nullptr));
  dimensions.resize(rank);
  if (rank > 0) check(GPUIO_REAL(nc_inq_vardimid)(ncid, varid, dimensions.data()));
  const std::vector<int> growing = unlimited_dimensions(ncid);
  for (const int id : dimensions)
    unlimited.push_back(std::count(growing.begin(), growing.end(), id) > 0);
  if (format == NC_FORMATX_NC3 || format == NC_FORMATX_PNETCDF) return;

  static const auto quantize = if_present<int, int>("nc_inq_var_quantize");
  if (quantize != nullptr) quantize(ncid, varid, &quantizing, nullptr);
  int no_fill = 1;
  GPUIO_REAL(nc_inq_var_fill)(ncid, varid, &no_fill, nullptr);
  filled = no_fill == 0;
  int storage = NC_CONTIGUOUS;
  std::vector<size_t> lengths(rank);
  if (GPUIO_REAL(nc_inq_var_chunking)(ncid, varid, &storage, lengths.data()) == NC_NOERR &&
      storage == NC_CHUNKED) {
    chunk.assign(lengths.begin(), lengths.end());
    filters.resize(count_filters(ncid, varid));
    count_filters(ncid, varid, filters.data());
  }
}

bool Variable::has_unlimited() const {
  return std::find(unlimited.begin(), unlimited.end(), true) != unlimited.end();
}

}  // namespace gpuio::netcdf
