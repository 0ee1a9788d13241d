#include "file/file.hpp"

namespace gpuio {
namespace {

Hints hints_of(const MpiFile& file) {
  MPI_Info info = file.info();
  const std::unique_ptr<MPI_Info, int (*)(MPI_Info*)> owner(&info, PMPI_Info_free);
  Hints hints;
  hints.update([&](const std::string& key) { return info_value(info, key); });
  return hints;
}

}  // namespace

File::File(const MpiFile& mpi, const Opened& opened, const Settings& settings)
    : mpi_(mpi),
      group_(opened.comm),
      mode_(opened.mode),
      identity_(FileIdentity::of(opened.name)),
      settings_(settings) {}

Settings File::settings() {
  const std::lock_guard lock(mutex_);
  return settings_;
}

std::shared_ptr<const Setup> File::setup() {
  std::unique_lock lock(mutex_);
  if (setup_) return setup_;
  const Settings settings = settings_;
  // A failing call runs the application's error handler, which may use this file.
  lock.unlock();
  auto setup = std::make_shared<const Setup>(
      Setup{View::of(mpi_, has_mode(MPI_MODE_SEQUENTIAL)), hints_of(mpi_), settings});
  lock.lock();
  return setup_ = setup;
}

void File::changed(MPI_Info info) {
  const std::lock_guard lock(mutex_);
  setup_.reset();
  apply_hints(settings_, [&](const std::string& key) { return info_value(info, key); });
}

Descriptor* File::descriptor() {
  const std::lock_guard lock(mutex_);
  if (!descriptor_) descriptor_ = Descriptor::open(identity_, !has_mode(MPI_MODE_RDONLY));
  return descriptor_->get();
}

void File::sync() {
  std::unique_lock lock(mutex_);
  Descriptor* descriptor = descriptor_ ? descriptor_->get() : nullptr;
  lock.unlock();
  if (descriptor != nullptr) descriptor->sync();
}

}  // namespace gpuio
