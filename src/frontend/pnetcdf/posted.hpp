// iput, iget and bput, whose buffers PnetCDF must see in one piece.
#pragma once

#include <map>

#include "frontend/pnetcdf/transfer.hpp"

namespace gpuio::pnetcdf {

enum class Ending { wait, wait_all, cancel };

// The arguments of a wait or a cancel.
struct RequestList {
  int ncid;
  int count;
  int* requests;
  int* statuses;
};

// A file's requests on device memory, each with all of its elements in host memory.
class PostedRequests {
 public:
  // Copies a write from the device now. A call on host memory is passed on.
  int post(const wrapper::LibraryFile& site, Call call, const Access& access, AsGiven as_given);

  // Copies the reads that `as_given` has completed to the device, all together, and throws if that
  // fails.
  void end(const wrapper::LibraryFile& site, Ending ending, const RequestList& list,
           AsGiven as_given);

 private:
  using Host = std::shared_ptr<std::byte>;

  struct Request {
    Host host;
    std::optional<wrapper::Memory> target;  // Of a read.
    wrapper::Elements elements;
    wrapper::Index count;
  };

  Host allocate(Verb verb, size_t count, size_t width);
  Request stage(const wrapper::LibraryFile& site, Verb verb, Transfer& transfer);

  std::map<int, Request> pending_;
  // Small requests lie side by side in a block, which PnetCDF can then write without packing it.
  std::weak_ptr<std::byte> block_;
  size_t used_ = 0;
};

}  // namespace gpuio::pnetcdf
