// The part of libcufile.so.0's interface that gpuio uses, so that building needs no cufile.h.
// test/fakes/cufile/abi_check.cpp compares it with that header.
#pragma once

#include <sys/types.h>

namespace gpuio::cufile {

// CUfileOpError
constexpr int kSuccess = 0;
constexpr int kDriverAlreadyOpen = 5026;
constexpr int kHandleNotRegistered = 5027;
constexpr int kInternalError = 5030;

// CUfileError_t
struct Status {
  int error;
  int cuda_error;
};

// CUfileFileHandleType
constexpr int kOpaqueDescriptor = 1;

// CUfileDescr_t
struct Description {
  int type;
  union {
    int number;
    void* pointer;
  } handle;
  const void* operations;
};

using Handle = void*;

using DriverOpen = Status();
using HandleRegister = Status(Handle* handle, Description* description);
using HandleDeregister = void(Handle handle);
// These return the bytes moved, -1 with errno, or a negated CUfileOpError.
using Read = ssize_t(Handle handle, void* base, size_t size, off_t in_file, off_t from_base);
using Write = ssize_t(Handle handle, const void* base, size_t size, off_t in_file, off_t from_base);

}  // namespace gpuio::cufile
