// What the entry points do, by kind of call.
#pragma once

#include "hdf5/transfer.hpp"

namespace gpuio::hdf5 {

struct Call {
  const Library& h5;
  const char* name;
};

// `as_given` makes the application's own call. It is used if no rank has device memory.
herr_t access_datasets(Call call, const Access* accesses, size_t count,
                       FunctionRef<herr_t()> as_given);

// HDF5 moves attributes and raw chunks whole. `with` makes the real call on a host buffer.
using WithBuffer = FunctionRef<herr_t(void*)>;
herr_t access_attribute(Call call, gpuio_direction direction, hid_t attribute, hid_t type,
                        const void* buffer, WithBuffer with);
herr_t write_chunk(Call call, size_t size, const void* buffer, WithBuffer with);
// Reads nothing if the chunk is larger than `room`.
herr_t read_chunk(Call call, hid_t dataset, const hsize_t* offset, size_t room, void* buffer,
                  WithBuffer with);

}  // namespace gpuio::hdf5
