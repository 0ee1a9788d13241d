// Initialisation, the driver and its devices.
#include <algorithm>
#include <cstdio>
#include <cstring>

#include "ze/driver.h"

namespace softgpu::ze {
namespace {

// The API's two-step listing: a count of 0 asks how many there are.
template <class Item, class Write>
void list_items(uint32_t* count, Item* items, int available, Write write) {
  const auto total = static_cast<uint32_t>(available);
  const bool counting = pointee(count) == 0;
  *count = counting ? total : std::min(*count, total);
  if (counting || items == nullptr) return;
  for (uint32_t i = 0; i < *count; ++i) write(items[i], static_cast<int>(i));
}

ze_result_t initialise() {
  if (engine().phase == Phase::kLoaded) {
    engine().initialise();
    state().driver = pointer_to<ze_driver_handle_t>(new_handle());
    state().strict_contexts = environment_number("SOFTGPU_ZE_STRICT_CONTEXTS", 0) != 0;
    for (int index = 0; index < engine().device_count; ++index) {
      for (int subdevice = -1; subdevice < kSubdevices; ++subdevice) {
        state().devices.push_back({pointer_to<ze_device_handle_t>(new_handle()), index, subdevice});
      }
    }
  }
  const bool usable = engine().phase == Phase::kInitialised && engine().device_count > 0;
  return usable ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNINITIALIZED;
}

void list_drivers(uint32_t* count, ze_driver_handle_t* drivers) {
  list_items(count, drivers, 1, [](ze_driver_handle_t& driver, int) { driver = state().driver; });
}

ze_result_t init(ze_init_flags_t flags) {
  return static_cast<ze_result_t>(driver_call("zeInit", CallType::kHostOnly, [&] {
    return flags == ZE_INIT_FLAG_VPU_ONLY ? ZE_RESULT_ERROR_UNINITIALIZED : initialise();
  }));
}

// Of specification 1.10, which the headers may predate.
struct DriverTypes {
  ze_structure_type_t stype;
  const void* next;
  uint32_t flags;
};

ze_result_t init_drivers(uint32_t* count, ze_driver_handle_t* drivers, DriverTypes* types) {
  constexpr uint32_t kGpu = 1;
  return static_cast<ze_result_t>(driver_call("zeInitDrivers", CallType::kHostOnly, [&] {
    if ((pointee(types).flags & kGpu) == 0) return ZE_RESULT_ERROR_UNINITIALIZED;
    const ze_result_t result = initialise();
    if (result == ZE_RESULT_SUCCESS) list_drivers(count, drivers);
    return result;
  }));
}

template <class Body>
ze_result_t query(const char* symbol, Body body) {
  return call(symbol, CallType::kHostOnly, body);
}

// Zeroes the outputs of a properties structure.
template <class Properties>
Properties& cleared(Properties* properties, ze_structure_type_t type) {
  void* next = structure(properties, type).pNext;
  *properties = {};
  properties->stype = type;
  properties->pNext = next;
  return *properties;
}

void describe(const Device& device, ze_device_properties_t& properties) {
  properties.type = ZE_DEVICE_TYPE_GPU;
  properties.maxMemAllocSize = kDeviceCapacity;
  properties.uuid.id[0] = static_cast<uint8_t>(device.index + 1);
  properties.uuid.id[1] = static_cast<uint8_t>(device.subdevice + 1);
  if (device.subdevice >= 0) {
    properties.flags = ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE;
    properties.subdeviceId = static_cast<uint32_t>(device.subdevice);
  }
  std::snprintf(properties.name, sizeof properties.name, "Software Level Zero device %d",
                device.index);
}

void describe_group(ze_command_queue_group_properties_t& properties, int group) {
  properties.flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
  if (group == kComputeGroup) properties.flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
  properties.maxMemoryFillPatternSize = max_fill_pattern(group);
  properties.numQueues = 1;
}

}  // namespace

State& state() {
  static auto* const instance = new State;
  return *instance;
}

void check_driver(ze_driver_handle_t driver) {
  require(driver == state().driver, ZE_RESULT_ERROR_INVALID_NULL_HANDLE, "not this driver");
}

const Device& find_device(ze_device_handle_t handle) {
  for (const Device& device : state().devices) {
    if (device.handle == handle) return device;
  }
  refuse(ZE_RESULT_ERROR_INVALID_NULL_HANDLE, "no such device");
}

ze_device_handle_t device_handle(int index, int subdevice) {
  return state().devices.at(index * (kSubdevices + 1) + subdevice + 1).handle;
}

void fill_table(ze_global_dditable_t& table, ze_api_version_t version) {
  table.pfnInit = init;
  if (ZE_MINOR_VERSION(version) < 10) return;
  // The loader's table has pfnInitDrivers next, even if this header's does not.
  const auto entry = &init_drivers;
  std::memcpy(pointer_to(address_of(&table) + sizeof table.pfnInit), &entry, sizeof entry);
}

void fill_table(ze_driver_dditable_t& table) {
  table.pfnGet = [](uint32_t* count, ze_driver_handle_t* drivers) {
    return query("zeDriverGet", [&] { list_drivers(count, drivers); });
  };
  table.pfnGetApiVersion = [](ze_driver_handle_t driver, ze_api_version_t* version) {
    return query("zeDriverGetApiVersion", [&] {
      check_driver(driver);
      pointee(version) = ZE_API_VERSION_1_3;
    });
  };
  table.pfnGetProperties = [](ze_driver_handle_t driver, ze_driver_properties_t* properties) {
    return query("zeDriverGetProperties", [&] {
      check_driver(driver);
      cleared(properties, ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES).driverVersion = 1;
    });
  };
  table.pfnGetExtensionFunctionAddress = find_extension;
  table.pfnGetExtensionProperties = [](ze_driver_handle_t driver, uint32_t* count, auto*) {
    return query("zeDriverGetExtensionProperties", [&] {
      check_driver(driver);
      pointee(count) = 0;
    });
  };
}

void fill_table(ze_device_dditable_t& table) {
  table.pfnGet = [](ze_driver_handle_t driver, uint32_t* count, ze_device_handle_t* devices) {
    return query("zeDeviceGet", [&] {
      check_driver(driver);
      list_items(count, devices, engine().device_count,
                 [](ze_device_handle_t& device, int i) { device = device_handle(i, -1); });
    });
  };
  table.pfnGetSubDevices = [](ze_device_handle_t handle, uint32_t* count,
                              ze_device_handle_t* parts) {
    return query("zeDeviceGetSubDevices", [&] {
      const Device& device = find_device(handle);
      list_items(count, parts, device.subdevice < 0 ? kSubdevices : 0,
                 [&](ze_device_handle_t& part, int i) { part = device_handle(device.index, i); });
    });
  };
  table.pfnGetProperties = [](ze_device_handle_t device, ze_device_properties_t* properties) {
    return query("zeDeviceGetProperties", [&] {
      describe(find_device(device), cleared(properties, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES));
    });
  };
  table.pfnGetCommandQueueGroupProperties = [](ze_device_handle_t device, uint32_t* count,
                                               ze_command_queue_group_properties_t* groups) {
    return query("zeDeviceGetCommandQueueGroupProperties", [&] {
      find_device(device);
      list_items(count, groups, kCopyGroup + 1, describe_group);
    });
  };
  table.pfnCanAccessPeer = [](ze_device_handle_t device, ze_device_handle_t peer, ze_bool_t* can) {
    return query("zeDeviceCanAccessPeer",
                 [&] { pointee(can) = find_device(device).index == find_device(peer).index; });
  };
  table.pfnGetStatus = [](ze_device_handle_t device) {
    return call("zeDeviceGetStatus", [&] { find_device(device); });
  };
}

}  // namespace softgpu::ze
