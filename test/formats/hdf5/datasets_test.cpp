#include <fstream>

#include "formats/hdf5/harness.h"

namespace suite {
namespace {

const Dims kShape{24, 20, 30};
constexpr size_t kBytes = sizeof(double) * 24 * 20 * 30;

void rows(Pass& pass, hid_t stored, hid_t properties, hid_t type = H5T_NATIVE_DOUBLE) {
  pass.round_trip(pass.create(stored, pass.space(kShape), properties), type, H5S_ALL,
                  pass.share(kShape));
}

TEST(Datasets, Contiguous) {
  compare(kEveryMode, [](Pass& pass) { rows(pass, H5T_NATIVE_DOUBLE, H5P_DEFAULT); });
}

TEST(Datasets, Chunked) {
  compare(kEveryMode, [](Pass& pass) { rows(pass, H5T_NATIVE_DOUBLE, pass.chunked({5, 8, 16})); });
}

TEST(Datasets, Deflate) {
  compare(kFilterModes, [](Pass& pass) {
    rows(pass, H5T_NATIVE_DOUBLE, pass.chunked({5, 8, 16}, true));
  });
}

TEST(Datasets, LossyFilter) {
  compare({Mode::kSerial}, [](Pass& pass) {
    const hid_t list = pass.chunked({5, 8, 16});
    H5Pset_scaleoffset(list, H5Z_SO_FLOAT_DSCALE, 2);
    rows(pass, H5T_NATIVE_FLOAT, list, H5T_NATIVE_FLOAT);
  });
}

TEST(Datasets, Conversion) {
  compare(kEveryMode, [](Pass& pass) { rows(pass, H5T_NATIVE_FLOAT, H5P_DEFAULT); });
}

TEST(Datasets, Transform) {
  compare(kEveryMode, [](Pass& pass) {
    H5Pset_data_transform(pass.transfer, "2*x+1");
    rows(pass, H5T_NATIVE_DOUBLE, H5P_DEFAULT);
  });
}

TEST(Datasets, ByteOrderAsPosixSeesIt) {
  Pass pass(Memory::kDevice, Mode::kCollective);
  const hid_t dataset = pass.create(H5T_STD_U64BE, pass.space(kShape));
  const auto offset = static_cast<std::streamoff>(H5Dget_offset(dataset));
  pass.round_trip(dataset, H5T_STD_U64LE, H5S_ALL, pass.share(kShape));
  const size_t mine = kBytes / ranks();
  const Bytes written = pass.buffers()[0];
  Bytes expected(mine);
  Bytes actual(mine);
  for (size_t i = 0; i < mine; ++i) expected[i] = written[mine * rank() + (i ^ 7)];
  std::ifstream(pass.path)
      .seekg(offset + static_cast<std::streamoff>(mine * rank()))
      .read(reinterpret_cast<char*>(actual.data()), static_cast<std::streamsize>(mine));
  EXPECT_BYTES(actual, expected);
}

TEST(Datasets, CompactAndScalar) {
  compare({Mode::kSerial}, [](Pass& pass) {
    const hid_t list = pass.keep(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_layout(list, H5D_COMPACT);
    const hid_t scalar = pass.create(H5T_STD_I32BE, pass.keep(H5Screate(H5S_SCALAR)), list, "one");
    EXPECT_H5(H5Dwrite(scalar, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, pass.buffer(4)));
    pass.round_trip(pass.create(H5T_NATIVE_INT, pass.space({40, 50}), list), H5T_NATIVE_INT,
                    H5S_ALL, H5S_ALL);
  });
}

TEST(Datasets, Extendible) {
  compare(kEveryMode, [](Pass& pass) {
    const hid_t dataset =
        pass.create(H5T_NATIVE_DOUBLE, pass.space({0, 20, 30}, {H5S_UNLIMITED, 20, 30}),
                    pass.chunked({5, 8, 16}));
    EXPECT_H5(H5Dset_extent(dataset, kShape.data()));
    pass.round_trip(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, pass.share(kShape));
  });
}

TEST(Datasets, GhostCells) {
  for (const hid_t stored : {H5T_NATIVE_DOUBLE, H5T_IEEE_F64BE}) {
    compare(kEveryMode, [&](Pass& pass) {
      const hsize_t mine = pass.mode == Mode::kSerial ? 24 : 24 / ranks();
      pass.round_trip(pass.create(stored, pass.space(kShape)), H5T_NATIVE_DOUBLE,
                      pass.slab({mine + 4, 24, 34}, {2, 2, 2}, {mine, 20, 30}), pass.share(kShape));
    });
  }
}

TEST(Datasets, CompoundSubset) {
  compare(kEveryMode, [](Pass& pass) {
    const auto compound = [&](const std::vector<std::pair<const char*, size_t>>& members) {
      const hid_t type = pass.keep(H5Tcreate(H5T_COMPOUND, 16));
      for (const auto& [name, offset] : members) H5Tinsert(type, name, offset, H5T_NATIVE_INT);
      return type;
    };
    const hid_t stored = compound({{"a", 0}, {"b", 4}, {"c", 8}, {"d", 12}});
    const hid_t dataset = pass.create(stored, pass.space(kShape));
    EXPECT_H5(H5Dwrite(dataset, stored, H5S_ALL, pass.share(kShape), pass.transfer,
                       pass.buffer(2 * kBytes)));
    pass.round_trip(dataset, compound({{"c", 0}, {"absent", 4}, {"a", 12}}), H5S_ALL,
                    pass.share(kShape));
  });
}

TEST(Datasets, EveryRankReadsAll) {
  compare({Mode::kCollective}, [](Pass& pass) {
    rows(pass, H5T_NATIVE_DOUBLE, H5P_DEFAULT);
    EXPECT_H5(H5Dread(pass.open(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, pass.transfer,
                      pass.buffer(kBytes)));
  });
}

TEST(Datasets, NeverWritten) {
  for (const H5D_fill_time_t time : {H5D_FILL_TIME_NEVER, H5D_FILL_TIME_IFSET}) {
    compare(
        {Mode::kSerial},
        [&](Pass& pass) {
          for (const hid_t list :
               {pass.chunked({5, 8, 16}), pass.keep(H5Pcreate(H5P_DATASET_CREATE))}) {
            H5Pset_fill_time(list, time);
            const hid_t dataset = pass.create(H5T_NATIVE_DOUBLE, pass.space(kShape), list,
                                              std::to_string(list).c_str());
            EXPECT_H5(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                              pass.buffer(kBytes)));
          }
        },
        false);
  }
}

TEST(Datasets, EmptyAndHostRanks) {
  SKIP_ON_ONE_RANK();
  for (const bool empty : {false, true}) {
    for (const bool deflate : {false, true}) {
      compare({Mode::kCollective}, [&](Pass& pass) {
        if (rank() == 0) pass.memory = Memory::kHost;
        const hid_t part = pass.share(kShape);
        if (empty && rank() == 0) H5Sselect_none(part);
        pass.round_trip(
            pass.create(H5T_NATIVE_DOUBLE, pass.space(kShape), pass.chunked({5, 8, 16}, deflate)),
            H5T_NATIVE_DOUBLE, H5S_ALL, part);
      });
    }
  }
}

TEST(Datasets, OneRankAloneUnderCollectiveMetadata) {
  compare({Mode::kIndependent}, [](Pass& pass) {
    H5Pset_all_coll_metadata_ops(pass.access, true);
    pass.reopen(H5F_ACC_RDWR);
    const hid_t dataset =
        pass.create(H5T_NATIVE_DOUBLE, pass.space(kShape), pass.chunked({5, 8, 16}));
    H5Fflush(pass.file, H5F_SCOPE_GLOBAL);
    if (rank() != 0) return;
    EXPECT_H5(
        H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, pass.buffer(kBytes)));
  });
}

TEST(Datasets, GpuioDisabledForTheFile) {
  compare({Mode::kCollective}, [](Pass& pass) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "gpuio_enable", "false");
    H5Pset_fapl_mpio(pass.access, MPI_COMM_WORLD, info);
    MPI_Info_free(&info);
    pass.reopen(H5F_ACC_RDWR);
    rows(pass, H5T_NATIVE_DOUBLE, H5P_DEFAULT);
  });
}

// The windows of this run are far smaller than the pieces in which MPI-IO copies.
TEST(Datasets, PlainCasesPassDown) {
  SKIP_ON_REAL_GPU();
  for (const Mode mode : {Mode::kIndependent, Mode::kCollective}) {
    Pass pass(Memory::kDevice, mode);
    const hid_t dataset = pass.create(H5T_NATIVE_DOUBLE, pass.space(kShape));
    void* data = pass.buffer(kBytes);
    const auto largest_copy = [&](auto call, hid_t type) {
      const DriverMeter meter;
      EXPECT_H5(call(dataset, type, H5S_ALL, pass.share(kShape), pass.transfer, data));
      return meter.read().largest_copy;
    };
    EXPECT_GT(largest_copy(H5Dwrite, H5T_NATIVE_DOUBLE), 4096U);
    EXPECT_GT(largest_copy(H5Dread, H5T_NATIVE_DOUBLE), 4096U);
    EXPECT_LE(largest_copy(H5Dwrite, H5T_IEEE_F64BE), 4096U);
  }
}

}  // namespace
}  // namespace suite
