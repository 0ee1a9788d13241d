// The HDF5 functions that need all of a buffer at once. They get a host copy of it.
#include <algorithm>
#include <list>

#include "frontend/common/host_copy.hpp"
#include "frontend/hdf5/entry.hpp"
#include "frontend/hdf5/pointers.hpp"
#include "frontend/hdf5/selection.hpp"
#include "frontend/hdf5/types.hpp"

namespace gpuio::hdf5 {
namespace {

using wrapper::on_device;

// Gives the buffers of one call their stand-ins.
class Copies {
 public:
  using Size = FunctionRef<size_t()>;

  explicit Copies(const Library& library) : h5(library) {}

  // For a buffer that HDF5 reads, and for one that it may write. Only device memory is measured.
  void* in(const void* buffer, Size size) {
    if (!on_device(buffer)) return const_cast<void*>(buffer);
    return all_.emplace_back(buffer, size(), wrapper::kInvalid).data();
  }
  void* out(void* buffer, Size size) {
    void* host = in(buffer, size);
    if (host != buffer) written_.push_back(&all_.back());
    return host;
  }

  void copy_back() {
    for (wrapper::HostCopy* copy : written_) copy->copy_back();
  }

  // Sizes.
  static auto bytes(size_t size) {
    return [size] { return size; };
  }
  auto elements(hid_t type, size_t count = 1) const {
    return [=] { return wrapper::product({count, element_size(h5, type)}); };
  }
  auto up_to_last(hid_t space, hid_t type) const {
    return [=] { return wrapper::product({Selection(h5, space).reach(), element_size(h5, type)}); };
  }

  const Library& h5;

 private:
  std::list<wrapper::HostCopy> all_;
  std::vector<wrapper::HostCopy*> written_;
};

template <class Body>
auto with_copies(Call call, bool device, Body body) {
  Copies copies(call.h5);
  if (!device) return body(copies);
  decltype(body(copies)) result = 0;
  const herr_t ended = guarded(call, [&](Outcome& outcome) {
    result = body(copies);
    if (!outcome.record(result < 0 ? -1 : 0)) copies.copy_back();
  });
  return ended < 0 ? ended : result;
}

// An _async call on device memory is complete when it returns.
herr_t access_attribute(Call call, gpuio_direction direction, hid_t attribute, hid_t type,
                        void* buffer, FunctionRef<herr_t()> as_given) {
  const Library& h5 = call.h5;
  const auto space = [&] {
    return Id(h5, h5.H5Aget_space(attribute), "the attribute's dataspace");
  };
  if (!on_device(buffer)) {
    const bool refused =
        direction == GPUIO_WRITE && may_hold_pointers(h5, type) &&
        guarded(call, [&](Outcome&) { check_pointers(h5, type, space(), buffer); }) < 0;
    return refused ? -1 : as_given();
  }
  const auto real = reinterpret_cast<herr_t (*)(hid_t, hid_t, void*)>(
      h5.find(direction == GPUIO_WRITE ? "H5Awrite" : "H5Aread"));
  return with_copies(call, true, [&](Copies& copies) {
    const auto size =
        copies.elements(type, checked(h5.H5Sget_simple_extent_npoints(space()), "an extent"));
    return real(attribute, type,
                direction == GPUIO_WRITE ? copies.in(buffer, size) : copies.out(buffer, size));
  });
}

// HDF5 reads nothing if the chunk is larger than `room`.
auto stored_chunk(const Library& h5, hid_t dataset, const hsize_t* at, size_t room = SIZE_MAX) {
  return [=, &h5]() -> size_t {
    hsize_t size = 0;
    if (h5.H5Dget_chunk_storage_size(dataset, at, &size) < 0 || size == 0)
      throw std::runtime_error("the dataset has no such chunk, or it has never been written");
    return size <= room ? size : 0;
  };
}

// H5Dscatter's callback may give device memory too, whatever the target is in.
struct Scattered {
  static herr_t next(const void** data, size_t* size, void* state) {
    auto& self = *static_cast<Scattered*>(state);
    const herr_t result = self.given(data, size, self.given_state);
    if (result < 0) return result;
    attempt(self.failure,
            [&] { *data = self.copy.emplace(*data, *size, wrapper::kInvalid).data(); });
    return self.failure ? refuse("H5Dscatter", self.failure->what()) : result;
  }

  H5D_scatter_func_t given;
  void* given_state;
  std::optional<wrapper::HostCopy> copy = {};
  std::optional<wrapper::Failure> failure = {};
};

// Fails a call whose coordinates the CPU cannot read.
herr_t check_indices(Call call, std::initializer_list<const hsize_t*> arrays) {
  std::optional<wrapper::Failure> failure;
  wrapper::Indices indices;
  attempt(failure, [&] {
    for (const hsize_t* array : arrays) indices.check(array);
  });
  return failure ? guarded(call, [&](Outcome&) { throw wrapper::Failure(*failure); }) : 0;
}

}  // namespace

// The last argument calls `next`, with buffers from `copies`.
#define GPUIO_WHOLE_OF(Result, name, parameters, device, ...) \
  GPUIO_ENTRY_OF(Result, name, parameters,                    \
                 with_copies(call, device, [&](Copies& copies) { return __VA_ARGS__; }))
#define GPUIO_WHOLE(...) GPUIO_WHOLE_OF(herr_t, __VA_ARGS__)

#define GPUIO_ATTRIBUTE(name, direction)                                             \
  GPUIO_ENTRY(H5A##name, (hid_t attribute, hid_t type, void* data),                  \
              access_attribute(call, direction, attribute, type, data,               \
                               [&] { return next(attribute, type, data); }))         \
  GPUIO_ENTRY(H5A##name##_async,                                                     \
              (GPUIO_ORIGIN, hid_t attribute, hid_t type, void* data, hid_t events), \
              access_attribute(call, direction, attribute, type, data, [&] {         \
                return next(source, function, line, attribute, type, data, events);  \
              }))

GPUIO_ATTRIBUTE(write, GPUIO_WRITE)
GPUIO_ATTRIBUTE(read, GPUIO_READ)

GPUIO_WHOLE(H5Dwrite_chunk,
            (hid_t set, hid_t list, uint32_t filters, const hsize_t* at, size_t size, void* data),
            on_device(data),
            next(set, list, filters, at, size, copies.in(data, Copies::bytes(size))))

// HDF5 2 renames H5Dread_chunk, and adds a form that is told the buffer's size.
#undef H5Dread_chunk
#define GPUIO_READ_CHUNK(name)                                                                 \
  GPUIO_WHOLE(name, (hid_t set, hid_t list, const hsize_t* at, uint32_t* filters, void* data), \
              on_device(data),                                                                 \
              next(set, list, at, filters, copies.out(data, stored_chunk(call.h5, set, at))))
GPUIO_READ_CHUNK(H5Dread_chunk)
GPUIO_READ_CHUNK(H5Dread_chunk1)
GPUIO_WHOLE(H5Dread_chunk2,
            (hid_t set, hid_t list, const hsize_t* at, uint32_t* filters, void* data, size_t* room),
            room != nullptr && on_device(data),
            next(set, list, at, filters,
                 room == nullptr ? data : copies.out(data, stored_chunk(call.h5, set, at, *room)),
                 room))

GPUIO_WHOLE(H5Dfill, (const void* fill, hid_t fill_type, void* data, hid_t type, hid_t space),
            on_device(fill) || on_device(data),
            next(copies.in(fill, copies.elements(fill_type)), fill_type,
                 copies.out(data, copies.up_to_last(space, type)), type, space))

GPUIO_WHOLE(H5Diterate, (void* data, hid_t type, hid_t space, H5D_operator_t visit, void* state),
            on_device(data),
            next(copies.out(data, copies.up_to_last(space, type)), type, space, visit, state))

GPUIO_WHOLE(H5Dgather,
            (hid_t space, const void* from, hid_t type, size_t room, void* to,
             H5D_gather_func_t take, void* state),
            on_device(from) || on_device(to),
            next(space, copies.in(from, copies.up_to_last(space, type)), type, room,
                 copies.out(to, Copies::bytes(room)), take, state))

GPUIO_WHOLE(H5Dscatter, (H5D_scatter_func_t give, void* state, hid_t type, hid_t space, void* to),
            on_device(to), [&] {
              Scattered scattered{give, state};
              return next(give != nullptr ? Scattered::next : nullptr, &scattered, type, space,
                          copies.out(to, copies.up_to_last(space, type)));
            }())

GPUIO_WHOLE(H5Tconvert, (hid_t from, hid_t to, size_t count, void* data, void* behind, hid_t list),
            on_device(data) || on_device(behind), [&] {
              const auto before = copies.elements(from, count);
              const auto after = copies.elements(to, count);
              return next(from, to, count,
                          copies.out(data, [&] { return std::max(before(), after()); }),
                          copies.out(behind, after), list);
            }())

GPUIO_WHOLE(H5Pset_fill_value, (hid_t list, hid_t type, const void* value), on_device(value),
            next(list, type, copies.in(value, copies.elements(type))))
GPUIO_WHOLE(H5Pget_fill_value, (hid_t list, hid_t type, void* value), on_device(value),
            next(list, type, copies.out(value, copies.elements(type))))

// These two exist for variable-length data, which they refuse.
#define GPUIO_RECLAIM(name)                                                             \
  GPUIO_WHOLE(name, (hid_t type, hid_t space, hid_t list, void* data), on_device(data), \
              next(type, space, list, copies.out(data, copies.up_to_last(space, type))))
GPUIO_RECLAIM(H5Dvlen_reclaim)
GPUIO_RECLAIM(H5Treclaim)

GPUIO_WHOLE_OF(ssize_t, H5Fget_file_image, (hid_t file, void* image, size_t size), on_device(image),
               next(file, copies.out(image, Copies::bytes(size)), size))
GPUIO_ENTRY(H5Pset_file_image, (hid_t list, void* image, size_t size),
            on_device(image) ? refuse(call.name, "a file's image cannot be in device memory")
                             : next(list, image, size))

GPUIO_ENTRY(H5Sselect_hyperslab,
            (hid_t space, H5S_seloper_t how, const hsize_t* start, const hsize_t* stride,
             const hsize_t* count, const hsize_t* block),
            check_indices(call, {start, stride, count, block}) < 0
                ? -1
                : next(space, how, start, stride, count, block))
GPUIO_ENTRY(H5Sselect_elements,
            (hid_t space, H5S_seloper_t how, size_t count, const hsize_t* points),
            check_indices(call, {points}) < 0 ? -1 : next(space, how, count, points))

}  // namespace gpuio::hdf5
