#pragma once

#include "comm/vote.hpp"
#include "file/file.hpp"
#include "file/summary.hpp"
#include "store/io_queue.hpp"
#include "writebehind/drain_mark.hpp"

namespace gpuio {

// What is left to do for a file whose deferred writes go on after its close. Meanwhile the file
// starts with a notice that it is incomplete. Its real first bytes are written last, once every
// rank has written its data and closed a descriptor without error.
class Closing final : public Operation {
 public:
  // Collective. Null on all ranks if the close is to wait for the writes instead.
  static std::shared_ptr<Closing> prepare(const std::shared_ptr<File>& file);

  Closing(const std::shared_ptr<File>& file, int failures);

  // Whether the notice is in the file. If not, the close must wait for this to end.
  bool has_notice() const { return has_notice_; }

 private:
  enum class Step { flush, gather, finish, verdict, sum };

  void post_notice();
  void move_first_bytes(Direction direction, Range range, std::byte* data) const;
  void flush();
  void finish();
  bool has_run(void (Closing::*work)());
  bool advance() override;
  void clean_up() noexcept override;

  std::shared_ptr<File> file_;
  Channel channel_;
  int failures_;  // Of the backlog, before the close.
  std::optional<DrainMark> mark_;
  bool has_notice_ = false;
  FirstBlock::Content stored_;  // On the first rank: what the notice has replaced.
  FirstBlock::Content held_;

  Step step_ = Step::flush;
  std::optional<Failure> failure_;
  std::optional<Vote> vote_;
  Greatest nothing_;
  std::optional<SumOfTotals> sum_;
  Slot slot_;
  std::optional<IoQueue> work_;
};

}  // namespace gpuio
