#include "device/level_zero_memory.hpp"

#include "support/pages.hpp"

namespace gpuio {
namespace {

// A region copy on a copy engine cannot start further into a block than this.
constexpr Bytes kLargestPinned = UINT32_MAX;

constexpr auto kOfDriver = LevelZeroPlace::Handle::driver;

struct Allocated {
  explicit Allocated(const LevelZeroPlace& owner) : place(owner) {}
  Allocated(const Allocated&) = delete;
  Allocated& operator=(const Allocated&) = delete;
  ~Allocated() {
    if (memory != nullptr) place.api.zeMemFree(place.context, memory);
  }

  const LevelZeroPlace& place;
  void* memory = nullptr;
};

struct OnHost final : PinnedMemory, Allocated {
  using Allocated::Allocated;
  std::byte* data() const override { return static_cast<std::byte*>(memory); }
};

// Level Zero has no reset. A lost device fails the copies from this memory too.
struct OnDevice final : DeviceMemory, Allocated {
  using Allocated::Allocated;
  Address address() const override { return address_of(memory); }
};

}  // namespace

class LevelZeroMemory::Imported final : public PinnedMemory {
 public:
  // Imports `in_place`, or with null, memory of its own.
  Imported(const LevelZeroMemory& owner, std::byte* in_place, Bytes size)
      : owner_(owner), pages_(in_place == nullptr ? allocate_pages(size) : Pages()) {
    std::byte* data = pages_ ? pages_.get() : in_place;
    if (owner.import_(data, size) == ZE_RESULT_SUCCESS) data_ = data;
  }

  // Pages that stay imported keep their address, or the driver would mistake its next owner.
  ~Imported() override {
    if (data_ != nullptr && owner_.release_(data_) != ZE_RESULT_SUCCESS)
      static_cast<void>(pages_.release());
  }

  std::byte* data() const override { return data_; }

 private:
  const LevelZeroMemory& owner_;
  Pages pages_;
  std::byte* data_ = nullptr;
};

LevelZeroMemory::LevelZeroMemory(const LevelZeroPlace& place)
    : place_(place),
      import_(place.extension<void*, std::size_t>("zexDriverImportExternalPointer", kOfDriver)),
      release_(place.extension<void*>("zexDriverReleaseImportedPointer", kOfDriver)),
      find_import_(
          place.extension<void*, void**>("zexDriverGetHostPointerBaseAddress", kOfDriver)) {}

std::unique_ptr<PinnedMemory> LevelZeroMemory::import(std::byte* data, Bytes size) const {
  if (import_.function == nullptr || release_.function == nullptr || size > kLargestPinned)
    return nullptr;
  auto memory = std::make_unique<Imported>(*this, data, size);
  return memory->data() == nullptr ? nullptr : std::move(memory);
}

std::unique_ptr<PinnedMemory> LevelZeroMemory::pin(Bytes size) const {
  if (size > kLargestPinned) return nullptr;
  if (auto imported = import(nullptr, size)) return imported;
  const auto host = described<ze_host_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
  auto block = std::make_unique<OnHost>(place_);
  const ze_result_t result =
      place_.api.zeMemAllocHost(place_.context, &host, size, kPage, &block->memory);
  return result == ZE_RESULT_SUCCESS ? std::move(block) : nullptr;
}

std::unique_ptr<DeviceMemory> LevelZeroMemory::allocate(Bytes size) const {
  const auto device =
      described<ze_device_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
  auto block = std::make_unique<OnDevice>(place_);
  const ze_result_t result = place_.api.zeMemAllocDevice(place_.context, &device, size, kPage,
                                                         place_.device, &block->memory);
  return result == ZE_RESULT_SUCCESS ? std::move(block) : nullptr;
}

bool LevelZeroMemory::knows(Address address) const {
  void* base = nullptr;
  return find_import_(pointer_to(address), &base) == ZE_RESULT_SUCCESS ||
         place_.api.zeMemGetAddressRange(place_.context, pointer_to(address), &base, nullptr) ==
             ZE_RESULT_SUCCESS;
}

}  // namespace gpuio
