#include "mpi/gpu/hsa.h"

#include <hsa/hsa_ext_amd.h>

#include "mpi/gpu/hip_api.h"

namespace suite {
namespace {

struct HsaApi {
  void* library;
  SUITE_SYMBOL(hsa_init);
  SUITE_SYMBOL(hsa_system_get_info);
  SUITE_SYMBOL(hsa_iterate_agents);
  SUITE_SYMBOL(hsa_agent_get_info);
  SUITE_SYMBOL(hsa_amd_agent_iterate_memory_pools);
  SUITE_SYMBOL(hsa_amd_memory_pool_allocate);
  SUITE_SYMBOL(hsa_amd_memory_pool_free);
  SUITE_SYMBOL(hsa_memory_copy);
};

class HsaBuffer final : public Buffer {
 public:
  HsaBuffer(const HsaApi& hsa, hsa_amd_memory_pool_t pool, size_t bytes) : hsa_(hsa), size_(bytes) {
    SUITE_DRIVER(hsa.hsa_amd_memory_pool_allocate(pool, bytes, 0, &data_));
  }
  ~HsaBuffer() override { hsa_.hsa_amd_memory_pool_free(data_); }

  std::byte* data() const override { return static_cast<std::byte*>(data_); }
  size_t size() const override { return size_; }
  void upload(size_t offset, const void* from, size_t bytes) override {
    if (bytes > 0) SUITE_DRIVER(hsa_.hsa_memory_copy(data() + offset, from, bytes));
  }
  void download(size_t offset, void* to, size_t bytes) const override {
    if (bytes > 0) SUITE_DRIVER(hsa_.hsa_memory_copy(to, data() + offset, bytes));
  }

 private:
  const HsaApi& hsa_;
  void* data_ = nullptr;
  size_t size_;
};

class Hsa final : public Gpu {
 public:
  explicit Hsa(void* library) : hsa_{library} {}

  std::string vendor() const override { return "hsa"; }

  bool initialised() const override {
    uint16_t major = 0;
    return hsa_.hsa_system_get_info(HSA_SYSTEM_INFO_VERSION_MAJOR, &major) == HSA_STATUS_SUCCESS;
  }

  bool start() override {
    const auto add = [](hsa_agent_t agent, void* self) {
      return static_cast<Hsa*>(self)->add_first_pool(agent);
    };
    return hsa_.hsa_init() == HSA_STATUS_SUCCESS &&
           hsa_.hsa_iterate_agents(add, this) == HSA_STATUS_SUCCESS && !of_gpus_.empty();
  }

  bool offers(Memory memory) const override {
    return memory == Memory::kPinned || memory == Memory::kDevice ||
           memory == Memory::kOtherContext || (memory == Memory::kSecondGpu && of_gpus_.size() > 1);
  }

  std::unique_ptr<Buffer> allocate(Memory memory, size_t bytes) override {
    const auto& pools = memory == Memory::kPinned ? of_cpus_ : of_gpus_;
    return std::make_unique<HsaBuffer>(hsa_, pools.at(memory == Memory::kSecondGpu ? 1 : 0), bytes);
  }

  bool has_default_stream() const override { return false; }
  void fill_later(Stream, Buffer&, int, uint64_t) override {
    throw std::logic_error("HSA has no streams");
  }
  void finish_fills() override {}
  void* order_handle() override { return nullptr; }

  const SoftgpuControl* control() const override { return control_of(hsa_.library); }
  DriverError crash_error() const override {
    return {HSA_STATUS_ERROR_EXCEPTION, "HSA_STATUS_ERROR_EXCEPTION"};
  }

 private:
  hsa_status_t add_first_pool(hsa_agent_t agent) {
    hsa_device_type_t type{};
    hsa_.hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
    const auto add = [](hsa_amd_memory_pool_t pool, void* pools) {
      static_cast<std::vector<hsa_amd_memory_pool_t>*>(pools)->push_back(pool);
      return HSA_STATUS_INFO_BREAK;
    };
    hsa_.hsa_amd_agent_iterate_memory_pools(agent, add,
                                            type == HSA_DEVICE_TYPE_GPU ? &of_gpus_ : &of_cpus_);
    return HSA_STATUS_SUCCESS;
  }

  HsaApi hsa_;
  std::vector<hsa_amd_memory_pool_t> of_cpus_;
  std::vector<hsa_amd_memory_pool_t> of_gpus_;
};

}  // namespace

std::unique_ptr<Gpu> load_hsa(bool beside_hip) {
  if (beside_hip) return load_hip() ? std::make_unique<Hsa>(hip().library.handle()) : nullptr;
  void* library = dlopen("libhsa-runtime64.so.1", RTLD_NOW);
  return library ? std::make_unique<Hsa>(library) : nullptr;
}

}  // namespace suite
