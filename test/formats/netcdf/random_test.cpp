// Random programs, on device memory and on the host without gpuio. See wrapper/differential.h.
#include <unistd.h>

#include "formats/netcdf/harness.h"
#include "formats/wrapper/differential.h"

namespace suite {
namespace {

using Slab = RandomSlab<size_t, ptrdiff_t>;

struct Type {
  nc_type id;
  const char* name;
  size_t width;
  bool real;
};
const std::vector<Type> kTypes{{NC_SHORT, "short", 2, false},
                               {NC_INT, "int", 4, false},
                               {NC_FLOAT, "float", 4, true},
                               {NC_FLOAT, "float", 4, true},
                               {NC_DOUBLE, "double", 8, true}};

class Program {
 public:
  Program(Trial& trial, Format format) : trial_(trial), dice_(trial.shared), format_(format) {
    // All variables have the same dimensions, so that some are shorter than the unlimited ones.
    const int rank = dice_.between(1, 3);
    for (int d = 0; d < rank; ++d) {
      const bool last = d + 1 == rank;
      lengths_.push_back(last ? ranks() * dice_.between(3, 600 / (rank * rank * rank))
                              : dice_.between(2, 9));
      unlimited_.push_back((format.parallel ? d == 0 && !last : d == 0 || hdf5()) &&
                           dice_.one_in(3));
      present_.push_back(unlimited_[d] ? 0 : lengths_[d]);
    }
    const bool serially = dice_.one_in(3);
    open(true, format.parallel && !serially);
    for (int d = 0; d < rank && file_ >= 0; ++d) {
      int id = 0;
      EXPECT_NC(nc_def_dim(file_, ('d' + std::to_string(d)).c_str(), present_[d], &id));
    }
    for (int i = dice_.between(2, 3); i > 0; --i) define();
    if (file_ >= 0) {
      EXPECT_NC(nc_enddef(file_));
    }
    // In parallel, HDF5 does not allocate what is added to a dataset that was made serially.
    read_only_ = serially && (dice_.one_in(2) || (format.parallel && unlimited()));
    if (serially) open(false, format.parallel);
    for (int step = 0; step < 8; ++step) {
      SCOPED_TRACE("step " + std::to_string(step));
      if (step == 5 && dice_.one_in(2)) open(false, format.parallel);
      transfer(!read_only_ && (step < 2 || dice_.one_in(3)));
      barrier();
    }
    note_what_is_stored();
  }

 private:
  struct Variable {
    Type type;
    bool filtered = false;
    bool quantized = false;
    bool filled = true;
    bool collective = false;
    bool written = false;
  };

  bool hdf5() const { return format_.mode == NC_NETCDF4; }
  bool unlimited(size_t from = 0) const {
    return std::count(unlimited_.begin() + static_cast<int>(from), unlimited_.end(), true) > 0;
  }

  // Only the first rank has a file that is not parallel.
  void open(bool create, bool parallel) {
    if (file_ >= 0) {
      EXPECT_NC(nc_close(std::exchange(file_, -1)));
    }
    barrier();
    const char* path = scratch_.path().c_str();
    const int mode = create ? format_.mode : read_only_ ? NC_NOWRITE : NC_WRITE;
    if (!parallel && rank() == 0) {
      EXPECT_NC((create ? nc_create : nc_open)(path, mode, &file_));
    }
#if NC_HAS_PARALLEL
    if (parallel) {
      EXPECT_NC((create ? nc_create_par : nc_open_par)(path, mode, MPI_COMM_WORLD, MPI_INFO_NULL,
                                                       &file_));
      // Otherwise PnetCDF fills nothing, and a read past the end of the file gives anything.
      if (!hdf5() && !read_only_ && rank() == 0) {
        EXPECT_EQ(truncate(path, kMiB), 0);
      }
    }
#endif
  }

  void define() {
    Variable variable{dice_.pick(kTypes)};
    const int layout = dice_.between(0, 2);
    Sizes chunk;
    for (const size_t length : lengths_)
      chunk.push_back(dice_.between(1 + static_cast<int>(length) / 4, static_cast<int>(length)));
    const int fill = dice_.between(0, 3);
    const int quantizing = dice_.pick<int>({0, 0, 0, 1, 1, 2, 3});
    variable.filtered = hdf5() && layout == 2;
    variable.filled = fill != 0 || format_.parallel || variable.filtered;
    variable.quantized = NC_HAS_QUANTIZE && hdf5() && variable.type.real && quantizing != 0;
    variable.collective = dice_.one_in(2) || variable.filtered || unlimited() || !hdf5();
    variables_.push_back(variable);
    if (file_ < 0) return;

    int id = 0;
    EXPECT_NC(nc_def_var(file_, ('v' + std::to_string(variables_.size())).c_str(), variable.type.id,
                         static_cast<int>(lengths_.size()), counting(3, 0).data(), &id));
    if (hdf5() && layout > 0) {
      EXPECT_NC(nc_def_var_chunking(file_, id, NC_CHUNKED, chunk.data()));
    }
    if (variable.filtered) {
      EXPECT_NC(nc_def_var_deflate(file_, id, 1, 1, 1));
    }
    if (fill == 1) {
      EXPECT_NC(nc_def_var_fill(file_, id, 0, Bytes(8, 0x41).data()));
    }
    if (!variable.filled) {
      EXPECT_NC(nc_def_var_fill(file_, id, 1, nullptr));
    }
#if NC_HAS_QUANTIZE
    if (variable.quantized) {
      EXPECT_NC(nc_def_var_quantize(file_, id, quantizing, 3));
    }
#endif
  }

  Type draw_type(const Variable& variable, bool writes) {
    const Type type = dice_.one_in(2) ? kTypes.back() : dice_.pick(kTypes);
    // What a converting read leaves alone is converted from uninitialised memory. And netCDF
    // aborts if it is to quantize an integer.
    const bool undefined = !variable.filled || unlimited(1) || (variable.quantized && !type.real);
    return !writes && hdf5() && undefined ? variable.type : type;
  }

  void transfer(bool writes) {
    const int id = dice_.between(0, static_cast<int>(variables_.size()) - 1);
    Variable& variable = variables_[id];
    const Type type = draw_type(variable, writes);
    const auto form = static_cast<Slab::Form>(dice_.between(0, 2));
    Sizes lengths = writes ? lengths_ : present_;
    if (writes) lengths.back() /= ranks();
    // netCDF needs the same shape on all ranks in a collective varm call.
    const bool alike = form == Slab::kVarm;
    const size_t shift = writes ? lengths.back() * rank() : 0;
    // It also makes a collective of each element, which is slow.
    for (size_t& length : lengths)
      length = alike && format_.parallel ? std::min<size_t>(length, 4) : length;
    Slab slab(alike ? dice_ : trial_.own, form, lengths, shift);
    // HDF5 hangs if only some ranks read a dataset that has no storage.
    const bool empty = !alike && (writes || variable.written) && trial_.own.one_in(5);
    if (empty) slab.count.assign(slab.count.size(), 0);
#if NC_HAS_PARALLEL
    if (format_.parallel) {
      EXPECT_NC(nc_var_par_access(file_, id, variable.collective ? NC_COLLECTIVE : NC_INDEPENDENT));
    }
#endif
    const auto buffer =
        buffer_holding(trial_.numbers(slab.reach, type.width, type.real), trial_.memory());
    std::vector<const void*> arguments{slab.start.data(), slab.count.data(), slab.stride.data(),
                                       slab.imap.data()};
    arguments.resize(2 + form);
    arguments.resize(5, empty && trial_.own.one_in(2) ? nullptr : buffer->data());
    const std::string name =
        std::string(writes ? "nc_put_var" : "nc_get_var") + "asm"[form] + '_' + type.name;
    trial_.say() << name << " of " << id << ", of type " << variable.type.name << ": "
                 << testing::PrintToString(
                        std::make_tuple(slab.start, slab.count, slab.stride, slab.imap))
                 << '\n';
    const int status = call_by_name(name, file_, id, arguments);
    // A mapped write may extend only the first dimension.
    const bool refused = writes && form == Slab::kVarm && unlimited(1) &&
                         (status == NC_EINVALCOORDS || status == NC_EEDGE);
    EXPECT_TRUE(status == NC_NOERR || status == NC_ERANGE || refused) << nc_strerror(status);
    trial_.note(status);
    trial_.note("the buffer", contents(*buffer));
    if (!writes) return;
    variable.written = on_any_rank(!empty && !refused) || variable.written;
    for (size_t d = 0; d < present_.size(); ++d)
      EXPECT_NC(nc_inq_dimlen(file_, static_cast<int>(d), &present_[d]));
  }

  void note_what_is_stored() {
    read_only_ = true;
    open(false, false);
    if (file_ < 0) return;
    for (size_t i = 0; i < variables_.size(); ++i) {
      Bytes stored(8 * product(lengths_));
      EXPECT_NC(nc_get_var(file_, static_cast<int>(i), stored.data()));
      trial_.note("stored", stored);
    }
    EXPECT_NC(nc_close(file_));
  }

  Trial& trial_;
  Dice& dice_;
  const Format format_;
  Scratch scratch_;
  int file_ = -1;
  bool read_only_ = false;
  Sizes lengths_;  // The most that is written.
  Sizes present_;
  std::vector<bool> unlimited_;
  std::vector<Variable> variables_;
};

TEST(Random, Serial) {
  SKIP_IF(ranks() > 1, "needs one rank");
  for_each_seed([](Trial& trial) {
    const Program program(trial, trial.seed % 4 == 0 ? kClassic : kNetcdf4);
  });
}

TEST(Random, Parallel) {
  SKIP_IF(!NC_HAS_PARALLEL4, "needs a parallel netCDF");
  for_each_seed([](Trial& trial) {
    const bool classic = NC_HAS_PNETCDF && trial.seed % 5 == 0;
    const Program program(trial, {classic ? NC_64BIT_DATA : NC_NETCDF4, true});
  });
}

}  // namespace
}  // namespace suite
