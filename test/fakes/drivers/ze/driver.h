// The software Level Zero driver's objects, and the checks that its entry points share.
#pragma once

#include <level_zero/ze_ddi.h>

#include <memory>
#include <set>
#include <vector>

#include "engine/call.h"

namespace softgpu::ze {

constexpr int kSubdevices = 2;
constexpr uint32_t kComputeGroup = 0;
constexpr uint32_t kCopyGroup = 1;

constexpr size_t max_fill_pattern(uint32_t group) { return group == kCopyGroup ? 1 : 16; }

struct Device {
  ze_device_handle_t handle = nullptr;
  int index = 0;
  int subdevice = -1;
};

struct Context {};

struct EventPool {
  ze_context_handle_t context;
  bool host_visible;
  uint32_t count;
  std::set<uint32_t> taken{};
};

struct Event {
  std::shared_ptr<EventPool> pool;
  uint32_t index;
  SignalPtr signal = std::make_shared<Signal>();
  int signals_queued = 0;
  int resets_queued = 0;
};

using EventPtr = std::shared_ptr<Event>;

// Addresses stay untranslated until it is executed, since a regular list may outlive its memory.
struct Command {
  Shape shape{};  // Empty unless it is a copy or a fill.
  Place to{};
  Place from{};
  std::vector<std::byte> pattern{};
  bool follows_earlier = false;
  bool blocks_later = false;
  std::vector<EventPtr> waits{};
  EventPtr signal{};
  EventPtr reset{};
  Task task{};
};

// Where commands run: a command queue, or the one inside an immediate list.
struct Queue {
  ze_context_handle_t context = nullptr;
  int device = 0;
  uint32_t group = kComputeGroup;
  bool synchronous = false;
  SignalPtr barrier{};
  Signals outstanding{};
  size_t prune_at = 0;

  void start(Command command);
  bool idle() const;
};

struct List {
  Queue queue;  // A regular list uses only its context, device and group.
  bool immediate = false;
  bool closed = false;
  std::vector<Command> recorded{};
  Signals executing{};
  int callers = 0;
};

struct State {
  ze_driver_handle_t driver = nullptr;
  bool strict_contexts = false;
  std::vector<Device> devices;
  Handles<ze_context_handle_t, Context> contexts;
  Handles<ze_command_queue_handle_t, Queue> queues;
  Handles<ze_command_list_handle_t, List> lists;
  Handles<ze_event_pool_handle_t, EventPool> pools;
  Handles<ze_event_handle_t, Event> events;
  Signals unordered_work;  // From the control interface.
};

State& state();

template <class Body>
ze_result_t call(const char* symbol, CallType type, Body body) {
  return static_cast<ze_result_t>(driver_call(symbol, type, [&]() -> int {
    return engine().phase == Phase::kInitialised ? run_body(body) : ZE_RESULT_ERROR_UNINITIALIZED;
  }));
}

template <class Body>
ze_result_t call(const char* symbol, Body body) {
  return call(symbol, CallType::kPlain, body);
}

inline void require_argument(bool condition, const char* rule) {
  require(condition, ZE_RESULT_ERROR_INVALID_ARGUMENT, rule);
}

template <class T>
T& pointee(T* pointer) {
  require(pointer != nullptr, ZE_RESULT_ERROR_INVALID_NULL_POINTER, "a null pointer");
  return *pointer;
}

template <class T>
T& structure(T* pointer, ze_structure_type_t type) {
  require_argument(pointee(pointer).stype == type, "a structure with the wrong stype");
  return *pointer;
}

template <class Handle, class Object>
std::shared_ptr<Object> find(const Handles<Handle, Object>& handles, Handle handle) {
  auto object = handles.find(handle);
  require(object != nullptr, ZE_RESULT_ERROR_INVALID_NULL_HANDLE,
          "a null, stale or foreign handle");
  return object;
}

void check_driver(ze_driver_handle_t driver);
const Device& find_device(ze_device_handle_t handle);
ze_device_handle_t device_handle(int index, int subdevice);
// The allocation at an address, if the context can see it.
Region* visible_region(ze_context_handle_t context, Address address);
Queue make_queue(ze_context_handle_t context, ze_device_handle_t device,
                 const ze_command_queue_desc_t* description);
bool all_set(const Signals& signals);
Clock::time_point deadline_of(uint64_t timeout);

// Gives a copy or fill its transfer, or refuses it.
void translate(Command& command, const Queue& queue);
// Runs a command on an immediate list, or records it in a regular one.
int append(List& list, Command command);

// The launch of a kernel with the arguments that it has now.
Task launch_task(ze_kernel_handle_t kernel, const ze_group_count_t& groups, const Queue& queue);
// Intel's functions that the loader does not know.
ze_result_t find_extension(ze_driver_handle_t driver, const char* name, void** function);

// Each fills in the entries that this driver has. The loader refuses calls to the others.
void fill_table(ze_global_dditable_t& table, ze_api_version_t version);
void fill_table(ze_driver_dditable_t& table);
void fill_table(ze_device_dditable_t& table);
void fill_table(ze_context_dditable_t& table);
void fill_table(ze_mem_dditable_t& table);
void fill_table(ze_event_pool_dditable_t& table);
void fill_table(ze_event_dditable_t& table);
void fill_table(ze_command_queue_dditable_t& table);
void fill_table(ze_command_list_dditable_t& table);
void fill_table(ze_module_dditable_t& table);
void fill_table(ze_kernel_dditable_t& table);
void fill_table(ze_physical_mem_dditable_t& table);
void fill_table(ze_virtual_mem_dditable_t& table);
void add_commands(ze_command_list_dditable_t& table);

}  // namespace softgpu::ze
