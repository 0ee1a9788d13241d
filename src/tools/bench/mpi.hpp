// The MPI as the benchmark uses it: checked calls and owned handles.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace gpuio::bench {

enum class Direction { kWrite, kRead };

inline const char* to_string(Direction direction) {
  return direction == Direction::kWrite ? "write" : "read";
}

// kOrdinary is what an application gets, which is gpuio. kMpiOwn goes around any preload.
enum class Route { kOrdinary, kMpiOwn };

using Hints = std::vector<std::pair<std::string, std::string>>;

double now();  // In seconds.
int world_rank();
int world_size();
int node_count();  // Collective.
double largest_over_ranks(double value);
void wait_for(MPI_Request request);

// Whether the MPI's own file calls take pointers of a GPU API, "cuda", "ze" or "hip".
bool mpi_io_takes_pointers_of(const std::string& api);

// The path of the library whose file calls a route reaches.
std::string library_of(Route route);

// Commits a derived datatype, and frees it at the end.
class Datatype {
 public:
  explicit Datatype(MPI_Datatype derived);
  Datatype(const Datatype&) = delete;
  Datatype& operator=(const Datatype&) = delete;
  ~Datatype();

  MPI_Datatype get() const { return type_; }

 private:
  MPI_Datatype type_;
};

struct FileCalls;

// An existing file, opened by all ranks.
class File {
 public:
  File(Route route, const std::string& path, const Hints& hints);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  // Collective, and so is every transfer after it.
  void set_view(std::size_t displacement, MPI_Datatype filetype);

  // Whether the transfers after this are collective.
  void set_collective(bool collective) { collective_ = collective; }
  void set_atomic();  // Collective.

  // Collective. Offsets are still bytes of the file.
  void set_representation(const char* name);

  void transfer(Direction direction, std::size_t offset, std::byte* buffer, int count,
                MPI_Datatype type);

  // At the shared pointer, which the second call moves to the start, collectively.
  void transfer_shared(Direction direction, std::byte* buffer, int count, MPI_Datatype type);
  void rewind_shared();

  // A nonblocking transfer, for wait_for.
  MPI_Request start(Direction direction, std::size_t offset, std::byte* buffer, int count,
                    MPI_Datatype type);

  // A split collective.
  void begin(Direction direction, std::size_t offset, std::byte* buffer, int count,
             MPI_Datatype type);
  void end(Direction direction, std::byte* buffer);

  void sync();  // Collective.

 private:
  const FileCalls& calls_;
  MPI_File file_ = MPI_FILE_NULL;
  bool collective_ = false;
};

}  // namespace gpuio::bench
