#pragma once

#include <array>
#include <vector>

#include "memory/buffer.hpp"
#include "memory/launcher.hpp"
#include "memory/pool.hpp"
#include "support/timed.hpp"

namespace gpuio {

// Copies packed ranges of a buffer to host memory (for a write) or from it (for a read), by
// whichever commands cost least. It never writes a byte of the buffer that the layout skips.
// It is for one thread at a time, which may change between calls.
// Destroy it before the host memory: it waits for the copies still running.
class Mover {
 public:
  // The marks that are the caller's to use.
  static constexpr int kMarks = Queue::kMarks - 2 - kernel::Launcher::kMarks;

  struct Options {
    Sync sync = Sync::default_stream;
    Bytes max_pinned = 0;
    Bytes scratch = 0;       // The pinned memory it may take for spans.
    bool one_range = false;  // Whether each range is small, and waited for at once.
    bool pinned = true;      // Whether the caller's host memory is.
    Automatic kernel = Automatic::automatic;
    bool packed_on_device = false;  // A write's "host" memory is on the buffer's one device.
  };

  Mover(const Buffer& buffer, Direction direction, const Options& options)
      : buffer_(buffer),
        direction_(direction),
        options_(options),
        bases_{buffer.base(), {}, options.packed_on_device},
        launcher_(direction, buffer.layout().runs(), options.max_pinned, kMarks + 2) {}

  void start(Range packed, std::byte* host);

  // The same, for a range of numbers of one kind, which are converted on the device: `host` holds
  // them as the file does. Returns false, having started nothing, where the kernel cannot or should
  // not do it.
  bool start_converted(Range packed, std::byte* host, kernel::Conversion conversion);

  // Part of a contiguous buffer, with any strides on the host side too. The box counts from the
  // buffer's base and from `host`.
  void start_box(const Box& box, std::byte* host);

  // Returns when the work that a copy would be ordered after is complete.
  void wait_for_application();

  // wait(mark) returns when all that was started before set(mark) is complete.
  void set(int mark);
  void wait(int mark);

  // Whether wait(mark) would return at once, as it does for a mark never set. Never waits.
  bool reached(int mark);

  // Waits for everything. Without this call the queues are destroyed, not kept.
  void finish();

  // After a failure: waits as well as it can, and never throws.
  void abandon();

 private:
  struct Lane {
    Device* device = nullptr;
    std::unique_ptr<Queue> queue;
  };

  Queue& queue_for(Device& device);
  template <class Visit>
  void for_each_queue(Visit visit);

  bool copy_at_once(Range packed);
  void start_boxes(Range packed);
  bool start_from_kept_table(Range packed);
  Region first_region() const { return buffer_.region_at(buffer_.layout().bounds().begin); }
  bool converting() const { return conversion_.change != kernel::kUnchanged; }
  bool kernel_reaches_all();
  void route(const Box& box);
  void route_in_two(const Box& box);
  void route_on_device(const Box& box, const Region& region);
  bool fetches_spans() const;
  double cost_in_pieces(const Device& device, Bytes runs, Bytes size, Bytes reach) const;
  double cost_without_kernel(const Device& device, Bytes runs, Bytes size, Bytes reach) const;
  bool kernel_allowed() const;
  bool kernel_wins(double cost, double cost_of_copies) const;
  bool list_suits_kernel() const;
  void launch(const Box& box, Device& device);
  void submit(const Box& box, Device& device);
  void collect(const Box& box, const Region& region);
  void add_piece(const Piece& piece);
  void flush_pieces();
  void fetch_spans(Queue& queue);

  const Buffer& buffer_;
  Direction direction_;
  Options options_;
  // Both are of the range that is being started.
  Bases bases_;
  kernel::Conversion conversion_;
  std::vector<Piece> pieces_;  // Waiting to be copied together, all from `pieces_region_`.
  Region pieces_region_;
  Pool::Lease scratch_;
  kernel::Launcher launcher_;
  Lane lane_;  // Nearly always the only one, so it takes no allocation.
  std::vector<Lane> other_lanes_;
  std::array<InFlight, kMarks> copies_;
};

}  // namespace gpuio
