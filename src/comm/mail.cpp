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
// Enough for two votes with all of a rank's children, each with the text of a failure.
constexpr std::size_t kSpares = 48;
constexpr std::size_t kSpareWords = 128;

bool has_ended(MPI_Request& request) {
  int done = 0;
  check_mpi(PMPI_Test(&request, &done, MPI_STATUS_IGNORE));
  return done != 0;
}

}  // namespace

// Senders append fragments, and the owner takes them all. A fragment is its sender, its length,
// whether it ends a message, and its words.
struct Mail::Box {
  static constexpr std::size_t kHeader = 3;

  void lock() {
    for (int tries = 0; locked.exchange(true, std::memory_order_acquire);) {
      if (++tries > 64) std::this_thread::yield();
    }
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
      partial_(neighbours_.size()),
      spare_letters_(kSpares) {
  for (Letter& letter : spare_letters_) letter.words.reserve(kSpareWords);
  spare_nodes_.reserve(kSpares);
  while (spare_nodes_.size() < kSpares)
    spare_nodes_.push_back(arrived_.extract(arrived_.emplace()));
}

// Every message has been received by the time that its file is closed.
Mail::~Mail() {
  for (Letter& letter : sending_) PMPI_Wait(&letter.request, MPI_STATUS_IGNORE);
}

Mail::Letters Mail::blank(int peer, std::size_t size) {
  Letters one;
  if (spare_letters_.empty()) must_allocate([&] { spare_letters_.emplace_back(); });
  one.splice(one.end(), spare_letters_, spare_letters_.begin());
  one.front().peer = peer;
  one.front().sent = 0;
  must_allocate([&] { one.front().words.resize(size); });
  return one;
}

void Mail::recycle(Letters& from, Letters::iterator letter) {
  if (spare_letters_.size() >= kSpares || letter->words.capacity() > 8 * kSpareWords) {
    from.erase(letter);
  } else {
    spare_letters_.splice(spare_letters_.begin(), from, letter);
  }
}

Mail::Box& Mail::box_of(std::size_t neighbour) const {
  return reinterpret_cast<Box*>(boxes_->data())[neighbour];
}

void Mail::send(int to, const Subject& subject, const Bytes* words, std::size_t count) {
  const std::lock_guard lock(mutex_);
  Letters one = blank(to, kSubjectWords + count);
  Letter& letter = one.front();
  std::copy_n(words, count, std::copy(subject.begin(), subject.end(), letter.words.begin()));
  if (to == rank_) return deliver(one, one.begin());
  if (!std::binary_search(neighbours_.begin(), neighbours_.end(), to)) {
    check_mpi(PMPI_Isend(letter.words.data(), static_cast<int>(letter.words.size()), MPI_INT64_T,
                         to, kMailTag, comm_, &letter.request));
    any_unsent_ = true;
    return sending_.splice(sending_.end(), one);
  }
  const bool queues = std::any_of(held_back_.begin(), held_back_.end(),
                                  [&](const Letter& other) { return other.peer == to; });
  if (!queues && push(letter)) return recycle(one, one.begin());
  held_back_.splice(held_back_.end(), one);
  any_unsent_ = true;
}

// Returns whether the box has taken all that was left of it.
bool Mail::push(Letter& letter) {
  Box& box = box_of(std::lower_bound(neighbours_.begin(), neighbours_.end(), letter.peer) -
                    neighbours_.begin());
  const std::lock_guard lock(box);
  std::size_t used = box.used.load(std::memory_order_relaxed);
  if (used + Box::kHeader >= box.words.size()) return false;
  const std::size_t left = letter.words.size() - letter.sent;
  const std::size_t length = std::min(left, box.words.size() - used - Box::kHeader);
  for (const std::size_t word : {own_, length, std::size_t{length == left}})
    box.words[used++] = static_cast<Bytes>(word);
  std::copy_n(&letter.words[letter.sent], length, &box.words[used]);
  letter.sent += length;
  box.used.store(used + length, std::memory_order_release);
  return length == left;
}

void Mail::deliver(Letters& from, Letters::iterator letter) {
  auto node = spare_nodes_.empty()
                  ? arrived_.extract(must_allocate([&] { return arrived_.emplace(); }))
                  : std::move(spare_nodes_.back());
  if (!spare_nodes_.empty()) spare_nodes_.pop_back();
  std::copy_n(letter->words.begin(), kSubjectWords, node.key().begin());
  node.mapped().splice(node.mapped().end(), from, letter);
  arrived_.insert(std::move(node));
  any_arrived_.store(true, std::memory_order_relaxed);
}

void Mail::fetch_nearby() {
  Box& box = box_of(own_);
  if (box.used.load(std::memory_order_acquire) == 0) return;
  const std::lock_guard lock(box);
  for (const Bytes* next = box.words.data(); next < box.words.data() + box.used;) {
    const Bytes* fragment = next + Box::kHeader;
    Letters& one = partial_[next[0]];
    if (one.empty()) one = blank(neighbours_[next[0]], 0);
    Words& words = one.front().words;
    must_allocate([&] { words.insert(words.end(), fragment, fragment + next[1]); });
    if (next[2] != 0) deliver(one, one.begin());
    next = fragment + next[1];
  }
  box.used.store(0, std::memory_order_relaxed);
}

void Mail::fetch_from_mpi() {
  for (auto next = sending_.begin(); next != sending_.end();) {
    const auto letter = next++;
    if (has_ended(letter->request)) recycle(sending_, letter);
  }
  for (;;) {
    int found = 0;
    int length = 0;
    MPI_Status status{};
    check_mpi(PMPI_Iprobe(MPI_ANY_SOURCE, kMailTag, comm_, &found, &status));
    if (found == 0) break;
    check_mpi(PMPI_Get_count(&status, MPI_INT64_T, &length));
    receiving_.splice(receiving_.end(), blank(status.MPI_SOURCE, length));
    Letter& letter = receiving_.back();
    check_mpi(PMPI_Irecv(letter.words.data(), length, MPI_INT64_T, letter.peer, kMailTag, comm_,
                         &letter.request));
  }
  for (auto next = receiving_.begin(); next != receiving_.end();) {
    const auto letter = next++;
    const auto comes_first = [&](const Letter& other) { return other.peer == letter->peer; };
    if (has_ended(letter->request) && std::none_of(receiving_.begin(), letter, comes_first))
      deliver(receiving_, letter);
  }
}

void Mail::poll() {
  if (comm_ == MPI_COMM_NULL && !any_unsent_ && (!boxes_ || box_of(own_).used == 0)) return;
  const std::lock_guard lock(mutex_);
  // A later letter must not pass one that a full box has held back.
  for (auto next = held_back_.begin(); next != held_back_.end();) {
    const auto letter = next++;
    const auto comes_first = [&](const Letter& other) { return other.peer == letter->peer; };
    if (std::none_of(held_back_.begin(), letter, comes_first) && push(*letter))
      recycle(held_back_, letter);
  }
  if (boxes_) fetch_nearby();
  if (comm_ != MPI_COMM_NULL) fetch_from_mpi();
  if (any_unsent_) any_unsent_ = !held_back_.empty() || !sending_.empty();
}

bool Mail::take(const Subject& subject, Reader read) {
  if (!any_arrived_) return false;
  const std::lock_guard lock(mutex_);
  const auto oldest = arrived_.lower_bound(subject);
  if (oldest == arrived_.end() || oldest->first != subject) return false;
  auto node = arrived_.extract(oldest);
  any_arrived_.store(!arrived_.empty(), std::memory_order_relaxed);
  const auto letter = node.mapped().begin();
  read({letter->peer, letter->words.data() + kSubjectWords});
  recycle(node.mapped(), letter);
  if (spare_nodes_.size() < kSpares) spare_nodes_.push_back(std::move(node));
  return true;
}

bool Mail::sent_all(Bytes file, Bytes call) {
  if (!any_unsent_) return true;
  const std::lock_guard lock(mutex_);
  const auto is_ours = [&](const Letter& letter) {
    return letter.words[0] == file && letter.words[1] == call;
  };
  return std::none_of(held_back_.begin(), held_back_.end(), is_ours) &&
         std::none_of(sending_.begin(), sending_.end(), is_ours);
}

}  // namespace gpuio
