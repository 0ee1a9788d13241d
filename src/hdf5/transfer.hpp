#pragma once

#include <optional>

#include "hdf5/outcome.hpp"
#include "hdf5/staged.hpp"
#include "hdf5/storage.hpp"
#include "hdf5/windows.hpp"

namespace gpuio::hdf5 {

// The arguments of H5Dwrite or H5Dread.
struct Access {
  gpuio_direction direction;
  hid_t dataset;
  hid_t type;
  hid_t memory_space;
  hid_t file_space;
  hid_t list;
  const void* buffer;
};

// One rank's share of an access, in rounds of one real call each.
class Transfer {
 public:
  // Moves no data. Throws if the access cannot work.
  Transfer(const Library& h5, const Access& access, bool collective);

  size_t rounds() const { return windows_ ? windows_->count() : 1; }
  // In a collective it always makes the call: empty after the last round, or after a failure.
  void run(size_t round, Outcome& outcome) const;

 private:
  bool passes_down(const Storage& storage, hid_t file_space) const;
  void prepare_staging(const Storage& storage, hid_t file_space, hsize_t elements);
  void copy(gpuio_direction direction, size_t round) const;
  herr_t call(hid_t memory_space, hid_t file_space, const void* buffer) const;

  const Library& h5_;
  Access access_;
  bool collective_;
  size_t element_ = 0;
  bool fill_first_ = true;
  std::optional<Windows> windows_;
  std::optional<Staged> staged_;
};

}  // namespace gpuio::hdf5
