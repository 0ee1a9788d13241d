// What a test can ask of libstriped_fs.so, which makes one folder behave as a parallel file system
// does. docs/testing.md describes the model and its variables. Find the functions with
// dlsym(RTLD_DEFAULT, ...).
#ifndef GPUIO_TEST_PRELOAD_STRIPED_FS_CONTROL_H_
#define GPUIO_TEST_PRELOAD_STRIPED_FS_CONTROL_H_

#include <cstdint>

struct StripedFs {
  enum Kind {
    kLustre,
    kLustrePool,         // The layout names a pool, which makes its header longer.
    kLustreProgressive,  // One target for 4 stripes' worth, then all, in stripes 4 times as large.
    kLustreBare,         // Gives no layout.
    kGpfs,
    kFuse,   // Says nothing of what is behind it.
    kNfs,    // Counts the writes that their process has not locked.
    kLocal,  // Answers as the real file system does.
  };
  enum Locks { kGlobal, kOfEachNode, kRefused };

  Kind kind = kLustre;
  int64_t stripe_bytes = 1 << 20;
  int64_t targets = 8;
  // In MB/s. Zero is no limit.
  int64_t link_rate = 1000;
  int64_t target_rate = 200;
  int64_t latency_us = 1000;
  // Each request first waits for a random time up to this, so that requests overtake each other.
  int64_t jitter_us = 0;
  Locks locks = kGlobal;
  int64_t node = 0;  // Of this process, for kOfEachNode.
  // The first descriptor of a file that this process closes after writing to it reports EIO.
  bool fails_first_close = false;
};

// Catches every process's requests that touch [begin, end) of any file.
struct StripedFsTrap {
  int64_t begin = 0;
  int64_t end = 0;
  // They fail with this. With 0 they wait until the trap is replaced, or for ten seconds.
  int error = 0;
};

// Of all processes and files, since the last reset.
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
  int64_t locks;            // Asked for, whether given or refused.
  int64_t unlocked_writes;  // On NFS, where each may undo another client's write to its pages.
  int64_t trapped;
  int64_t held_too_long;  // Requests that left a trap because their ten seconds had passed.
};

extern "C" {

// Replaces this process's model, while it has no request in flight. A null folder removes it.
// Processes that name one folder share its clocks and counters, through a hidden file there.
void striped_fs_mount(const char* folder, const StripedFs* model);
void striped_fs_trap(const StripedFsTrap* trap);
void striped_fs_reset();
StripedFsReport striped_fs_report();
}

#endif  // GPUIO_TEST_PRELOAD_STRIPED_FS_CONTROL_H_
