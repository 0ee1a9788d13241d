#include "fakes/preload/striped_fs/files.h"

#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <string_view>

namespace striped_fs {
namespace {

// Beyond these, the file that has been unused for longest is forgotten.
constexpr size_t kMostFiles = 1024;

// It holds the inode's generation, where the real file system has one.
uint64_t hash_of_handle(const std::string& path) {
  alignas(file_handle) std::array<char, sizeof(file_handle) + MAX_HANDLE_SZ> room{};
  auto* handle = reinterpret_cast<file_handle*>(room.data());
  handle->handle_bytes = MAX_HANDLE_SZ;
  int mount = 0;
  if (name_to_handle_at(AT_FDCWD, path.c_str(), handle, &mount, AT_SYMLINK_FOLLOW) != 0) return 0;
  return std::hash<std::string_view>()({room.data(), room.size()});
}

FileId folder_of(const FileId& id) {
  std::array<char, PATH_MAX> real{};
  if (realpath(id.path.c_str(), real.data()) == nullptr) return FileId("");
  const std::string_view path = real.data();
  return FileId(std::string(path.substr(0, path.rfind('/'))));
}

}  // namespace

std::string path_of(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

FileId::FileId(std::string name) : path(std::move(name)) {
  const int old_errno = errno;
  struct statx facts {};
  if (syscall(SYS_statx, AT_FDCWD, path.c_str(), 0, STATX_BASIC_STATS | STATX_BTIME, &facts) == 0) {
    const uint64_t birth = facts.stx_btime.tv_sec * 1'000'000'000 + facts.stx_btime.tv_nsec;
    key = (facts.stx_ino * 0x9E3779B97F4A7C15 ^ birth ^ hash_of_handle(path)) << 1 | 1;
    size = static_cast<int64_t>(facts.stx_size);
    is_folder = S_ISDIR(facts.stx_mode);
  }
  errno = old_errno;
}

void RobustMutex::make_once() {
  if (is_made_) return;
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&mutex_, &kind);
  is_made_ = true;
}

void RobustMutex::lock() {
  if (pthread_mutex_lock(&mutex_) == EOWNERDEAD) pthread_mutex_consistent(&mutex_);
}

struct Files::Table {
  RobustMutex mutex;
  std::atomic<int64_t> next_target;
  int64_t uses;
  std::array<uint64_t, kMostFiles> keys;
  std::array<int64_t, kMostFiles> last_use;
  std::array<File, kMostFiles> files;
};

Files::Files(const std::string& folder, const StripedFs& model)
    : model_(model),
      root_(folder),
      table_(folder + "/.striped-fs-files", [](Table& table) { table.mutex.make_once(); }) {}

Files::~Files() = default;

Allocator Files::allocator() const { return {model_.targets, table_->next_target}; }

File* Files::find(uint64_t key) {
  const size_t place =
      std::find(table_->keys.begin(), table_->keys.end(), key) - table_->keys.begin();
  if (key == 0 || place == kMostFiles) return nullptr;
  table_->last_use.at(place) = ++table_->uses;
  return &table_->files.at(place);
}

File& Files::add(uint64_t key) {
  auto& uses = table_->last_use;
  const size_t place = std::min_element(uses.begin(), uses.end()) - uses.begin();
  table_->keys.at(place) = key;
  uses.at(place) = ++table_->uses;
  File& file = table_->files.at(place);
  file.layout = {};
  file.on_node = {};
  file.locks.clear();
  return file;
}

Layout Files::layout_of_folder(const FileId& folder) {
  for (const uint64_t key : {folder.key, root_.key}) {
    const File* found = find(key);
    if (found != nullptr && found->layout.count > 0) return found->layout;
  }
  return default_layout(model_);
}

Layout Files::layout_for(const FileId& id, const Layout* wanted) {
  const Layout inherited = layout_of_folder(folder_of(id));
  Layout layout = wanted ? *wanted : inherited;
  // What a request leaves open comes from the servers' own default, and not from the folder.
  if (Component& only = layout.components[0]; wanted && !layout.composite) {
    if (only.stripe_bytes == 0) only.stripe_bytes = 4 << 20;
    if (only.stripe_count == 0) only.stripe_count = 1;
  }
  return new_layout(layout, inherited, model_, allocator());
}

Files::Held Files::hold(const FileId& id) {
  Held held{std::unique_lock(table_->mutex), find(id.key)};
  if (held.file != nullptr) return held;
  held.file = &add(id.key);
  if (id.is_folder) return held;
  held->layout = layout_for(id, nullptr);
  instantiate(held->layout, 0, id.size, allocator());
  return held;
}

int Files::create(const std::string& path, const std::function<int()>& make) {
  const std::lock_guard lock(table_->mutex);
  const bool is_new = FileId(path).key == 0;
  const int result = make();
  if (!is_new || result < 0) return result;
  const FileId id(path);
  File& made = add(id.key);
  const uint64_t parent = id.is_folder ? folder_of(id).key : 0;
  // The root's layout is not copied, so that a change to it reaches every folder.
  if (const File* from = parent != root_.key ? find(parent) : nullptr) made.layout = from->layout;
  return result;
}

void Files::give_default_layout(const FileId& id) {
  const Held file = hold(id);
  if (file->layout.count == 0 && !id.is_folder) file->layout = layout_for(id, nullptr);
}

bool Files::set_layout(const FileId& id, const Layout& wanted) {
  const Held file = hold(id);
  if (!id.is_folder && file->layout.count > 0) return false;
  file->layout = id.is_folder || wanted.count == 0 ? wanted : layout_for(id, &wanted);
  return true;
}

Layout Files::own_layout(const FileId& id) {
  const Held file = hold(id);
  // A truncation makes the component in which the file then ends.
  if (!id.is_folder && id.size > 0) instantiate(file->layout, id.size - 1, id.size, allocator());
  return file->layout;
}

Layout Files::root_layout() {
  const std::lock_guard lock(table_->mutex);
  const File* root = find(root_.key);
  const bool is_set = model_.shows_default || (root != nullptr && root->layout.count > 0);
  return is_set ? layout_of_folder(root_) : Layout{};
}

void Files::forget() {
  const std::lock_guard lock(table_->mutex);
  table_->keys = {};
  table_->last_use = {};
}

}  // namespace striped_fs
