#include "store/io_queue.hpp"

#include <utility>

#include "support/threads.hpp"

namespace gpuio {

class IoQueue::Threads {
 public:
  // Returns false if there is no thread to run it.
  bool add(Entry& entry) {
    std::unique_lock lock(mutex_);
    IoQueue& queue = *entry.queue;
    const bool runnable = queue.running_ + queue.waiting_ < queue.depth_;
    if (runnable && wanted_ >= count_ && count_ < threads_.size() && !stopping_) {
      threads_.at(count_) = start_thread("gpuio-io", [this] { work(); });
      if (threads_.at(count_).joinable()) ++count_;
    }
    if (count_ == 0) return false;
    Entry** last = &first_;
    while (*last != nullptr) last = &(*last)->next;
    *last = &entry;
    ++queue.waiting_;
    if (!runnable) return true;
    ++wanted_;
    lock.unlock();
    wake_.notify_one();
    return true;
  }

  // Forgets the queue's requests that have not started.
  void cancel(IoQueue& queue) {
    const std::lock_guard lock(mutex_);
    while (Entry* entry = unlink([&](const Entry& other) { return other.queue == &queue; })) {
      if (queue.running_ + queue.waiting_ < queue.depth_) --wanted_;
      entry->busy = false;
    }
  }

  void stop() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    const std::size_t count = std::exchange(count_, 0);
    lock.unlock();
    wake_.notify_all();
    for (std::size_t i = 0; i < count; ++i) threads_.at(i).join();
  }

 private:
  template <class Suits>
  Entry* unlink(Suits suits) {
    Entry** link = &first_;
    while (*link != nullptr && !suits(**link)) link = &(*link)->next;
    Entry* entry = *link;
    if (entry == nullptr) return nullptr;
    *link = std::exchange(entry->next, nullptr);
    --entry->queue->waiting_;
    return entry;
  }

  void work() {
    std::unique_lock lock(mutex_);
    for (;;) {
      Entry* entry =
          unlink([](const Entry& other) { return other.queue->running_ < other.queue->depth_; });
      if (entry == nullptr && stopping_) return;
      if (entry == nullptr) {
        wake_.wait(lock);
        continue;
      }
      IoQueue& queue = *entry->queue;
      ++queue.running_;
      lock.unlock();
      queue.perform(*entry);
      lock.lock();
      if (--queue.running_ + queue.waiting_ < queue.depth_) --wanted_;
      entry->busy = false;  // From here on the queue may be destroyed.
      lock.unlock();
      Doorbell::ring();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  Entry* first_ = nullptr;
  std::array<std::thread, 2 * Slot::kMost> threads_;
  std::size_t count_ = 0;
  std::size_t wanted_ = 0;  // Requests that run, or that their queues' depths would let run.
  bool stopping_ = false;
};

IoQueue::~IoQueue() {
  if (depth_ == 0) return;
  immortal<Threads>().cancel(*this);
  for (int index = 0; index < Slot::kMost; ++index) wait({index, {}, nullptr, 0});
}

void IoQueue::perform(Entry& entry) noexcept {
  const Statistics::Scope recording(statistics_);
  try {
    entry.slot.moved = request_(entry.slot);
  } catch (...) {
    entry.failure = std::current_exception();
  }
}

bool IoQueue::start(Slot& slot) {
  Entry& entry = entries_.at(slot.index);
  entry.queue = this;
  entry.slot = slot;
  entry.busy = true;
  if (!synchronous() && immortal<Threads>().add(entry)) return true;
  perform(entry);
  entry.busy = false;
  return true;
}

bool IoQueue::done(Slot& slot) {
  Entry& entry = entries_.at(slot.index);
  if (entry.busy) return false;
  if (entry.failure) std::rethrow_exception(std::exchange(entry.failure, nullptr));
  slot.moved = entry.slot.moved;
  return true;
}

void IoQueue::wait(const Slot& slot) {
  const Entry& entry = entries_.at(slot.index);
  for (unsigned seen = Doorbell::rings(); entry.busy; seen = Doorbell::rings())
    Doorbell::wait(seen, std::chrono::seconds(1));
}

void IoQueue::stop_threads() { immortal<Threads>().stop(); }

}  // namespace gpuio
