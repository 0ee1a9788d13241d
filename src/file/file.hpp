#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "file/group.hpp"
#include "file/hints.hpp"
#include "file/neighbours.hpp"
#include "file/substitute_view.hpp"
#include "file/tie.hpp"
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
  ~File();

  // Comes last in an open, once no rank can fail in it.
  void join(Group&& group) { group_.emplace(std::move(group)); }

  const MpiFile& mpi() const { return mpi_; }
  const Group& group() const { return *group_; }
  bool has_mode(int flag) const { return (mode_ & flag) != 0; }
  bool atomic() const { return mpi_.get(GPUIO_ATOMICITY) != 0; }
  Settings settings();

  // Worked out at the first transfer that needs it, so host-only programs never pay for it.
  std::shared_ptr<const Setup> setup();

  // Without a lock, for a call that is over before the view or the hints may change.
  const Setup* setup_if_known() const { return known_setup_; }

  SubstituteView& substitute() { return substitute_; }

  // The view or the hints have changed.
  void changed(MPI_Info info);

  // Collective, the first time. Needs more than one rank.
  Neighbours& neighbours() { return neighbours_ ? *neighbours_ : neighbours_.emplace(group()); }

  // Opened at the first call. Null where going round the MPI is impossible or unsafe.
  Descriptor* descriptor();

  // Makes what went through the descriptor durable.
  void sync();

  // Fixes the settings that count only at the open. All ranks must give the same form.
  void start(Report form);
  // Null unless the file is counted or traced.
  Statistics* statistics() const { return statistics_.get(); }
  void print_statistics();  // Collective.

  // Whether any open file has statistics, so that host calls must be counted too.
  static bool any_counted() { return counted_.load(std::memory_order_relaxed) > 0; }

  // When one of ROMIO's collectives fails, messages may be left that the next takes for its data.
  void distrust_mpi_collectives() { mpi_collectives_trusted_ = false; }
  bool mpi_collectives_trusted() const { return mpi_collectives_trusted_; }

  bool tied() const { return tied_; }
  Tie tie() const;
  void set_tie(Tie tie);

  // The writes that workers have been given and have not finished.
  std::atomic<int>& background_writes() { return background_writes_; }

  // Held while the individual pointer is read and moved.
  std::recursive_mutex& pointer_mutex() { return pointer_mutex_; }

 private:
  MpiFile mpi_;
  std::optional<Group> group_;
  std::optional<Neighbours> neighbours_;
  int mode_;
  FileIdentity identity_;
  SubstituteView substitute_;
  std::recursive_mutex pointer_mutex_;
  std::unique_ptr<Statistics> statistics_;
  std::optional<Settings> at_open_;
  bool mpi_collectives_trusted_ = true;
  static inline std::atomic<int> counted_{0};

  std::atomic<const Setup*> known_setup_{nullptr};
  std::atomic<bool> tied_{false};
  std::atomic<int> background_writes_{0};

  mutable std::mutex mutex_;  // For the rest.
  Tie tie_;
  Settings settings_;
  std::map<std::string, std::string> given_hints_;  // Those of the MPI's that we follow.
  std::shared_ptr<const Setup> setup_;
  std::optional<std::unique_ptr<Descriptor>> descriptor_;
};

}  // namespace gpuio
