// The threads that compress for one call. None outlives it, so a fork or an exit meets none.
#pragma once

#include <array>
#include <bitset>
#include <exception>
#include <vector>

#include "support/stage.hpp"
#include "support/threads.hpp"

namespace gpuio::compress {

// The cores that the process is bound to, but no more than its share of the node's.
int cores_of_rank(int node_ranks);

// They work on a Flow's slots, in the order in which those were submitted.
class Workers {
 public:
  // With no threads, or if the system refuses them, the caller does the work when it submits it.
  Workers(int threads, std::function<void(int slot)> work);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();  // Waits for the work that has begun, and drops the rest.

  void submit(int slot);
  bool done(int slot);  // Throws what the work has thrown.
  void wait(int slot);

 private:
  void serve();

  std::function<void(int)> work_;
  std::mutex mutex_;
  std::condition_variable submitted_;
  std::condition_variable finished_;
  std::array<int, Slot::kMost> queue_{};
  size_t queued_ = 0;
  size_t taken_ = 0;
  std::bitset<Slot::kMost> busy_;
  std::array<std::exception_ptr, Slot::kMost> failures_;
  int awaited_ = -1;
  bool closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace gpuio::compress
