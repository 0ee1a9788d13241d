// gpuio's calls and threads leave the application's graph captures intact.
#include "mpi/background/held.h"
#include "mpi/harness/calls.h"
#include "mpi/harness/file.h"

namespace suite {
namespace {

// Of the stream that Stream::kUnordered stands for, in global mode, which forbids the most. CUDA's
// and HIP's calls differ only in their names.
class Capturing {
 public:
  Capturing() { SUITE_DRIVER(find<int(void*, int)>("StreamBeginCapture")(stream_, 0)); }
  Capturing(const Capturing&) = delete;
  Capturing& operator=(const Capturing&) = delete;
  ~Capturing() {
    void* graph = nullptr;
    const int result = end_(stream_, &graph);
    EXPECT_EQ(result, 0) << "the capture has been invalidated";
    if (result == 0) destroy_(graph);
  }

 private:
  template <class Function>
  static Function* find(const std::string& name) {
    const bool cuda = gpu().vendor() == "cuda";
    const std::string symbol =
        cuda ? "cu" + name + (name == "StreamBeginCapture" ? "_v2" : "") : "hip" + name;
    for (const char* soname :
         {"libcuda.so.1", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"}) {
      void* library = dlopen(soname, RTLD_NOW | RTLD_NOLOAD);
      if (void* found = library ? dlsym(library, symbol.c_str()) : nullptr)
        return reinterpret_cast<Function*>(found);
    }
    throw std::runtime_error("missing symbol " + symbol);
  }

  void* stream_ = gpu().order_handle();
  int (*end_)(void*, void**) = find<int(void*, void**)>("StreamEndCapture");
  int (*destroy_)(void*) = find<int(void*)>("GraphDestroy");
};

class Capture : public testing::Test {
  void SetUp() override { SKIP_IF(!gpu().has_default_stream(), "Level Zero has no captures"); }
};

TEST_F(Capture, SurvivesEveryMannerOfCall) {
  for (const std::string sync : {"default", "none", "device"}) {
    // CUDA has no way to wait for a whole context that a capture survives.
    if (sync == "device" && gpu().vendor() == "cuda") continue;
    for (const int bytes : {100, 2'500'000}) {
      for (const Call& call : calls_named({"write_at", "read_at", "iwrite_at", "iread_at"})) {
        SCOPED_TRACE(call.name + " of " + std::to_string(bytes) + " with gpuio_sync=" + sync);
        const Bytes data = noise(bytes, 1);
        const auto buffer = buffer_holding(call.writes ? data : Bytes(bytes, 0));
        const Scratch scratch(call.writes ? Bytes() : data, MPI_COMM_SELF);
        File file(scratch, {{"gpuio_sync", sync}});
        {
          const Capturing capturing;
          EXPECT_MPI_SUCCESS(perform(call, {file, 0, buffer->data(), bytes, MPI_BYTE}).error);
          file.close();
        }
        EXPECT_BYTES(scratch.contents(), data);
        EXPECT_BYTES(contents(*buffer), data);
      }
    }
  }
}

TEST_F(Capture, MayBeginOnTheStreamThatAPendingWriteFollows) {
  constexpr int kBytes = 2'500'000;
  const auto buffer = buffer_holding(Bytes(kBytes, 1));
  const Scratch scratch({}, MPI_COMM_SELF);
  const File file(scratch);
  const HeldKernel kernel(*buffer, 2);
  tie(file);
  Transfer transfer(call_named("iwrite_at"), {file, 0, buffer->data(), kBytes, MPI_BYTE});
  const Capturing capturing;
  HeldKernel::release();
  EXPECT_MPI_SUCCESS(transfer.finish().error);
  EXPECT_BYTES(scratch.contents(), Bytes(kBytes, 2));
}

}  // namespace
}  // namespace suite
