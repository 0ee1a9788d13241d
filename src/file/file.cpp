#include "file/file.hpp"

#include <unistd.h>

#include "file/summary.hpp"
#include "support/nvtx.hpp"
#include "support/timeline.hpp"

namespace gpuio {
namespace {

// An MPI may drop a hint, or misread one that has a unit, so the application's word comes last.
Hints hints_of(const MpiFile& file, const std::map<std::string, std::string>& given) {
  MPI_Info info = file.info();
  const std::unique_ptr<MPI_Info, int (*)(MPI_Info*)> owner(&info, PMPI_Info_free);
  Hints hints;
  hints.update([&](const std::string& key) { return info_value(info, key); });
  hints.mpi_cb_buffer_size = hints.cb_buffer_size;
  hints.mpi_cb_nodes = hints.cb_nodes;
  if (given.count("cb_config_list") == 0) hints.cb_nodes = 0;
  hints.update([&](const std::string& key) {
    const auto found = given.find(key);
    return found == given.end() ? std::nullopt : std::optional(found->second);
  });
  return hints;
}

// A program that uses only sessions has no ranks in common.
int rank_in_job() {
  int initialized = 0;
  int rank = getpid();
  PMPI_Initialized(&initialized);
  if (initialized != 0) PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

}  // namespace

File::File(const MpiFile& mpi, const Opened& opened, const Settings& settings)
    : mpi_(mpi),
      mode_(opened.mode),
      identity_(FileIdentity::of(opened.name)),
      settings_(settings) {}

File::~File() {
  if (at_open_ && at_open_->stats != Report::none) --counted_;
}

Settings File::settings() {
  const std::lock_guard lock(mutex_);
  return settings_;
}

std::shared_ptr<const Setup> File::setup() {
  std::unique_lock lock(mutex_);
  if (setup_) return setup_;
  const Settings settings = settings_;
  const auto given = given_hints_;
  const Timed timed(Phase::classify);
  // A failing call runs the application's error handler, which may use this file.
  lock.unlock();
  auto setup = std::make_shared<const Setup>(
      Setup{View::of(mpi_, has_mode(MPI_MODE_SEQUENTIAL)), hints_of(mpi_, given), settings});
  lock.lock();
  if (!setup_) setup_ = setup;
  known_setup_ = setup_.get();
  return setup_;
}

void File::changed(MPI_Info info) {
  const std::lock_guard lock(mutex_);
  known_setup_ = nullptr;
  setup_.reset();
  for (const char* key : {"cb_buffer_size", "cb_nodes", "cb_config_list", "romio_cb_write",
                          "romio_cb_read", "striping_unit", "striping_factor"}) {
    if (auto value = info_value(info, key)) given_hints_[key] = std::move(*value);
  }
  apply_hints(settings_, [&](const std::string& key) { return info_value(info, key); });
  if (!at_open_) return;
  settings_.enable = at_open_->enable;
  settings_.stats = at_open_->stats;
  settings_.trace = at_open_->trace;
}

Descriptor* File::descriptor() {
  const std::lock_guard lock(mutex_);
  if (!descriptor_) descriptor_ = Descriptor::open(identity_, !has_mode(MPI_MODE_RDONLY));
  return descriptor_->get();
}

Tie File::tie() const {
  const std::lock_guard lock(mutex_);
  return tie_;
}

void File::set_tie(Tie tie) {
  const std::lock_guard lock(mutex_);
  tie_ = tie;
  tied_ = !tie.api.empty();
}

void File::start(Report form) {
  settings_.enable = true;
  settings_.stats = form;
  const bool traced = !settings_.trace.empty() || nvtx::profiler_attached();
  if (!settings_.trace.empty()) timeline::open(settings_.trace, rank_in_job());
  if (traced || form != Report::none) statistics_ = std::make_unique<Statistics>(traced);
  at_open_ = settings_;
  if (form != Report::none) ++counted_;
}

void File::print_statistics() {
  if (!statistics_) return;
  if (statistics_->traced()) timeline::flush();
  if (at_open_->stats == Report::none) return;
  print_summary(group(), identity_.name, statistics_->totals(), at_open_->stats);
}

void File::sync() {
  std::unique_lock lock(mutex_);
  Descriptor* descriptor = descriptor_ ? descriptor_->get() : nullptr;
  lock.unlock();
  if (descriptor != nullptr) descriptor->sync();
}

}  // namespace gpuio
