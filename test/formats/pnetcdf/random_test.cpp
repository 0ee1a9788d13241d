// Random programs, on device memory and on the host without gpuio. See wrapper/differential.h.
#include <unistd.h>

#include <deque>

#include "formats/pnetcdf/dataset.h"
#include "formats/wrapper/differential.h"

namespace suite {
namespace {

using Slab = RandomSlab<MPI_Offset, MPI_Offset>;

struct Type {
  nc_type stored;
  MPI_Datatype id;
  size_t width;
  bool real;
};

Type draw_type(Dice& dice, int likely) {
  const std::vector<Type> all{{NC_SHORT, MPI_SHORT, 2, false},
                              {NC_INT, MPI_INT, 4, false},
                              {NC_FLOAT, MPI_FLOAT, 4, true},
                              {NC_DOUBLE, MPI_DOUBLE, 8, true}};
  return dice.one_in(2) ? all[likely] : dice.pick(all);
}

// One rank's part of a variable, and its buffer.
struct Access {
  Access(Trial& trial, int variable, Slab drawn, bool in_range)
      : id(variable), slab(std::move(drawn)) {
    const Type element = draw_type(trial.own, 3);
    type = element.id;
    count = static_cast<MPI_Offset>(product(slab.count));
    // Some buffers have a gap after each element.
    spread = slab.reach == static_cast<size_t>(count) && trial.own.one_in(4);
    if (spread) {
      MPI_Type_vector(static_cast<int>(count), 1, 2, element.id, &type);
      MPI_Type_commit(&type);
      count = 1;
    }
    buffer = buffer_holding(
        trial.numbers(slab.reach * (spread ? 2 : 1), element.width, element.real, in_range),
        trial.memory());
  }
  ~Access() {
    if (spread) MPI_Type_free(&type);
  }

  template <class Function, class... Request>
  int as_varm(Function function, int file, Request... request) {
    return function(file, id, slab.start.data(), slab.count.data(), slab.stride.data(),
                    slab.imap.data(), buffer->data(), count, type, request...);
  }

  // A slab for each index of the first dimension.
  template <class Function, class... Request>
  int as_varn(Function function, int file, Request... request) {
    std::vector<Offsets> firsts(slab.count[0], slab.start);
    Offsets shape = slab.count;
    shape[0] = 1;
    std::vector<MPI_Offset*> starts, counts(firsts.size(), shape.data());
    for (Offsets& first : firsts) {
      first[0] += static_cast<MPI_Offset>(starts.size());
      starts.push_back(first.data());
    }
    return function(file, id, static_cast<int>(starts.size()), starts.data(), counts.data(),
                    buffer->data(), count, type, request...);
  }

  int id;
  Slab slab;
  MPI_Datatype type;
  MPI_Offset count;
  bool spread;
  std::unique_ptr<Buffer> buffer;
};

class Program {
 public:
  Program(Trial& trial, MPI_Info hints) : trial_(trial), dice_(trial.shared), file_(hints) {
    int records = 0;
    EXPECT_NC(ncmpi_def_dim(file_, "records", NC_UNLIMITED, &records));
    for (int i = dice_.between(2, 5); i > 0; --i) define(records);
    int counter = 0;
    EXPECT_NC(ncmpi_def_var(file_, "counter", NC_INT, 1, &records, &counter));
    EXPECT_NC(ncmpi_enddef(file_));
    // A read past the end of the file would give anything.
    if (rank() == 0) {
      EXPECT_EQ(truncate(file_.path().c_str(), kMiB), 0);
    }
    barrier();
    // Every record exists, but only the last has a value.
    const MPI_Offset last = kRecords - 1;
    EXPECT_NC(ncmpi_put_var1_int_all(file_, counter, &last, &trial.seed));
    EXPECT_NC(ncmpi_buffer_attach(file_, kMiB));
    for (int step = 0; step < 6; ++step) {
      SCOPED_TRACE("step " + std::to_string(step));
      transfer(step == 0 || dice_.one_in(2));
      barrier();
    }
    EXPECT_NC(ncmpi_buffer_detach(file_));
    trial_.note("the file", file_.bytes());
  }

 private:
  static constexpr MPI_Offset kRecords = 6;

  void define(int records) {
    const int rank = dice_.between(1, 3);
    const std::string name = 'v' + std::to_string(shapes_.size());
    Offsets& shape = shapes_.emplace_back();
    Ints dimensions(rank, records);
    for (int d = 0; d < rank; ++d) {
      const bool last = d + 1 == rank;
      shape.push_back(last ? ranks() * dice_.between(3, 600 / (rank * rank * rank)) : kRecords);
      if (last || d > 0 || dice_.one_in(2)) {
        EXPECT_NC(ncmpi_def_dim(file_, (name + "abc"[d]).c_str(), shape[d], &dimensions[d]));
      }
    }
    int id = 0;
    EXPECT_NC(ncmpi_def_var(file_, name.c_str(), draw_type(dice_, 2).stored, rank,
                            dimensions.data(), &id));
    if (dice_.one_in(2)) {
      EXPECT_NC(ncmpi_def_var_fill(file_, id, 0, nullptr));
    }
  }

  Access& draw(int id, Slab::Form form, bool writes, bool may_be_empty, bool in_range = false) {
    Offsets lengths = shapes_[id];
    if (writes) lengths.back() /= ranks();
    Slab slab(trial_.own, form, lengths, writes ? lengths.back() * rank() : 0);
    if (trial_.own.one_in(6) && may_be_empty) slab.count.back() = 0;
    Access& access = accesses_.emplace_back(trial_, id, std::move(slab), in_range);
    trial_.say() << (writes ? "  write " : "  read ")
                 << testing::PrintToString(std::make_tuple(id, form, access.slab.count,
                                                           access.slab.imap, access.spread,
                                                           access.buffer->size()))
                 << '\n';
    return access;
  }

  Slab::Form any_form() { return static_cast<Slab::Form>(trial_.own.between(0, 2)); }

  void single(bool writes, bool all) {
    const int id = dice_.between(0, static_cast<int>(shapes_.size()) - 1);
    if (dice_.one_in(3)) {
      // A value that is out of range makes PnetCDF leave this call pending.
      Access& access = draw(id, Slab::kVara, writes, true, writes);
      return note(writes ? access.as_varn(all ? ncmpi_put_varn_all : ncmpi_put_varn, file_)
                         : access.as_varn(all ? ncmpi_get_varn_all : ncmpi_get_varn, file_));
    }
    // 1.15.0 hangs if one rank puts nothing in a record variable.
    Access& access = draw(id, any_form(), writes, !writes || !pnetcdf_is_at_least(15));
    note(writes ? access.as_varm(all ? ncmpi_put_varm_all : ncmpi_put_varm, file_)
                : access.as_varm(all ? ncmpi_get_varm_all : ncmpi_get_varm, file_));
  }

  void multiple(bool writes, bool all) {
    Ints ids;
    std::vector<MPI_Offset*> starts, counts, strides, imaps;
    std::vector<void*> data;
    Offsets sizes;
    std::vector<MPI_Datatype> types;
    for (int id = trial_.own.between(0, 1); id < static_cast<int>(shapes_.size()); ++id) {
      // PnetCDF abandons an mput at the first variable with a value that is out of range.
      Access& access = draw(id, any_form(), writes, true, true);
      ids.push_back(id);
      starts.push_back(access.slab.start.data());
      counts.push_back(access.slab.count.data());
      strides.push_back(access.slab.stride.data());
      imaps.push_back(access.slab.imap.data());
      data.push_back(access.buffer->data());
      sizes.push_back(access.count);
      types.push_back(access.type);
    }
    const auto with = [&](auto function) {
      return function(file_, static_cast<int>(ids.size()), ids.data(), starts.data(), counts.data(),
                      strides.data(), imaps.data(), data.data(), sizes.data(), types.data());
    };
    note(writes ? with(all ? ncmpi_mput_varm_all : ncmpi_mput_varm)
                : with(all ? ncmpi_mget_varm_all : ncmpi_mget_varm));
  }

  // Some variables are written and the others read. A first wait or cancel names a few requests.
  void posted(bool all) {
    Ints named;
    for (int id = 0; id < static_cast<int>(shapes_.size()); ++id) {
      const bool writes = dice_.one_in(2);
      const bool buffered = trial_.own.one_in(3);
      const bool list = trial_.own.one_in(3);
      Access& access = draw(id, list ? Slab::kVara : any_form(), writes, true);
      int request = NC_REQ_NULL;
      const auto post = [&](auto varn, auto varm) {
        return list ? access.as_varn(varn, file_, &request) : access.as_varm(varm, file_, &request);
      };
      note(!writes    ? post(ncmpi_iget_varn, ncmpi_iget_varm)
           : buffered ? post(ncmpi_bput_varn, ncmpi_bput_varm)
                      : post(ncmpi_iput_varn, ncmpi_iput_varm));
      if (trial_.own.one_in(3)) named.push_back(request);
    }
    const auto wait = all ? ncmpi_wait_all : ncmpi_wait;
    Ints statuses(named.size());
    note((dice_.one_in(4) ? ncmpi_cancel : wait)(file_, static_cast<int>(named.size()),
                                                 named.data(), statuses.data()));
    for (const int status : statuses) note(status);
    note(wait(file_, dice_.pick<int>({NC_GET_REQ_ALL, NC_PUT_REQ_ALL, NC_REQ_ALL}), nullptr,
              nullptr));
    note(wait(file_, NC_REQ_ALL, nullptr, nullptr));
  }

  void transfer(bool writes) {
    const bool all = !dice_.one_in(3);
    if (!all) {
      EXPECT_NC(ncmpi_begin_indep_data(file_));
    }
    const int kind = dice_.between(0, 3);
    trial_.say() << "kind " + std::to_string(kind) + (writes ? ", writing" : "") +
                        (all ? ", together\n" : "\n");
    kind == 0 ? multiple(writes, all) : kind == 1 ? posted(all) : single(writes, all);
    if (!all) {
      EXPECT_NC(ncmpi_end_indep_data(file_));
    }
    for (const Access& access : accesses_) trial_.note("a buffer", contents(*access.buffer));
    accesses_.clear();
  }

  void note(int status) {
    trial_.say() << "  " + std::to_string(status) + " on rank " + std::to_string(rank()) + '\n';
    EXPECT_TRUE(status == NC_NOERR || status == NC_ERANGE) << ncmpi_strerror(status);
    trial_.note(status);
  }

  Trial& trial_;
  Dice& dice_;
  Dataset file_;
  std::vector<Offsets> shapes_;
  std::deque<Access> accesses_;
};

TEST(Random, Programs) {
  // Without these, ROMIO leaves stale bytes in some of the holes of the host's writes.
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Info_create(&hints);
  for (const char* key : {"romio_ds_write", "romio_cb_write"})
    MPI_Info_set(hints, key, Trial::on_device ? "automatic" : "disable");
  for_each_seed([&](Trial& trial) { const Program program(trial, hints); });
  MPI_Info_free(&hints);
}

}  // namespace
}  // namespace suite
