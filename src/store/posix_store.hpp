#pragma once

#include "layout/layout.hpp"
#include "store/descriptor.hpp"
#include "store/range_lock.hpp"

namespace gpuio {

// Moves runs of a file through its descriptor. It writes no byte but those that it is given. Any
// thread may use it.
class PosixStore {
 public:
  struct Options {
    int depth = 0;       // For the IoQueue that runs the requests.
    bool locks = false;  // Each request locks its range.
    bool direct = false;
    Bytes reads_gaps_up_to = 0;  // Runs that lie this close together are read as one span.
    // So many runs are written through a mapping, if one starts every so many bytes.
    Bytes maps_runs_from = kNoLimit;
    Bytes maps_pitch_up_to = 0;
  };

  PosixStore(Descriptor& file, const Options& options)
      : file_(file), options_(options), direct_(options.direct) {}
  PosixStore(const PosixStore&) = delete;
  PosixStore& operator=(const PosixStore&) = delete;
  ~PosixStore();  // Tells the statistics what went directly.

  // Each of these is one request, and returns the bytes moved: all of them, except for a read that
  // meets the end of the file. `data` is the packed range of the places.
  Bytes move(Direction direction, const Layout& places, Range packed, std::byte* data);
  // `image` is the bytes of the file from `origin` on, and the runs ascend and count from there.
  struct Run {
    std::uint32_t begin;
    std::uint32_t end;
  };
  Bytes move(Direction direction, const std::vector<Run>& runs, Bytes origin, std::byte* image);

 private:
  std::optional<RangeLock> lock(Direction direction, Range span) const;
  Bytes move_run(Direction direction, Range run, std::byte* data);
  template <class EachRun>
  void write_runs(Range span, Bytes runs, std::byte last, EachRun each_run);
  Bytes read_sieving(const Layout& places, Range packed, std::byte* data);
  Bytes read_runs(const Layout& places, Range packed, std::byte* data);

  Descriptor& file_;
  Options options_;
  std::atomic<bool> direct_;
  std::atomic<Bytes> direct_bytes_{0};
};

}  // namespace gpuio
