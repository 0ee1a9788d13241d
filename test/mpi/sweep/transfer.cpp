#include "mpi/sweep/transfer.h"

#include <cstring>
#include <fstream>

#include "mpi/harness/expect.h"

namespace suite {
namespace {

using Kind = TransferKind;

constexpr int kBytes = 16 * kKiB;
constexpr int kInts = kBytes / sizeof(int);
constexpr int kRow = 2 * kKiB;

Hints in_chunks(Hints hints = {}) {
  hints.merge(chunks_of(kBytes * 3 / 4));
  return hints;
}

std::vector<Kind> independent_kinds() {
  const Hints copies = in_chunks({{"gpuio_kernel", "false"}});
  std::vector<Kind> kinds{
      {"small", "*_at", "small"},
      {"pipelined", "*", "pipeline", in_chunks()},
      {"strided", "*_at", "pipeline", copies, Kind::kStrided, Kind::kStrided},
      {"spans", "*_at", "spans", copies, Kind::kScattered},
      {"background", "i*_at", "background", copies, Kind::kStrided, Kind::kStrided},
      {"shared", "*_shared", "", in_chunks(), Kind::kPlain, Kind::kStrided},
      {"atomic", "*_at", "", in_chunks(), Kind::kPlain, Kind::kStrided, Kind::kAtomic},
      {"external32", "*_at", "pipeline", in_chunks(), Kind::kPlain, Kind::kPlain,
       Kind::kExternal32},
      {"direct",
       "*_at",
       "direct",
       {{"gpuio_direct", "true"}, *chunks_of(2 * kMiB).begin()},
       Kind::kPlain,
       Kind::kPlain,
       Kind::kNative,
       kMiB + kRow},
      {"behind", "*_at", "", in_chunks({{"gpuio_write_behind", "1M"}}), Kind::kStrided},
      {"snapshot", "*_at", "", in_chunks({{"gpuio_snapshot", "1M"}}), Kind::kStrided},
      {"nested_view", "*_at", "small", {}, Kind::kPlain, Kind::kScattered},
  };
  if (gpu().vendor() == "cuda")
    kinds.push_back({"kernel", "*_at", "kernel", {{"gpuio_kernel", "true"}}, Kind::kScattered});
  return kinds;
}

std::vector<Kind> collective_kinds() {
  const Hints native = native_with(chunks_of(kBytes * 3 / 2));
  const Hints delegate{{"gpuio_collective", "delegate"}, *chunks_of(kBytes).begin()};
  return {
      {"native", "*_at_all", "native", native, Kind::kPlain, Kind::kStrided},
      {"delegate", "*_all", "delegate", delegate, Kind::kPlain, Kind::kStrided},
      {"external32", "*_at_all", "pipeline", delegate, Kind::kPlain, Kind::kStrided,
       Kind::kExternal32},
      {"behind", "*_at_all", "", native_with({{"gpuio_write_behind", "1M"}}), Kind::kPlain,
       Kind::kStrided},
      {"ordered", "*_ordered", "pipeline", in_chunks()},
      {"nonblocking", "i*_at_all", "native", {}, Kind::kPlain, Kind::kStrided},
  };
}

const Call& call_of(const Kind& kind, bool writes) {
  std::string name = kind.call;
  return call_named(name.replace(name.find('*'), 1, writes ? "write" : "read"));
}

// Blocks of this many ints, in an irregular three times the room.
Type scattered(int ints) {
  Numbers places;
  for (int i = 0; i < kInts / ints; ++i) places.push_back(ints * (3 * i + i * i % 7 % 2));
  return make.indexed_block(ints, places, MPI_INT);
}

Type memory_type(const Kind& kind) {
  if (kind.memory == Kind::kScattered) return scattered(128);
  if (kind.memory == Kind::kStrided) return make.vector(kBytes / kRow, kRow / 4, kRow / 2, MPI_INT);
  return kind.mode == Kind::kExternal32 ? make.contiguous(kInts, MPI_INT)
                                        : opaque_block(kind.bytes);
}

size_t neither(const Bytes& bytes, const Bytes& one, const Bytes& other) {
  size_t count = 0;
  if (bytes.size() != one.size()) return bytes.size();
  for (size_t row = 0; row < one.size(); row += kRow) {
    const auto is = [&](const Bytes& known) {
      return !std::memcmp(&bytes[row], &known[row], kRow);
    };
    if (is(one) || is(other)) continue;
    for (size_t at = row; at < row + kRow; ++at)
      count += bytes[at] != one[at] && bytes[at] != other[at];
  }
  return count;
}

}  // namespace

std::vector<Kind> transfer_kinds() {
  return ranks() > 1 ? collective_kinds() : independent_kinds();
}

Kind transfer_kind(const std::string& name) {
  for (const Kind& kind : transfer_kinds()) {
    if (kind.name == name) return kind;
  }
  throw std::logic_error("no kind of transfer named " + name);
}

RepeatedTransfer::RepeatedTransfer(const Kind& kind, bool writes)
    : kind_(kind),
      call_(call_of(kind, writes)),
      type_(memory_type(kind)),
      view_(view_of(rank())),
      old_file_(noise(kind.bytes + size_t{kBytes} * (ranks() + 1), 1)),
      new_file_(old_file_),
      old_memory_(noise(kind.bytes + size_t{kBytes} * 2, 2 + rank())),
      new_memory_(old_memory_),
      buffer_(buffer_holding(old_memory_)),
      scratch_(old_file_) {
  const auto converted = [&](const Bytes& data) {
    return kind.mode == Kind::kExternal32 ? swap_byte_order(data, type_.elements()) : data;
  };
  for (int member = 0; member < ranks(); ++member) {
    const View view = view_of(member);
    const Pieces places = view.locate(call_.shared() ? kInts * member : 0, kind.bytes);
    if (writes) {
      const Bytes memory = noise(old_memory_.size(), 2 + member);
      scatter(converted(gather(memory, 0, type_.elements())), new_file_, 0, places);
    } else if (member == rank()) {
      scatter(converted(gather(old_file_, 0, places)), new_memory_, 0, type_.elements());
    }
  }
}

// A strided view leaves a row that no rank has, unless the MPI's collective is to get the call.
View RepeatedTransfer::view_of(int member) const {
  if (kind_.file == Kind::kPlain) return {0, MPI_INT, MPI_INT};
  if (kind_.file == Kind::kScattered) return {0, MPI_INT, make.dup(scattered(1024))};
  const Type row = make.contiguous(kRow / 4, MPI_INT);
  const int rows = ranks() + (kind_.path == "delegate" ? 0 : 1);
  return {int64_t{kRow} * member, MPI_INT, make.resized(row, 0, int64_t{kRow} * rows)};
}

int RepeatedTransfer::open(const Hints& more) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  for (const Hints& hints : {kind_.hints, more}) {
    for (const auto& [key, value] : hints) MPI_Info_set(info, key.c_str(), value.c_str());
  }
  const int code = MPI_File_open(MPI_COMM_WORLD, path().c_str(), MPI_MODE_RDWR, info, &file_);
  MPI_Info_free(&info);
  return code;
}

int RepeatedTransfer::set_view() {
  if (kind_.mode == Kind::kAtomic) SUITE_MPI(MPI_File_set_atomicity(file_, 1));
  const int code =
      MPI_File_set_view(file_, view_.displacement, MPI_INT, view_.filetype.handle(),
                        kind_.mode == Kind::kExternal32 ? "external32" : "native", MPI_INFO_NULL);
  // The short path is for a file that has had a transfer.
  if (kind_.name == "small")
    MPI_File_read_at(file_, 0, buffer_->data(), 0, MPI_INT, MPI_STATUS_IGNORE);
  return code;
}

int RepeatedTransfer::perform() {
  seek_for(call_, file_, 0);
  const bool plain = kind_.memory == Kind::kPlain;
  const Outcome outcome = suite::perform(
      call_,
      {file_, 0, buffer_->data(), plain ? kind_.bytes / 4 : 1, plain ? MPI_INT : type_.handle()});
  moved_ = outcome.error == MPI_SUCCESS ? outcome.bytes() : 0;
  // A deferred write is over, and its failure known, only after a sync.
  const int drained = call_.writes && kind_.defers() ? sync() : MPI_SUCCESS;
  return outcome.error != MPI_SUCCESS ? outcome.error : drained;
}

void RepeatedTransfer::restore() {
  barrier();
  if (!call_.writes) {
    buffer_->upload(0, old_memory_.data(), old_memory_.size());
  } else if (rank() == 0) {
    std::fstream(path()).write(reinterpret_cast<const char*>(old_file_.data()),
                               static_cast<std::streamsize>(old_file_.size()));
  }
  barrier();
}

void RepeatedTransfer::expect_done() const {
  barrier();
  EXPECT_EQ(moved_, kind_.bytes);
  if (call_.writes) {
    EXPECT_BYTES(scratch_.contents(), new_file_);
  } else {
    EXPECT_BYTES(contents(*buffer_), new_memory_);
  }
}

void RepeatedTransfer::expect_nothing_stale() const {
  barrier();
  EXPECT_EQ(call_.writes ? neither(scratch_.contents(), old_file_, new_file_)
                         : neither(contents(*buffer_), old_memory_, new_memory_),
            0U);
}

}  // namespace suite
