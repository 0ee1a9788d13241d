// A CUDA device that is reset while files are open. A reset would destroy the streams of the
// suite's own buffers, so these tests have none, and a process of their own.
#include "mpi/gpu/cuda_api.h"
#include "mpi/harness/calls.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/file.h"
#include "mpi/harness/software_driver.h"
#include "mpi/model/view.h"

namespace suite {
namespace {

constexpr int kBytes = 64 * kKiB;

void* buffer_in_new_context(const Bytes& data) {
  CUcontext context = nullptr;
  CUdeviceptr buffer = 0;
  SUITE_DRIVER(cuda().cuDevicePrimaryCtxRetain(&context, 0));
  SUITE_DRIVER(cuda().cuCtxSetCurrent(context));
  SUITE_DRIVER(cuda().cuMemAlloc(&buffer, data.size()));
  EXPECT_EQ(gpu().control()->poke(reinterpret_cast<void*>(buffer), data.data(), data.size()), 0);
  return reinterpret_cast<void*>(buffer);
}

void reset_device() { SUITE_DRIVER(cuda().cuDevicePrimaryCtxReset(0)); }

TEST(Reset, EachKindOfWriteWorksOnTheSameFileAfterACrashAndAReset) {
  SKIP_IF(gpu().vendor() != "cuda", "needs CUDA");
  SKIP_ON_REAL_GPU();
  const Scratch scratch;
  const File file(scratch, native_with(chunks_of(kBytes / 2)));
  const View view = interleaved_view(rank(), 2 * kKiB);
  SUITE_MPI(MPI_File_set_view(file, view.displacement, MPI_BYTE, view.filetype.handle(), "native",
                              MPI_INFO_NULL));
  int seed = 100 * rank();
  for (const Call& call : calls_named({"write_at", "iwrite_at", "write_at_all"})) {
    for (const bool crashes : {false, true, false}) {
      SCOPED_TRACE(call.name + ", seed " + std::to_string(++seed));
      const Bytes data = noise(kBytes, seed);
      const Arguments arguments{file, 0, buffer_in_new_context(data), kBytes, MPI_BYTE};
      const DriverMeter meter;
      EXPECT_MPI_SUCCESS(perform(call, arguments).error);
      EXPECT_EQ(meter.read().pageable_copies, 0U);
      barrier();
      EXPECT_BYTES(gather(scratch.contents(), 0, view.locate(0, kBytes)), data);
      if (crashes) {
        const DriverFault fault(SOFTGPU_ANY_COPY, 2, SOFTGPU_FAIL_STICKY);
        EXPECT_EQ(error_class(perform(call, arguments).error), MPI_ERR_IO);
      }
      reset_device();
    }
  }
}

}  // namespace
}  // namespace suite
