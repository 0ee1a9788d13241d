#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace gpuio {

// What went wrong, in terms that map one to one onto MPI's error classes.
enum class Cause {
  access,
  argument,
  buffer,
  conversion,
  count,
  internal,
  io,
  memory,
  no_space,
  quota,
  read_only,
  type,
  unsupported,
};

class Error : public std::runtime_error {
 public:
  Error(Cause cause, const std::string& message) : std::runtime_error(message), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

// `action` failed with the errno value `number`.
Error system_error(const std::string& action, int number);

// Prints to stderr, unless this process has printed the same message before.
void warn_once(const std::string& message);

// So that a job prints a message once: one rank collects what this thread warns of for one scope,
// and the others take each message as printed.
class WarningLog {
 public:
  WarningLog();
  WarningLog(const WarningLog&) = delete;
  WarningLog& operator=(const WarningLog&) = delete;
  ~WarningLog();

  std::vector<std::string> messages;
};
void take_as_warned(const std::string& message);

}  // namespace gpuio
