// What the model knows of each file and folder: the part of Lustre's metadata server.
#ifndef GPUIO_TEST_PRELOAD_STRIPED_FS_FILES_H_
#define GPUIO_TEST_PRELOAD_STRIPED_FS_FILES_H_

#include <pthread.h>

#include <functional>
#include <mutex>
#include <string>

#include "fakes/preload/striped_fs/extent_locks.h"
#include "fakes/preload/striped_fs/layout.h"
#include "fakes/preload/striped_fs/shared.h"

namespace striped_fs {

constexpr int64_t kMostNodes = 64;  // Later nodes share the links of these.

std::string path_of(int descriptor);

struct FileId {
  explicit FileId(std::string path);
  explicit FileId(int descriptor) : FileId(path_of(descriptor)) {}

  std::string path;
  uint64_t key = 0;  // Differs when an inode is used again. Zero if there is no such file.
  int64_t size = 0;
  bool is_folder = false;
};

struct File {
  struct OnNode {
    int64_t written_at;  // When the last bytes that the cache has sent will be on their targets.
    int64_t read_up_to;
  };

  Layout layout;
  std::array<OnNode, kMostNodes> on_node;
  ExtentLocks locks;
};

// Between processes. One that is killed while it holds the mutex does not stop the others.
class RobustMutex {
 public:
  void make_once();
  void lock();
  void unlock() { pthread_mutex_unlock(&mutex_); }

 private:
  bool is_made_;
  pthread_mutex_t mutex_;
};

class Files {
 public:
  // No other thread or process sees any file while this lives, so its owner must not sleep.
  struct Held {
    File* operator->() const { return file; }

    std::unique_lock<RobustMutex> lock;
    File* file;
  };

  Files(const std::string& folder, const StripedFs& model);
  ~Files();

  // A file that was made behind the model's back, as by mkstemp, gets its folder's layout here.
  Held hold(const FileId& id);
  Allocator allocator() const;

  // Runs `make`, which returns a negative number if it fails. A file that it creates has no layout,
  // and a folder has its parent's own.
  int create(const std::string& path, const std::function<int()>& make);
  void give_default_layout(const FileId& id);
  // False if the file has one already. With no components, it takes a folder's own away.
  bool set_layout(const FileId& id, const Layout& wanted);
  Layout own_layout(const FileId& id);
  // The file system's default, if folders show it.
  Layout root_layout();
  void forget();

 private:
  struct Table;

  File* find(uint64_t key);
  File& add(uint64_t key);
  Layout layout_of_folder(const FileId& folder);
  Layout layout_for(const FileId& id, const Layout* wanted);

  StripedFs model_;
  FileId root_;
  Shared<Table> table_;
};

}  // namespace striped_fs

#endif  // GPUIO_TEST_PRELOAD_STRIPED_FS_FILES_H_
