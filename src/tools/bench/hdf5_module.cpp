#include <dlfcn.h>
#include <hdf5.h>

#include "tools/bench/checkpoint.hpp"
#include "tools/bench/compressed.hpp"

namespace gpuio::bench {
namespace {

using Shape = std::vector<hsize_t>;

template <class Result>
Result must(Result result) {
  if (result < 0) throw std::runtime_error("an HDF5 call failed");
  return result;
}

hid_t block(const Shape& extent, const Shape& start, const Shape& count) {
  const hid_t space = H5Screate_simple(static_cast<int>(extent.size()), extent.data(), nullptr);
  must(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
  return space;
}

class Hdf5Checkpoint final : public Checkpoint {
 public:
  explicit Hdf5Checkpoint(const Stage& stage) : Checkpoint(stage, "HDF5") {
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    with_hints(stage.hints, [&](MPI_Info info) { H5Pset_fapl_mpio(access, MPI_COMM_WORLD, info); });
    file_ = must(H5Fcreate(stage.path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
    H5Pclose(access);
    if (!has(kIndependent)) H5Pset_dxpl_mpio(transfer_, H5FD_MPIO_COLLECTIVE);
    for (std::size_t i = 0; has(kBatch) && i < variables(); ++i) {
      const Shape length{length_of(i)};
      add(block(length, {0}, length), block({length[0] * ranks_}, {length[0] * rank_}, length));
    }
    if (has(kBatch)) return;
    const Shape cube(3, edge_);
    Shape whole = cube;
    Shape start(3);
    const int axis = has(kSlabs) ? 0 : 2;
    whole.at(axis) *= ranks_;
    start.at(axis) = edge_ * rank_;
    add(block(Shape(3, side_), Shape(3, ghosts_), cube), block(whole, start, cube));
  }

  ~Hdf5Checkpoint() override {
    // Closing is collective: a rank that has failed would wait for peers that are elsewhere.
    if (std::uncaught_exceptions() > 0) return;
    for (const auto& ids : {datasets_, in_memory_, in_file_, {transfer_, file_}}) {
      for (const hid_t id : ids) H5Idec_ref(id);
    }
  }

  std::string description() const override {
    const bool apart = has(kBatch) && !H5_VERSION_GE(1, 14, 0);
    return Checkpoint::description() +
           (apart ? ", a call for each, since this HDF5 has no _multi calls" : "");
  }

 private:
  void add(hid_t in_memory, hid_t in_file) {
    const hid_t list = H5Pcreate(H5P_DATASET_CREATE);
    if (has(kChunked)) H5Pset_chunk(list, 3, Shape(3, std::min<hsize_t>(edge_, 64)).data());
    if (has(kDeflate)) H5Pset_deflate(list, 1);
    datasets_.push_back(must(H5Dcreate2(file_, std::to_string(datasets_.size()).c_str(),
                                        has(kToFloat) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE,
                                        in_file, H5P_DEFAULT, list, H5P_DEFAULT)));
    H5Pclose(list);
    in_memory_.push_back(in_memory);
    in_file_.push_back(in_file);
  }

  void call(Direction direction, double* data) override {
    const bool writes = direction == Direction::kWrite;
#if H5_VERSION_GE(1, 14, 0)
    if (has(kBatch)) {
      std::vector<hid_t> types(variables(), H5T_NATIVE_DOUBLE);
      std::vector<void*> starts;
      for (std::size_t i = 0; i < variables(); ++i) starts.push_back(data + start_of(i));
      const auto all = [&](auto real, auto buffers) {
        must(real(variables(), datasets_.data(), types.data(), in_memory_.data(), in_file_.data(),
                  transfer_, buffers));
      };
      return writes ? all(H5Dwrite_multi, const_cast<const void**>(starts.data()))
                    : all(H5Dread_multi, starts.data());
    }
#endif
    for (std::size_t i = 0; i < datasets_.size(); ++i) {
      const auto one = [&](auto real) {
        must(real(datasets_[i], H5T_NATIVE_DOUBLE, in_memory_[i], in_file_[i], transfer_,
                  data + start_of(i)));
      };
      writes ? one(H5Dwrite) : one(H5Dread);
    }
  }

  hid_t file_ = -1;
  hid_t transfer_ = H5Pcreate(H5P_DATASET_XFER);
  std::vector<hid_t> datasets_, in_memory_, in_file_;
};

class Hdf5Field final : public CompressedField {
 public:
  explicit Hdf5Field(const Stage& stage) : CompressedField(stage, "HDF5", true) {}

 private:
  // HDF5's own definition, past the wrapper's.
  template <class Function>
  static Function* own(Function* /*wrapped*/, const char* name) {
    Dl_info hdf5{};
    dladdr(reinterpret_cast<void*>(&H5get_libversion), &hdf5);
    return reinterpret_cast<Function*>(dlsym(dlopen(hdf5.dli_fname, RTLD_LAZY), name));
  }

  void access(Direction direction, std::byte* data, bool stock) override {
    const bool writes = direction == Direction::kWrite;
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    if (ranks_ > 1) H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    if (ranks_ > 1) H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    H5Pset_chunk(creation, 3, Shape(3, chunk_).data());
    H5Pset_shuffle(creation);
    H5Pset_deflate(creation, kind_.level);
    const Shape cube(3, edge_);
    const hid_t in_memory = block(cube, Shape(3), cube);
    const hid_t in_file = block({edge_ * ranks_, edge_, edge_}, {edge_ * rank_, 0, 0}, cube);
    const hid_t file = must(writes ? H5Fcreate(path_.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access)
                                   : H5Fopen(path_.c_str(), H5F_ACC_RDONLY, access));
    const hid_t dataset = must(writes ? H5Dcreate2(file, "field", H5T_NATIVE_FLOAT, in_file,
                                                   H5P_DEFAULT, creation, H5P_DEFAULT)
                                      : H5Dopen2(file, "field", H5P_DEFAULT));
    const auto with = [&](auto* call, const char* name) {
      must((stock ? own(call, name) : call)(dataset, H5T_NATIVE_FLOAT, in_memory, in_file, transfer,
                                            data));
    };
    writes ? with(H5Dwrite, "H5Dwrite") : with(H5Dread, "H5Dread");
    for (const hid_t id : {dataset, file, in_file, in_memory, creation, transfer, access})
      must(H5Idec_ref(id));
  }
};

}  // namespace
}  // namespace gpuio::bench

gpuio::bench::Experiment* gpuio_bench_new(const gpuio::bench::Experiment::Stage& stage) {
  if (gpuio::bench::CompressedField::runs(stage.workload))
    return new gpuio::bench::Hdf5Field(stage);
  return new gpuio::bench::Hdf5Checkpoint(stage);
}
