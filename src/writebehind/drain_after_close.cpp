#include "writebehind/drain_after_close.hpp"

#include <fcntl.h>
#include <semaphore.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "file/open_files.hpp"
#include "support/immortal.hpp"
#include "support/must_allocate.hpp"

namespace gpuio {
namespace {

using namespace std::chrono_literals;

// Slurm kills a job 30 seconds after its SIGTERM.
constexpr auto kLongestLastWait = 25s;

using Inode = std::pair<dev_t, ino_t>;

std::optional<Inode> folder_of(int at, const char* path) {
  std::filesystem::path name(path);
  if (!name.has_filename()) name = name.parent_path();
  struct stat info {};
  if (fstatat(at, (name.parent_path() / ".").c_str(), &info, 0) != 0) return std::nullopt;
  return Inode(info.st_dev, info.st_ino);
}

// The closed files that are draining, and those whose failure no change of a name has met.
struct Closed {
  struct Entry {
    Operation::Pointer closing;
    std::optional<Inode> folder;
    FileIdentity file;
  };

  static Closed& get() { return immortal<Closed>(); }

  template <class Suits>
  Operation::Pointer find_running(Suits suits) {
    // A forked child has no engine.
    if (!any || process != getpid()) return nullptr;
    const std::lock_guard lock(mutex);
    entries.remove_if([](const Entry& entry) {
      return entry.closing->ended() && !entry.closing->outcome().failure;
    });
    any = !entries.empty();
    for (const Entry& entry : entries) {
      if (!entry.closing->ended() && suits(entry)) return entry.closing;
    }
    return nullptr;
  }
  Operation::Pointer find_running() {
    return find_running([](const Entry&) { return true; });
  }

  std::atomic<bool> any{false};
  std::atomic<pid_t> process{0};
  sem_t terminated{};
  std::mutex mutex;
  std::list<Entry> entries;
};

void die_of_sigterm() {
  std::signal(SIGTERM, SIG_DFL);
  kill(getpid(), SIGTERM);
}

// The thread that the signal interrupts may hold a lock that the drain needs, so another one waits.
void watch_sigterm() {
  struct sigaction action {};
  if (sigaction(SIGTERM, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
  sem_init(&Closed::get().terminated, 0, 0);
  std::thread watcher = start_thread("gpuio-term", [] {
    while (sem_wait(&Closed::get().terminated) != 0) continue;
    wait_for_closed_files();
    die_of_sigterm();
  });
  if (!watcher.joinable()) return;
  watcher.detach();
  action.sa_flags = SA_RESTART;
  action.sa_handler = [](int /*signal*/) {
    Closed& closed = Closed::get();
    closed.any&& closed.process == getpid() ? static_cast<void>(sem_post(&closed.terminated))
                                            : die_of_sigterm();
  };
  sigaction(SIGTERM, &action, nullptr);
}

void finish_closed_files() {
  while (const Operation::Pointer closing = Closed::get().find_running()) closing->wait_for_end();
}

std::atomic<bool> job_has_failed{false};

void note_failures() {
  for (const Failure& failure : Backlog::take_all_failures()) {
    print_loss(failure);
    job_has_failed = true;
  }
}

void on_exit_with(int status, void* process) {
  if (reinterpret_cast<std::intptr_t>(process) != getpid()) return;
  if (!Engine::finish_at_exit()) job_has_failed = true;
  note_failures();
  // glibc goes on with the handlers that are left, and takes the new status.
  if (job_has_failed && status == EXIT_SUCCESS) std::exit(EXIT_FAILURE);
}

}  // namespace

void print_loss(const Failure& failure) {
  std::optional<Failure> ignored;
  attempt(ignored,
          [&] { warn_once("data that was written behind is lost: " + failure.message()); });
}

void drain_after_close(File& file, const Operation::Pointer& closing) {
  Closed& closed = Closed::get();
  watch_exit();
  closed.find_running();
  std::unique_lock lock(closed.mutex);
  must_allocate([&] {
    closed.entries.push_back(
        {closing, folder_of(AT_FDCWD, file.identity().path.c_str()), file.identity()});
  });
  closed.any = true;
  if (closed.process.exchange(getpid()) == 0) watch_sigterm();
  lock.unlock();
  const auto writes = file.pending().unfinished();
  must_allocate([&] { Engine::submit(closing, writes); });
  file.backlog().hurry();
}

bool wait_for_folder_of(int at, const char* path, bool removes) {
  Closed& closed = Closed::get();
  if (!closed.any || closed.process != getpid() || path == nullptr) return true;
  const std::optional<Inode> folder = must_allocate([&] { return folder_of(at, path); });
  const auto is_there = [&](const Closed::Entry& entry) {
    return folder && entry.folder == folder;
  };
  while (closed.find_running(is_there)) std::this_thread::sleep_for(500us);
  const std::lock_guard lock(closed.mutex);
  const auto has_failed = [&](const Closed::Entry& entry) {
    return is_there(entry) && entry.closing->ended() && entry.closing->outcome().failure;
  };
  const auto is_itself = [&](const Closed::Entry& entry) {
    return has_failed(entry) && entry.file.is_at(at, path);
  };
  if (removes && std::any_of(closed.entries.begin(), closed.entries.end(), is_itself)) return true;
  const std::size_t before = closed.entries.size();
  closed.entries.remove_if(has_failed);
  return closed.entries.size() == before;
}

void wait_for_closed_files() {
  const auto deadline = Clock::now() + kLongestLastWait;
  while (Closed::get().find_running() && Clock::now() < deadline)
    std::this_thread::sleep_for(500us);
}

void flush_all_files() {
  finish_open_files(true);
  finish_closed_files();
  const std::vector<Failure> failures = Backlog::take_all_failures();
  if (!failures.empty()) throw Failure(failures.front());
}

void finish_job() {
  finish_open_files(false);
  finish_closed_files();
  note_failures();
}

void watch_exit() {
  [[maybe_unused]] static const int registered =
      on_exit(on_exit_with, reinterpret_cast<void*>(std::intptr_t{getpid()}));
}

}  // namespace gpuio
