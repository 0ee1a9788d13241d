// What HDF5 gets from a staged call. These expect windows of 4 KiB.
#include "formats/hdf5/harness.h"
#include "mpi/harness/file_spy.h"

namespace suite {
namespace {

// On host memory, some MPIs make the collective form give anything.
TEST(Staging, AReadPastTheEndOfTheFile) {
  for (const Mode mode : kEveryMode) {
    Pass pass(Memory::kDevice, mode);
    const Dims shape{64, 4096};
    const hid_t dataset = pass.create(H5T_NATIVE_DOUBLE, pass.space(shape));
    const hid_t row = pass.space({4096});
    const hsize_t mine = pass.mode == Mode::kSerial ? 0 : rank();
    EXPECT_H5(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, row, pass.slab(shape, {mine, 0}, {1, 4096}),
                       pass.transfer, pass.buffer(32768)));
    barrier();
    EXPECT_H5(H5Dread(dataset, H5T_NATIVE_DOUBLE, row, pass.slab(shape, {50 + mine, 0}, {1, 4096}),
                      pass.transfer, pass.buffer(32768)));
    EXPECT_BYTES(pass.buffers().back(), Bytes(32768));
  }
}

TEST(Staging, AllRanksReadADatasetWhoseEndIsNotInTheFileYet) {
  for (const int on_host : {-1, 1}) {
    Pass pass(Memory::kDevice, Mode::kCollective);
    const hsize_t written = 3000 * ranks();
    const hid_t dataset = pass.create(H5T_NATIVE_INT, pass.space({written + 5000}));
    const Array out(counting(3000, 3000 * rank() + 1));
    EXPECT_H5(H5Dwrite(dataset, H5T_NATIVE_INT, pass.space({3000}),
                       pass.slab({written + 5000}, {3000U * rank()}, {3000}), pass.transfer,
                       out.data()));
    barrier();
    const Array in(Ints(written + 5000, -1), rank() == on_host ? Memory::kHost : Memory::kDevice);
    EXPECT_H5(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, pass.transfer, in.data()));
    Ints expected = counting(written, 1);
    expected.resize(written + 5000);
    EXPECT_TRUE(in.values() == expected);
  }
}

TEST(Staging, RanksReadUnequalPartsOfADatasetWithoutStorage) {
  for (const bool chunks : {false, true}) {
    Pass pass(Memory::kDevice, Mode::kCollective);
    pass.close();
    const int fill = 7;
    if (rank() == 0) {
      const hid_t list = chunks ? pass.chunked({500}) : pass.keep(H5Pcreate(H5P_DATASET_CREATE));
      H5Pset_fill_value(list, H5T_NATIVE_INT, &fill);
      const hid_t file = H5Fcreate(pass.path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
      H5Dclose(H5Dcreate2(file, "data", H5T_NATIVE_INT, pass.space({9000}), H5P_DEFAULT, list,
                          H5P_DEFAULT));
      EXPECT_H5(H5Fclose(file));
    }
    barrier();
    pass.reopen(H5F_ACC_RDONLY);
    const hsize_t count = rank() == 0 ? 9000 : 10;
    const Array in(Ints(count, -1));
    EXPECT_H5(H5Dread(pass.open(), H5T_NATIVE_INT, pass.space({count}),
                      pass.slab({9000}, {0}, {count}), pass.transfer, in.data()));
    EXPECT_TRUE(in.values() == Ints(count, fill));
  }
}

// HDF5 refuses this call on host memory, so its own conversion of the values is the oracle.
TEST(Staging, EveryDoubleGoesThroughAFilterAsAFloat) {
  Pass pass(Memory::kDevice, Mode::kCollective);
  const hid_t dataset =
      pass.create(H5T_NATIVE_FLOAT, pass.space({4000}), pass.chunked({250}, true));
  Doubles values = awkward_doubles(4000, 1500);
  const Array out(values);
  EXPECT_H5(
      H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, pass.share({4000}), pass.transfer, out.data()));
  pass.reopen(H5F_ACC_RDONLY);
  Bytes found(16000);
  EXPECT_H5(H5Dread(pass.open(), H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, found.data()));
  EXPECT_H5(
      H5Tconvert(H5T_NATIVE_DOUBLE, H5T_NATIVE_FLOAT, 4000, values.data(), nullptr, H5P_DEFAULT));
  const auto* floats = reinterpret_cast<const unsigned char*>(values.data());
  EXPECT_BYTES(found, Bytes(floats, floats + 16000));
}

TEST(Staging, RanksShareAFilteredChunkThatOneHasCached) {
  SKIP_IF(ranks() != 2, "needs two ranks");
  compare({Mode::kCollective}, [](Pass& pass) {
    const hid_t dataset =
        pass.create(H5T_NATIVE_INT, pass.space({8000}), pass.chunked({300}, true));
    const hid_t mine = pass.share({8000});
    EXPECT_H5(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, mine, pass.transfer, Ints(8000).data()));
    EXPECT_H5(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, mine, H5P_DEFAULT, Ints(8000).data()));
    pass.round_trip(dataset, H5T_NATIVE_INT, H5S_ALL, mine);
  });
}

TEST(Staging, TheFirstWriteOfAllElementsLacksAMember) {
  compare({Mode::kSerial}, [](Pass& pass) {
    const hid_t both = pass.keep(H5Tcreate(H5T_COMPOUND, 8));
    H5Tinsert(both, "a", 0, H5T_NATIVE_INT);
    const hid_t one = pass.keep(H5Tcopy(both));
    H5Tinsert(both, "b", 4, H5T_NATIVE_INT);
    const hid_t list = pass.keep(H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_fill_value(list, both, Ints{5, 6}.data());
    pass.round_trip(pass.create(both, pass.space({2000}), list), one, H5S_ALL, H5S_ALL);
  });
}

TEST(Staging, NothingIsRememberedPastH5close) {
  for (const bool floats : {true, false, true}) {
    EXPECT_H5(H5close());
    Pass pass(Memory::kDevice, Mode::kSerial);
    const hid_t dataset =
        pass.create(floats ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE, pass.space({2}));
    EXPECT_H5(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                       Array(Doubles{0.1, 2}).data()));
    Doubles found(2);
    EXPECT_H5(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, found.data()));
    EXPECT_EQ(found, (Doubles{floats ? 0.1F : 0.1, 2}));
  }
}

TEST(Staging, ATypeThatChangesBetweenCalls) {
  compare({Mode::kSerial}, [](Pass& pass) {
    const hid_t dataset = pass.create(H5T_NATIVE_INT, pass.space({100}));
    const hid_t type = pass.keep(H5Tcopy(H5T_STD_I32BE));
    EXPECT_H5(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, pass.buffer(400)));
    H5Tset_order(type, H5T_ORDER_LE);
    EXPECT_H5(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, pass.buffer(400)));
  });
}

// A filter that changes nothing, under a number that gpuio knows to be lossless or one that it
// does not.
struct CountingFilter {
  explicit CountingFilter(H5Z_filter_t id) {
    const H5Z_func_t count = [](unsigned, size_t, const unsigned*, size_t size, size_t*, void**) {
      copied.push_back(driver_counters().bytes_to_host);
      return size;
    };
    const H5Z_class2_t filter{H5Z_CLASS_T_VERS, id, 1, 1, "counting", nullptr, nullptr, count};
    EXPECT_H5(H5Zregister(&filter));
  }

  // What the driver had been asked to copy at each call.
  static inline std::vector<uint64_t> copied;
};

hid_t create_counted(Pass& pass, H5Z_filter_t id, const Dims& shape, const Dims& chunk) {
  const CountingFilter filter(id);
  H5Pset_cache(pass.access, 0, 0, 0, 0);
  pass.reopen(H5F_ACC_RDWR);
  const hid_t list = pass.chunked(chunk);
  H5Pset_filter(list, id, H5Z_FLAG_MANDATORY, 0, nullptr);
  const hid_t dataset = pass.create(H5T_NATIVE_DOUBLE, pass.space(shape), list);
  CountingFilter::copied.clear();
  return dataset;
}

constexpr H5Z_filter_t kLossless = 32004;
constexpr H5Z_filter_t kUnknown = 300;

TEST(Staging, EachChunkIsFilteredAsOftenAsFromTheHost) {
  const Dims shape{16, 16, 24};
  for (const Dims& chunk : {Dims{16, 16, 6}, Dims{16, 16, 1}, Dims{8, 4, 24}}) {
    for (const int form : {0, 1, 2, 3}) {
      std::vector<size_t> calls;
      const auto scenario = [&](Pass& pass) {
        const hid_t dataset = create_counted(pass, form == 3 ? kUnknown : kLossless, shape, chunk);
        const hid_t part = pass.space(shape);
        if (form == 1) {
          H5Sselect_hyperslab(part, H5S_SELECT_NOTB, Dims{3, 3, 3}.data(), nullptr,
                              Dims{5, 5, 5}.data(), nullptr);
        }
        Dims points;
        for (hsize_t i = 0; form == 2 && i < 2000; ++i)
          points.insert(points.end(), {i % 16, i / 16 % 16, i / 256 * 3});
        if (form == 2) H5Sselect_elements(part, H5S_SELECT_SET, 2000, points.data());
        pass.round_trip(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, part);
        calls.push_back(CountingFilter::copied.size());
      };
      compare({Mode::kSerial}, scenario, false);
      EXPECT_GT(calls[0], 0U);
      EXPECT_EQ(calls[1], calls[0]) << "form " << form << ", rows of " << chunk[2];
    }
  }
}

TEST(Staging, TheNextWindowIsCopiedWhileHdf5Works) {
  SKIP_ON_REAL_GPU();
  Pass pass(Memory::kDevice, Mode::kSerial);
  const hid_t dataset = create_counted(pass, kLossless, {4, 512}, {1, 512});
  void* data = pass.buffer(16384);
  const DriverMeter meter;
  EXPECT_H5(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
  EXPECT_EQ(CountingFilter::copied, (std::vector<uint64_t>{8192, 12288, 16384, 16384}));
}

// HDF5 lets only a file of one rank be written independently through a filter.
TEST(Staging, ALossyFilterUnderCollectiveMetadata) {
  SKIP_IF(!H5_VERSION_GE(1, 14, 0), "needs HDF5 1.14");
  const auto scenario = [](Pass& pass) {
    H5Pset_fapl_mpio(pass.access, MPI_COMM_SELF, MPI_INFO_NULL);
    H5Pset_all_coll_metadata_ops(pass.access, true);
    H5Pset_cache(pass.access, 0, 0, 0, 0);
    pass.reopen(H5F_ACC_RDWR);
    const hid_t list = pass.chunked({40, 20});
    H5Pset_scaleoffset(list, H5Z_SO_FLOAT_DSCALE, 2);
    pass.round_trip(pass.create(H5T_NATIVE_FLOAT, pass.space({80, 100}), list), H5T_NATIVE_FLOAT,
                    H5S_ALL, H5S_ALL);
  };
  compare({Mode::kSerial}, scenario);
}

TEST(Staging, ConversionsGiveHdf5sOwnBits) {
  const Dims shape{4000};
  const Doubles values = awkward_doubles(4000, 3000);
  for (const hid_t stored : {H5T_NATIVE_FLOAT, H5T_IEEE_F32BE, H5T_IEEE_F64BE}) {
    compare(kEveryMode, [&](Pass& pass) {
      const hid_t dataset = pass.create(stored, pass.space(shape));
      const hid_t mine = pass.share(shape);
      const Array out(values, pass.memory);
      EXPECT_H5(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, mine, pass.transfer, out.data()));
      for (const hid_t type : {stored, H5T_NATIVE_DOUBLE})
        EXPECT_H5(H5Dread(dataset, type, H5S_ALL, mine, pass.transfer, pass.buffer(32000)));
    });
  }
}

TEST(Staging, AnExceptionCallbackIsLeftToHdf5) {
  compare({Mode::kSerial}, [](Pass& pass) {
    const H5T_conv_except_func_t seven = [](H5T_conv_except_t, hid_t, hid_t, void*, void* to,
                                            void*) {
      *static_cast<float*>(to) = 7;
      return H5T_CONV_HANDLED;
    };
    H5Pset_type_conv_cb(pass.transfer, seven, nullptr);
    const hid_t dataset = pass.create(H5T_NATIVE_FLOAT, pass.space({2}));
    const Array out(Doubles{1, 1e300}, pass.memory);
    EXPECT_H5(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, pass.transfer, out.data()));
    Doubles found(2);
    EXPECT_H5(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, found.data()));
    EXPECT_EQ(found, (Doubles{1, 7}));
  });
}

TEST(Staging, AConvertedCallStaysCollective) {
  for (const hid_t stored : {H5T_NATIVE_FLOAT, H5T_IEEE_F64BE}) {
    Pass pass(Memory::kDevice, Mode::kCollective);
    EXPECT_H5(H5Dwrite(pass.create(stored, pass.space({4000})), H5T_NATIVE_DOUBLE, H5S_ALL,
                       pass.share({4000}), pass.transfer, pass.buffer(32000)));
    H5D_mpio_actual_io_mode_t mode = H5D_MPIO_NO_COLLECTIVE;
    H5Pget_mpio_actual_io_mode(pass.transfer, &mode);
    EXPECT_EQ(mode, H5D_MPIO_CONTIGUOUS_COLLECTIVE);
  }
}

TEST(Staging, AHostCollectiveDuplicatesNoCommunicator) {
  static int copies = 0;
  MPI_Comm_copy_attr_function* count = [](MPI_Comm, int, void*, void*, void*, int* keep) {
    ++copies;
    *keep = 1;
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(count, MPI_COMM_NULL_DELETE_FN, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_WORLD, key, nullptr);
  Pass pass(Memory::kHost, Mode::kCollective);
  const hid_t dataset = pass.create(H5T_NATIVE_INT, pass.space({100}));
  EXPECT_GT(std::exchange(copies, 0), 0);
  EXPECT_H5(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, pass.share({100}), pass.transfer,
                     pass.buffer(400)));
  EXPECT_EQ(copies, 0);
  MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
  MPI_Comm_free_keyval(&key);
}

TEST(Staging, CallsFollowTheThreadsStream) {
  for (const Mode mode : kEveryMode) {
    for (const hid_t stored : {H5T_NATIVE_INT, H5T_STD_I32BE}) {
      Pass pass(Memory::kDevice, mode);
      const hid_t dataset = pass.create(stored, pass.space({4000}));
      const hid_t mine = pass.share({4000});
      const Array array(Ints(4000));
      after_a_kernel(array.buffer(), 1, [&] {
        EXPECT_H5(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, mine, pass.transfer, array.data()));
      });
      Ints found(4000, 0x01010101);
      EXPECT_H5(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, mine, pass.transfer, found.data()));
      EXPECT_TRUE(found == Ints(4000, 0x01010101));
    }
  }
}

void reopen_with(Pass& pass, const Hints& given) {
  MPI_Info hints = MPI_INFO_NULL;
  MPI_Info_create(&hints);
  for (const auto& [key, value] : given) MPI_Info_set(hints, key.c_str(), value.c_str());
  H5Pset_fapl_mpio(pass.access, MPI_COMM_WORLD, hints);
  MPI_Info_free(&hints);
  pass.reopen(H5F_ACC_RDWR);
}

void reopen_with_statistics(Pass& pass, const char* write_behind) {
  reopen_with(pass, {{"gpuio_stats", "json"}, {"gpuio_write_behind", write_behind}});
}

TEST(Staging, TheStatisticsCountAStagedCall) {
  Pass pass(Memory::kDevice, Mode::kCollective);
  reopen_with_statistics(pass, "0");
  EXPECT_H5(H5Dwrite(pass.create(H5T_NATIVE_FLOAT, pass.space({4000})), H5T_NATIVE_DOUBLE, H5S_ALL,
                     pass.share({4000}), pass.transfer, pass.buffer(32000)));
  expect_in_summary([&] { pass.close(); }, R"("pipeline":{"calls":2,"bytes":32000})");
}

TEST(Staging, OnlyRawDataIsWrittenBehind) {
  const auto deferred = [](Memory memory, Mode mode, hid_t stored, const std::string& use) {
    Pass pass(memory, mode);
    reopen_with_statistics(pass, "8M");
    const hid_t list = mode == Mode::kCollective ? pass.chunked({500}, true) : H5P_DEFAULT;
    const hid_t mine = pass.share({4000});
    const Doubles values = counting<double>(4000, 1);
    const Array array(values, memory);
    EXPECT_H5(H5Dwrite(pass.create(stored, pass.space({4000}), list), H5T_NATIVE_DOUBLE, H5S_ALL,
                       mine, pass.transfer, array.data()));
    array.buffer().upload(0, Doubles(4000).data(), 32000);
    expect_in_summary([&] { pass.close(); }, "\"deferred\":" + use);
    pass.reopen(H5F_ACC_RDONLY);
    Doubles found(4000);
    EXPECT_H5(H5Dread(pass.open(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, found.data()));
    EXPECT_TRUE(found == values);
  };
  deferred(Memory::kDevice, Mode::kIndependent, H5T_NATIVE_FLOAT, R"({"calls":8,"bytes":16000})");
  deferred(Memory::kHost, Mode::kIndependent, H5T_NATIVE_DOUBLE, R"({"calls":2,"bytes":32000})");
  deferred(Memory::kDevice, Mode::kCollective, H5T_NATIVE_DOUBLE, R"({"calls":0,"bytes":0})");
}

// Without the wait at the close, what is written behind stays in memory until the program pauses.
struct WrittenBehind : testing::Test {
  static constexpr hsize_t kSize = 40000;

  WrittenBehind() {
    reopen_with(pass, {{"gpuio_write_behind", "8M"}, {"gpuio_wait_at_close", "false"}});
  }

  void write(hid_t dataset) {
    EXPECT_H5(
        H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, pass.share({kSize}), H5P_DEFAULT, array.data()));
  }

  Ints stored(const char* name) {
    pass.reopen(H5F_ACC_RDONLY);
    Ints values(kSize);
    EXPECT_H5(
        H5Dread(pass.open(name), H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
    return values;
  }

  // Their headers take the space that has been freed.
  void expect_new_groups_to_last() {
    constexpr int kGroups = 200;
    for (int i = 0; i < kGroups; ++i)
      H5Gclose(
          H5Gcreate2(pass.file, std::to_string(i).c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    pass.reopen(H5F_ACC_RDONLY);
    int found = 0;
    H5E_BEGIN_TRY {
      for (int i = 0; i < kGroups; ++i)
        found += H5Gclose(H5Gopen2(pass.file, std::to_string(i).c_str(), H5P_DEFAULT)) >= 0 ? 1 : 0;
    }
    H5E_END_TRY;
    EXPECT_EQ(found, kGroups);
  }

  Pass pass{Memory::kDevice, Mode::kIndependent};
  const Array<int> array{counting(kSize, 1)};
};

TEST_F(WrittenBehind, ADeletedDataset) {
  const hid_t dataset = pass.create(H5T_NATIVE_INT, pass.space({kSize}));
  write(dataset);
  H5Dclose(dataset);
  EXPECT_H5(H5Ldelete(pass.file, "data", H5P_DEFAULT));
  expect_new_groups_to_last();
}

TEST_F(WrittenBehind, ADatasetThatIsDeletedWhileOpen) {
  const hid_t dataset = pass.create(H5T_NATIVE_INT, pass.space({kSize}));
  EXPECT_H5(H5Ldelete(pass.file, "data", H5P_DEFAULT));
  write(dataset);
  H5Dclose(dataset);
  expect_new_groups_to_last();
}

TEST_F(WrittenBehind, ADatasetThatNeverGetsAName) {
  const hid_t dataset =
      H5Dcreate_anon(pass.file, H5T_NATIVE_INT, pass.space({kSize}), H5P_DEFAULT, H5P_DEFAULT);
  write(dataset);
  H5Dclose(dataset);
  expect_new_groups_to_last();
}

TEST_F(WrittenBehind, ADatasetThatShrinks) {
  const hid_t dataset =
      pass.create(H5T_NATIVE_INT, pass.space({kSize}, {H5S_UNLIMITED}), pass.chunked({kSize / 8}));
  write(dataset);
  EXPECT_H5(H5Dset_extent(dataset, Dims{0}.data()));
  expect_new_groups_to_last();
}

TEST_F(WrittenBehind, ACopiedDataset) {
  write(pass.create(H5T_NATIVE_INT, pass.space({kSize})));
  barrier();
  EXPECT_H5(H5Ocopy(pass.file, "data", pass.file, "copy", H5P_DEFAULT, H5P_DEFAULT));
  EXPECT_TRUE(stored("copy") == array.values());
}

TEST_F(WrittenBehind, EndsOnceAnObjectHasNoName) {
  for (const bool anonymous : {false, true}) {
    reopen_with_statistics(pass, "8M");
    const hid_t space = pass.space({kSize});
    const hid_t dataset =
        anonymous
            ? pass.keep(H5Dcreate_anon(pass.file, H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT))
            : pass.create(H5T_NATIVE_INT, space);
    EXPECT_H5(anonymous ? 0 : H5Ldelete(pass.file, "data", H5P_DEFAULT));
    write(dataset);
    expect_in_summary([&] { pass.close(); }, R"("deferred":{"calls":0,"bytes":0})");
  }
}

TEST_F(WrittenBehind, GoesOnAfterADelete) {
  reopen_with_statistics(pass, "8M");
  H5Dclose(pass.create(H5T_NATIVE_INT, pass.space({kSize})));
  EXPECT_H5(H5Ldelete(pass.file, "data", H5P_DEFAULT));
  write(pass.create(H5T_NATIVE_INT, pass.space({kSize})));
  expect_in_summary([&] { pass.close(); }, R"("deferred":{"calls":2,"bytes":160000})");
  EXPECT_TRUE(stored("data") == array.values());
}

#if H5_VERSION_GE(1, 14, 0)
// MPI-IO's driver under another name, with a handle that is no MPI file.
TEST(Staging, ADriverThatIsNotKnown) {
  SKIP_ON_REAL_GPU();
  Pass pass(Memory::kDevice, Mode::kCollective);
  pass.close();
  H5FD_t* sample = H5FDopen(pass.path.c_str(), H5F_ACC_RDONLY, pass.access, HADDR_UNDEF);
  H5FD_class_t driver = *sample->cls;
  H5FDclose(sample);
  driver.name = "other";
  driver.value = 300;
  driver.terminate = nullptr;
  driver.get_handle = [](H5FD_t*, hid_t, void** handle) {
    *handle = reinterpret_cast<void*>(1);
    return 0;
  };
  EXPECT_H5(H5Pset_driver(pass.access, pass.keep(H5FDregister(&driver)), nullptr));
  pass.reopen(H5F_ACC_RDWR);
  const hid_t dataset = pass.create(H5T_NATIVE_INT, pass.space({8000}));
  const Array array(counting(8000, 1), rank() == 0 ? Memory::kDevice : Memory::kHost);
  const DriverMeter meter;
  EXPECT_H5(
      H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, pass.share({8000}), pass.transfer, array.data()));
  EXPECT_LE(meter.read().largest_copy, 4096U);
  pass.reopen(H5F_ACC_RDONLY);
  Ints found(8000);
  EXPECT_H5(H5Dread(pass.open(), H5T_NATIVE_INT, H5S_ALL, H5S_ALL, pass.transfer, found.data()));
  EXPECT_TRUE(found == array.values());
}

// The first rank lists one more dataset than the others. Each has an odd number of shorts.
void write_and_read_batch(Pass& pass, size_t datasets, hsize_t each, hid_t properties) {
  const Dims shape{each * ranks()};
  std::vector<hid_t> sets, types, memory, file;
  std::vector<void*> from, into;
  for (size_t i = 0; i < datasets; ++i) {
    const bool wide = i % 2 == 1;
    sets.push_back(pass.create(wide ? H5T_NATIVE_FLOAT : H5T_NATIVE_SHORT, pass.space(shape),
                               properties, std::to_string(i).c_str()));
    types.push_back(wide ? H5T_NATIVE_DOUBLE : H5T_NATIVE_SHORT);
    memory.push_back(H5S_BLOCK);
    file.push_back(pass.share(shape));
    from.push_back(pass.buffer(8 * each));
    into.push_back(pass.buffer(8 * each));
  }
  H5Fflush(pass.file, H5F_SCOPE_GLOBAL);
  const size_t count = datasets - (rank() == 0 ? 0 : 1);
  EXPECT_H5(H5Dwrite_multi(count, sets.data(), types.data(), memory.data(), file.data(),
                           pass.transfer, const_cast<const void**>(from.data())));
  EXPECT_H5(H5Dread_multi(count, sets.data(), types.data(), memory.data(), file.data(),
                          pass.transfer, into.data()));
}

TEST(Staging, RanksListDifferentDatasets) {
  for (const bool metadata : {false, true}) {
    for (const bool chunks : {false, true}) {
      compare({Mode::kCollective}, [&](Pass& pass) {
        H5Pset_all_coll_metadata_ops(pass.access, metadata);
        pass.reopen(H5F_ACC_RDWR);
        write_and_read_batch(pass, chunks ? 2 : 9, chunks ? 3001 : 201,
                             chunks ? pass.chunked({500}) : H5P_DEFAULT);
      });
    }
  }
}

TEST(Staging, ABatchTakesNoMoreWritesThanFromTheHost) {
  std::vector<int> writes;
  compare({Mode::kCollective}, [&](Pass& pass) {
    const FileSpy spy(pass.path);
    write_and_read_batch(pass, 40, 11, H5P_DEFAULT);
    int count = 0;
    for (const FileSpyTransfer& transfer : spy.transfers()) count += transfer.writes ? 1 : 0;
    MPI_Allreduce(&count, &writes.emplace_back(), 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  });
  EXPECT_GT(writes[1], 0);
  EXPECT_LE(writes[1], writes[0]);
}
#else
TEST(Staging, Batches) { GTEST_SKIP() << "needs HDF5 1.14"; }
#endif

TEST(Sweep, AConvertedCollective) {
  SKIP_ON_REAL_GPU();
  Pass pass(Memory::kDevice, Mode::kCollective);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  // The first rank has more windows.
  const hsize_t size = rank() == 0 ? 1500 : 300;
  const hid_t dataset = pass.create(H5T_NATIVE_FLOAT, pass.space({1500U * ranks()}));
  const hid_t part = pass.slab({1500U * ranks()}, {1500U * rank()}, {size});
  const hid_t packed = pass.space({size});
  const Doubles right = counting<double>(size, 1);
  const Array device(right);
  Doubles host;
  const auto move = [&](auto call, double* data) {
    return call(dataset, H5T_NATIVE_DOUBLE, packed, part, pass.transfer, data) >= 0;
  };
  FaultSweep{[&] { EXPECT_TRUE(move(H5Dwrite, (host = Doubles(size)).data())); },
             [&] { return move(H5Dwrite, device.data()); },
             [&] { EXPECT_TRUE(move(H5Dread, host.data()) && host == right); }}
      .run();
  FaultSweep{[&] { device.buffer().upload(0, Doubles(size).data(), 8 * size); },
             [&] { return move(H5Dread, device.data()); },
             [&] { EXPECT_TRUE(device.values() == right); }}
      .run();
}

}  // namespace
}  // namespace suite
