// The folder that this process treats as the model's.
#ifndef GPUIO_TEST_PRELOAD_STRIPED_FS_MOUNT_H_
#define GPUIO_TEST_PRELOAD_STRIPED_FS_MOUNT_H_

#include <memory>

#include "fakes/preload/striped_fs/servers.h"

namespace striped_fs {

struct Mount {
  Mount(const std::string& folder, const StripedFs& model)
      : prefix(folder + "/"), model(model), servers(folder, model) {}

  const std::string prefix;
  const StripedFs model;
  Servers servers;
  // For fails_first_close: the inode that was written last, until the failure is reported.
  std::atomic<ino_t> written{0};
  std::atomic<bool> close_has_failed{false};
};

// Null unless it is the model's folder or a file in it. These leave errno alone.
Mount* mount_of(int descriptor);
Mount* mount_of(const char* path);

}  // namespace striped_fs

#endif  // GPUIO_TEST_PRELOAD_STRIPED_FS_MOUNT_H_
