#include "comm/vote.hpp"

#include <cstdio>

#include "support/must_allocate.hpp"

namespace gpuio {

Vote::Vote(Channel& channel, void* record, std::size_t size, const std::optional<Failure>* failure,
           Merge merge)
    : channel_(channel),
      tree_(channel.team().tree()),
      record_(record),
      size_(size),
      merge_(merge),
      failure_(failure),
      topic_(-1 - 2 * channel.votes_++) {
  report_.weight = 0;
  if (failure != nullptr && *failure) report_ = report_of(**failure);
}

Vote::Vote(Channel& channel, Words& words)
    : Vote(channel, words.data(), words.size() * sizeof(Bytes), nullptr,
           [](void* into, const Bytes* other, std::size_t size) {
             for (std::size_t i = 0; i < size / sizeof(Bytes); ++i)
               static_cast<Bytes*>(into)[i] += other[i];
           }) {}

Vote::Report Vote::report_of(const Failure& own) const {
  const Team& team = channel_.team();
  Report report{(own.vague() ? 0 : team.size()) + team.size() - team.rank(), own.error_class(), {}};
  std::snprintf(report.message.data(), report.message.size(), "rank %d: %s", team.rank(),
                own.message().c_str());
  return report;
}

void Vote::send_to(int rank, Bytes topic) const {
  const std::size_t reported = failed() ? sizeof report_ : sizeof report_.weight;
  const std::size_t count = (size_ + reported) / sizeof(Bytes);
  std::array<Bytes, 128> few;
  Words many;
  if (count > few.size()) must_allocate([&] { many.resize(count); });
  Bytes* words = many.empty() ? few.data() : many.data();
  std::memcpy(words, record_, size_);
  std::memcpy(words + size_ / sizeof(Bytes), &report_, reported);
  channel_.send(rank, topic, words, count);
}

void Vote::take_in(const Bytes* words, bool result) {
  if (sent_down_) return;
  const Bytes* report = words + size_ / sizeof(Bytes);
  if (*report > report_.weight) std::memcpy(&report_, report, sizeof report_);
  result ? static_cast<void>(std::memcpy(record_, words, size_)) : merge_(record_, words, size_);
}

void Vote::listen() {
  const auto from_child = [&](const Mail::Message& message) { take_in(message.words, false); };
  const auto from_parent = [&](const Mail::Message& message) { take_in(message.words, true); };
  while (!gathered() && channel_.take(topic_, from_child)) ++heard_;
  if (tree_.parent >= 0 && !answered_) answered_ = channel_.take(topic_ - 1, from_parent);
}

void Vote::answer_early() {
  if (!std::exchange(sent_up_, true) && tree_.parent >= 0) send_to(tree_.parent, topic_);
  if (std::exchange(sent_down_, true)) return;
  for (const int child : tree_.children) send_to(child, topic_ - 1);
}

bool Vote::done(bool may_answer) {
  listen();
  if (tree_.parent < 0) {
    answered_ = answered_ || (gathered() && may_answer);
  } else if (gathered() && !std::exchange(sent_up_, true)) {
    send_to(tree_.parent, topic_);
  }
  if (answered_) answer_early();  // It is early only if a rank above has answered early.
  return answered_ && gathered() && channel_.sent_all();
}

void Vote::wait() {
  bool over = done();
  channel_.wait([&] { return over = done(); }, [&] { return over; });
}

void Vote::check() const {
  if (!failed()) return;
  const std::optional<Failure>& own = *failure_;
  const Report chosen = own && !own->vague() ? report_of(*own) : report_;
  Failure failure(static_cast<int>(chosen.error_class), chosen.message.data());
  failure.set_reported(own && own->reported());
  throw Failure(failure);
}

}  // namespace gpuio
