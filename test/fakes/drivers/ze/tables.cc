// The table getters, which are all that a driver exports to the loader.
#include <level_zero/zes_ddi.h>
#include <level_zero/zet_ddi.h>

#include "ze/driver.h"

namespace {

template <class Table, class Fill>
ze_result_t get_table(ze_api_version_t version, Table* table, Fill fill) {
  if (table == nullptr) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  if (ZE_MAJOR_VERSION(version) != 1) return ZE_RESULT_ERROR_UNSUPPORTED_VERSION;
  fill(*table);
  return ZE_RESULT_SUCCESS;
}

}  // namespace

#define SOFTGPU_GETTER(name, Table)                 \
  extern "C" __attribute__((visibility("default"))) \
  ze_result_t name##ProcAddrTable(ze_api_version_t version, Table* table)

#define SOFTGPU_TABLE(name, Table)                                                              \
  SOFTGPU_GETTER(name, Table) {                                                                 \
    return get_table(version, table, [](Table& entries) { softgpu::ze::fill_table(entries); }); \
  }

// Loader 1.8 rejects a driver that lacks any getter, but accepts an empty table.
#define SOFTGPU_EMPTY(name, Table)                   \
  SOFTGPU_GETTER(name, Table) {                      \
    return get_table(version, table, [](Table&) {}); \
  }

SOFTGPU_GETTER(zeGetGlobal, ze_global_dditable_t) {
  return get_table(version, table,
                   [&](auto& entries) { softgpu::ze::fill_table(entries, version); });
}

SOFTGPU_TABLE(zeGetDriver, ze_driver_dditable_t)
SOFTGPU_TABLE(zeGetDevice, ze_device_dditable_t)
SOFTGPU_TABLE(zeGetContext, ze_context_dditable_t)
SOFTGPU_TABLE(zeGetCommandQueue, ze_command_queue_dditable_t)
SOFTGPU_TABLE(zeGetCommandList, ze_command_list_dditable_t)
SOFTGPU_TABLE(zeGetEventPool, ze_event_pool_dditable_t)
SOFTGPU_TABLE(zeGetEvent, ze_event_dditable_t)
SOFTGPU_TABLE(zeGetMem, ze_mem_dditable_t)
SOFTGPU_TABLE(zeGetModule, ze_module_dditable_t)
SOFTGPU_TABLE(zeGetKernel, ze_kernel_dditable_t)
SOFTGPU_TABLE(zeGetPhysicalMem, ze_physical_mem_dditable_t)
SOFTGPU_TABLE(zeGetVirtualMem, ze_virtual_mem_dditable_t)

SOFTGPU_EMPTY(zeGetImage, ze_image_dditable_t)
SOFTGPU_EMPTY(zeGetFence, ze_fence_dditable_t)
SOFTGPU_EMPTY(zeGetModuleBuildLog, ze_module_build_log_dditable_t)
SOFTGPU_EMPTY(zeGetSampler, ze_sampler_dditable_t)
SOFTGPU_EMPTY(zetGetDevice, zet_device_dditable_t)
SOFTGPU_EMPTY(zetGetContext, zet_context_dditable_t)
SOFTGPU_EMPTY(zetGetCommandList, zet_command_list_dditable_t)
SOFTGPU_EMPTY(zetGetModule, zet_module_dditable_t)
SOFTGPU_EMPTY(zetGetKernel, zet_kernel_dditable_t)
SOFTGPU_EMPTY(zetGetMetricGroup, zet_metric_group_dditable_t)
SOFTGPU_EMPTY(zetGetMetric, zet_metric_dditable_t)
SOFTGPU_EMPTY(zetGetMetricStreamer, zet_metric_streamer_dditable_t)
SOFTGPU_EMPTY(zetGetMetricQueryPool, zet_metric_query_pool_dditable_t)
SOFTGPU_EMPTY(zetGetMetricQuery, zet_metric_query_dditable_t)
SOFTGPU_EMPTY(zetGetTracerExp, zet_tracer_exp_dditable_t)
SOFTGPU_EMPTY(zetGetDebug, zet_debug_dditable_t)
SOFTGPU_EMPTY(zesGetDriver, zes_driver_dditable_t)
SOFTGPU_EMPTY(zesGetDevice, zes_device_dditable_t)
SOFTGPU_EMPTY(zesGetScheduler, zes_scheduler_dditable_t)
SOFTGPU_EMPTY(zesGetPerformanceFactor, zes_performance_factor_dditable_t)
SOFTGPU_EMPTY(zesGetPower, zes_power_dditable_t)
SOFTGPU_EMPTY(zesGetFrequency, zes_frequency_dditable_t)
SOFTGPU_EMPTY(zesGetEngine, zes_engine_dditable_t)
SOFTGPU_EMPTY(zesGetStandby, zes_standby_dditable_t)
SOFTGPU_EMPTY(zesGetFirmware, zes_firmware_dditable_t)
SOFTGPU_EMPTY(zesGetMemory, zes_memory_dditable_t)
SOFTGPU_EMPTY(zesGetFabricPort, zes_fabric_port_dditable_t)
SOFTGPU_EMPTY(zesGetTemperature, zes_temperature_dditable_t)
SOFTGPU_EMPTY(zesGetPsu, zes_psu_dditable_t)
SOFTGPU_EMPTY(zesGetFan, zes_fan_dditable_t)
SOFTGPU_EMPTY(zesGetLed, zes_led_dditable_t)
SOFTGPU_EMPTY(zesGetRas, zes_ras_dditable_t)
SOFTGPU_EMPTY(zesGetDiagnostics, zes_diagnostics_dditable_t)
