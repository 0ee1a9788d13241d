// The HDF5 functions that take the application's data. An _async call on device memory is complete
// when it returns, and adds nothing to its event set.
#include <atomic>

#include "hdf5/calls.hpp"

namespace gpuio::hdf5 {
namespace {

// Remembers one entry point's definition in the first HDF5 that it meets. Most processes have one.
class Definition {
 public:
  void* in(const Call& call) {
    if (owner_.load(std::memory_order_acquire) == &call.h5) return function_;
    void* found = call.h5.find(call.name);
    if (!claimed_.exchange(true)) {
      function_ = found;
      owner_.store(&call.h5, std::memory_order_release);
    }
    return found;
  }

 private:
  std::atomic<bool> claimed_{false};
  std::atomic<const Library*> owner_{nullptr};
  void* function_ = nullptr;
};

herr_t single(Call call, const Access& access, FunctionRef<herr_t()> as_given) {
  return access_datasets(call, &access, 1, as_given);
}

herr_t multi(Call call, gpuio_direction direction, size_t count, const hid_t* datasets,
             const hid_t* types, const hid_t* memory, const hid_t* file, hid_t list,
             const void* const* buffers, FunctionRef<herr_t()> as_given) {
  if (!datasets || !types || !memory || !file || !buffers) return as_given();
  std::vector<Access> accesses;
  for (size_t i = 0; i < count; ++i)
    accesses.push_back({direction, datasets[i], types[i], memory[i], file[i], list, buffers[i]});
  return access_datasets(call, accesses.data(), count, as_given);
}

herr_t attribute_now(Call call, gpuio_direction direction, hid_t attribute, hid_t type,
                     const void* buffer) {
  const auto real = reinterpret_cast<herr_t (*)(hid_t, hid_t, void*)>(
      call.h5.find(direction == GPUIO_WRITE ? "H5Awrite" : "H5Aread"));
  return access_attribute(call, direction, attribute, type, buffer,
                          [&](void* host) { return real(attribute, type, host); });
}

}  // namespace

// Assembler names, since the headers may declare these as macros, or not at all. The __wrap_ name
// is for a static HDF5. In the body, `next` is HDF5's own definition.
#define GPUIO_ENTRY(name, parameters, ...)                                                         \
  extern "C" __attribute__((visibility("default"))) herr_t door_##name parameters __asm__(#name);  \
  extern "C" __attribute__((visibility("default"), alias(#name))) herr_t __wrap_##name parameters; \
  herr_t door_##name parameters {                                                                  \
    static Definition definition;                                                                  \
    const Call call{Library::of(__builtin_return_address(0)), #name};                              \
    const auto next = reinterpret_cast<decltype(&door_##name)>(definition.in(call));               \
    if (next == nullptr) return refuse(#name, "this HDF5 has no such function");                   \
    return __VA_ARGS__;                                                                            \
  }

#define GPUIO_ORIGIN const char *source, const char *function, unsigned line

#define GPUIO_DATASET(name, direction)                                                            \
  GPUIO_ENTRY(H5D##name,                                                                          \
              (hid_t set, hid_t type, hid_t memory, hid_t file, hid_t list, void* data),          \
              single(call, {direction, set, type, memory, file, list, data},                      \
                     [&] { return next(set, type, memory, file, list, data); }))                  \
  GPUIO_ENTRY(H5D##name##_async,                                                                  \
              (GPUIO_ORIGIN, hid_t set, hid_t type, hid_t memory, hid_t file, hid_t list,         \
               void* data, hid_t events),                                                         \
              single(call, {direction, set, type, memory, file, list, data}, [&] {                \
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

#define GPUIO_ATTRIBUTE(name, direction)                                              \
  GPUIO_ENTRY(H5A##name, (hid_t attribute, hid_t type, void* data),                   \
              on_device(data) ? attribute_now(call, direction, attribute, type, data) \
                              : next(attribute, type, data))                          \
  GPUIO_ENTRY(H5A##name##_async,                                                      \
              (GPUIO_ORIGIN, hid_t attribute, hid_t type, void* data, hid_t events),  \
              on_device(data) ? attribute_now(call, direction, attribute, type, data) \
                              : next(source, function, line, attribute, type, data, events))

GPUIO_DATASET(write, GPUIO_WRITE)
GPUIO_DATASET(read, GPUIO_READ)
GPUIO_ATTRIBUTE(write, GPUIO_WRITE)
GPUIO_ATTRIBUTE(read, GPUIO_READ)

GPUIO_ENTRY(H5Dwrite_chunk,
            (hid_t set, hid_t list, uint32_t filters, const hsize_t* at, size_t size, void* data),
            [&] {
              const auto with = [&](void* host) {
                return next(set, list, filters, at, size, host);
              };
              return on_device(data) ? write_chunk(call, size, data, with) : with(data);
            }())

// HDF5 2 renames H5Dread_chunk, and adds a form that is told the buffer's size.
GPUIO_ENTRY(H5Dread_chunk,
            (hid_t set, hid_t list, const hsize_t* at, uint32_t* filters, void* data), [&] {
              const auto with = [&](void* host) { return next(set, list, at, filters, host); };
              return on_device(data) ? read_chunk(call, set, at, SIZE_MAX, data, with) : with(data);
            }())

GPUIO_ENTRY(H5Dread_chunk1,
            (hid_t set, hid_t list, const hsize_t* at, uint32_t* filters, void* data), [&] {
              const auto with = [&](void* host) { return next(set, list, at, filters, host); };
              return on_device(data) ? read_chunk(call, set, at, SIZE_MAX, data, with) : with(data);
            }())

GPUIO_ENTRY(H5Dread_chunk2,
            (hid_t set, hid_t list, const hsize_t* at, uint32_t* filters, void* data, size_t* room),
            [&] {
              const auto with = [&](void* host) {
                return next(set, list, at, filters, host, room);
              };
              return room && on_device(data) ? read_chunk(call, set, at, *room, data, with)
                                             : with(data);
            }())

GPUIO_ENTRY(H5Pset_all_coll_metadata_ops, (hid_t list, hbool_t collective), [&] {
  if (collective) note_collective_metadata();
  return next(list, collective);
}())

}  // namespace gpuio::hdf5
