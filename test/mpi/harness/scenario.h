// One data-access call on all ranks, as a value, and its check against the model.
#ifndef GPUIO_TEST_MPI_HARNESS_SCENARIO_H_
#define GPUIO_TEST_MPI_HARNESS_SCENARIO_H_

#include <optional>

#include "mpi/harness/calls.h"
#include "mpi/harness/file.h"
#include "mpi/model/view.h"

namespace suite {

// What a file that ends there holds of these pieces.
Pieces before_end(const Pieces& pieces, int64_t end);

// What one rank passes.
struct Part {
  Type type = MPI_BYTE;
  int count = 0;
  Memory memory = Memory::kDevice;
  View view = {};
  int64_t offset = 0;  // In etypes. A shared-pointer call must follow the previous rank's part.
  int margin = 0;      // Allocated bytes either side of what the type reaches.
  bool null_buffer = false;
  bool from_bottom = false;       // Pass MPI_BOTTOM and an absolute address.
  bool frees_type_early = false;  // Between the start and the wait.

  int64_t bytes() const { return count * type.size(); }
  int64_t etypes() const { return bytes() / view.etype.size(); }
  Pieces in_file() const { return view.locate(offset, bytes()); }
};

struct Scenario {
  Call call;
  std::vector<Part> parts;  // Every rank knows them all.
  Hints hints = {};
  bool atomic = false;
  bool external32 = false;
  bool with_status = true;
  // Before the call. By default the file reaches a little past every part.
  std::optional<int64_t> file_size = {};

  // Moves each rank's part to just after the previous one's, in their common view.
  void place_in_rank_order();
  int64_t end_of_parts() const;
  std::string text() const;
};

// Every rank passes the same part, one after another in the file.
Scenario in_rank_order(const Call& call, const Part& part, const Hints& hints = {});
// The same, but the ranks' blocks alternate in the file.
Scenario interleaved(const Call& call, const Part& part, int block_bytes, const Hints& hints = {});

// Collective. Checks the result, the status, both file pointers and every byte of the file and the
// buffer. Returns what a software driver counted during the call.
SoftgpuCounters check(const Scenario& scenario);

}  // namespace suite

#endif  // GPUIO_TEST_MPI_HARNESS_SCENARIO_H_
