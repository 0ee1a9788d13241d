// Random programs, on device memory and on the host without gpuio. See wrapper/differential.h.
#include <cstring>
#include <numeric>

#include "formats/hdf5/harness.h"
#include "formats/wrapper/differential.h"

namespace suite {
namespace {

Dims random_dims(Dice& dice, size_t rank) {
  Dims dims(rank);
  for (hsize_t& size : dims) size = dice.between(2, rank == 1 ? 400 : rank == 2 ? 30 : 9);
  return dims;
}

// Some rows of a dataspace.
struct Band {
  hsize_t first;
  Dims dims;
};

void add_slab(Dice& dice, hid_t space, const Band& band, H5S_seloper_t how) {
  Dims start, stride, count, block;
  for (const hsize_t extent : band.dims) {
    const int size = static_cast<int>(extent);
    const int first = dice.between(0, size / 3);
    const int width = dice.between(1, dice.one_in(2) ? size - first : std::min(3, size - first));
    const int step = width + dice.between(0, 2);
    start.push_back(first);
    block.push_back(width);
    stride.push_back(step);
    count.push_back((size - first - width) / step + 1);
  }
  start[0] += band.first;
  H5Sselect_hyperslab(space, how, start.data(), stride.data(), count.data(), block.data());
}

void select_points(Dice& dice, hid_t space, const Band& band, size_t count) {
  const Dims& dims = band.dims;
  Dims order(product(dims));
  std::iota(order.begin(), order.end(), 0);
  dice.shuffle(order);
  Dims points(count * dims.size());
  for (size_t i = 0; i < count; ++i) {
    for (size_t d = 0; d < dims.size(); order[i] /= dims[d++])
      points[i * dims.size() + d] = order[i] % dims[d] + (d == 0 ? band.first : 0);
  }
  H5Sselect_elements(space, H5S_SELECT_SET, count, points.data());
}

// HDF5 merges some unions into a wrong regular hyperslab, and then fails on host memory too.
bool is_garbled(hid_t space, size_t rank) {
  if (H5Sis_regular_hyperslab(space) <= 0) return false;
  Dims start(rank), stride(rank), count(rank), block(rank);
  H5Sget_regular_hyperslab(space, start.data(), stride.data(), count.data(), block.data());
  hssize_t elements = 1;
  for (size_t d = 0; d < rank; ++d) elements *= static_cast<hssize_t>(count[d] * block[d]);
  return elements != H5Sget_select_npoints(space) || H5Sselect_valid(space) <= 0;
}

hid_t random_selection(Pass& pass, Dice& dice, const Dims& extent, const Band& band,
                       bool shifts = true, bool points = true) {
  const Dims& dims = band.dims;
  const int kind = dice.between(0, 5);
  if (kind == 0 || (kind == 1 && !points)) {
    Dims start(dims.size());
    start[0] = band.first;
    return dims == extent ? pass.space(extent) : pass.slab(extent, start, dims);
  }
  const hid_t space = pass.space(extent);
  if (kind == 1) {
    select_points(dice, space, band, dice.between(1, static_cast<int>(product(dims))));
    return space;
  }
  add_slab(dice, space, band, H5S_SELECT_SET);
  for (int more = kind - 3; more > 0; --more) {
    add_slab(dice, space, band, H5S_SELECT_OR);
    if (is_garbled(space, dims.size())) add_slab(dice, space, band, H5S_SELECT_SET);
  }
  if (dice.one_in(3) && shifts) {
    Dims low(dims.size()), high(dims.size());
    H5Sget_select_bounds(space, low.data(), high.data());
    high[0] -= band.first;
    std::vector<hssize_t> shift(dims.size());
    for (size_t d = 0; d < dims.size(); ++d)
      shift[d] = dice.between(0, static_cast<int>(dims[d] - 1 - high[d]));
    H5Soffset_simple(space, shift.data());
  }
  return space;
}

class Program {
 public:
  Program(Trial& trial, bool parallel)
      : trial_(trial),
        dice_(trial.shared),
        parallel_(parallel),
        pass_(Memory::kHost, parallel ? Mode::kCollective : Mode::kSerial) {
    for (int i = dice_.between(1, 3); i > 0; --i) datasets_.push_back(draw_dataset());
    make_file();
    for (int step = 0; step < 6; ++step) {
      SCOPED_TRACE("step " + std::to_string(step));
      transfer(!read_only_ && dice_.one_in(2));
      barrier();
    }
    pass_.close();
    if (rank() == 0) note_what_is_stored();
  }

 private:
  struct Dataset {
    std::string name;
    Dims dims;
    hid_t type;
    hid_t properties;
    bool filtered;
    bool allocated = false;
    hid_t id = -1;
  };

  hid_t compound(const std::vector<const char*>& members) {
    const hid_t type = pass_.keep(H5Tcreate(H5T_COMPOUND, 4 * members.size()));
    for (size_t i = 0; i < members.size(); ++i) H5Tinsert(type, members[i], 4 * i, H5T_NATIVE_INT);
    return type;
  }

  Dataset draw_dataset() {
    const Dims dims = random_dims(dice_, dice_.between(1, 4));
    const hid_t type =
        dice_.pick<hid_t>({H5T_NATIVE_INT, H5T_STD_I64BE, H5T_STD_I32BE, H5T_NATIVE_FLOAT,
                           H5T_NATIVE_FLOAT, H5T_IEEE_F64BE, compound({"a", "b", "c"})});
    const hid_t list = pass_.keep(H5Pcreate(H5P_DATASET_CREATE));
    const int layout = unflushed_ ? 0 : dice_.between(0, 3);
    Dims chunk;
    for (const hsize_t size : dims)
      chunk.push_back(dice_.between(1 + static_cast<int>(size) / 4, static_cast<int>(size)));
    if (layout >= 2) H5Pset_chunk(list, static_cast<int>(chunk.size()), chunk.data());
    if (layout == 3 && dice_.one_in(2)) H5Pset_shuffle(list);
    if (layout == 3) H5Pset_deflate(list, 1);
    if (layout == 1 && !parallel_ && product(dims) < 5000) H5Pset_layout(list, H5D_COMPACT);
    const int fill = dice_.between(0, 3);
    if (fill == 0) H5Pset_fill_value(list, type, noise(12, 1).data());
    // Filtered chunks would then hold whatever was in HDF5's buffer.
    if (fill == 1 && layout != 3) H5Pset_fill_time(list, H5D_FILL_TIME_NEVER);
    return {std::to_string(datasets_.size()), dims, type, list, layout == 3};
  }

  void create_datasets(hid_t file) {
    for (const Dataset& set : datasets_) {
      H5Dclose(H5Dcreate2(file, set.name.c_str(), set.type, pass_.space(set.dims), H5P_DEFAULT,
                          set.properties, H5P_DEFAULT));
    }
  }

  // A serial program makes some files, and writes only the first dataset.
  void make_file_serially() {
    pass_.close();
    if (rank() == 0) {
      const hid_t file = H5Fcreate(pass_.path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
      create_datasets(file);
      const Dataset& first = datasets_[0];
      const hid_t id = H5Dopen2(file, "0", H5P_DEFAULT);
      const hid_t part = random_selection(pass_, trial_.own, first.dims, {0, first.dims});
      EXPECT_H5(H5Dwrite(id, first.type, H5S_ALL, part, H5P_DEFAULT,
                         noise(12 * product(first.dims), 2).data()));
      H5Dclose(id);
      EXPECT_H5(H5Fclose(file));
    }
    barrier();
    datasets_[0].allocated = true;
    read_only_ = dice_.one_in(2);
  }

  void make_file() {
    if (parallel_) {
      // Writes with holes would fill those with anything that a read past the end has left.
      MPI_Info hints = MPI_INFO_NULL;
      MPI_Info_create(&hints);
      for (const char* key : {"romio_ds_write", "romio_cb_write"})
        MPI_Info_set(hints, key, unflushed_ ? "disable" : "automatic");
      H5Pset_fapl_mpio(pass_.access, MPI_COMM_WORLD, hints);
      MPI_Info_free(&hints);
      // gpuio is more cautious for ever after, so the early seeds go without.
      if (trial_.seed > 20 && dice_.one_in(3)) H5Pset_all_coll_metadata_ops(pass_.access, true);
    }
    const bool serially = !unflushed_ && dice_.one_in(3);
    if (serially) make_file_serially();
    pass_.reopen(read_only_ ? H5F_ACC_RDONLY : H5F_ACC_RDWR);
    if (!serially) create_datasets(pass_.file);
    for (Dataset& set : datasets_) {
      set.id = pass_.open(set.name.c_str());
      set.allocated = set.allocated || (!read_only_ && !set.filtered);
    }
    if (!unflushed_ && !read_only_) H5Fflush(pass_.file, H5F_SCOPE_GLOBAL);
  }

  hid_t draw_type(const Dataset& set, bool filters, bool writes_together) {
    // HDF5 refuses to convert in a parallel write through a filter.
    if (filters || dice_.one_in(3)) return set.type;
    // 1.14 reads the other members of chunks through a view that is out of order.
    if (H5Tget_class(set.type) == H5T_COMPOUND)
      return writes_together && H5_VERSION_GE(1, 14, 0) ? set.type : compound({"c", "absent", "a"});
    return dice_.pick<hid_t>({H5T_NATIVE_INT, H5T_NATIVE_DOUBLE, H5T_NATIVE_DOUBLE});
  }

  // The memory's and the file's. One is random, and the other is the same, packed, or scattered.
  std::pair<hid_t, hid_t> draw_spaces(const Dataset& set, bool writes, bool collective) {
    Dice& dice = trial_.own;
    Band band{0, set.dims};
    if (writes) {
      band.first = set.dims[0] * rank() / ranks();
      band.dims[0] = set.dims[0] * (rank() + 1) / ranks() - band.first;
    }
    // HDF5's collectives ignore some offsets, but the host's calls on an unflushed file are not
    // such.
    const bool shifts = !collective || unflushed_;
    // From 1.14 on, they give MPI a view that is out of order for some lists of points.
    const bool points_in_file = !collective || !H5_VERSION_GE(1, 14, 0);
    const hid_t file = random_selection(pass_, dice, set.dims, band, shifts, points_in_file);
    // It hangs if only some ranks read a dataset that has no storage.
    if ((writes || set.allocated) && dice.one_in(6)) {
      H5Sselect_none(file);
      return {file, file};
    }
    const hsize_t all = product(set.dims);
    const hsize_t count = H5Sget_select_npoints(file);
    const int kind = dice.between(0, points_in_file ? 4 : 3);
    if (kind == 0) return {H5S_ALL, H5Sget_select_type(file) == H5S_SEL_ALL ? H5S_ALL : file};
    if (kind == 1) return {pass_.space({count}), file};
    if (kind == 2) return {pass_.slab({all}, {all - count}, {count}), file};
    const hid_t points = pass_.space(kind == 3 ? Dims{all} : set.dims);
    select_points(dice, points, kind == 3 ? Band{0, {all}} : band, count);
    return kind == 3 ? std::pair(points, file) : std::pair(file, points);
  }

  void transfer(bool writes) {
    std::vector<Dataset*> chosen{
        &datasets_[dice_.between(0, static_cast<int>(datasets_.size()) - 1)]};
    const bool batch = dice_.one_in(3) && H5_VERSION_GE(1, 14, 0);
    for (Dataset& set : datasets_) {
      if (batch && &set != chosen[0]) chosen.push_back(&set);
    }
    bool collective = parallel_ && !dice_.one_in(3);
    std::vector<hid_t> sets, types, memory, file;
    std::vector<void*> data;
    std::vector<std::unique_ptr<Buffer>> buffers;
    bool needs_collective = false;
    for (Dataset* set : chosen)
      needs_collective = needs_collective || (parallel_ && writes && set->filtered);
    collective = collective || needs_collective;
    for (Dataset* set : chosen) {
      sets.push_back(set->id);
      types.push_back(draw_type(*set, needs_collective, writes && collective));
      const auto spaces = draw_spaces(*set, writes, collective);
      memory.push_back(spaces.first);
      file.push_back(spaces.second);
      const size_t count = product(set->dims);
      trial_.say() << (writes ? "write " : "read ") << set->name
                   << (collective ? " together" : " alone") << ": layout "
                   << H5Pget_layout(set->properties) << ", filtered " << set->filtered << ", sizes "
                   << H5Tget_size(types.back()) << " and " << H5Tget_size(set->type)
                   << ", selection "
                   << (file.back() == H5S_ALL ? H5S_SEL_ALL : H5Sget_select_type(file.back()))
                   << '\n';
      const Bytes initial = types.back() == H5T_NATIVE_DOUBLE
                                ? trial_.numbers<double>(count)
                                : trial_.bytes(count * H5Tget_size(types.back()));
      // Where the host's result is undefined, every rank needs gpuio's.
      buffers.push_back(buffer_holding(initial, trial_.memory(!unflushed_)));
      data.push_back(buffers.back()->data());
    }
    // Some MPIs give anything for a collective read past the end of the file, and zeros otherwise.
    // MPICH 5 refuses some of the views that HDF5 1.14 makes, which gpuio does not show it.
    if (!trial_.on_device && !needs_collective && (unflushed_ || H5_VERSION_GE(1, 14, 0)))
      collective = false;
    const hid_t list = collective ? pass_.transfer : H5P_DEFAULT;
    herr_t status = 0;
    if (!batch) {
      status = writes ? H5Dwrite(sets[0], types[0], memory[0], file[0], list, data[0])
                      : H5Dread(sets[0], types[0], memory[0], file[0], list, data[0]);
    } else {
#if H5_VERSION_GE(1, 14, 0)
      const auto all = [&](auto call, auto** pointers) {
        return call(sets.size(), sets.data(), types.data(), memory.data(), file.data(), list,
                    pointers);
      };
      status = writes ? all(H5Dwrite_multi, const_cast<const void**>(data.data()))
                      : all(H5Dread_multi, data.data());
#endif
    }
    EXPECT_H5(status);
    for (Dataset* set : chosen) {
      if (!writes || !parallel_ || !set->filtered) continue;
      // HDF5 would go on using the chunks that an earlier read has cached.
      H5Dclose(set->id);
      set->id = pass_.open(set->name.c_str());
    }
    for (const auto& buffer : buffers)
      trial_.note(writes ? "after a write" : "after a read", contents(*buffer));
  }

  void note_what_is_stored() {
    const hid_t file = H5Fopen(pass_.path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
    for (const Dataset& set : datasets_) {
      const hid_t id = H5Dopen2(file, set.name.c_str(), H5P_DEFAULT);
      Bytes stored(product(set.dims) * H5Tget_size(set.type));
      EXPECT_H5(H5Dread(id, set.type, H5S_ALL, H5S_ALL, H5P_DEFAULT, stored.data()));
      trial_.note("stored", stored);
      H5Dclose(id);
    }
    H5Fclose(file);
  }

  Trial& trial_;
  Dice& dice_;
  const bool parallel_;
  // The file then ends before its datasets do.
  const bool unflushed_ = parallel_ && dice_.one_in(4);
  bool read_only_ = false;
  Pass pass_;
  std::vector<Dataset> datasets_;
};

TEST(Random, Serial) {
  SKIP_IF(ranks() > 1, "needs one rank");
  for_each_seed([](Trial& trial) { const Program program(trial, false); });
}

TEST(Random, Parallel) {
  for_each_seed([](Trial& trial) { const Program program(trial, true); });
}

}  // namespace
}  // namespace suite
