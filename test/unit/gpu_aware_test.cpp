#include "collective/gpu_aware.hpp"

#include <gtest/gtest.h>

namespace gpuio::twophase {
namespace {

TEST(GpuAwareMpi, SendsFromTheDeviceOnlyWhenItsSwitchIsOn) {
  EXPECT_TRUE(sends_from_device("Open MPI v5.0.3, package: Open MPI"));
  EXPECT_TRUE(sends_from_device("MPICH Device:\tch4:ucx\nMPICH configure:\t--without-ch4:ofi\n"));
  for (const auto& [version, variable] :
       {std::pair{"MPI VERSION    : CRAY MPICH version 8.1.31", "MPICH_GPU_SUPPORT_ENABLED"},
        {"MPICH Version:\t4.3.0\nMPICH Device:\tch4:ofi\n", "MPIR_CVAR_CH4_OFI_ENABLE_HMEM"}}) {
    setenv(variable, "1", 1);
    EXPECT_TRUE(sends_from_device(version)) << version;
    setenv(variable, "0", 1);
    EXPECT_FALSE(sends_from_device(version)) << version;
    unsetenv(variable);
    EXPECT_FALSE(sends_from_device(version)) << version;
  }
}

}  // namespace
}  // namespace gpuio::twophase
