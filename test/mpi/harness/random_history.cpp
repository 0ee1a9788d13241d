// Draws calls freely, and puts before each the waits and syncs that make the program correct.
#include "mpi/harness/random_history.h"

#include <algorithm>
#include <set>

#include "mpi/harness/striped_mount.h"
#include "mpi/harness/world.h"
#include "mpi/model/random_views.h"

namespace suite {
namespace {

bool overlap(const Pieces& one, const Pieces& other) {
  auto next = other.begin();
  for (const Piece& piece : one) {
    while (next != other.end() && next->offset + next->bytes <= piece.offset) ++next;
    if (next != other.end() && next->offset < piece.offset + piece.bytes) return true;
  }
  return false;
}

int64_t end_of(const Pieces& pieces) { return hull(pieces).offset + hull(pieces).bytes; }

// One rank's part in an access since the last sync.
struct Touch {
  int rank;
  int64_t step;
  bool writes;
  Pieces pieces;
  bool pending;
  bool collective;
  // Through another handle; or among clients, where an aggregator may have stored it.
  bool elsewhere;

  bool conflicts_with(const Touch& other) const {
    return (writes || other.writes) && overlap(pieces, other.pieces);
  }
};

class Generator {
 public:
  Generator(uint64_t seed, std::optional<StripedFs::Locks> clients)
      : dice_(seed), clients_(clients), polled_(nodes() > 1 && !has_threads()) {}

  History history() {
    span_ = dice_.one_in(16) ? dice_.between(300 * kKiB, 900 * kKiB) : dice_.between(2000, 40000);
    choose_file_system();
    choose_hints();
    history_.atomic = has_locks() && !clients_ && dice_.one_in(16);
    history_.handles = history_.atomic || clients_ ? 1 : dice_.pick<int>({1, 3});
    history_.file_size = synced_size_ = dice_.pick<int>({0, span_ / 2, 2 * span_, 2 * span_});
    for (int calls = dice_.between(2, 8); calls > 0; --calls) {
      if (shares_.empty() || dice_.one_in(5)) change_views();
      add_access();
      if (dice_.one_in(3)) wait_where([&](const Touch&) { return dice_.one_in(2); });
      if (dice_.one_in(20)) add({Step::kBarrier});
      if (dice_.one_in(12)) ask_size();
      if (dice_.one_in(20)) resize();
      if (dice_.one_in(20)) sync();
    }
    wait_for_all();
    return history_;
  }

 private:
  bool has_locks() const { return history_.file_system.locks == StripedFs::kGlobal; }

  void choose_file_system() {
    StripedFs& model = history_.file_system;
    model = instant(static_cast<StripedFs::Kind>(dice_.between(0, StripedFs::kLocal)),
                    dice_.pick<StripedFs::Locks>({StripedFs::kGlobal, StripedFs::kGlobal,
                                                  StripedFs::kOfEachNode, StripedFs::kRefused}));
    // Real stripes are larger, but then only a large case would cross one.
    model.stripe_bytes = span_ > 64 * kKiB ? 64 * kKiB : dice_.pick<int>({512, 4096, 64 * kKiB});
    model.targets = dice_.between(1, 6);
    model.jitter_us = dice_.pick<int>({0, 0, 100});
    if (model.kind == StripedFs::kNfs) model.locks = StripedFs::kGlobal;
    if (clients_) model = instant(StripedFs::kFuse, *clients_);
  }

  void maybe(const char* key, int one_in, const std::vector<std::string>& values) {
    if (dice_.one_in(one_in)) history_.hints[key] = dice_.pick(values);
  }

  void choose_hints() {
    const auto part_of_span = [&](int parts) { return std::to_string(span_ / parts | 1); };
    maybe("cb_buffer_size", 2, {part_of_span(3), part_of_span(11), part_of_span(40)});
    maybe("cb_nodes", 3, {"1", "2", "3"});
    maybe("cb_config_list", 4, {"*:*"});
    maybe("romio_cb_read", 3, {"enable", "disable"});
    maybe("romio_cb_write", 3, {"enable", "disable"});
    maybe("romio_ds_write", 4, {"enable", "disable"});
    maybe("striping_unit", 8, {part_of_span(7)});
    maybe("gpuio_background", 10, {"false"});
    maybe("gpuio_depth", 4, {"1", "2", "7"});
    maybe("gpuio_max_pinned", 16, {"0", "64K"});
    maybe("gpuio_collective", 2, {"native", "native", "delegate"});
    // Its own dice, so that a seed gives the same calls with and without these.
    Dice budgets(span_);
    for (const char* key : {"gpuio_write_behind", "gpuio_snapshot"}) {
      if (budgets.one_in(3)) history_.hints[key] = budgets.pick<std::string>({"64K", "256K", "4M"});
    }
    if (!clients_ && budgets.one_in(4)) history_.hints["gpuio_wait_at_close"] = "false";
    if (history_.file_system.is_lustre() && budgets.one_in(2))
      history_.hints["gpuio_direct"] = "true";
  }

  void add(Step step) {
    if (dice_.one_in(6)) {
      step.late_rank = dice_.between(0, ranks() - 1);
      step.delay_us = dice_.between(100, 1500);
    }
    history_.steps.push_back(std::move(step));
  }

  void set_views() {
    Step step{Step::kSetView};
    for (const Share& share : shares_)
      step.parts.push_back({MPI_BYTE, 0, Memory::kHost, share.view});
    add(step);
  }

  // The shared pointer needs locks, and one view for all ranks.
  void change_views() {
    one_view_ = has_locks() && !clients_ && dice_.one_in(10);
    shares_ = random_shares(dice_, span_);
    if (one_view_)
      shares_.assign(ranks(), Share{shares_.front().view, shares_.front().bytes / ranks()});
    cursors_.assign(ranks(), 0);
    last_parts_.clear();
    set_views();
  }

  template <class Chosen>
  void wait_where(Chosen chosen) {
    Step step{Step::kWait};
    step.waits.resize(ranks());
    step.waiting =
        dice_.pick<Step::Waiting>({Step::kByWait, Step::kByWait, Step::kByTests, Step::kInThreads});
    std::set<std::pair<int64_t, int>> due;
    // Where only tests and waits move a collective on, a rank may not block elsewhere meanwhile.
    const auto key = [&](const Touch& touch) {
      return std::pair(touch.step, polled_ && touch.collective ? -1 : touch.rank);
    };
    for (const Touch& touch : touches_) {
      if (touch.pending && chosen(touch)) due.insert(key(touch));
    }
    for (Touch& touch : touches_) {
      if (!touch.pending || due.count(key(touch)) == 0) continue;
      touch.pending = false;
      step.waits[touch.rank].push_back(touch.step);
    }
    for (Numbers& waits : step.waits) dice_.shuffle(waits);
    if (!due.empty()) add(step);
  }

  void wait_for_all() {
    wait_where([](const Touch&) { return true; });
  }

  // The size that a rank is sure of, or with no rank the one that the file is going to have.
  int64_t size_for(std::optional<int> rank) const {
    int64_t size = synced_size_;
    for (const Touch& touch : touches_) {
      if (touch.writes && (!rank || (touch.rank == *rank && !touch.pending && !touch.elsewhere)))
        size = std::max(size, end_of(touch.pieces));
    }
    return size;
  }

  void sync() {
    wait_for_all();
    synced_size_ = size_for({});
    touches_.clear();
    if (!dice_.one_in(4)) return add({Step::kSync});
    add({Step::kReopen});
    set_views();
  }

  void ask_size() {
    Step step{Step::kAskSize};
    for (int rank = 0; rank < ranks(); ++rank) step.least_sizes.push_back(size_for(rank));
    add(step);
  }

  // Among clients, the truncation is a write that the others must be told of.
  void resize() {
    clients_ || history_.handles > 1 ? sync() : wait_for_all();
    Step step{Step::kResize};
    step.size = synced_size_ = dice_.between(0, 2 * span_);
    add(step);
    for (Touch& touch : touches_) touch.pieces = before_end(touch.pieces, step.size);
    if (clients_) sync();
  }

  // Most calls go on where the last ended, so that several can be pending.
  Part random_part(int owner) {
    const Share& share = shares_[owner];
    int& cursor = cursors_[owner];
    if (cursor >= share.bytes || dice_.one_in(8))
      cursor = dice_.one_in(2) ? 0 : dice_.between(0, share.bytes);
    const int most = std::min(share.bytes - cursor, share.bytes / dice_.pick<int>({1, 1, 3, 8}));
    Part part{MPI_BYTE, 0, Memory::kDevice, share.view, cursor};
    if (most == 0 || dice_.one_in(12)) return part;
    const int bytes = dice_.one_in(2) ? most : dice_.between(1, most);
    const int row = dice_.one_in(2) ? bytes : dice_.between(bytes / 500 + 1, bytes);
    part.type = make.hvector(bytes / row, 1, row + dice_.between(1, 40), opaque_block(row));
    part.count = 1;
    cursor += static_cast<int>(part.bytes());
    return part;
  }

  Step random_access() {
    static const std::vector<Call> ordered =
        calls_where([](const Call& call) { return call.shared() && call.collective; });
    static const std::vector<Call> others =
        calls_where([](const Call& call) { return !call.shared(); });
    const std::vector<Call>& calls = one_view_ ? ordered : others;
    Step step{Step::kAccess, &calls[dice_.between(0, static_cast<int>(calls.size()) - 1)]};
    if (!last_parts_.empty() && dice_.one_in(3)) {
      step.parts = last_parts_;
    } else {
      for (int owner = 0; owner < ranks(); ++owner) step.parts.push_back(random_part(owner));
      for (int owner = 1; one_view_ && owner < ranks(); ++owner)
        step.parts[owner].offset = step.parts[owner - 1].offset + step.parts[owner - 1].bytes();
    }
    if (step.call->writes && !one_view_)
      step.handle = static_cast<Step::Handle>(dice_.between(0, history_.handles - 1));
    const int hosts_in_ten = dice_.pick<int>({0, 0, 0, 5, 10});
    for (Part& part : step.parts)
      part.memory = dice_.between(1, 10) <= hosts_in_ten ? Memory::kHost : Memory::kDevice;
    return step;
  }

  // A read past the size that its rank is sure of has one result only if nobody is changing that.
  // The stock MPI gets it wrong on host memory.
  void settle_size(Step& step) {
    for (int owner = 0; owner < ranks(); ++owner) {
      if (end_of(step.parts[owner].in_file()) <= size_for(owner)) continue;
      wait_where([&](const Touch& touch) { return touch.rank == owner && touch.writes; });
      if (end_of(step.parts[owner].in_file()) <= size_for(owner)) continue;
      if (size_for({}) > synced_size_) sync();
      for (Part& part : step.parts) part.memory = Memory::kDevice;
    }
  }

  void add_access() {
    Step step = random_access();
    const Call& call = *step.call;
    if (!call.writes) settle_size(step);
    last_parts_ = step.parts;

    std::vector<Touch> added;
    for (int owner = 0; owner < ranks(); ++owner) {
      const Part& part = step.parts[owner];
      Pieces pieces = part.in_file();
      // A short read depends on where the file ends, so on every byte beyond that.
      if (const int64_t size = size_for(owner); !call.writes && end_of(pieces) > size) {
        pieces = before_end(pieces, size);
        pieces.push_back({size, int64_t{1} << 40});
      }
      added.push_back({owner, 0, call.writes, pieces, call.nonblocking(), call.collective,
                       step.handle != Step::kMain});
    }
    const auto meets = [&](const Touch& old, bool of_its_rank) {
      return std::any_of(added.begin(), added.end(), [&](const Touch& touch) {
        return (touch.rank == old.rank && !touch.elsewhere && !old.elsewhere) == of_its_rank &&
               touch.conflicts_with(old);
      });
    };
    if (std::any_of(touches_.begin(), touches_.end(),
                    [&](const Touch& old) { return meets(old, false); }))
      sync();
    wait_where([&](const Touch& old) { return meets(old, true); });
    for (Touch& touch : added) touch.step = static_cast<int64_t>(history_.steps.size());
    touches_.insert(touches_.end(), added.begin(), added.end());
    add(step);
  }

  Dice dice_;
  std::optional<StripedFs::Locks> clients_;
  bool polled_;
  History history_;
  int span_ = 0;
  bool one_view_ = false;
  std::vector<Share> shares_;
  std::vector<int> cursors_;
  std::vector<Part> last_parts_;
  std::vector<Touch> touches_;
  int64_t synced_size_ = 0;
};

}  // namespace

History random_history(uint64_t seed, std::optional<StripedFs::Locks> clients) {
  return Generator(seed, clients).history();
}

}  // namespace suite
