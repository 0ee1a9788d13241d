// Writes to PREFIX.<rank> all that a host-only program can observe of each data-access call,
// mistakes and the MPI's own quirks included.
#include <dlfcn.h>

#include <fstream>
#include <iostream>
#include <string_view>

#include "mpi/harness/calls.h"
#include "mpi/harness/file.h"
#include "mpi/harness/world.h"
#include "mpi/model/view.h"

namespace suite {
namespace {

constexpr int kBytes = 400;

struct Case {
  const char* name;
  int count;
  MPI_Datatype type;
  View view = {};
  int file_bytes = 2 * kBytes * ranks();
  bool wrong_mode = false;
};

int handler_calls = 0;

void count_error(MPI_File*, int*, ...) { ++handler_calls; }

size_t digest(const Bytes& bytes) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

Outcome perform_in_turn(const Call& call, const Arguments& arguments) {
  Outcome outcome;
  for (int turn = 0; turn < ranks(); ++turn) {
    if (turn == (call.collective ? 0 : rank())) outcome = perform(call, arguments);
    barrier();
  }
  return outcome;
}

void record(std::ostream& out, const Call& call, const Case& input, MPI_Errhandler handler) {
  const Scratch scratch(noise(input.file_bytes, 0));
  const int forbidding = call.writes ? MPI_MODE_RDONLY : MPI_MODE_WRONLY;
  File file(scratch, {}, input.wrong_mode ? forbidding : MPI_MODE_RDWR);
  SUITE_MPI(MPI_File_set_view(file, 0, input.view.etype.handle(), input.view.filetype.handle(),
                              "native", MPI_INFO_NULL));
  const MPI_Offset offset = MPI_Offset{kBytes} * rank() / input.view.etype.size();
  seek_for(call, file, call.shared() ? 0 : offset);
  SUITE_MPI(MPI_File_set_errhandler(file, handler));
  // An MPI that accepts part of an etype writes all ranks' bytes to one place, in any order.
  const bool partial = input.type == MPI_BYTE && input.count < input.view.etype.size();
  Bytes buffer = noise(size_t{2} * kBytes, partial ? 1 : 1 + rank());
  handler_calls = 0;
  const Outcome outcome =
      perform_in_turn(call, {file, offset, buffer.data(), input.count, input.type});

  out << call.name << ", " << input.name << ": class " << error_class(outcome.error)
      << " handler "
      // MPICH 4.0 runs the handler twice for a bad nonblocking collective read.
      << (call.collective && call.nonblocking() ? std::min(handler_calls, 1) : handler_calls);
  // gpuio runs collectives and nonblocking calls with gaps itself. It does not count what lies
  // beyond the file, and it moves the pointer by what was asked for, as the standard does, where
  // ROMIO stops at the end.
  const bool overcounts = call.collective && !call.writes && input.file_bytes < kBytes * ranks();
  if (outcome.error == MPI_SUCCESS && input.count > 0 && !overcounts)
    out << " bytes " << outcome.bytes();
  const bool stops_short = overcounts && !call.shared() &&
                           dlsym(RTLD_DEFAULT, "gpuio_flush") == nullptr &&
                           file.position() > offset;
  out << " pointer "
      << (stops_short     ? offset + input.count
          : call.shared() ? file.shared_position()
                          : file.position());
  file.close();
  // Past the end of the file ROMIO may deliver uninitialised bytes.
  if (input.file_bytes >= kBytes * ranks()) out << " buffer " << digest(buffer);
  out << " file " << digest(scratch.contents()) << std::endl;
}

bool stock_mpi_is_wrong(const Call& call, const Case& input) {
#ifdef OPEN_MPI
  // Open MPI never completes a nonblocking or split read that crosses the end of the file.
  const bool crosses_end = !call.writes && input.file_bytes < kBytes * ranks();
  if (crosses_end && call.completion != Completion::kBlocking) return true;
#endif
  // ROMIO's nonblocking shared calls do not check the mode, nor do its ordered and split ones.
  const bool unchecked = call.completion == Completion::kSplit ||
                         (call.shared() && (call.nonblocking() || call.collective));
  return input.wrong_mode && unchecked;
}

void record_all(std::ostream& out) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  SUITE_MPI(MPI_File_create_errhandler(count_error, &handler));
  const Type strided = make.vector(50, 2, 3, MPI_INT);
  const View ints{0, MPI_INT, MPI_INT};
  const View sparse{0, MPI_INT, make.resized(MPI_INT, 0, 8)};
  const std::vector<Case> cases{
      {"contiguous", 100, MPI_INT},
      {"strided", 1, strided.handle(), sparse},
      {"count 0", 0, MPI_INT},
      {"short file", 100, MPI_INT, ints, kBytes * ranks() - 100},
      {"negative count", -1, MPI_INT},
      {"null type", 1, MPI_DATATYPE_NULL},
      {"part of an etype", 3, MPI_BYTE, ints},
      {"wrong mode", 100, MPI_INT, ints, 2 * kBytes * ranks(), true},
  };
  for (const Call& call : all_calls()) {
    for (const Case& input : cases) {
      if (!stock_mpi_is_wrong(call, input)) record(out, call, input, handler);
    }
  }
  MPI_Errhandler_free(&handler);
}

}  // namespace
}  // namespace suite

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: " << argv[0] << " PREFIX\n";
    return EXIT_FAILURE;
  }
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  // So that a library which looks for a loaded driver finds one.
  suite::loaded_gpus();
  std::ofstream out(argv[1] + ("." + std::to_string(suite::rank())));
  suite::record_all(out);
  MPI_Finalize();
  return out.flush() ? EXIT_SUCCESS : EXIT_FAILURE;
}
