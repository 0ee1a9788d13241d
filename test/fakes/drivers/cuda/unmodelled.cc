// NVIDIA's libcufile does not start unless these exist. They read no argument, so declare none.
namespace {

constexpr int kNotSupported = 801;  // CUDA_ERROR_NOT_SUPPORTED

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int cuCtxEnablePeerAccess() { return kNotSupported; }
int cuGetExportTable() { return kNotSupported; }
int cuIpcCloseMemHandle() { return kNotSupported; }
int cuIpcGetEventHandle() { return kNotSupported; }
int cuIpcGetMemHandle() { return kNotSupported; }
int cuIpcOpenEventHandle() { return kNotSupported; }
int cuIpcOpenMemHandle_v2() { return kNotSupported; }
int cuMemGetHandleForAddressRange() { return kNotSupported; }
int cuMemcpyPeer() { return kNotSupported; }
int cuMemcpyPeerAsync() { return kNotSupported; }
int cuStreamWaitValue32() { return kNotSupported; }
int cuStreamWaitValue32_v2() { return kNotSupported; }
int cuStreamWriteValue32() { return kNotSupported; }
int cuStreamWriteValue32_v2() { return kNotSupported; }

}  // extern "C"
#pragma GCC visibility pop
