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

// A file system that takes no time, and has no cache.
StripedFs instant(StripedFs model);
StripedFs instant(StripedFs::Kind kind = StripedFs::kLustre,
                  StripedFs::Locks locks = StripedFs::kGlobal);

// A value for lustre.lov. Zero leaves a size or count to the default.
std::array<uint32_t, 8> plain_layout(uint32_t stripe_bytes, int stripe_count);

// While it lives, every new Scratch is on the model. Making and destroying it are collective.
class StripedMount {
 public:
  explicit StripedMount(const StripedFs& model = instant());
  StripedMount(const StripedMount&) = delete;
  StripedMount& operator=(const StripedMount&) = delete;
  ~StripedMount();

  // Collective, with no file open. Files that exist get the new default layout.
  void change_to(StripedFs model) const;

  const std::string& folder() const { return folder_; }
  // Collective: a folder in that one. With two zeros it has no layout of its own.
  std::string make_folder(const std::string& name, uint32_t stripe_bytes = 0,
                          int stripe_count = 0) const;
  // A file's, or a folder's own.
  StripedFsLayout layout_of(const std::string& path) const {
    return striped_fs_layout(path.c_str());
  }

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
  SUITE_SYMBOL(striped_fs_forget_files);
  SUITE_SYMBOL(striped_fs_layout);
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
