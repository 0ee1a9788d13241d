#include "device/cuda_memory.hpp"

#include "support/pages.hpp"

namespace gpuio {
namespace {

// Registered pages where possible: they outlive a device reset, and can be huge.
class CudaPinned final : public PinnedMemory {
 public:
  CudaPinned(const CudaDriver& driver, CUcontext context, std::byte* in_place, Bytes size)
      : driver_(driver), context_(context) {
    const CudaScope scope(driver, context);
    if (driver.cuMemHostRegister_v2 != nullptr && driver.cuMemHostUnregister != nullptr) {
      if (in_place == nullptr) pages_ = allocate_pages(size);
      data_ = pages_ ? pages_.get() : in_place;
      registered_ =
          driver.cuMemHostRegister_v2(data_, size, CU_MEMHOSTREGISTER_PORTABLE) == CUDA_SUCCESS;
    }
    if (!registered_) {
      pages_.reset();
      if (in_place != nullptr ||
          driver.cuMemHostAlloc(&data_, size, CU_MEMHOSTALLOC_PORTABLE) != CUDA_SUCCESS)
        data_ = nullptr;
    }
    if (data_ != nullptr) identity_ = identity();
  }

  // Pages that stay registered keep their address, or the driver would mistake its next owner.
  ~CudaPinned() override {
    if (data_ != nullptr && !unpin()) static_cast<void>(pages_.release());
  }

  std::byte* data() const override { return static_cast<std::byte*>(data_); }
  bool intact() const override { return identity_ && identity() == identity_; }

 private:
  // Zero once a reset has unpinned it. Nothing if the driver has failed.
  std::optional<std::uint64_t> identity() const {
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_BUFFER_ID;
    std::uint64_t id = 0;
    void* slot = &id;
    const CUresult result =
        driver_.cuPointerGetAttributes(1, &attribute, &slot, address_of(data_).bits());
    if (result == CUDA_SUCCESS || result == CUDA_ERROR_INVALID_VALUE) return id;
    return std::nullopt;
  }

  bool unpin() const noexcept {
    const auto now = identity();
    if (!now) return false;
    if (*now == 0 || (identity_ && now != identity_)) return true;
    try {
      const CudaScope scope(driver_, context_);
      return (registered_ ? driver_.cuMemHostUnregister : driver_.cuMemFreeHost)(data_) ==
             CUDA_SUCCESS;
    } catch (const std::exception&) {
      return false;
    }
  }

  const CudaDriver& driver_;
  CUcontext context_;
  Pages pages_;
  void* data_ = nullptr;
  bool registered_ = false;
  std::optional<std::uint64_t> identity_;
};

struct VirtualCalls {
  SharedLibrary library;
  GPUIO_SYMBOL(cuMemAddressReserve);
  GPUIO_SYMBOL(cuMemAddressFree);
  GPUIO_SYMBOL(cuMemCreate);
  GPUIO_SYMBOL(cuMemRelease);
  GPUIO_SYMBOL(cuMemMap);
  GPUIO_SYMBOL(cuMemUnmap);
  GPUIO_SYMBOL(cuMemSetAccess);
};

// It belongs to no context.
class VirtualMemory final : public DeviceMemory {
 public:
  VirtualMemory(const CudaDriver& driver, Bytes size) : calls_{driver.library}, size_(size) {}

  ~VirtualMemory() override {
    if (mapped_) calls_.cuMemUnmap(address_, size_);
    if (address_ != 0) calls_.cuMemAddressFree(address_, size_);
  }

  bool map(CUdevice device) {
    CUmemAllocationProp properties{};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    properties.location.id = device;
    CUmemGenericAllocationHandle physical = 0;
    if (calls_.cuMemAddressReserve(&address_, size_, 0, 0, 0) != CUDA_SUCCESS ||
        calls_.cuMemCreate(&physical, size_, &properties, 0) != CUDA_SUCCESS) {
      return false;
    }
    mapped_ = calls_.cuMemMap(address_, size_, 0, physical, 0) == CUDA_SUCCESS;
    calls_.cuMemRelease(physical);  // The mapping holds it.
    const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    return mapped_ && calls_.cuMemSetAccess(address_, size_, &access, 1) == CUDA_SUCCESS;
  }

  Address address() const override { return Address(address_); }

 private:
  VirtualCalls calls_;
  Bytes size_;
  CUdeviceptr address_ = 0;
  bool mapped_ = false;
};

// A reset frees it, and its address may then be given to the application.
class ContextMemory final : public DeviceMemory {
 public:
  ContextMemory(const CudaDriver& driver, CUcontext context, Bytes size)
      : driver_(driver), context_(context) {
    if (driver.cuMemAlloc_v2(&address_, size) != CUDA_SUCCESS) return;
    id_ = driver.attribute(CU_POINTER_ATTRIBUTE_BUFFER_ID, address_);
    if (id_ == 0) driver.cuMemFree_v2(address_);
  }

  ~ContextMemory() override {
    try {
      if (!ContextMemory::intact()) return;
      const CudaScope scope(driver_, context_);
      driver_.cuMemFree_v2(address_);
    } catch (const std::exception&) {
      // The context is gone, and has taken the memory with it.
    }
  }

  Address address() const override { return Address(address_); }
  bool intact() const override {
    return id_ != 0 && driver_.attribute(CU_POINTER_ATTRIBUTE_BUFFER_ID, address_) == id_;
  }

 private:
  const CudaDriver& driver_;
  CUcontext context_;
  CUdeviceptr address_ = 0;
  std::uint64_t id_ = 0;
};

}  // namespace

std::unique_ptr<PinnedMemory> cuda_pin(const CudaDriver& driver, CUcontext context,
                                       std::byte* in_place, Bytes size) {
  auto memory = std::make_unique<CudaPinned>(driver, context, in_place, size);
  return memory->data() == nullptr ? nullptr : std::move(memory);
}

std::unique_ptr<DeviceMemory> cuda_allocate(const CudaDriver& driver, CUcontext context,
                                            Bytes size) {
  if (driver.cuMemAlloc_v2 == nullptr || driver.cuMemFree_v2 == nullptr ||
      driver.cuMemcpyDtoDAsync_v2 == nullptr) {
    return nullptr;
  }
  const CudaScope scope(driver, context);
  CUdevice device = 0;
  driver.check(driver.cuCtxGetDevice(&device), "finding the buffer's GPU");
  if (driver.library.find<void*>("cuMemCreate") != nullptr) {
    auto memory = std::make_unique<VirtualMemory>(driver, size);
    if (memory->map(device)) return memory;
  }
  auto memory = std::make_unique<ContextMemory>(driver, context, size);
  return memory->intact() ? std::move(memory) : nullptr;
}

}  // namespace gpuio
