#include "hdf5/pointers.hpp"

#include <cstring>
#include <vector>

#include "hdf5/id.hpp"
#include "wrapper/memory.hpp"

namespace gpuio::hdf5 {
namespace {

// The parts of a type that hold pointers.
class Pointers {
 public:
  Pointers(const Library& h5, hid_t type, size_t offset = 0)
      : kind_(h5.H5Tget_class(type)), offset_(offset), size_(h5.H5Tget_size(type)) {
    if (kind_ == H5T_STRING && h5.H5Tis_variable_str(type) <= 0) kind_ = H5T_OPAQUE;
    if (kind_ == H5T_VLEN || kind_ == H5T_ARRAY)
      add({h5, Id(h5, h5.H5Tget_super(type), "a base type")});
    const int members = kind_ == H5T_COMPOUND ? h5.H5Tget_nmembers(type) : 0;
    for (int i = 0; i < members; ++i) {
      add({h5, Id(h5, h5.H5Tget_member_type(type, i), "a member's type"),
           h5.H5Tget_member_offset(type, i)});
    }
  }

  bool any() const { return kind_ == H5T_STRING || kind_ == H5T_VLEN || !parts_.empty(); }

  bool lead_to_device(const std::byte* element) const {
    hvl_t inside{1, const_cast<std::byte*>(element + offset_)};
    if (kind_ == H5T_STRING) std::memcpy(&inside.p, element + offset_, sizeof inside.p);
    if (kind_ == H5T_VLEN) std::memcpy(&inside, element + offset_, sizeof inside);
    if (kind_ == H5T_ARRAY) inside.len = size_ / parts_.front().size_;
    if (inside.len == 0 || inside.p == nullptr) return false;
    if ((kind_ == H5T_STRING || kind_ == H5T_VLEN) && wrapper::on_device(inside.p)) return true;
    for (const Pointers& part : parts_) {
      for (size_t i = 0; i < inside.len; ++i) {
        if (part.lead_to_device(static_cast<std::byte*>(inside.p) + i * part.size_)) return true;
      }
    }
    return false;
  }

 private:
  void add(Pointers part) {
    if (part.any()) parts_.push_back(std::move(part));
  }

  H5T_class_t kind_;
  size_t offset_;
  size_t size_;
  std::vector<Pointers> parts_;
};

}  // namespace

bool may_hold_pointers(const Library& h5, hid_t type) {
  if (!h5.refusal().empty() || h5.H5Iget_type(type) != H5I_DATATYPE) return false;
  return h5.H5Tdetect_class(type, H5T_VLEN) > 0 || h5.H5Tdetect_class(type, H5T_STRING) > 0;
}

void check_pointers(const Library& h5, hid_t type, hid_t space, const void* buffer) {
  Pointers pointers(h5, type);
  const H5D_operator_t visit = [](void* element, hid_t, unsigned, const hsize_t*, void* all) {
    return static_cast<Pointers*>(all)->lead_to_device(static_cast<std::byte*>(element)) ? 1 : 0;
  };
  // A wrong argument is for the real call to report.
  if (pointers.any() &&
      h5.H5Diterate(const_cast<void*>(buffer), type, space, visit, &pointers) > 0) {
    throw std::runtime_error(
        "variable-length data points to device memory, which HDF5 would read on the CPU");
  }
}

}  // namespace gpuio::hdf5
