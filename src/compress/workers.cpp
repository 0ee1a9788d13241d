#include "compress/workers.hpp"

#include <dirent.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace gpuio::compress {
namespace {

// Those of all its threads: OpenMP may have bound the caller to one of them.
const cpu_set_t& cores_of_process() {
  static const cpu_set_t all = [] {
    cpu_set_t found{};
    sched_getaffinity(0, sizeof found, &found);
    const std::unique_ptr<DIR, int (*)(DIR*)> tasks(opendir("/proc/self/task"), closedir);
    while (const dirent* task = tasks ? readdir(tasks.get()) : nullptr) {
      cpu_set_t own{};
      if (sched_getaffinity(std::atoi(task->d_name), sizeof own, &own) == 0)
        CPU_OR(&found, &found, &own);
    }
    return found;
  }();
  return all;
}

}  // namespace

int cores_of_rank(int node_ranks) {
  static const auto online = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  const int share = std::max(1, online / std::max(1, node_ranks));
  const int bound = CPU_COUNT(&cores_of_process());
  return bound > 0 ? std::min(bound, share) : share;
}

Workers::Workers(int threads, std::function<void(int)> work) : work_(std::move(work)) {
  const std::function<void()> body = [this] { serve(); };
  threads_.reserve(threads);
  for (int i = 0; i < threads; ++i) {
    std::thread thread = start_thread("gpuio-compress", body);
    if (!thread.joinable()) break;
    pthread_setaffinity_np(thread.native_handle(), sizeof(cpu_set_t), &cores_of_process());
    threads_.push_back(std::move(thread));
  }
}

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  submitted_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::submit(int slot) {
  if (threads_.empty()) return work_(slot);
  {
    const std::lock_guard lock(mutex_);
    busy_.set(slot);
    queue_[queued_++ % queue_.size()] = slot;
  }
  submitted_.notify_one();
}

bool Workers::done(int slot) {
  const std::lock_guard lock(mutex_);
  if (failures_.at(slot)) std::rethrow_exception(failures_.at(slot));
  return !busy_.test(slot);
}

void Workers::wait(int slot) {
  std::unique_lock lock(mutex_);
  awaited_ = slot;
  finished_.wait(lock, [&] { return !busy_.test(slot); });
  awaited_ = -1;
}

void Workers::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    submitted_.wait(lock, [&] { return closing_ || taken_ < queued_; });
    if (closing_) return;
    const int slot = queue_[taken_++ % queue_.size()];
    lock.unlock();
    std::exception_ptr failure;
    try {
      work_(slot);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failures_.at(slot) = failure;
    busy_.reset(slot);
    if (slot == awaited_) finished_.notify_one();
  }
}

}  // namespace gpuio::compress
