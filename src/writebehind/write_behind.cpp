#include "writebehind/write_behind.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstring>

#include "layout/walk.hpp"
#include "support/must_allocate.hpp"
#include "support/shared_library.hpp"
#include "support/threads.hpp"
#include "writebehind/drain_after_close.hpp"

namespace gpuio {
namespace {

// Smaller adjacent writes merge, into requests that end on multiples of the larger size.
constexpr Bytes kMergedBelow = 256 * kKiB;
constexpr Bytes kMergedRequest = 2 * kMiB;
// How long a merged write waits for another to append.
constexpr std::chrono::milliseconds kMergedPatience{20};
// A part of a write that is smaller is not worth a request of its own.
constexpr Bytes kSmallestPart = 64 * kKiB;

struct Marked {
  Address begin;
  Bytes size = 0;
};
thread_local Marked marked;

// These order their ranks with barriers and no sync, so their own writes must not be left waiting.
bool format_library_is_loaded() {
  static std::atomic<unsigned long long> looked_at{0};
  static std::atomic<bool> found{false};
  const auto loads = library_loads();
  if (found || looked_at == loads) return found;
  const auto is_one = [](dl_phdr_info* library, std::size_t /*size*/, void* /*state*/) {
    const char* name = library->dlpi_name;
    const auto has = [&](const char* part) { return std::strstr(name, part) != nullptr; };
    return has("libhdf5") || has("libnetcdf") || has("libpnetcdf") ? 1 : 0;
  };
  const bool linked_in = dlsym(RTLD_DEFAULT, "H5open") || dlsym(RTLD_DEFAULT, "ncmpi_inq_libvers");
  if (linked_in || dl_iterate_phdr(is_one, nullptr) != 0) found = true;
  looked_at = loads;
  return found;
}

bool is_raw_data(const Buffer& buffer) {
  const Range bounds = buffer.layout().bounds();
  const Bytes shift = buffer.base() - marked.begin;
  if (Range{0, marked.size}.contains({shift + bounds.begin, shift + bounds.end})) return true;
  return buffer.device() != nullptr || !format_library_is_loaded();
}

class DeferredWrite : public BackgroundTransfer {
 public:
  DeferredWrite(File& file, Job part, const Route& route, Copy::Pointer copy, bool collective)
      : BackgroundTransfer(file, std::move(part), route, {}),
        copy_(std::move(copy)),
        collective_(collective) {}

 protected:
  bool ready() override {
    return file_.backlog().drain_delay.lets_start(deferred_at_, Clock::now());
  }

  bool advance() override {
    // The request has told of a copy that failed.
    if (!copy_->filled()) return end(), true;
    try {
      if (!transfer_) job_->read_from(copy_->buffer());
      return BackgroundTransfer::advance();
    } catch (const Error&) {
      // A snapshot may outlive a reset of the device, but the copies in flight do not.
      if (!copy_->on_device() || std::exchange(retried_, true)) throw;
      transfer_.reset();
      return true;
    }
  }

  void clean_up() noexcept override {
    if (outcome_.failure) {
      claim_report();
      file_.fail_late(*outcome_.failure);
      if (collective_) file_.pending().note_unshared(*outcome_.failure);
    }
    transfer_.reset();
    copy_.reset();
    BackgroundTransfer::clean_up();
  }

  Copy::Pointer copy_;

 private:
  Clock::time_point deferred_at_ = Clock::now();
  bool collective_;
  bool retried_ = false;
};

// Small writes that follow each other in the file.
class MergedWrite final : public DeferredWrite, public Appendable {
 public:
  MergedWrite(File& file, const Job& room, const Route& route, Copy::Pointer copy, bool collective)
      : DeferredWrite(file, room, route, std::move(copy), collective), begin_(room.span().begin) {}

  bool append(const Job& job) {
    const std::lock_guard lock(mutex_);
    if (sealed_ || job.span().begin != begin_ + copy_->size() ||
        job.all().stored() > copy_->room() - copy_->size()) {
      return false;
    }
    copy_->fill(job, job.all().packed());
    appended_ = Clock::now();
    if (copy_->size() == copy_->room()) close();
    return true;
  }

  void seal() override {
    const std::lock_guard lock(mutex_);
    close();
  }

 private:
  bool ready() override {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (lock && Clock::now() - appended_ > kMergedPatience) close();
    return lock && sealed_ && DeferredWrite::ready();
  }

  void close() {
    if (std::exchange(sealed_, true)) return;
    copy_->give_back_the_rest();
    job_->stop_at_file_size(begin_ + copy_->size());
    Doorbell::ring();
  }

  Bytes begin_;
  std::mutex mutex_;  // For the rest, and for the copy until it is sealed.
  Clock::time_point appended_ = Clock::now();
  bool sealed_ = false;
};

void submit(File& file, const Operation::Pointer& write, Range span,
            const Operation::Pointer& first = nullptr, std::shared_ptr<Appendable> open = nullptr) {
  watch_exit();
  std::vector<Operation::Pointer> after = file.backlog().enter(write, span, std::move(open));
  if (first) must_allocate([&] { after.push_back(first); });
  must_allocate([&] { file.pending().start(write, {false, true}, after); });
}

// The route of a part that reads from a copy. Nothing if the engine cannot run it.
std::optional<Route> deferred_route(File& file, const Job& part, CallKind call) {
  call.deferred = true;
  call.nonblocking = false;
  Route route = route_for(file, part, call);
  if (route.background) return route;
  route.reasons.report();
  return std::nullopt;
}

bool merge(File& file, const Job& job, const CallKind& call) {
  Backlog& backlog = file.backlog();
  const auto open = std::static_pointer_cast<MergedWrite>(backlog.open_write());
  if (open && open->append(job)) return true;
  backlog.seal();
  const Range span = job.span();
  const Bytes wanted = round_up(span.end, kMergedRequest) - span.begin;
  const Copy::Pointer copy = Copy::reserve(job, wanted, span.size(), false);
  if (!copy) return false;
  const Job room = Job::of_bytes(job.setup(), {span.begin, span.begin + copy->room()}, nullptr);
  const auto route = deferred_route(file, room, call);
  if (!route) return false;
  const auto write = std::make_shared<MergedWrite>(file, room, *route, copy, call.collective);
  write->append(job);
  submit(file, write, room.span(), nullptr, write);
  return true;
}

struct Part {
  Range span;
  Operation::Pointer write;
};

// Null if it cannot be deferred.
Part part_for(File& file, const Job& job, Chunk chunk, const Copy::Pointer& copy,
              const CallKind& call) {
  Job part = job.part(chunk);
  part.read_from({});
  const Range span = part.span();
  const auto route = deferred_route(file, part, call);
  if (!route) return {};
  return {span,
          std::make_shared<DeferredWrite>(file, std::move(part), *route, copy, call.collective)};
}

std::optional<Started> defer_nonblocking(File& file, Job& job, const CallKind& call) {
  const Bytes size = job.all().to.packed;
  const Copy::Pointer copy = call.can_end_later ? Copy::reserve(job, size, size) : nullptr;
  const Part part = copy ? part_for(file, job, job.all(), copy, call) : Part();
  if (!part.write) return std::nullopt;
  const Operation::Pointer filling = Copy::fill_later(copy, file, job);
  file.pending().start(filling, {});
  submit(file, part.write, part.span, filling);
  return Started{0, filling};
}

// The end of the job goes to the budgets, and its start to the file. The drain begins after that,
// since it would take its share of the link.
std::optional<Bytes> defer_blocking(File& file, Job& job, const CallKind& call) {
  const Bytes size = job.all().to.packed;
  if (size < kMergedBelow && !job.has_holes() && job.conversion() == nullptr &&
      merge(file, job, call)) {
    return size;
  }
  std::vector<Part> parts;
  Point head = job.all().to;
  while (head.packed > 0) {
    const Bytes least = std::min(head.packed, kSmallestPart + job.smallest_chunk());
    const Copy::Pointer copy = Copy::reserve(job, head.packed, least);
    if (!copy) break;
    const Bytes beyond = head.packed - copy->room();
    const Chunk chunk{
        beyond == 0 ? Point() : job.chunk_from({}, beyond + job.smallest_chunk() - 1).to, head};
    if (chunk.stored() <= 0 || chunk.packed().size() > copy->room()) break;
    Part part = part_for(file, job, chunk, copy, call);
    if (!part.write) break;
    copy->fill(job, chunk.packed());
    note_write(file, job);
    parts.push_back(std::move(part));
    head = chunk.from;
  }
  if (head.packed > 0) {
    because("not deferred: the budget has no room for all of it");
    file.backlog().drain_delay.begin_now();
  }
  if (parts.empty()) return std::nullopt;
  if (head.packed > 0) {
    Job first = job.part({{}, head});
    wait_for_backlog(file, first);
    run_alone(file, first, route_for(file, first, call));
  }
  for (auto part = parts.rbegin(); part != parts.rend(); ++part)
    submit(file, part->write, part->span);
  return size - head.packed;
}

std::optional<Started> defer(File& file, Job& job, const CallKind& call) {
  if (!may_defer(file, job)) return std::nullopt;
  std::optional<Started> started;
  if (call.nonblocking) started = defer_nonblocking(file, job, call);
  Bytes deferred = job.all().to.packed;
  if (!call.nonblocking || !call.can_end_later) {
    follow_stream_order(file, job);
    const auto bytes = defer_blocking(file, job, call);
    if (bytes) started = Started{std::exchange(deferred, *bytes)};
  }
  if (!started) return std::nullopt;
  file.backlog().extend(job.span().end);
  count(Path::deferred, deferred);
  if (!Engine::has_thread()) file.backlog().wait_for(job.span());
  return started;
}

}  // namespace

void mark_raw_data(const void* begin, Bytes size) { marked = {address_of(begin), size}; }

void note_write(File& file, const Job& job) {
  if (!file.after_close.asked) return;
  if (file.after_close.fresh) file.backlog().drain_delay.note_write(Clock::now());
  if (job.span().begin >= FirstBlock::kSize || !job.places().ascending()) return;
  const Range all = job.in_view(job.all());
  const Range first{all.begin, all.begin + packed_below(job.places(), all, FirstBlock::kSize)};
  for_each_piece(job.places(), first, [&](const Piece& piece) {
    file.after_close.first_bytes |= FirstBlock::mask_of({piece.at, piece.at + piece.width});
  });
}

bool may_defer(File& file, const Job& job) {
  const auto& [view, hints, settings] = job.setup();
  if (job.direction() == Direction::read || (settings.write_behind == 0 && settings.snapshot == 0))
    return false;
  note_write(file, job);
  const char* obstacle =
      file.volume().system == FileSystem::mpi_only || hints.vendor_locks
          ? "not deferred: only the MPI may use this file system"
      : file.atomic() ? "not deferred: the file is in atomic mode"
      : job.all().stored() > 0 && !is_raw_data(job.buffer())
          ? "not deferred: HDF5, PnetCDF or netCDF is loaded, and no wrapper has marked the data"
          : nullptr;
  if (obstacle != nullptr) because(obstacle);
  Descriptor* descriptor = obstacle == nullptr ? file.descriptor() : nullptr;
  if (descriptor == nullptr) return false;
  if (!file.after_close.asked) return true;
  if (settings.wait_at_close || !descriptor->outlive_mpi()) file.after_close.refused = true;
  descriptor->first_block().guard();
  return true;
}

void wait_for_backlog(File& file, const Job& job) {
  Backlog& backlog = file.backlog();
  if (backlog.end() == 0) return;
  const Range span = job.span();
  backlog.wait_for(span);
  // A read finds zeros, and not the end of the file, in a gap before bytes that are waiting.
  if (job.direction() == Direction::read && span.begin < backlog.end() &&
      file.mpi().get(GPUIO_SIZE) < std::min(span.end, backlog.end())) {
    backlog.drain();
  }
}

Started defer_or_start(File& file, Job& job, const CallKind& call) {
  if (job.all().stored() == 0) return {};
  if (const auto deferred = defer(file, job, call)) return *deferred;
  wait_for_backlog(file, job);
  return start_alone(file, job, route_for(file, job, call));
}

}  // namespace gpuio
