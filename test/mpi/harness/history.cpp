#include "mpi/harness/history.h"

#include <algorithm>
#include <chrono>
#include <deque>
#include <map>
#include <sstream>
#include <thread>

#include "mpi/harness/expect.h"
#include "mpi/harness/file_spy.h"
#include "mpi/harness/striped_mount.h"

namespace suite {
namespace {

constexpr unsigned char kDefined = 0xff;

// Bytes with a mask, since a hole beyond the old end of a file may hold anything.
struct Contents {
  Bytes bytes;
  Bytes defined;

  explicit Contents(Bytes known) : bytes(std::move(known)), defined(bytes.size(), kDefined) {}

  void resize(size_t size) {
    bytes.resize(size);
    defined.resize(size);
  }

  std::string difference_from(Bytes actual) const {
    for (size_t at = 0; at < std::min(actual.size(), bytes.size()); ++at) {
      if (defined[at] == 0) actual[at] = bytes[at];
    }
    return difference(actual, bytes);
  }
};

Bytes image_of(const Part& part, size_t step, int owner) {
  const Piece reach = hull(part.type.repeated(part.count));
  return noise(std::max<int64_t>(1, reach.offset + reach.bytes), 1 + step * ranks() + owner);
}

class Run {
 public:
  explicit Run(const History& history)
      : history_(history), expected_(noise(history.file_size, 0)), scratch_(expected_.bytes) {}

  void check() {
    const FileSpy spy(scratch_);
    open();
    for (size_t number = 0; number < history_.steps.size(); ++number) {
      SCOPED_TRACE("step " + std::to_string(number));
      take(number);
    }
    close();
    // Only an open is sure to wait for what a close has left to drain.
    if (history_.hints.count("gpuio_wait_at_close") > 0) File(scratch_).close();
    EXPECT_EQ(expected_.difference_from(scratch_.contents()), "") << "in the file";
    // Atomic mode is the MPI's, and its NFS driver sieves, under the lock that every write takes.
    if (!history_.atomic || history_.file_system.kind != StripedFs::kNfs)
      expect_only_given_bytes(spy.transfers());
  }

 private:
  struct Pending {
    const Step& step;
    std::unique_ptr<Buffer> buffer;
    Contents afterwards;
    int64_t bytes;
    std::optional<Transfer> transfer = {};
    std::optional<Outcome> outcome = {};
  };

  void close() {
    for (std::optional<File>& file : files_) file.reset();
    barrier();
  }

  void open() {
    close();
    for (int handle = 0; handle < history_.handles; ++handle) {
      files_.at(handle).emplace(handle == Step::kOfOneRank ? MPI_COMM_SELF : MPI_COMM_WORLD,
                                scratch_.path(), history_.hints, MPI_MODE_RDWR);
    }
    if (history_.atomic) SUITE_MPI(MPI_File_set_atomicity(file(), 1));
  }

  const File& file(int handle = Step::kMain) const { return files_.at(handle).value(); }

  // A write of one byte may come twice, since that is how a file is extended before it is mapped.
  // So may the first 64 of a file that drains after its close, which bear a notice meanwhile.
  void expect_only_given_bytes(const std::vector<FileSpyTransfer>& transfers) const {
    const size_t size = given_.size() + 1;  // The last stands for all beyond.
    std::vector<int> counts(2 * size);
    for (const FileSpyTransfer& transfer : transfers) {
      const bool noticed =
          history_.hints.count("gpuio_wait_at_close") > 0 && transfer.offset + transfer.bytes <= 64;
      const size_t half = (transfer.bytes == 1 && !transfer.mapped) || noticed ? size : 0;
      for (int64_t i = 0; transfer.writes && i < transfer.bytes; ++i)
        ++counts[half + std::min<size_t>(transfer.offset + i, size - 1)];
    }
    MPI_Allreduce(MPI_IN_PLACE, counts.data(), static_cast<int>(counts.size()), MPI_INT, MPI_SUM,
                  MPI_COMM_WORLD);
    for (size_t at = 0; at < size; ++at) {
      const auto [given, seen_for_sure] = at < given_.size() ? given_[at] : Given();
      const int singly = counts[size + at];
      if (counts[at] <= given && (singly == 0 || given > 0) &&
          (counts[at] + singly >= seen_for_sure || (at < 64 && singly > 0)))
        continue;
      ADD_FAILURE() << "byte " << at << " was given " << given << " times, and written "
                    << counts[at] + singly;
      return;
    }
  }

  static void be_late(const Step& step) {
    if (step.late_rank == rank())
      std::this_thread::sleep_for(std::chrono::microseconds(step.delay_us));
  }

  void take(size_t number) {
    const Step& step = history_.steps[number];
    be_late(step);
    switch (step.kind) {
      case Step::kSetView:
        for (int handle = 0; handle < history_.handles; ++handle)
          file(handle).set_view(step.parts[rank()].view);
        return;
      case Step::kAccess:
        return start(number);
      case Step::kWait:
        return wait(step);
      case Step::kBarrier:
        return barrier();
      case Step::kSync:
        return sync();
      case Step::kReopen:
        return open();
      case Step::kResize:
        barrier();
        EXPECT_MPI_SUCCESS(MPI_File_set_size(file(), step.size));
        expected_.resize(step.size);
        return barrier();
      case Step::kAskSize:
        return check_size(step.least_sizes[rank()]);
    }
  }

  void sync() const {
    if (history_.atomic) return barrier();
    for (int pass = 0; pass < 2; ++pass, barrier()) {
      for (int handle = 0; handle < history_.handles; ++handle)
        EXPECT_MPI_SUCCESS(MPI_File_sync(file(handle)));
    }
  }

  void wait(const Step& step) {
    std::deque<std::thread> threads;
    for (const int64_t started : step.waits[rank()]) {
      Pending& pending = pending_.at(started);
      Transfer& transfer = pending.transfer.value();
      if (step.waiting == Step::kByTests) pending.outcome = transfer.finish_by_tests();
      if (step.waiting == Step::kInThreads && has_threads())
        threads.emplace_back([&pending, &transfer] { pending.outcome = transfer.finish(); });
    }
    for (std::thread& thread : threads) thread.join();
    for (const int64_t started : step.waits[rank()]) finish(started);
  }

  // The barrier keeps later writes from adding to it.
  void check_size(int64_t least) const {
    MPI_Offset size = -1;
    EXPECT_MPI_SUCCESS(MPI_File_get_size(file(), &size));
    EXPECT_GE(size, least);
    EXPECT_LE(size, static_cast<MPI_Offset>(expected_.bytes.size()));
    barrier();
  }

  void expect_written(size_t number) {
    for (int owner = 0; owner < ranks(); ++owner) {
      const Part& part = history_.steps[number].parts[owner];
      const Pieces places = part.in_file();
      const Piece reach = hull(places);
      expected_.resize(std::max<size_t>(expected_.bytes.size(), reach.offset + reach.bytes));
      scatter(gather(image_of(part, number, owner), 0, part.type.repeated(part.count)),
              expected_.bytes, 0, places);
      scatter(Bytes(part.bytes(), kDefined), expected_.defined, 0, places);
      // The C library makes the MPI's asynchronous writes out of the spy's sight.
      const bool seen = part.memory != Memory::kHost || !history_.steps[number].call->nonblocking();
      given_.resize(std::max(given_.size(), expected_.bytes.size()));
      for (const Piece& piece : places) {
        for (int64_t at = piece.offset; at < piece.offset + piece.bytes; ++at)
          given_[at] = {given_[at].times + 1, given_[at].seen_for_sure + (seen ? 1 : 0)};
      }
    }
  }

  void expect_read(const Part& part, Pending& pending) const {
    const Pieces places = before_end(part.in_file(), static_cast<int64_t>(expected_.bytes.size()));
    const Pieces elements = part.type.repeated(part.count);
    const Bytes arriving = gather(expected_.bytes, 0, places);
    scatter(arriving, pending.afterwards.bytes, 0, elements);
    scatter(gather(expected_.defined, 0, places), pending.afterwards.defined, 0, elements);
    pending.bytes = static_cast<int64_t>(arriving.size());
  }

  void start(size_t number) {
    const Step& step = history_.steps[number];
    const Call& call = *step.call;
    const Part& part = step.parts[rank()];
    const Bytes image = image_of(part, number, rank());
    Pending& pending = pending_
                           .emplace(number, Pending{step, buffer_holding(image, part.memory),
                                                    Contents(image), part.bytes()})
                           .first->second;
    call.writes ? expect_written(number) : expect_read(part, pending);
    // ROMIO's seek does not wait for the other ranks to have used the shared pointer.
    if (call.shared()) barrier();
    seek_for(call, file(step.handle), call.shared() ? step.parts.front().offset : part.offset);
    pending.transfer.emplace(call, Arguments{file(step.handle), part.offset, pending.buffer->data(),
                                             part.count, part.type.handle()});
    if (call.completion == Completion::kSplit) be_late(step);
    if (!call.nonblocking()) finish(number);
  }

  void finish(size_t number) {
    SCOPED_TRACE("the call of step " + std::to_string(number));
    Pending& pending = pending_.at(number);
    const Outcome outcome = pending.outcome ? *pending.outcome : pending.transfer.value().finish();
    Bytes buffer = contents(*pending.buffer);
    // The buffer is the program's again, so whoever still reads it writes this.
    pending.buffer->upload(0, Bytes(buffer.size(), 0xee).data(), buffer.size());
    buffer.resize(pending.afterwards.bytes.size());
    EXPECT_MPI_SUCCESS(outcome.error);
    // Stock MPI leaves the status of some empty calls unset.
    if (pending.step.parts[rank()].count > 0) {
      EXPECT_EQ(outcome.bytes(), pending.bytes);
    }
    EXPECT_EQ(pending.afterwards.difference_from(std::move(buffer)), "") << "in the buffer";
    pending_.erase(number);
  }

  const History& history_;
  Contents expected_;
  Scratch scratch_;
  std::array<std::optional<File>, 3> files_;
  struct Given {
    int times = 0;
    int seen_for_sure = 0;
  };
  std::vector<Given> given_;  // For each byte of the file.
  std::map<size_t, Pending> pending_;
};

void describe(std::ostream& out, const Step& step) {
  constexpr std::array kNames{"set_view", "",       "wait",     "barrier",
                              "sync",     "reopen", "set_size", "get_size"};
  out << (step.call != nullptr ? step.call->name : kNames.at(step.kind));
  out << std::array{"", " on a second handle", " on a handle of each rank"}.at(step.handle)
      << std::array{"", " by tests", " in threads"}.at(step.waiting);
  if (step.kind == Step::kResize) out << ' ' << step.size;
  if (step.late_rank >= 0)
    out << " (rank " << step.late_rank << " is " << step.delay_us << " us late)";
  for (const Numbers& waits : step.waits) {
    out << " |";
    for (const int64_t started : waits) out << ' ' << started;
  }
  for (const Part& part : step.parts) {
    out << "\n      ";
    if (step.kind == Step::kSetView) {
      out << part.view.displacement << ", " << part.view.filetype.text();
    } else {
      const Piece reach = hull(part.in_file());
      out << part.count << " x " << part.type.text() << " in " << name_of(part.memory)
          << " memory at " << part.offset << ": within [" << reach.offset << ", "
          << reach.offset + reach.bytes << ')';
    }
  }
}

}  // namespace

std::string History::text() const {
  std::ostringstream out;
  out << name_of(file_system.kind) << " with " << file_system.targets << " targets of "
      << file_system.stripe_bytes << "-byte stripes and "
      << std::array{"global", "local", "no"}.at(file_system.locks) << " locks, file of "
      << file_size << " bytes" << (atomic ? ", atomic" : "");
  for (const auto& [key, value] : hints) out << ' ' << key << '=' << value;
  for (size_t number = 0; number < steps.size(); ++number)
    describe(out << "\n  " << number << ": ", steps[number]);
  return out.str();
}

void check(const History& history) { Run(history).check(); }

}  // namespace suite
