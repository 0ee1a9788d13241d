#include "mpi/harness/striped_mount.h"

#include <sys/xattr.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <thread>

#include "mpi/harness/world.h"

namespace suite {

const char* name_of(StripedFs::Kind kind) { return StripedFs::kNames.at(kind); }

StripedFs instant(StripedFs model) {
  model.link_rate = model.target_rate = model.copy_rate = 0;
  model.latency_us = model.message_us = model.cache_bytes = 0;
  return model;
}

StripedFs instant(StripedFs::Kind kind, StripedFs::Locks locks) {
  StripedFs model;
  model.kind = kind;
  model.locks = locks;
  return instant(model);
}

std::array<uint32_t, 8> plain_layout(uint32_t stripe_bytes, int stripe_count) {
  constexpr uint32_t kAnyFirstTarget = 0xFFFF0000;
  return {0x0BD10BD0,
          0,
          0,
          0,
          0,
          0,
          stripe_bytes,
          kAnyFirstTarget | static_cast<uint16_t>(stripe_count)};
}

StripedMount::StripedMount(const StripedFs& model) : node_(leader_of_node()) {
  if (const char* folder = std::getenv("TMPDIR")) old_tmpdir_ = folder;
  folder_ = old_tmpdir_.value_or("/tmp") + "/gpuio-test-XXXXXX";
  if (rank() == 0 && mkdtemp(folder_.data()) == nullptr)
    throw std::runtime_error("cannot make " + folder_);
  MPI_Bcast(folder_.data(), static_cast<int>(folder_.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  setenv("TMPDIR", folder_.c_str(), 1);
  change_to(model);
}

StripedMount::~StripedMount() {
  striped_fs_mount(nullptr, nullptr);
  if (old_tmpdir_) {
    setenv("TMPDIR", old_tmpdir_->c_str(), 1);
  } else {
    unsetenv("TMPDIR");
  }
  barrier();
  std::error_code ignored;
  if (rank() == 0) std::filesystem::remove_all(folder_, ignored);
}

void StripedMount::change_to(StripedFs model) const {
  model.node = node_;
  striped_fs_mount(folder_.c_str(), &model);
  barrier();
  if (rank() == 0) striped_fs_forget_files();
  barrier();
}

std::string StripedMount::make_folder(const std::string& name, uint32_t stripe_bytes,
                                      int stripe_count) const {
  std::string path = folder_ + "/" + name;
  const auto layout = plain_layout(stripe_bytes, stripe_count);
  if (rank() == 0 && std::filesystem::create_directory(path) &&
      setxattr(path.c_str(), "lustre.lov", layout.data(), sizeof layout, 0) != 0)
    throw std::system_error(errno, std::generic_category(), path);
  barrier();
  return path;
}

StripedFsReport StripedMount::count(const std::function<void()>& work) const {
  barrier();
  if (rank() == 0) striped_fs_reset();
  barrier();
  work();
  barrier();
  const StripedFsReport counted = report();
  barrier();
  return counted;
}

bool StripedMount::await(const std::function<bool(const StripedFsReport&)>& holds) const {
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (!holds(report())) {
    if (std::chrono::steady_clock::now() > give_up) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

void StripedMount::trap(int64_t begin, int64_t end, int error) const {
  const StripedFsTrap trap{begin, end, error};
  barrier();
  if (rank() == 0) striped_fs_trap(&trap);
  barrier();
}

void StripedMount::release() const {
  const StripedFsTrap none;
  striped_fs_trap(&none);
}

}  // namespace suite
