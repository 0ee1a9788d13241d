#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "control.h"

namespace softgpu {

// Whether a symbol such as cuMemcpy2DAsync_v2 is a version of the named function.
inline bool is_version_of(std::string_view symbol, std::string_view function) {
  return symbol.substr(0, symbol.find('_')) == function;
}

struct Fault {
  std::string target;
  uint64_t calls_left;
  SoftgpuFaultKind kind;
  int code;
};

// The faults that a test has armed.
class Faults {
 public:
  void arm(Fault fault) { armed_.push_back(std::move(fault)); }
  void clear() { armed_.clear(); }
  // Counts a call against every armed fault, and returns the first that is due.
  std::optional<Fault> strike(const char* symbol, bool is_copy);

 private:
  std::vector<Fault> armed_;
};

}  // namespace softgpu
