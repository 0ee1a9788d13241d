#include "frontend/hdf5/storage.hpp"

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <string_view>

#include "support/immortal.hpp"

namespace gpuio::hdf5 {
namespace {

std::atomic<bool> collective_metadata{false};

// The lock is never held in a call of HDF5, which has its own and may call back.
struct Opened {
  using Key = std::pair<const Library*, hid_t>;
  std::mutex mutex;
  std::map<Key, Chunking> datasets;
  size_t room = 64;  // When that many are known, the closed ones are forgotten.
};

// Another connector may copy the buffer.
bool is_native(const Library& h5, hid_t dataset) {
  std::array<char, 16> name{};
  return h5.connector_name == nullptr ||
         (h5.connector_name(dataset, name.data(), name.size()) > 0 &&
          std::string_view(name.data()) == "native");
}

// HDF5 gives out a file's communicator only by duplicating it.
wrapper::LibraryFile site_of_access_list(const Library& h5, hid_t file) {
  const Id list(h5, h5.H5Fget_access_plist(file), "the file's properties");
  const auto get = h5.H5Pget_mpi_params != nullptr ? h5.H5Pget_mpi_params : h5.H5Pget_fapl_mpio;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Info info = MPI_INFO_NULL;
  if (get(list, &comm, &info) < 0 || comm == MPI_COMM_NULL) return {};
  if (info != MPI_INFO_NULL) PMPI_Info_free(&info);
  const std::unique_ptr<MPI_Comm, int (*)(MPI_Comm*)> owner(&comm, PMPI_Comm_free);
  return {comm, 0, nullptr, MPI_INFO_NULL};
}

Chunking read_chunking(const Library& h5, hid_t dataset) {
  const Id list(h5, h5.H5Dget_create_plist(dataset), "the dataset's properties");
  Chunking found;
  found.maybe_lossy = false;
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
  H5D_fill_value_t value = H5D_FILL_VALUE_UNDEFINED;
  found.read_fills_all = h5.H5Pget_fill_time(list, &time) >= 0 && time != H5D_FILL_TIME_NEVER &&
                         h5.H5Pfill_value_defined(list, &value) >= 0 &&
                         value != H5D_FILL_VALUE_UNDEFINED;
  return found;
}

Chunking chunking_of(const Library& h5, const File& file, hid_t dataset, bool all_ranks) {
  if (!file.parallel || !collective_metadata) return read_chunking(h5, dataset);
  auto& opened = immortal<Opened>();
  std::unique_lock lock(opened.mutex);
  const auto found = opened.datasets.find({&h5, dataset});
  if (found != opened.datasets.end()) return found->second;
  lock.unlock();
  return all_ranks ? read_chunking(h5, dataset) : Chunking{};
}

void remember(const Library& h5, hid_t dataset) {
  Chunking chunking = read_chunking(h5, dataset);
  auto& opened = immortal<Opened>();
  std::unique_lock lock(opened.mutex);
  opened.datasets[{&h5, dataset}] = std::move(chunking);
  if (opened.datasets.size() < opened.room) return;
  const auto known = opened.datasets;
  for (const auto& [key, unused] : known) {
    lock.unlock();
    const bool closed = key.first->H5Iis_valid(key.second) <= 0;
    lock.lock();
    if (closed) opened.datasets.erase(key);
  }
  opened.room = 2 * opened.datasets.size() + 64;
}

}  // namespace

void note_collective_metadata() { collective_metadata = true; }

hid_t note_opened(const Library& h5, hid_t object) {
  if (!collective_metadata || object < 0 || !h5.refusal().empty()) return object;
  std::optional<wrapper::Failure> ignored;  // The dataset then gets the cautious answers.
  if (h5.H5Iget_type(object) == H5I_DATASET) attempt(ignored, [&] { remember(h5, object); });
  return object;
}

File::File(const Library& h5, hid_t dataset, bool all_ranks) {
  const hid_t id = h5.H5Fget_mpi_atomicity != nullptr ? h5.H5Iget_file_id(dataset) : -1;
  if (id < 0) return;
  const Id file(h5, id, "the dataset's file");
  hbool_t atomicity = false;
  parallel = h5.H5Fget_mpi_atomicity(file, &atomicity) >= 0;
  atomic = parallel && atomicity;
  void* handle = nullptr;
  if (parallel && is_native(h5, dataset) && h5.H5Fget_vfd_handle(file, H5P_DEFAULT, &handle) >= 0 &&
      handle != nullptr) {
    site = wrapper::LibraryFile(*static_cast<MPI_File*>(handle));
  }
  if (site.valid()) {
    served = *static_cast<MPI_File*>(handle);
  } else if (all_ranks) {
    site = site_of_access_list(h5, file);
  }
}

Storage::Storage(const Library& h5, const File& file, hid_t dataset, bool all_ranks)
    : offset(h5.H5Dget_offset(dataset)) {
  // For external storage HDF5 adds the user block, a power of two, to its "undefined" of -1.
  contiguous = (offset & (offset + 1)) != 0;
  Chunking::operator=(contiguous ? Chunking{{}, false, false, true}
                                 : chunking_of(h5, file, dataset, all_ranks));
}

bool Storage::holds(const File& file, hsize_t bytes) const {
  MPI_Offset size = 0;
  return PMPI_File_get_size(file.served, &size) == MPI_SUCCESS &&
         offset + bytes <= static_cast<haddr_t>(size);
}

}  // namespace gpuio::hdf5
