#include "collective/two_phase.hpp"

#include <algorithm>
#include <tuple>

#include "layout/wire.hpp"
#include "support/immortal.hpp"
#include "support/must_allocate.hpp"

namespace gpuio::twophase {
namespace {

Words words_of(const Layout& places) {
  Words words;
  serialize(places, words);
  return words;
}

void refuse_unless(bool able) {
  if (!able) throw Error(Cause::internal, "");
}

}  // namespace

TwoPhase::TwoPhase(Channel& channel, const Terms& terms, Part part, FunctionRef<Descriptor*()> open,
                   std::optional<Failure>& failure)
    : topology_(channel.team().network()->topology()),
      rank_(channel.team().rank()),
      exchange_{channel,
                channel.tag(terms.detached),
                terms.direction,
                must_allocate([&] { return Plan(topology_, terms.demand); }),
                topology_.leader_of(rank_),
                terms.route.gpu_aware && topology_.nodes.size() > 1,
                failure},
      route_(terms.route),
      part_(std::move(part)),
      has_outbox_(topology_.nodes.size() > 1 && !exchange_.gpu_aware) {
  const Plan& plan = exchange_.plan;
  must_allocate([&] { record_.resize(kFields + plan.aggregators.size()); });
  for (int index = 0; index < plan.domains.aggregators; ++index) {
    if (plan.aggregators[index].rank == rank_) index_ = index;
    if (plan.aggregators[index].leader == exchange_.leader) ++names_awaited_;
  }
  if (has_outbox_) ++names_awaited_;
  if (has_outbox_ && rank_ == exchange_.leader) offer_block(Owner::outbox, kOpenWindows);
  if (index_ < 0) return;
  offer_block(Owner::aggregator, plan.slots);
  attempt(obstacle_, [&] {
    refuse_unless((file_ = open()) != nullptr);
    if (topology_.nodes.size() > 1)
      messages_ = immortal<Pool>().take(nullptr, plan.slots * plan.domains.window, 0);
  });
}

void TwoPhase::offer_block(Owner owner, int slots) {
  SharedMemory::Pointer block;
  attempt(obstacle_, [&] {
    block = blocks_[{owner, rank_}] = SharedMemory::lease(slots * exchange_.plan.domains.window);
    refuse_unless(block != nullptr);
  });
  std::array<Bytes, 1 + std::tuple_size_v<SharedMemory::Name>> words{static_cast<Bytes>(owner)};
  if (block) std::copy(block->name().begin(), block->name().end(), words.begin() + 1);
  for (const int neighbour : topology_.neighbours_of(rank_))
    exchange_.channel.send(neighbour, kBlockName, words.data(), words.size());
}

// Attaches the node's blocks. Returns whether any name has come.
bool TwoPhase::meet() {
  Blocks::key_type owner;
  SharedMemory::Name name{};
  const bool has_come = exchange_.channel.take(kBlockName, [&](const Mail::Message& message) {
    owner = {static_cast<Owner>(message.words[0]), message.from};
    std::copy_n(message.words + 1, name.size(), name.begin());
  });
  if (!has_come) return false;
  --names_awaited_;
  if (owner.second == rank_ || part_.places.size() == 0) return true;
  attempt(obstacle_, [&] {
    refuse_unless((blocks_[owner] = SharedMemory::attach_and_keep(name)) != nullptr);
  });
  return true;
}

// All that takes much memory, or can fail for another reason, comes before the vote.
void TwoPhase::prepare() {
  attempt(obstacle_, [&] {
    aggregators_ = aggregators_of(part_.places, exchange_.plan.domains);
    if (!aggregators_.empty()) member_.emplace(exchange_, part_, aggregators_, blocks_);
  });
  record_[kObstacles] = obstacle_ ? 1 : 0;
  for (const int aggregator : aggregators_) record_[kFields + aggregator] = 1;
  vote_.emplace(exchange_.channel, record_);
}

// Each party hears, once a call, of the layouts that it needs.
void TwoPhase::tell() {
  const Plan& plan = exchange_.plan;
  for (const int aggregator : aggregators_) {
    const Words words =
        must_allocate([&] { return words_of(part_for(part_.places, plan.domains, aggregator)); });
    exchange_.channel.send(plan.aggregators[aggregator].rank, kShareForAggregator, words.data(),
                           words.size());
  }
  if (!has_outbox_) return;
  const Words words = must_allocate([&] { return words_of(part_.places); });
  exchange_.channel.send(exchange_.leader, kShareForOutbox, words.data(), words.size());
}

bool TwoPhase::gather(Bytes topic, std::size_t expected, std::vector<Share>& shares) const {
  const auto add = [&](const Mail::Message& message) {
    must_allocate([&] {
      const Bytes* words = message.words;
      shares.push_back({deserialize(words), message.from, topology_.leader_of(message.from)});
    });
  };
  while (shares.size() < expected) {
    if (!exchange_.channel.take(topic, add)) return false;
  }
  std::sort(shares.begin(), shares.end(), [](const Share& a, const Share& b) {
    return std::tie(a.leader, a.rank) < std::tie(b.leader, b.rank);
  });
  return true;
}

bool TwoPhase::move() {
  if (!std::exchange(told_, true)) tell();
  const bool is_outbox = has_outbox_ && rank_ == exchange_.leader;
  if (is_outbox && !outbox_ &&
      gather(kShareForOutbox, topology_.neighbours_of(rank_).size(), outgoing_)) {
    must_allocate([&] {
      outbox_.emplace(exchange_, outgoing_, blocks_.at({Owner::outbox, rank_}));
    });
  }
  if (index_ >= 0 && !aggregator_ &&
      gather(kShareForAggregator, record_[kFields + index_], incoming_)) {
    must_allocate([&] {
      aggregator_.emplace(exchange_, index_, incoming_, blocks_.at({Owner::aggregator, rank_}),
                          messages_ ? messages_->data() : nullptr, *file_, route_);
    });
  }

  bool progress = aggregator_ && aggregator_->tend();
  bool over = is_outbox == outbox_.has_value() && (index_ >= 0) == aggregator_.has_value();
  const auto play = [&](auto& role) {
    if (!role) return;
    progress |= role->flow().advance();
    over = over && role->flow().finished();
  };
  play(member_);
  play(outbox_);
  play(aggregator_);
  if (!over || (aggregator_ && !aggregator_->flushed()) || !exchange_.channel.sent_all())
    return progress;
  attempt(exchange_.failure, [&] {
    if (member_) member_->finish();
  });
  return finished_ = true;
}

bool TwoPhase::advance() {
  if (agreed_) return !finished_ && move();
  if (names_awaited_ > 0) return meet();
  if (!vote_) prepare();
  if (!vote_->done()) return false;
  if (record_[kObstacles] != 0)
    declined_ = "a rank lacks shared memory, or an aggregator cannot open the file";
  finished_ = declined_ != nullptr;
  return agreed_ = true;
}

}  // namespace gpuio::twophase
