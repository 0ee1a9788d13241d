#include "frontend/hdf5/pointers.hpp"

#include "frontend/common/pointers.hpp"
#include "frontend/hdf5/id.hpp"

namespace gpuio::hdf5 {
namespace {

using wrapper::Pointers;

Pointers pointers_of(const Library& h5, hid_t type, size_t offset = 0) {
  const H5T_class_t kind = h5.H5Tget_class(type);
  const size_t size = h5.H5Tget_size(type);
  if (kind == H5T_STRING && h5.H5Tis_variable_str(type) > 0)
    return {Pointers::Kind::string, size, offset};
  if (kind == H5T_VLEN || kind == H5T_ARRAY) {
    const Id base(h5, h5.H5Tget_super(type), "a base type");
    const size_t each = h5.H5Tget_size(base);
    Pointers elements = kind == H5T_VLEN
                            ? Pointers(Pointers::Kind::list, size, offset)
                            : Pointers(Pointers::Kind::in_place, each, offset, size / each);
    elements.add(pointers_of(h5, base));
    return elements;
  }
  Pointers whole(Pointers::Kind::in_place, size, offset);
  const int members = kind == H5T_COMPOUND ? h5.H5Tget_nmembers(type) : 0;
  for (int i = 0; i < members; ++i) {
    whole.add(pointers_of(h5, Id(h5, h5.H5Tget_member_type(type, i), "a member's type"),
                          h5.H5Tget_member_offset(type, i)));
  }
  return whole;
}

}  // namespace

bool may_hold_pointers(const Library& h5, hid_t type) {
  if (!h5.refusal().empty() || h5.H5Iget_type(type) != H5I_DATATYPE) return false;
  const H5T_class_t kind = h5.H5Tget_class(type);
  if (kind == H5T_INTEGER || kind == H5T_FLOAT) return false;
  return h5.H5Tdetect_class(type, H5T_VLEN) > 0 || h5.H5Tdetect_class(type, H5T_STRING) > 0;
}

void check_pointers(const Library& h5, hid_t type, hid_t space, const void* buffer) {
  Pointers pointers = pointers_of(h5, type);
  const H5D_operator_t visit = [](void* element, hid_t, unsigned, const hsize_t*, void* all) {
    return static_cast<Pointers*>(all)->to_device(element) != nullptr ? 1 : 0;
  };
  // A wrong argument is for the real call to report.
  if (pointers.any() &&
      h5.H5Diterate(const_cast<void*>(buffer), type, space, visit, &pointers) > 0) {
    throw std::runtime_error(
        "variable-length data points to device memory, which HDF5 would read on the CPU");
  }
}

}  // namespace gpuio::hdf5
