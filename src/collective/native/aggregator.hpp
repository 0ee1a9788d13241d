#pragma once

#include <deque>

#include "collective/native/exchange.hpp"
#include "collective/native/window.hpp"
#include "source/pool.hpp"
#include "store/descriptor.hpp"

namespace gpuio::native {

// Assembles windows in shared memory and writes them, or reads them and hands them out. While one
// is in a system call, the ranks are busy with the next ones.
class Aggregator final : public Role {
 public:
  // `shares` are those that reach this aggregator's domains.
  Aggregator(const Exchange& exchange, int index, std::vector<Share> shares, Descriptor& file);

  bool advance() override;
  bool done() const override { return !next_ && open_.empty(); }

 private:
  // One message's worth of portions from another node.
  struct Batch {
    int peer;
    std::vector<Portion> portions;
    std::byte* packed = nullptr;
    Message message{};
  };

  struct Window {
    Range range;
    Board::Slot slot;
    std::vector<Range> runs;  // What a write puts in the file.
    std::deque<Batch> waiting;
    std::deque<Batch> travelling;
    bool spoilt = false;
  };

  void open_next();
  void sort_portions(const Step& step, std::vector<Portion>& local, Window& window) const;
  void load(const Step& step, Window& window);
  bool post(Window& window);
  bool collect(Window& window);
  void pack_or_unpack(const Window& window, const Batch& batch) const;
  void store(const Window& window);
  std::byte* in_image(const Window& window, Bytes offset) const;

  const Exchange& exchange_;
  int channel_;
  std::vector<Share> shares_;
  Descriptor& file_;
  Schedule schedule_;
  Coverage coverage_;
  std::optional<Step> next_;
  std::deque<Window> open_;
  Bytes opened_ = 0;
  Pool::Lease messages_;  // A window's worth for each slot.
};

}  // namespace gpuio::native
