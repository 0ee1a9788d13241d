#include "mpi/harness/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "mpi/harness/world.h"

namespace suite {
namespace {

void check_posix(bool succeeded, const std::string& path) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), path);
}

using Stdio = std::unique_ptr<FILE, int (*)(FILE*)>;

class Info {
 public:
  explicit Info(const Hints& hints) {
    if (!hints.empty()) MPI_Info_create(&handle_);
    for (const auto& [key, value] : hints) MPI_Info_set(handle_, key.c_str(), value.c_str());
  }
  Info(const Info&) = delete;
  Info& operator=(const Info&) = delete;
  ~Info() {
    if (handle_ != MPI_INFO_NULL) MPI_Info_free(&handle_);
  }

  operator MPI_Info() const { return handle_; }

 private:
  MPI_Info handle_ = MPI_INFO_NULL;
};

}  // namespace

Scratch::Scratch(const Bytes& initial, MPI_Comm comm) : comm_(comm) {
  int member = 0;
  MPI_Comm_rank(comm, &member);
  owner_ = member == 0;
  char name[PATH_MAX] = {};
  if (owner_) {
    const char* folder = std::getenv("TMPDIR");
    std::snprintf(name, sizeof name, "%s/gpuio-test-XXXXXX", folder ? folder : "/tmp");
    const Stdio file(fdopen(mkstemp(name), "w"), std::fclose);
    check_posix(file != nullptr, name);
    check_posix(initial.empty() || std::fwrite(initial.data(), initial.size(), 1, file.get()) == 1,
                name);
    check_posix(std::fflush(file.get()) == 0, name);
  }
  MPI_Bcast(name, sizeof name, MPI_CHAR, 0, comm);
  path_ = name;
}

Scratch::~Scratch() {
  MPI_Barrier(comm_);
  if (owner_) unlink(path_.c_str());
}

size_t Scratch::size() const {
  struct stat facts {};
  check_posix(stat(path_.c_str(), &facts) == 0, path_);
  return static_cast<size_t>(facts.st_size);
}

Bytes Scratch::read(size_t offset, size_t bytes) const {
  const Stdio file(std::fopen(path_.c_str(), "r"), std::fclose);
  check_posix(file && fseeko(file.get(), static_cast<off_t>(offset), SEEK_SET) == 0, path_);
  // Even after a close and an open, NFS may keep a stale copy of a page that two clients wrote.
  if (std::getenv("TEST_CLIENT_LOCKS"))
    posix_fadvise(fileno(file.get()), 0, 0, POSIX_FADV_DONTNEED);
  Bytes data(bytes);
  if (bytes > 0) data.resize(std::fread(data.data(), 1, bytes, file.get()));
  return data;
}

File::File(MPI_Comm comm, const std::string& name, const Hints& hints, int mode) : comm_(comm) {
  SUITE_MPI(MPI_File_open(comm_, name.c_str(), mode, Info(hints), &handle_));
}

File::~File() {
  if (handle_ != MPI_FILE_NULL) close();
}

void File::set_view(const View& view) const {
  SUITE_MPI(MPI_File_set_view(handle_, view.displacement, view.etype.handle(),
                              view.filetype.handle(), "native", MPI_INFO_NULL));
}

void File::set_info(const Hints& hints) { SUITE_MPI(MPI_File_set_info(handle_, Info(hints))); }

MPI_Offset File::position() const {
  MPI_Offset offset = 0;
  SUITE_MPI(MPI_File_get_position(handle_, &offset));
  return offset;
}

MPI_Offset File::shared_position() const {
  MPI_Offset offset = 0;
  SUITE_MPI(MPI_File_get_position_shared(handle_, &offset));
  return offset;
}

void File::close() { check_mpi(try_to_close(), "MPI_File_close"); }

int File::try_to_close() {
  const int code = MPI_File_close(&handle_);
  handle_ = MPI_FILE_NULL;
  MPI_Barrier(comm_);
  return code;
}

}  // namespace suite
