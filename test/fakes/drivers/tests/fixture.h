// What the tests of every driver share.
#pragma once

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <vector>

#include "control.h"

#define EXPECT_OK(call) EXPECT_EQ(static_cast<int>(call), 0)

constexpr size_t kMiB = size_t{1} << 20;

inline const SoftgpuControl* control_of(const char* library) {
  void* handle = library != nullptr ? dlopen(library, RTLD_NOW) : nullptr;
  void* getter = handle != nullptr ? dlsym(handle, SOFTGPU_CONTROL_SYMBOL) : nullptr;
  return getter != nullptr ? reinterpret_cast<SoftgpuControlGetter>(getter)() : nullptr;
}

inline bool kernel_can_read(const void* address) {
  std::array<int, 2> ends{};
  EXPECT_OK(pipe(ends.data()));
  const bool readable = write(ends[1], address, 1) == 1;
  close(ends[0]);
  close(ends[1]);
  return readable;
}

class DriverTest : public testing::Test {
 protected:
  SoftgpuCounters counters() const {
    SoftgpuCounters result{};
    control->read_counters(&result);
    return result;
  }

  int byte_at(const void* device) const {
    unsigned char value = 0;
    EXPECT_OK(control->peek(&value, device, 1));
    return value;
  }

  // Holds up a stream or list until release_work().
  void hold(void* stream, void* address, int value, size_t bytes = 1) const {
    EXPECT_OK(control->fill_later(stream, address, value, bytes, SOFTGPU_UNTIL_RELEASED));
  }

  const SoftgpuControl* control = nullptr;
};
