// An HDF5 checkpoint of a GPU's array: through gpuio, and by a pinned copy followed by H5Dwrite.
#include <hdf5.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <vector>

#include "tools/gpu/app_gpu.hpp"

namespace {

using gpuio::tools::Copy;
using Shape = std::array<hsize_t, 3>;

constexpr const char* kUsage =
    "Usage: mpiexec -n RANKS gpuio-run gpuio-bench-hdf5 NEW_FILE [EDGE [REPEATS]]\n"
    "Each rank has EDGE^3 doubles (default 256). Rates are medians of REPEATS (default 5).\n";

struct Case {
  const char* name;
  hsize_t ghosts;
  bool collective;
  bool to_float;
  bool chunked;
  bool deflate;
};

constexpr std::array<Case, 6> kCases{{{"checkpoint", 2, true, false, false, false},
                                      {"independent", 2, false, false, false, false},
                                      {"no-ghosts", 0, true, false, false, false},
                                      {"chunked", 2, true, false, true, false},
                                      {"to-float", 2, true, true, false, false},
                                      {"deflate", 2, true, false, true, true}}};

template <class Result>
Result must(Result result) {
  if (result < 0) throw std::runtime_error("an HDF5 call failed");
  return result;
}

class Checkpoint {
 public:
  Checkpoint(gpuio::tools::AppGpu& gpu, const Case& what, hid_t file, hsize_t edge, hsize_t rank,
             hsize_t ranks)
      : gpu_(gpu),
        edge_(edge),
        ghosts_(what.ghosts),
        side_(edge + 2 * ghosts_),
        rank_(rank),
        bytes_(side_ * side_ * side_ * sizeof(double)),
        device_(gpu.allocate_device(bytes_)),
        pinned_(gpu.allocate_pinned(bytes_)),
        memory_(block({side_, side_, side_}, {ghosts_, ghosts_, ghosts_})),
        part_(block({edge * ranks, edge, edge}, {edge * rank, 0, 0})) {
    const hid_t list = H5Pcreate(H5P_DATASET_CREATE);
    const hsize_t piece = std::min<hsize_t>(edge, 64);
    if (what.chunked) H5Pset_chunk(list, 3, Shape{piece, piece, piece}.data());
    if (what.deflate) H5Pset_deflate(list, 1);
    if (what.collective) H5Pset_dxpl_mpio(transfer_, H5FD_MPIO_COLLECTIVE);
    dataset_ =
        must(H5Dcreate2(file, what.name, what.to_float ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE,
                        part_, H5P_DEFAULT, list, H5P_DEFAULT));
    H5Pclose(list);
  }
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  ~Checkpoint() {
    for (const hid_t id : {dataset_, transfer_, part_, memory_}) H5Idec_ref(id);
  }

  // Seconds to write new values, and to read them back. Both are checked from host memory.
  std::array<double, 2> measure(bool by_hand) {
    void* data = by_hand ? pinned_.get() : device_.get();
    ++step_;
    fill(true);
    const double writing = timed([&] {
      if (by_hand) copy(Copy::kToHost);
      must(H5Dwrite(dataset_, H5T_NATIVE_DOUBLE, memory_, part_, transfer_, data));
    });
    fill(false);
    read(pinned_.get());
    verify();

    fill(false);
    const double reading = timed([&] {
      // Copying back would otherwise overwrite the ghost cells.
      if (by_hand && ghosts_ > 0) copy(Copy::kToHost);
      read(data);
      if (by_hand) copy(Copy::kToDevice);
    });
    copy(Copy::kToHost);
    verify();
    return {writing, reading};
  }

 private:
  hid_t block(const Shape& extent, const Shape& start) const {
    const hid_t space = H5Screate_simple(3, extent.data(), nullptr);
    must(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr,
                             Shape{edge_, edge_, edge_}.data(), nullptr));
    return space;
  }

  void read(void* data) const {
    must(H5Dread(dataset_, H5T_NATIVE_DOUBLE, memory_, part_, transfer_, data));
  }

  void copy(Copy way) {
    gpu_.copy(way, pinned_.get(), device_.get(), bytes_);
    gpu_.synchronize();
  }

  // Visits each pinned cell with its right value, which a float can hold; a ghost's is -1.
  template <class Visit>
  void each_cell(Visit visit) {
    auto* cell = reinterpret_cast<double*>(pinned_.get());
    hsize_t serial = step_ * 1009 + rank_ * 100003;
    for (hsize_t row = 0; row < side_ * side_; ++row) {
      const bool inside = row / side_ - ghosts_ < edge_ && row % side_ - ghosts_ < edge_;
      for (hsize_t x = 0; x < side_; ++x)
        visit(*cell++,
              inside && x - ghosts_ < edge_ ? static_cast<double>(++serial % 16777213) : -1);
    }
  }

  void fill(bool with_values) {
    each_cell([&](double& cell, double right) { cell = with_values ? right : -1; });
    copy(Copy::kToDevice);
  }

  void verify() {
    each_cell([](double cell, double right) {
      if (cell != right) throw std::runtime_error("wrong data");
    });
  }

  template <class Work>
  static double timed(Work work) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    work();
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime() - start;
  }

  gpuio::tools::AppGpu& gpu_;
  hsize_t edge_, ghosts_, side_, rank_;
  hsize_t step_ = 0;
  size_t bytes_;
  gpuio::tools::Memory device_, pinned_;
  hid_t memory_, part_;
  hid_t transfer_ = H5Pcreate(H5P_DATASET_XFER);
  hid_t dataset_ = -1;
};

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

void run(const char* path, hsize_t edge, int repeats, int rank, int ranks) {
  const auto gpu = gpuio::tools::open_app_gpu("auto", rank);
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
  const hid_t file = must(H5Fcreate(path, H5F_ACC_EXCL, H5P_DEFAULT, access));
  const double gigabytes = static_cast<double>(edge * edge * edge * sizeof(double)) * ranks / 1e9;
  if (rank == 0)
    std::printf("%s, GB/s\n%-18s %8s %8s %6s\n", gpu->name().c_str(), "", "gpuio", "by hand",
                "ratio");
  for (const Case& what : kCases) {
    Checkpoint checkpoint(*gpu, what, file, edge, rank, ranks);
    std::vector<double> seconds[2][2];  // By direction, then by method.
    // The methods take turns at going first, and each one's first run is a warm-up.
    for (int turn = 0; turn < 2 * (repeats + 1); ++turn) {
      const int method = (turn + turn / 2) % 2;
      const auto taken = checkpoint.measure(method == 1);
      for (int way = 0; way < 2 && turn >= 2; ++way) seconds[way][method].push_back(taken[way]);
    }
    for (int way = 0; way < 2 && rank == 0; ++way) {
      const double ours = gigabytes / median(seconds[way][0]);
      const double by_hand = gigabytes / median(seconds[way][1]);
      std::printf("%-12s %-5s %8.2f %8.2f %6.2f\n", what.name, way == 0 ? "write" : "read", ours,
                  by_hand, ours / by_hand);
    }
  }
  must(H5Fclose(file));
  H5Pclose(access);
  if (rank != 0) return;
  std::remove(path);
  std::puts("verified");
}

// 0 unless it is a number from 1 to 4096.
int number(const char* text) {
  char* end = nullptr;
  const long value = std::strtol(text, &end, 10);
  return *end == '\0' && value > 0 && value <= 4096 ? static_cast<int>(value) : 0;
}

}  // namespace

int main(int argc, char** argv) {
  const int edge = argc > 2 ? number(argv[2]) : 256;
  const int repeats = argc > 3 ? number(argv[3]) : 5;
  if (argc < 2 || argc > 4 || argv[1][0] == '-' || edge == 0 || repeats == 0) {
    std::fputs(kUsage, stderr);
    return 2;
  }
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    run(argv[1], edge, repeats, rank, ranks);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpuio-bench-hdf5: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
