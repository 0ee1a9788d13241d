// Usage: probe PATH [KEY=VALUE]...
//
// Each rank writes its part of a new file in one call, and prints one line of what it saw. A write
// that the MPI refuses is an observation, so the exit status is still 0.
//
//   prefix=TEXT    in front of PATH, for MPI_File_open and MPI_File_delete
//   memory=host    in place of device memory
//   call=NAME      write_at by default
//   mib=N          each rank's part, 1 by default
//   atomic=true
//   hint=VALUE     of gpuio_enable
//   env=VALUE      of GPUIO_ENABLE
//   only_rank=N    the one rank that hint and env are for
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "mpi/harness/bytes.h"
#include "mpi/harness/calls.h"
#include "mpi/harness/world.h"

namespace suite {
namespace {

using Options = std::map<std::string, std::string>;

Options parse(int argc, char** argv) {
  Options options{{"prefix", ""}, {"memory", "device"}, {"call", "write_at"}, {"mib", "1"},
                  {"atomic", ""}, {"hint", ""},         {"env", ""},          {"only_rank", ""}};
  for (int i = 2; i < argc; ++i) {
    const std::string word = argv[i];
    const size_t equals = word.find('=');
    options.at(word.substr(0, equals)) = word.substr(equals + 1);
  }
  return options;
}

MPI_File open_file(const std::string& name, const Options& options) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  if (options.at("only_rank").empty() || std::stoi(options.at("only_rank")) == rank()) {
    if (!options.at("hint").empty()) MPI_Info_set(info, "gpuio_enable", options.at("hint").c_str());
    if (!options.at("env").empty()) setenv("GPUIO_ENABLE", options.at("env").c_str(), 1);
  }
  MPI_File file = MPI_FILE_NULL;
  SUITE_MPI(
      MPI_File_open(MPI_COMM_WORLD, name.c_str(), MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file));
  MPI_Info_free(&info);
  SUITE_MPI(MPI_File_set_atomicity(file, options.at("atomic") == "true"));
  return file;
}

// ROMIO's name for the driver that it picked, such as "UFS".
std::string lower_driver(MPI_File file) {
  MPI_Info info = MPI_INFO_NULL;
  SUITE_MPI(MPI_File_get_info(file, &info));
  char value[MPI_MAX_INFO_VAL + 1] = {};
  int found = 0;
  MPI_Info_get(info, "romio_filesystem_type", MPI_MAX_INFO_VAL, value, &found);
  MPI_Info_free(&info);
  const std::string description = value;
  return description.substr(0, description.find(':'));
}

size_t cores_mapped() {
  std::set<std::string> paths;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("/libgpuio-core.") != std::string::npos)
      paths.insert(line.substr(line.find('/')));
  }
  return paths.size();
}

// In any rank's place, since the shared pointer serves the ranks in any order.
bool file_holds(const std::string& path, const Bytes& data) {
  std::ifstream file(path, std::ios::binary);
  Bytes part(data.size());
  while (file.read(reinterpret_cast<char*>(part.data()), static_cast<int64_t>(part.size()))) {
    if (part == data) return true;
  }
  return false;
}

void probe(const std::string& path, const Options& options) {
  const int bytes = std::stoi(options.at("mib")) * kMiB;
  const Bytes data = noise(bytes, 1 + rank());
  const auto buffer =
      buffer_holding(data, options.at("memory") == "host" ? Memory::kHost : Memory::kDevice);
  const std::string name = options.at("prefix") + path;
  MPI_File file = open_file(name, options);
  const std::string lower = lower_driver(file);
  const Call& call = call_named(options.at("call"));
  const MPI_Offset offset = MPI_Offset{bytes} * rank();
  if (!call.shared()) seek_for(call, file, offset);

  SoftgpuCounters counters{};
  gpu().control()->reset_counters();
  const int error = perform(call, {file, offset, buffer->data(), bytes, MPI_BYTE}).error;
  gpu().control()->read_counters(&counters);
  SUITE_MPI(MPI_File_close(&file));
  barrier();

  const char* outcome = file_holds(path, data) ? "right" : "wrong";
  barrier();
  if (rank() == 0) SUITE_MPI(MPI_File_delete(name.c_str(), MPI_INFO_NULL));
  barrier();
  std::printf(
      "rank=%d write=%s deleted=%d lower=%s cores=%zu copies=%ju bytes_to_host=%ju "
      "pageable_copies=%ju largest_copy=%ju pin_calls=%ju peak_pinned=%ju\n",
      rank(), error == MPI_SUCCESS ? outcome : "refused", !std::filesystem::exists(path),
      lower.c_str(), cores_mapped(), uintmax_t{counters.copies}, uintmax_t{counters.bytes_to_host},
      uintmax_t{counters.pageable_copies}, uintmax_t{counters.largest_copy},
      uintmax_t{counters.pin_calls}, uintmax_t{counters.peak_pinned_bytes});
}

}  // namespace
}  // namespace suite

int main(int argc, char** argv) {
  if (argc < 2 || !suite::find_gpu() || !suite::gpu().control()) {
    std::fputs("probe: needs a path and a software driver\n", stderr);
    return EXIT_FAILURE;
  }
  MPI_Init(&argc, &argv);
  suite::probe(argv[1], suite::parse(argc, argv));
  MPI_Finalize();
}
