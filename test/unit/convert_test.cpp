// The CPU's vector conversions, against casts and reversals of one number at a time.
#include "layout/convert.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <vector>

namespace gpuio {
namespace {

using Data = std::vector<std::byte>;

Data noise(Bytes size) {
  std::mt19937 random(static_cast<unsigned>(size));
  Data data(size);
  for (std::byte& byte : data) byte = static_cast<std::byte>(random());
  return data;
}

Data reversed(Data data, Bytes width) {
  for (auto word = data.begin(); word != data.end(); word += width)
    std::reverse(word, word + width);
  return data;
}

template <class From, class To>
Data cast(const Data& data) {
  Data result(data.size() / sizeof(From) * sizeof(To));
  for (std::size_t i = 0; i < data.size() / sizeof(From); ++i) {
    From from;
    std::memcpy(&from, &data[i * sizeof from], sizeof from);
    const To to = static_cast<To>(from);
    std::memcpy(&result[i * sizeof to], &to, sizeof to);
  }
  return result;
}

TEST(Convert, SwapsEveryWidthAndCountInPlace) {
  for (const Bytes width : {1, 2, 4, 8}) {
    for (Bytes count = 1; count < 70; ++count) {
      Data data = noise(width * count);
      const Data expected = reversed(data, width);
      swap_bytes(width, data.data(), data.data(), count);
      ASSERT_EQ(data, expected) << count << " of " << width;
    }
  }
}

TEST(Convert, NarrowsAndWidensInPlace) {
  for (const ByteOrder order : {ByteOrder::native, ByteOrder::big_endian}) {
    const Bytes word = order == ByteOrder::native ? 1 : 4;
    for (const Bytes count : {1, 3, 4, 7, 8, 9, 5001}) {
      Data data = noise(8 * count);
      const Data floats = reversed(cast<double, float>(data), word);
      narrow_doubles(data.data(), data.data(), count, order);
      EXPECT_EQ(Data(data.begin(), data.begin() + 4 * count), floats) << count;

      const Data stored = noise(4 * count);
      std::copy(stored.begin(), stored.end(), data.begin() + 4 * count);
      widen_floats(data.data() + 4 * count, data.data(), count, order);
      EXPECT_EQ(data, (cast<float, double>(reversed(stored, word)))) << count;
    }
  }
}

}  // namespace
}  // namespace gpuio
