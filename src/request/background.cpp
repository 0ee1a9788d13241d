#include "request/background.hpp"

#include "direct/fast_path.hpp"
#include "pipeline/pipeline.hpp"
#include "store/descriptor_storage.hpp"
#include "support/backoff.hpp"
#include "support/timed.hpp"

namespace gpuio {
namespace {

// A worker writes each piece with a system call of its own. For these, the MPI's data sieving in
// the foreground is done ten times sooner.
bool in_tiny_pieces(const Job& job) {
  constexpr Bytes kTiny = 256;
  constexpr Bytes kMany = 65536;
  const Layout& filetype = job.view().filetype.layout;
  if (job.direction() == Direction::read || job.view().contiguous()) return false;
  const Bytes piece = filetype.size() / filetype.runs();
  return piece < kTiny && job.all().stored() > kMany * piece;
}

const char* obstacle(File& file, const Job& job, gpuio_position position) {
  if (!job.setup().settings.background) return "gpuio_background is off";
  if (job.view().external32) return "the view is external32";
  if (position == GPUIO_AT_SHARED_POINTER && !file.mpi().inside_mpi())
    return "only the MPI can move the shared pointer";
  if (!requests_can_end_later()) return "this MPI needs MPI_THREAD_MULTIPLE for that";
  if (file.atomic()) return "the file is in atomic mode";
  if (in_tiny_pieces(job) && !is_tied(file, job)) return "the view has many tiny pieces";
  if (file.descriptor() == nullptr) return "only the MPI may use this file system";
  return nullptr;
}

}  // namespace

bool may_run_in_background(File& file, const Job& job, gpuio_position position) {
  if (job.all().stored() == 0 || job.buffer().device() == nullptr) return false;
  const char* reason = obstacle(file, job, position);
  if (reason != nullptr) because(std::string("in the foreground: ") + reason);
  return reason == nullptr;
}

Transfer::Transfer(File& file, Job job)
    : file_(file),
      descriptor_(*file.descriptor()),
      writes_(job.direction() == Direction::write),
      job_(std::move(job)),
      fences_(take_fences(file, *job_)) {}

void Transfer::start(const std::shared_ptr<Transfer>& transfer, std::function<void()> when_done) {
  transfer->when_done_ = std::move(when_done);
  transfer->queued_.begin();
  if (transfer->writes_) ++transfer->file_.background_writes();
  if (give_to_workers(&transfer->file_, transfer)) return;
  because("in the foreground: no thread could be started");
  transfer->run();
}

bool Transfer::ready() noexcept {
  attempt(outcome_.failure, [&] {
    while (!fences_.empty() && fences_.back()->passed()) fences_.pop_back();
  });
  return fences_.empty() || outcome_.failure;
}

void Transfer::run() noexcept {
  attempt(outcome_.failure, [&] {
    const Statistics::Scope recording(file_.statistics());
    queued_.end("waiting for its turn and the application's GPU work");
    const Timed timed(writes_ ? "background write" : "background read");
    for (const auto& fence : fences_) fence->wait();
    outcome_.moved = move();
    count(Path::background, outcome_.moved);
  });
  fences_.clear();
  job_.reset();
  if (writes_) --file_.background_writes();
  const auto when_done = std::exchange(when_done_, nullptr);
  done_ = true;  // From here on the file may be closed.
  if (when_done) when_done();
}

Bytes Transfer::move() {
  Job& job = *job_;
  if (!writes_) job.stop_at_file_size(descriptor_.size());
  // This process's own calls may be sieving meanwhile. A parallel file system may have no locks.
  const bool locks = writes_ && descriptor_.file_system() == FileSystem::local;
  if (wants_fast_path(job)) {
    std::optional<Descriptor::Lock> lock;
    if (locks)
      lock.emplace(descriptor_, Direction::write, bounds_of(job.places(), job.in_view(job.all())));
    if (const auto moved = run_fast_path(descriptor_, job)) return *moved;
  }
  using Locking = DescriptorStorage::Locking;
  DescriptorStorage storage(descriptor_, job.places(),
                            locks ? Locking::writes : Locking::strided_writes);
  return run_pipeline(job, storage, Slots::for_pipeline(job));
}

std::optional<Outcome> Transfer::advance() {
  return done_ ? std::optional(std::move(outcome_)) : std::nullopt;
}

void wait_for_background_writes(File& file) {
  for (Backoff backoff; file.background_writes() > 0;) backoff.pause();
}

}  // namespace gpuio
