#include "tools/bench/fio.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <thread>
#include <vector>

namespace gpuio::bench {
namespace {

// For the shell, and for fio, to which a colon separates names.
std::string quoted_name(const std::string& path) {
  std::string text = "'";
  for (const char letter : path) {
    text += letter == '\'' ? "'\\''" : letter == ':' ? "\\:" : std::string(1, letter);
  }
  return text + "'";
}

// Empty if the command fails.
std::string output_of(const std::string& command) {
  FILE* pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) return "";
  std::string output;
  std::array<char, 4096> block{};
  while (std::fgets(block.data(), block.size(), pipe) != nullptr) output += block.data();
  return pclose(pipe) == 0 ? output : "";
}

// Zero if it fails.
double seconds_of_fio(const std::string& path, Direction direction, std::size_t bytes) {
  // fio would replace a file that is too short, and the ranks have this one open.
  std::filesystem::resize_file(path, bytes * world_size());
  std::ostringstream command;
  // gpuio's slots are huge pages. Without them fio's requests fall into many segments, and it can
  // be several times slower.
  command << "LD_PRELOAD= GLIBC_TUNABLES=glibc.malloc.hugetlb=1 fio"
          << " --name=limit --filename=" << quoted_name(path) << " --rw=" << to_string(direction)
          << " --size=" << bytes << " --offset_increment=" << bytes << " --numjobs=" << world_size()
          << " --direct=1 --ioengine=libaio --bs=4M --iodepth=16 --end_fsync=1 --group_reporting"
             " --output-format=terse --terse-version=3 2>/dev/null </dev/null";
  const std::string output = output_of(command.str());
  std::istringstream line(output.substr(std::min(output.find("3;fio-"), output.size())));
  std::vector<std::string> fields;
  for (std::string field; std::getline(line, field, ';');) fields.push_back(field);

  const std::size_t kibi_per_second = direction == Direction::kRead ? 6 : 47;
  if (fields.size() <= kibi_per_second) return 0;
  const double rate = std::strtod(fields[kibi_per_second].c_str(), nullptr) * 1024;
  return rate > 0 ? static_cast<double>(bytes) * world_size() / rate : 0;
}

}  // namespace

std::optional<double> run_fio(const std::string& path, Direction direction, std::size_t bytes) {
  double seconds = world_rank() == 0 ? seconds_of_fio(path, direction, bytes) : 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD, &request);
  // A blocking call would spin on the cores that fio needs.
  for (int done = 0; done == 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return seconds > 0 ? std::optional(seconds) : std::nullopt;
}

}  // namespace gpuio::bench
