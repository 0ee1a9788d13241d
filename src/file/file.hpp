#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "comm/team.hpp"
#include "file/backlog.hpp"
#include "file/hints.hpp"
#include "file/pending.hpp"
#include "file/stream_order.hpp"
#include "file/substitute_view.hpp"
#include "file/view.hpp"
#include "store/descriptor.hpp"
#include "support/statistics.hpp"

namespace gpuio {

// What a transfer needs to know of its file. A new view or new hints replace it as a whole.
struct Setup {
  View view;
  Hints hints;
  Settings settings;
};

class File {
 public:
  struct Opened {
    std::string name;
    int mode;
  };

  File(const MpiFile& mpi, const Opened& opened, const Settings& settings);
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  // Comes last in an open, once no rank can fail in it.
  void join(Team&& team, const Volume& volume) {
    team_.emplace(std::move(team));
    volume_ = volume;
  }

  const MpiFile& mpi() const { return mpi_; }
  Team& team() { return *team_; }
  FileIdentity& identity() { return identity_; }
  const Volume& volume() const { return volume_; }  // The same on all ranks.
  Pending& pending() { return pending_; }
  Backlog& backlog() { return backlog_; }
  bool has_mode(int flag) const { return (mode_ & flag) != 0; }
  bool atomic() const { return mpi_.get(GPUIO_ATOMICITY) != 0; }
  Settings settings();

  // Worked out at the first transfer that needs it.
  std::shared_ptr<const Setup> setup();

  const SubstituteView& substitute() const { return substitute_; }

  // Before the MPI's own set_view, which is to be given what this leaves in `view`; and after it.
  void propose_view(gpuio_view& view);
  void settle_view(bool accepted);

  // The view or the hints have changed.
  void changed(MPI_Info info);

  // Borrowed or opened at the first call, which comes after a `setup`. Null if the file cannot be
  // reached.
  Descriptor* descriptor();

  // These act on the descriptor, if there is one.
  void sync();
  void close();
  // For a cache that is not coherent: flushes it, and has it forget the size and these bytes.
  // It comes after a `setup`, and makes no MPI call, since the file may be closed by now.
  void refresh(Range range);

  // Tells the backlog of a deferred write that has failed, with this file's name.
  void fail_late(const Failure& failure);

  // Frees all that needs MPI, so that any thread may destroy it.
  void leave_mpi() { substitute_ = {}; }

  // Fixes the settings that count only at the open. All ranks must give the same form.
  void start(Report form);
  // Null unless the file is counted or traced.
  Statistics* statistics() const { return statistics_.get(); }
  Report report_form() const { return at_open_ ? at_open_->stats : Report::none; }
  Totals totals();  // This rank's, at the end.

  // When one of ROMIO's collectives fails, messages may be left that the next takes for its data.
  void distrust_mpi_collectives() { mpi_collectives_trusted_ = false; }
  bool mpi_collectives_trusted() const { return mpi_collectives_trusted_; }

  bool tied() const { return tied_; }
  StreamOrder tie() const;
  void set_tie(StreamOrder tie);

  // ROMIO finds the individual pointer's position by stepping through the view from its start.
  struct Pointer {
    std::recursive_mutex mutex;  // Held while it is read and moved.
    std::optional<Bytes> known;
    bool followed = false;  // We run host calls at it too, so that it stays known.
  };
  Pointer& pointer() { return pointer_; }

  // What decides whether deferred writes may go on after the close.
  struct AfterClose {
    bool asked = false;  // By some rank, at the open.
    bool fresh = false;  // The file has been empty since then, so no older data is at stake.
    std::atomic<bool> refused{false};              // A write has been deferred that must not.
    std::atomic<FirstBlock::Mask> first_bytes{0};  // Those that this rank has been given.
  } after_close;
  // It starts with the notice of a writer that did not finish, and has not been emptied since.
  std::atomic<bool> incomplete{false};
  // Whether all ranks know of write-behind since the open.
  bool defers_since_open = false;
  std::atomic<bool> has_waited_for_a_write{false};
  // A split collective that goes on between its begin and its end.
  Operation::Pointer split;

 private:
  void flush();

  MpiFile mpi_;
  std::optional<Team> team_;
  int mode_;
  FileIdentity identity_;
  Volume volume_;
  Pending pending_;
  Backlog backlog_;
  SubstituteView substitute_;
  std::optional<SubstituteView> proposed_;
  Pointer pointer_;
  std::unique_ptr<Statistics> statistics_;
  std::optional<Settings> at_open_;
  bool mpi_collectives_trusted_ = true;

  std::atomic<bool> tied_{false};

  mutable std::mutex mutex_;  // For the rest.
  StreamOrder tie_;
  Settings settings_;
  std::map<std::string, std::string> given_hints_;  // Those of the MPI's that we follow.
  std::optional<Hints> hints_;
  std::shared_ptr<const Setup> setup_;
  unsigned changes_ = 0;
  std::optional<std::unique_ptr<Descriptor>> descriptor_;
  std::atomic<Descriptor*> opened_{nullptr};
  int lent_ = -1;  // The MPI's descriptor.
};

}  // namespace gpuio
