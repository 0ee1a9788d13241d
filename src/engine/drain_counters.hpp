#pragma once

#include <set>

#include "comm/team.hpp"

namespace gpuio {

// Lets a rank find out when aggregators on other nodes have drained its bytes, although their
// drains make no MPI call. Each publishes the number of the last collective that it has drained, in
// a window that the others read.
class DrainCounters {
 public:
  // Collective, in a call that all ranks stay in. Returns whether all have the window.
  bool open(Call& call);
  void close();  // Collective. `publish` does nothing afterwards.

  void publish(Bytes call);

  // Some of this rank's bytes in `span` are with those ranks until they have drained this call.
  void note(Bytes call, Range span, const std::vector<int>& ranks);
  // Returns when none in this range are. The aggregators answer in their next MPI call.
  void wait_for(Range range);
  void forget();

 private:
  std::mutex publishing_;
  std::atomic<Bytes>* drained_ = nullptr;  // The window's memory.
  MPI_Win window_ = MPI_WIN_NULL;
  std::optional<bool> opened_;
  Bytes awaited_ = 0;
  Range span_;
  std::set<int> holders_;
};

}  // namespace gpuio
