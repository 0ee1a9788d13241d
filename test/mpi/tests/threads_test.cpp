// Calls from several threads, none of which has a current GPU context.
#include <thread>

#include "mpi/harness/calls.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/file.h"
#include "mpi/model/view.h"

namespace suite {
namespace {

constexpr int kThreads = 4;
constexpr int kRounds = 5;

template <class Work>
void on_threads(Work work) {
  all_calls();  // Made first: ThreadSanitizer cannot see the guard of a static in this program.
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) threads.emplace_back(work, thread);
  for (std::thread& thread : threads) thread.join();
}

class Threads : public testing::Test {
 protected:
  void SetUp() override {
    int level = 0;
    MPI_Query_thread(&level);
    SKIP_IF(level != MPI_THREAD_MULTIPLE, "needs MPI_THREAD_MULTIPLE: pass --threads");
    for (auto& buffer : buffers_) buffer = allocate(Memory::kDevice, type_.extent());
  }

  // Writes, then reads back over other bytes. Returns what the file must hold.
  Bytes round_trips(int thread, MPI_File file, MPI_Offset offset, const char* write,
                    const char* read) {
    Buffer& buffer = *buffers_[thread];
    Bytes packed;
    for (int round = 0; round < kRounds; ++round) {
      Bytes image = noise(buffer.size(), (rank() * kThreads + thread) * kRounds + round + 1);
      packed = gather(image, 0, type_.elements());
      buffer.upload(0, image.data(), image.size());
      EXPECT_MPI_SUCCESS(
          perform(call_named(write), {file, offset, buffer.data(), 1, type_.handle()}).error);
      image = noise(buffer.size(), 0);
      buffer.upload(0, image.data(), image.size());
      EXPECT_MPI_SUCCESS(
          perform(call_named(read), {file, offset, buffer.data(), 1, type_.handle()}).error);
      scatter(packed, image, 0, type_.elements());
      EXPECT_BYTES(contents(buffer), image);
    }
    return packed;
  }

  void check_one_file(const Hints& hints, const char* write, const char* read) {
    const auto offset = [&](int thread) { return (rank() * kThreads + thread) * type_.size(); };
    const Scratch scratch;
    File file(scratch, hints);
    Bytes written[kThreads];
    on_threads([&](int thread) {
      written[thread] = round_trips(thread, file, offset(thread), write, read);
    });
    file.close();
    for (int thread = 0; thread < kThreads; ++thread)
      EXPECT_BYTES(scratch.read(offset(thread), type_.size()), written[thread]);
  }

  Type type_ = make.vector(100, 125, 160, MPI_DOUBLE);
  std::unique_ptr<Buffer> buffers_[kThreads];
};

TEST_F(Threads, ShareOneFile) { check_one_file(chunks_of(16 * kKiB), "write_at", "read_at"); }

TEST_F(Threads, ShareOneFileWithoutBlocking) {
  check_one_file(chunks_of(16 * kKiB), "iwrite_at", "iread_at");
}

TEST_F(Threads, ShareAPoolTooSmallForThemAll) {
  check_one_file({{"gpuio_max_pinned", "65536"}}, "write_at", "read_at");
}

TEST_F(Threads, TakeWholeRecordsFromTheIndividualPointer) {
  const Scratch scratch({}, MPI_COMM_SELF);
  File file(scratch, chunks_of(4096));
  const auto bytes = static_cast<int>(type_.size());
  on_threads([&](int thread) {
    buffers_[thread]->upload(0, Bytes(bytes, thread + 1).data(), bytes);
    for (int round = 0; round < kRounds; ++round) {
      EXPECT_MPI_SUCCESS(
          perform(call_named("write"), {file, 0, buffers_[thread]->data(), bytes, MPI_BYTE}).error);
    }
  });
  EXPECT_EQ(file.position(), kThreads * kRounds * bytes);
  file.close();
  for (int thread = 0; thread < kThreads; ++thread) {
    int records = 0;
    for (size_t at = 0; at < scratch.size(); at += bytes)
      records += scratch.read(at, bytes) == Bytes(bytes, thread + 1);
    EXPECT_EQ(records, kRounds) << "of thread " << thread;
  }
}

// The files are not shared between ranks: ROMIO holds a process-wide lock while it waits for peers,
// so collectives that ranks enter in different orders deadlock, with host buffers too.
TEST_F(Threads, OpenAndUseTheirOwnFiles) {
  MPI_Comm comms[kThreads];
  for (MPI_Comm& comm : comms) MPI_Comm_dup(MPI_COMM_SELF, &comm);
  on_threads([&](int thread) {
    const Scratch scratch({}, comms[thread]);
    File file(scratch, chunks_of(16 * kKiB));
    const Bytes written = round_trips(thread, file, 0, "write_at_all", "read_at_all");
    file.close();
    EXPECT_BYTES(scratch.contents(), written);
  });
  for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
}

}  // namespace
}  // namespace suite
