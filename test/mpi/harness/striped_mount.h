// The test's side of test/fakes/preload/striped_fs/control.h.
#ifndef GPUIO_TEST_MPI_HARNESS_STRIPED_MOUNT_H_
#define GPUIO_TEST_MPI_HARNESS_STRIPED_MOUNT_H_

#include <functional>
#include <optional>
#include <string>

#include "fakes/preload/striped_fs/control.h"
#include "mpi/gpu/library.h"

namespace suite {

const char* name_of(StripedFs::Kind kind);

// A file system that takes no time.
StripedFs instant(StripedFs::Kind kind = StripedFs::kLustre,
                  StripedFs::Locks locks = StripedFs::kGlobal);

// While it lives, every new Scratch is on the model. Making and destroying it are collective.
class StripedMount {
 public:
  explicit StripedMount(const StripedFs& model = instant());
  StripedMount(const StripedMount&) = delete;
  StripedMount& operator=(const StripedMount&) = delete;
  ~StripedMount();

  // Collective, with no file open.
  void change_to(StripedFs model) const;

  // Collective: what all ranks did during `work`.
  StripedFsReport count(const std::function<void()>& work) const;
  StripedFsReport report() const { return striped_fs_report(); }
  // Makes no MPI call. False if ten seconds pass first.
  bool await(const std::function<bool(const StripedFsReport&)>& holds) const;

  // Collective: every rank's requests for these bytes wait, or fail with `error`.
  void trap(int64_t begin = 0, int64_t end = INT64_MAX, int error = 0) const;
  // Ends the trap for all ranks. Makes no MPI call.
  void release() const;

 private:
  void* library = RTLD_DEFAULT;
  SUITE_SYMBOL(striped_fs_mount);
  SUITE_SYMBOL(striped_fs_report);
  SUITE_SYMBOL(striped_fs_reset);
  SUITE_SYMBOL(striped_fs_trap);
  int node_;
  std::optional<std::string> old_tmpdir_;
  std::string folder_;
};

}  // namespace suite

#endif  // GPUIO_TEST_MPI_HARNESS_STRIPED_MOUNT_H_
