#include "unit/planning/parties.hpp"

#include <algorithm>
#include <set>

#include "layout/wire.hpp"

namespace gpuio::planning {
namespace {

using twophase::Plan;
using twophase::Schedule;
using twophase::Share;
using twophase::Step;

void count_layout(const Words& words, Traffic& traffic) {
  const auto bytes = static_cast<Bytes>(words.size() * sizeof(Bytes));
  ++traffic.layouts;
  traffic.layout_bytes += bytes;
  traffic.largest_layout = std::max(traffic.largest_layout, bytes);
}

Message message_of(int rank, const Layout& places) {
  Message message{rank, {}};
  serialize(places, message.words);
  return message;
}

Message message_for(const Share& share, const Plan& plan, int aggregator) {
  return message_of(share.rank, twophase::part_for(share.places, plan.domains, aggregator));
}

std::vector<Share> receive(const Inbox& inbox, Traffic& traffic) {
  std::vector<Share> shares;
  shares.reserve(inbox.size());
  for (const auto& [from, words] : inbox) {
    count_layout(words, traffic);
    const Bytes* layout = words.data();
    shares.push_back({deserialize(layout), from, from - from % kRanksPerNode});
  }
  return shares;
}

void play(Schedule& schedule, const Plan& plan, const StepVisitor& visit, Traffic& traffic,
          const std::function<Bytes(const Step&)>& messages_in) {
  Bytes round = -1;
  Bytes in_round = 0;
  while (const auto step = schedule.next()) {
    if (visit) visit(*step);
    const Bytes now = plan.domains.round_reaching(step->aggregator, step->window.begin);
    const Bytes messages = messages_in(*step);
    in_round = (now == round ? in_round : 0) + messages;
    round = now;
    traffic.messages += messages;
    traffic.most_in_a_round = std::max(traffic.most_in_a_round, in_round);
  }
}

}  // namespace

Traffic play_member(const Plan& plan, const Share& share, const StepVisitor& visit) {
  Traffic traffic;
  Schedule schedule(plan.domains);
  for (const int aggregator : twophase::aggregators_of(share.places, plan.domains)) {
    count_layout(message_for(share, plan, aggregator).words, traffic);
    schedule.add(share, aggregator);
  }
  play(schedule, plan, visit, traffic, [&](const Step& step) {
    return plan.aggregators[step.aggregator].leader != share.leader ? 1 : 0;
  });
  return traffic;
}

Traffic play_outbox(const Plan& plan, const Inbox& inbox, const StepVisitor& visit) {
  Traffic traffic;
  const std::vector<Share> shares = receive(inbox, traffic);
  Schedule schedule(plan.domains);
  for (const Share& share : shares) {
    for (const int aggregator : twophase::aggregators_of(share.places, plan.domains)) {
      if (plan.aggregators[aggregator].leader != share.leader) schedule.add(share, aggregator);
    }
  }
  play(schedule, plan, visit, traffic, [&](const Step& step) {
    return static_cast<Bytes>(twophase::batches_of(step.portions, plan.domains.window).size());
  });
  return traffic;
}

Traffic play_aggregator(const Plan& plan, int aggregator, const Inbox& inbox,
                        const StepVisitor& visit) {
  Traffic traffic;
  const std::vector<Share> shares = receive(inbox, traffic);
  Schedule schedule(plan.domains);
  for (const Share& share : shares) schedule.add(share, aggregator);
  play(schedule, plan, visit, traffic, [&](const Step& step) {
    return std::count_if(step.portions.begin(), step.portions.end(), [&](const auto& portion) {
      return portion.share->leader != plan.aggregators[aggregator].leader;
    });
  });
  return traffic;
}

Inbox outbox_inbox(const Decomposition& array, int leader) {
  Inbox inbox;
  for (int rank = leader; rank < std::min(leader + kRanksPerNode, array.ranks()); ++rank)
    inbox.push_back(message_of(rank, array.share_of(rank).places));
  return inbox;
}

Inbox aggregator_inbox(const Decomposition& array, const Plan& plan, int aggregator) {
  Inbox inbox;
  for (int rank = 0; rank < array.ranks(); ++rank) {
    const Share share = array.share_of(rank);
    // Asking every rank for all of its aggregators would take the square of the ranks.
    Schedule schedule(plan.domains);
    schedule.add(share, aggregator);
    if (schedule.next()) inbox.push_back(message_for(share, plan, aggregator));
  }
  return inbox;
}

Requests requests_of(const Plan& plan, Bytes file_size, Stripes stripes) {
  Requests all;
  std::vector<int> last_writer(divide_up(file_size, stripes.size), -1);
  std::vector<Bytes> writers(last_writer.size());
  std::vector<std::set<int>> of_target(std::max<Bytes>(stripes.count, 1));
  const Share whole{Layout::run(file_size)};
  for (int aggregator = 0; aggregator < plan.domains.aggregators; ++aggregator) {
    Schedule schedule(plan.domains);
    schedule.add(whole, aggregator);
    while (const auto step = schedule.next()) {
      const Range run = step->portions.front().packed;
      ++all.count;
      all.smallest = std::min(all.smallest, run.size());
      all.largest = std::max(all.largest, run.size());
      all.unaligned += run.begin % stripes.size != 0 || run.end % stripes.size != 0 ? 1 : 0;
      for (Bytes stripe = run.begin / stripes.size; stripe * stripes.size < run.end; ++stripe) {
        if (std::exchange(last_writer[stripe], aggregator) != aggregator) ++writers[stripe];
        of_target[stripe % of_target.size()].insert(aggregator);
      }
    }
  }
  all.most_writers_of_a_stripe = *std::max_element(writers.begin(), writers.end());
  for (const std::set<int>& target : of_target) {
    all.most_writers_of_a_target =
        std::max(all.most_writers_of_a_target, static_cast<Bytes>(target.size()));
  }
  return all;
}

}  // namespace gpuio::planning
