#include "support/timeline.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string_view>
#include <utility>

#include "support/immortal.hpp"

namespace gpuio::timeline {
namespace {

constexpr std::string_view kEnding = "\n]}\n";
constexpr std::size_t kLongestEvent = 400;
constexpr Bytes kLongestMergedGap = 2'000'000;

class Timeline {
 public:
  void open(const std::string& prefix, int rank) {
    const std::lock_guard lock(mutex_);
    if (process_ != 0) return;
    path_ = prefix + '.' + std::to_string(rank) + ".json";
    process_ = getpid();
    rank_ = rank;
    file_ = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file_ < 0) return give_up(errno);
    print(R"({"traceEvents":[)"
          "\n"
          R"({"ph":"M","pid":%d,"name":"process_name","args":{"name":"rank %d"}})",
          rank, rank);
    std::atexit(timeline::flush);
  }

  void add(const char* title, Range time, Track track, Bytes merges_from) {
    if (process_ == 0) return;
    const std::lock_guard lock(mutex_);
    const bool own = track == Track::this_thread;
    if (own && merges_from != kNoLimit && last_.thread == thread() && last_.title == title &&
        last_.time.begin >= merges_from && time.begin - last_.time.end < kLongestMergedGap) {
      last_.time.end = time.end;
      return;
    }
    if (used_ + 5 * kLongestEvent > text_.size()) write_out();
    if (file_ < 0) return;
    name_thread();
    if (own && merges_from == kNoLimit && last_.thread != thread())
      return print_range({title, time, thread()});
    if (own) return print_range(std::exchange(last_, {title, time, thread()}));
    ++flights_;
    for (const char edge : {'b', 'e'}) {
      event(edge, title, thread(), edge == 'b' ? time.begin : time.end);
      print(R"(,"id2":{"local":"%)" PRId64 R"("}})", flights_);
    }
  }

  // A forked child has a copy of the text, and the lock may be another thread's.
  void flush() {
    if (process_ != getpid()) return;
    const std::lock_guard lock(mutex_);
    print_range(std::exchange(last_, {}));
    write_out();
  }

 private:
  struct Stretch {
    const char* title = nullptr;
    Range time;
    long thread = 0;
  };

  void print_range(const Stretch& stretch) {
    if (stretch.title == nullptr) return;
    const Bytes length = stretch.time.size();
    event('X', stretch.title, stretch.thread, stretch.time.begin);
    print(R"(,"dur":%)" PRId64 ".%03" PRId64 "}", length / 1000, length % 1000);
  }

  void name_thread() {
    thread_local bool named = false;
    if (std::exchange(named, true)) return;
    std::array<char, 16> given{};
    pthread_getname_np(pthread_self(), given.data(), given.size());
    const std::string_view name = thread() == process_ ? "" : given.data();
    print(
        ",\n"
        R"({"ph":"M","pid":%d,"tid":%ld,"name":"thread_name","args":{"name":"%s"}})",
        rank_, thread(),
        name == "gpuio"      ? "gpuio's engine"
        : name == "gpuio-io" ? "gpuio's I/O"
                             : "application");
  }

  template <class... Values>
  void print(const char* format, Values... values) {
    used_ += std::snprintf(text_.data() + used_, text_.size() - used_, format, values...);
  }

  // Leaves the object open. Times are printed as integers, which no locale can change.
  void event(char kind, const char* title, long id, Bytes time) {
    print(
        ",\n"
        R"({"ph":"%c","cat":"gpuio","name":"%s","pid":%d,"tid":%ld,"ts":%)" PRId64 ".%03" PRId64,
        kind, title, rank_, id, time / 1000, time % 1000);
  }

  static long thread() {
    thread_local long id = 0;
    if (id == 0) id = syscall(SYS_gettid);
    return id;
  }

  // The next lot overwrites the ending.
  void write_out() {
    const std::size_t events = used_;
    const std::size_t size = events + kEnding.copy(text_.data() + events, kEnding.size());
    used_ = 0;
    for (std::size_t done = 0; file_ >= 0 && done < size;) {
      const ssize_t moved =
          pwrite(file_, text_.data() + done, size - done, written_ + static_cast<off_t>(done));
      if (moved > 0) done += moved;
      if (moved == 0 || (moved < 0 && errno != EINTR)) give_up(moved == 0 ? ENOSPC : errno);
    }
    written_ += static_cast<off_t>(events);
  }

  void give_up(int error) noexcept {
    if (file_ >= 0) close(file_);
    file_ = -1;
    std::fprintf(stderr, "gpuio: cannot write the trace %s: %s\n", path_.c_str(),
                 std::strerror(error));
  }

  std::atomic<pid_t> process_{0};
  std::mutex mutex_;  // For the rest.
  std::string path_;
  int rank_ = 0;
  int file_ = -1;
  off_t written_ = 0;
  Stretch last_;  // Not yet printed, since the next may continue it.
  Bytes flights_ = 0;
  std::size_t used_ = 0;
  std::array<char, 64 * kKiB> text_{};
};

}  // namespace

void open(const std::string& prefix, int rank) { immortal<Timeline>().open(prefix, rank); }

void add(const char* title, Range nanoseconds, Track track, Bytes merges_from) noexcept {
  immortal<Timeline>().add(title, nanoseconds, track, merges_from);
}

Bytes now() noexcept {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void flush() noexcept { immortal<Timeline>().flush(); }

}  // namespace gpuio::timeline
