// What an address is.
#include <cstring>

#include "cuda/driver.h"

namespace softgpu::cuda {
namespace {

constexpr int kNoDevice = -2;

// Everything zero describes memory that the driver does not know.
struct Description {
  const void* context = nullptr;
  unsigned type = 0;
  int device = kNoDevice;
  Address device_address = 0;
  Address host_address = 0;
  uint64_t id = 0;
  unsigned managed = 0;
  unsigned mapped = 0;
  Address range_begin = 0;
  size_t range_size = 0;
  Address mapping_begin = 0;
  size_t mapping_size = 0;
  CUmemoryPool pool = nullptr;
};

Description describe(Address address) {
  Description about;
  if (const Region* region = engine().memory.find(address)) {
    about.context = region->owner;
    about.type =
        region->on_host() || region->host_located ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    about.device = region->device;
    about.device_address = address;
    about.id = region->id;
    about.managed = region->kind == Kind::kManaged ? 1 : 0;
    about.mapped = 1;
    about.range_begin = about.mapping_begin = region->begin;
    about.range_size = about.mapping_size = region->size;
    if (region->on_host() || region->kind == Kind::kManaged) about.host_address = address;
    if (region->kind == Kind::kPooled) about.pool = default_pool(region->device);
  }
  if (const auto* reservation = find_reservation(address)) {
    about.range_begin = reservation->first;
    about.range_size = reservation->second;
  }
  return about;
}

// Each result has the width of its field above.
void write_attribute(void* result, CUpointer_attribute attribute, const Description& about) {
  require_value(result != nullptr, "a null result pointer");
  const auto write = [result](auto value) { std::memcpy(result, &value, sizeof value); };
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return write(about.context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return write(about.type);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return write(about.device_address);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return write(about.host_address);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      return write(about.id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return write(about.managed);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return write(about.device);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return write(about.range_begin);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return write(about.range_size);
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return write(about.mapped);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return write(about.pool);
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
      return write(about.mapping_begin);
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
      return write(about.mapping_size);
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE:
      return write(0U);
    default:
      refuse(CUDA_ERROR_INVALID_VALUE, "an attribute that is not modelled");
  }
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

CUresult cuPointerGetAttribute(void* result, CUpointer_attribute attribute, CUdeviceptr address) {
  return call(__func__, CallType::kHostOnly, [&] {
    const Description about = describe(address);
    if (about.type == 0) return CUDA_ERROR_INVALID_VALUE;
    if (attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER) current_context();
    if (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER && about.host_address == 0) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    write_attribute(result, attribute, about);
    return CUDA_SUCCESS;
  });
}

// The one attribute that can be set changes nothing here.
CUresult cuPointerSetAttribute(const void* value, CUpointer_attribute attribute,
                               CUdeviceptr address) {
  return call(__func__, CallType::kHostOnly, [&] {
    require_value(value != nullptr && attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS,
                  "not a settable attribute");
    return engine().memory.find(address) != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** results,
                                CUdeviceptr address) {
  return call(__func__, CallType::kHostOnly, [&] {
    require_value(count > 0 && attributes != nullptr && results != nullptr, "no attributes");
    const Description about = describe(address);
    for (unsigned i = 0; i < count; ++i) write_attribute(results[i], attributes[i], about);
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr* base, size_t* size, CUdeviceptr address) {
  return call(__func__, CallType::kHostOnly, [&] {
    current_context();
    const Region* region = engine().memory.find(address);
    if (region == nullptr) return CUDA_ERROR_NOT_FOUND;
    if (base != nullptr) *base = region->begin;
    if (size != nullptr) *size = region->size;
    return CUDA_SUCCESS;
  });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::cuda
