// Only the dynamic loader knows its search rules, so it is asked, as ldd does. It is always our own
// loader: the one that a program names could be anything.
#include "tools/run/dependencies.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <optional>
#include <sstream>
#include <system_error>

namespace gpuio::tools {
namespace {

namespace fs = std::filesystem;

struct DynamicProgram {
  int word_size;
  int machine;
  std::string loader;
};

bool read_at(std::ifstream& file, std::size_t offset, void* data, std::size_t size) {
  file.seekg(static_cast<std::streamoff>(offset));
  return file.read(static_cast<char*>(data), static_cast<std::streamsize>(size)).good();
}

std::optional<DynamicProgram> read_program(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  ElfW(Ehdr) header{};
  if (!read_at(file, 0, &header, sizeof header) ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    return std::nullopt;
  }
  for (std::size_t i = 0; i < header.e_phnum; ++i) {
    ElfW(Phdr) segment{};
    if (!read_at(file, header.e_phoff + i * sizeof segment, &segment, sizeof segment)) break;
    if (segment.p_type != PT_INTERP) continue;
    std::array<char, PATH_MAX> loader{};
    if (segment.p_filesz >= loader.size() ||
        !read_at(file, segment.p_offset, loader.data(), segment.p_filesz)) {
      break;
    }
    return DynamicProgram{header.e_ident[EI_CLASS], header.e_machine, loader.data()};
  }
  return std::nullopt;
}

[[noreturn]] void become(std::vector<std::string> command, const Variables& variables, int output) {
  dup2(output, STDOUT_FILENO);
  fcntl(STDOUT_FILENO, F_SETFD, 0);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  for (const auto& [name, value] : variables) {
    if (setenv(name.c_str(), value.c_str(), 1) != 0) _exit(EXIT_FAILURE);
  }
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  execvp(words[0], words.data());
  _exit(EXIT_FAILURE);
}

// "\tNAME => PATH (0x...)", "\tNAME => not found" or "\tPATH (0x...)".
Dependency parse(const std::string& line) {
  const std::string entry = line.substr(1, line.rfind(" (0x") - 1);
  const std::size_t arrow = entry.find(" => ");
  if (arrow == std::string::npos) return {entry, entry};
  const std::string path = entry.substr(arrow + 4);
  return {entry.substr(0, arrow), path == "not found" ? "" : path};
}

}  // namespace

std::string output_of(const std::vector<std::string>& command, const Variables& variables) {
  std::array<int, 2> ends{};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start " + command[0]);
  if (child == 0) become(command, variables, ends[1]);
  close(ends[1]);
  std::string text;
  std::array<char, 4096> chunk{};
  for (ssize_t size = 0; (size = read(ends[0], chunk.data(), chunk.size())) != 0;) {
    if (size < 0 && errno != EINTR) break;
    if (size > 0) text.append(chunk.data(), size);
  }
  close(ends[0]);
  waitpid(child, nullptr, 0);
  return text;
}

std::vector<Dependency> dependencies_of(const fs::path& program, const std::string& preload) {
  const auto ours = read_program("/proc/self/exe");
  const auto theirs = read_program(program);
  if (!ours || !theirs || ours->word_size != theirs->word_size ||
      ours->machine != theirs->machine) {
    return {};
  }
  // $ORIGIN is the folder of the file, not of a link to it. Without the first variable, the loader
  // would run the program.
  std::istringstream lines(output_of({ours->loader, fs::canonical(program)},
                                     {{"LD_TRACE_LOADED_OBJECTS", "1"}, {"LD_PRELOAD", preload}}));
  std::vector<Dependency> found;
  for (std::string line; std::getline(lines, line);) {
    if (line[0] == '\t') found.push_back(parse(line));
  }
  return found;
}

}  // namespace gpuio::tools
