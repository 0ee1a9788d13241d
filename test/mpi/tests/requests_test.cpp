// Several nonblocking calls pending at once, completed in each of MPI's ways.
#include "mpi/harness/calls.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/file.h"
#include "mpi/model/view.h"

namespace suite {
namespace {

constexpr int kPending = 6;
constexpr int kBytes = 3000;

using Completer = void (*)(MPI_Request*, MPI_Status*);

void check_completion(Completer complete) {
  for (const Call& call :
       calls_named({"iwrite", "iread_at", "iwrite_shared", "iwrite_at_all", "iread_at_all"})) {
    SCOPED_TRACE(call.name);
    // A collective's ranks take turns in one file. The shared pointer would give no fixed order.
    const int members = call.collective ? ranks() : 1;
    const View view = call.collective ? interleaved_view(rank(), 100) : View{};
    const Bytes whole = noise(size_t{kPending} * kBytes * members, 1);
    const Bytes data = gather(whole, 0, view.locate(0, int64_t{kPending} * kBytes));
    const auto buffer = buffer_holding(call.writes ? data : noise(data.size(), 2));
    const Scratch scratch(call.writes ? noise(whole.size(), 2) : whole,
                          call.collective ? MPI_COMM_WORLD : MPI_COMM_SELF);
    File file(scratch, chunks_of(1000));
    file.set_view(view);
    MPI_Request requests[kPending];
    MPI_Status statuses[kPending] = {};
    for (int i = 0; i < kPending; ++i) {
      const MPI_Offset at = MPI_Offset{i} * kBytes;
      SUITE_MPI(
          call.start({file, at, buffer->data() + at, kBytes, MPI_BYTE}, nullptr, &requests[i]));
    }
    complete(requests, statuses);
    EXPECT_BYTES(contents(*buffer), data);
    for (int i = 0; i < kPending; ++i) {
      EXPECT_EQ(requests[i], MPI_REQUEST_NULL);
      EXPECT_EQ((Outcome{MPI_SUCCESS, statuses[i]}.bytes()), kBytes);
    }
    file.close();
    EXPECT_BYTES(scratch.contents(), whole);
  }
}

TEST(Requests, WaitInReverse) {
  check_completion([](MPI_Request* requests, MPI_Status* statuses) {
    for (int i = kPending - 1; i >= 0; --i)
      EXPECT_MPI_SUCCESS(MPI_Wait(&requests[i], &statuses[i]));
  });
}

TEST(Requests, Waitall) {
  check_completion([](MPI_Request* requests, MPI_Status* statuses) {
    EXPECT_MPI_SUCCESS(MPI_Waitall(kPending, requests, statuses));
  });
}

TEST(Requests, Waitany) {
  check_completion([](MPI_Request* requests, MPI_Status* statuses) {
    for (int left = kPending; left > 0; --left) {
      int index = 0;
      MPI_Status status{};
      SUITE_MPI(MPI_Waitany(kPending, requests, &index, &status));
      statuses[index] = status;
    }
  });
}

TEST(Requests, Test) {
  check_completion([](MPI_Request* requests, MPI_Status* statuses) {
    for (int i = 0; i < kPending; ++i) {
      for (int done = 0; !done;) SUITE_MPI(MPI_Test(&requests[i], &done, &statuses[i]));
    }
  });
}

TEST(Requests, Testall) {
  check_completion([](MPI_Request* requests, MPI_Status* statuses) {
    for (int done = 0; !done;) SUITE_MPI(MPI_Testall(kPending, requests, &done, statuses));
  });
}

}  // namespace
}  // namespace suite
