// What the software CUDA driver's PTX interpreter computes and refuses.
#include <cstdlib>
#include <cstring>
#include <string>

#include "tests/cuda_fixture.h"

namespace {

class Ptx : public Cuda {
 protected:
  // `body` finds its argument in %rd0.
  CUresult load(const std::string& body) {
    const std::string text =
        ".version 4.0 .target sm_50 .address_size 64 .visible .entry k(.param .align 8 .b8 p[8]) {"
        ".reg .b32 %r<3>; .reg .b64 %rd<3>; .reg .pred %p<1>; ld.param.u64 %rd0, [p];" +
        body + "}";
    setenv("SOFTGPU_KERNELS", "1", 1);
    const CUresult result = cuModuleLoadData(&module_, text.c_str());
    unsetenv("SOFTGPU_KERNELS");
    return result;
  }

  CUresult run(const std::string& body, CUdeviceptr argument) {
    EXPECT_OK(load(body));
    CUfunction function = nullptr;
    EXPECT_OK(cuModuleGetFunction(&function, module_, "k"));
    void* arguments = &argument;
    EXPECT_OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, &arguments, nullptr));
    const CUresult result = cuStreamSynchronize(stream);
    control->clear_faults();
    return result;
  }

  // What `body` leaves in %rd1.
  int64_t result_of(const std::string& body) {
    EXPECT_OK(run(body + "st.global.u64 [%rd0], %rd1;", reinterpret_cast<CUdeviceptr>(host)));
    int64_t value = 0;
    std::memcpy(&value, host, sizeof value);
    return value;
  }

 private:
  CUmodule module_ = nullptr;
};

TEST_F(Ptx, TypesDecideWidthAndSign) {
  EXPECT_EQ(result_of("mul.wide.u32 %rd1, -1, 2;"), 0x1'FFFF'FFFE);
  EXPECT_EQ(result_of("mul.wide.s32 %rd1, -1, 2;"), -2);
  EXPECT_EQ(result_of("mul.lo.s32 %r0, 65536, 65537; cvt.u64.u32 %rd1, %r0;"), 65536);
  EXPECT_EQ(result_of("sub.s32 %r0, 0, 1; cvt.u64.u32 %rd1, %r0;"), 0xFFFF'FFFF);
  EXPECT_EQ(result_of("shr.s64 %rd1, -32, 4;"), -2);
  EXPECT_EQ(result_of("shr.u64 %rd1, -1, 60;"), 15);
  EXPECT_EQ(result_of("shl.b32 %r0, 3, 31; cvt.u64.u32 %rd1, %r0;"), 0x8000'0000);
  EXPECT_EQ(result_of("bfe.u64 %rd1, 0xABCD, 4, 8;"), 0xBC);
  EXPECT_EQ(result_of("clz.b32 %r0, 5; cvt.u64.u32 %rd1, %r0;"), 29);
  EXPECT_EQ(result_of("setp.le.u32 %p0, -1, 1; selp.b64 %rd1, 5, 6, %p0;"), 6);
  EXPECT_EQ(result_of("setp.le.s32 %p0, -1, 1; selp.b64 %rd1, 5, 6, %p0;"), 5);
}

TEST_F(Ptx, WhatItDoesNotKnowIsRefused) {
  for (const char* body : {"rem.u32 %r0, %r0, 1;", "add.f32 %r0, %r0, %r0;", "add.s32 %r0, %r7, 1;",
                           "add.s32 %r0, 1;", "bra nowhere;"}) {
    EXPECT_EQ(load(body), CUDA_ERROR_INVALID_PTX) << body;
  }
}

TEST_F(Ptx, EveryAccessIsChecked) {
  uint64_t pageable = 0;
  for (const char* body : {"st.global.u64 [%rd0], 1;", "ld.global.u64 %rd1, [%rd0];"}) {
    EXPECT_OK(run(body, device + kMiB - 8));
    for (const CUdeviceptr bad :
         {device + kMiB, device + 4, reinterpret_cast<CUdeviceptr>(&pageable)}) {
      EXPECT_EQ(run(body, bad), CUDA_ERROR_ILLEGAL_ADDRESS) << body;
    }
  }
  EXPECT_EQ(pageable, 0U);
}

}  // namespace
