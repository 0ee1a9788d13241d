// Nonblocking calls that go on after they have returned.
#include <dlfcn.h>

#include <fstream>
#include <list>

#include "mpi/background/held.h"
#include "mpi/harness/calls.h"
#include "mpi/harness/file_spy.h"
#include "mpi/harness/software_driver.h"
#include "mpi/harness/summary.h"
#include "mpi/model/view.h"

namespace suite {
namespace {

constexpr int kBytes = 200'000;
constexpr int kOld = 1;
constexpr int kFromKernel = 2;

// A file of this rank's own, and a write to it that waits for a kernel.
struct HeldWrite {
  explicit HeldWrite(const Hints& hints = {}) : file(scratch, with_summary(hints)) {
    tie(file);
    SUITE_MPI(MPI_File_iwrite_at(file, 0, buffer->data(), kBytes, MPI_BYTE, &request));
  }

  HeldWrite(const HeldWrite&) = delete;
  HeldWrite& operator=(const HeldWrite&) = delete;
  ~HeldWrite() {
    if (file != MPI_FILE_NULL) close();
  }

  bool written() const { return scratch.contents() == Bytes(kBytes, kFromKernel); }
  Summary close() {
    return Summary([&] { file.close(); }, MPI_COMM_SELF);
  }

  std::unique_ptr<Buffer> buffer = buffer_holding(Bytes(kBytes, kOld));
  Scratch scratch{{}, MPI_COMM_SELF};
  File file;
  HeldKernel kernel{*buffer, kFromKernel};
  MPI_Request request = MPI_REQUEST_NULL;
};

TEST(Background, AWriteEndsWhileTheApplicationMakesNoMpiCall) {
  HeldWrite write(chunks_of(kBytes / 5));
  if (gpu().control()) {
    int done = 1;
    SUITE_MPI(MPI_Test(&write.request, &done, MPI_STATUS_IGNORE));
    EXPECT_EQ(done, 0);
    EXPECT_EQ(write.scratch.size(), 0U);
  }
  HeldKernel::release();
  EXPECT_TRUE(eventually([&] { return write.written(); }));
  Outcome outcome;
  EXPECT_MPI_SUCCESS(MPI_Wait(&write.request, &outcome.status));
  EXPECT_EQ(outcome.bytes(), kBytes);
  EXPECT_EQ(write.close().bytes("background"), kBytes);
}

TEST(Background, AStridedReadEndsWhileTheApplicationMakesNoMpiCall) {
  if (dlsym(RTLD_DEFAULT, "__tsan_init") != nullptr)
    GTEST_SKIP() << "it watches a buffer that is being filled, which is a race to ThreadSanitizer";
  for (const int block : {8, 5000}) {
    const Bytes stored = noise(size_t{kBytes} * ranks() - 1, 1);
    const View view = interleaved_view(rank(), block);
    const auto buffer = buffer_holding(Bytes(kBytes, kOld));
    const Scratch scratch(stored);
    File file(scratch, with_summary());
    SUITE_MPI(MPI_File_set_view(file, view.displacement, MPI_BYTE, view.filetype.handle(), "native",
                                MPI_INFO_NULL));
    const int in_file = rank() == ranks() - 1 ? kBytes - 1 : kBytes;
    Bytes expected = gather(stored, 0, view.locate(0, in_file));
    expected.resize(kBytes, kOld);
    Transfer read(call_named("iread"), {file, 0, buffer->data(), kBytes, MPI_BYTE});
    EXPECT_TRUE(eventually([&] { return contents(*buffer) == expected; }));
    EXPECT_EQ(read.finish().bytes(), in_file);
    EXPECT_EQ(Summary([&] { file.close(); }).calls("background"), ranks());
  }
}

TEST(Background, ACollectivesDataMovesWhileTheApplicationMakesNoMpiCall) {
  const auto buffer = buffer_holding(Bytes(kBytes, kOld));
  const Scratch scratch;
  File file(scratch);
  const HeldKernel kernel(*buffer, kFromKernel);
  tie(file);
  Transfer write(call_named("iwrite_at_all"),
                 {file, MPI_Offset{kBytes} * rank(), buffer->data(), kBytes, MPI_BYTE});
  HeldKernel::release();
  const Bytes expected(size_t{kBytes} * ranks(), kFromKernel);
  EXPECT_TRUE(eventually([&] { return scratch.contents() == expected; }));
  EXPECT_EQ(write.finish().bytes(), kBytes);
}

TEST(Background, TheDefaultStreamIsMarkedAtTheCallAndNotWaitedForInIt) {
  SKIP_ON_REAL_GPU();
  SKIP_IF(!gpu().has_default_stream(), gpu().vendor() + " has no default stream");
  const auto buffer = buffer_holding(Bytes(kBytes, kOld));
  const auto other = allocate(Memory::kDevice, kBytes);
  const Scratch scratch({}, MPI_COMM_SELF);
  File file(scratch);
  gpu().fill_later(Stream::kDefault, *buffer, kFromKernel, SOFTGPU_UNTIL_RELEASED);
  Transfer write(call_named("iwrite_at"), {file, 0, buffer->data(), kBytes, MPI_BYTE});
  EXPECT_EQ(gpu().control()->pending_work(), 1U);
  gpu().control()->release_work();
  gpu().fill_later(Stream::kDefault, *other, kOld, SOFTGPU_UNTIL_RELEASED);
  EXPECT_MPI_SUCCESS(write.finish().error);
  EXPECT_BYTES(scratch.contents(), Bytes(kBytes, kFromKernel));
  gpu().control()->release_work();
  gpu().finish_fills();
}

// Hundreds of small writes to each of a few files, all behind one kernel.
class Crowd {
 public:
  static constexpr int kFiles = 3;
  static constexpr int kEach = 200;
  static constexpr int kPiece = 1000;

  void start(const Buffer& source) {
    for (int i = 0; i < kFiles; ++i) {
      File& file = files_.emplace_back(scratches_.emplace_back(Bytes(), MPI_COMM_SELF));
      tie(file);
    }
    for (int piece = 0; piece < kEach; ++piece) {
      for (const File& file : files_) {
        SUITE_MPI(MPI_File_iwrite(file, source.data() + ptrdiff_t{piece} * kPiece, kPiece, MPI_BYTE,
                                  &requests_.emplace_back()));
      }
    }
  }

  void expect_done(const Bytes& expected) {
    EXPECT_MPI_SUCCESS(
        MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE));
    for (const Scratch& scratch : scratches_) EXPECT_BYTES(scratch.contents(), expected);
  }

 private:
  std::list<Scratch> scratches_;
  std::list<File> files_;
  std::vector<MPI_Request> requests_;
};

TEST(Background, HundredsWaitWithoutPinningOrHoldingUpOtherCalls) {
  const Bytes data = noise(kBytes, 3);
  const auto held = buffer_holding(Bytes(kBytes, kOld));
  const auto ready = buffer_holding(data);
  const Scratch scratch({}, MPI_COMM_SELF);
  File file(scratch);
  const DriverMeter meter;
  const uint64_t pinned_before = meter.read().pinned_bytes;
  Crowd crowd;
  const HeldKernel kernel(*held, kFromKernel);
  crowd.start(*held);
  for (const Call& call : calls_named({"write_at", "iwrite_at", "write_at_all"})) {
    EXPECT_MPI_SUCCESS(perform(call, {file, 0, ready->data(), kBytes, MPI_BYTE}).error);
  }
  EXPECT_BYTES(scratch.contents(), data);
  HeldKernel::release();
  crowd.expect_done(Bytes(kBytes, kFromKernel));
  EXPECT_LE(meter.read().peak_pinned_bytes, pinned_before + kMiB);
}

TEST(BackgroundThreads, ShareAFileAndTheWorkers) {
  int level = 0;
  MPI_Query_thread(&level);
  SKIP_IF(level != MPI_THREAD_MULTIPLE, "needs --threads");
  constexpr int kThreads = 4;
  constexpr int kPiece = 500;
  const Bytes data = noise(kBytes, 4);
  const auto buffer = buffer_holding(data);
  const Scratch scratch({}, MPI_COMM_SELF);
  // With the default, such small calls would end at once on an idle GPU.
  File file(scratch, with_summary({{"gpuio_sync", "none"}}));
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      std::vector<MPI_Request> requests;
      for (int at = thread * kPiece; at < kBytes; at += kThreads * kPiece) {
        SUITE_MPI(MPI_File_iwrite_at(file, at, buffer->data() + at, kPiece, MPI_BYTE,
                                     &requests.emplace_back()));
      }
      for (MPI_Request& request : requests) {
        SUITE_MPI(thread == 0 ? MPI_Request_free(&request) : MPI_Wait(&request, MPI_STATUS_IGNORE));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(Summary([&] { file.close(); }, MPI_COMM_SELF).calls("background"), kBytes / kPiece);
  EXPECT_BYTES(scratch.contents(), data);
}

// Each completes some of three requests, and says how many.
using Completer = int (*)(MPI_Request*);

template <auto call>
int some(MPI_Request* requests) {
  int count = 0;
  int indices[3];
  SUITE_MPI(call(3, requests, &count, indices, MPI_STATUSES_IGNORE));
  return count;
}

const Completer kCompleters[] = {
    some<MPI_Waitsome>,
    some<MPI_Testsome>,
    [](MPI_Request* requests) {
      SUITE_MPI(MPI_Waitall(3, requests, MPI_STATUSES_IGNORE));
      return 3;
    },
    [](MPI_Request* requests) {
      int done = 0;
      SUITE_MPI(MPI_Testall(3, requests, &done, MPI_STATUSES_IGNORE));
      return 3 * done;
    },
    [](MPI_Request* requests) {
      int index = 0;
      SUITE_MPI(MPI_Waitany(3, requests, &index, MPI_STATUS_IGNORE));
      return 1;
    },
    [](MPI_Request* requests) {
      int index = 0;
      int done = 0;
      SUITE_MPI(MPI_Testany(3, requests, &index, &done, MPI_STATUS_IGNORE));
      return done;
    },
    [](MPI_Request* requests) {
      int done = 0;
      SUITE_MPI(MPI_Request_get_status(requests[1], &done, MPI_STATUS_IGNORE));
      if (done) SUITE_MPI(MPI_Waitall(3, requests, MPI_STATUSES_IGNORE));
      return 3 * done;
    }};

TEST(Background, RequestsMixWithMessagesInEveryWaitAndTest) {
  const Bytes sent = noise(kMiB, 5);
  for (const Completer& complete : kCompleters) {
    SCOPED_TRACE(&complete - kCompleters);
    HeldWrite write;
    Bytes received(kMiB);
    MPI_Request requests[3] = {MPI_REQUEST_NULL, write.request, MPI_REQUEST_NULL};
    SUITE_MPI(MPI_Irecv(received.data(), kMiB, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                        &requests[0]));
    SUITE_MPI(MPI_Isend(sent.data(), kMiB, MPI_BYTE, (rank() + 1) % ranks(), 0, MPI_COMM_WORLD,
                        &requests[2]));
    HeldKernel::release();
    for (int left = 3; left > 0;) left -= complete(requests);
    EXPECT_TRUE(write.written());
    EXPECT_BYTES(received, sent);
  }
}

// Rank 0's kernel ends only after a message that rank 0 must match while it is in MPI_Wait.
TEST(Background, MessagesProgressDuringAWait) {
  SKIP_ON_REAL_GPU();
  SKIP_ON_ONE_RANK();
  const Scratch delivered;
  int word = 0;
  if (rank() == 1) {
    SUITE_MPI(MPI_Recv(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    SUITE_MPI(MPI_Ssend(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD));
    std::ofstream(delivered.path()) << "yes";
  }
  if (rank() != 0) return;
  HeldWrite write;
  std::thread releaser([&] {
    EXPECT_TRUE(eventually([&] { return delivered.size() > 0; }));
    HeldKernel::release();
  });
  MPI_Request message = MPI_REQUEST_NULL;
  int answer = 0;
  SUITE_MPI(MPI_Irecv(&answer, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &message));
  SUITE_MPI(MPI_Send(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD));
  EXPECT_MPI_SUCCESS(MPI_Wait(&write.request, MPI_STATUS_IGNORE));
  releaser.join();
  SUITE_MPI(MPI_Wait(&message, MPI_STATUS_IGNORE));
}

TEST(Background, SyncAndCloseWaitForAFreedRequest) {
  const std::function<void(HeldWrite&)> drains[] = {[](HeldWrite& write) {
                                                      const FileSpy spy(write.scratch);
                                                      SUITE_MPI(MPI_File_sync(write.file));
                                                      EXPECT_EQ(spy.report().unsynced_descriptors,
                                                                0U);
                                                    },
                                                    [](HeldWrite& write) { write.close(); }};
  for (const auto& drain : drains) {
    HeldWrite write;
    SUITE_MPI(MPI_Request_free(&write.request));
    std::thread releaser([] {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      HeldKernel::release();
    });
    drain(write);
    EXPECT_TRUE(write.written());
    releaser.join();
  }
}

TEST(Background, AFullDiskIsReportedAtTheWaitAndOnlyThere) {
  SKIP_ON_REAL_GPU();
  HeldWrite write;
  const FileSpy spy(write.scratch, kBytes / 2);
  HeldKernel::release();
  EXPECT_EQ(error_class(MPI_Wait(&write.request, MPI_STATUS_IGNORE)), MPI_ERR_NO_SPACE);
  EXPECT_MPI_SUCCESS(MPI_File_sync(write.file));
}

TEST(Background, WaitallSaysWhichRequestHasFailed) {
  SKIP_ON_REAL_GPU();
  HeldWrite good;
  HeldWrite bad;
  const FileSpy spy(bad.scratch, 0);
  HeldKernel::release();
  MPI_Request requests[] = {good.request, bad.request};
  MPI_Status statuses[2] = {};
  EXPECT_EQ(error_class(MPI_Waitall(2, requests, statuses)), MPI_ERR_IN_STATUS);
  EXPECT_EQ(statuses[0].MPI_ERROR, MPI_SUCCESS);
  EXPECT_NE(statuses[1].MPI_ERROR, MPI_SUCCESS);
}

TEST(Background, WaitanyAndTestsomeSayWhichRequestHasFailed) {
  SKIP_ON_REAL_GPU();
  for (const bool any : {true, false}) {
    HeldWrite bad;
    const FileSpy spy(bad.scratch, 0);
    HeldKernel::release();
    MPI_Request requests[] = {MPI_REQUEST_NULL, bad.request};
    int indices[2] = {};
    int error = any ? MPI_Waitany(2, requests, indices, MPI_STATUS_IGNORE) : MPI_SUCCESS;
    for (int count = 0; !any && error == MPI_SUCCESS && count == 0;) {
      error = MPI_Testsome(2, requests, &count, indices, MPI_STATUSES_IGNORE);
    }
    EXPECT_NE(error, MPI_SUCCESS);
    EXPECT_EQ(indices[0], 1);
    EXPECT_EQ(requests[1], MPI_REQUEST_NULL);
  }
}

TEST(Background, AFreedRequestsFailureComesFromTheNextSyncOrClose) {
  const auto buffer = buffer_holding(Bytes(kBytes, kOld));
  const Scratch scratch({}, MPI_COMM_SELF);
  const FileSpy spy(scratch, 0);
  MPI_File file = MPI_FILE_NULL;
  SUITE_MPI(
      MPI_File_open(MPI_COMM_SELF, scratch.path().c_str(), MPI_MODE_RDWR, MPI_INFO_NULL, &file));
  const auto write_and_free = [&] {
    MPI_Request request = MPI_REQUEST_NULL;
    SUITE_MPI(MPI_File_iwrite_at(file, 0, buffer->data(), kBytes, MPI_BYTE, &request));
    SUITE_MPI(MPI_Request_free(&request));
  };
  write_and_free();
  EXPECT_EQ(error_class(MPI_File_sync(file)), MPI_ERR_NO_SPACE);
  EXPECT_MPI_SUCCESS(MPI_File_sync(file));
  write_and_free();
  EXPECT_EQ(error_class(MPI_File_close(&file)), MPI_ERR_NO_SPACE);
  EXPECT_EQ(file, MPI_FILE_NULL);
}

TEST(Background, ACollectiveWriteKeepsWhatAWorkerPutsInItsHoles) {
  constexpr int kBlock = 1000;
  const auto buffer = buffer_holding(Bytes(kBlock, kOld));
  const Bytes host(size_t{2} * kBlock, 7);
  const Scratch scratch(Bytes(size_t{3} * kBlock * ranks(), 0));
  File file(scratch, {{"romio_cb_write", "enable"}});
  const HeldKernel kernel(*buffer, kFromKernel);
  tie(file);
  const MPI_Offset start = MPI_Offset{3} * kBlock * rank();
  Transfer write(call_named("iwrite_at"), {file, start, buffer->data(), kBlock, MPI_BYTE});
  std::thread releaser([] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    HeldKernel::release();
  });
  SUITE_MPI(MPI_File_write_at_all(file, start + kBlock, host.data(), kBlock, MPI_BYTE,
                                  MPI_STATUS_IGNORE));
  releaser.join();
  EXPECT_MPI_SUCCESS(write.finish().error);
  EXPECT_BYTES(scratch.read(start, kBlock), Bytes(kBlock, kFromKernel));
}

TEST(Foreground, TheCallIsRightAndTheStatisticsSayWhy) {
  const struct {
    const char* reason;
    Hints hints;
    const char* representation;
    int atomic;
  } cases[] = {{"gpuio_background is off", {{"gpuio_background", "off"}}, "native", 0},
               {"the file is in atomic mode", {}, "native", 1}};
  const Bytes data = noise(kBytes, 6);
  const auto buffer = buffer_holding(data);
  for (const auto& [reason, hints, representation, atomic] : cases) {
    const Scratch scratch({}, MPI_COMM_SELF);
    File file(scratch, with_summary(hints));
    SUITE_MPI(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, representation, MPI_INFO_NULL));
    SUITE_MPI(MPI_File_set_atomicity(file, atomic));
    Transfer write(call_named("iwrite_at"), {file, 0, buffer->data(), kBytes, MPI_BYTE});
    EXPECT_BYTES(scratch.contents(), data);
    EXPECT_EQ(write.finish().bytes(), kBytes);
    const Summary summary([&] { file.close(); }, MPI_COMM_SELF);
    EXPECT_EQ(summary.calls("background"), 0);
    EXPECT_TRUE(summary.says(std::string("in the foreground: ") + reason)) << summary.text();
  }
}

}  // namespace
}  // namespace suite
