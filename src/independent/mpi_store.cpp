#include "independent/mpi_store.hpp"

#include "layout/walk.hpp"

namespace gpuio {
namespace {

// Under external32, a short count is all that ROMIO says of a failed read. Such a job has been cut
// at the end of the file, but its last etype may cross that.
Bytes move_at(const File& file, const Job& job, Range stored, std::byte* data) {
  const Bytes offset = (job.start() + stored.begin) / job.view().etype_size;
  return file.mpi().transfer(access_for(job.direction(), GPUIO_AT_OFFSET, false, offset), data,
                             stored.size(),
                             job.view().converts() && stored.end <= job.valid().stored);
}

Bytes move_shared(const File& file, const Job& job, const Slot& slot) {
  return file.mpi().transfer(access_for(job.direction(), GPUIO_AT_SHARED_POINTER, false), slot.data,
                             slot.range.size());
}

// Through a view with holes, the MPI's count ignores the end of the file. It does not say where the
// read began either, so that is taken from the pointer's movement.
Bytes read_shared_with_holes(File& file, const Job& job, const Slot& slot) {
  const View& view = job.view();
  const Bytes size = slot.range.size();
  const auto pointer = [&] { return file.mpi().get(GPUIO_SHARED_POINTER) * view.etype_size; };
  std::optional<Descriptor::Turn> turn;
  // On a server, this lock conflicts with the one that the MPI takes on NFS and in atomic mode.
  const FileSystem system = file.volume().system;
  const bool may_lock = system == FileSystem::local || (system < FileSystem::nfs && !file.atomic());
  Descriptor* descriptor = may_lock ? file.descriptor() : nullptr;
  if (descriptor != nullptr) turn.emplace(*descriptor);
  const Bytes earliest = pointer();
  move_shared(file, job, slot);
  const Bytes latest = std::max(pointer() - size, earliest);
  const Bytes file_size = file.mpi().get(GPUIO_SIZE);
  const auto in_file = [&](Bytes start) {
    return packed_below(view.places(start + size), {start, start + size}, file_size);
  };
  if (in_file(earliest) != in_file(latest)) {
    throw Error(Cause::io,
                "cannot tell how much of this read lies before the end of the file: "
                "another rank moved the shared pointer during it");
  }
  return in_file(latest);
}

}  // namespace

IoQueue::Request request_to_mpi(File& file, const Job& job, Route::Store store) {
  if (store == Route::Store::mpi)
    return [&](const Slot& slot) { return move_at(file, job, slot.range, slot.data); };
  // A sequential file's view may have no holes, and its pointer may not be read.
  if (job.direction() == Direction::read && !job.view().contiguous() &&
      !file.has_mode(MPI_MODE_SEQUENTIAL)) {
    return [&](const Slot& slot) { return read_shared_with_holes(file, job, slot); };
  }
  return [&](const Slot& slot) { return move_shared(file, job, slot); };
}

}  // namespace gpuio
