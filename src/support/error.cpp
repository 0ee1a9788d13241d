#include "support/error.hpp"

#include <cerrno>
#include <cstdio>
#include <mutex>
#include <set>
#include <system_error>

#include "support/immortal.hpp"

namespace gpuio {
namespace {

Cause cause_of(int number) {
  switch (number) {
    case ENOSPC:
      return Cause::no_space;
    case EDQUOT:
      return Cause::quota;
    case ENOMEM:
      return Cause::memory;
    case EROFS:
      return Cause::read_only;
    default:
      return Cause::io;
  }
}

struct Printed {
  std::mutex mutex;
  std::set<std::string> messages;
};

bool is_new(const std::string& message) {
  constexpr std::size_t kMostRemembered = 1000;
  auto& printed = immortal<Printed>();
  const std::lock_guard lock(printed.mutex);
  if (printed.messages.size() == kMostRemembered) printed.messages.clear();
  return printed.messages.insert(message).second;
}

thread_local WarningLog* log = nullptr;

}  // namespace

Error system_error(const std::string& action, int number) {
  return {cause_of(number), action + ": " + std::generic_category().message(number)};
}

void warn_once(const std::string& message) {
  if (log != nullptr) log->messages.push_back(message);
  if (is_new(message)) std::fprintf(stderr, "gpuio: %s\n", message.c_str());
}

WarningLog::WarningLog() { log = this; }
WarningLog::~WarningLog() { log = nullptr; }

void take_as_warned(const std::string& message) { is_new(message); }

}  // namespace gpuio
