// Who writes which stripes into the cache in a collective on a parallel file system, and at what
// cost in messages.
#include "fakes/preload/collective_spy.h"
#include "mpi/harness/checkpoint.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/striped_mount.h"
#include "mpi/harness/summary.h"

namespace suite {
namespace {

struct Shape {
  const char* name;
  int bytes;  // Of each rank.
  int block;  // The ranks' blocks take turns.
};

// The first byte is in the middle of a stripe, as after a header.
Checkpoint::Views after_header(int block) {
  return [block](int owner) {
    View view = interleaved_view(owner, block);
    view.displacement += 1000;
    return view;
  };
}

void check_domains(StripedFs::Kind kind, const std::vector<std::string>& calls) {
  StripedFs model = instant(kind);
  model.stripe_bytes = int64_t{3} * 64 * kKiB;
  const StripedMount mount(model);
  const bool one_rank_a_node = nodes() == ranks();
  for (const Shape& shape : {Shape{"4 KiB blocks", 6 * kMiB, 4 * kKiB},
                             {"rows of 192 doubles", 1536 * 2000, 1536},
                             {"a piece for each rank", 1000 * kKiB, 1000 * kKiB},
                             {"a small piece for each rank", 20 * kKiB, 20 * kKiB},
                             {"one stripe", 32 * kKiB, 256}}) {
    Checkpoint checkpoint(shape.bytes, after_header(shape.block));
    checkpoint.open({{"gpuio_direct", "false"}});
    for (const std::string& call : calls) {
      // A nonblocking call may write wide pieces at once, without hearing from its peers.
      if (call_named(call).nonblocking() && shape.block == shape.bytes) continue;
      SCOPED_TRACE(call + " of " + shape.name);
      const StripedFsReport report = mount.count([&] { checkpoint.write(call); });
      EXPECT_EQ(report.bytes_written, int64_t{shape.bytes} * ranks());
      EXPECT_EQ(report.shared_stripes, 0);
      EXPECT_LE(report.unaligned_writes, 2);
      EXPECT_EQ(report.locks, 0);
      if (kind == StripedFs::kLustre && one_rank_a_node && shape.block < shape.bytes) {
        EXPECT_EQ(report.most_writers_of_a_target, 1);
      }
    }
    checkpoint.read();
    checkpoint.expect_file();
  }
}

TEST(Domains, OnLustre) {
  check_domains(StripedFs::kLustre, {"write_at_all", "write_at_all_begin"});
}
TEST(Domains, OnGpfs) { check_domains(StripedFs::kGpfs, {"write_at_all", "write_at_all_begin"}); }
TEST(Domains, OnAProgressiveLayout) {
  check_domains(StripedFs::kLustreProgressive, {"write_at_all"});
}

TEST(Domains, OfNonblockingCalls) {
  check_domains(StripedFs::kLustre, {"iwrite_at_all"});
  check_domains(StripedFs::kGpfs, {"iwrite_at_all"});
}

TEST(Domains, AutoIsNativeOnlyWhereThatIsSafe) {
  struct Case {
    StripedFs::Kind kind;
    Hints hints;
    const char* path;
  };
  const StripedMount mount;
  for (const Case& one : {Case{StripedFs::kLustre, {}, "native"},
                          {StripedFs::kLustreBare, {}, "native"},
                          {StripedFs::kGpfs, {}, "native"},
                          {StripedFs::kLustre, {{"cray_cb_write_lock_mode", "2"}}, "delegate"},
                          {StripedFs::kNfs, {}, "native"},
                          {StripedFs::kFuse, {}, "native"}}) {
    mount.change_to(instant(one.kind));
    Checkpoint checkpoint(kMiB, after_header(4 * kKiB));
    checkpoint.open(with_summary(one.hints));
    checkpoint.write();
    const Summary summary([&] { checkpoint.file().close(); });
    EXPECT_EQ(summary.bytes(one.path), int64_t{kMiB} * ranks())
        << name_of(one.kind) << ": " << summary.text();
    checkpoint.expect_file();
  }
}

TEST(Domains, ABlockingCallMakesNoCollectiveOfTheMpis) {
  void* library = RTLD_DEFAULT;
  SUITE_SYMBOL(collective_spy_count);
  const StripedMount mount;
  for (const auto kind : {StripedFs::kLustre, StripedFs::kLocal, StripedFs::kFuse}) {
    mount.change_to(instant(kind));
    for (const Memory memory : {Memory::kDevice, Memory::kHost}) {
      for (const int block : {4 * kKiB, 4 * kMiB}) {
        Checkpoint checkpoint(4 * kMiB, after_header(block), memory);
        const uint64_t unopened = collective_spy_count();
        checkpoint.open({});
        EXPECT_GT(collective_spy_count(), unopened);
        for (const char* call : {"write_at_all", "read_at_all"}) {
          SCOPED_TRACE(testing::Message() << call << " of " << block << "-byte blocks in "
                                          << name_of(memory) << " memory, on " << name_of(kind));
          const uint64_t before = collective_spy_count();
          EXPECT_MPI_SUCCESS(checkpoint.perform(call_named(call)).error);
          EXPECT_EQ(collective_spy_count(), before);
        }
      }
    }
  }
}

}  // namespace
}  // namespace suite
