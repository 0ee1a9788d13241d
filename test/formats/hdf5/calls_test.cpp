#include <hdf5_hl.h>

#include <array>

#include "formats/hdf5/harness.h"

namespace suite {
namespace {

TEST(Calls, Attributes) {
  compare({Mode::kSerial}, [](Pass& pass) {
    const hid_t attribute = pass.keep(
        H5Acreate2(pass.file, "a", H5T_IEEE_F64BE, pass.space({7, 9}), H5P_DEFAULT, H5P_DEFAULT));
    EXPECT_H5(H5Awrite(attribute, H5T_NATIVE_FLOAT, pass.buffer(252)));
    EXPECT_H5(H5Aread(attribute, H5T_NATIVE_DOUBLE, pass.buffer(600)));
  });
}

TEST(Calls, HighLevel) {
  compare({Mode::kSerial}, [](Pass& pass) {
    const hsize_t size = 5000;
    const auto floats = [&] { return static_cast<float*>(pass.buffer(4 * size)); };
    EXPECT_H5(H5LTmake_dataset_float(pass.file, "data", 1, &size, floats()));
    EXPECT_H5(H5LTread_dataset_float(pass.file, "data", floats()));
    EXPECT_H5(H5LTset_attribute_float(pass.file, "data", "a", floats(), 10));
    EXPECT_H5(H5LTget_attribute_float(pass.file, "data", "a", floats()));
  });
}

TEST(Calls, RawChunks) {
  compare({Mode::kSerial}, [](Pass& pass) {
    const hid_t dataset = pass.create(H5T_NATIVE_INT, pass.space({200}), pass.chunked({100}));
    const hsize_t at = 100;
    uint32_t filters = 0;
    EXPECT_H5(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, &at, 400, pass.buffer(400)));
#if H5_VERS_MAJOR >= 2
    for (size_t room : {399, 400, 500}) {
      EXPECT_H5(H5Dread_chunk2(dataset, H5P_DEFAULT, &at, &filters, pass.buffer(500), &room));
      EXPECT_EQ(room, 400U);
    }
    EXPECT_H5(H5Dread_chunk1(dataset, H5P_DEFAULT, &at, &filters, pass.buffer(500)));
#else
    EXPECT_H5(H5Dread_chunk(dataset, H5P_DEFAULT, &at, &filters, pass.buffer(500)));
#endif
  });
}

TEST(Calls, ThoseThatWorkOnABuffer) {
  compare({Mode::kSerial}, [](Pass& pass) {
    const hid_t type = H5T_NATIVE_INT;
    const hid_t part = pass.slab({6, 10}, {1, 2}, {3, 4});
    // These end with the last selected element.
    const auto fresh = [&] { return pass.buffer(144); };
    EXPECT_H5(H5Dfill(pass.buffer(4), H5T_NATIVE_FLOAT, fresh(), type, part));
    const H5D_operator_t add = [](void* element, hid_t, unsigned, const hsize_t* at, void*) {
      *static_cast<int*>(element) ^= static_cast<int>(at[0] * 10 + at[1]);
      return at[0] == 3 ? 5 : 0;
    };
    EXPECT_EQ(H5Diterate(fresh(), type, part, add, nullptr), 5);
    EXPECT_H5(H5Dgather(part, fresh(), type, 48, fresh(), nullptr, nullptr));
    const H5D_scatter_func_t give = [](const void** data, size_t* size, void* from) {
      *data = from;
      *size = 24;
      return 0;
    };
    EXPECT_H5(H5Dscatter(give, fresh(), type, part, fresh()));
    EXPECT_H5(H5Tconvert(H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE, 18, fresh(), nullptr, H5P_DEFAULT));
    const hid_t list = pass.chunked({4});
    EXPECT_H5(H5Pset_fill_value(list, H5T_NATIVE_FLOAT, pass.buffer(4)));
    EXPECT_H5(H5Pget_fill_value(list, H5T_NATIVE_DOUBLE, pass.buffer(12)));
    H5Fflush(pass.file, H5F_SCOPE_GLOBAL);
    const Array image(std::vector<char>(65536), pass.memory);
    EXPECT_GT(H5Fget_file_image(pass.file, image.data(), 65536), 0);
    EXPECT_EQ(std::string(&image.values()[1], 3), "HDF");
  });
}

TEST(Calls, MultiAndAsync) {
#if H5_VERSION_GE(1, 14, 0)
  compare(kEveryMode, [](Pass& pass) {
    const Dims shape{60, 100};
    hid_t sets[] = {pass.create(H5T_NATIVE_INT, pass.space(shape)),
                    pass.create(H5T_STD_I64BE, pass.space(shape), pass.chunked({7, 30}), "other")};
    hid_t types[] = {H5T_NATIVE_INT, H5T_NATIVE_INT};
    hid_t memory[] = {H5S_BLOCK, H5S_ALL};
    hid_t file[] = {pass.share(shape), pass.share(shape)};
    const hid_t list = pass.transfer;
    const hid_t events = H5EScreate();
    const auto fresh = [&] { return pass.buffer(24000); };
    const void* from[] = {fresh(), fresh(), fresh(), fresh()};
    void* into[] = {fresh(), fresh(), fresh(), fresh()};
    EXPECT_H5(H5Dwrite_multi(2, sets, types, memory, file, list, from));
    EXPECT_H5(H5Dread_multi_async(2, sets, types, memory, file, list, into, events));
    EXPECT_H5(H5Dwrite_multi_async(2, sets, types, memory, file, list, from + 2, events));
    EXPECT_H5(H5Dread_multi(2, sets, types, memory, file, list, into + 2));
    EXPECT_H5(H5Dwrite_async(sets[1], types[1], H5S_BLOCK, file[1], list, fresh(), events));
    EXPECT_H5(H5Dread_async(sets[1], types[1], H5S_BLOCK, file[1], list, fresh(), events));
    if (pass.mode == Mode::kSerial) {
      const hid_t attribute = pass.keep(
          H5Acreate2(pass.file, "a", types[0], pass.space({9}), H5P_DEFAULT, H5P_DEFAULT));
      EXPECT_H5(H5Awrite_async(attribute, types[0], fresh(), events));
      EXPECT_H5(H5Aread_async(attribute, types[0], fresh(), events));
    }
    EXPECT_H5(H5ESclose(events));
  });
#else
  GTEST_SKIP() << "needs HDF5 1.14";
#endif
}

// What the application's error handler finds on the stack. The call must fail, and report once.
std::string complaint(const std::function<herr_t()>& call) {
  std::vector<std::string> reports;
  H5E_auto2_t handler = nullptr;
  void* handler_data = nullptr;
  H5Eget_auto2(H5E_DEFAULT, &handler, &handler_data);
  const H5E_auto2_t collect = [](hid_t stack, void* all) {
    const H5E_walk2_t append = [](unsigned, const H5E_error2_t* error, void* text) {
      *static_cast<std::string*>(text) += std::string(error->func_name) + ": " + error->desc + '\n';
      return 0;
    };
    return H5Ewalk2(stack, H5E_WALK_DOWNWARD, append,
                    &static_cast<std::vector<std::string>*>(all)->emplace_back());
  };
  H5Eset_auto2(H5E_DEFAULT, collect, &reports);
  EXPECT_LT(call(), 0);
  EXPECT_GT(H5Eget_num(H5E_DEFAULT), 0);
  H5Eset_auto2(H5E_DEFAULT, handler, handler_data);
  EXPECT_EQ(reports.size(), 1U);
  return reports.empty() ? "" : reports[0];
}

void expect_failed_write(Pass& pass, hid_t dataset, hid_t type, hid_t memory_space,
                         hid_t file_space, const void* data, const char* reason) {
  const std::string found = complaint(
      [&] { return H5Dwrite(dataset, type, memory_space, file_space, pass.transfer, data); });
  EXPECT_NE(found.find(reason), std::string::npos) << found;
}

TEST(Errors, VariableLength) {
  Pass pass(Memory::kDevice, Mode::kSerial);
  const hid_t text = pass.keep(H5Tcopy(H5T_C_S1));
  H5Tset_size(text, H5T_VARIABLE);
  const hid_t record = pass.keep(H5Tcreate(H5T_COMPOUND, 16));
  H5Tinsert(record, "name", 8, text);
  for (const hid_t type : {text, record, pass.keep(H5Tvlen_create(H5T_NATIVE_INT))}) {
    const hid_t dataset =
        pass.create(type, pass.space({4}), H5P_DEFAULT, std::to_string(type).c_str());
    expect_failed_write(pass, dataset, type, H5S_ALL, H5S_ALL, pass.buffer(64), "variable-length");
  }
}

TEST(Errors, HostStructuresThatPointToTheDevice) {
  Pass pass(Memory::kDevice, Mode::kSerial);
  struct Record {
    int number;
    std::array<hvl_t, 2> lists;  // Of strings.
  };
  const hid_t text = pass.keep(H5Tcopy(H5T_C_S1));
  H5Tset_size(text, H5T_VARIABLE);
  const hsize_t two = 2;
  const hid_t type = pass.keep(H5Tcreate(H5T_COMPOUND, sizeof(Record)));
  H5Tinsert(type, "number", offsetof(Record, number), H5T_NATIVE_INT);
  H5Tinsert(type, "lists", offsetof(Record, lists),
            pass.keep(H5Tarray_create2(pass.keep(H5Tvlen_create(text)), 1, &two)));
  const hid_t dataset = pass.create(type, pass.space({2}));
  const hid_t attribute =
      pass.keep(H5Acreate2(pass.file, "a", type, pass.space({2}), H5P_DEFAULT, H5P_DEFAULT));

  std::array<const void*, 3> good{"one", nullptr, "three"};
  std::array<const void*, 2> bad{"one", pass.buffer(8)};
  std::array<Record, 2> records{};
  records[0].lists = {{{good.size(), good.data()}, {0, pass.buffer(8)}}};
  EXPECT_H5(H5Awrite(attribute, type, records.data()));
  for (const hvl_t list : {hvl_t{bad.size(), bad.data()}, hvl_t{1, pass.buffer(8)}}) {
    records[1].lists[1] = list;
    const char* reason = "points to device memory";
    expect_failed_write(pass, dataset, type, H5S_ALL, H5S_ALL, records.data(), reason);
    EXPECT_NE(complaint([&] { return H5Awrite(attribute, type, records.data()); }).find(reason),
              std::string::npos);
    const hid_t first = pass.slab({2}, {0}, {1});
    EXPECT_H5(H5Dwrite(dataset, type, first, first, H5P_DEFAULT, records.data()));
  }
}

TEST(Errors, BadArguments) {
  Pass pass(Memory::kDevice, Mode::kSerial);
  const hid_t type = H5T_NATIVE_INT;
  const hid_t dataset = pass.create(type, pass.space({1 << 20}));
  void* data = pass.buffer(400);
  expect_failed_write(pass, dataset, type, H5S_ALL, H5S_ALL, data, "overruns");
  expect_failed_write(pass, dataset, type, pass.space({100}), H5S_ALL, data, "different numbers");
  expect_failed_write(pass, -1, type, H5S_ALL, H5S_ALL, data, "dataset");
  pass.reopen(H5F_ACC_RDONLY);
  expect_failed_write(pass, pass.open(), type, H5S_ALL, pass.slab({1 << 20}, {0}, {100}), data,
                      "no write intent");
}

TEST(Errors, CoordinatesInDeviceMemory) {
  Pass pass(Memory::kDevice, Mode::kSerial);
  const hid_t space = pass.space({10});
  const hsize_t one = 1;
  const Array device(Dims{1});
  for (const std::string& found :
       {complaint([&] {
          return H5Sselect_hyperslab(space, H5S_SELECT_SET, &one, nullptr, device.data(), nullptr);
        }),
        complaint([&] { return H5Sselect_elements(space, H5S_SELECT_SET, 1, device.data()); })}) {
    EXPECT_NE(found.find("is in device memory"), std::string::npos) << found;
  }
}

TEST(Errors, OneRankFaultsInMidCollective) {
  SKIP_ON_REAL_GPU();
  Pass pass(Memory::kDevice, Mode::kCollective);
  const hid_t dataset = pass.create(H5T_STD_I32BE, pass.space({60000}));
  void* data = pass.buffer(240000);
  std::optional<DriverFault> fault;
  if (rank() == 0) fault.emplace(SOFTGPU_ANY_COPY, 3, SOFTGPU_FAIL_ONCE);
  expect_failed_write(pass, dataset, H5T_STD_I32LE, H5S_ALL, pass.share({60000}), data,
                      gpu().crash_error().name);
}

}  // namespace
}  // namespace suite
