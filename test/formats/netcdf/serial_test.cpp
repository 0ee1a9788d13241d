// Files of one process. All but the test of growth expect windows of 4 KiB.
#include <map>

#include "formats/netcdf/harness.h"

namespace suite {
namespace {

template <class T>
Bytes numbers(int seed) {
  std::vector<T> values(9000);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<T>((i * 7 + seed) % 101);
  const auto* bytes = reinterpret_cast<const unsigned char*>(values.data());
  return {bytes, bytes + values.size() * sizeof(T)};
}

int perform(const std::string& verb, char form, const std::string& type, int file, int variable,
            void* data) {
  const std::string name = "nc_" + verb + "_var" + (form == ' ' ? "" : std::string{form}) + type;
  const size_t start[]{1, 2, 3}, count[]{4, 19, 15};
  const ptrdiff_t stride[]{1, 2, 2}, imap[]{1, 100, 5};
  std::vector<const void*> all{start, count, stride, imap};
  all.resize(std::string(" 1asm").find(form));
  all.resize(5, data);
  return call_by_name(name, file, variable, all);
}

TEST(Serial, EveryFormAndType) {
  const std::map<std::string, Bytes (*)(int)> types{
      {"", numbers<short>},        {"_text", numbers<char>},     {"_schar", numbers<char>},
      {"_uchar", numbers<char>},   {"_ubyte", numbers<char>},    {"_short", numbers<short>},
      {"_ushort", numbers<short>}, {"_int", numbers<int>},       {"_uint", numbers<int>},
      {"_long", numbers<long>},    {"_longlong", numbers<long>}, {"_ulonglong", numbers<long>},
      {"_float", numbers<float>},  {"_double", numbers<double>}};
  compare({kClassic, kNetcdf4}, [&](Pass& pass) {
    for (const auto& [type, make] : types) {
      const nc_type stored = type.empty() ? NC_SHORT : type == "_text" ? NC_CHAR : NC_FLOAT;
      for (int form = 0; form < 5; ++form) pass.define(stored, {5, 40, 33});
    }
    EXPECT_NC(nc_enddef(pass));
    int variable = 0;
    for (const auto& [type, make] : types) {
      for (const char form : std::string(" 1asm")) {
        SCOPED_TRACE(form + type);
        EXPECT_NC(perform("put", form, type, pass, variable, pass.buffer(make(variable))));
        EXPECT_NC(perform("get", form, type, pass, variable++, pass.buffer(make(0))));
      }
    }
  });
}

TEST(Serial, BytesAreTheFormatsAsPosixSeesThem) {
  Pass pass(Memory::kDevice, kClassic);
  const int variable = pass.define(NC_FLOAT, {2});
  EXPECT_NC(nc_enddef(pass));
  EXPECT_NC(nc_put_var_double(pass, variable, pass.buffer(Doubles{1, -2.5})));
  const Bytes file = pass.results().back();
  EXPECT_BYTES(Bytes(file.end() - 8, file.end()), Bytes{0x3f, 0x80, 0, 0, 0xc0, 0x20, 0, 0});
}

TEST(Serial, AValueOutOfRangeIsReportedAndStopsNothing) {
  compare({kClassic, kNetcdf4}, [](Pass& pass) {
    const int variable = pass.define(NC_FLOAT, {4000});
    EXPECT_NC(nc_enddef(pass));
    EXPECT_EQ(nc_put_var_double(pass, variable, pass.buffer(awkward_doubles(4000, 1000))),
              NC_ERANGE);
    EXPECT_EQ(nc_get_var_int(pass, variable, pass.buffer(Ints(4000))), NC_ERANGE);
    pass.note(nc_get_var_double(pass, variable, pass.buffer(Doubles(4000))));
  });
}

TEST(Serial, Quantizing) {
#if NC_HAS_QUANTIZE
  for (const int how : {NC_QUANTIZE_BITGROOM, NC_QUANTIZE_GRANULARBR, NC_QUANTIZE_BITROUND}) {
    for (const Sizes& shape : {Sizes{7, 33, 31}, Sizes{3, 3, 1001}, Sizes{7, 9, 130}}) {
      compare({kNetcdf4}, [&](Pass& pass) {
        Doubles values = counting<double>(shape[0] * shape[1] * shape[2], 1);
        for (double& value : values) value = std::sqrt(value);
        for (const nc_type type : {NC_FLOAT, NC_DOUBLE}) {
          const int variable = pass.define(type, shape);
          EXPECT_NC(nc_def_var_quantize(pass, variable, how, 3));
          if (type == NC_FLOAT)
            nc_def_var_chunking(pass, variable, NC_CHUNKED, Sizes{3, 3, 5}.data());
          EXPECT_NC(nc_put_var_double(pass, variable, pass.buffer(values)));
        }
      });
    }
  }
#else
  GTEST_SKIP() << "needs netCDF 4.9";
#endif
}

TEST(Serial, BitGroomInAConvertingReadAndAMappedWrite) {
#if NC_HAS_QUANTIZE
  compare({kNetcdf4}, [](Pass& pass) {
    const Sizes zero{0, 0}, shape{77, 61};
    Doubles values = counting<double>(4697, 1);
    for (double& value : values) value = std::sqrt(value);
    const ptrdiff_t transposed[]{1, 77}, rows[]{61, 1};
    for (const ptrdiff_t* imap : {transposed, rows}) {
      const int variable = pass.define(NC_FLOAT, shape);
      EXPECT_NC(nc_def_var_quantize(pass, variable, NC_QUANTIZE_BITGROOM, 3));
      EXPECT_NC(nc_put_varm_double(pass, variable, zero.data(), shape.data(), nullptr, imap,
                                   pass.buffer(values)));
      EXPECT_NC(nc_get_var_double(pass, variable, pass.buffer(values)));
    }
  });
#else
  GTEST_SKIP() << "needs netCDF 4.9";
#endif
}

TEST(Serial, AVariableThatIsShorterThanTwoUnlimitedDimensions) {
  compare({kNetcdf4}, [](Pass& pass) {
    const Ints dimensions{pass.dimension(NC_UNLIMITED), pass.dimension(NC_UNLIMITED)};
    const int* values = pass.buffer(counting(4200, 1));
    for (const Sizes& count : {Sizes{60, 70}, Sizes{20, 30}})
      EXPECT_NC(nc_put_vara_int(pass, pass.define_over(NC_INT, dimensions), Sizes(2).data(),
                                count.data(), values));
    EXPECT_NC(nc_get_var_int(pass, 1, pass.buffer(counting(4200, -9000))));
  });
}

TEST(Serial, CoordinatesInDeviceMemory) {
  Pass pass(Memory::kDevice, kNetcdf4);
  const int id = pass.define(NC_INT, {4});
  const size_t one = 1;
  int value = 0;
  testing::internal::CaptureStderr();
  EXPECT_EQ(nc_put_vara_int(pass, id, pass.buffer(Sizes{1}), &one, &value), NC_EINVAL);
  EXPECT_EQ(nc_get_vara_int(pass, id, &one, pass.buffer(Sizes{1}), pass.buffer(Ints(1))),
            NC_EINVAL);
  EXPECT_NE(testing::internal::GetCapturedStderr().find("is in device memory"), std::string::npos);
}

TEST(Serial, RecordsThatWereNeverWritten) {
  compare({kClassic, kNetcdf4}, [](Pass& pass) {
    const Ints dimensions{pass.dimension(NC_UNLIMITED), pass.dimension(700)};
    const int longer = pass.define_over(NC_FLOAT, dimensions);
    const int shorter = pass.define_over(NC_FLOAT, dimensions);
    EXPECT_NC(nc_def_var_fill(pass, shorter, 0, pass.buffer(std::vector{-7.5F})));
    EXPECT_NC(nc_enddef(pass));
    const Sizes zero{0, 0};
    const double* values = pass.buffer(counting<double>(4200, 1));
    EXPECT_NC(nc_put_vara_double(pass, longer, zero.data(), Sizes{6, 700}.data(), values));
    EXPECT_NC(nc_put_vara_double(pass, shorter, zero.data(), Sizes{2, 700}.data(), values));
    const Array in(Doubles(4200), pass.memory);
    EXPECT_NC(nc_get_var_double(pass, shorter, in.data()));
    Doubles expected = counting<double>(1400, 1);
    expected.resize(4200, -7.5);
    EXPECT_TRUE(in.values() == expected);
    EXPECT_NC(nc_get_var_float(pass, shorter, pass.buffer(std::vector<float>(4200))));
  });
}

TEST(Serial, WithoutFillAReadLeavesMissingChunksAlone) {
  compare({kNetcdf4}, [](Pass& pass) {
    const int variable = pass.define(NC_INT, {5000});
    EXPECT_NC(nc_def_var_chunking(pass, variable, NC_CHUNKED, Sizes{500}.data()));
    EXPECT_NC(nc_def_var_fill(pass, variable, 1, nullptr));
    EXPECT_NC(nc_put_vara_int(pass, variable, Sizes{0}.data(), Sizes{1000}.data(),
                              pass.buffer(counting(1000, 1))));
    EXPECT_NC(nc_get_var_int(pass, variable, pass.buffer(counting(5000, -9000))));
  });
}

TEST(Serial, AttributesScalarsAndCompounds) {
  compare({kClassic, kNetcdf4}, [](Pass& pass) {
    const int scalar = pass.define(NC_FLOAT, {});
    EXPECT_NC(nc_put_att_double(pass, scalar, "a", NC_SHORT, 3, pass.buffer(Doubles{1, 2, 3})));
    EXPECT_NC(nc_put_att(pass, scalar, "b", NC_INT, 2, pass.buffer(Ints{4, 5})));
    EXPECT_NC(nc_put_att_text(pass, NC_GLOBAL, "c", 2, pass.buffer(std::vector{'h', 'i'})));
    EXPECT_NC(nc_get_att_int(pass, scalar, "a", pass.buffer(Ints(4, 9))));
    EXPECT_NC(nc_get_att(pass, scalar, "b", pass.buffer(Ints(4, 9))));
    EXPECT_NC(nc_get_att_text(pass, NC_GLOBAL, "c", pass.buffer(std::vector(3, 'x'))));
    EXPECT_EQ(nc_get_att_int(pass, scalar, "absent", pass.buffer(Ints(1))), NC_ENOTATT);
    EXPECT_NC(nc_inq_var_fill(pass, scalar, nullptr, pass.buffer(Ints(2, 9))));
    EXPECT_NC(nc_enddef(pass));
    EXPECT_NC(nc_put_var1_double(pass, scalar, nullptr, pass.buffer(Doubles{0.1})));
    EXPECT_NC(nc_get_var_double(pass, scalar, pass.buffer(Doubles(2))));
  });
  compare({kNetcdf4}, [](Pass& pass) {
    nc_type pair = NC_NAT;
    EXPECT_NC(nc_def_compound(pass, 8, "pair", &pair));
    EXPECT_NC(nc_insert_compound(pass, pair, "a", 0, NC_INT));
    EXPECT_NC(nc_insert_compound(pass, pair, "b", 4, NC_INT));
    const int variable = pass.define(pair, {1500});
    EXPECT_NC(nc_put_var(pass, variable, pass.buffer(counting(3000, 1))));
    EXPECT_NC(nc_get_var(pass, variable, pass.buffer(Ints(3000))));
  });
}

TEST(Serial, BadArgumentsGetTheLibrarysStatusAndMoveNothing) {
  compare({kClassic, kNetcdf4}, [](Pass& pass) {
    const int id = pass.define(NC_INT, {3000});
    EXPECT_NC(nc_enddef(pass));
    int* data = pass.buffer(counting(3000, 1));
    const size_t zero = 0, four = 4, all = 3000, beyond = 9000000;
    const ptrdiff_t none = 0, two = 2;
    pass.statuses = {nc_put_vara_int(pass, id, &zero, &beyond, data),
                     nc_get_vara_int(pass, id, &four, &all, data),
                     nc_get_vara_int(pass, id, &beyond, &four, data),
                     nc_get_var1_int(pass, id, &all, data),
                     nc_get_vara_int(pass, id, nullptr, &four, data),
                     nc_get_vars_int(pass, id, &zero, &four, &none, data),
                     nc_get_var_int(pass, id + 1, data),
                     nc_get_var_int(-1, id, data),
                     nc_get_var_text(pass, id, reinterpret_cast<char*>(data))};
    EXPECT_EQ(std::count(pass.statuses.begin(), pass.statuses.end(), NC_NOERR), 0);
    EXPECT_NC(nc_put_vars_int(pass, id, &all, &zero, &two, data));
  });
}

TEST(Serial, WhatCannotWorkSaysWhy) {
  Pass pass(Memory::kDevice, kNetcdf4);
  const int strings = pass.define(NC_STRING, {4});
  const int large = pass.define(NC_INT, {1 << 20});
  auto* pointers = pass.buffer(std::vector<const char*>(4));
  testing::internal::CaptureStderr();
  EXPECT_EQ(nc_put_var_string(pass, strings, pointers), NC_EINVAL);
  EXPECT_EQ(nc_get_var(pass, strings, pointers), NC_EINVAL);
  EXPECT_EQ(nc_put_att_string(pass, strings, "a", 4, pointers), NC_EINVAL);
  EXPECT_EQ(nc_put_var(pass, large, pointers), NC_EINVAL);
  const char* on_host[]{"one", nullptr, "three", pass.buffer(std::vector<char>(8))};
  EXPECT_NC(nc_put_att_string(pass, strings, "a", 1, on_host));
  EXPECT_EQ(nc_put_att_string(pass, strings, "a", 4, on_host), NC_EINVAL);
  EXPECT_EQ(nc_put_var_string(pass, strings, on_host), NC_EHDFERR);
  nc_type list = NC_NAT;
  EXPECT_NC(nc_def_vlen(pass, "list", NC_INT, &list));
  const nc_vlen_t element{1, pointers};
  EXPECT_EQ(nc_put_att(pass, strings, "b", list, 1, &element), NC_EINVAL);
  const std::string said = testing::internal::GetCapturedStderr();
  EXPECT_NE(said.find("variable-length data cannot be in device memory"), std::string::npos);
  EXPECT_NE(said.find("overruns its device allocation"), std::string::npos);
}

TEST(Serial, ANestedPointerToTheDeviceIsRefused) {
  struct Record {
    int number;
    nc_vlen_t lists[2];
  };
  Pass pass(Memory::kDevice, kNetcdf4);
  nc_type list = NC_NAT;
  nc_type record = NC_NAT;
  nc_type records = NC_NAT;
  const int two = 2;
  EXPECT_NC(nc_def_vlen(pass, "list", NC_INT, &list));
  EXPECT_NC(nc_def_compound(pass, sizeof(Record), "record", &record));
  EXPECT_NC(nc_insert_compound(pass, record, "number", offsetof(Record, number), NC_INT));
  EXPECT_NC(
      nc_insert_array_compound(pass, record, "lists", offsetof(Record, lists), list, 1, &two));
  EXPECT_NC(nc_def_vlen(pass, "records", record, &records));
  const int strings = pass.define(NC_STRING, {4});
  int on_host = 7;
  Record values[]{{1, {{1, &on_host}, {1, &on_host}}}, {2, {{1, &on_host}, {1, &on_host}}}};
  const nc_vlen_t all{2, values};
  EXPECT_NC(nc_put_att(pass, NC_GLOBAL, "a", record, 2, values));
  EXPECT_NC(nc_put_att(pass, NC_GLOBAL, "b", records, 1, &all));

  values[1].lists[1].p = pass.buffer(std::vector<int>(1));
  const char* text = pass.buffer(std::vector<char>(8));
  testing::internal::CaptureStderr();
  EXPECT_NC(nc_put_att(pass, NC_GLOBAL, "c", record, 1, values));
  EXPECT_EQ(nc_put_att(pass, NC_GLOBAL, "d", record, 2, values), NC_EINVAL);
  EXPECT_EQ(nc_put_att(pass, NC_GLOBAL, "e", records, 1, &all), NC_EINVAL);
  EXPECT_EQ(nc_def_var_fill(pass, strings, 0, static_cast<const void*>(&text)), NC_EINVAL);
  const std::string said = testing::internal::GetCapturedStderr();
  EXPECT_NE(said.find("variable-length data cannot be in device memory"), std::string::npos);
}

TEST(Growth, IsBoundedWithConversion) {
  SKIP_IF(!PeakGrowth::measurable(), "the kernel cannot reset the high-water mark");
  constexpr size_t kElements = 16 << 20;
  Pass pass(Memory::kDevice, kNetcdf4);
  const int variable = pass.define(NC_FLOAT, {kElements});
  const Array array(Doubles(kElements, 0.1));
  const PeakGrowth growth;
  EXPECT_NC(nc_put_var_double(pass, variable, array.data()));
  EXPECT_NC(nc_get_var_double(pass, variable, array.data()));
  EXPECT_LE(growth.mebibytes(), 20);
  EXPECT_TRUE(array.values() == Doubles(kElements, 0.1F));
}

}  // namespace
}  // namespace suite
