#include "file/file.hpp"

#include <numeric>

#include "file/open_files.hpp"
#include "file/summary.hpp"
#include "support/must_allocate.hpp"
#include "support/parse.hpp"
#include "support/timed.hpp"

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
  hints.mpi_defers_open = parse_switch(info_value(info, "romio_no_indep_rw").value_or("")) == true;
  if (given.count("cb_config_list") == 0) hints.cb_nodes = 0;
  hints.update([&](const std::string& key) {
    const auto found = given.find(key);
    return found == given.end() ? std::nullopt : std::optional(found->second);
  });
  return hints;
}

}  // namespace

File::File(const MpiFile& mpi, const Opened& opened, const Settings& settings)
    : mpi_(mpi), mode_(opened.mode), identity_(opened.name), settings_(settings) {}

Settings File::settings() {
  const std::lock_guard lock(mutex_);
  return settings_;
}

std::shared_ptr<const Setup> File::setup() {
  std::unique_lock lock(mutex_);
  if (setup_) return setup_;
  const Settings settings = settings_;
  const std::optional<Hints> hints = hints_;
  const auto given = hints ? decltype(given_hints_)() : given_hints_;
  const unsigned changes = changes_;
  const Timed timed(Phase::classify);
  // A failing call runs the application's error handler, which may use this file.
  lock.unlock();
  auto setup = std::make_shared<const Setup>(
      Setup{View::of(mpi_, has_mode(MPI_MODE_SEQUENTIAL), substitute_.own_representation()),
            hints ? *hints : hints_of(mpi_, given), settings});
  lock.lock();
  if (!setup->hints.mpi_defers_open) lent_ = mpi_.descriptor();
  if (changes_ != changes) return setup;
  hints_ = setup->hints;
  return setup_ = setup;
}

void File::propose_view(gpuio_view& view) { proposed_.emplace().apply(view); }

void File::settle_view(bool accepted) {
  if (proposed_ && accepted) substitute_ = std::move(*proposed_);
  proposed_.reset();
  const std::lock_guard lock(pointer_.mutex);
  pointer_.known.reset();
  pointer_.followed = false;
}

void File::changed(MPI_Info info) {
  const std::lock_guard lock(mutex_);
  ++changes_;
  setup_.reset();
  const auto take_in = [&] {
    if (info == MPI_INFO_NULL) return;
    for (const char* key : Hints::kKeys) {
      auto value = info_value(info, key);
      if (!value || given_hints_[key] == *value) continue;
      given_hints_[key] = std::move(*value);
      hints_.reset();
    }
    apply_hints(settings_, [&](const std::string& key) { return info_value(info, key); });
  };
  // If set_view failed on this rank alone, a library would skip its collective and leave the others
  // in theirs.
  at_open_ ? must_allocate(take_in) : take_in();
  if (settings_.write_behind > 0 || settings_.snapshot > 0) {
    backlog_.use();
    any_file_defers = true;
  }
  if (!at_open_) return;
  settings_.enable = at_open_->enable;
  settings_.stats = at_open_->stats;
  must_allocate([&] { settings_.trace = at_open_->trace; });
}

Descriptor* File::descriptor() {
  if (Descriptor* known = opened_) return known;
  const std::lock_guard lock(mutex_);
  if (!descriptor_)
    descriptor_ = Descriptor::open(identity_, volume_.system, !has_mode(MPI_MODE_RDONLY), lent_);
  return opened_ = descriptor_->get();
}

StreamOrder File::tie() const {
  const std::lock_guard lock(mutex_);
  return tie_;
}

void File::set_tie(StreamOrder tie) {
  const std::lock_guard lock(mutex_);
  tie_ = tie;
  tied_ = !tie.api.empty();
}

void File::start(Report form) {
  settings_.enable = true;
  settings_.stats = form;
  statistics_ = start_statistics(settings_);
  at_open_ = settings_;
}

Totals File::totals() {
  Totals totals = statistics_->totals();
  constexpr Bytes kNoticeable = 50'000'000;
  const auto& times = totals.nanoseconds;
  const Bytes in_storage = times[static_cast<std::size_t>(Phase::file)];
  if (has_waited_for_a_write && !backlog_.in_use() && volume_.system != FileSystem::mpi_only &&
      in_storage >
          std::max(kNoticeable, std::accumulate(times.begin(), times.end(), Bytes{0}) / 2)) {
    totals.add(
        "most of the time went to waiting for storage: try gpuio_write_behind, and "
        "gpuio_wait_at_close=false if the close follows at once",
        1);
  }
  return totals;
}

void File::flush() {
  // ROMIO's own sync forgets its nonblocking writes.
  if (mpi_.writes_unseen() && volume_.system != FileSystem::mpi_only && descriptor() != nullptr)
    descriptor()->mark_written();
  if (Descriptor* own = opened_) own->sync();
}

void File::refresh(Range range) {
  flush();
  if (const Descriptor* own = descriptor()) own->drop_cached(range);
}

// After a sync, a barrier and another sync, a rank must see what the others have written.
void File::sync() {
  if (volume_.is_incoherent() || mpi_.writes_unseen()) setup();
  volume_.is_incoherent() ? refresh({0, kNoLimit}) : flush();
}

void File::fail_late(const Failure& failure) {
  backlog_.fail(must_allocate([&] {
    const std::string cause = failure.message();
    const bool named = cause.find(identity_.name) != std::string::npos;
    return Failure(failure.error_class(), named ? cause : cause + ", for " + identity_.name);
  }));
}

void File::close() {
  if (Descriptor* descriptor = opened_) descriptor->close();
}

}  // namespace gpuio
