#include "comm/mail.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "support/failure.hpp"
#include "support/must_allocate.hpp"

namespace gpuio {
namespace {

constexpr int kMailTag = 0;
constexpr std::size_t kSubjectWords = std::tuple_size_v<Mail::Subject>;

}  // namespace

// Senders append fragments, and the owner takes them all. A fragment is its sender, its length,
// whether it ends a message, and its words.
struct Mail::Box {
  static constexpr std::size_t kHeader = 3;

  void lock() {
    while (locked.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
  }
  void unlock() { locked.store(false, std::memory_order_release); }

  std::atomic<bool> locked;
  std::atomic<std::size_t> used;
  std::array<Bytes, 2046> words;
};

Bytes Mail::size_for(std::size_t neighbours) {
  return static_cast<Bytes>(neighbours * sizeof(Box));
}

Mail::Mail(MPI_Comm comm, int rank, std::vector<int> neighbours, SharedMemory::Pointer boxes)
    : comm_(comm),
      rank_(rank),
      neighbours_(std::move(neighbours)),
      own_(std::find(neighbours_.begin(), neighbours_.end(), rank) - neighbours_.begin()),
      boxes_(std::move(boxes)),
      partial_(neighbours_.size()) {}

// Every message has been received by the time that its file is closed.
Mail::~Mail() {
  for (Outgoing& outgoing : in_mpi_) PMPI_Wait(&outgoing.request, MPI_STATUS_IGNORE);
}

Mail::Box& Mail::box_of(std::size_t neighbour) const {
  return reinterpret_cast<Box*>(boxes_->data())[neighbour];
}

void Mail::send(int to, const Subject& subject, const Bytes* words, std::size_t count, Way way) {
  Outgoing outgoing;
  must_allocate([&] { outgoing.words.resize(kSubjectWords + count); });
  std::copy_n(words, count, std::copy(subject.begin(), subject.end(), outgoing.words.begin()));

  const std::lock_guard lock(mutex_);
  if (to == rank_) return deliver(to, outgoing.words);
  const auto found = std::lower_bound(neighbours_.begin(), neighbours_.end(), to);
  if (comm_ == MPI_COMM_NULL ||
      (way == Way::nearby && found != neighbours_.end() && *found == to)) {
    const std::size_t neighbour = found - neighbours_.begin();
    auto& queue = *must_allocate([&] { return &held_back_[neighbour]; });
    must_allocate([&] { queue.push_back(std::move(outgoing)); });
    return push(neighbour, queue);
  }
  must_allocate([&] { in_mpi_.push_back(std::move(outgoing)); });
  Outgoing& kept = in_mpi_.back();
  check_mpi(PMPI_Isend(kept.words.data(), static_cast<int>(kept.words.size()), MPI_INT64_T, to,
                       kMailTag, comm_, &kept.request));
}

void Mail::push(std::size_t neighbour, std::deque<Outgoing>& queue) {
  if (queue.empty()) return;
  Box& box = box_of(neighbour);
  const std::lock_guard lock(box);
  std::size_t used = box.used;
  while (!queue.empty() && used + Box::kHeader < box.words.size()) {
    Outgoing& next = queue.front();
    const std::size_t left = next.words.size() - next.sent;
    const std::size_t length = std::min(left, box.words.size() - used - Box::kHeader);
    for (const std::size_t word : {own_, length, std::size_t{length == left}})
      box.words[used++] = static_cast<Bytes>(word);
    std::copy_n(&next.words[next.sent], length, &box.words[used]);
    used += length;
    next.sent += length;
    if (length == left) queue.pop_front();
  }
  box.used = used;
}

void Mail::deliver(int from, Words& words) {
  Subject subject{};
  std::copy_n(words.begin(), kSubjectWords, subject.begin());
  words.erase(words.begin(), words.begin() + kSubjectWords);
  must_allocate([&] {
    return arrived_.emplace(subject, Message{from, {}});
  })->second.words.swap(words);
}

void Mail::fetch_nearby() {
  Box& box = box_of(own_);
  if (box.used == 0) return;
  const std::lock_guard lock(box);
  for (const Bytes* next = box.words.data(); next < box.words.data() + box.used;) {
    const Bytes* fragment = next + Box::kHeader;
    Words& words = partial_[next[0]];
    must_allocate([&] { words.insert(words.end(), fragment, fragment + next[1]); });
    if (next[2] != 0) deliver(neighbours_[next[0]], words);
    next = fragment + next[1];
  }
  box.used = 0;
}

void Mail::fetch_from_mpi() {
  for (int done = 1; !in_mpi_.empty() && done != 0;) {
    check_mpi(PMPI_Test(&in_mpi_.front().request, &done, MPI_STATUS_IGNORE));
    if (done != 0) in_mpi_.pop_front();
  }
  for (;;) {
    int found = 0;
    int length = 0;
    MPI_Status status{};
    check_mpi(PMPI_Iprobe(MPI_ANY_SOURCE, kMailTag, comm_, &found, &status));
    if (found == 0) return;
    check_mpi(PMPI_Get_count(&status, MPI_INT64_T, &length));
    Words words = must_allocate([&] { return Words(length); });
    check_mpi(PMPI_Recv(words.data(), length, MPI_INT64_T, status.MPI_SOURCE, kMailTag, comm_,
                        MPI_STATUS_IGNORE));
    deliver(status.MPI_SOURCE, words);
  }
}

void Mail::poll() {
  const std::lock_guard lock(mutex_);
  for (auto& [neighbour, queue] : held_back_) push(neighbour, queue);
  if (boxes_) fetch_nearby();
  if (comm_ != MPI_COMM_NULL) fetch_from_mpi();
}

std::optional<Mail::Message> Mail::take(const Subject& subject) {
  const std::lock_guard lock(mutex_);
  const auto oldest = arrived_.lower_bound(subject);
  if (oldest == arrived_.end() || oldest->first != subject) return std::nullopt;
  return std::move(arrived_.extract(oldest).mapped());
}

bool Mail::sent_all(Bytes file, Bytes call) {
  const std::lock_guard lock(mutex_);
  for (const auto& [neighbour, queue] : held_back_) {
    for (const Outgoing& outgoing : queue) {
      if (outgoing.words[0] == file && outgoing.words[1] == call) return false;
    }
  }
  return true;
}

}  // namespace gpuio
