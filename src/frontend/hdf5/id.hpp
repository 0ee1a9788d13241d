#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "frontend/hdf5/library.hpp"

namespace gpuio::hdf5 {

template <class Result>
Result checked(Result result, const char* what) {
  if (result < 0) throw std::runtime_error(std::string("HDF5 cannot give ") + what);
  return result;
}

// Owns one reference to an identifier of any kind.
class Id {
 public:
  Id(const Library& h5, hid_t id, const char* what) : h5_(&h5), id_(checked(id, what)) {}
  Id(Id&& other) noexcept : h5_(other.h5_), id_(std::exchange(other.id_, -1)) {}
  ~Id() {
    if (id_ >= 0) h5_->H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }

 private:
  const Library* h5_;
  hid_t id_;
};

}  // namespace gpuio::hdf5
