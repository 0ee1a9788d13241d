// What a test can ask of libstriped_fs.so, which makes one folder behave as a parallel file system
// does. docs/testing.md describes the model and its variables. Find the functions with
// dlsym(RTLD_DEFAULT, ...).
#ifndef GPUIO_TEST_PRELOAD_STRIPED_FS_CONTROL_H_
#define GPUIO_TEST_PRELOAD_STRIPED_FS_CONTROL_H_

#include <array>
#include <cstdint>

struct StripedFs {
  enum Kind {
    kLustre,
    kLustrePool,         // The layout names a pool, which makes its header longer.
    kLustreProgressive,  // One target for 4 stripes' worth, then all, in stripes 4 times as large.
    kLustreSelfExtending,  // Frontier's default, scaled by the stripe's size over 1 MiB.
    kLustreBare,           // Gives no layout, and takes none.
    kGpfs,
    kFuse,  // Says nothing of what is behind it.
    kNfs,   // Counts the writes that their process has not locked.
    kCeph,
    kLocal,  // Answers as the real file system does.
  };
  static constexpr std::array kNames{"lustre",
                                     "lustre-pool",
                                     "lustre-progressive",
                                     "lustre-self-extending",
                                     "lustre-bare",
                                     "gpfs",
                                     "fuse",
                                     "nfs",
                                     "ceph",
                                     "local"};
  enum Locks { kGlobal, kOfEachNode, kRefused };

  bool is_lustre() const { return kind <= kLustreBare; }

  Kind kind = kLustre;
  int64_t stripe_bytes = 1 << 20;
  int64_t targets = 8;
  int64_t stripe_count = -1;  // Of the default layout, if that is plain; -1 is all targets.
  // A Lustre whose default nobody has set shows it on no folder.
  bool shows_default = true;
  // In MB/s. Zero is no limit.
  int64_t link_rate = 1000;  // Of each node.
  int64_t target_rate = 200;
  int64_t copy_rate = 150;  // Of each process, into the cache. Out of it is a third faster.
  // How much of a file a node may hold unwritten. With zero every call goes to the targets.
  int64_t cache_bytes = 0;
  int64_t latency_us = 1000;
  int64_t message_us = 200;  // The round trip of an extent lock, a callback or a size query.
  // Each request first waits for a random time up to this, so that requests overtake each other.
  int64_t jitter_us = 0;
  Locks locks = kGlobal;
  int64_t node = 0;  // Of this process.
  // The first descriptor of a file that this process closes after writing to it reports EIO.
  bool fails_first_close = false;
};

// The two centres' default layouts. The times are not theirs: they are 50 times those that Lustre's
// developers give for one client, so that four nodes fit on two cores.
inline StripedFs perlmutter() {
  StripedFs model;
  model.stripe_count = 1;
  model.targets = 64;
  model.link_rate = 400;
  model.target_rate = 180;
  model.copy_rate = 30;
  model.cache_bytes = 64 << 20;
  model.latency_us = 45'000;
  model.message_us = 5'000;
  return model;
}

inline StripedFs frontier() {
  StripedFs model = perlmutter();
  model.kind = StripedFs::kLustreSelfExtending;
  return model;
}

struct StripedFsComponent {
  enum Role {
    kStriped,
    kOnMetadataServer,
    kExtension,  // Room for the component before it to grow into, `stripe_bytes` at a time.
  };

  int64_t begin = 0;
  int64_t end = INT64_MAX;
  // In a folder's layout, a size or count of zero stands for the default.
  int64_t stripe_bytes = 0;
  int64_t stripe_count = 0;   // Until the component exists, -1 stands for all targets.
  int64_t first_target = -1;  // Until the component exists, -1 stands for any.
  Role role = kStriped;
  bool exists = false;
  bool overstriped = false;  // It may have more stripes than there are targets.
  std::array<char, 16> pool{};
  int id = 0;
};

struct StripedFsLayout {
  StripedFsComponent* begin() { return components.data(); }
  StripedFsComponent* end() { return begin() + count; }
  const StripedFsComponent* begin() const { return components.data(); }
  const StripedFsComponent* end() const { return begin() + count; }

  int count = 0;  // Zero is no layout.
  bool composite = false;
  int generation = 0;
  std::array<StripedFsComponent, 16> components{};
};

// Catches every process's requests that touch [begin, end) of any file.
struct StripedFsTrap {
  int64_t begin = 0;
  int64_t end = 0;
  // They fail with this. With 0 they wait until the trap is replaced, or for ten seconds.
  int error = 0;
};

// Of all processes and files, since the last reset.
// Reads and writes are the programs' calls, whether or not the cache takes them.
struct StripedFsReport {
  int64_t reads;
  int64_t writes;
  int64_t bytes_read;
  int64_t bytes_written;
  int64_t largest_request;
  int64_t in_flight;
  int64_t most_in_flight;
  int64_t most_in_flight_of_a_process;
  int64_t most_bytes_in_flight_of_a_process;
  int64_t unaligned_writes;  // Those that begin or end inside a stripe.
  int64_t shared_stripes;    // Those that several processes wrote.
  int64_t most_writers_of_a_stripe;
  int64_t most_writers_of_a_target;
  int64_t writers;
  int64_t locks;            // Of fcntl, whether given or refused.
  int64_t unlocked_writes;  // On NFS, where each may undo another client's write to its pages.
  int64_t trapped;
  int64_t held_too_long;  // Requests that left a trap because their ten seconds had passed.
  int64_t direct_reads;
  int64_t direct_writes;
  int64_t target_writes;  // Lustre's write RPCs: each takes up to 4 MiB to one target.
  int64_t extent_locks;
  int64_t callbacks;     // Extent locks that were taken away.
  int64_t size_queries;  // One for each stripe of the file, whenever its size is asked for.
};

extern "C" {

// Replaces this process's model, while it has no request in flight. A null folder removes it.
// Processes that name one folder share its clocks and counters, through a hidden file there.
void striped_fs_mount(const char* folder, const StripedFs* model);
void striped_fs_trap(const StripedFsTrap* trap);
void striped_fs_reset();
StripedFsReport striped_fs_report();
// A file's layout, or a folder's own. This is neither counted nor timed.
StripedFsLayout striped_fs_layout(const char* path);
// Makes all files and folders as if they had been made under the present default layout.
void striped_fs_forget_files();
}

#endif  // GPUIO_TEST_PRELOAD_STRIPED_FS_CONTROL_H_
