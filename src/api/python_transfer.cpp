#include "api/python_transfer.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "engine/flow.hpp"
#include "file/summary.hpp"
#include "memory/source.hpp"
#include "store/io_queue.hpp"
#include "support/threads.hpp"
#include "writebehind/arena.hpp"

namespace gpuio {

// A Flow for a range of the packed bytes. The buffer starts with the first of them.
class PlainTransfer::Ring {
 public:
  Ring(const PlainTransfer& owner, Direction direction, const Buffer& buffer, Range packed,
       bool deferred)
      : places_(owner.places_),
        left_(packed),
        route_(route_for(owner, direction, buffer, packed, deferred)),
        source_(buffer, direction,
                {route_.slots,
                 route_.slot_size,
                 nullptr,
                 true,
                 {deferred ? Sync::none : owner.settings_.sync, owner.settings_.max_pinned,
                  route_.scratch, false, true, owner.settings_.kernel},
                 packed.begin}),
        store_(*owner.file_, route_.posix),
        requests_(route_.posix.depth,
                  [this, direction](const Slot& slot) {
                    return store_.move(direction, places_, slot.range, slot.data);
                  }),
        flow_(direction, source_, requests_, route_.slots,
              [this](Slot& slot) { return cut(slot); }) {}

  Flow& flow() { return flow_; }

  void finish() {
    flow_.run();
    source_.finish();
    if (source_.valid().packed < left_.end)
      throw Error(Cause::io, "the file ends before the last of its arrays does");
  }

 private:
  static Route route_for(const PlainTransfer& owner, Direction direction, const Buffer& buffer,
                         Range packed, bool deferred) {
    // With one process on the file, it needs neither locks nor the MPI's own driver.
    const FileSystem system = std::min(owner.volume_.system, FileSystem::cached);
    Facts facts{
        owner.settings_, owner.hints_, {system, owner.volume_.stripes_in(owner.places_.bounds())}};
    facts.direction = direction;
    facts.size = facts.mean_run = packed.size();
    facts.scattered = !buffer.layout().contiguous();
    facts.on_host = buffer.device() == nullptr && !deferred;
    facts.call.deferred = deferred;
    return choose(facts);
  }

  bool cut(Slot& slot) {
    if (left_.empty()) return false;
    Bytes end = std::min(left_.begin + route_.slot_size, left_.end);
    // Requests that start on a multiple of their size fill whole stripes and large pages.
    const Bytes excess = end < left_.end ? places_.offset_of(end) % route_.slot_size : 0;
    if (excess < end - left_.begin) end -= excess;
    source_.assign(slot, Chunk::of({std::exchange(left_.begin, end), end}));
    return true;
  }

  const Layout& places_;
  Range left_;
  Route route_;
  Source source_;
  PosixStore store_;
  IoQueue requests_;  // Destroyed before those two: it waits until the file has left the slots.
  Flow flow_;
};

class PlainTransfer::Drain final : public Operation {
 public:
  Drain(const PlainTransfer& owner, std::unique_ptr<ArenaLease> copy, Range packed)
      : Operation({kShare}),
        copy_(std::move(copy)),
        buffer_(copy_->data(), Layout::run(packed.size())),
        ring_(std::in_place, owner, Direction::write, buffer_, packed, true) {}

 private:
  static constexpr double kShare = 0.5;

  bool advance() override {
    const bool progress = ring_->flow().advance();
    if (!ring_->flow().finished()) return progress;
    ring_->finish();
    end();
    return true;
  }

  void clean_up() noexcept override {
    ring_.reset();
    copy_.reset();
  }

  std::unique_ptr<ArenaLease> copy_;
  Buffer buffer_;
  std::optional<Ring> ring_;
};

PlainTransfer::PlainTransfer(int descriptor, const char* name, const HintMap& hints, Layout places)
    : name_(name), settings_(settings_of_process()), places_(std::move(places)) {
  apply_hints(settings_, hints);
  hints_.update([&](const std::string& key) {
    const auto found = hints.find(key);
    return found == hints.end() ? std::nullopt : std::optional(found->second);
  });
  // Both need whole pages, and a checkpoint's arrays start anywhere.
  settings_.direct = Automatic::no;
  settings_.cufile = false;
  statistics_ = start_statistics(settings_);

  // By now the name may be another file's.
  FileIdentity identity("/proc/self/fd/" + std::to_string(descriptor));
  identity.look_up();
  volume_ = Volume::of(identity);
  identity.name = name_;
  const bool writable = (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
  file_ = Descriptor::open(identity, volume_.system, writable, descriptor);
  if (!file_) throw system_error("cannot open " + name_, errno);
}

void PlainTransfer::start(Direction direction, const Buffer& buffer) {
  const Statistics::Scope recording(statistics_.get());
  std::vector<Operation::Pointer> drains;
  Bytes head = buffer.layout().size();
  // The end goes to the budget, which may come in several pieces, and the start to the file.
  while (direction == Direction::write && head > 0) {
    auto copy = ArenaLease::take(head, 1, buffer.device(), settings_);
    if (!copy) break;
    const Range later{head - copy->size(), head};
    Mover mover(buffer, direction,
                {settings_.sync, settings_.max_pinned, within_cap(settings_, 2 * kMostScratch) / 2,
                 true, copy->pinned(), settings_.kernel});
    mover.start(later, copy->data());
    mover.finish();
    count(Path::deferred, later.size());
    drains.push_back(std::make_shared<Drain>(*this, std::move(copy), later));
    head = later.begin;
  }
  if (head > 0) {
    count(Path::pipeline, head);
    Ring(*this, direction, buffer, {0, head}, false).finish();
  }
  // A drain uses this object, so none may be left running when a failure destroys it.
  drains_.reserve(drains.size());
  try {
    for (const Operation::Pointer& drain : drains) {
      Engine::submit(drain);
      drains_.push_back(drain);
    }
  } catch (const std::exception&) {
    end();
    throw;
  }
}

// Engine::progress and Operation::wait call MPI, which may be another thread's alone.
bool PlainTransfer::done() const {
  if (!drains_.empty() && !Engine::has_thread()) Engine::progress();
  return std::all_of(drains_.begin(), drains_.end(),
                     [](const Operation::Pointer& drain) { return drain->ended(); });
}

void PlainTransfer::end() {
  for (Backoff backoff; !done();) backoff.pause_unless(false);
  for (const Operation::Pointer& drain : drains_) {
    if (drain->outcome().failure) throw Failure(*drain->outcome().failure);
  }
  if (settings_.stats != Report::none)
    print_totals(name_, 1, statistics_->totals(), settings_.stats);
}

}  // namespace gpuio
