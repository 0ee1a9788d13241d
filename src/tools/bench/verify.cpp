#include "tools/bench/verify.hpp"

#include <algorithm>
#include <cstdint>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace gpuio::bench {
namespace {

// Every workload moves whole doubles.
using Word = std::uint64_t;
constexpr std::size_t kWindowBytes = std::size_t{8} << 20;  // Enough to keep several targets busy.

// Random contents that can be worked out again for any place, so no copy of them is kept.
struct Noise {
  Word seed;

  static Noise fresh() {
    std::random_device random;
    return {Word{random()} << 32 | random()};
  }

  Noise from(std::size_t offset) const { return {seed + offset}; }

  // SplitMix64's finaliser, which gives no two places the same word.
  Word at(std::size_t offset) const {
    Word word = seed + offset;
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
  }
};

// A Buffer or a ScratchFile, seen one window at a time.
template <class Store>
class Window {
 public:
  Window(const char* name, const Store& store) : name_(name), store_(store) {}

  void fill(std::size_t start, std::size_t end, Noise noise) {
    for (; start < end; start += kWindowBytes) {
      const std::size_t bytes = std::min(kWindowBytes, end - start);
      for (std::size_t done = 0; done < bytes; done += sizeof(Word)) {
        words_[done / sizeof(Word)] = noise.at(start + done);
      }
      store_.transfer(Direction::kWrite, start, data(), bytes);
    }
  }

  // `start` must not go back from one call to the next.
  void expect(std::size_t start, std::size_t bytes, Noise noise) {
    for (std::size_t place = start; place < start + bytes; place += sizeof(Word)) {
      if (place >= end_) load(place);
      if (words_[(place - start_) / sizeof(Word)] == noise.at(place - start)) continue;
      throw std::runtime_error("wrong data in the " + name_ + " at byte " + std::to_string(place));
    }
    compared_ += bytes;
  }

  std::size_t compared() const { return compared_; }

 private:
  std::byte* data() { return reinterpret_cast<std::byte*>(words_.data()); }

  void load(std::size_t start) {
    start_ = start;
    end_ = std::min(start + kWindowBytes, store_.size());
    store_.transfer(Direction::kRead, start_, data(), end_ - start_);
  }

  std::string name_;
  const Store& store_;
  std::vector<Word> words_ =
      std::vector<Word>(std::min(kWindowBytes, store_.size()) / sizeof(Word));
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::size_t compared_ = 0;
};

// Calls visit(place in the buffer, place in the file, bytes) for each run that is whole in both.
template <class Visit>
void for_each_run(const Job& job, Visit visit) {
  const std::size_t block = job.view ? job.view->block : job.file_bytes();
  const std::size_t ranks = world_size();
  const std::size_t rank = world_rank();
  std::size_t packed = 0;
  for (std::size_t call = 0; call < job.calls; ++call) {
    for (const Piece& piece : job.pieces) {
      for (std::size_t done = 0; done < piece.bytes;) {
        const std::size_t bytes = std::min(piece.bytes - done, block - packed % block);
        visit(call * job.extent + piece.offset + done,
              (packed / block * ranks + rank) * block + packed % block, bytes);
        done += bytes;
        packed += bytes;
      }
    }
  }
}

}  // namespace

std::size_t verify(const Job& job, Direction direction, const Buffer& buffer,
                   const ScratchFile& file, const std::function<void()>& run) {
  const Noise buffer_noise = Noise::fresh();
  Noise file_noise = Noise::fresh();
  MPI_Bcast(&file_noise.seed, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
  Window in_buffer("buffer", buffer);
  Window in_file("file", file);
  in_buffer.fill(0, buffer.size(), buffer_noise);
  in_file.fill(job.region_start(), job.region_start() + job.file_bytes(), file_noise);

  MPI_Barrier(MPI_COMM_WORLD);
  run();
  MPI_Barrier(MPI_COMM_WORLD);

  std::size_t gap = 0;
  for_each_run(job, [&](std::size_t buffer_place, std::size_t file_place, std::size_t bytes) {
    const Noise source = direction == Direction::kWrite ? buffer_noise.from(buffer_place)
                                                        : file_noise.from(file_place);
    in_file.expect(file_place, bytes, source);
    in_buffer.expect(gap, buffer_place - gap, buffer_noise.from(gap));
    in_buffer.expect(buffer_place, bytes, source);
    gap = buffer_place + bytes;
  });
  in_buffer.expect(gap, buffer.size() - gap, buffer_noise.from(gap));
  MPI_Barrier(MPI_COMM_WORLD);
  return in_file.compared() + in_buffer.compared();
}

}  // namespace gpuio::bench
