#pragma once

#include <optional>

#include "frontend/common/rounds.hpp"
#include "frontend/hdf5/storage.hpp"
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
  // It is flagged if HDF5 would get a collective call wrong. The calls are then independent.
  wrapper::Rounds& rounds;
};

// One rank's share of an access: as the application gave it, or in windows.
class Transfer {
 public:
  // Adds its pieces to the rounds, and moves no data. Throws if the access cannot work.
  Transfer(const Context& context, const Access& access, size_t owner);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  // The access for a round, with its piece or null. It is valid until the next one.
  Access in(const wrapper::Round& round, const wrapper::Round::Piece* piece);

 private:
  // What an access takes unless its buffer is one piece.
  struct Cut {
    Cut(const Library& h5, hid_t file_space) : in_file(h5, file_space) {}
    Selection in_file;
    std::optional<Selection> in_memory;  // None for a packed buffer.
    std::optional<Windows> windows;
  };

  bool reads() const { return context_.direction == GPUIO_READ; }
  bool is_one_piece() const;
  bool passes_down() const;
  bool must_be_whole() const;
  void cut(size_t owner);
  Access join();

  const Context& context_;
  const Library& h5_;
  Access access_;
  std::shared_ptr<const Storage> storage_;
  std::optional<Id> whole_;
  hid_t file_space_ = -1;
  hsize_t count_ = 0;
  bool within_ = true;
  bool as_given_ = true;
  const Number* number_ = nullptr;  // The type in memory.
  wrapper::Elements elements_;
  std::optional<wrapper::Memory> memory_;
  std::unique_ptr<Cut> cut_;
  // Of the current round.
  std::vector<Id> ids_;
  std::vector<std::byte> unused_;
};

}  // namespace gpuio::hdf5
