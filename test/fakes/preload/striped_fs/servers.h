// The links and the targets, on whose clocks all processes queue, and what they count.
#ifndef GPUIO_TEST_PRELOAD_STRIPED_FS_SERVERS_H_
#define GPUIO_TEST_PRELOAD_STRIPED_FS_SERVERS_H_

#include <atomic>
#include <string>

#include "fakes/preload/striped_fs/layout.h"
#include "fakes/preload/striped_fs/shared.h"

namespace striped_fs {

constexpr int64_t kLargestTargetWrite = 4 << 20;

struct Request {
  int64_t end() const { return offset + bytes; }

  bool writes;
  int64_t offset;
  int64_t bytes;
  bool direct = false;
};

// All times are nanoseconds of the steady clock.
int64_t now();
void sleep_until(int64_t time);
inline int64_t time_for(int64_t bytes, int64_t rate) { return rate == 0 ? 0 : bytes * 1000 / rate; }
// Takes the next turn at something that serves one at a time, and returns when that ends.
int64_t take_turn(std::atomic<int64_t>& free_at, int64_t arrival, int64_t bytes, int64_t rate);

class Servers {
 public:
  enum Event { kLock, kUnlockedWrite, kExtentLock, kCallback, kSizeQuery, kTargetWrite, kEvents };

  Servers(const std::string& folder, const StripedFs& model);
  ~Servers();

  // Moves bytes between a node and a target, and returns when the last has passed.
  int64_t queue(int64_t node, int64_t target, bool writes, int64_t bytes, int64_t arrival);

  // Returns 0, or the error with which the request fails.
  int pass_trap(const Request& request);
  void set_trap(const StripedFsTrap& trap);

  void count(Event event, int64_t times = 1);
  void count_in_flight(int64_t requests, int64_t bytes);
  void count(const Request& request, const Layout& layout);
  void reset();
  StripedFsReport report() const;

 private:
  struct State;

  StripedFs model_;
  uint64_t own_bit_ = 0;
  Shared<State> shared_;
  std::atomic<int64_t> in_flight_{0};
  std::atomic<int64_t> bytes_in_flight_{0};
};

}  // namespace striped_fs

#endif  // GPUIO_TEST_PRELOAD_STRIPED_FS_SERVERS_H_
