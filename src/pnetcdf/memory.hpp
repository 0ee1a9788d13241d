// The core's staging interface, with owners and exceptions.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/staging.h"
#include "pnetcdf/call.hpp"

namespace gpuio::pnetcdf {

constexpr MPI_Offset kWindowBytes = MPI_Offset{16} << 20;

bool on_device(const Data& data);

class Window {
 public:
  Window(const void* near, MPI_Offset size);
  std::byte* data() const { return static_cast<std::byte*>(data_); }
  gpuio_window* handle() const { return window_.get(); }

 private:
  std::unique_ptr<gpuio_window, void (*)(gpuio_window*)> window_;
  void* data_ = nullptr;
};

// The application's bytes, in packed order. It outlives the datatype.
class Memory {
 public:
  Memory(const void* address, MPI_Offset count, MPI_Datatype type);

  Window window(MPI_Offset size) const { return {near_, size}; }
  void copy(gpuio_direction direction, MPI_Offset from, MPI_Offset size, const Window&) const;
  // All of it, through one window.
  void copy(gpuio_direction direction, std::vector<std::byte>& host) const;

 private:
  std::unique_ptr<gpuio_buffer, void (*)(gpuio_buffer*)> buffer_;
  const void* near_;
};

}  // namespace gpuio::pnetcdf
