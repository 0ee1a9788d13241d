#include "independent/job.hpp"

#include <algorithm>

#include "layout/walk.hpp"

namespace gpuio {
namespace {

void check_mode(const File& file, const gpuio_access& access) {
  if (access.direction == GPUIO_WRITE && file.has_mode(MPI_MODE_RDONLY)) {
    throw Error(Cause::read_only, "cannot write to a file opened with MPI_MODE_RDONLY");
  }
  if (access.direction == GPUIO_READ && file.has_mode(MPI_MODE_WRONLY)) {
    throw Error(Cause::access, "cannot read from a file opened with MPI_MODE_WRONLY");
  }
  if (access.position != GPUIO_AT_SHARED_POINTER && file.has_mode(MPI_MODE_SEQUENTIAL)) {
    throw Error(Cause::unsupported,
                "a file opened with MPI_MODE_SEQUENTIAL has only the shared pointer");
  }
}

}  // namespace

Memory Memory::of(const void* base, Bytes count, MPI_Datatype type) {
  if (count < 0) throw Error(Cause::count, "the count is negative");
  if (type == MPI_DATATYPE_NULL) throw Error(Cause::type, "the datatype is MPI_DATATYPE_NULL");
  if (count == 0) return {};
  const Datatype element = memory_type(type);
  return {Buffer(base, element.times(count)), element.signature.repeated(count)};
}

Job::Job(File& file, const gpuio_access& access, Memory memory)
    : direction_(direction_of(access)),
      memory_(std::move(memory)),
      setup_(file.setup()),
      sync_(setup_->settings.sync) {
  if (is_float32(view().representation) && access.count > 0)
    memory_.signature = signature_in(access.type, view().representation).repeated(access.count);
  size_ = memory_.signature.size();
  if (!view().converts()) size_.stored = size_.packed;
  end_ = valid_ = size_;
  if (size_.stored == 0) return;
  check_mode(file, access);
  if (size_.stored % view().etype_size != 0) {
    throw Error(Cause::io, "the buffer's " + std::to_string(size_.stored) +
                               " bytes are not a whole number of etypes of " +
                               std::to_string(view().etype_size));
  }
  if (view().filetype.layout.size() == 0) {
    if (direction_ == Direction::write)
      throw Error(Cause::io, "cannot write through an empty filetype");
    size_ = end_ = valid_ = {};
  }
}

Job Job::of_bytes(const Setup& setup, Range run, const std::byte* data) {
  Job job;
  job.setup_ = std::make_shared<const Setup>(Setup{View(), setup.hints, setup.settings});
  if (data != nullptr) job.memory_.buffer = Buffer(data, Layout::run(run.size()));
  job.size_ = job.end_ = job.valid_ = {run.size(), run.size()};
  job.places_ = Layout::run(run.size()).shifted(run.begin);
  job.span_ = run;
  return job;
}

Job Job::part(const Chunk& chunk) const {
  Job part = *this;
  part.from_ = chunk.from;
  part.end_ = part.valid_ = chunk.to;
  part.find_span();
  return part;
}

void Job::read_from(Buffer copy) {
  memory_.buffer = std::move(copy);
  copied_ = true;
  set_ordered();
}

void Job::place_at(Bytes etype_offset) {
  if (etype_offset < 0) throw Error(Cause::argument, "the file offset is negative");
  start_ = checked_multiply(etype_offset, view().etype_size);
  if (size_.stored > 0) places_ = view().places(checked_add(start_, size_.stored));
  find_span();
}

void Job::find_span() { span_ = bounds_of(places_, in_view(all())); }

Bytes Job::mean_run() const {
  if (!has_holes()) return all().stored();
  return std::clamp<Bytes>(places_.size() / places_.runs(), 1, all().stored());
}

void Job::stop_at_file_size(Bytes file_size) {
  knows_file_size_ = true;
  const Bytes stored = packed_below(places_, in_view(all()), file_size);
  if (stored >= valid_.stored) return;
  valid_ = point_within(stored);
  end_ = point_within(round_up(valid_.stored, view().etype_size));
  find_span();
}

Point Job::point_within(Bytes stored) const {
  return view().converts() ? memory_.signature.floor(&Point::stored, stored)
                           : Point{stored, stored};
}

Bytes Job::smallest_chunk() const {
  constexpr Bytes kWidestScalar = 16;
  const Bytes etype = view().etype_size;
  if (!view().converts()) return etype;
  // No scalar shrinks by more than half. Under an etype of a few bytes, chunks end on scalars.
  const Bytes shrinking = size_.packed == size_.stored ? 1 : 2;
  return shrinking * etype * (etype < kPage ? kWidestScalar : 1);
}

Chunk Job::chunk_from(Point from, Bytes capacity, Bytes limit) const {
  if (end_.packed - from.packed <= capacity && end_.stored <= limit) return {from, end_};
  const Bytes packed = std::min(end_.packed - from.packed, capacity) + from.packed;
  const Bytes reach =
      view().converts() ? memory_.signature.floor(&Point::packed, packed).stored : packed;
  Point to = point_within(std::max(std::min(reach, limit), from.stored));
  while (to.stored % view().etype_size != 0)
    to = point_within(round_down(to.stored, view().etype_size));
  if (to.stored == from.stored && reach <= limit) {
    throw Error(Cause::type, "the datatype's scalars do not line up with the view's etype");
  }
  return {from, to};
}

}  // namespace gpuio
