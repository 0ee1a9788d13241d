#include "store/posix_store.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <optional>

#include "layout/walk.hpp"
#include "store/range_lock.hpp"
#include "support/address.hpp"
#include "support/timed.hpp"

namespace gpuio {

RunMover::~RunMover() {
  if (direct_bytes_ > 0) count(Path::direct, direct_bytes_);
}

// A partial page is shared with other ranks' bytes, and the cache merges them.
Bytes RunMover::move(Direction direction, Range run, std::byte* data) {
  static const Bytes page = sysconf(_SC_PAGESIZE);
  const bool aligned = run.begin % page == 0 && address_of(data).past(page) == 0;
  Bytes done = 0;
  if (direct_ && aligned && run.size() >= page) {
    const auto moved =
        file_.transfer_direct(direction, run.begin, data, round_down(run.size(), page));
    if (!moved && direct_.exchange(false))
      because(system_error("not direct: the kernel refuses the request", errno).what());
    done = moved.value_or(0);
    direct_bytes_ += done;
  }
  // What a short count leaves need not be aligned. A full disk or the end of the file shows here.
  return done + file_.transfer(direction, run.begin + done, data + done, run.size() - done);
}

PosixStore::PosixStore(Descriptor& file, Direction direction, const Layout& places, Bytes start,
                       const Options& options)
    : runs_(file, options.direct),
      direction_(direction),
      places_(places),
      start_(start),
      options_(options),
      queue_(options.depth, [this](const Slot& slot) { return perform(slot); }) {}

Bytes PosixStore::perform(const Slot& slot) {
  const Timed timed(Phase::file);
  const Range packed{start_ + slot.range.begin, start_ + slot.range.end};
  const bool writing = direction_ == Direction::write;
  const bool atomic = options_.locks == Locks::atomic;
  std::optional<RangeLock> lock;
  if (atomic || (writing && options_.locks == Locks::against_sieving))
    lock.emplace(runs_.file(), direction_, bounds_of(places_, packed), atomic, options_.threaded);
  if (!writing) return read_strided(packed, slot.data);
  for_each_piece(places_, packed, [&](const Piece& piece) {
    runs_.move(direction_, {piece.at, piece.at + piece.width}, slot.data + piece.packed);
  });
  return packed.size();
}

Bytes PosixStore::read_strided(Range packed, std::byte* data) {
  const Bytes widest_gap = options_.reads_gaps_up_to;
  const Bytes longest_span = std::min(64 * widest_gap, kMiB);
  std::vector<std::byte> sieve;
  Range span;
  Range group;  // In bytes of `data`.
  Bytes done = 0;
  const auto flush = [&] {
    // Nothing counts after a piece that the end of the file has cut short.
    if (group.empty() || done < group.begin) return;
    if (span.size() == group.size()) {
      done += runs_.move(Direction::read, span, data + group.begin);
      return;
    }
    sieve.resize(std::max<Bytes>(span.size(), static_cast<Bytes>(sieve.size())));
    const Bytes end = span.begin + runs_.move(Direction::read, span, sieve.data());
    const Range part{packed.begin + group.begin, packed.begin + group.end};
    for_each_piece(places_, part, [&](const Piece& piece) {
      const Bytes width = std::clamp<Bytes>(end - piece.at, 0, piece.width);
      std::memcpy(data + group.begin + piece.packed, &sieve[piece.at - span.begin], width);
      done += width;
    });
  };
  for_each_piece(places_, packed, [&](const Piece& piece) {
    const Bytes gap = piece.at - span.end;
    const Bytes end = piece.at + piece.width;
    if (group.empty() || gap < 0 || gap > widest_gap || end - span.begin > longest_span) {
      flush();
      span.begin = piece.at;
      group.begin = piece.packed;
    }
    span.end = end;
    group.end = piece.packed + piece.width;
  });
  flush();
  return done;
}

}  // namespace gpuio
