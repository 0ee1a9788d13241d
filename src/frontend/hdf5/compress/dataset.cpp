#include "frontend/hdf5/compress/dataset.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <string_view>

#include "frontend/hdf5/outcome.hpp"
#include "frontend/hdf5/storage.hpp"
#include "support/immortal.hpp"
#include "support/must_allocate.hpp"

namespace gpuio::hdf5 {
namespace {

using Found = std::shared_ptr<const CompressedDataset>;
using compress::Filter;

// With its bound, a chunk must fit the counts of MPI and zlib.
constexpr size_t kLargestChunk = size_t{1} << 30;

std::atomic<bool> only_when_opened{false};

// The lock is never held in a call of HDF5, which has its own and may call back.
struct Described {
  std::mutex mutex;
  std::map<std::pair<const Library*, hid_t>, Found> datasets;
  size_t sweep_at = 256;
  std::map<const Library*, ChunkFunctions> functions;
};

const ChunkFunctions& functions_of(const Library& h5) {
  auto& all = immortal<Described>();
  const std::lock_guard lock(all.mutex);
  const auto found = all.functions.find(&h5);
  return (found != all.functions.end() ? found
                                       : all.functions.emplace(&h5, ChunkFunctions{h5}).first)
      ->second;
}

// Returns whether any filter may compress.
bool read_filters(CompressedDataset& dataset, hid_t list) {
  const Library& h5 = dataset.h5;
  bool compresses = false;
  for (int i = 0, filters = h5.H5Pget_nfilters(list); i < filters; ++i) {
    std::array<unsigned, 4> values{};
    size_t count = values.size();
    const H5Z_filter_t kind =
        h5.H5Pget_filter2(list, i, nullptr, &count, values.data(), 0, nullptr, nullptr);
    if (kind != Filter::shuffle && kind != Filter::fletcher32) compresses = true;
    if (!dataset.pipeline.add(kind, values.data(), count)) {
      dataset.why_not = "the dataset has another filter, or another order of them";
    } else if (dataset.functions.H5Zfilter_avail(kind) <= 0) {
      dataset.why_not = "HDF5 itself lacks one of the filters";
    }
  }
  return compresses;
}

void read_file(CompressedDataset& dataset, const File& file) {
  const Library& h5 = dataset.h5;
  dataset.parallel = file.parallel;
  dataset.served = file.served;
  std::array<char, 16> connector{};
  if (h5.connector_name != nullptr)
    h5.connector_name(dataset.id, connector.data(), connector.size());
  if (h5.connector_name != nullptr && std::string_view(connector.data()) != "native") {
    dataset.why_not = "the file is behind another VOL connector";
    return;
  }
  if (file.parallel && file.served == MPI_FILE_NULL)
    dataset.why_not = "the parallel file does not go through gpuio's MPI-IO";
  unsigned intent = 0;
  checked(
      dataset.functions.H5Fget_intent(Id(h5, h5.H5Iget_file_id(dataset.id), "the file"), &intent),
      "the file's mode");
  constexpr unsigned kWritable = 0x01;  // The headers' names for these call HDF5.
  constexpr unsigned kSingleWriter = 0x20 | 0x40;
  dataset.writable = (intent & kWritable) != 0;
  if ((intent & kSingleWriter) != 0) dataset.why_not = "the file is open for SWMR";
  if (!file.parallel || dataset.functions.get_info == nullptr) return;
  std::array<uint64_t, 64> info{};
  checked(dataset.functions.get_info(dataset.id, info.data(), H5O_INFO_BASIC), "an address");
  dataset.file_number = info[0];
  dataset.address = info[1];
}

void read_chunks(CompressedDataset& dataset, hid_t list) {
  const Library& h5 = dataset.h5;
  const ChunkFunctions& functions = dataset.functions;
  const Id type(h5, h5.H5Dget_type(dataset.id), "the dataset's type");
  dataset.width = h5.H5Tget_size(type);
  std::array<hsize_t, compress::kMostDimensions> chunk{};
  dataset.rank = checked(h5.H5Pget_chunk(list, chunk.size(), chunk.data()), "the chunk's shape");
  std::copy(chunk.begin(), chunk.end(), dataset.chunk.begin());
  unsigned options = 0;
  checked(functions.H5Pget_chunk_opts(list, &options), "the chunks' options");
  if (options != 0) dataset.why_not = "the chunks at the edges are not filtered";
  if (dataset.chunk_elements() > kLargestChunk / dataset.width)
    dataset.why_not = "a chunk is larger than 1 GiB";
  if (functions.H5Dwrite_chunk == nullptr) dataset.why_not = "this HDF5 is older than 1.10.3";
  for (const H5T_class_t kind : {H5T_VLEN, H5T_STRING, H5T_REFERENCE}) {
    if (h5.H5Tdetect_class(type, kind) != 0)
      dataset.why_not = "the type has strings, references or variable lengths";
  }
  if (dataset.why_not != nullptr) return;

  const Id access(h5, functions.H5Dget_access_plist(dataset.id), "the chunk cache");
  checked(functions.H5Pget_chunk_cache(access, nullptr, &dataset.cache_bytes, nullptr), "its size");
  H5D_fill_time_t time{};
  H5D_fill_value_t value{};
  checked(h5.H5Pget_fill_time(list, &time), "the time to fill");
  checked(h5.H5Pfill_value_defined(list, &value), "the fill value");
  dataset.fill.resize(dataset.width);
  if (time != H5D_FILL_TIME_NEVER && value == H5D_FILL_VALUE_USER_DEFINED)
    checked(functions.H5Pget_fill_value(list, type, dataset.fill.data()), "the fill value");
}

// Empty if this rank may not ask.
std::optional<Found> describe(const Library& h5, hid_t id, bool all_ranks) {
  if (only_when_opened && !all_ranks && File(h5, id, false).parallel) return std::nullopt;
  const Id list(h5, h5.H5Dget_create_plist(id), "the dataset's properties");
  if (h5.H5Pget_nfilters(list) <= 0 || h5.H5Pget_layout(list) != H5D_CHUNKED) return nullptr;
  CompressedDataset dataset{h5, functions_of(h5), id};
  if (!read_filters(dataset, list)) return nullptr;
  read_file(dataset, File(h5, id, false));
  read_chunks(dataset, list);
  return std::make_shared<CompressedDataset>(std::move(dataset));
}

void forget_closed(std::unique_lock<std::mutex>& lock) {
  auto& all = immortal<Described>();
  for (const auto& [key, unused] : decltype(all.datasets)(all.datasets)) {
    lock.unlock();
    const bool open = key.first->H5Iis_valid(key.second) > 0;
    lock.lock();
    if (!open) all.datasets.erase(key);
  }
  all.sweep_at = 2 * all.datasets.size() + 256;
}

// A rank that gave up for lack of a few bytes would take another way than its peers.
Found learn(const Library& h5, hid_t id, bool all_ranks) {
  if (!h5.refusal().empty() || h5.H5Iget_type(id) != H5I_DATASET) return nullptr;
  Outcome quiet(h5);
  std::optional<Found> found;
  std::optional<wrapper::Failure> ignored;  // HDF5's own call will meet it too.
  attempt(ignored, [&] {
    must_allocate([&] {
      found = describe(h5, id, all_ranks);
      if (!found) return;
      auto& all = immortal<Described>();
      std::unique_lock lock(all.mutex);
      all.datasets[{&h5, id}] = *found;
      if (all.datasets.size() >= all.sweep_at) forget_closed(lock);
    });
  });
  quiet.conclude("");
  return found.value_or(nullptr);
}

}  // namespace

size_t CompressedDataset::chunk_elements() const {
  size_t count = 1;
  for (size_t d = 0; d < rank; ++d) count *= chunk[d];
  return count;
}

std::optional<Found> known_compressed(const Library& h5, hid_t dataset) {
  auto& all = immortal<Described>();
  const std::lock_guard lock(all.mutex);
  const auto found = all.datasets.find({&h5, dataset});
  return found != all.datasets.end() ? std::optional(found->second) : std::nullopt;
}

Found find_compressed(const Library& h5, hid_t dataset, bool all_ranks) {
  const auto known = known_compressed(h5, dataset);
  return known ? *known : learn(h5, dataset, all_ranks);
}

void describe_datasets_when_opened() { only_when_opened = true; }

hid_t note_compressed(const Library& h5, hid_t object) {
  if (only_when_opened && object >= 0) learn(h5, object, true);
  return object;
}

void forget_datasets() {
  auto& all = immortal<Described>();
  const std::lock_guard lock(all.mutex);
  all.datasets.clear();
}

}  // namespace gpuio::hdf5
