// Open MPI's CUDA support does not load unless these exist, and the software driver lacks them.

namespace {

constexpr int kNotSupported = 801;  // CUDA_ERROR_NOT_SUPPORTED
constexpr int kReadAndWrite = 3;    // CU_MEM_ACCESS_FLAGS_PROT_READWRITE

}  // namespace

extern "C" {

// This is how it recognises pool memory, which has no context of its own.
int cuMemPoolGetAccess(int* flags, void* /*pool*/, void* /*location*/) {
  *flags = kReadAndWrite;
  return 0;
}

// It takes these refusals to mean ordinary device memory. They read no argument, so declare none.
int cuDeviceGetPCIBusId() { return kNotSupported; }
int cuMemGetAccess() { return kNotSupported; }
int cuMemGetAllocationPropertiesFromHandle() { return kNotSupported; }
int cuMemRetainAllocationHandle() { return kNotSupported; }
int cuPointerSetAttribute() { return kNotSupported; }
}
