#include "frontend/hdf5/compress/dataset.hpp"

#include <map>
#include <mutex>
#include <string_view>

#include "frontend/hdf5/known.hpp"
#include "frontend/hdf5/outcome.hpp"
#include "support/immortal.hpp"
#include "support/must_allocate.hpp"

namespace gpuio::hdf5 {
namespace {

using Found = std::shared_ptr<const CompressedDataset>;
using compress::Filter;

// With its bound, a chunk must fit the counts of MPI and zlib.
constexpr size_t kLargestChunk = size_t{1} << 30;

const ChunkFunctions& functions_of(const Library& h5) {
  struct Tables {
    std::mutex mutex;
    std::map<const Library*, ChunkFunctions> by_library;
  };
  auto& all = immortal<Tables>();
  const std::lock_guard lock(all.mutex);
  auto found = all.by_library.find(&h5);
  if (found == all.by_library.end()) found = all.by_library.emplace(&h5, ChunkFunctions{h5}).first;
  return found->second;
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

void read_file(CompressedDataset& dataset) {
  const Library& h5 = dataset.h5;
  dataset.parallel = !dataset.file->serial;
  if (dataset.file->site.valid()) dataset.served = dataset.file->mpi;
  std::array<char, 16> connector{};
  if (h5.connector_name != nullptr)
    h5.connector_name(dataset.id, connector.data(), connector.size());
  if (h5.connector_name != nullptr && std::string_view(connector.data()) != "native") {
    dataset.why_not = "the file is behind another VOL connector";
    return;
  }
  if (dataset.parallel && dataset.served == MPI_FILE_NULL)
    dataset.why_not = "the parallel file does not go through gpuio's MPI-IO";
  unsigned intent = 0;
  checked(
      dataset.functions.H5Fget_intent(Id(h5, h5.H5Iget_file_id(dataset.id), "the file"), &intent),
      "the file's mode");
  constexpr unsigned kWritable = 0x01;  // The headers' names for these call HDF5.
  constexpr unsigned kSingleWriter = 0x20 | 0x40;
  dataset.writable = (intent & kWritable) != 0;
  if ((intent & kSingleWriter) != 0) dataset.why_not = "the file is open for SWMR";
  if (!dataset.parallel || dataset.functions.get_info == nullptr) return;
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

// Null if this rank may not ask.
Found describe(const Library& h5, hid_t id, bool all_ranks) {
  CompressedDataset dataset{h5, functions_of(h5), id, File::of_dataset(h5, id)};
  if (!all_ranks && !may_ask_alone(*dataset.file)) return nullptr;
  if (Storage::of(h5, id, true)->filtered) {
    const Id list(h5, h5.H5Dget_create_plist(id), "the dataset's properties");
    dataset.compressed = read_filters(dataset, list);
    if (dataset.compressed) read_file(dataset);
    if (dataset.compressed) read_chunks(dataset, list);
  }
  return Known::of(h5).compressed.keep(h5, id, std::make_shared<CompressedDataset>(dataset));
}

Found remembered(const Library& h5, hid_t id) {
  Known* known = h5.known;
  return known != nullptr ? known->compressed.find(id) : nullptr;
}

Found if_compressed(const Found& dataset) {
  return dataset && dataset->compressed ? dataset : nullptr;
}

}  // namespace

size_t CompressedDataset::chunk_elements() const {
  size_t count = 1;
  for (size_t d = 0; d < rank; ++d) count *= chunk[d];
  return count;
}

Found known_compressed(const Library& h5, hid_t dataset) {
  return if_compressed(remembered(h5, dataset));
}

// A rank that gave up for lack of a few bytes would take another way than its peers. Any other
// failure is one that HDF5's own call will meet too.
Found find_compressed(const Library& h5, hid_t dataset, bool all_ranks) {
  Found found = remembered(h5, dataset);
  if (!found && h5.refusal().empty() && h5.H5Iget_type(dataset) == H5I_DATASET)
    quietly(h5, [&] { found = must_allocate([&] { return describe(h5, dataset, all_ranks); }); });
  return if_compressed(found);
}

// note_opened has then just asked how it is stored.
hid_t note_compressed(const Library& h5, hid_t object) {
  if (object >= 0 && h5.known != nullptr && Known::of(h5).storage.find(object))
    find_compressed(h5, object, true);
  return object;
}

}  // namespace gpuio::hdf5
