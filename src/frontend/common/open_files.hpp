#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "support/immortal.hpp"

namespace gpuio::wrapper {

// What a wrapper keeps for each open file. The libraries let one thread at a time use a file, so
// only the table is locked.
template <class File>
class OpenFiles {
 public:
  static void remember(int id, std::unique_ptr<File> file) {
    auto& self = immortal<OpenFiles>();
    const std::lock_guard lock(self.mutex_);
    self.files_[id].swap(file);
  }

  static File* find(int id) {
    auto& self = immortal<OpenFiles>();
    const std::lock_guard lock(self.mutex_);
    const auto found = self.files_.find(id);
    return found != self.files_.end() ? found->second.get() : nullptr;
  }

  static std::unique_ptr<File> forget(int id) {
    auto& self = immortal<OpenFiles>();
    const std::lock_guard lock(self.mutex_);
    auto node = self.files_.extract(id);
    return node ? std::move(node.mapped()) : nullptr;
  }

 private:
  std::mutex mutex_;
  std::map<int, std::unique_ptr<File>> files_;
};

}  // namespace gpuio::wrapper
