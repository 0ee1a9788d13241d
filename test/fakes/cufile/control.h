// What a test can ask of the software libcufile. The real one lacks these symbols.
#ifndef GPUIO_TEST_CUFILE_CONTROL_H_
#define GPUIO_TEST_CUFILE_CONTROL_H_

#include <cstdint>

namespace softcufile {

// The values of CUfileOpError that it returns.
enum Code {
  kDriverNotInitialized = 5001,
  kIoNotSupported = 5008,
  kMemoryTypeInvalid = 5013,
  kPointerRangeError = 5014,
  kContextMismatch = 5015,
  kInvalidFileType = 5018,
  kDirectIoNotSet = 5020,
  kInvalidValue = 5022,
  kHandleNotRegistered = 5027,
  kHandleAlreadyRegistered = 5028,
  kInternalError = 5030,
};

struct Faults {
  bool no_proc_modules = false;  // The real cuFileDriverOpen then never returns.
  int open_error = 0;
  int register_error = 0;
  // This read or write, counting from 1, fails with `transfer_error`: a Code or an errno.
  int64_t failing_transfer = 0;
  int transfer_error = 0;
  int64_t largest_transfer = INT64_MAX;  // Longer ones come back short.
};

struct Report {
  int64_t opens;
  int64_t registrations;
  int64_t transfers;
  int64_t unaligned_transfers;
  int64_t bytes;
  int64_t violations;  // Broken rules of the API.
  int64_t live_handles;
};

}  // namespace softcufile

extern "C" {

// Also clears the report, apart from `live_handles`.
void softcufile_arm(const softcufile::Faults* faults);
softcufile::Report softcufile_report();
}

#endif  // GPUIO_TEST_CUFILE_CONTROL_H_
