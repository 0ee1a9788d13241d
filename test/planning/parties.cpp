#include "planning/parties.hpp"

#include <algorithm>

#include "collective/native/shares.hpp"
#include "layout/wire.hpp"

namespace gpuio::planning {
namespace {

using native::Plan;
using native::Schedule;
using native::Share;
using native::Step;

void count_layout(const Words& words, Traffic& traffic) {
  const auto bytes = static_cast<Bytes>(words.size() * sizeof(Bytes));
  ++traffic.layouts;
  traffic.layout_bytes += bytes;
  traffic.largest_layout = std::max(traffic.largest_layout, bytes);
}

Words message_for(Share share, const Plan& plan, int aggregator) {
  share.places = native::part_for(share.places, plan.domains, aggregator);
  return native::describe(share);
}

std::vector<Share> receive(const std::vector<Words>& inbox, Traffic& traffic) {
  std::vector<Share> shares;
  shares.reserve(inbox.size());
  for (const Words& words : inbox) {
    count_layout(words, traffic);
    const Bytes* layout = &words[3];
    shares.push_back({deserialize(layout), static_cast<int>(words[0]), static_cast<int>(words[1]),
                      static_cast<int>(words[2])});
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
  for (const int aggregator : native::aggregators_of(share.places, plan.domains)) {
    count_layout(message_for(share, plan, aggregator), traffic);
    schedule.add(share, aggregator);
  }
  play(schedule, plan, visit, traffic, [&](const Step& step) {
    return plan.seats[step.aggregator].leader != share.leader ? 1 : 0;
  });
  return traffic;
}

Traffic play_outbox(const Plan& plan, const std::vector<Words>& inbox, const StepVisitor& visit) {
  Traffic traffic;
  const std::vector<Share> shares = receive(inbox, traffic);
  Schedule schedule(plan.domains);
  for (const Share& share : shares) {
    for (const int aggregator : native::aggregators_of(share.places, plan.domains)) {
      if (plan.seats[aggregator].leader != share.leader) schedule.add(share, aggregator);
    }
  }
  play(schedule, plan, visit, traffic, [&](const Step& step) {
    return static_cast<Bytes>(native::batches_of(step.portions, plan.domains.window).size());
  });
  return traffic;
}

Traffic play_aggregator(const Plan& plan, int aggregator, const std::vector<Words>& inbox,
                        const StepVisitor& visit) {
  Traffic traffic;
  const std::vector<Share> shares = receive(inbox, traffic);
  Schedule schedule(plan.domains);
  for (const Share& share : shares) schedule.add(share, aggregator);
  play(schedule, plan, visit, traffic, [&](const Step& step) {
    return std::count_if(step.portions.begin(), step.portions.end(), [&](const auto& portion) {
      return portion.share->leader != plan.seats[aggregator].leader;
    });
  });
  return traffic;
}

std::vector<Words> outbox_inbox(const Decomposition& array, int leader) {
  std::vector<Words> inbox;
  for (int rank = leader; rank < std::min(leader + kRanksPerNode, array.ranks()); ++rank)
    inbox.push_back(native::describe(array.share_of(rank)));
  return inbox;
}

std::vector<Words> aggregator_inbox(const Decomposition& array, const Plan& plan, int aggregator) {
  std::vector<Words> inbox;
  for (int rank = 0; rank < array.ranks(); ++rank) {
    const Share share = array.share_of(rank);
    // Asking every rank for all of its aggregators would take the square of the ranks.
    Schedule schedule(plan.domains);
    schedule.add(share, aggregator);
    if (schedule.next()) inbox.push_back(message_for(share, plan, aggregator));
  }
  return inbox;
}

}  // namespace gpuio::planning
