#include "frontend/hdf5/types.hpp"

namespace gpuio::hdf5 {
namespace {

bool is_native_float(const Library& h5, hid_t type, size_t size) {
  if (h5.H5Tget_size(type) != size) return false;
  return h5.H5Tequal(Id(h5, h5.H5Tget_native_type(type, H5T_DIR_ASCEND), "a type"), type) > 0;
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

// Between doubles and floats of another byte order, HDF5 rounds in its own way.
Conversion conversion_between(const Library& h5, hid_t in_memory, hid_t stored) {
  const H5T_class_t kind = h5.H5Tget_class(in_memory);
  if ((kind != H5T_FLOAT && kind != H5T_INTEGER) || h5.H5Tget_class(stored) != kind)
    return Conversion::none;
  if (kind == H5T_FLOAT && is_native_float(h5, in_memory, sizeof(double)) &&
      is_native_float(h5, stored, sizeof(float))) {
    return Conversion::narrow;
  }
  const size_t size = h5.H5Tget_size(stored);
  const H5T_order_t order = h5.H5Tget_order(in_memory);
  const H5T_order_t other = h5.H5Tget_order(stored);
  if ((size != 2 && size != 4 && size != 8) || h5.H5Tget_precision(stored) != 8 * size ||
      order == other || order > H5T_ORDER_BE || other > H5T_ORDER_BE) {
    return Conversion::none;
  }
  const Id swapped(h5, h5.H5Tcopy(stored), "a copy of a type");
  return h5.H5Tset_order(swapped, order) >= 0 && h5.H5Tequal(swapped, in_memory) > 0
             ? Conversion::swap
             : Conversion::none;
}

}  // namespace gpuio::hdf5
