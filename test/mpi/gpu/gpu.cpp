#include "mpi/gpu/gpu.h"

#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "mpi/gpu/hsa.h"

namespace suite {
namespace {

class HostBuffer final : public Buffer {
 public:
  explicit HostBuffer(size_t bytes) : data_(new std::byte[bytes]), size_(bytes) {}

  std::byte* data() const override { return data_.get(); }
  size_t size() const override { return size_; }
  void upload(size_t offset, const void* from, size_t bytes) override {
    std::memcpy(data() + offset, from, bytes);
  }
  void download(size_t offset, void* to, size_t bytes) const override {
    std::memcpy(to, data() + offset, bytes);
  }

 private:
  std::unique_ptr<std::byte[]> data_;
  size_t size_;
};

std::vector<std::unique_ptr<Gpu>> load_selected() {
  const char* setting = std::getenv("TEST_GPU");
  const std::string selected = setting ? setting : "any";
  std::vector<std::unique_ptr<Gpu>> gpus;
  [[maybe_unused]] const auto consider = [&](const char* name, std::unique_ptr<Gpu> (*load)()) {
    if (selected != name && selected != "any") return;
    if (auto gpu = load()) gpus.push_back(std::move(gpu));
  };
#ifdef GPUIO_HAVE_CUDA
  consider("cuda", load_cuda);
#endif
#ifdef GPUIO_HAVE_ZE
  consider("ze", load_level_zero);
#endif
#ifdef GPUIO_HAVE_HIP
  consider("hip", load_hip);
  if (selected == "hsa") consider("hsa", [] { return load_hsa(false); });
  if (selected == "hsa+hip") consider("hsa+hip", [] { return load_hsa(true); });
#endif
  return gpus;
}

}  // namespace

const char* name_of(Memory memory) {
  switch (memory) {
    case Memory::kHost:
      return "host";
    case Memory::kPinned:
      return "pinned";
    case Memory::kDevice:
      return "device";
    case Memory::kManaged:
      return "managed";
    case Memory::kPool:
      return "pool";
    case Memory::kVirtual:
      return "virtual";
    case Memory::kOtherContext:
      return "other_context";
    case Memory::kSecondGpu:
      return "second_gpu";
    case Memory::kSubDevice:
      return "sub_device";
  }
  throw std::logic_error("unnamed kind of memory");
}

const std::vector<std::unique_ptr<Gpu>>& loaded_gpus() {
  // Never destroyed: no driver may be called after main.
  static const auto* gpus = new std::vector<std::unique_ptr<Gpu>>(load_selected());
  return *gpus;
}

Gpu* find_gpu() {
  static Gpu* const found = []() -> Gpu* {
    for (const auto& candidate : loaded_gpus()) {
      if (candidate->start()) return candidate.get();
    }
    return nullptr;
  }();
  return found;
}

Gpu& gpu() {
  if (!find_gpu()) throw std::runtime_error("no GPU");
  return *find_gpu();
}

std::unique_ptr<Buffer> allocate(Memory memory, size_t bytes) {
  if (memory == Memory::kHost) return std::make_unique<HostBuffer>(bytes);
  return gpu().allocate(memory, bytes);
}

std::string why_unavailable(Memory memory) {
  if (memory == Memory::kManaged && std::getenv("TEST_NO_MANAGED")) return "TEST_NO_MANAGED is set";
  if (memory == Memory::kHost || gpu().offers(memory)) return "";
  return std::string("no ") + name_of(memory) + " memory on this " + gpu().vendor() + " machine";
}

}  // namespace suite
