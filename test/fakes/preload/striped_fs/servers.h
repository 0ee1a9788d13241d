// The link and the targets, on whose clocks all processes queue, and what they count.
#ifndef GPUIO_TEST_PRELOAD_STRIPED_FS_SERVERS_H_
#define GPUIO_TEST_PRELOAD_STRIPED_FS_SERVERS_H_

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <string>

#include "fakes/preload/striped_fs/control.h"

namespace striped_fs {

constexpr int64_t kMostTargets = 256;

struct Request {
  bool writes;
  int64_t offset;
  int64_t bytes;
};

class Servers {
 public:
  Servers(const std::string& folder, const StripedFs& model);
  Servers(const Servers&) = delete;
  Servers& operator=(const Servers&) = delete;
  ~Servers();

  // Calls `transfer`, which moves the bytes, and returns when the model would have.
  ssize_t serve(const Request& request, const std::function<ssize_t()>& transfer);
  void count_lock();
  void count_unlocked_write();

  void set_trap(const StripedFsTrap& trap);
  void reset();
  StripedFsReport report() const;

 private:
  struct Shared;

  int pass_trap(const Request& request);
  void count_in_flight(int64_t requests, int64_t bytes);
  void count(const Request& request);
  int64_t queue(const Request& request, int64_t arrival);

  StripedFs model_;
  Shared* shared_;
  uint64_t own_bit_;
  std::atomic<int64_t> in_flight_{0};
  std::atomic<int64_t> bytes_in_flight_{0};
};

}  // namespace striped_fs

#endif  // GPUIO_TEST_PRELOAD_STRIPED_FS_SERVERS_H_
