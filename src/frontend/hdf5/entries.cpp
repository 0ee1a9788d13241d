// The HDF5 functions that open, write and read datasets. An _async call on device memory is
// complete when it returns, and adds nothing to its event set.
#include "frontend/hdf5/compress/dataset.hpp"
#include "frontend/hdf5/compress/serve.hpp"
#include "frontend/hdf5/entry.hpp"

namespace gpuio::hdf5 {
namespace {

herr_t single(Call call, gpuio_direction direction, hid_t list, const Access& access,
              FunctionRef<herr_t()> as_given) {
  const auto at = [&](size_t /*i*/) { return access; };
  return access_compressed(call, {direction, list, false, 1, at}, as_given);
}

herr_t multi(Call call, gpuio_direction direction, size_t count, const hid_t* datasets,
             const hid_t* types, const hid_t* memory, const hid_t* file, hid_t list,
             const void* const* buffers, FunctionRef<herr_t()> as_given) {
  if (!datasets || !types || !memory || !file || !buffers) return as_given();
  const auto at = [&](size_t i) {
    return Access{datasets[i], types[i], memory[i], file[i], buffers[i]};
  };
  return access_compressed(call, {direction, list, true, count, at}, as_given);
}

hid_t opened(const Library& h5, hid_t object) {
  return note_compressed(h5, note_opened(h5, object));
}

}  // namespace

#define GPUIO_DATASET(name, direction)                                                            \
  GPUIO_ENTRY(H5D##name,                                                                          \
              (hid_t set, hid_t type, hid_t memory, hid_t file, hid_t list, void* data),          \
              single(call, direction, list, {set, type, memory, file, data},                      \
                     [&] { return next(set, type, memory, file, list, data); }))                  \
  GPUIO_ENTRY(H5D##name##_async,                                                                  \
              (GPUIO_ORIGIN, hid_t set, hid_t type, hid_t memory, hid_t file, hid_t list,         \
               void* data, hid_t events),                                                         \
              single(call, direction, list, {set, type, memory, file, data}, [&] {                \
                return next(source, function, line, set, type, memory, file, list, data, events); \
              }))                                                                                 \
  GPUIO_ENTRY(H5D##name##_multi,                                                                  \
              (size_t count, hid_t * sets, hid_t * types, hid_t * memory, hid_t * file,           \
               hid_t list, void** data),                                                          \
              multi(call, direction, count, sets, types, memory, file, list, data,                \
                    [&] { return next(count, sets, types, memory, file, list, data); }))          \
  GPUIO_ENTRY(H5D##name##_multi_async,                                                            \
              (GPUIO_ORIGIN, size_t count, hid_t * sets, hid_t * types, hid_t * memory,           \
               hid_t * file, hid_t list, void** data, hid_t events),                              \
              multi(call, direction, count, sets, types, memory, file, list, data, [&] {          \
                return next(source, function, line, count, sets, types, memory, file, list, data, \
                            events);                                                              \
              }))

GPUIO_DATASET(write, GPUIO_WRITE)
GPUIO_DATASET(read, GPUIO_READ)

GPUIO_ENTRY(H5Pset_all_coll_metadata_ops, (hid_t list, hbool_t collective), [&] {
  if (collective) note_collective_metadata();
  return next(list, collective);
}())

GPUIO_ENTRY_OF(hid_t, H5Dcreate2,
               (hid_t in, const char* name, hid_t type, hid_t space, hid_t link, hid_t creation,
                hid_t access),
               opened(call.h5, next(in, name, type, space, link, creation, access)))
GPUIO_ENTRY_OF(hid_t, H5Dcreate_anon,
               (hid_t in, hid_t type, hid_t space, hid_t creation, hid_t access),
               opened(call.h5, next(in, type, space, creation, access)))
GPUIO_ENTRY_OF(hid_t, H5Dopen2, (hid_t in, const char* name, hid_t access),
               opened(call.h5, next(in, name, access)))
GPUIO_ENTRY_OF(hid_t, H5Oopen, (hid_t in, const char* name, hid_t access),
               opened(call.h5, next(in, name, access)))

}  // namespace gpuio::hdf5
