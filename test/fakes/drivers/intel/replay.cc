// Intel's driver executes no command when it runs without a GPU. This preload keeps a shadow of
// each allocation, and carries out there what the driver has accepted, through the loader's tracing
// layer. TEST_ZE_INIT=drivers starts the driver with zeInitDrivers, as a recent SYCL does.
#include <dlfcn.h>
#include <level_zero/layers/zel_tracing_api.h>
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <vector>

#include "engine/cpu_kernel.h"

namespace {

using Address = uintptr_t;

Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "replay: %s\n", what);
  std::abort();
}

class Shadows {
 public:
  void add(const void* pointer, size_t size) {
    void* bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(bytes != MAP_FAILED, "no memory for a shadow");
    all_[address_of(pointer)] = {static_cast<std::byte*>(bytes), size};
  }

  void remove(const void* pointer) {
    if (const auto node = all_.extract(address_of(pointer)))
      munmap(node.mapped().bytes, node.mapped().size);
  }

  // Host memory is its own shadow.
  std::byte* bytes(Address address, size_t size) const {
    if (auto found = all_.upper_bound(address); found != all_.begin()) {
      --found;
      const size_t offset = address - found->first;
      if (offset < found->second.size) {
        require(size <= found->second.size - offset, "a command overruns its allocation");
        return found->second.bytes + offset;
      }
    }
    require(address >> 56 == 0, "a command uses device memory that is not allocated");
    return reinterpret_cast<std::byte*>(address);
  }

  void load(Address from, void* to, size_t size) const { std::memcpy(to, bytes(from, size), size); }
  void store(Address to, const void* from, size_t size) const {
    std::memmove(bytes(to, size), from, size);
  }
  void copy(Address to, Address from, size_t size) const { store(to, bytes(from, size), size); }

 private:
  struct Shadow {
    std::byte* bytes;
    size_t size;
  };
  std::map<Address, Shadow> all_;
};

struct Arguments {
  std::array<Address, 3> pointers{};
  gpuio::kernel::Work work{};
};

struct State {
  std::mutex mutex;
  decltype(&zeEventHostSignal) signal = nullptr;
  Shadows shadows;
  std::map<ze_kernel_handle_t, Arguments> kernels;
};

void replay(State& state, const ze_mem_alloc_device_params_t& call) {
  state.shadows.add(**call.ppptr, *call.psize);
}
void replay(State& state, const ze_mem_alloc_shared_params_t& call) {
  state.shadows.add(**call.ppptr, *call.psize);
}
void replay(State& state, const ze_virtual_mem_map_params_t& call) {
  state.shadows.add(*call.pptr, *call.psize);
}
void replay(State& state, const ze_mem_free_params_t& call) { state.shadows.remove(*call.pptr); }
void replay(State& state, const ze_virtual_mem_unmap_params_t& call) {
  state.shadows.remove(*call.pptr);
}

void replay(State& state, const ze_command_list_append_memory_copy_params_t& call) {
  state.shadows.copy(address_of(*call.pdstptr), address_of(*call.psrcptr), *call.psize);
}

void replay(State& state, const ze_command_list_append_memory_copy_region_params_t& call) {
  const auto row = [](const void* base, const ze_copy_region_t& region, size_t pitch,
                      size_t slice_pitch, size_t y, size_t z) {
    return address_of(base) + region.originX + (region.originY + y) * pitch +
           (region.originZ + z) * slice_pitch;
  };
  const ze_copy_region_t& from = **call.psrcRegion;
  for (size_t z = 0; z < std::max(from.depth, 1U); ++z) {
    for (size_t y = 0; y < from.height; ++y) {
      state.shadows.copy(
          row(*call.pdstptr, **call.pdstRegion, *call.pdstPitch, *call.pdstSlicePitch, y, z),
          row(*call.psrcptr, from, *call.psrcPitch, *call.psrcSlicePitch, y, z), from.width);
    }
  }
}

void replay(State& state, const ze_kernel_set_argument_value_params_t& call) {
  Arguments& arguments = state.kernels[*call.phKernel];
  const bool pointer = *call.pargIndex < arguments.pointers.size();
  require(*call.pargSize == (pointer ? sizeof(Address) : sizeof arguments.work),
          "not gpuio's kernel");
  std::memcpy(
      pointer ? static_cast<void*>(&arguments.pointers.at(*call.pargIndex)) : &arguments.work,
      *call.ppArgValue, *call.pargSize);
}

void replay(State& state, const ze_command_list_append_launch_kernel_params_t& call) {
  const Arguments& arguments = state.kernels.at(*call.phKernel);
  softgpu::run_on_cpu(
      arguments.pointers, &arguments.work,
      size_t{(*call.ppLaunchFuncArgs)->groupCountX} * gpuio::kernel::kThreadsPerGroup,
      state.shadows);
}

// Without a GPU, a wait for an event returns at once, but a query would never find it signalled.
void replay(State& state, const ze_command_list_append_barrier_params_t& call) {
  if (*call.phSignalEvent != nullptr)
    require(state.signal(*call.phSignalEvent) == ZE_RESULT_SUCCESS, "cannot signal an event");
}

template <class Parameters>
void epilogue(Parameters* call, ze_result_t result, void* data, void** /*instance*/) {
  // Without a GPU, the driver makes a mapping and then fails to make it resident.
  const bool mapped = std::is_same_v<Parameters, ze_virtual_mem_map_params_t> &&
                      result == ZE_RESULT_ERROR_UNINITIALIZED;
  if (result != ZE_RESULT_SUCCESS && !mapped) return;
  State& state = *static_cast<State*>(data);
  const std::lock_guard lock(state.mutex);
  replay(state, *call);
}

template <class Function>
Function* find(void* loader, const char* name) {
  void* function = dlsym(loader, name);
  require(function != nullptr, name);
  return reinterpret_cast<Function*>(function);
}

void start_driver(void* loader) {
  if (std::getenv("TEST_ZE_INIT") == nullptr) {
    return require(
        find<decltype(zeInit)>(loader, "zeInit")(ZE_INIT_FLAG_GPU_ONLY) == ZE_RESULT_SUCCESS,
        "zeInit has failed");
  }
  struct {  // ze_init_driver_type_desc_t, for GPUs.
    uint32_t stype = 0x00020021;
    const void* next = nullptr;
    uint32_t flags = 1;
  } types;
  uint32_t count = 0;
  require(find<int(uint32_t*, void*, void*)>(loader, "zeInitDrivers")(&count, nullptr, &types) == 0,
          "zeInitDrivers has failed");
}

__attribute__((constructor)) void start() {
  void* loader = dlopen("libze_loader.so.1", RTLD_NOW);
  require(loader != nullptr, "no Level Zero loader");
  start_driver(loader);

  // With room for the members that later loaders have added at the end.
  static struct {
    zel_core_callbacks_t known;
    std::array<void*, 1024> later;
  } callbacks;
  zel_core_callbacks_t& after = callbacks.known;
  after.Mem.pfnAllocDeviceCb = epilogue;
  after.Mem.pfnAllocSharedCb = epilogue;
  after.Mem.pfnFreeCb = epilogue;
  after.VirtualMem.pfnMapCb = epilogue;
  after.VirtualMem.pfnUnmapCb = epilogue;
  after.CommandList.pfnAppendMemoryCopyCb = epilogue;
  after.CommandList.pfnAppendMemoryCopyRegionCb = epilogue;
  after.CommandList.pfnAppendLaunchKernelCb = epilogue;
  after.CommandList.pfnAppendBarrierCb = epilogue;
  after.Kernel.pfnSetArgumentValueCb = epilogue;

  auto* state = new State;
  state->signal = find<decltype(zeEventHostSignal)>(loader, "zeEventHostSignal");
  const zel_tracer_desc_t description{ZEL_STRUCTURE_TYPE_TRACER_DESC, nullptr, state};
  zel_tracer_handle_t tracer = nullptr;
  require(find<decltype(zelTracerCreate)>(loader, "zelTracerCreate")(&description, &tracer) == 0 &&
              find<decltype(zelTracerSetEpilogues)>(loader, "zelTracerSetEpilogues")(tracer,
                                                                                     &after) == 0 &&
              find<decltype(zelTracerSetEnabled)>(loader, "zelTracerSetEnabled")(tracer, 1) == 0,
          "the tracing layer is off");
}

}  // namespace
