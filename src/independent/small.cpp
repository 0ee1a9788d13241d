#include "independent/small.hpp"

#include <algorithm>

#include "memory/pool.hpp"
#include "support/immortal.hpp"
#include "support/timed.hpp"

namespace gpuio {

std::optional<Bytes> run_small(File& file, const gpuio_access& access, Bytes element_size) {
  constexpr Bytes kLargest = 64 * kKiB;
  const Direction direction = direction_of(access);
  const auto setup = file.setup_if_known();
  if (setup == nullptr || access.position != GPUIO_AT_OFFSET || access.offset < 0 ||
      access.offset > kGiB * kGiB / kLargest || access.count <= 0 || access.count > kLargest ||
      file.has_mode(MPI_MODE_SEQUENTIAL |
                    (direction == Direction::write ? MPI_MODE_RDONLY : MPI_MODE_WRONLY))) {
    return std::nullopt;
  }
  const View& view = setup->view;
  const Bytes size = access.count * element_size;
  if (size > std::min(kLargest, setup->hints.cb_buffer_size) || !view.exact_counts ||
      view.converts() || view.misplaced || size % view.etype_size != 0 ||
      (file.mpi().inside_mpi() && file.atomic())) {
    return std::nullopt;
  }
  const Address at = address_of(access.buffer);
  const auto allocation = locate(at);
  if (!allocation || !allocation->usable.contains({0, size})) return std::nullopt;
  const Pool::Lease block =
      immortal<Pool>().take(allocation->device, size, setup->settings.max_pinned);
  if (!block->pinned) return std::nullopt;

  const auto copy = [&](Bytes bytes) {
    const Timed timed(Phase::device);
    allocation->device->copy_now(direction, {at, address_of(block->data())}, bytes,
                                 setup->settings.sync);
  };
  if (direction == Direction::write) copy(size);
  const Bytes moved = file.mpi().transfer(
      access_for(direction, GPUIO_AT_OFFSET, false, access.offset), block->data(), size);
  if (direction == Direction::read && moved > 0) copy(moved);
  count(Path::small, moved);
  return moved;
}

}  // namespace gpuio
