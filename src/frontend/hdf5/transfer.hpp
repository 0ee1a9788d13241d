#pragma once

#include <optional>

#include "frontend/common/rounds.hpp"
#include "frontend/hdf5/storage.hpp"
#include "frontend/hdf5/types.hpp"
#include "frontend/hdf5/windows.hpp"

namespace gpuio::hdf5 {

// What H5Dwrite and H5Dread are told of one dataset.
struct Access {
  hid_t dataset;
  hid_t type;
  hid_t memory_space;
  hid_t file_space;
  const void* buffer;
};

// The bytes from the start of the buffer to the end of the last element that may be selected.
size_t reach_in_memory(const Library& h5, const Access& access);

// Throws if the access is to host memory that points to a device's. See pointers.hpp.
void check_pointers(const Library& h5, const Access& access);

// What the accesses of one call share.
struct Context {
  const Library& h5;
  const File& file;
  gpuio_direction direction;
  bool collective;
  bool batch;       // It is a _multi call, in which the ranks may list different datasets.
  bool transforms;  // The transfer list has a transform, or a callback for conversions.
};

// One rank's share of an access: as the application gave it, or in windows.
class Transfer {
 public:
  // Moves no data. Throws if the access cannot work.
  Transfer(const Context& context, const Access& access);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  bool staged() const { return windows_.has_value(); }
  void add_pieces(wrapper::Rounds& rounds, size_t owner) const;

  // The access that moves one piece, through `data`. It is valid until the next one.
  Access piece(size_t index, std::byte* data);
  // After HDF5 has read that piece.
  void finish(size_t index, std::byte* data) const;

 private:
  bool passes_down(const Storage& storage, bool within) const;
  void prepare_staging(const Storage& storage, bool within);

  const Context& context_;
  const Library& h5_;
  Access access_;
  std::optional<Id> stored_;  // The type in the file.
  std::optional<Id> whole_;
  std::optional<Selection> in_file_;
  std::optional<Selection> in_memory_;  // None for a packed buffer.
  size_t element_ = 0;
  size_t room_ = 0;
  bool preload_ = false;
  Conversion conversion_ = Conversion::none;
  std::optional<Windows> windows_;
  std::optional<wrapper::Memory> memory_;
  std::vector<Id> spaces_;  // Of the current piece.
};

}  // namespace gpuio::hdf5
