#pragma once

#include "collective/native/plan.hpp"
#include "pipeline/job.hpp"

namespace gpuio {

// What the ranks of a collective hold, and the settings that shape it. The same on every rank,
// also where their settings differ.
struct Survey {
  // Collective. Cuts a read short at the end of the file. A failure on any rank is thrown on all.
  static Survey of(File& file, Job& job);

  bool unfit = false;  // A view or a hint rules two-phase I/O out.
  bool interleaved = false;
  bool forced = false;  // A hint asks for two-phase I/O.
  bool atomic = false;
  Strategy strategy = Strategy::automatic;
  Bytes mpi_round = 0;  // How much of the file the MPI's collective takes at a time.
  native::Demand demand;
};

}  // namespace gpuio
