#include "api/library_file.hpp"

#include <cstdlib>

#include "comm/vote.hpp"
#include "engine/flow.hpp"
#include "file/open_files.hpp"
#include "file/summary.hpp"
#include "file/thread_order.hpp"
#include "memory/source.hpp"
#include "support/hints_file.hpp"
#include "support/timeline.hpp"

namespace gpuio {
namespace {

struct Values {
  void merge(const Values& other) {
    for (std::size_t i = 0; i < each.size(); ++i) each[i] = std::max(each[i], other.each[i]);
  }
  std::array<Bytes, GPUIO_VOTES> each;
};

// The library's side of the ring.
struct LibraryStore final : Stage {
  LibraryStore(const Buffer& bytes, const gpuio_windows& cut, const Mover::Options& how,
               LibraryFile::Visit call)
      : buffer(bytes), windows(cut), options(how), visit(call) {}

  bool start(Slot& slot) override {
    if (stopped) {
      slot.moved = 0;
      return true;
    }
    if (windows.preload != 0) {
      options.pinned = false;
      Mover mover(buffer, Direction::write, options);
      mover.start(slot.range, slot.data);
      mover.finish();
    }
    const Timed timed(library_phase);
    stopped = !visit(slot.data);
    if (stopped) slot.moved = 0;
    return true;
  }
  bool done(Slot& /*slot*/) override { return true; }
  bool synchronous() const override { return true; }

  const Buffer& buffer;
  const gpuio_windows& windows;
  Mover::Options options;
  LibraryFile::Visit visit;
  bool stopped = false;
};

// Returns what the copies must still wait for themselves.
Sync follow(const StreamOrder& tie, const Buffer& buffer, Sync sync) {
  if (tie.api.empty()) return sync;
  const Timed timed(Phase::device);
  for (Device* device : buffer.devices()) {
    const auto fence = tie.covers(*device) ? device->fence_on(tie.handle) : device->fence(sync);
    if (fence) fence->wait();
  }
  return Sync::none;
}

}  // namespace

LibraryFile& LibraryFile::of_process() {
  static LibraryFile& site = *new LibraryFile;
  return site;
}

LibraryFile::LibraryFile() : settings_(settings_of_process()), name_("(files outside MPI-IO)") {}

LibraryFile::LibraryFile(MPI_File under) : under_(under) {}

LibraryFile::LibraryFile(MPI_Comm comm, MPI_File under, const char* name, MPI_Info info)
    : under_(under) {
  int ranks = 0;
  check_mpi(PMPI_Comm_size(comm, &ranks));
  int everywhere = file() != nullptr && file()->team().size() == ranks ? 1 : 0;
  if (name != nullptr)
    check_mpi(PMPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_MIN, comm));
  if (everywhere != 0) return;
  under_ = MPI_FILE_NULL;
  team_.emplace(comm);
  std::optional<Failure> failure;
  attempt(failure, [&] {
    settings_ = of_process().settings_;
    apply_hints(settings_, [&](const std::string& key) { return info_value(info, key); });
    if (name == nullptr) return;
    name_ = name;
    parallel_ = Volume{Volume::system_of(FileIdentity(name))}.parallel();
    statistics_ = start_statistics(settings_);
  });
  const Bytes form = Channel(*team_).greatest(static_cast<Bytes>(settings_.stats), failure);
  settings_.stats = name != nullptr ? static_cast<Report>(form) : Report::none;
}

void LibraryFile::close() {
  if (statistics_ && statistics_->traced()) timeline::flush();
  if (settings_.stats == Report::none) return;
  const Totals totals = statistics_ ? statistics_->totals() : Totals{};
  if (team_) return print_summary(*team_, name_, totals, settings_.stats);
  print_totals(name_, 1, totals, settings_.stats);
}

File* LibraryFile::file() const {
  return under_ != MPI_FILE_NULL ? find_open_file(under_) : nullptr;
}

Team* LibraryFile::team() {
  File* under = file();
  return under != nullptr ? &under->team() : team_ ? &*team_ : nullptr;
}

// Those of the process start at its first staged call, so that most programs print none.
Statistics* LibraryFile::statistics() {
  if (File* under = file()) return under->statistics();
  if (team_ && !name_.empty()) return statistics_.get();
  static Statistics* const shared = [] {
    LibraryFile& process = of_process();
    process.statistics_ = start_statistics(process.settings_);
    if (process.statistics_) std::atexit([] { of_process().close(); });
    return process.statistics_.get();
  }();
  return shared;
}

Settings LibraryFile::settings() const {
  File* under = file();
  return under != nullptr ? under->settings() : settings_;
}

Sync LibraryFile::follow_order(const Buffer& buffer) const {
  return follow(stream_order_of(file()), buffer, settings().sync);
}

// On a page cache, a small window stays in the CPU's cache until it has been written. A round in
// which the ranks must map chunks costs too much for so small a one. The library waits for each
// window, so on a parallel file system one must be enough to fill the link.
Bytes LibraryFile::window_size(gpuio_round kind) {
  // Ranks that cannot vote cannot agree on a number of rounds.
  if (team() != nullptr && team()->isolated() && kind != GPUIO_ROUND_ALONE) return kNoLimit;
  if (const Bytes chosen = settings().hdf5_window) return chosen;
  const File* under = file();
  const bool parallel = under != nullptr ? under->volume().parallel() : parallel_;
  if (parallel || kind == GPUIO_ROUND_OF_BATCH) return 32 * kMiB;
  return kind == GPUIO_ROUND_OF_CHUNKS ? 16 * kMiB : 4 * kMiB;
}

void LibraryFile::agree(Bytes* values, const std::optional<Failure>& failure) {
  Team* peers = team();
  if (peers == nullptr) return;
  Values all{};
  std::copy_n(values, GPUIO_VOTES, all.each.begin());
  Channel channel(*peers);
  Vote vote(channel, all, &failure);
  vote.wait();
  vote.check();
  std::copy(all.each.begin(), all.each.end(), values);
}

void LibraryFile::stage(const Buffer& buffer, const gpuio_windows& windows, Visit visit) {
  const auto range = [&](std::size_t i) {
    return Range{i == 0 ? 0 : windows.ends[i - 1], windows.ends[i]};
  };
  const Statistics::Scope recording(statistics());
  const Timed timed("staged call");
  count(Path::pipeline, buffer.layout().size());
  because("staged: the library works on a copy in host memory");

  const Settings chosen = settings();
  if (windows.direction == GPUIO_WRITE && this == &of_process() &&
      (chosen.write_behind > 0 || chosen.snapshot > 0))
    because("not deferred: write-behind needs a file that was opened in parallel, through MPI-IO");
  const Sync sync = follow_order(buffer);
  Source::Options options;
  options.slots = windows.count > 1 ? 2 : 1;
  for (std::size_t i = 0; i < windows.count; ++i)
    options.slot_size = std::max(options.slot_size, round_up(range(i).size(), kPage));
  options.mover = {sync, chosen.max_pinned, 8 * kMiB, windows.count == 1, true, chosen.kernel};
  const Direction direction = windows.direction == GPUIO_WRITE ? Direction::write : Direction::read;
  Source source(buffer, direction, options);
  LibraryStore store(buffer, windows, options.mover, visit);
  std::size_t next = 0;
  Flow(direction, source, store, options.slots, [&](Slot& slot) {
    if (store.stopped || next == windows.count) return false;
    source.assign(slot, Chunk::of(range(next++)));
    return true;
  }).run();
  source.finish();
}

}  // namespace gpuio
