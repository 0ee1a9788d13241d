#include "support/timeline.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string_view>

#include "support/immortal.hpp"

namespace gpuio::timeline {
namespace {

constexpr std::string_view kEnding = "\n]}\n";
constexpr std::size_t kLongestEvent = 400;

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

  void add(const char* title, Range time, Track track) {
    if (process_ == 0) return;
    const std::lock_guard lock(mutex_);
    if (used_ + 3 * kLongestEvent > text_.size()) write_out();
    if (file_ < 0) return;
    if (track == Track::this_thread) {
      event('X', title, time.begin);
      print(R"(,"dur":%)" PRId64 ".%03" PRId64 "}", time.size() / 1000, time.size() % 1000);
      return;
    }
    ++flights_;
    for (const char edge : {'b', 'e'}) {
      event(edge, title, edge == 'b' ? time.begin : time.end);
      print(R"(,"id2":{"local":"%)" PRId64 R"("}})", flights_);
    }
  }

  // A forked child has a copy of the text, and the lock may be another thread's.
  void flush() {
    if (process_ != getpid()) return;
    const std::lock_guard lock(mutex_);
    write_out();
  }

 private:
  template <class... Values>
  void print(const char* format, Values... values) {
    used_ += std::snprintf(text_.data() + used_, text_.size() - used_, format, values...);
  }

  // Leaves the object open. Times are printed as integers, which no locale can change.
  void event(char kind, const char* title, Bytes time) {
    print(
        ",\n"
        R"({"ph":"%c","cat":"gpuio","name":"%s","pid":%d,"tid":%ld,"ts":%)" PRId64 ".%03" PRId64,
        kind, title, rank_, thread(), time / 1000, time % 1000);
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
  Bytes flights_ = 0;
  std::size_t used_ = 0;
  std::array<char, 64 * kKiB> text_{};
};

}  // namespace

void open(const std::string& prefix, int rank) { immortal<Timeline>().open(prefix, rank); }

void add(const char* title, Range nanoseconds, Track track) noexcept {
  immortal<Timeline>().add(title, nanoseconds, track);
}

void flush() noexcept { immortal<Timeline>().flush(); }

}  // namespace gpuio::timeline
