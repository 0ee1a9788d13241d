#include "pipeline/independent.hpp"

#include "direct/fast_path.hpp"
#include "layout/walk.hpp"
#include "pipeline/pipeline.hpp"
#include "store/descriptor_storage.hpp"

namespace gpuio {
namespace {

[[noreturn]] void refuse_misplaced(const char* reason) {
  throw Error(
      Cause::unsupported,
      std::string("this MPI would put the view's bytes in the wrong places, and ") + reason);
}

// A read at the shared pointer through a view with holes. The MPI's count ignores the end of the
// file, and it does not say where the read began, so that is taken from the pointer's movement.
class SharedStridedRead final : public Storage {
 public:
  SharedStridedRead(File& file, const View& view) : file_(file), view_(view) {}

  Bytes transfer(Direction direction, Bytes /*offset*/, std::byte* data, Bytes size) override {
    std::optional<Descriptor::Turn> turn;
    if (Descriptor* descriptor = file_.descriptor()) turn.emplace(*descriptor);
    const Bytes earliest = pointer();
    MpiStorage(file_.mpi(), view_.etype_size, GPUIO_AT_SHARED_POINTER)
        .transfer(direction, 0, data, size);
    const Bytes latest = std::max(pointer() - size, earliest);
    const Bytes file_size = file_.mpi().get(GPUIO_SIZE);
    const auto in_file = [&](Bytes start) {
      return packed_below(view_.places(start + size), {start, start + size}, file_size);
    };
    if (in_file(earliest) != in_file(latest)) {
      throw Error(Cause::io,
                  "cannot tell how much of this read lies before the end of the file: "
                  "another rank moved the shared pointer during it");
    }
    return in_file(latest);
  }

 private:
  Bytes pointer() const { return file_.mpi().get(GPUIO_SHARED_POINTER) * view_.etype_size; }

  File& file_;
  const View& view_;
};

std::optional<Bytes> try_fast_path(File& file, const Job& job, bool atomic) {
  if (!wants_fast_path(job)) return std::nullopt;
  Descriptor* descriptor = atomic ? nullptr : file.descriptor();
  if (descriptor != nullptr) return run_fast_path(*descriptor, job);
  return decline_fast_path(job.setup().settings, atomic ? "the file is in atomic mode"
                                                        : "only the MPI may use this file system");
}

// Says why, if all of the job takes one slot whatever its size.
Slots slots_for(const Job& job, const char* why_whole) {
  count(why_whole != nullptr ? Path::whole : Path::pipeline, job.valid().packed);
  if (why_whole == nullptr) return Slots::for_pipeline(job);
  because(why_whole);
  return Slots::whole(job);
}

constexpr const char* kAtomic = "not pipelined: the file is in atomic mode";
constexpr const char* kShared = "not pipelined: the call uses the shared pointer";

}  // namespace

Bytes run_independent(File& file, Job& job) {
  if (job.all().stored() == 0) return 0;
  const View& view = job.view();
  // In atomic mode one call is one indivisible access, and the MPI locks a call at a time.
  const bool atomic = file.atomic();
  std::optional<MpiFile::Lock> lock;
  if (atomic && file.mpi().inside_mpi() && !view.misplaced) {
    lock.emplace(file.mpi(), job.direction(), bounds_of(job.places(), job.in_view(job.all())));
  }
  if (job.direction() == Direction::read && (!view.exact_counts || view.external32))
    job.stop_at_file_size(file.mpi().get(GPUIO_SIZE));
  const Slots slots = slots_for(job, atomic && !lock ? kAtomic : nullptr);
  if (const auto moved = try_fast_path(file, job, atomic)) return *moved;
  if (!view.misplaced) {
    MpiStorage storage(file.mpi(), view.etype_size);
    const Bytes moved = run_pipeline(job, storage, slots);
    // Under external32, a short count is all that ROMIO says of a failed read.
    if (view.external32 && moved < job.valid().packed)
      throw Error(Cause::io, "the MPI's read has ended before the end of the file");
    return moved;
  }
  Descriptor* descriptor = file.descriptor();
  if (descriptor == nullptr) refuse_misplaced("gpuio cannot reach the file without it");
  using Locking = DescriptorStorage::Locking;
  DescriptorStorage storage(*descriptor, job.places(),
                            atomic ? Locking::everything : Locking::strided_writes);
  return run_pipeline(job, storage, slots);
}

Bytes run_shared(File& file, Job& job, bool exclusive) {
  if (job.all().stored() == 0) return 0;
  if (file.mpi().inside_mpi()) {
    job.place_at(file.mpi().claim_shared(job.etypes()));
    return run_independent(file, job);
  }
  const View& view = job.view();
  if (view.misplaced) refuse_misplaced("only it can move the shared pointer");
  job.place_at(0);
  const Slots slots = slots_for(job, !exclusive ? kShared : file.atomic() ? kAtomic : nullptr);
  // A sequential file's view may have no holes, and its pointer may not be read.
  if (job.direction() == Direction::read && !view.contiguous() &&
      !file.has_mode(MPI_MODE_SEQUENTIAL)) {
    SharedStridedRead storage(file, view);
    return run_pipeline(job, storage, slots);
  }
  MpiStorage storage(file.mpi(), view.etype_size, GPUIO_AT_SHARED_POINTER);
  return run_pipeline(job, storage, slots);
}

}  // namespace gpuio
