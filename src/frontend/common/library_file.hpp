#pragma once

#include <memory>

#include "api/core.h"
#include "frontend/common/status.hpp"

namespace gpuio::wrapper {

// A library's file as the core sees it: its settings, its statistics and the ranks that opened it.
// The default stands for any file that one process has opened alone.
class LibraryFile {
 public:
  LibraryFile() = default;

  // Not valid if gpuio does not serve that file.
  explicit LibraryFile(MPI_File file) : site_(gpuio_core_library_file_of(file)) {}

  // Collective, and so is the destructor. See gpuio_core_library_file_open.
  LibraryFile(MPI_Comm comm, unsigned earlier_opens, const char* name, MPI_Info info) {
    gpuio_library_file* site = nullptr;
    gpuio_reason reason{};
    check(gpuio_core_library_file_open(comm, earlier_opens, name, info, &site, &reason), kInvalid,
          reason);
    site_.reset(site);
  }

  bool valid() const { return site_ != nullptr; }
  gpuio_library_file* handle() const { return site_.get(); }

  size_t window_size(gpuio_round kind) const { return gpuio_core_window_size(handle(), kind); }

  // The largest of the ranks' values. If any rank has failed, all throw its failure.
  int64_t agree(int64_t value, const std::optional<Failure>& own = {}) const {
    gpuio_reason reason{};
    const int code = gpuio_core_vote(handle(), &value, own ? own->status : 0,
                                     own ? own->what() : nullptr, &reason);
    if (own) throw Failure(*own);
    // A positive code is the MPI's, for a failure of the vote itself.
    if (code != 0) throw Failure(code < 0 ? code : kInvalid, reason.text);
    return value;
  }

 private:
  struct Close {
    void operator()(gpuio_library_file* site) const { gpuio_core_library_file_close(site); }
  };
  std::unique_ptr<gpuio_library_file, Close> site_;
};

// For one scope, what the library writes from these bytes is raw data, which may be written behind.
class MayDefer {
 public:
  MayDefer(const void* begin, size_t size) { gpuio_core_may_defer(begin, size); }
  MayDefer(const MayDefer&) = delete;
  MayDefer& operator=(const MayDefer&) = delete;
  ~MayDefer() { gpuio_core_may_defer(nullptr, 0); }
};

}  // namespace gpuio::wrapper
