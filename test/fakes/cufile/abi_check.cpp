// Compares gpuio's declarations of cuFile, and the software library's codes, with NVIDIA's header.
#include <cufile.h>

#include <cstddef>
#include <cstdio>
#include <type_traits>

#include "fakes/cufile/control.h"
#include "store/cufile_abi.hpp"

namespace {

namespace ours = gpuio::cufile;

#define SAME_FIELD(Ours, our_field, Theirs, their_field)                      \
  static_assert(offsetof(Ours, our_field) == offsetof(Theirs, their_field) && \
                sizeof(Ours{}.our_field) == sizeof(Theirs{}.their_field) &&   \
                sizeof(Ours) == sizeof(Theirs) && alignof(Ours) == alignof(Theirs))

SAME_FIELD(ours::Status, error, CUfileError_t, err);
SAME_FIELD(ours::Status, cuda_error, CUfileError_t, cu_err);
SAME_FIELD(ours::Description, type, CUfileDescr_t, type);
SAME_FIELD(ours::Description, handle.number, CUfileDescr_t, handle.fd);
SAME_FIELD(ours::Description, handle.pointer, CUfileDescr_t, handle.handle);
static_assert(offsetof(ours::Description, operations) == offsetof(CUfileDescr_t, fs_ops));

// A type of ours, with the two structures replaced by the header's.
template <class T>
struct Theirs {
  using Type = T;
};
template <>
struct Theirs<ours::Status> {
  using Type = CUfileError_t;
};
template <>
struct Theirs<ours::Description*> {
  using Type = CUfileDescr_t*;
};
template <class Result, class... Parameters>
struct Theirs<Result(Parameters...)> {
  using Type = typename Theirs<Result>::Type(typename Theirs<Parameters>::Type...);
};

static_assert(std::is_same_v<Theirs<ours::DriverOpen>::Type, decltype(cuFileDriverOpen)>);
static_assert(std::is_same_v<Theirs<ours::HandleRegister>::Type, decltype(cuFileHandleRegister)>);
static_assert(std::is_same_v<ours::HandleDeregister, decltype(cuFileHandleDeregister)>);
static_assert(std::is_same_v<ours::Read, decltype(cuFileRead)>);
static_assert(std::is_same_v<ours::Write, decltype(cuFileWrite)>);

constexpr bool same(int our_value, int their_value) { return our_value == their_value; }

static_assert(same(ours::kSuccess, CU_FILE_SUCCESS));
static_assert(same(ours::kDriverAlreadyOpen, CU_FILE_DRIVER_ALREADY_OPEN));
static_assert(same(ours::kOpaqueDescriptor, CU_FILE_HANDLE_TYPE_OPAQUE_FD));
static_assert(same(softcufile::kDriverNotInitialized, CU_FILE_DRIVER_NOT_INITIALIZED));
static_assert(same(softcufile::kIoNotSupported, CU_FILE_IO_NOT_SUPPORTED));
static_assert(same(softcufile::kMemoryTypeInvalid, CU_FILE_CUDA_MEMORY_TYPE_INVALID));
static_assert(same(softcufile::kPointerRangeError, CU_FILE_CUDA_POINTER_RANGE_ERROR));
static_assert(same(softcufile::kContextMismatch, CU_FILE_CUDA_CONTEXT_MISMATCH));
static_assert(same(softcufile::kInvalidFileType, CU_FILE_INVALID_FILE_TYPE));
static_assert(same(softcufile::kDirectIoNotSet, CU_FILE_DIO_NOT_SET));
static_assert(same(softcufile::kInvalidValue, CU_FILE_INVALID_VALUE));
static_assert(same(softcufile::kHandleNotRegistered, CU_FILE_HANDLE_NOT_REGISTERED));
static_assert(same(softcufile::kHandleAlreadyRegistered, CU_FILE_HANDLE_ALREADY_REGISTERED));
static_assert(same(softcufile::kInternalError, CU_FILE_INTERNAL_ERROR));

}  // namespace

// Calls through the header reach the software library under the names that gpuio looks up, and
// bring a status back by value.
int main() {
  CUfileHandle_t handle = nullptr;
  CUfileDescr_t description{};
  description.type = CU_FILE_HANDLE_TYPE_OPAQUE_FD;
  description.handle.fd = -1;
  const bool agrees =
      cuFileDriverOpen().err == CU_FILE_SUCCESS &&
      cuFileHandleRegister(&handle, &description).err == CU_FILE_INVALID_FILE_TYPE &&
      cuFileRead(handle, nullptr, 0, 0, 0) == -CU_FILE_HANDLE_NOT_REGISTERED &&
      cuFileWrite(handle, nullptr, 0, 0, 0) == -CU_FILE_HANDLE_NOT_REGISTERED;
  cuFileHandleDeregister(handle);
  if (agrees && softcufile_report().violations == 4) return 0;
  std::puts("the software library does not answer as cufile.h says");
  return 1;
}
