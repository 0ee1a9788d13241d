#include <unistd.h>

#include <functional>
#include <map>
#include <mutex>

#include "mpi/gpu/cuda_api.h"
#include "mpi/gpu/gpu.h"
#include "mpi/gpu/loads.h"

namespace suite {
namespace {

struct Context {
  CUcontext handle = nullptr;
  CUstream copies = nullptr;
  CUstream kernels = nullptr;
};

class Entered {
 public:
  explicit Entered(const Context& context) {
    SUITE_DRIVER(cuda().cuCtxPushCurrent(context.handle));
  }
  Entered(const Entered&) = delete;
  Entered& operator=(const Entered&) = delete;
  ~Entered() {
    CUcontext popped = nullptr;
    cuda().cuCtxPopCurrent(&popped);
  }
};

CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

struct Region {
  CUdeviceptr address = 0;
  size_t bytes = 0;
  std::function<void(CUdeviceptr)> release;
};

Region map_virtual(size_t bytes) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  size_t unit = 0;
  SUITE_DRIVER(
      cuda().cuMemGetAllocationGranularity(&unit, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  const size_t total = (bytes + unit - 1) / unit * unit;
  CUdeviceptr start = 0;
  SUITE_DRIVER(cuda().cuMemAddressReserve(&start, total, 0, 0, 0));
  for (size_t offset = 0; offset < total; offset += unit) {
    CUmemGenericAllocationHandle physical = 0;
    SUITE_DRIVER(cuda().cuMemCreate(&physical, unit, &properties, 0));
    SUITE_DRIVER(cuda().cuMemMap(start + offset, unit, 0, physical, 0));
    SUITE_DRIVER(cuda().cuMemRelease(physical));
  }
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  SUITE_DRIVER(cuda().cuMemSetAccess(start, total, &access, 1));
  return {start, total, [=](CUdeviceptr address) {
            for (size_t offset = 0; offset < total; offset += unit)
              cuda().cuMemUnmap(address + offset, unit);
            cuda().cuMemAddressFree(address, total);
          }};
}

Region allocate_region(Memory memory, size_t bytes, CUstream stream) {
  CUdeviceptr start = 0;
  switch (memory) {
    case Memory::kVirtual:
      return map_virtual(bytes);
    case Memory::kPinned: {
      void* host = nullptr;
      SUITE_DRIVER(cuda().cuMemHostAlloc(&host, bytes, 0));
      return {address_of(host), bytes, [=](CUdeviceptr) { cuda().cuMemFreeHost(host); }};
    }
    case Memory::kPool:
      SUITE_DRIVER(cuda().cuMemAllocAsync(&start, bytes, stream));
      SUITE_DRIVER(cuda().cuStreamSynchronize(stream));
      return {start, bytes, [=](CUdeviceptr address) { cuda().cuMemFreeAsync(address, stream); }};
    case Memory::kManaged:
      SUITE_DRIVER(cuda().cuMemAllocManaged(&start, bytes, CU_MEM_ATTACH_GLOBAL));
      return {start, bytes, cuda().cuMemFree};
    default:
      SUITE_DRIVER(cuda().cuMemAlloc(&start, bytes));
      return {start, bytes, cuda().cuMemFree};
  }
}

class CudaBuffer final : public Buffer {
 public:
  CudaBuffer(const Context& context, Memory memory, size_t bytes) : context_(context) {
    const Entered entered(context_);
    region_ = allocate_region(memory, bytes, context_.copies);
  }
  ~CudaBuffer() override {
    const Entered entered(context_);
    region_.release(region_.address);
  }

  std::byte* data() const override { return reinterpret_cast<std::byte*>(region_.address); }
  size_t size() const override { return region_.bytes; }
  void upload(size_t offset, const void* from, size_t bytes) override {
    copy(data() + offset, from, bytes);
  }
  void download(size_t offset, void* to, size_t bytes) const override {
    copy(to, data() + offset, bytes);
  }

 private:
  void copy(void* to, const void* from, size_t bytes) const {
    const Entered entered(context_);
    SUITE_DRIVER(cuda().cuMemcpyAsync(address_of(to), address_of(from), bytes, context_.copies));
    SUITE_DRIVER(cuda().cuStreamSynchronize(context_.copies));
  }

  Context context_;
  Region region_;
};

class Cuda final : public Gpu {
 public:
  std::string vendor() const override { return "cuda"; }

  bool initialised() const override {
    int count = 0;
    return cuda().cuDeviceGetCount(&count) == CUDA_SUCCESS;
  }

  bool start() override {
    return cuda().cuInit(0) == CUDA_SUCCESS && cuda().cuDeviceGetCount(&devices_) == CUDA_SUCCESS &&
           devices_ > 0;
  }

  bool offers(Memory memory) const override {
    return memory == Memory::kSecondGpu ? devices_ > 1 : memory != Memory::kSubDevice;
  }

  std::unique_ptr<Buffer> allocate(Memory memory, size_t bytes) override {
    const bool apart = memory == Memory::kOtherContext || memory == Memory::kSecondGpu;
    const Context owner = context(apart ? memory : Memory::kDevice);
    // As the CUDA runtime does.
    if (!apart) SUITE_DRIVER(cuda().cuCtxSetCurrent(owner.handle));
    return std::make_unique<CudaBuffer>(owner, memory, bytes);
  }

  bool has_default_stream() const override { return true; }

  void fill_later(Stream stream, Buffer& buffer, int value, uint64_t delay_us) override {
    const Context primary = context(Memory::kDevice);
    const Entered entered(primary);
    CUstream queue = stream == Stream::kDefault ? nullptr : primary.kernels;
    if (control()) {
      SUITE_DRIVER(control()->fill_later(queue, buffer.data(), value, buffer.size(), delay_us));
      return;
    }
    const CUhostFn sleep = [](void* delay) { usleep(static_cast<useconds_t>(address_of(delay))); };
    SUITE_DRIVER(cuda().cuLaunchHostFunc(queue, sleep, reinterpret_cast<void*>(delay_us)));
    SUITE_DRIVER(cuda().cuMemsetD8Async(address_of(buffer.data()),
                                        static_cast<unsigned char>(value), buffer.size(), queue));
  }

  void finish_fills() override {
    const Context primary = context(Memory::kDevice);
    const Entered entered(primary);
    SUITE_DRIVER(cuda().cuStreamSynchronize(nullptr));
    SUITE_DRIVER(cuda().cuStreamSynchronize(primary.kernels));
  }

  void* order_handle() override { return context(Memory::kDevice).kernels; }

  const SoftgpuControl* control() const override { return control_of(cuda().library.handle()); }
  DriverError crash_error() const override {
    return {CUDA_ERROR_ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS"};
  }

 private:
  // Made on first use, so that a test can tell which devices the library touched.
  Context context(Memory owner_of) {
    const std::lock_guard lock(mutex_);
    Context& context = contexts_[owner_of];
    if (context.handle) return context;
    if (owner_of == Memory::kOtherContext) {
      SUITE_DRIVER(cuda().create_context(&context.handle, 0, 0));
      SUITE_DRIVER(cuda().cuCtxPopCurrent(&context.handle));
    } else {
      const CUdevice device = owner_of == Memory::kSecondGpu ? 1 : 0;
      SUITE_DRIVER(cuda().cuDevicePrimaryCtxRetain(&context.handle, device));
    }
    const Entered entered(context);
    SUITE_DRIVER(cuda().cuStreamCreate(&context.copies, CU_STREAM_NON_BLOCKING));
    SUITE_DRIVER(cuda().cuStreamCreate(&context.kernels, CU_STREAM_NON_BLOCKING));
    return context;
  }

  int devices_ = 0;
  std::mutex mutex_;
  std::map<Memory, Context> contexts_;
};

}  // namespace

const CudaApi& cuda() {
  static const CudaApi api;
  return api;
}

std::unique_ptr<Gpu> load_cuda() { return loads(cuda) ? std::make_unique<Cuda>() : nullptr; }

}  // namespace suite
