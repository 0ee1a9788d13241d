// Run each test in a process of its own, or memory kept from an earlier one hides in the baseline.
#include <cstdlib>
#include <fstream>

#include "hdf5/harness.h"

namespace suite {
namespace {

int64_t status_bytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  int64_t kib = 0;
  for (std::string word; status >> word;) {
    if (word == field) status >> kib;
  }
  return kib * kKiB;
}

// A row is a MiB of doubles. TEST_MIB is their number.
void check_growth(Mode mode, hid_t stored, bool deflate) {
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

  SKIP_IF(!(std::ofstream("/proc/self/clear_refs") << "5" << std::flush),
          "the kernel cannot reset the high-water mark");
  const int64_t baseline = status_bytes("VmRSS:");
  EXPECT_H5(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, pass.transfer, buffer->data()));
  for (hsize_t row = 0; row < rows; ++row) buffer->upload(row * kMiB, row_of(rows).data(), kMiB);
  EXPECT_H5(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, pass.transfer, buffer->data()));
  const int64_t growth = status_bytes("VmHWM:") - baseline;
  std::printf("grew by %lld MiB\n", static_cast<long long>(growth / kMiB));
  EXPECT_LE(growth, 96 * kMiB);

  std::vector<double> found(kRow);
  for (hsize_t row = 0; row < rows; ++row) {
    buffer->download(row * kMiB, found.data(), kMiB);
    EXPECT_TRUE(found == row_of(row)) << "row " << row;
  }
}

TEST(Growth, Plain) { check_growth(Mode::kIndependent, H5T_NATIVE_DOUBLE, false); }
TEST(Growth, Conversion) { check_growth(Mode::kCollective, H5T_NATIVE_FLOAT, false); }
TEST(Growth, Deflate) { check_growth(Mode::kSerial, H5T_NATIVE_DOUBLE, true); }
TEST(Growth, CollectiveDeflate) { check_growth(Mode::kCollective, H5T_NATIVE_DOUBLE, true); }

}  // namespace
}  // namespace suite
