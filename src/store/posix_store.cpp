#include "store/posix_store.hpp"

#include <unistd.h>

#include <cerrno>

#include "layout/walk.hpp"
#include "memory/host_copy.hpp"
#include "store/mapped_writer.hpp"
#include "support/immortal.hpp"
#include "support/timed.hpp"

namespace gpuio {
namespace {

Bytes runs_in(const Layout& places, Range packed) {
  Bytes runs = 0;
  for_each_box(places, packed, [&](const Box& box) { runs += box.runs(); });
  return runs;
}

}  // namespace

PosixStore::~PosixStore() {
  if (direct_bytes_ > 0) count(Path::direct, direct_bytes_);
}

std::optional<RangeLock> PosixStore::lock(Direction direction, Range span) const {
  if (!options_.locks) return std::nullopt;
  return std::optional<RangeLock>(std::in_place, file_, direction, span);
}

// A partial page is shared with other ranks' bytes, and the cache merges them.
Bytes PosixStore::move_run(Direction direction, Range run, std::byte* data) {
  static const Bytes page = sysconf(_SC_PAGESIZE);
  const Range pages{round_up(run.begin, page), round_down(run.end, page)};
  const Bytes head = pages.begin - run.begin;
  Bytes done = 0;
  if (direct_ && !pages.empty() && address_of(data + head).past(page) == 0 &&
      !file_.first_block().guards(pages.begin)) {
    done = file_.transfer(direction, run.begin, data, head);
    if (done < head) return done;
    const auto moved = file_.transfer_direct(direction, pages.begin, data + head, pages.size());
    if (!moved && direct_.exchange(false))
      because(system_error("not direct: the kernel refuses the request", errno).what());
    done += moved.value_or(0);
    direct_bytes_ += moved.value_or(0);
  }
  // What a short count leaves need not be aligned. A full disk or the end of the file shows here.
  return done + file_.transfer(direction, run.begin + done, data + done, run.size() - done);
}

template <class EachRun>
void PosixStore::write_runs(Range span, Bytes runs, std::byte last, EachRun each_run) {
  if (runs >= options_.maps_runs_from && span.size() <= runs * options_.maps_pitch_up_to) {
    MappedWriter writer(file_, span, last);
    if (writer.usable()) {
      each_run([&](Range run, std::byte* data) { writer.write(run, data); });
      return writer.flush();
    }
  }
  // A direct request waits for the storage, which small ones in a row cannot afford.
  each_run([&](Range run, std::byte* data) {
    runs == 1 || run.size() >= kMiB / 4
        ? move_run(Direction::write, run, data)
        : file_.transfer(Direction::write, run.begin, data, run.size());
  });
}

Bytes PosixStore::move(Direction direction, const Layout& places, Range packed, std::byte* data) {
  const Timed timed(Phase::file);
  const Range span = bounds_of(places, packed);
  const auto held = lock(direction, span);
  if (places.ascending() && span.size() == packed.size()) return move_run(direction, span, data);
  if (direction == Direction::read)
    return places.ascending() ? read_sieving(places, packed, data)
                              : read_runs(places, packed, data);
  const Bytes runs = places.ascending() ? runs_in(places, packed) : 0;
  write_runs(span, runs, data[packed.size() - 1], [&](auto write) {
    for_each_piece(places, packed, [&](const Piece& piece) {
      write({piece.at, piece.at + piece.width}, data + piece.packed);
    });
  });
  return packed.size();
}

Bytes PosixStore::move(Direction direction, const std::vector<Run>& runs, Bytes origin,
                       std::byte* image) {
  const Timed timed(Phase::file);
  const Range span{origin + runs.front().begin, origin + runs.back().end};
  const auto held = lock(direction, span);
  if (direction == Direction::read) return move_run(direction, span, image + runs.front().begin);
  write_runs(span, static_cast<Bytes>(runs.size()), image[runs.back().end - 1], [&](auto write) {
    for (const Run run : runs) write({origin + run.begin, origin + run.end}, image + run.begin);
  });
  return span.size();
}

Bytes PosixStore::read_runs(const Layout& places, Range packed, std::byte* data) {
  Bytes done = 0;
  for_each_piece(places, packed, [&](const Piece& piece) {
    // Nothing counts after a piece that the end of the file has cut short.
    if (done == piece.packed)
      done += move_run(Direction::read, {piece.at, piece.at + piece.width}, data + piece.packed);
  });
  return done;
}

Bytes PosixStore::read_sieving(const Layout& places, Range packed, std::byte* data) {
  const Bytes longest = std::min(64 * options_.reads_gaps_up_to, kMiB);
  Pool::Lease sieve;
  for (Range rest = packed; !rest.empty();) {
    const Bytes begin = places.offset_of(rest.begin);
    const Range part{rest.begin, rest.begin + packed_below(places, rest, begin + longest)};
    const Range span = bounds_of(places, part);
    const Bytes gaps = span.size() - part.size();
    std::byte* to = data + (rest.begin - packed.begin);
    Bytes moved = 0;
    if (gaps == 0 || gaps > (runs_in(places, part) - 1) * options_.reads_gaps_up_to) {
      moved = read_runs(places, part, to);
    } else {
      if (!sieve) sieve = immortal<Pool>().take(nullptr, longest, 0);
      moved = packed_below(places, part, begin + move_run(Direction::read, span, sieve->data()));
      for_each_box(places, {part.begin, part.begin + moved}, [&](const Box& box) {
        copy_on_host(Direction::write, {address_of(sieve->data()) - begin, address_of(to)}, box);
      });
    }
    rest.begin += moved;
    if (moved < part.size()) return rest.begin - packed.begin;
  }
  return packed.size();
}

}  // namespace gpuio
