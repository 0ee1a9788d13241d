#include "fakes/preload/striped_fs/mount.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace striped_fs {
namespace {

std::atomic<Mount*> mounted{nullptr};

bool holds(const Mount& mount, std::string_view path) {
  const std::string_view prefix = mount.prefix;
  return path.substr(0, prefix.size()) == prefix || path == prefix.substr(0, prefix.size() - 1);
}

int64_t number(const char* name, int64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoll(text) : otherwise;
}

// The place in `words` of the variable's value; 0 if it has none.
int choice(const char* name, const std::vector<std::string>& words) {
  const char* text = std::getenv(name);
  if (text == nullptr) return 0;
  const auto found = std::find(words.begin(), words.end(), text);
  if (found == words.end()) throw std::invalid_argument(std::string(name) + " cannot be " + text);
  return static_cast<int>(found - words.begin());
}

StripedFs model_named_by(const char* variable) {
  std::vector<std::string> names(StripedFs::kNames.begin(), StripedFs::kNames.end());
  names.insert(names.end(), {"perlmutter", "frontier"});
  const int chosen = choice(variable, names);
  if (names[chosen] == "perlmutter") return perlmutter();
  if (names[chosen] == "frontier") return frontier();
  StripedFs model;
  model.kind = static_cast<StripedFs::Kind>(chosen);
  return model;
}

StripedFs model_from_environment() {
  StripedFs model = model_named_by("TEST_FS");
  model.locks = static_cast<StripedFs::Locks>(choice("TEST_FS_LOCKS", {"global", "node", "none"}));
  model.stripe_bytes = number("TEST_FS_STRIPE", model.stripe_bytes);
  model.targets = number("TEST_FS_TARGETS", model.targets);
  model.stripe_count = number("TEST_FS_COUNT", model.stripe_count);
  model.shows_default = number("TEST_FS_SHOWS_DEFAULT", 1) != 0;
  model.link_rate = number("TEST_FS_LINK", model.link_rate);
  model.target_rate = number("TEST_FS_TARGET", model.target_rate);
  model.copy_rate = number("TEST_FS_COPY", model.copy_rate);
  model.cache_bytes = number("TEST_FS_CACHE", model.cache_bytes);
  model.message_us = number("TEST_FS_MESSAGE", model.message_us);
  model.latency_us = number("TEST_FS_LATENCY", model.latency_us);
  model.jitter_us = number("TEST_FS_JITTER", model.jitter_us);
  model.fails_first_close = number("TEST_FS_FAIL_CLOSE", 0) != 0;
  model.node = number("PMI_RANK", 0) % number("MPIR_CVAR_NUM_CLIQUES", 1);
  return model;
}

[[gnu::constructor]] void mount_from_environment() {
  const char* folder = std::getenv("TEST_FS_DIR");
  if (folder == nullptr) return;
  const StripedFs model = model_from_environment();
  striped_fs_mount(folder, &model);
  const StripedFsTrap full{number("TEST_FS_FULL_AT", INT64_MAX), INT64_MAX, ENOSPC};
  striped_fs_trap(&full);
}

[[gnu::destructor]] void print_report() {
  if (mounted == nullptr || number("TEST_FS_REPORT", 0) == 0 || number("PMI_RANK", 0) != 0) return;
  const StripedFsReport r = striped_fs_report();
  striped_fs_reset();
  std::fprintf(stderr,
               "model: %ld writes of %ld bytes, %ld unaligned; %ld reads of %ld bytes; %ld locks\n"
               "model: at most %ld requests in flight, %ld of one process; the largest has %ld "
               "bytes\nmodel: %ld stripes have several writers; a target has at most %ld\n",
               r.writes, r.bytes_written, r.unaligned_writes, r.reads, r.bytes_read, r.locks,
               r.most_in_flight, r.most_in_flight_of_a_process, r.largest_request, r.shared_stripes,
               r.most_writers_of_a_target);
  std::fprintf(stderr,
               "model: %ld extent locks, %ld callbacks, %ld writes to targets, %ld size queries; "
               "%ld direct writes, %ld direct reads\n",
               r.extent_locks, r.callbacks, r.target_writes, r.size_queries, r.direct_writes,
               r.direct_reads);
}

}  // namespace

int Mount::real_flags(int flags) const {
  if (model.kind == StripedFs::kLocal) return flags;
  return (flags & ~(O_DIRECT | O_NOATIME)) | ((flags & O_DIRECT) != 0 ? O_NOATIME : 0);
}

int Mount::shown_flags(int real) const {
  if (model.kind == StripedFs::kLocal || real < 0 || (real & O_NOATIME) == 0) return real;
  return (real & ~O_NOATIME) | O_DIRECT;
}

bool is_mounted() { return mounted != nullptr; }

std::string path_at(int folder, const char* name) {
  if (name == nullptr || name[0] == '\0') return folder == AT_FDCWD ? "" : path_of(folder);
  return folder == AT_FDCWD || name[0] == '/' ? name : path_of(folder) + "/" + name;
}

Mount* mount_of_new(const std::string& path) {
  if (FileId(path).key != 0) return mount_of(path.c_str());
  const size_t slash = path.rfind('/', path.find_last_not_of('/'));
  return mount_of(slash == std::string::npos ? "." : path.substr(0, slash + 1).c_str());
}

// Asking each time, rather than watching opens, covers every way of getting a descriptor.
Mount* mount_of(int descriptor) {
  Mount* mount = mounted;
  if (mount == nullptr || descriptor <= STDERR_FILENO) return nullptr;
  const int old_errno = errno;
  std::array<char, 32> link{};
  std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", descriptor);
  std::array<char, PATH_MAX> path;
  const ssize_t length = readlink(link.data(), path.data(), path.size());
  errno = old_errno;
  return length > 0 && holds(*mount, {path.data(), static_cast<size_t>(length)}) ? mount : nullptr;
}

Mount* mount_of(const char* path) {
  Mount* mount = mounted;
  if (mount == nullptr) return nullptr;
  const int old_errno = errno;
  std::array<char, PATH_MAX> real;
  const bool found = realpath(path, real.data()) != nullptr;
  errno = old_errno;
  return found && holds(*mount, real.data()) ? mount : nullptr;
}

}  // namespace striped_fs

extern "C" {

void striped_fs_mount(const char* folder, const StripedFs* model) {
  using striped_fs::Mount;
  // Another thread may be comparing a path with the one before, so that is freed a turn later.
  static Mount* previous = nullptr;
  if (folder != nullptr &&
      (model->stripe_bytes < 1 || model->targets < 1 || model->targets > striped_fs::kMostTargets))
    throw std::invalid_argument("the model needs stripes of a byte or more, on 1 to 256 targets");
  if (folder != nullptr && (model->stripe_count == 0 || model->stripe_count < -1))
    throw std::invalid_argument("the model's stripe count is 1 or more, or -1 for all targets");
  delete previous;
  previous = striped_fs::mounted.exchange(
      folder != nullptr ? new Mount(std::filesystem::canonical(folder), *model) : nullptr);
}

void striped_fs_trap(const StripedFsTrap* trap) {
  striped_fs::mounted.load()->servers.set_trap(*trap);
}

void striped_fs_reset() { striped_fs::mounted.load()->servers.reset(); }

StripedFsReport striped_fs_report() { return striped_fs::mounted.load()->servers.report(); }

StripedFsLayout striped_fs_layout(const char* path) {
  striped_fs::Mount* mount = striped_fs::mount_of(path);
  if (mount == nullptr) throw std::invalid_argument(std::string(path) + " is not on the model");
  return mount->files.own_layout(striped_fs::FileId(path));
}

void striped_fs_forget_files() { striped_fs::mounted.load()->files.forget(); }
}
