// How long a process's calls take: the part of a file system's client, with its cache and locks.
// The bytes themselves always go straight to the real file.
#ifndef GPUIO_TEST_PRELOAD_STRIPED_FS_CLIENT_H_
#define GPUIO_TEST_PRELOAD_STRIPED_FS_CLIENT_H_

#include "fakes/preload/striped_fs/files.h"
#include "fakes/preload/striped_fs/servers.h"

namespace striped_fs {

// Each call returns when the model would have.
class Client {
 public:
  Client(const StripedFs& model, Files& files, Servers& servers);

  // Calls `transfer`, which moves the bytes.
  ssize_t serve(const FileId& id, const Request& request, const std::function<ssize_t()>& transfer);
  void sync(const FileId& id);
  void ask_for_size(const FileId& id);

 private:
  struct Span {
    int64_t start;
    int64_t end;
  };

  int64_t copy_rate(bool writes) const { return model_.copy_rate * (writes ? 3 : 4) / 3; }
  int prepare(const FileId& id, const Request& request, Layout& layout);
  Span go_to_targets(const FileId& id, const Layout& layout, const Request& request, int64_t time);
  int64_t read_through_cache(const FileId& id, const Layout& layout, const Request& request,
                             int64_t time);
  int64_t write_to_cache(const FileId& id, const Layout& layout, const Request& request,
                         int64_t time);
  int64_t add_to_cache(const FileId& id, const Piece& piece, int64_t time);

  int64_t lock(File& file, const Request& request, const Piece& piece, int64_t time);
  int64_t call_back(File& file, ExtentLock& lock, int64_t time);
  void send(File& file, ExtentLock& lock, int64_t time);

  const StripedFs& model_;
  Files& files_;
  Servers& servers_;
  const int64_t latency_;
  const int64_t message_;
  std::atomic<int64_t> copy_free_at_{0};
};

}  // namespace striped_fs

#endif  // GPUIO_TEST_PRELOAD_STRIPED_FS_CLIENT_H_
