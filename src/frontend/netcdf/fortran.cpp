// netcdf-fortran's nf90_put_var and nf90_get_var copy integer arrays on the CPU before they call C.
// For device memory, these take their place in a library that gfortran has compiled, and go on to
// its nf_ functions, which pass the array on untouched.
#include <algorithm>
#include <array>

#include "frontend/common/memory.hpp"
#include "frontend/netcdf/library.hpp"

namespace gpuio::netcdf {
namespace {

constexpr const char* kFortranLandmark = "nf_inq_libvers_";
constexpr int kMostRank = 7;

// An assumed-shape argument, as gfortran has passed it since version 8.
struct Descriptor {
  struct Dimension {
    ptrdiff_t stride;  // In elements.
    ptrdiff_t lower;
    ptrdiff_t upper;

    ptrdiff_t extent() const { return std::max<ptrdiff_t>(0, upper - lower + 1); }
  };

  void* data;
  size_t offset;
  size_t element_size;
  int version;
  signed char rank;
  signed char type;
  short attribute;
  ptrdiff_t span;
  Dimension dimensions[kMostRank];  // Only `rank` of them exist.
};

using Vector = std::array<int, NC_MAX_VAR_DIMS>;

// Overrides the first defaults with an optional argument.
bool take(const Descriptor* given, Vector& into) {
  if (given == nullptr || given->data == nullptr) return false;
  wrapper::Indices().check(given->data);
  const Descriptor::Dimension& list = given->dimensions[0];
  for (ptrdiff_t i = 0; i < std::min<ptrdiff_t>(list.extent(), NC_MAX_VAR_DIMS); ++i)
    into.at(i) = static_cast<const int*>(given->data)[i * list.stride];
  return true;
}

struct Functions {
  int (*vara)(const int*, const int*, const int*, const int*, void*);
  int (*vars)(const int*, const int*, const int*, const int*, const int*, void*);
  int (*varm)(const int*, const int*, const int*, const int*, const int*, const int*, void*);
};

template <class Function>
Function require(const char* name) {
  return reinterpret_cast<Function>(wrapper::require_real(kFortranLandmark, name));
}

int on_device(const Functions& nf, int rank, const int* ncid, const int* varid,
              const Descriptor& values, const std::array<const Descriptor*, 4>& optional) {
  return wrapper::status_of(kLibrary, [&] {
    Vector start, count, stride, map;
    for (Vector* vector : {&start, &count, &stride, &map}) vector->fill(1);
    ptrdiff_t packed = 1;
    for (int d = 0; d < rank; packed *= count.at(d++)) {
      const Descriptor::Dimension& dimension = values.dimensions[d];
      if (dimension.extent() > 1 && dimension.stride != packed)
        throw Failure(NC_EINVAL, "an array section in device memory must be contiguous");
      count.at(d) = static_cast<int>(dimension.extent());
      map.at(d) = static_cast<int>(packed);
    }
    take(optional[0], start);
    take(optional[1], count);
    const bool strided = take(optional[2], stride);
    if (take(optional[3], map))
      return nf.varm(ncid, varid, start.data(), count.data(), stride.data(), map.data(),
                     values.data);
    return strided ? nf.vars(ncid, varid, start.data(), count.data(), stride.data(), values.data)
                   : nf.vara(ncid, varid, start.data(), count.data(), values.data);
  });
}

}  // namespace

#define NF(verb, form, suffix) require<decltype(Functions::form)>("nf_" #verb "_" #form #suffix "_")

#define ENTRY(rank, verb, kind, suffix)                                                     \
  GPUIO_EXPORT int __netcdf_MOD_nf90_##verb##_var_##rank##d_##kind(                         \
      const int* ncid, const int* varid, const Descriptor* values, const Descriptor* start, \
      const Descriptor* count, const Descriptor* stride, const Descriptor* map) {           \
    static const auto real =                                                                \
        require<decltype(&__netcdf_MOD_nf90_##verb##_var_##rank##d_##kind)>(__func__);      \
    if (!wrapper::on_device(values->data))                                                  \
      return real(ncid, varid, values, start, count, stride, map);                          \
    static const Functions nf{NF(verb, vara, suffix), NF(verb, vars, suffix),               \
                              NF(verb, varm, suffix)};                                      \
    return on_device(nf, rank, ncid, varid, *values, {start, count, stride, map});          \
  }

// clang-format off
#define RANKS(...) \
  ENTRY(1, __VA_ARGS__) ENTRY(2, __VA_ARGS__) ENTRY(3, __VA_ARGS__) ENTRY(4, __VA_ARGS__) \
  ENTRY(5, __VA_ARGS__) ENTRY(6, __VA_ARGS__) ENTRY(7, __VA_ARGS__)

RANKS(put, fourbyteint, _int)
RANKS(get, fourbyteint, _int)
RANKS(put, eightbyteint, _int64)
RANKS(get, eightbyteint, _int64)
// clang-format on

}  // namespace gpuio::netcdf
