// Writes and reads an array that is spread over the ranks, checks every byte, and prints the MB/s
// of each direction's fastest run. That lasts from the open to the close, and a write syncs.
//
//   mpiexec -n 4 ./shared_array FOLDER 3d|4d|ior collective|rows|files host|device REPEATS
//
// `collective` is one call on one file. `rows` first exchanges among the ranks that share the
// fastest axis, and then each moves long extents of that file alone. `files` is a file for each
// rank. The shapes `contiguous`, for one rank, and `split`, for two, are those of gpuio-bench, but
// with no ghost cells.
#include <fcntl.h>
#include <mpi.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "../device_memory.h"

namespace {

using Word = uint64_t;
using Words = std::vector<Word>;
using Axes = std::vector<int>;  // The slowest comes first.

struct Shape {
  Axes grid;  // Of ranks.
  Axes own;   // A rank's words.
};

// A lattice's site has 16 words, and IOR's record 47,008 bytes. Each of four ranks has 16 MiB.
const std::map<std::string, Shape> kShapes{{"3d", {{1, 2, 2}, {128, 128, 128}}},
                                           {"4d", {{1, 2, 1, 2}, {8, 16, 32, 32 * 16}}},
                                           {"ior", {{1, 4}, {356, 47008 / 8}}},
                                           {"contiguous", {{1}, {32 << 20}}},
                                           {"split", {{1, 1, 2}, {192, 192, 192}}}};

void require(bool holds, const char* complaint) {
  if (holds) return;
  fprintf(stderr, "shared_array: %s\n", complaint);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

int product(const Axes& axes) {
  return std::accumulate(axes.begin(), axes.end(), 1, std::multiplies());
}

struct Extent {
  int64_t first;
  int words;
};

// A box within the whole array.
struct Box {
  Box(const Shape& shape, int rank) : whole(shape.own), size(shape.own), corner(shape.own) {
    for (size_t axis = size.size(); axis-- > 0; rank /= shape.grid[axis]) {
      whole[axis] *= shape.grid[axis];
      corner[axis] *= rank % shape.grid[axis];
    }
  }

  std::vector<Extent> extents() const {
    std::vector<Extent> all;
    for (int line = 0; line < product(size) / size.back(); ++line) {
      int64_t first = corner.back();
      int64_t stride = whole.back();
      int rest = line;
      for (size_t axis = size.size() - 1; axis-- > 0; rest /= size[axis], stride *= whole[axis])
        first += (corner[axis] + rest % size[axis]) * stride;
      if (all.empty() || all.back().first + all.back().words != first) all.push_back({first, 0});
      all.back().words += size.back();
    }
    return all;
  }

  Axes whole, size, corner;
};

class Job {
 public:
  Job(const Shape& shape, const std::string& folder, std::string way, int rank)
      : way_(std::move(way)),
        path_(folder + "/array" + (way_ == "files" ? std::to_string(rank) : "")),
        box_(shape, rank),
        slab_(box_),
        row_ranks_(shape.grid.back()) {
    MPI_Comm_split(MPI_COMM_WORLD, rank / row_ranks_, rank, &row_);
    slab_.size.front() /= row_ranks_;
    slab_.corner.front() += rank % row_ranks_ * slab_.size.front();
    slab_.size.back() = slab_.whole.back();
    slab_.corner.back() = 0;
    if (way_ == "rows") exchanged_.resize(words());
  }

  int words() const { return product(box_.size); }
  void remove_file() const { unlink(path_.c_str()); }

  // Each word holds its place in the whole array.
  Words contents(Word salt) const {
    Words all;
    all.reserve(words());
    for (const Extent& extent : box_.extents()) {
      for (int word = 0; word < extent.words; ++word) all.push_back(salt + extent.first + word);
    }
    return all;
  }

  // Through a mapping, which no library stands in the way of.
  bool file_holds(const Words& wanted) const {
    const bool is_own = way_ == "files";
    const off_t bytes = off_t{is_own ? words() : product(box_.whole)} * 8;
    const int file = open(path_.c_str(), O_RDONLY);
    const bool has_size = file >= 0 && lseek(file, 0, SEEK_END) == bytes;
    void* mapping = has_size ? mmap(nullptr, bytes, PROT_READ, MAP_SHARED, file, 0) : MAP_FAILED;
    if (file >= 0) close(file);
    if (mapping == MAP_FAILED) return false;
    bool same = true;
    const Word* next = wanted.data();
    for (const Extent& extent : is_own ? std::vector<Extent>{{0, words()}} : box_.extents()) {
      same &= std::equal(next, next + extent.words, static_cast<Word*>(mapping) + extent.first);
      next += extent.words;
    }
    munmap(mapping, bytes);
    return same;
  }

  // Returns the slowest rank's seconds.
  double transfer(bool writes, void* data) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    MPI_File file = MPI_FILE_NULL;
    MPI_File_open(way_ == "files" ? MPI_COMM_SELF : MPI_COMM_WORLD, path_.c_str(),
                  writes ? MPI_MODE_CREATE | MPI_MODE_WRONLY : MPI_MODE_RDONLY, MPI_INFO_NULL,
                  &file);
    if (way_ == "files") {
      move_alone(file, writes, {0, words()}, data);
    } else if (way_ == "rows") {
      move_by_rows(file, writes, data);
    } else {
      move_together(file, writes, data);
    }
    if (writes) MPI_File_sync(file);
    MPI_File_close(&file);
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
  }

 private:
  static void move_alone(MPI_File file, bool writes, Extent extent, void* data) {
    if (writes) {
      MPI_File_write_at(file, extent.first * 8, data, extent.words, MPI_UINT64_T,
                        MPI_STATUS_IGNORE);
    } else {
      MPI_File_read_at(file, extent.first * 8, data, extent.words, MPI_UINT64_T, MPI_STATUS_IGNORE);
    }
  }

  void move_together(MPI_File file, bool writes, void* data) const {
    MPI_Datatype view = MPI_DATATYPE_NULL;
    MPI_Type_create_subarray(static_cast<int>(box_.size.size()), box_.whole.data(),
                             box_.size.data(), box_.corner.data(), MPI_ORDER_C, MPI_UINT64_T,
                             &view);
    MPI_Type_commit(&view);
    MPI_File_set_view(file, 0, MPI_UINT64_T, view, "native", MPI_INFO_NULL);
    MPI_Type_free(&view);
    if (writes) {
      MPI_File_write_all(file, data, words(), MPI_UINT64_T, MPI_STATUS_IGNORE);
    } else {
      MPI_File_read_all(file, data, words(), MPI_UINT64_T, MPI_STATUS_IGNORE);
    }
  }

  void move_by_rows(MPI_File file, bool writes, void* data) {
    const int share = words() / row_ranks_;
    const int line = box_.size.back();
    MPI_Datatype lines = MPI_DATATYPE_NULL;
    MPI_Datatype column = MPI_DATATYPE_NULL;
    MPI_Type_vector(share / line, line, line * row_ranks_, MPI_UINT64_T, &lines);
    MPI_Type_create_resized(lines, 0, MPI_Aint{line} * 8, &column);
    MPI_Type_commit(&column);
    Word* next = exchanged_.data();
    if (writes) MPI_Alltoall(data, share, MPI_UINT64_T, next, 1, column, row_);
    for (const Extent& extent : slab_.extents()) {
      move_alone(file, writes, extent, next);
      next += extent.words;
    }
    if (!writes) MPI_Alltoall(exchanged_.data(), 1, column, data, share, MPI_UINT64_T, row_);
    MPI_Type_free(&column);
    MPI_Type_free(&lines);
  }

  std::string way_;
  std::string path_;
  Box box_;
  Box slab_;  // What this rank has after the exchange within its row.
  int row_ranks_;
  MPI_Comm row_ = MPI_COMM_NULL;
  Words exchanged_;
};

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(nullptr, nullptr);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  require(argc == 6 && kShapes.count(argv[2]) == 1,
          "give a folder, a shape, a way, a memory and repeats");
  const Shape& shape = kShapes.at(argv[2]);
  const std::string way = argv[3];
  const std::string memory = argv[4];
  const Word repeats = strtoul(argv[5], nullptr, 10);
  require(repeats >= 1 && repeats <= 99, "the repeats are from 1 to 99");
  require(ranks == product(shape.grid), "the shape needs another number of ranks");
  require(way == "collective" || way == "rows" || way == "files", "there is no such way");
  require(memory == "host" || (memory == "device" && way != "rows"),
          "the way cannot use that memory");

  Job job(shape, argv[1], way, rank);
  const size_t bytes = job.words() * sizeof(Word);
  if (memory == "device") device_start();
  void* device = memory == "device" ? device_allocate(bytes) : nullptr;
  double write = 1e9;
  double read = 1e9;
  for (Word repeat = 1; repeat <= repeats; ++repeat) {
    Words written = job.contents(repeat << 48);
    if (device) device_upload(device, written.data(), bytes);
    write = std::min(write, job.transfer(true, device ? device : written.data()));
    require(job.file_holds(written), "the file is wrong");

    Words found(job.words());
    if (device) device_upload(device, found.data(), bytes);
    read = std::min(read, job.transfer(false, device ? device : found.data()));
    if (device) device_download(found.data(), device, bytes);
    require(found == written, "the read is wrong");
    job.remove_file();
  }
  const double megabytes = static_cast<double>(bytes) * ranks / 1e6;
  if (rank == 0) printf("%.1f %.1f\n", megabytes / write, megabytes / read);
  MPI_Finalize();
}
