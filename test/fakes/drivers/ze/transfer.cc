// Which memory a command may touch.
#include <optional>
#include <utility>

#include "ze/driver.h"

namespace softgpu::ze {
namespace {

// Nothing if the device would fault. Intel's driver takes what it cannot find for host memory.
std::optional<Side> resolve(const Place& place, const Shape& shape, const Queue& queue) {
  require(place.address != 0, ZE_RESULT_ERROR_INVALID_NULL_POINTER, "a null address");
  const size_t span = place.span(shape).value_or(0);
  require_argument(span != 0, "a wrapping range");
  Region* region = visible_region(queue.context, place.address);
  if (Region* imported = engine().memory.find(place.address);
      imported != nullptr && imported->kind == Kind::kRegistered) {
    return imported->holds(place.address, span) ? Side(place, {imported}) : Side(place);
  }
  if (region == nullptr) {
    require_argument(engine().memory.find(place.address) == nullptr, "another context's memory");
    if (!engine().memory.arena().contains(place.address)) return Side(place);
    note_violation("not allocated device memory");
    return std::nullopt;
  }
  require_argument(
      region->on_host() || region->kind == Kind::kManaged || region->device == queue.device,
      "another device's memory");
  if (region->holds(place.address, span)) return Side(place, {region});
  note_violation("overruns its allocation");
  return std::nullopt;
}

}  // namespace

void translate(Command& command, const Queue& queue) {
  if (command.shape.empty()) return;
  const auto to = resolve(command.to, command.shape, queue);
  const auto from = command.pattern.empty() ? resolve(command.from, command.shape, queue) : Side();
  if (!to || !from) command.task.late_code = ZE_RESULT_ERROR_DEVICE_LOST;
  command.task.transfer =
      Transfer{command.shape, to.value_or(Side()), from.value_or(Side()), command.pattern};
}

}  // namespace softgpu::ze
