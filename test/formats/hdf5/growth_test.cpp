// Run each test in a process of its own, or memory kept from an earlier one hides in the baseline.
#include <cstdlib>

#include "formats/hdf5/harness.h"

namespace suite {
namespace {

// A row is a MiB of doubles. TEST_MIB is their number.
void check_growth(Mode mode, hid_t stored, bool deflate, double most) {
  const char* setting = std::getenv("TEST_MIB");
  const hsize_t rows = setting != nullptr ? std::atoi(setting) : 120;
  constexpr hsize_t kRow = kMiB / sizeof(double);
  Pass pass(Memory::kDevice, mode);
  const auto buffer = allocate(Memory::kDevice, rows * kMiB);
  const auto row_of = [](hsize_t row) {
    return std::vector<double>(kRow, static_cast<double>(row));
  };
  for (hsize_t row = 0; row < rows; ++row) buffer->upload(row * kMiB, row_of(row).data(), kMiB);
  const hid_t dataset = pass.create(stored, pass.space({rows, kRow}),
                                    deflate ? pass.chunked({rows / 2, 1024}, true) : H5P_DEFAULT);

  SKIP_IF(!PeakGrowth::measurable(), "the kernel cannot reset the high-water mark");
  const PeakGrowth growth;
  EXPECT_H5(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, pass.transfer, buffer->data()));
  for (hsize_t row = 0; row < rows; ++row) buffer->upload(row * kMiB, row_of(rows).data(), kMiB);
  EXPECT_H5(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, pass.transfer, buffer->data()));
  EXPECT_LE(growth.mebibytes(), most);

  std::vector<double> found(kRow);
  for (hsize_t row = 0; row < rows; ++row) {
    buffer->download(row * kMiB, found.data(), kMiB);
    EXPECT_TRUE(found == row_of(row)) << "row " << row;
  }
}

TEST(Growth, Plain) { check_growth(Mode::kIndependent, H5T_NATIVE_DOUBLE, false, 12); }
TEST(Growth, Conversion) { check_growth(Mode::kCollective, H5T_NATIVE_FLOAT, false, 24); }
TEST(Growth, Deflate) { check_growth(Mode::kSerial, H5T_NATIVE_DOUBLE, true, 24); }
TEST(Growth, CollectiveDeflate) { check_growth(Mode::kCollective, H5T_NATIVE_DOUBLE, true, 72); }

// TEST_POINTS is their number. They swap the elements of each pair.
TEST(Growth, Points) {
  SKIP_IF(!PeakGrowth::measurable(), "the kernel cannot reset the high-water mark");
  const char* setting = std::getenv("TEST_POINTS");
  const hsize_t count = setting != nullptr ? std::atoi(setting) : 1000000;
  Pass pass(Memory::kDevice, Mode::kSerial);
  const hid_t file = pass.space({count});
  const hid_t dataset = pass.create(H5T_NATIVE_INT, file);
  Dims points(count);
  for (hsize_t i = 0; i < count; ++i) points[i] = i ^ 1;
  H5Sselect_elements(file, H5S_SELECT_SET, count, points.data());
  const Array array(counting(count, 0));
  const PeakGrowth growth;
  EXPECT_H5(
      H5Dwrite(dataset, H5T_NATIVE_INT, pass.space({count}), file, H5P_DEFAULT, array.data()));
  EXPECT_LE(growth.mebibytes(), 10);
  Dims found(count);
  EXPECT_H5(H5Dread(dataset, H5T_NATIVE_HSIZE, H5S_ALL, H5S_ALL, H5P_DEFAULT, found.data()));
  EXPECT_TRUE(found == points);
}

}  // namespace
}  // namespace suite
