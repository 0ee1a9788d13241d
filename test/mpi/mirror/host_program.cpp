// An MPI-IO program that knows only host memory, for two ranks. It checks its own data, and each
// rank prints how many data-access calls it made.
#include <array>
#include <cstdio>
#include <cstring>
#include <functional>

#include "mpi/harness/calls.h"
#include "mpi/harness/file.h"
#include "mpi/harness/world.h"

namespace suite {
namespace {

constexpr int kBytes = 64;
constexpr size_t kFileBytes = 2 * kBytes;

int calls = 0;

void require_equal(const std::string& what, const Bytes& actual, const Bytes& expected) {
  const std::string wrong = difference(actual, expected);
  if (!wrong.empty()) throw std::runtime_error(what + ": " + wrong);
}

void run(const Call& call, const Arguments& arguments) {
  ++calls;
  check_mpi(perform(call, arguments).error, call.name.c_str());
}

// Every second byte, downwards from the buffer's address.
MPI_Datatype downwards(int count) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_hvector(count, 1, -2, MPI_BYTE, &type);
  MPI_Type_commit(&type);
  return type;
}

void every_call() {
  MPI_Datatype type = downwards(kBytes);
  for (const Call& call : all_calls()) {
    Bytes memory = noise(2 * kBytes, 1);
    Bytes stored = noise(kBytes, 2);
    const Scratch scratch(stored, MPI_COMM_SELF);
    File file(scratch);
    Bytes expected = memory;
    for (size_t i = 0; i < kBytes; ++i) {
      unsigned char& reached = expected[expected.size() - 1 - 2 * i];
      (call.writes ? stored[i] : reached) = call.writes ? reached : stored[i];
    }
    run(call, {file, 0, &memory.back(), 1, type});
    file.close();
    require_equal(call.name + ", memory", memory, expected);
    require_equal(call.name + ", file", scratch.contents(), stored);
  }
  MPI_Type_free(&type);
}

void short_read() {
  const Scratch scratch({1, 2}, MPI_COMM_SELF);
  const File file(scratch);
  Bytes memory{7, 7, 7};
  run(call_named("read"), {file, 0, memory.data(), 3, MPI_BYTE});
  require_equal("short read", memory, {1, 2, 7});
}

// external32 shows whether the scalars have kept their types.
void heap_and_stack_from_bottom() {
  const auto on_heap = std::make_unique<int32_t>(0x01020304);
  std::array<int16_t, 2> on_stack{0x0506, 0x0708};
  const std::array lengths{2, 1};
  const std::array<MPI_Datatype, 2> types{MPI_INT16_T, MPI_INT32_T};
  std::array<MPI_Aint, 2> addresses{};
  MPI_Get_address(on_stack.data(), &addresses[0]);
  MPI_Get_address(on_heap.get(), &addresses[1]);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_struct(2, lengths.data(), addresses.data(), types.data(), &type);
  MPI_Type_commit(&type);

  const Scratch scratch({}, MPI_COMM_SELF);
  File file(scratch);
  SUITE_MPI(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL));
  run(call_named("write_at"), {file, 0, MPI_BOTTOM, 1, type});
  *on_heap = 0;
  on_stack = {};
  run(call_named("read_at"), {file, 0, MPI_BOTTOM, 1, type});
  file.close();
  MPI_Type_free(&type);
  require_equal("MPI_BOTTOM", scratch.contents(), {5, 6, 7, 8, 1, 2, 3, 4});
  if (*on_heap != 0x01020304 || on_stack[0] != 0x0506 || on_stack[1] != 0x0708) {
    throw std::runtime_error("MPI_BOTTOM: read other values than were written");
  }
}

// Each tries to complete the second of two requests, and returns whether it has.
using Completer = std::function<bool(MPI_Request*)>;

std::map<std::string, Completer> completers() {
  static int flag = 0;
  static std::array<int, 2> indices;
  static std::array<MPI_Status, 2> statuses;
#define COMPLETER(name, ...)                  \
  {                                           \
#name, [](MPI_Request* both) {              \
      SUITE_MPI(MPI_##name(__VA_ARGS__));       \
      return both[1] == MPI_REQUEST_NULL;       \
    } \
  }
  return {COMPLETER(Wait, both + 1, statuses.data()),
          COMPLETER(Test, both + 1, &flag, statuses.data()),
          COMPLETER(Waitall, 2, both, statuses.data()),
          COMPLETER(Testall, 2, both, &flag, statuses.data()),
          COMPLETER(Waitany, 2, both, indices.data(), statuses.data()),
          COMPLETER(Testany, 2, both, indices.data(), &flag, statuses.data()),
          COMPLETER(Waitsome, 2, both, &flag, indices.data(), statuses.data()),
          COMPLETER(Testsome, 2, both, &flag, indices.data(), statuses.data()),
          COMPLETER(Request_free, both + 1),
          {"Request_get_status", [](MPI_Request* both) {
             SUITE_MPI(MPI_Request_get_status(both[1], &flag, statuses.data()));
             return flag != 0;
           }}};
}

// While the read is pending, the program frees its datatype and changes a gap.
void every_completion() {
  const Scratch scratch({1, 2}, MPI_COMM_SELF);
  const File file(scratch);
  for (const auto& [name, complete] : completers()) {
    Bytes memory(3);
    MPI_Datatype type = downwards(2);
    std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    ++calls;
    SUITE_MPI(PMPI_File_iread_at(file, 0, &memory.back(), 1, type, &requests[1]));
    MPI_Type_free(&type);
    memory[1] = 9;
    while (!complete(requests.data())) continue;
    require_equal(name, memory, {2, 9, 1});
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
  }
}

// Rank 1 starts only after rank 0 has started and tested.
void start_before_the_peer() {
  const Bytes stored = noise(kFileBytes, 3);
  const Scratch scratch(stored);
  const File file(scratch);
  Bytes memory(kFileBytes);
  MPI_Request request = MPI_REQUEST_NULL;
  int complete = 0;
  if (rank() != 0) barrier();
  ++calls;
  SUITE_MPI(MPI_File_iread_at_all(file, 0, memory.data(), kFileBytes, MPI_BYTE, &request));
  SUITE_MPI(MPI_Test(&request, &complete, MPI_STATUS_IGNORE));
  if (rank() == 0) barrier();
  SUITE_MPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
  require_equal("started before the peer", memory, stored);
}

}  // namespace
}  // namespace suite

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  // The simplest call alone, which every stock MPI gets right on host memory.
  const bool simple = argc > 1 && std::strcmp(argv[1], "--simple") == 0;
  suite::short_read();
  if (!simple) {
    suite::every_call();
    suite::heap_and_stack_from_bottom();
    suite::every_completion();
    suite::start_before_the_peer();
  }
  std::printf("%d\n", suite::calls);
  MPI_Finalize();
}
