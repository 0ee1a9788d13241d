// The folder that this process treats as the model's.
#ifndef GPUIO_TEST_PRELOAD_STRIPED_FS_MOUNT_H_
#define GPUIO_TEST_PRELOAD_STRIPED_FS_MOUNT_H_

#include "fakes/preload/striped_fs/client.h"

namespace striped_fs {

struct Mount {
  Mount(const std::string& folder, const StripedFs& model)
      : prefix(folder + "/"),
        model(model),
        files(folder, model),
        servers(folder, model),
        client(this->model, files, servers) {}

  // The real file system may refuse O_DIRECT, or be slow with it. So O_NOATIME takes its place in
  // the open file description, where dup and fork pass it on.
  int real_flags(int flags) const;
  int shown_flags(int real) const;

  const std::string prefix;
  const StripedFs model;
  Files files;
  Servers servers;
  Client client;
  // For fails_first_close: the inode that was written last, until the failure is reported.
  std::atomic<ino_t> written{0};
  std::atomic<bool> close_has_failed{false};
};

// Null unless it is the model's folder or a file in it. These leave errno alone.
Mount* mount_of(int descriptor);
Mount* mount_of(const char* path);
Mount* mount_of_new(const std::string& path);  // The file need not exist.
bool is_mounted();

// The arguments of openat and its kin, as one path.
std::string path_at(int folder, const char* name);

inline int refuse(int error) {
  errno = error;
  return -1;
}

}  // namespace striped_fs

#endif  // GPUIO_TEST_PRELOAD_STRIPED_FS_MOUNT_H_
