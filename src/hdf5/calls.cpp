#include "hdf5/calls.hpp"

#include <algorithm>

#include "hdf5/peers.hpp"
#include "hdf5/types.hpp"

namespace gpuio::hdf5 {
namespace {

template <class Body>
herr_t guarded(Call call, Body body) {
  if (!call.h5.refusal().empty()) return refuse(call.name, call.h5.refusal());
  Outcome outcome(call.h5);
  outcome.attempt([&] { body(outcome); });
  return outcome.conclude(call.name);
}

// The ranks agree before each round, so that none is left alone in a collective.
void run_rounds(const Library& h5, const Access& access, bool collective, const Peers& peers,
                Outcome& outcome) {
  std::optional<Transfer> transfer;
  outcome.attempt([&] { transfer.emplace(h5, access, collective); });
  for (size_t round = 0;; ++round) {
    const unsigned flags = peers.any(outcome.failed()             ? unsigned{Peers::kFailed}
                                     : round < transfer->rounds() ? unsigned{Peers::kMore}
                                                                  : 0U);
    if ((flags & Peers::kFailed) != 0) return outcome.fail("the call failed on another rank");
    if ((flags & Peers::kMore) == 0) return;
    transfer->run(round, outcome);
  }
}

void through_host(gpuio_direction direction, const void* buffer, size_t size, WithBuffer with,
                  Outcome& outcome) {
  char unused = 0;
  if (size == 0) return outcome.record(with(&unused));
  const Staged staged(buffer, {Staged::run(0, size)}, size);
  // Before a read too, which may leave members of a compound alone.
  staged.copy(GPUIO_WRITE, 0, size, 0);
  outcome.record(with(staged.window()));
  if (direction == GPUIO_READ && !outcome.failed()) staged.copy(GPUIO_READ, 0, size, 0);
}

}  // namespace

herr_t access_datasets(Call call, const Access* accesses, size_t count,
                       FunctionRef<herr_t()> as_given) {
  bool device = std::any_of(accesses, accesses + count,
                            [](const Access& access) { return on_device(access.buffer); });
  const bool collective =
      count > 0 && call.h5.refusal().empty() && is_collective(call.h5, accesses->list);
  if (!device && !collective) return as_given();

  const herr_t result = guarded(call, [&](Outcome& outcome) {
    const Peers peers(call.h5, accesses->dataset, collective);
    device = peers.any(device ? unsigned{Peers::kDevice} : 0U) != 0;
    for (size_t i = 0; device && i < count && !outcome.failed(); ++i)
      run_rounds(call.h5, accesses[i], collective, peers, outcome);
  });
  return device ? result : as_given();
}

herr_t access_attribute(Call call, gpuio_direction direction, hid_t attribute, hid_t type,
                        const void* buffer, WithBuffer with) {
  const Library& h5 = call.h5;
  return guarded(call, [&](Outcome& outcome) {
    const Id space(h5, h5.H5Aget_space(attribute), "the attribute's dataspace");
    const size_t elements = checked(h5.H5Sget_simple_extent_npoints(space), "an extent");
    through_host(direction, buffer, elements * element_size(h5, type), with, outcome);
  });
}

herr_t write_chunk(Call call, size_t size, const void* buffer, WithBuffer with) {
  return guarded(call,
                 [&](Outcome& outcome) { through_host(GPUIO_WRITE, buffer, size, with, outcome); });
}

herr_t read_chunk(Call call, hid_t dataset, const hsize_t* offset, size_t room, void* buffer,
                  WithBuffer with) {
  return guarded(call, [&](Outcome& outcome) {
    hsize_t size = 0;
    outcome.record(call.h5.H5Dget_chunk_storage_size(dataset, offset, &size));
    if (outcome.failed()) return;
    if (size == 0) return outcome.fail("the chunk has never been written");
    through_host(GPUIO_READ, buffer, size <= room ? size : 0, with, outcome);
  });
}

}  // namespace gpuio::hdf5
