// The HDF5 functions that open a file, and those that free, move or copy space in it.
#include <algorithm>

#include "frontend/hdf5/entry.hpp"
#include "frontend/hdf5/known.hpp"

namespace gpuio::hdf5 {
namespace {

// Later on, HDF5 names a file's driver only in a collective call.
hid_t note_driver(const Library& h5, hid_t file, hid_t list) {
  constexpr unsigned long kHasMpi = 0x100;  // H5FD_FEAT_HAS_MPI
  if (file < 0 || h5.H5Pget_fapl_mpio == nullptr) return file;
  quietly(h5, [&] {
    unsigned long features = 0;
    unsigned long number = 0;
    if (h5.H5Fget_fileno != nullptr &&
        h5.H5FDdriver_query(h5.H5Pget_driver(list), &features) >= 0 && (features & kHasMpi) != 0 &&
        h5.H5Pget_fapl_mpio(list, nullptr, nullptr) < 0 && h5.H5Fget_fileno(file, &number) >= 0) {
      Known::of(h5).on_other_drivers.set(number, true);
    }
    // An earlier file may have had the same handle.
    if (gpuio_core_defers(nullptr) != 0 && h5.H5Fget_obj_count(file, H5F_OBJ_ALL) == 1)
      Known::of(h5).with_nameless_objects.set(File(h5, file).mpi, false);
  });
  return file;
}

// HDF5 orders its ranks with barriers, and reuses space with no sync. So what any rank has written
// behind must be in the file before a call that `matters`. All ranks make these calls.
herr_t drain(Call call, hid_t object, FunctionRef<bool(const File&)> matters) {
  if (call.h5.H5Pget_fapl_mpio == nullptr || !call.h5.refusal().empty()) return 0;
  return guarded(call, [&](Outcome&) {
    const File file(call.h5, object);
    if (file.site.defers() && matters(file)) file.site.drain(wrapper::kInvalid);
  });
}

// Before a call that may leave an open object without a link.
herr_t stop_deferring(Call call, hid_t object) {
  return drain(call, object, [&](const File& file) {
    Known::of(call.h5).with_nameless_objects.set(file.mpi, true);
    return true;
  });
}

bool has_nameless_objects(const Library& h5, hid_t object) {
  constexpr unsigned kKinds = H5F_OBJ_DATASET | H5F_OBJ_GROUP;
  const Id file(h5, h5.H5Iget_file_id(object), "the file");
  std::vector<hid_t> open(checked(h5.H5Fget_obj_count(file, kKinds), "the open objects"));
  if (!open.empty()) checked(h5.H5Fget_obj_ids(file, kKinds, open.size(), open.data()), "them");
  return std::any_of(open.begin(), open.end(),
                     [&](hid_t id) { return h5.H5Iget_name(id, nullptr, 0) <= 0; });
}

herr_t unlink(Call call, hid_t location, FunctionRef<herr_t()> as_given) {
  const Library& h5 = call.h5;
  MPI_File drained = MPI_FILE_NULL;
  if (drain(call, location, [&](const File& file) { return drained = file.mpi, true; }) < 0)
    return -1;
  const herr_t result = as_given();
  if (result < 0 || drained == MPI_FILE_NULL) return result;
  return guarded(call, [&](Outcome&) {
    if (has_nameless_objects(h5, location)) Known::of(h5).with_nameless_objects.set(drained, true);
  });
}

// Growing a dataset, as for each record of a time series, touches none of its data.
herr_t drain_to_resize(Call call, hid_t dataset, const hsize_t* sizes) {
  return drain(call, dataset, [&](const File&) {
    if (sizes == nullptr || call.h5.H5Iget_type(dataset) != H5I_DATASET) return false;
    const Id space(call.h5, call.h5.H5Dget_space(dataset), "the dataset's dataspace");
    const Coordinates old = Selection(call.h5, space).extent;
    return !std::equal(old.begin(), old.end(), sizes, std::less_equal<>());
  });
}

// One rank may copy from a shared file to one of its own. It then needs only its own writes, which
// its reads wait for.
herr_t drain_to_copy(Call call, hid_t source, hid_t target) {
  return drain(call, source, [&](const File& from) {
    const File to(call.h5, target);
    if (to.mpi == MPI_FILE_NULL) return false;
    MPI_Group readers = MPI_GROUP_NULL;
    MPI_Group writers = MPI_GROUP_NULL;
    int relation = MPI_UNEQUAL;
    PMPI_File_get_group(from.mpi, &readers);
    PMPI_File_get_group(to.mpi, &writers);
    PMPI_Group_compare(readers, writers, &relation);
    PMPI_Group_free(&readers);
    PMPI_Group_free(&writers);
    return relation != MPI_UNEQUAL;
  });
}

}  // namespace

#define GPUIO_LIST(...) __VA_ARGS__

// A function and its _async form. In the body, `as_given` makes the application's call.
#define GPUIO_BOTH_FORMS(Result, name, parameters, arguments, ...)                          \
  GPUIO_ONE_FORM(Result, name, parameters, arguments, __VA_ARGS__)                          \
  GPUIO_ONE_FORM(Result, name##_async, (GPUIO_ORIGIN, GPUIO_LIST parameters, hid_t events), \
                 (source, function, line, GPUIO_LIST arguments, events), __VA_ARGS__)
#define GPUIO_ONE_FORM(Result, name, parameters, arguments, ...) \
  GPUIO_ENTRY_OF(Result, name, parameters, [&]() -> Result {     \
    const auto as_given = [&] { return next arguments; };        \
    return __VA_ARGS__;                                          \
  }())

GPUIO_BOTH_FORMS(hid_t, H5Fcreate, (const char* path, unsigned flags, hid_t creation, hid_t access),
                 (path, flags, creation, access), note_driver(call.h5, as_given(), access))
GPUIO_BOTH_FORMS(hid_t, H5Fopen, (const char* path, unsigned flags, hid_t access),
                 (path, flags, access), note_driver(call.h5, as_given(), access))

GPUIO_BOTH_FORMS(herr_t, H5Ldelete, (hid_t in, const char* name, hid_t access), (in, name, access),
                 unlink(call, in, as_given))
GPUIO_BOTH_FORMS(herr_t, H5Ldelete_by_idx,
                 (hid_t in, const char* group, H5_index_t index, H5_iter_order_t order, hsize_t n,
                  hid_t access),
                 (in, group, index, order, n, access), unlink(call, in, as_given))
GPUIO_ONE_FORM(herr_t, H5Gunlink, (hid_t in, const char* name), (in, name),
               unlink(call, in, as_given))
GPUIO_ONE_FORM(herr_t, H5Odecr_refcount, (hid_t object), (object),
               stop_deferring(call, object) < 0 ? -1 : as_given())
GPUIO_ONE_FORM(hid_t, H5Gcreate_anon, (hid_t in, hid_t creation, hid_t access),
               (in, creation, access), stop_deferring(call, in) < 0 ? -1 : as_given())

GPUIO_BOTH_FORMS(herr_t, H5Dset_extent, (hid_t set, const hsize_t* sizes), (set, sizes),
                 drain_to_resize(call, set, sizes) < 0 ? -1 : as_given())
GPUIO_BOTH_FORMS(herr_t, H5Ocopy,
                 (hid_t from, const char* name, hid_t to, const char* new_name, hid_t options,
                  hid_t link),
                 (from, name, to, new_name, options, link),
                 drain_to_copy(call, from, to) < 0 ? -1 : as_given())

}  // namespace gpuio::hdf5
