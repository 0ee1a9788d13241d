#include "mpi/harness/striped_mount.h"

#include <array>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "mpi/harness/world.h"

namespace suite {

const char* name_of(StripedFs::Kind kind) {
  return std::array{"lustre", "lustre-pool", "lustre-progressive", "lustre-bare", "gpfs", "fuse",
                    "nfs",    "local"}
      .at(kind);
}

StripedFs instant(StripedFs::Kind kind, StripedFs::Locks locks) {
  StripedFs model;
  model.kind = kind;
  model.locks = locks;
  model.link_rate = model.target_rate = model.latency_us = 0;
  return model;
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
