#pragma once

#include <cstring>

#include "comm/team.hpp"

namespace gpuio {

struct Greatest {
  void merge(const Greatest& other) { value = std::max(value, other.value); }
  Bytes value = 0;
};

// The one way in which ranks agree: a record goes up the team's tree, merged on the way, and the
// result comes down and replaces it on every rank.
class Vote {
 public:
  // A record is plain bytes, with a method that merges another into it. With `failure`, the vote
  // also tells every rank of any rank's.
  template <class Record>
  Vote(Channel& channel, Record& record, const std::optional<Failure>* failure = nullptr)
      : Vote(channel, &record, sizeof record, failure, [](void* into, const Bytes* words, size_t) {
          Record other;
          std::memcpy(static_cast<void*>(&other), words, sizeof other);
          static_cast<Record*>(into)->merge(other);
        }) {
    static_assert(std::is_trivially_copyable_v<Record> && sizeof record % sizeof(Bytes) == 0);
  }
  // Sums each word.
  Vote(Channel& channel, Words& words);
  Vote(const Vote&) = delete;
  Vote& operator=(const Vote&) = delete;

  // Advances it, after a poll of the channel. The first rank can hold the result back.
  bool done(bool may_answer = true);
  void wait();

  // Merges what has come into the record, without giving this rank's vote.
  void listen();
  // On the first rank: every other has voted.
  bool gathered() const { return heard_ == tree_.children.size(); }

  // Gives the record as it stands to all who wait for this rank, as if it were the result.
  // `done` must still be called until it is true, to take their messages.
  void answer_early();

  // If any rank has failed, throws on every rank, naming the lowest that knows a cause.
  void check() const;
  bool failed() const { return report_.weight != 0; }

 private:
  using Merge = void (*)(void* into, const Bytes* words, std::size_t size);
  Vote(Channel& channel, void* record, std::size_t size, const std::optional<Failure>* failure,
       Merge merge);

  // Only its weight is sent, and set, unless there is a failure.
  struct Report {
    Bytes weight;
    Bytes error_class;
    std::array<char, 512> message;
  };
  Report report_of(const Failure& own) const;
  void take_in(const Bytes* words, bool result);
  void send_to(int rank, Bytes topic) const;

  const Channel& channel_;
  const Tree& tree_;
  void* record_;
  std::size_t size_;
  Merge merge_;
  const std::optional<Failure>* failure_;
  Report report_;

  Bytes topic_;  // Up. The next lower is down.
  std::size_t heard_ = 0;
  bool sent_up_ = false;
  bool answered_ = false;
  bool sent_down_ = false;
};

}  // namespace gpuio
