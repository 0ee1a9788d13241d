#include "frontend/hdf5/types.hpp"

#include "frontend/hdf5/known.hpp"

namespace gpuio::hdf5 {
namespace {

// A locked type is not counted among the application's open objects. H5close frees it.
hid_t locked_copy(const Library& h5, hid_t type, H5T_order_t order = H5T_ORDER_ERROR) {
  const hid_t copy = checked(h5.H5Tcopy(type), "a copy of a type");
  if (order != H5T_ORDER_ERROR) checked(h5.H5Tset_order(copy, order), "a type's other byte order");
  h5.H5Tlock(copy);
  return copy;
}

Number* describe(const Library& h5, hid_t type, H5T_class_t kind) {
  const size_t size = h5.H5Tget_size(type);
  const H5T_order_t order = h5.H5Tget_order(type);
  const bool plain = (size == 2 || size == 4 || size == 8) && order <= H5T_ORDER_BE &&
                     h5.H5Tget_precision(type) == 8 * size;
  const bool native_float =
      kind == H5T_FLOAT && plain && size > 2 &&
      h5.H5Tequal(Id(h5, h5.H5Tget_native_type(type, H5T_DIR_ASCEND), "a type"), type) > 0;
  const hid_t swapped =
      plain ? locked_copy(h5, type, order == H5T_ORDER_LE ? H5T_ORDER_BE : H5T_ORDER_LE) : -1;
  return new Number{locked_copy(h5, type), size, native_float, swapped, nullptr, type};
}

}  // namespace

size_t element_size(const Library& h5, hid_t type) {
  const H5T_class_t kind = h5.H5Tget_class(type);
  if (kind == H5T_NO_CLASS) throw std::runtime_error("the memory type is not a datatype");
  if (kind == H5T_VLEN || (kind == H5T_STRING && h5.H5Tis_variable_str(type) > 0)) {
    throw std::runtime_error(
        "variable-length data cannot be in device memory: HDF5 follows and allocates its pointers "
        "on the CPU");
  }
  if (kind == H5T_ARRAY) element_size(h5, Id(h5, h5.H5Tget_super(type), "an array's type"));
  const int members = kind == H5T_COMPOUND ? h5.H5Tget_nmembers(type) : 0;
  for (int i = 0; i < members; ++i)
    element_size(h5, Id(h5, h5.H5Tget_member_type(type, i), "a member's type"));
  return h5.H5Tget_size(type);
}

// The application may have changed a type since it was last asked about, so each is compared.
const Number* Number::of(const Library& h5, hid_t type) {
  std::atomic<const Number*>& all = Known::of(h5).numbers;
  for (const Number* number = all; number != nullptr; number = number->next) {
    if (number->last_asked == type && h5.H5Tequal(number->id, type) > 0) return number;
  }
  const H5T_class_t kind = h5.H5Tget_class(type);
  if (kind != H5T_FLOAT && kind != H5T_INTEGER) return nullptr;
  for (const Number* number = all; number != nullptr; number = number->next) {
    if (h5.H5Tequal(number->id, type) <= 0) continue;
    number->last_asked = type;
    return number;
  }
  Number* made = describe(h5, type, kind);
  while (!all.compare_exchange_weak(made->next, made)) continue;
  return made;
}

// Between doubles and floats of another byte order, HDF5 rounds in its own way.
wrapper::Conversion conversion_between(const Library& h5, const Number* in_memory,
                                       const Number* stored) {
  using wrapper::Conversion;
  if (in_memory == nullptr || stored == nullptr || in_memory == stored) return Conversion::none;
  if (in_memory->native_float && stored->native_float && in_memory->size > stored->size)
    return Conversion::narrow;
  return stored->swapped >= 0 && h5.H5Tequal(stored->swapped, in_memory->id) > 0 ? Conversion::swap
                                                                                 : Conversion::none;
}

}  // namespace gpuio::hdf5
