#include "frontend/hdf5/compress/collective.hpp"

namespace gpuio::hdf5 {
namespace {

using compress::Grid;

// Before compression. What a rank has in a round is one request to the file system.
constexpr size_t kRoundBytes = 4 << 20;
constexpr size_t kMostInRound = 256;

bool is_tested(const Library& h5) {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  h5.H5get_libversion(&major, &minor, &release);
  return (major == 1 && ((minor == 10 && release == 8) || minor == 14)) ||
         (major == 2 && minor == 2);
}

bool share_a_chunk(const Grid& a, const Grid& b) {
  for (size_t d = 0; d < a.rank; ++d) {
    const uint64_t end = std::min(a.first(d) + a.across(d), b.first(d) + b.across(d));
    if (std::max(a.first(d), b.first(d)) >= end) return false;
  }
  return true;
}

}  // namespace

const char* CollectiveWrite::prepare(const compress::Request& request) {
  if (!is_tested(dataset_.h5)) return "a collective write needs HDF5 1.10.8, 1.14 or 2.2";
  if (history_of(dataset_).outdated) return "HDF5's chunk cache may hold outdated addresses";
  const size_t bound = compress::stored_bound(request.chunk_bytes());
  Placeholder& nothing = placeholder_.emplace(bound);
  // By the name that HDF5 calls. It writes no byte, wherever it ends up.
  nothing.catch_in([&] {
    MPI_File_write_at(dataset_.served, 0, nothing.data(), 0, MPI_BYTE, MPI_STATUS_IGNORE);
  });
  if (nothing.caught.count != 1) return "HDF5's writes do not pass through gpuio";

  grid_ = request.grid;
  MPI_Group group = MPI_GROUP_NULL;
  PMPI_File_get_group(dataset_.served, &group);
  PMPI_Group_rank(group, &rank_);
  PMPI_Group_size(group, &ranks_);
  PMPI_Group_free(&group);
  in_round_ = std::clamp<size_t>(kRoundBytes / request.chunk_bytes(), 1, kMostInRound);
  boxes_.resize(2 * grid_.rank * ranks_);
  words_.resize((kSizes + in_round_) * ranks_);
  offsets_.resize(in_round_);
  waiting_.reserve(std::min<uint64_t>(in_round_, grid_.tiles()) * bound);
  return nullptr;
}

Grid CollectiveWrite::grid_of(int rank) const {
  Grid grid = grid_;
  const int64_t* box = &boxes_[2 * grid.rank * rank];
  std::copy_n(box, grid.rank, grid.start.begin());
  std::copy_n(box + grid.rank, grid.rank, grid.shape.begin());
  return grid;
}

const char* CollectiveWrite::survey() {
  int64_t* box = &boxes_[2 * grid_.rank * rank_];
  std::copy_n(grid_.shape.begin(), grid_.rank, std::copy_n(grid_.start.begin(), grid_.rank, box));
  gpuio_core_compress_sum(dataset_.served, &boxes_);
  uint64_t tiles = 0;
  uint64_t most = 0;
  for (int rank = 0; rank < ranks_; ++rank) {
    const Grid grid = grid_of(rank);
    if (rank != rank_ && share_a_chunk(grid_, grid)) return "ranks share a chunk";
    for (uint64_t i = 0; i < grid.tiles() && tiles + i < pair_.size(); ++i)
      pair_.at(tiles + i) = grid.tile(i).origin;
    tiles += grid.tiles();
    most = std::max(most, grid.tiles());
  }
  in_round_ = std::min<uint64_t>(in_round_, std::max<uint64_t>(most, 1));
  words_.resize((kSizes + in_round_) * ranks_);
  rounds_ = (most + in_round_ - 1) / in_round_;
  return choose_pair(tiles);
}

// A write of one chunk is paired with the dataset's first, or with a neighbour of that.
const char* CollectiveWrite::choose_pair(uint64_t tiles) {
  if (tiles >= pair_.size()) return nullptr;
  if (tiles == 0) return "nothing is selected";
  for (size_t d = 0; d < grid_.rank && pair_[1] == pair_[0]; ++d) {
    if (grid_.chunk[d] < grid_.extent[d]) pair_[1][d] = grid_.chunk[d];
  }
  const bool paired = pair_[1] != pair_[0] && stored_size(dataset_, pair_[1]) != 0;
  return paired ? nullptr : "a collective write is of the dataset's only chunk";
}

void CollectiveWrite::put(const compress::Tile& /*tile*/, const std::byte* data, size_t size) {
  waiting_.insert(waiting_.end(), data, data + size);
  words_of(rank_)[kSizes + count_++] = static_cast<int64_t>(size);
  if (count_ == in_round_) round();
  if (failure_) throw wrapper::Failure(*failure_);
  if (stopped_) throw std::runtime_error("another rank has failed");
}

void CollectiveWrite::round() {
  words_of(rank_)[kFailed] = failure_ ? 1 : 0;
  words_of(rank_)[kDigest] = digest_;
  stopped_ = true;
  attempt(failure_, [&] {
    gpuio_core_compress_sum(dataset_.served, &words_);
    for (int rank = 0; rank < ranks_; ++rank) {
      if (words_of(rank)[kFailed] != 0) return;
    }
    for (int rank = 0; rank < ranks_; ++rank) {
      if (words_of(rank)[kDigest] != digest_)
        throw std::runtime_error("HDF5 has given the ranks different addresses for a chunk");
    }
    stopped_ = false;
    place_and_write();
  });
  ++done_;
  std::fill(words_.begin(), words_.end(), 0);
  waiting_.clear();
  count_ = 0;
}

void CollectiveWrite::place_and_write() {
  Placeholder& nothing = *placeholder_;
  for (int rank = 0; rank < ranks_; ++rank) {
    const Grid grid = grid_of(rank);
    const int64_t* sizes = words_of(rank) + kSizes;
    for (size_t i = 0; i < in_round_ && sizes[i] != 0; ++i) {
      nothing.catch_in(
          [&] { DirectChunks::put(grid.tile(done_ * in_round_ + i), nothing.data(), sizes[i]); });
      if (nothing.caught.count == 0 || nothing.caught.bytes != sizes[i])
        throw std::runtime_error("HDF5 has written a chunk in a way that gpuio does not know");
      if (rank == rank_) offsets_[i] = nothing.caught.offset;
      digest_ = static_cast<int64_t>(static_cast<uint64_t>(digest_) * 31 + nothing.caught.offset);
    }
  }
  for (size_t i = 0, from = 0; i < count_;) {
    const MPI_Offset offset = offsets_[i];
    size_t size = 0;
    while (i < count_ && offsets_[i] == offset + static_cast<MPI_Offset>(size))
      size += words_of(rank_)[kSizes + i++];
    write(offset, from, size);
    from += size;
  }
}

void CollectiveWrite::write(MPI_Offset offset, size_t from, size_t size) {
  MPI_Status status;
  const int code = MPI_File_write_at(dataset_.served, offset, &waiting_[from],
                                     static_cast<int>(size), MPI_BYTE, &status);
  if (code != MPI_SUCCESS) {
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    PMPI_Error_string(code, text.data(), &length);
    throw std::runtime_error(std::string("cannot write a compressed chunk: ") + text.data());
  }
  int written = 0;
  PMPI_Get_count(&status, MPI_BYTE, &written);
  if (static_cast<size_t>(written) != size)
    throw std::runtime_error("the MPI has written only part of a compressed chunk");
}

// One round more than the chunks need checks the last, and keeps every rank until all have written.
void CollectiveWrite::finish(std::optional<wrapper::Failure>& failure) {
  if (!failure_ && !stopped_) failure_ = failure;
  while (!stopped_ && done_ <= rounds_) round();
  attempt(failure_, [&] { note_direct_write(dataset_, pair_); });
  failure = failure_;
}

}  // namespace gpuio::hdf5
