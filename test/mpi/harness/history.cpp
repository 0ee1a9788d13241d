#include "mpi/harness/history.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <sstream>
#include <thread>

#include "mpi/harness/expect.h"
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
    open();
    for (size_t number = 0; number < history_.steps.size(); ++number) {
      SCOPED_TRACE("step " + std::to_string(number));
      take(number);
    }
    file_.reset();
    // Only an open is sure to wait for what a close has left to drain.
    if (history_.hints.count("gpuio_wait_at_close") > 0) File(scratch_).close();
    EXPECT_EQ(expected_.difference_from(scratch_.contents()), "") << "in the file";
  }

 private:
  struct Pending {
    const Step& step;
    std::unique_ptr<Buffer> buffer;
    Contents afterwards;
    int64_t bytes;
    std::optional<Transfer> transfer = {};
  };

  void open() {
    file_.reset();
    file_.emplace(scratch_, history_.hints);
    if (history_.atomic) SUITE_MPI(MPI_File_set_atomicity(file(), 1));
  }

  const File& file() const { return file_.value(); }

  static void be_late(const Step& step) {
    if (step.late_rank == rank())
      std::this_thread::sleep_for(std::chrono::microseconds(step.delay_us));
  }

  void take(size_t number) {
    const Step& step = history_.steps[number];
    be_late(step);
    switch (step.kind) {
      case Step::kSetView:
        return file().set_view(step.parts[rank()].view);
      case Step::kAccess:
        return start(number);
      case Step::kWait:
        for (const int64_t started : step.waits[rank()]) finish(started);
        return;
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
    EXPECT_MPI_SUCCESS(MPI_File_sync(file()));
    barrier();
    EXPECT_MPI_SUCCESS(MPI_File_sync(file()));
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
    seek_for(call, file(), call.shared() ? step.parts.front().offset : part.offset);
    pending.transfer.emplace(call, Arguments{file(), part.offset, pending.buffer->data(),
                                             part.count, part.type.handle()});
    if (call.completion == Completion::kSplit) be_late(step);
    if (!call.nonblocking()) finish(number);
  }

  void finish(size_t number) {
    SCOPED_TRACE("the call of step " + std::to_string(number));
    Pending& pending = pending_.at(number);
    const Outcome outcome = pending.transfer.value().finish();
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
  std::optional<File> file_;
  std::map<size_t, Pending> pending_;
};

void describe(std::ostream& out, const Step& step) {
  constexpr std::array kNames{"set_view", "",       "wait",     "barrier",
                              "sync",     "reopen", "set_size", "get_size"};
  out << (step.call != nullptr ? step.call->name : kNames.at(step.kind));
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
