#include "api/lifetime.hpp"

#include "comm/vote.hpp"
#include "file/open_files.hpp"
#include "file/plain_hints.hpp"
#include "support/parse.hpp"
#include "support/timeline.hpp"
#include "writebehind/closing.hpp"
#include "writebehind/drain_after_close.hpp"

namespace gpuio {
namespace {

// What the ranks agree on when they open a file.
struct Terms {
  void merge(const Terms& other) {
    disabled = disabled || other.disabled;
    defers = defers || other.defers;
    drains_after_close = drains_after_close || other.drains_after_close;
    stats = std::max(stats, other.stats);
    volume.system = std::max(volume.system, other.volume.system);
  }

  bool disabled = false;
  bool defers = false;
  bool drains_after_close = false;
  Report stats{};
  // The first rank's, but for the kind of file system.
  Volume volume{FileSystem::local};
  ino_t inode = 0;
  bool empty = false;
  bool incomplete = false;
};

// DAOS, for one, is mounted through FUSE, and the MPI has a driver of its own for it.
bool mpi_uses_posix(const File& file) {
  MPI_Info info = file.mpi().info();
  const std::unique_ptr<MPI_Info, int (*)(MPI_Info*)> owner(&info, PMPI_Info_free);
  const std::string driver = info_value(info, "romio_filesystem_type").value_or("UFS");
  return driver.rfind("UFS", 0) == 0 || driver.rfind("NFS", 0) == 0;
}

void look_at_first_bytes(File& file, Terms& terms) {
  if (file.identity().path.empty() || file.has_mode(MPI_MODE_SEQUENTIAL)) return;
  const bool absent = before_this_open().absent;
  if (absent || file.has_mode(MPI_MODE_WRONLY)) {
    terms.empty = absent || (terms.drains_after_close && file.mpi().get(GPUIO_SIZE) == 0);
    return;
  }
  std::array<char, FirstBlock::kSize> first{};
  const Bytes size = file.mpi().transfer(access_for(Direction::read, GPUIO_AT_OFFSET, false),
                                         reinterpret_cast<std::byte*>(first.data()), first.size());
  terms.empty = size == 0;
  terms.incomplete = std::string_view(first.data(), size) == kIncomplete;
}

// A metadata server is asked for the layout by one rank, and for the file by no more than need it.
void look_at_storage(File& file, const Team& team, MPI_Info info, Terms& terms) {
  const bool leads =
      !team.network() || team.network()->topology().leader_of(team.rank()) == team.rank();
  const bool spared = parse_switch(info_value(info, "romio_no_indep_rw").value_or("")) == true;
  if (team.rank() == 0 || !spared) file.identity().look_up();
  if (team.rank() == 0) {
    terms.volume = Volume::of(file.identity());
    if (terms.volume.system == FileSystem::cached && !mpi_uses_posix(file))
      terms.volume.system = FileSystem::mpi_only;
    terms.inode = file.identity().inode;
    std::optional<Failure> ignored;  // A later read will meet it too.
    attempt(ignored, [&] { look_at_first_bytes(file, terms); });
  } else if (leads && !spared) {
    terms.volume.system = Volume::system_of(file.identity());
  }
}

// Runs `step` even after a failure, and keeps the first.
void also(std::optional<Failure>& first, FunctionRef<void()> step) {
  std::optional<Failure> failure;
  attempt(failure, step);
  if (!first) first = std::move(failure);
}

// `last` is the fsync or close of our descriptor, which may be the first to tell of a lost write.
std::optional<Failure> settle(File& file, bool drains, FunctionRef<void()> last) {
  Pending& pending = file.pending();
  std::optional<Failure> first;
  drains ? file.backlog().hurry() : file.backlog().seal();
  pending.finish_each(drains ? Pending::kAll : Pending::kNotDeferred);
  also(first, [&] { pending.report(); });
  also(first, [&] { file.backlog().check(); });
  std::optional<Failure> lost;
  attempt(lost, last);
  if (!first) first = lost;
  if (!std::exchange(pending.votes_at_sync, false) && !file.defers_since_open) return first;
  std::optional<Failure> own = pending.take_unshared();
  if (!own) own = std::move(lost);
  std::optional<Failure> of_any;
  attempt(of_any, [&] { Channel(file.team()).share(own); });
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
    terms.disabled = !settings.enable && !names_gpuio(file->identity().name.c_str());
    terms.stats = settings.stats;
    terms.defers = file->backlog().in_use();
    terms.drains_after_close = terms.defers && !settings.wait_at_close;
    if (!terms.disabled) look_at_storage(*file, team, info, terms);
  });
  Channel channel(team);
  Vote(channel, terms).wait();
  // Ranks that disagreed would not meet in a collective, so one "off" decides for all.
  if (terms.disabled) return false;
  attempt(failure, [&] {
    if (!file->identity().device) file->identity().inode = terms.inode;
    file->incomplete = terms.incomplete;
    if (file->has_mode(MPI_MODE_RDONLY)) refuse_incomplete(*file);
    file->start(terms.stats);
    add_open_file(*file);
  });
  try {
    channel.share(failure);
  } catch (...) {
    if (!failure) remove_open_file(*file);
    throw;
  }
  file->defers_since_open = terms.defers;
  file->after_close.asked = terms.drains_after_close;
  file->after_close.fresh = terms.empty;
  if (terms.defers) file->backlog().use();
  file->join(std::move(team), terms.volume);
  return true;
}

void sync_file(File& file) {
  const std::optional<Failure> first = settle(file, true, [&] { file.sync(); });
  file.backlog().truncate(0);
  if (first) throw Failure(*first);
}

void close_file(const std::shared_ptr<File>& closed) {
  File& file = *closed;
  const std::shared_ptr<Closing> closing = Closing::prepare(closed);
  std::optional<Failure> first = settle(file, !closing, [&] {
    remove_open_file(file);
    if (!closing) file.close();
  });
  if (closing) {
    file.leave_mpi();
    drain_after_close(file, closing);
    if (!closing->has_notice())
      also(first, [&] { closing->wait_for_end(), file.backlog().check(); });
  } else if (file.statistics() != nullptr) {
    timeline::flush();
    std::optional<Failure> ignored;
    if (const Report form = file.report_form(); form != Report::none)
      attempt(ignored,
              [&] { print_summary(file.team(), file.identity().name, file.totals(), form); });
  }
  if (first) throw Failure(*first);
}

void note_size(File& file, Bytes size) {
  file.after_close.first_bytes &= FirstBlock::mask_of({0, size});
  if (size == 0) file.after_close.fresh = true;
  if (size == 0) file.incomplete = false;
  Team& team = file.team();
  if (team.one_node() || !file.volume().is_incoherent()) return;
  // The MPI has told only one client, and the others would keep their longer copies.
  std::optional<Failure> failure;
  attempt(failure, [&] {
    if (team.network()->topology().leader_of(team.rank()) != team.rank()) return;
    file.setup();
    if (const Descriptor* descriptor = file.descriptor()) descriptor->resize(size);
  });
  Channel(team).share(failure);
}

void refuse_incomplete(File& file) {
  if (!file.incomplete) return;
  throw Error(Cause::io,
              "the file is incomplete, since the job that wrote it behind did not finish: " +
                  file.identity().name);
}

void drain_from(File& file, Bytes offset) {
  Backlog& backlog = file.backlog();
  Channel channel(file.team());
  if (channel.greatest(backlog.hull().end > offset ? 1 : 0) != 0) {
    backlog.drain();
    channel.greatest(0);
  }
  backlog.truncate(offset);
}

}  // namespace gpuio
