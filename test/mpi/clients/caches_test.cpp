// What each client's cache would get wrong. These mean most on two clients of a real file system.
#include "mpi/harness/expect.h"
#include "mpi/harness/scenario.h"

namespace suite {
namespace {

constexpr int kEach = 48000;  // So that the ranks' shares meet within a page.

void sync_barrier_sync(const File& file) {
  EXPECT_MPI_SUCCESS(MPI_File_sync(file));
  barrier();
  EXPECT_MPI_SUCCESS(MPI_File_sync(file));
}

// Asks for more than there should be.
void expect_whole_file(const File& file, const Bytes& expected, Memory memory,
                       const Call& read = call_named("read_at")) {
  const auto buffer = buffer_holding(Bytes(expected.size() + kEach), memory);
  const auto asked = static_cast<MPI_Count>(expected.size() + kEach);
  const Outcome outcome = perform(read, {file, 0, buffer->data(), asked, MPI_BYTE});
  EXPECT_MPI_SUCCESS(outcome.error);
  EXPECT_EQ(outcome.bytes(), static_cast<MPI_Count>(expected.size()));
  Bytes found = contents(*buffer);
  found.resize(expected.size());
  EXPECT_BYTES(found, expected);
}

void expect_size(const File& file, size_t expected) {
  MPI_Offset size = -1;
  EXPECT_MPI_SUCCESS(MPI_File_get_size(file, &size));
  EXPECT_EQ(size, static_cast<MPI_Offset>(expected));
}

void write(const Call& call, const File& file, MPI_Offset offset, const Bytes& data,
           Memory memory) {
  const auto buffer = buffer_holding(data.empty() ? Bytes(1) : data, memory);
  const auto bytes = static_cast<MPI_Count>(data.size());
  EXPECT_MPI_SUCCESS(perform(call, {file, offset, buffer->data(), bytes, MPI_BYTE}).error);
}

template <class Case>
void for_each_write(Case run) {
  for (const Call& call : calls_named({"write_at", "iwrite_at", "write_at_all", "iwrite_at_all"})) {
    for (const Memory memory : {Memory::kDevice, Memory::kHost}) {
      SCOPED_TRACE(call.name + " from " + name_of(memory) + " memory");
      run(call, memory);
    }
  }
}

// A client that holds a whole page may send all of it back, with its stale copy of a peer's bytes.
TEST(AnyFileSystem, WritesSharePagesThatAllHaveRead) {
  const Bytes before = noise(size_t{kEach} * ranks(), 1);
  const Bytes after = noise(before.size(), 2);
  for_each_write([&](const Call& call, Memory memory) {
    for (const int block : {1000, kEach}) {
      SCOPED_TRACE("blocks of " + std::to_string(block) + " bytes");
      const Scratch scratch(before);
      File file(scratch);
      expect_whole_file(file, before, memory);
      const View view = interleaved_view(rank(), block);
      file.set_view(view);
      barrier();
      write(call, file, 0, gather(after, 0, view.locate(0, kEach)), memory);
      file.close();
      expect_whole_file(File(scratch), after, memory);
      EXPECT_BYTES(scratch.contents(), after);
    }
  });
}

// The earlier bytes may still be in one client's cache when another client stores the later ones.
TEST(AnyFileSystem, ARanksLaterWriteWins) {
  const Bytes later = noise(size_t{kEach} * ranks(), 1);
  const View view = interleaved_view(rank(), 1000);
  for_each_write([&](const Call& call, Memory memory) {
    for (const int mode : {MPI_MODE_RDWR, MPI_MODE_WRONLY}) {
      SCOPED_TRACE(mode == MPI_MODE_RDWR ? "open for reading too" : "open for writing only");
      const Scratch scratch;
      File file(scratch, chunks_of(8 * kKiB), mode);
      file.set_view(view);
      // The two calls have different spans, so that the same bytes may change their aggregator.
      write(call, file, kEach / 2, noise(kEach / 2, 2), memory);
      write(call_named("write_at_all"), file, 0, gather(later, 0, view.locate(0, kEach)), memory);
      file.close();
      EXPECT_BYTES(scratch.contents(), later);
    }
  });
}

// The ranks take turns. Each replaces the end of the file, which all have read, and extends it.
TEST(AnyFileSystem, SyncBarrierSyncShowsAPeersBytesAndSize) {
  for_each_write([](const Call& call, Memory memory) {
    for (const std::string first : {"get_size", "read_at", "iread_at", "read_at_all"}) {
      SCOPED_TRACE("the first call after the sync is " + first);
      Bytes expected;
      const Scratch scratch;
      const File file(scratch);
      for (int writer = 0; writer < ranks(); ++writer) {
        const Bytes data = noise(kEach, 1 + writer);
        const MPI_Offset offset = writer * kEach / 2;
        expected.resize(offset);
        expected.insert(expected.end(), data.begin(), data.end());
        sync_barrier_sync(file);
        if (rank() == writer || call.collective)
          write(call, file, offset, rank() == writer ? data : Bytes(), memory);
        sync_barrier_sync(file);
        if (first != "get_size") expect_whole_file(file, expected, memory, call_named(first));
        expect_size(file, expected.size());
        expect_whole_file(file, expected, memory);
      }
    }
  });
}

// Neither the size nor the time of the last change need tell a client that its pages are stale.
TEST(AnyFileSystem, SyncBarrierSyncShowsWhatAPeerOverwrote) {
  for_each_write([](const Call& call, Memory memory) {
    const size_t size = size_t{kEach} * ranks();
    const Scratch scratch(noise(size, 0));
    const File file(scratch);
    expect_whole_file(file, noise(size, 0), memory);
    for (int round = 1; round <= 2; ++round) {
      const Bytes expected = noise(size, round);
      const Piece share{int64_t{kEach} * ((rank() + round) % ranks()), kEach};
      sync_barrier_sync(file);
      write(call, file, share.offset, gather(expected, 0, {share}), memory);
      sync_barrier_sync(file);
      expect_whole_file(file, expected, memory);
    }
  });
}

}  // namespace
}  // namespace suite
