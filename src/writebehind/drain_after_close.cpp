#include "writebehind/drain_after_close.hpp"

#include <unistd.h>

#include <cstdlib>

#include "file/open_files.hpp"
#include "store/io_queue.hpp"
#include "support/immortal.hpp"
#include "support/must_allocate.hpp"

namespace gpuio {
namespace {

void print(const Failure& failure) {
  std::optional<Failure> ignored;
  attempt(ignored,
          [&] { warn_once("data that was written behind is lost: " + failure.message()); });
}

class Closing final : public Operation {
 public:
  Closing(std::shared_ptr<File>& file, std::unique_ptr<DrainMark>& mark)
      : Operation(Needs()), file_(std::move(file)), mark_(std::move(mark)) {}

 private:
  // The close may have to flush, so it is not made on the engine's thread.
  bool advance() override {
    if (!work_) {
      work_.emplace(1, [this](const Slot& /*slot*/) { return file_->close(), 0; });
      work_->start(slot_);
    }
    if (!work_->done(slot_)) return false;
    file_->backlog().check();
    end();
    return true;
  }

  void clean_up() noexcept override {
    work_.reset();
    if (outcome_.failure) {
      print(*outcome_.failure);
      file_->fail_late(*outcome_.failure);
    }
    file_.reset();
    mark_.reset();
  }

  std::shared_ptr<File> file_;
  std::unique_ptr<DrainMark> mark_;
  Slot slot_;
  std::optional<IoQueue> work_;
};

Pending& closings() { return immortal<Pending>(); }

std::atomic<bool> job_has_failed{false};

void note_failures() {
  for (const Failure& failure : Backlog::take_all_failures()) {
    print(failure);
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

void drain_after_close(std::shared_ptr<File> file, std::unique_ptr<DrainMark> mark) {
  const auto writes = file->pending().unfinished();
  const Operation::Pointer closing =
      must_allocate([&] { return std::make_shared<Closing>(file, mark); });
  closing->claim_report();
  must_allocate([&] { closings().start(closing, {}, writes); });
}

void flush_all_files() {
  finish_open_files(true);
  closings().finish_each();
  const std::vector<Failure> failures = Backlog::take_all_failures();
  if (!failures.empty()) throw Failure(failures.front());
}

void finish_job() {
  finish_open_files(false);
  closings().finish_each();
  note_failures();
}

void watch_exit() {
  [[maybe_unused]] static const int registered =
      on_exit(on_exit_with, reinterpret_cast<void*>(std::intptr_t{getpid()}));
}

}  // namespace gpuio
