#pragma once

#include <mpi.h>

#include <array>
#include <optional>
#include <string>

#include "support/bytes.hpp"
#include "support/settings.hpp"

namespace gpuio {

// The MPI's own hints that gpuio follows too.
struct Hints {
  static constexpr std::array kKeys{"cb_buffer_size",
                                    "cb_nodes",
                                    "cb_config_list",
                                    "romio_cb_write",
                                    "romio_cb_read",
                                    "striping_unit",
                                    "striping_factor",
                                    "cray_cb_write_lock_mode",
                                    "romio_lustre_cb_lock_ahead_write",
                                    "romio_lustre_cb_lock_ahead_read"};

  // Takes the values that `lookup` has and that make sense.
  void update(HintLookup lookup);

  // Empty for "automatic".
  std::optional<bool> buffering(Direction direction) const {
    return direction == Direction::write ? cb_write : cb_read;
  }

  Bytes cb_buffer_size = 16 * kMiB;
  Bytes cb_nodes = 1;  // Zero once it is known that the application has not chosen.
  Bytes striping_unit = 0;
  Bytes striping_factor = 0;
  std::optional<bool> cb_write;
  std::optional<bool> cb_read;
  bool vendor_locks = false;  // A vendor's own way of locking has been asked for.

  // What the MPI's own collective goes by.
  Bytes mpi_cb_buffer_size = 0;
  Bytes mpi_cb_nodes = 0;
  bool mpi_defers_open = false;  // This rank's MPI may have no descriptor.
};

std::optional<std::string> info_value(MPI_Info info, const std::string& key);

}  // namespace gpuio
