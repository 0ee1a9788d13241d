#pragma once

#include <array>
#include <memory>

#include "api/core.h"
#include "frontend/common/status.hpp"
#include "support/function_ref.hpp"

namespace gpuio::wrapper {

using Votes = std::array<int64_t, GPUIO_VOTES>;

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
  Votes agree(Votes values, const std::optional<Failure>& own) const {
    gpuio_reason reason;
    const int code = gpuio_core_vote(handle(), values.data(), own ? own->status : 0,
                                     own ? own->what() : nullptr, &reason);
    if (own) throw Failure(*own);
    // A positive code is the MPI's, for a failure of the vote itself.
    if (code != 0) throw Failure(code < 0 ? code : kInvalid, reason.text);
    return values;
  }

  // `visit` gets each window in turn, until it returns false. A failed copy throws `failed`.
  using Visit = FunctionRef<bool(std::byte*)>;
  void stage(const gpuio_windows& windows, int failed, Visit visit) const {
    const auto forward = [](void* self, void* window) {
      return (*static_cast<Visit*>(self))(static_cast<std::byte*>(window)) ? 0 : 1;
    };
    gpuio_reason reason;
    check(gpuio_core_stage(handle(), &windows, forward, &visit, &reason), failed, reason);
  }

  // Whether any rank may write behind. All ranks get the same answer.
  bool defers() const { return valid() && gpuio_core_defers(handle()) != 0; }

  // Collective. Returns when what any rank has written behind is in the file.
  void drain(int failed) const {
    gpuio_reason reason;
    check(gpuio_core_library_file_drain(handle(), &reason), failed, reason);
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
