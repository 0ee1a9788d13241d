#include "engine/faults.h"

namespace softgpu {
namespace {

bool matches(const Fault& fault, const char* symbol, bool is_copy) {
  if (fault.kind == SOFTGPU_FAIL_LATE && !is_copy) return false;
  return fault.target == SOFTGPU_ANY_CALL || (is_copy && fault.target == SOFTGPU_ANY_COPY) ||
         is_version_of(symbol, fault.target);
}

}  // namespace

std::optional<Fault> Faults::strike(const char* symbol, bool is_copy) {
  std::optional<Fault> due;
  for (auto it = armed_.begin(); it != armed_.end();) {
    bool spent = false;
    if (matches(*it, symbol, is_copy)) {
      if (it->calls_left > 1) {
        --it->calls_left;
      } else if (!due) {
        due = *it;
        spent = it->kind != SOFTGPU_FAIL_FOREVER;
      }
    }
    it = spent ? armed_.erase(it) : std::next(it);
  }
  return due;
}

}  // namespace softgpu
