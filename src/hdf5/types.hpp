#pragma once

#include "hdf5/id.hpp"

namespace gpuio::hdf5 {

// The bytes of one element. Throws for a type whose elements hold pointers.
inline size_t element_size(const Library& h5, hid_t type) {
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

}  // namespace gpuio::hdf5
