// Tells each party, once a call, of the layouts that it needs. Both are collective.
#pragma once

#include "collective/native/schedule.hpp"
#include "file/group.hpp"

namespace gpuio::native {

// A share as one message.
std::vector<Bytes> describe(const Share& share);

// Sends `own` to its `aggregators`. Returns what was sent to this rank, if it has the `seat`.
std::vector<Share> tell_aggregators(const Group& group, const Plan& plan, const Share& own,
                                    const std::vector<int>& aggregators, std::optional<int> seat);

// Returns the node's shares on its first rank.
std::vector<Share> tell_leader(const Group& node, const Share& own);

}  // namespace gpuio::native
