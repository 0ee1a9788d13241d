#include "frontend/hdf5/storage.hpp"

#include <array>
#include <atomic>
#include <string_view>

#include "frontend/hdf5/known.hpp"
#include "frontend/hdf5/outcome.hpp"
#include "support/must_allocate.hpp"

namespace gpuio::hdf5 {
namespace {

std::atomic<bool> collective_metadata{false};

// Another connector may copy the buffer.
bool is_native(const Library& h5, hid_t dataset) {
  std::array<char, 16> name{};
  return h5.connector_name == nullptr ||
         (h5.connector_name(dataset, name.data(), name.size()) > 0 &&
          std::string_view(name.data()) == "native");
}

Chunking read_chunking(const Library& h5, hid_t dataset) {
  const Id list(h5, h5.H5Dget_create_plist(dataset), "the dataset's properties");
  Chunking found;
  found.asked = true;
  found.maybe_lossy = false;
  H5D_alloc_time_t allocation = H5D_ALLOC_TIME_EARLY;
  H5D_fill_value_t value = H5D_FILL_VALUE_UNDEFINED;
  h5.H5Pget_alloc_time(list, &allocation);
  h5.H5Pfill_value_defined(list, &value);
  found.fills_late = allocation == H5D_ALLOC_TIME_LATE && value == H5D_FILL_VALUE_USER_DEFINED;
  if (h5.H5Pget_layout(list) != H5D_CHUNKED) return found;
  std::array<hsize_t, H5S_MAX_RANK> chunk{};
  const int rank = checked(h5.H5Pget_chunk(list, chunk.size(), chunk.data()), "the chunk's shape");
  found.chunk.assign(chunk.begin(), chunk.begin() + rank);
  const int filters = checked(h5.H5Pget_nfilters(list), "the filters");
  found.filtered = filters > 0;
  for (int i = 0; i < filters; ++i) {
    const H5Z_filter_t id =
        h5.H5Pget_filter2(list, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
    if (!wrapper::is_lossless(id)) found.maybe_lossy = true;
  }
  H5D_fill_time_t time = H5D_FILL_TIME_NEVER;
  found.read_fills_all = h5.H5Pget_fill_time(list, &time) >= 0 && time != H5D_FILL_TIME_NEVER &&
                         value != H5D_FILL_VALUE_UNDEFINED;
  return found;
}

}  // namespace

void note_read(const Library& h5, hid_t dataset) {
  if (h5.H5Pget_dxpl_mpio == nullptr || !h5.refusal().empty()) return;
  must_allocate([&] {
    ByDataset<bool>& read = Known::of(h5).read;
    if (!read.find(dataset)) read.keep(h5, dataset, std::make_shared<bool>());
  });
}

bool may_have_cached_chunks(const Library& h5, hid_t dataset) {
  return Known::of(h5).read.find(dataset) != nullptr;
}

void note_collective_metadata() { collective_metadata = true; }

bool may_ask_alone(const File& file) { return file.serial || !collective_metadata; }

hid_t note_opened(const Library& h5, hid_t object) {
  const bool defers = gpuio_core_defers(nullptr) != 0;
  if (object < 0 || (!collective_metadata && !defers)) return object;
  quietly(h5, [&] {
    if (h5.H5Iget_type(object) != H5I_DATASET) return;
    if (defers && h5.H5Iget_name(object, nullptr, 0) <= 0)
      Known::of(h5).with_nameless_objects.set(File(h5, object).mpi, true);
    // After a failure the dataset gets the cautious answers.
    if (collective_metadata) Storage::of(h5, object, true);
  });
  return object;
}

// H5Fget_mpi_atomicity takes any parallel driver's file for MPI-IO's, and crashes on it. So that is
// asked last. Subfiling has no handle, and the other drivers are noted as their files are opened.
File::File(const Library& h5, hid_t object) {
  const hid_t id = h5.H5Fget_mpi_atomicity != nullptr ? h5.H5Iget_file_id(object) : -1;
  if (id < 0) return;
  const Id file(h5, id, "the dataset's file");
  unsigned long number = 0;
  void* handle = nullptr;
  hbool_t atomicity = false;
  const bool other_driver = h5.H5Fget_fileno != nullptr && h5.H5Fget_fileno(file, &number) >= 0 &&
                            Known::of(h5).on_other_drivers.has(number);
  if (other_driver || h5.H5Fget_vfd_handle(file, H5P_DEFAULT, &handle) < 0 || handle == nullptr) {
    serial = false;
  } else if (h5.H5Fget_mpi_atomicity(file, &atomicity) >= 0) {
    serial = false;
    mpi = *static_cast<MPI_File*>(handle);
    if (is_native(h5, object)) site = wrapper::LibraryFile(mpi);
  }
}

std::shared_ptr<const File> File::of_dataset(const Library& h5, hid_t dataset) {
  ByDataset<File>& files = Known::of(h5).files;
  if (auto known = files.find(dataset)) return known;
  auto file = std::make_shared<const File>(h5, dataset);
  return h5.H5Iget_type(dataset) == H5I_DATASET ? files.keep(h5, dataset, file) : file;
}

bool File::atomic() const {
  int flag = 0;
  return mpi != MPI_FILE_NULL && PMPI_File_get_atomicity(mpi, &flag) == MPI_SUCCESS && flag != 0;
}

// HDF5 gives out a file's communicator only by duplicating it.
wrapper::LibraryFile site_of_ranks(const Library& h5, hid_t dataset) {
  const Id file(h5, h5.H5Iget_file_id(dataset), "the dataset's file");
  const Id list(h5, h5.H5Fget_access_plist(file), "the file's properties");
  const auto get = h5.H5Pget_mpi_params != nullptr ? h5.H5Pget_mpi_params : h5.H5Pget_fapl_mpio;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Info info = MPI_INFO_NULL;
  if (get(list, &comm, &info) < 0 || comm == MPI_COMM_NULL) return {};
  if (info != MPI_INFO_NULL) PMPI_Info_free(&info);
  const std::unique_ptr<MPI_Comm, int (*)(MPI_Comm*)> owner(&comm, PMPI_Comm_free);
  return {comm, 0, nullptr, MPI_INFO_NULL};
}

std::shared_ptr<const Storage> Storage::of(const Library& h5, hid_t dataset, bool may_ask) {
  ByDataset<Storage>& all = Known::of(h5).storage;
  auto known = all.find(dataset);
  if (known && (known->contiguous || !known->chunk.empty())) return known;
  const haddr_t offset = h5.H5Dget_offset(dataset);
  // For external storage HDF5 adds the user block, a power of two, to its "undefined" of -1.
  const bool contiguous = (offset & (offset + 1)) != 0;
  if (known && !contiguous && (known->asked || !may_ask)) return known;

  const Chunking chunking = contiguous ? Chunking{true, {}, false, false, false, true}
                            : may_ask  ? read_chunking(h5, dataset)
                                       : Chunking{};
  const Id type(h5, h5.H5Dget_type(dataset), "the dataset's type");
  const auto storage = std::make_shared<Storage>();
  static_cast<Chunking&>(*storage) = chunking;
  storage->offset = offset;
  storage->size = contiguous ? h5.H5Dget_storage_size(dataset) : 0;
  storage->contiguous = contiguous;
  storage->width = h5.H5Tget_size(type);
  storage->number = Number::of(h5, type);
  return all.keep(h5, dataset, storage);
}

// HDF5 extends the file only when it flushes.
bool Storage::within(const Library& h5, const File& file, hid_t space) const {
  if (!contiguous || file.mpi == MPI_FILE_NULL || all_within) return true;
  MPI_Offset length = 0;
  if (PMPI_File_get_size(file.mpi, &length) != MPI_SUCCESS) return false;
  const auto end = static_cast<haddr_t>(length);
  all_within = offset + size <= end;
  const hsize_t reach = all_within ? 0 : Selection(h5, space).reach();
  return reach == 0 || offset + reach * width <= end;
}

}  // namespace gpuio::hdf5
