// A file's stripes are set when it is created, so on Lustre gpuio creates it before the MPI's open.
#pragma once

#include <mpi.h>

#include "store/volume.hpp"
#include "support/hints_file.hpp"

namespace gpuio {

class NewFile {
 public:
  // On the first rank: finds out whether the open would create a file on Lustre, and what it needs.
  void look(const char* name, int mode, const HintMap& hints, const Settings& settings);
  bool is_absent() const { return !path_.empty(); }
  bool needs_stripes() const { return is_hinted_ || most_ > 1; }

  // Collective, if the first rank's needs stripes. Returns whether that rank has created it.
  bool create(MPI_Comm comm) const;

 private:
  std::string path_;
  Stripes stripes_;
  bool is_hinted_ = false;
  Bytes most_ = 0;  // Unless zero, it gets a stripe for each node, up to so many.
};

}  // namespace gpuio
