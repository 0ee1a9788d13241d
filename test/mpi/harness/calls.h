// MPI's 28 data-access calls, and their _c forms where the MPI has them, behind one signature.
#ifndef GPUIO_TEST_MPI_HARNESS_CALLS_H_
#define GPUIO_TEST_MPI_HARNESS_CALLS_H_

#include <mpi.h>

#include <string>
#include <vector>

namespace suite {

enum class Position { kExplicit, kIndividual, kShared };
enum class Completion { kBlocking, kSplit, kNonblocking };

struct Arguments {
  MPI_File file;
  MPI_Offset offset;  // Used by explicit-offset calls only.
  void* buffer;
  MPI_Count count;
  MPI_Datatype type;
};

struct Call {
  std::string name;  // Without "MPI_File_".
  Position position;
  Completion completion;
  bool collective;
  bool writes;
  int (*start)(const Arguments&, MPI_Status*, MPI_Request*);
  int (*end)(MPI_File, void*, MPI_Status*);

  bool shared() const { return position == Position::kShared; }
  bool nonblocking() const { return completion == Completion::kNonblocking; }
};

const std::vector<Call>& all_calls();
std::vector<Call> calls_where(bool (*wanted)(const Call&));
std::vector<Call> calls_named(const std::vector<std::string>& names);
const Call& call_named(const std::string& name);

struct Outcome {
  int error = MPI_SUCCESS;
  MPI_Status status;

  MPI_Count bytes() const;
};

// A started call. Its status begins as rubbish, so that a field left unset shows.
class Transfer {
 public:
  Transfer(const Call& call, const Arguments& arguments, bool with_status = true);

  bool started() const { return outcome_.error == MPI_SUCCESS; }
  // The wait or the split call's end, if the start succeeded.
  Outcome finish();
  // The same with tests in place of the wait.
  Outcome finish_by_tests();

 private:
  MPI_Status* status() { return with_status_ ? &outcome_.status : MPI_STATUS_IGNORE; }

  const Call& call_;
  Arguments arguments_;
  bool with_status_;
  MPI_Request request_ = MPI_REQUEST_NULL;
  Outcome outcome_;
};

inline Outcome perform(const Call& call, const Arguments& arguments) {
  return Transfer(call, arguments).finish();
}

// Moves the pointer that the call uses, if any. Collective for the shared one.
void seek_for(const Call& call, MPI_File file, MPI_Offset offset);

}  // namespace suite

#endif  // GPUIO_TEST_MPI_HARNESS_CALLS_H_
