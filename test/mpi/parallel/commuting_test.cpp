// Writes that share no byte all arrive, whatever their manner, their handle and the locks.
#include "mpi/harness/calls.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/file.h"
#include "mpi/harness/striped_mount.h"

namespace suite {
namespace {

// A file of blocks that belong to `fields` fields in turn. Each field is written by one call.
class Fields {
 public:
  Fields(int fields, int block, int blocks, Memory memory)
      : block_(block),
        bytes_(block * blocks),
        filetype_(make.resized(opaque_block(block), 0, int64_t{block} * fields)),
        memory_(memory),
        expected_(noise(static_cast<size_t>(bytes_) * fields, 1)),
        scratch_(Bytes(expected_.size())) {}

  const Scratch& scratch() const { return scratch_; }
  void show(const File& file, int field) const { file.set_view(view_of(field)); }

  // Writes one of `parts` equal parts of the field that the file shows, or with no part nothing.
  Transfer start(const char* call, const File& file, int field, int part = 0, int parts = 1) {
    const int size = part < parts ? bytes_ / parts : 0;
    const int64_t offset = int64_t{size} * part;
    Bytes data = gather(expected_, 0, view_of(field).locate(offset, size));
    data.push_back(0);
    buffers_.push_back(buffer_holding(data, memory_));
    return {call_named(call), {file, offset, buffers_.back()->data(), size, MPI_BYTE}};
  }

  void expect_every_byte() const {
    barrier();
    EXPECT_BYTES(scratch_.contents(), expected_);
  }

 private:
  View view_of(int field) const { return {int64_t{block_} * field, MPI_BYTE, filetype_}; }

  int block_;
  int bytes_;
  Type filetype_;
  Memory memory_;
  Bytes expected_;
  Scratch scratch_;
  std::vector<std::unique_ptr<Buffer>> buffers_;
};

void finish(Transfer transfer) { EXPECT_MPI_SUCCESS(transfer.finish().error); }

// A lost byte takes a race, but its cause does not: to rewrite a hole one must read it.
void on_every_file_system(const std::function<void(Memory, const StripedMount&)>& run) {
  const StripedMount mount;
  for (const auto& [kind, locks] : {std::pair{StripedFs::kLocal, StripedFs::kGlobal},
                                    {StripedFs::kLustre, StripedFs::kOfEachNode},
                                    {StripedFs::kFuse, StripedFs::kRefused},
                                    {StripedFs::kNfs, StripedFs::kGlobal}}) {
    StripedFs model = instant(kind, locks);
    model.jitter_us = 50;
    mount.change_to(model);
    for (const Memory memory : {Memory::kDevice, Memory::kHost}) {
      SCOPED_TRACE(testing::Message() << name_of(kind) << ", " << name_of(memory) << " memory");
      run(memory, mount);
    }
  }
}

void check(const StripedMount& mount, const Fields& fields, const std::function<void()>& writes) {
  const StripedFsReport report = mount.count(writes);
  EXPECT_EQ(report.reads, 0);
  EXPECT_EQ(report.unlocked_writes, 0);
  fields.expect_every_byte();
}

class Commuting : public testing::Test {
 protected:
  void SetUp() override { SKIP_IF(ranks() != 2, "needs two ranks"); }
};

TEST_F(Commuting, AnIndependentWriteBesideAPeersPartOfACollective) {
  on_every_file_system([](Memory memory, const StripedMount& mount) {
    for (const bool before : {true, false}) {
      Fields fields(2, 64 * kKiB, 16, memory);
      check(mount, fields, [&] {
        const File file(fields.scratch());
        fields.show(file, rank());
        if (rank() == 0 && before) finish(fields.start("write_at", file, 0));
        const Transfer collective = fields.start("iwrite_at_all", file, 1, 1 - rank());
        if (rank() == 0 && !before) finish(fields.start("write_at", file, 0));
        finish(collective);
      });
    }
  });
}

TEST_F(Commuting, ACollectiveWithHolesBesideAnotherHandlesWrite) {
  on_every_file_system([](Memory memory, const StripedMount& mount) {
    for (const int block : {kKiB, 64 * kKiB}) {
      for (const char* strategy : {"auto", "native", "delegate"}) {
        Fields fields(2, block, 32, memory);
        check(mount, fields, [&] {
          const File all(fields.scratch(),
                         {{"gpuio_collective", strategy}, {"romio_ds_write", "enable"}});
          const File own(MPI_COMM_SELF, fields.scratch().path(), {}, MPI_MODE_RDWR);
          fields.show(all, 0);
          fields.show(own, 1);
          const Transfer between = fields.start("iwrite_at", own, 1, 1 - rank(), 2);
          finish(fields.start("write_at_all", all, 0, rank(), 2));
          finish(between);
        });
      }
    }
  });
}

TEST_F(Commuting, OneRankWithTwoHandles) {
  on_every_file_system([](Memory memory, const StripedMount& mount) {
    Fields fields(2, 4 * kKiB, 64, memory);
    check(mount, fields, [&] {
      if (rank() != 0) return;
      const File even(MPI_COMM_SELF, fields.scratch().path(), {}, MPI_MODE_RDWR);
      const File odd(MPI_COMM_SELF, fields.scratch().path(), {}, MPI_MODE_RDWR);
      fields.show(even, 0);
      fields.show(odd, 1);
      const Transfer pending = fields.start("iwrite_at", even, 0);
      finish(fields.start("write_at", odd, 1));
      finish(pending);
    });
  });
}

TEST_F(Commuting, InterleavedWritesOfTwoClients) {
  on_every_file_system([](Memory memory, const StripedMount& mount) {
    for (const char* call : {"write_at", "iwrite_at", "write_at_all"}) {
      Fields fields(2, 200, 100, memory);
      check(mount, fields, [&] {
        const File file(fields.scratch());
        fields.show(file, rank());
        finish(fields.start(call, file, rank()));
      });
    }
  });
}

}  // namespace
}  // namespace suite
