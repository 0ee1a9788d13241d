// A collective write of compressed chunks. HDF5 documents no way to give it those.
//
// Every rank must make the same changes to a file's metadata. So the ranks tell each other their
// chunks' sizes, and each calls H5Dwrite_chunk for all of them, from a placeholder. The core
// catches those writes, and so learns the addresses. Each rank then writes its own chunks there.
#pragma once

#include "frontend/hdf5/compress/chunks.hpp"
#include "frontend/hdf5/compress/last_lookup.hpp"

namespace gpuio::hdf5 {

class CollectiveWrite final : public DirectChunks {
 public:
  CollectiveWrite(const CompressedDataset& dataset, Outcome& outcome)
      : DirectChunks(dataset, outcome) {}

  // These two return why the write is HDF5's, or null. The first is one rank's own; the second is
  // collective, once the first has given null on all. Ranks may differ in their answers.
  const char* prepare(const compress::Request& request);
  const char* survey();

  void put(const compress::Tile& tile, const std::byte* data, size_t size) override;

  // Collective. Joins the rounds that are left, and leaves this rank's first failure.
  void finish(std::optional<wrapper::Failure>& failure);

 private:
  // A rank's words in a round.
  enum { kFailed, kDigest, kSizes };

  compress::Grid grid_of(int rank) const;
  int64_t* words_of(int rank) { return &words_[rank * (kSizes + in_round_)]; }
  const char* choose_pair(uint64_t tiles);
  void round();
  void place_and_write();
  void write(MPI_Offset offset, size_t from, size_t size);

  compress::Grid grid_;
  int rank_ = 0;
  int ranks_ = 0;
  std::vector<int64_t> boxes_;  // Each rank's start and shape.
  ChunkPair pair_{};
  std::optional<Placeholder> placeholder_;

  size_t in_round_ = 0;  // Chunks of each rank.
  uint64_t rounds_ = 0;
  uint64_t done_ = 0;
  bool stopped_ = false;  // Every rank knows that one has failed.
  std::optional<wrapper::Failure> failure_;
  int64_t digest_ = 0;  // Of the addresses so far, on which the ranks must agree.

  // Each rank leaves the others' words zero, so that their sum is a gather.
  std::vector<int64_t> words_;
  std::vector<MPI_Offset> offsets_;  // Of this rank's chunks.
  std::vector<std::byte> waiting_;   // Those chunks, one after another.
  size_t count_ = 0;
};

}  // namespace gpuio::hdf5
