#include "frontend/hdf5/compress/last_lookup.hpp"

#include <map>
#include <mutex>

#include "frontend/hdf5/compress/chunks.hpp"
#include "frontend/hdf5/id.hpp"
#include "support/immortal.hpp"
#include "support/must_allocate.hpp"

namespace gpuio::hdf5 {
namespace {

struct Histories {
  struct OfFile {
    uint64_t number = 0;  // The MPI gives a closed file's handle to another.
    std::map<uint64_t, History> datasets;
  };
  std::mutex mutex;
  std::map<MPI_File, OfFile> files;
};

template <class Change>
History update(const CompressedDataset& dataset, Change change) {
  auto& all = immortal<Histories>();
  const std::lock_guard lock(all.mutex);
  for (auto file = all.files.begin(); file != all.files.end();)
    file = gpuio_core_serves(file->first) != 0 ? std::next(file) : all.files.erase(file);
  History& history = *must_allocate([&] {
    Histories::OfFile& file = all.files[dataset.served];
    if (file.number != dataset.file_number) file = {dataset.file_number, {}};
    return &file.datasets[dataset.address];
  });
  change(history);
  return history;
}

// If the dataset has shrunk since, HDF5 has cleared its memory itself.
bool still_stored(const CompressedDataset& dataset, const compress::Indices& origin) {
  const Library& h5 = dataset.h5;
  std::array<hsize_t, compress::kMostDimensions> extent{};
  const Id space(h5, h5.H5Dget_space(dataset.id), "the dataset's dataspace");
  checked(h5.H5Sget_simple_extent_dims(space, extent.data(), nullptr), "an extent");
  for (size_t d = 0; d < dataset.rank; ++d) {
    if (origin[d] >= extent[d] || origin[d] % dataset.chunk[d] != 0) return false;
  }
  return stored_size(dataset, origin) != 0;
}

// The first pass may only take the two out of the chunk cache, which answers before the index.
bool correct(const CompressedDataset& dataset, const ChunkPair& pair) {
  if (pair[0] == pair[1] || !still_stored(dataset, pair[0]) || !still_stored(dataset, pair[1]))
    return false;
  for (size_t i = 0; i < 2 * pair.size(); ++i) {
    const size_t size = stored_size(dataset, pair[i % 2]);
    Placeholder nothing(size);
    nothing.catch_in([&] { write_chunk(dataset, pair[i % 2], nothing.data(), size); });
  }
  return true;
}

}  // namespace

History history_of(const CompressedDataset& dataset) {
  return update(dataset, [](History&) {});
}

void note_direct_write(const CompressedDataset& dataset, const ChunkPair& pair) {
  // H5Dwrite_chunk leaves the last chunk's old filter mask in that memory too.
  if (must_allocate([&] { return correct(dataset, pair); }))
    update(dataset, [&](History& history) { history.pair = pair; });
}

void note_library_call(const Library& h5, hid_t id, gpuio_direction direction) {
  const auto dataset = known_compressed(h5, id);
  if (!dataset || dataset->why_not != nullptr || !dataset->parallel || !dataset->writable) return;
  const auto pair = update(*dataset, [&](History& history) {
                      if (direction == GPUIO_READ) history.cached = true;
                      if (direction == GPUIO_WRITE) history.outdated = history.cached;
                    }).pair;
  if (!pair || direction == GPUIO_READ) return;
  const hid_t stack = h5.H5Eget_current_stack();
  // Only a dataset that HDF5 cannot use any more fails.
  quietly(h5, [&] { must_allocate([&] { correct(*dataset, *pair); }); });
  h5.H5Eset_current_stack(stack);
}

}  // namespace gpuio::hdf5
