#include "tools/info/problem.hpp"

#include <cerrno>
#include <cstring>

#include "tools/bench/mpi.hpp"
#include "tools/narrow.hpp"

namespace gpuio::info {
namespace {

const char* fix_for(int number) {
  switch (number) {
    case ENOENT:
      return "create the folder, or name one that every rank can see and create files in";
    case ENOTDIR:
      return "name a folder, not a file";
    case EROFS:
      return "choose a folder on a file system that is not mounted read-only";
    case EACCES:
    case EPERM:
      return "choose a folder that you may write to, or change its permissions";
    case ENOSPC:
      return "the file system is full: free some space, or choose another";
    case EDQUOT:
      return "you are over your quota: remove files, or choose another file system";
    case EFBIG:
      return "raise the limit on the size of files (ulimit -f)";
    default:
      return "plain POSIX I/O fails here, without gpuio: check the file system";
  }
}

void broadcast(std::string& text, int root) {
  int size = tools::narrow<int>(text.size());
  MPI_Bcast(&size, 1, MPI_INT, root, MPI_COMM_WORLD);
  text.resize(size);
  MPI_Bcast(text.data(), size, MPI_CHAR, root, MPI_COMM_WORLD);
}

}  // namespace

Problem file_problem(const std::string& action, int number) {
  return {action + ": " + std::strerror(number), fix_for(number)};
}

void together(const std::string& fix, const std::function<void()>& step) {
  const int ranks = bench::world_size();
  int first = bench::world_rank();
  std::string what;
  std::string advice = fix;
  try {
    step();
    first = ranks;
  } catch (const Problem& problem) {
    what = problem.what();
    advice = problem.fix;
  } catch (const std::exception& error) {
    what = error.what();
  }
  int failures = first == ranks ? 0 : 1;
  MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (failures == 0) return;
  MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  broadcast(what, first);
  broadcast(advice, first);
  throw Problem(failures == ranks ? what : "on rank " + std::to_string(first) + ", " + what,
                advice);
}

}  // namespace gpuio::info
