#include "comm/vote.hpp"

#include <cstdio>
#include <cstring>

#include "support/must_allocate.hpp"
#include "support/timed.hpp"

namespace gpuio {

Vote::Vote(Call& call, Kind kind, Bytes* record, int size, const std::optional<Failure>* failure)
    : call_(call),
      kind_(kind),
      record_(record),
      size_(size),
      failure_(failure),
      tree_(call.team()),
      topic_(-1 - 2 * call.votes_++) {
  if (failure == nullptr) return;
  const Team& team = call.team();
  record[0] = 0;
  if (!*failure) return;
  record[0] = ((*failure)->vague() ? 0 : team.size()) + team.size() - team.rank();
  own_.error_class = (*failure)->error_class();
  std::snprintf(own_.message.data(), own_.message.size(), "rank %d: %s", team.rank(),
                (*failure)->message().c_str());
  first_ = own_;
}

bool Vote::in_mpi() const { return !call_.detached() && call_.team().comm() != MPI_COMM_NULL; }

void Vote::start_in_mpi() {
  by_mpi_ = true;
  check_mpi(PMPI_Iallreduce(MPI_IN_PLACE, record_, size_, MPI_INT64_T,
                            kind_ == Kind::sum ? MPI_SUM : MPI_MAX, call_.team().comm(),
                            &request_));
}

void Vote::send_to(int rank, Bytes topic) const {
  Words words =
      must_allocate([&] { return Words(size_ + (failed() ? sizeof first_ / sizeof(Bytes) : 0)); });
  std::copy_n(record_, size_, words.begin());
  if (failed()) std::memcpy(&words[size_], &first_, sizeof first_);
  call_.send(rank, topic, words.data(), words.size());
}

void Vote::take_in(const Words& words, bool result) {
  if (sent_down_) return;
  if (failure_ != nullptr && words[0] > record_[0])
    std::memcpy(&first_, &words[size_], sizeof first_);
  for (int i = 0; i < size_; ++i) {
    const Bytes both = kind_ == Kind::sum ? record_[i] + words[i] : std::max(record_[i], words[i]);
    record_[i] = result ? words[i] : both;
  }
}

void Vote::send_up() {
  if (!std::exchange(sent_up_, true) && tree_.parent >= 0) send_to(tree_.parent, topic_);
}

void Vote::send_down() {
  if (std::exchange(sent_down_, true)) return;
  for (int child = 0; child < tree_.children; ++child)
    send_to(tree_.first_child + child, topic_ - 1);
}

void Vote::answer_early() {
  send_up();
  send_down();
}

bool Vote::done(bool may_answer) {
  if (call_.team().size() == 1) return true;
  if (by_mpi_) {
    int over = 1;
    if (request_ != MPI_REQUEST_NULL) check_mpi(PMPI_Test(&request_, &over, MPI_STATUS_IGNORE));
    return over != 0;
  }
  if (in_mpi()) {
    // The others may need this rank's mail to get here.
    if (!call_.sent_all()) return false;
    const Timed timed(Phase::exchange);
    check_mpi(PMPI_Allreduce(MPI_IN_PLACE, record_, size_, MPI_INT64_T,
                             kind_ == Kind::sum ? MPI_SUM : MPI_MAX, call_.team().comm()));
    return by_mpi_ = true;
  }
  while (!gathered()) {
    const auto message = call_.take(topic_);
    if (!message) break;
    take_in(message->words, false);
    ++heard_;
  }
  if (gathered()) send_up();
  if (tree_.parent < 0) {
    answered_ = answered_ || (gathered() && may_answer);
  } else if (const auto message = answered_ ? std::nullopt : call_.take(topic_ - 1)) {
    take_in(message->words, true);
    answered_ = true;
  }
  if (answered_) answer_early();  // It is early only if a rank above has answered early.
  return answered_ && gathered() && call_.sent_all();
}

void Vote::wait() {
  if (!done()) call_.wait([] { return false; }, [&] { return done(); });
}

void Vote::check() const {
  if (!failed()) return;
  const Team& team = call_.team();
  Report first = first_;
  if (by_mpi_) {
    const int root = team.size() - 1 - static_cast<int>((record_[0] - 1) % team.size());
    check_mpi(PMPI_Bcast(&first, sizeof first, MPI_BYTE, root, team.comm()));
  }
  const std::optional<Failure>& own = *failure_;
  const Report& chosen = own && !own->vague() ? own_ : first;
  Failure failure(static_cast<int>(chosen.error_class), chosen.message.data());
  failure.set_reported(own && own->reported());
  throw Failure(failure);
}

}  // namespace gpuio
