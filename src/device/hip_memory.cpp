#include "device/hip_memory.hpp"

#include "support/pages.hpp"

namespace gpuio::hip {
namespace {

// Registered pages where possible: they outlive a device reset, and can be huge.
class HipPinned final : public PinnedMemory {
 public:
  HipPinned(const Runtime& hip, int device, std::byte* in_place, Bytes size)
      : hip_(hip), device_(device), pages_(in_place == nullptr ? allocate_pages(size) : Pages()) {
    hip.on(device, [&] {
      data_ = pages_ ? pages_.get() : in_place;
      registered_ = hip.hipHostRegister(data_, size, hipHostRegisterPortable) == hipSuccess;
      if (registered_) return;
      pages_.reset();
      if (in_place != nullptr ||
          hip.hipHostMalloc(&data_, size, hipHostMallocPortable) != hipSuccess)
        data_ = nullptr;
    });
    if (data_ != nullptr) identity_ = hip.identity_if_known(data_);
  }

  // Pages that stay registered keep their address, or the runtime would mistake its next owner.
  ~HipPinned() override {
    if (data_ == nullptr) return;
    bool unpinned = false;
    hip_.quietly_on(device_, [&] {
      const std::uint64_t now = hip_.identity(data_);
      unpinned = now == 0 || (identity_ && now != identity_) ||
                 (registered_ ? hip_.hipHostUnregister : hip_.hipHostFree)(data_) == hipSuccess;
    });
    if (!unpinned) static_cast<void>(pages_.release());
  }

  std::byte* data() const override { return static_cast<std::byte*>(data_); }
  // A runtime that cannot answer could not unregister either, and our own pages outlive a reset.
  bool intact() const override {
    const auto now = hip_.identity_if_known(data_);
    return identity_ && (now ? now == identity_ : registered_);
  }

 private:
  const Runtime& hip_;
  int device_;
  Pages pages_;
  void* data_ = nullptr;
  bool registered_ = false;
  std::optional<std::uint64_t> identity_;
};

// A reset frees it, and its address may then be given to the application.
class HipMemory final : public DeviceMemory {
 public:
  HipMemory(const Runtime& hip, int device, Bytes size) : hip_(hip), device_(device) {
    hip.on(device, [&] {
      if (hip.hipMalloc(&data_, size) != hipSuccess) return;
      id_ = hip.identity_if_known(data_).value_or(0);
      if (id_ == 0) static_cast<void>(hip.hipFree(data_));
    });
  }

  ~HipMemory() override {
    if (HipMemory::intact())
      hip_.quietly_on(device_, [&] { static_cast<void>(hip_.hipFree(data_)); });
  }

  Address address() const override { return address_of(data_); }
  bool intact() const override { return id_ != 0 && hip_.identity_if_known(data_) == id_; }

 private:
  const Runtime& hip_;
  int device_;
  void* data_ = nullptr;
  std::uint64_t id_ = 0;
};

}  // namespace

std::unique_ptr<PinnedMemory> pin(const Runtime& hip, int device, std::byte* in_place, Bytes size) {
  auto memory = std::make_unique<HipPinned>(hip, device, in_place, size);
  return memory->data() == nullptr ? nullptr : std::move(memory);
}

std::unique_ptr<DeviceMemory> allocate(const Runtime& hip, int device, Bytes size) {
  auto memory = std::make_unique<HipMemory>(hip, device, size);
  return memory->intact() ? std::move(memory) : nullptr;
}

}  // namespace gpuio::hip
