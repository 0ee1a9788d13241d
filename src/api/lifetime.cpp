#include "api/lifetime.hpp"

#include <strings.h>

#include "file/open_files.hpp"
#include "support/parse.hpp"
#include "writebehind/drain_after_close.hpp"

namespace gpuio {
namespace {

// A vote makes each number the greatest of any rank's.
struct Terms {
  Bytes* record() { return &disabled; }
  static constexpr int size() { return sizeof(Terms) / sizeof(Bytes); }

  Bytes disabled = 0;
  Bytes stats = 0;
  Bytes defers = 0;
  Bytes system = 0;
  // From the first rank.
  Bytes inode = std::numeric_limits<Bytes>::min();
  decltype(Volume::components) components{};
};

// A metadata server is asked for the layout by one rank, and for the file by no more than need it.
void look_at_storage(File& file, const Team& team, MPI_Info info, Terms& terms) {
  const bool leads =
      !team.network() || team.network()->topology().leader_of(team.rank()) == team.rank();
  const bool spared = parse_switch(info_value(info, "romio_no_indep_rw").value_or("")) == true;
  if (team.rank() == 0 || !spared) file.identity().look_up();
  if (team.rank() == 0) {
    const Volume volume = Volume::of(file.identity());
    terms.system = static_cast<Bytes>(volume.system);
    terms.inode = static_cast<Bytes>(file.identity().inode);
    terms.components = volume.components;
  } else if (leads && !spared) {
    terms.system = static_cast<Bytes>(Volume::system_of(file.identity()));
  }
}

// Runs `step` even after a failure, and keeps the first.
void also(std::optional<Failure>& first, FunctionRef<void()> step) {
  std::optional<Failure> failure;
  attempt(failure, step);
  if (!first) first = std::move(failure);
}

// `last` is the fsync or close of our descriptor, which may be the first to tell of a lost write.
std::optional<Failure> settle(File& file, bool drains, bool votes, FunctionRef<void()> last) {
  Pending& pending = file.pending();
  std::optional<Failure> first;
  file.backlog().seal();
  if (drains) file.backlog().drain_delay.begin_now();
  also(first, [&] {
    pending.finish_collectives();
    pending.wait_for([&](Pending::Kind kind) { return drains || !kind.deferred; });
  });
  also(first, [&] { pending.report(); });
  also(first, [&] { file.backlog().check(); });
  std::optional<Failure> lost;
  attempt(lost, last);
  if (!first) first = lost;
  if (!std::exchange(pending.owes_vote, false) && !votes) return first;
  std::optional<Failure> own = pending.take_unshared();
  if (!own) own = std::move(lost);
  std::optional<Failure> of_any;
  attempt(of_any, [&] { Call(file.team()).share(own); });
  // This rank has heard of its own by now, at the wait or above.
  if (!first && !own) first = std::move(of_any);
  return first;
}

}  // namespace

bool agree_on_open(File* file, Team team, MPI_Info info, std::optional<Failure>& failure) {
  Terms terms;
  attempt(failure, [&] {
    file->changed(info);
    const Settings settings = file->settings();
    terms.disabled = !settings.enable && strncasecmp(file->identity().name.c_str(), "gpu:", 4) != 0;
    terms.stats = static_cast<Bytes>(settings.stats);
    terms.defers = file->backlog().in_use();
    if (terms.disabled == 0) look_at_storage(*file, team, info, terms);
  });
  Call call(team);
  Vote(call, Vote::Kind::greatest, terms.record(), Terms::size()).wait();
  // Ranks that disagreed would not meet in a collective, so one "off" decides for all.
  if (terms.disabled != 0) return false;
  attempt(failure, [&] {
    if (!file->identity().device) file->identity().inode = static_cast<ino_t>(terms.inode);
    file->start(static_cast<Report>(terms.stats));
    add_open_file(*file);
  });
  try {
    call.share(failure);
  } catch (...) {
    if (!failure) remove_open_file(*file);
    throw;
  }
  file->defers_since_open = terms.defers != 0;
  if (terms.defers != 0) file->backlog().use();
  file->join(std::move(team), {static_cast<FileSystem>(terms.system), terms.components});
  return true;
}

void sync_file(File& file) {
  const std::optional<Failure> first = settle(file, true, false, [&] { file.sync(); });
  file.backlog().counters().forget();
  file.backlog().truncate(0);
  if (first) throw Failure(*first);
}

void close_file(const std::shared_ptr<File>& closed) {
  File& file = *closed;
  // The vote keeps every rank here until all have their marks, which a later open looks for.
  std::unique_ptr<DrainMark> mark;
  std::optional<Failure> ignored;  // Without a mark, the close waits.
  attempt(ignored, [&] {
    if (!file.settings().wait_at_close && !file.backlog().hull().empty() && Engine::has_thread())
      mark = std::make_unique<DrainMark>(file.identity());
  });
  const bool drains_later = mark && mark->held();
  std::optional<Failure> first = settle(file, !drains_later, file.defers_since_open, [&] {
    remove_open_file(file);
    if (!drains_later) file.close();
  });
  also(first, [&] { file.pending().clear_meetings(); });
  also(first, [&] { file.backlog().counters().close(); });
  also(ignored, [&] { file.print_statistics(); });
  if (drains_later) {
    file.leave_mpi();
    drain_after_close(closed, std::move(mark));
  }
  if (first) throw Failure(*first);
}

void drain_from(File& file, Bytes offset) {
  Backlog& backlog = file.backlog();
  Call call(file.team());
  if (call.greatest<1>({backlog.hull().end > offset ? 1 : 0})[0] != 0) {
    file.pending().finish_collectives();
    backlog.drain_with_all_ranks();
    call.greatest<1>({0});
  }
  backlog.truncate(offset);
}

}  // namespace gpuio
