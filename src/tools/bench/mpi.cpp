#include "tools/bench/mpi.hpp"

#include <dlfcn.h>

#include <array>
#include <chrono>
#include <exception>
#include <stdexcept>

#include "tools/library.hpp"

namespace gpuio::bench {

struct FileCalls {
  tools::Library library;
  GPUIO_TOOL_SYMBOL(MPI_File_close);
  GPUIO_TOOL_SYMBOL(MPI_File_iread_at);
  GPUIO_TOOL_SYMBOL(MPI_File_iread_at_all);
  GPUIO_TOOL_SYMBOL(MPI_File_iwrite_at);
  GPUIO_TOOL_SYMBOL(MPI_File_iwrite_at_all);
  GPUIO_TOOL_SYMBOL(MPI_File_open);
  GPUIO_TOOL_SYMBOL(MPI_File_read_at);
  GPUIO_TOOL_SYMBOL(MPI_File_read_at_all);
  GPUIO_TOOL_SYMBOL(MPI_File_read_at_all_begin);
  GPUIO_TOOL_SYMBOL(MPI_File_read_at_all_end);
  GPUIO_TOOL_SYMBOL(MPI_File_read_ordered);
  GPUIO_TOOL_SYMBOL(MPI_File_read_shared);
  GPUIO_TOOL_SYMBOL(MPI_File_seek_shared);
  GPUIO_TOOL_SYMBOL(MPI_File_set_atomicity);
  GPUIO_TOOL_SYMBOL(MPI_File_set_view);
  GPUIO_TOOL_SYMBOL(MPI_File_sync);
  GPUIO_TOOL_SYMBOL(MPI_File_write_at);
  GPUIO_TOOL_SYMBOL(MPI_File_write_at_all);
  GPUIO_TOOL_SYMBOL(MPI_File_write_at_all_begin);
  GPUIO_TOOL_SYMBOL(MPI_File_write_at_all_end);
  GPUIO_TOOL_SYMBOL(MPI_File_write_ordered);
  GPUIO_TOOL_SYMBOL(MPI_File_write_shared);
};

namespace {

const FileCalls& calls_of(Route route) {
  static const FileCalls ordinary{tools::Library::global_scope()};
  static const FileCalls own{tools::Library(library_of(Route::kMpiOwn))};
  return route == Route::kOrdinary ? ordinary : own;
}

void check(int code, const char* call) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw std::runtime_error(std::string(call) + " failed: " + text.data());
}

}  // namespace

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

int node_count() {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int place = 0;
  MPI_Comm_rank(node, &place);
  MPI_Comm_free(&node);
  int nodes = place == 0 ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &nodes, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return nodes;
}

double largest_over_ranks(double value) {
  double largest = 0;
  MPI_Allreduce(&value, &largest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return largest;
}

void wait_for(MPI_Request request) {
  // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): the caller has started it.
  check(MPI_Wait(&request, MPI_STATUS_IGNORE), "MPI_Wait");
}

bool mpi_io_takes_pointers_of([[maybe_unused]] const std::string& api) {
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40300000
  // These may report support, but have it only for messages.
  return false;
#else
  const std::string query = "MPIX_Query_" + api + "_support";
  const auto ask = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, query.c_str()));
  return ask != nullptr && ask() == 1;
#endif
}

std::string library_of(Route route) {
  // gpuio defines the PMPI_File_ names too, so the MPI is found by a call that gpuio leaves alone.
  const char* symbol = route == Route::kOrdinary ? "MPI_File_write_at" : "PMPI_Comm_rank";
  Dl_info found{};
  if (dladdr(dlsym(RTLD_DEFAULT, symbol), &found) == 0) {
    throw std::runtime_error(std::string("no shared library defines ") + symbol);
  }
  return found.dli_fname;
}

Datatype::Datatype(MPI_Datatype derived) : type_(derived) { MPI_Type_commit(&type_); }

Datatype::~Datatype() { MPI_Type_free(&type_); }

File::File(Route route, const std::string& path, const Hints& hints) : calls_(calls_of(route)) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  for (const auto& [key, value] : hints) MPI_Info_set(info, key.c_str(), value.c_str());
  const int code = calls_.MPI_File_open(MPI_COMM_WORLD, path.c_str(), MPI_MODE_RDWR, info, &file_);
  MPI_Info_free(&info);
  check(code, "MPI_File_open");
}

File::~File() {
  // Closing is collective: a rank that has failed would wait for peers that are elsewhere.
  if (std::uncaught_exceptions() == 0 || world_size() == 1) calls_.MPI_File_close(&file_);
}

void File::set_view(std::size_t displacement, MPI_Datatype filetype) {
  check(calls_.MPI_File_set_view(file_, static_cast<MPI_Offset>(displacement), MPI_DOUBLE, filetype,
                                 "native", MPI_INFO_NULL),
        "MPI_File_set_view");
  collective_ = true;
}

void File::set_representation(const char* name) {
  check(calls_.MPI_File_set_view(file_, 0, MPI_BYTE, MPI_BYTE, name, MPI_INFO_NULL),
        "MPI_File_set_view");
}

void File::transfer(Direction direction, std::size_t offset, std::byte* buffer, int count,
                    MPI_Datatype type) {
  const auto at = static_cast<MPI_Offset>(offset);
  MPI_Status status;
  if (direction == Direction::kWrite) {
    const auto write = collective_ ? calls_.MPI_File_write_at_all : calls_.MPI_File_write_at;
    check(write(file_, at, buffer, count, type, &status), "the write");
  } else {
    const auto read = collective_ ? calls_.MPI_File_read_at_all : calls_.MPI_File_read_at;
    check(read(file_, at, buffer, count, type, &status), "the read");
  }
}

void File::set_atomic() {
  check(calls_.MPI_File_set_atomicity(file_, 1), "MPI_File_set_atomicity");
}

void File::transfer_shared(Direction direction, std::byte* buffer, int count, MPI_Datatype type) {
  MPI_Status status;
  if (direction == Direction::kWrite) {
    const auto write = collective_ ? calls_.MPI_File_write_ordered : calls_.MPI_File_write_shared;
    check(write(file_, buffer, count, type, &status), "the write");
  } else {
    const auto read = collective_ ? calls_.MPI_File_read_ordered : calls_.MPI_File_read_shared;
    check(read(file_, buffer, count, type, &status), "the read");
  }
}

void File::rewind_shared() {
  check(calls_.MPI_File_seek_shared(file_, 0, MPI_SEEK_SET), "MPI_File_seek_shared");
}

MPI_Request File::start(Direction direction, std::size_t offset, std::byte* buffer, int count,
                        MPI_Datatype type) {
  const auto at = static_cast<MPI_Offset>(offset);
  MPI_Request request = MPI_REQUEST_NULL;
  if (direction == Direction::kWrite) {
    const auto write = collective_ ? calls_.MPI_File_iwrite_at_all : calls_.MPI_File_iwrite_at;
    check(write(file_, at, buffer, count, type, &request), "the write");
  } else {
    const auto read = collective_ ? calls_.MPI_File_iread_at_all : calls_.MPI_File_iread_at;
    check(read(file_, at, buffer, count, type, &request), "the read");
  }
  return request;
}

void File::begin(Direction direction, std::size_t offset, std::byte* buffer, int count,
                 MPI_Datatype type) {
  const auto at = static_cast<MPI_Offset>(offset);
  check(direction == Direction::kWrite
            ? calls_.MPI_File_write_at_all_begin(file_, at, buffer, count, type)
            : calls_.MPI_File_read_at_all_begin(file_, at, buffer, count, type),
        "the split call's beginning");
}

void File::end(Direction direction, std::byte* buffer) {
  MPI_Status status;
  check(direction == Direction::kWrite ? calls_.MPI_File_write_at_all_end(file_, buffer, &status)
                                       : calls_.MPI_File_read_at_all_end(file_, buffer, &status),
        "the split call's end");
}

void File::sync() { check(calls_.MPI_File_sync(file_), "MPI_File_sync"); }

}  // namespace gpuio::bench
