#include "independent/transfer.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "independent/mpi_store.hpp"
#include "store/cufile.hpp"
#include "support/immortal.hpp"

namespace gpuio {
namespace {

Bytes page_size() {
  static const Bytes size = sysconf(_SC_PAGESIZE);
  return size;
}

// Direct I/O needs ordinary pages that match the file's. It may overwrite a buffer beyond the end
// of the file, and so may the MPI.
bool moves_in_place(const Job& job, const Route& route) {
  const bool writes = job.direction() == Direction::write;
  if (!route.posix.direct) return writes || route.store == Route::Store::posix;
  const Address at_start_of_file =
      job.buffer().origin() + (job.all().from.packed - job.buffer_start() - job.span().begin);
  return writes && job.buffer().device() == nullptr && !job.has_holes() &&
         at_start_of_file.past(page_size()) == 0;
}

Source::Options source_for(const Job& job, const Route& route) {
  Source::Options options{route.slots,
                          route.slot_size,
                          job.conversion(),
                          moves_in_place(job, route),
                          job.mover_options(route.scratch),
                          job.buffer_start()};
  options.mover.one_range = !route.background && route.slots == 1 && route.slot_size <= kMiB &&
                            job.all().to.packed <= route.slot_size;
  return options;
}

// ext4 and XFS run a direct write that extends the file on its own, however many are queued.
// If there is no room, the writes will say so.
void make_room(const Descriptor& file, Range span) {
  if (file.file_system() == FileSystem::local && file.size() < span.end)
    fallocate(file.number(), 0, span.begin, span.size());
}

// Setting a Flow up would take a good part of such a call's time.
std::optional<Bytes> run_small(File& file, const Job& job, const Route& route) {
  const Buffer& buffer = job.buffer();
  const Range in_view = job.in_view({job.all().from, job.valid()});
  const Region region = buffer.region_at(buffer.layout().origin());
  if (!region.range.contains(buffer.layout().bounds())) return std::nullopt;
  const Address at = buffer.origin() + job.all().from.packed;
  PosixStore store(*file.descriptor(), route.posix);
  if (region.device == nullptr)
    return store.move(job.direction(), job.places(), in_view, pointer_to(at));
  const Pool::Lease block =
      immortal<Pool>().take(region.device, in_view.size(), job.setup().settings.max_pinned);
  if (!block->pinned) return std::nullopt;
  const auto copy = [&](Bytes bytes) {
    const Timed timed(Phase::device);
    region.device->copy_now(job.direction(), {at, address_of(block->data())}, bytes, job.sync());
  };
  if (job.direction() == Direction::write) copy(in_view.size());
  const Bytes moved = store.move(job.direction(), job.places(), in_view, block->data());
  if (job.direction() == Direction::read && moved > 0) copy(moved);
  return moved;
}

}  // namespace

StorageTraits storage_of(File& file, Range span) {
  return {file.volume().system, file.volume().stripes_in(span), file.team().node_ranks()};
}

Route route_for(File& file, const Job& job, const CallKind& call) {
  const Range span = job.span();
  Facts facts{job.setup().settings, job.setup().hints, storage_of(file, span), call};
  facts.direction = job.direction();
  facts.size = job.all().packed().size();
  facts.smallest_chunk = job.smallest_chunk();
  facts.mean_run = job.mean_run();
  facts.holes = job.has_holes() || (call.at_shared_pointer && !job.view().contiguous());
  facts.backwards = !job.places().ascending();
  facts.scattered = !job.buffer().layout().contiguous();
  facts.on_host = job.buffer().device() == nullptr && !call.deferred;
  facts.converted = job.conversion() != nullptr;
  facts.misplaced = job.view().misplaced;
  facts.nodes = file.team().nodes();
  facts.atomic = file.atomic();
  facts.mpi_runs_beside = facts.atomic && !file.mpi().inside_mpi() && mpi_is_threaded();
  facts.tied = has_stream_order(file);
  facts.device_idle = may_end_at_once(facts) && !facts.on_host && !facts.scattered &&
                      !facts.converted && job.buffer().devices().size() == 1 &&
                      job.buffer().device()->is_idle(job.sync());

  Route route = choose(facts);
  if (route.store != Route::Store::posix) return route;
  Descriptor* descriptor = file.descriptor();
  facts.reachable = descriptor != nullptr;
  facts.takes_direct =
      !facts.reachable || !(route.posix.direct || route.cufile) || descriptor->direct_number() >= 0;
  if (!facts.reachable || !facts.takes_direct) route = choose(facts);
  return route;
}

Transfer::Transfer(File& file, Job& job, const Route& route)
    : job_(job),
      route_(route),
      next_(job.all().from),
      source_(job.buffer(), job.direction(), source_for(job, route)),
      requests_(route.store == Route::Store::posix ? route.posix.depth : 0, request_for(file)),
      flow_(job.direction(), source_, requests_, route.slots,
            [this](Slot& slot) { return cut(slot); }) {
  const bool reads = job.direction() == Direction::read;
  if (route.locks) lock_.emplace(*file.descriptor(), job.direction(), job.span());
  if (route.cufile && reads) job.stop_at_file_size(file.descriptor()->size());
  if (route.posix.direct && reads) file.descriptor()->learn_that_it_reaches(job.span().end);
  if (route.posix.direct && !reads) make_room(*file.descriptor(), job.span());
  source_.stop_at(job.valid());
  if (route.cufile) start_cufile(*file.descriptor());
}

IoQueue::Request Transfer::request_for(File& file) {
  if (route_.store == Route::Store::none) {
    throw Error(Cause::unsupported,
                "this MPI would put the view's bytes in the wrong places, and gpuio cannot reach "
                "the file or move the shared pointer without it");
  }
  if (route_.store != Route::Store::posix) return request_to_mpi(file, job_, route_.store);
  posix_.emplace(*file.descriptor(), route_.posix);
  return [this](const Slot& slot) {
    const Range in_view{job_.start() + slot.range.begin, job_.start() + slot.range.end};
    return posix_->move(job_.direction(), job_.places(), in_view, slot.data);
  };
}

// cuFile takes the whole pages, and the Flow the partial ones at either end.
void Transfer::start_cufile([[maybe_unused]] Descriptor& file) {
#ifdef GPUIO_HAVE_CUDA
  const Buffer& buffer = job_.buffer();
  const Region region = buffer.region_at(buffer.layout().origin());
  if (!buffer.layout().contiguous()) return because("not cufile: the buffer has gaps");
  if (region.device == nullptr || std::string_view(region.device->traits().api) != "cuda" ||
      !region.range.contains(buffer.layout().bounds())) {
    return because("not cufile: the buffer is not one CUDA allocation");
  }
  const Bytes origin = job_.span().begin;
  const Range pages{round_up(origin, page_size()),
                    round_down(origin + job_.valid().stored, page_size())};
  if (pages.empty()) return;
  // cuFile is ordered with no stream.
  if (job_.sync() != Sync::none) source_.mover().wait_for_application();
  const Address allocation = buffer.base() + region.range.begin;
  const Address first = buffer.origin() + (pages.begin - origin);
  cufile_ = std::make_unique<IoQueue>(route_.background ? 1 : 0, [=, &file](const Slot& slot) {
    return move_with_cufile(file, job_.direction(), pages, allocation, first) ? slot.moved : 0;
  });
  skipped_ = {pages.begin - origin, pages.end - origin};
  Slot slot{0, skipped_, nullptr, skipped_.size()};
  cufile_->start(slot);
#else
  because("not cufile: gpuio was built without CUDA");
#endif
}

// A chunk had best end on a stripe, else on a whole slab of the buffer, else on a multiple of the
// slot size in the file. It keeps at least half of its slot for that, except at the start.
Chunk Transfer::next_chunk() const {
  const Bytes capacity = route_.slot_size;
  const Bytes latest = next_.stored + capacity;
  const Layout& places = job_.places();
  const auto place = [&](Bytes stored) { return places.offset_of(job_.start() + stored); };
  const bool native = job_.conversion() == nullptr;
  Bytes limit = kNoLimit;
  if (native && latest < job_.all().to.stored) {
    if (route_.alignment == 0) {
      limit = job_.buffer().layout().tidy_cut(latest - capacity / 2, latest);
    } else if (place(latest) - place(next_.stored) == capacity) {
      limit = latest - place(latest) % route_.alignment;
    }
  }
  // Converted bytes may fill only half of a slot, and then end on a fraction of the alignment.
  if (!native && route_.alignment > 0 && !job_.has_holes()) {
    const Chunk full = job_.chunk_from(next_, capacity);
    Bytes unit = route_.alignment;
    while (unit > full.stored() && unit % 2 == 0) unit /= 2;
    if (full.to.stored < job_.all().to.stored)
      limit = full.to.stored - place(full.to.stored) % unit;
  }
  if (limit <= next_.stored) limit = kNoLimit;
  if (!posix_ || !native) {
    const Chunk preferred = job_.chunk_from(next_, capacity, limit);
    return preferred.stored() > 0 ? preferred : job_.chunk_from(next_, capacity);
  }
  // Direct I/O needs its pages at the start of a slot.
  if (const Bytes inside = place(next_.stored) % page_size(); route_.posix.direct && inside > 0)
    limit = next_.stored + page_size() - inside;
  if (next_.stored < skipped_.begin) limit = std::min(limit, skipped_.begin);
  return Chunk::of({next_.stored, std::min({limit, latest, job_.valid().stored})});
}

bool Transfer::cut(Slot& slot) {
  if (!skipped_.empty() && next_.stored == skipped_.begin) next_ = {skipped_.end, skipped_.end};
  if (next_.stored >= source_.valid().stored) return false;
  const Chunk chunk = next_chunk();
  source_.assign(slot, chunk);
  next_ = chunk.to;
  return true;
}

bool Transfer::advance(bool attending) {
  // Handing a request to another thread costs a core, and gains nothing on a page cache.
  const bool blocks = attending && route_.on_page_cache;
  requests_.run_on_caller(blocks);
  if (!cufile_) return blocks ? (flow_.advance_or_wait(), true) : flow_.advance();
  Slot slot;
  if (!cufile_->done(slot)) return false;
  if (slot.moved == 0) skipped_ = {};
  cufile_.reset();
  return true;
}

Bytes Transfer::finish() {
  if (cufile_) advance(false);
  flow_.run();
  source_.finish();
  return source_.valid().packed;
}

Bytes run_alone(File& file, Job& job, const Route& route) {
  if (job.all().stored() == 0) return 0;
  route.reasons.report();
  if (job.direction() == Direction::write) file.has_waited_for_a_write = true;
  if (const auto moved = route.small ? run_small(file, job, route) : std::nullopt)
    return count(Path::small, *moved), moved.value();
  const View& view = job.view();
  if (job.direction() == Direction::read && route.store == Route::Store::mpi &&
      !job.knows_file_size() && (!view.exact_counts || view.converts())) {
    job.stop_at_file_size(file.mpi().get(GPUIO_SIZE));
  }
  const Bytes moved = job.all().stored() == 0 ? 0 : Transfer(file, job, route).finish();
  count(route.whole ? Path::whole : Path::pipeline, moved);
  return moved;
}

Started start_alone(File& file, Job& job, const Route& route) {
  if (!route.background) {
    follow_stream_order(file, job);
    return {run_alone(file, job, route)};
  }
  Fences fences = take_fences(file, job);
  const auto later = std::make_shared<BackgroundTransfer>(file, job, route, std::move(fences));
  file.pending().start(later, {});
  return {0, later};
}

Bytes run_shared(File& file, Job& job, bool exclusive) {
  if (job.all().stored() == 0) return 0;
  file.backlog().drain();
  CallKind call;
  call.at_shared_pointer = !file.mpi().inside_mpi();
  call.pointer_is_ours = exclusive;
  job.place_at(call.at_shared_pointer ? 0 : file.mpi().claim_shared(job.etypes()));
  return run_alone(file, job, route_for(file, job, call));
}

BackgroundTransfer::BackgroundTransfer(File& file, Job job, const Route& route, Fences fences)
    : Operation({route.weight, false, route.brief}),
      file_(file),
      job_(std::move(job)),
      route_(route),
      fences_(std::move(fences)) {
  route.reasons.report();
  waiting_.begin();
}

bool BackgroundTransfer::advance() {
  if (!transfer_) {
    waiting_.end("waiting for its turn and the application's GPU work");
    running_.begin();
    transfer_ = std::make_unique<Transfer>(file_, *job_, route_);
  }
  const bool progress = transfer_->advance(attended());
  if (!transfer_->finished()) return progress;
  outcome_.moved = transfer_->finish();
  if (!job_->copied()) count(Path::background, outcome_.moved);
  end();
  return true;
}

void BackgroundTransfer::clean_up() noexcept {
  transfer_.reset();
  running_.end(job_->direction() == Direction::write ? "background write" : "background read");
  fences_.clear();
  job_.reset();
}

}  // namespace gpuio
