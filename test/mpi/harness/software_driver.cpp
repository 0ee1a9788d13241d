#include "mpi/harness/software_driver.h"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include "fakes/preload/gpu_messages.h"

namespace suite {
namespace {

uint64_t delivered_by_preload() {
  const auto ask = reinterpret_cast<decltype(&gpu_messages_delivered)>(
      dlsym(RTLD_DEFAULT, "gpu_messages_delivered"));
  return ask ? ask() : 0;
}

}  // namespace

const SoftgpuControl* software_driver() {
  return loaded_gpus().empty() ? nullptr : loaded_gpus().front()->control();
}

SoftgpuCounters driver_counters() {
  SoftgpuCounters counters{};
  if (software_driver()) software_driver()->read_counters(&counters);
  return counters;
}

void audit_driver() {
  const SoftgpuControl* driver = software_driver();
  if (!driver) return;
  EXPECT_EQ(driver_counters().violations, 0U) << driver->last_violation();
  driver->reset_counters();
}

WriteWatch::WriteWatch(const Buffer* buffer)
    : buffer_(software_driver() ? buffer : nullptr), delivered_before_(delivered_by_preload()) {
  if (buffer_) software_driver()->watch(buffer_->data(), buffer_->size());
}

WriteWatch::~WriteWatch() {
  if (buffer_) software_driver()->watch(nullptr, 0);
}

std::optional<size_t> WriteWatch::written_bytes() const {
  if (!buffer_) return std::nullopt;
  return software_driver()->written_bytes(buffer_->data(), buffer_->size()) +
         delivered_by_preload() - delivered_before_;
}

DriverFault::DriverFault(const char* target, uint64_t nth, SoftgpuFaultKind kind) {
  software_driver()->inject_fault(target, nth, kind, gpu().crash_error().code);
}

DriverFault::~DriverFault() { software_driver()->clear_faults(); }

}  // namespace suite
