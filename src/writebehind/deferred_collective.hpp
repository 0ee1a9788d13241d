// Write-behind for collectives.
#pragma once

#include "collective/party.hpp"

namespace gpuio {

// Before the survey of a blocking call, after `describe`: says what this rank can hold.
void describe_deferral(Party& party);

// After that survey. If the call reaches bytes that any rank has deferred, all ranks drain.
void clear_the_way(Party& party);

// Whether each rank can copy all of its bytes, and leave the exchange to the engine.
bool can_defer_whole(const Party& party);
// Does so. `party` is empty afterwards.
void defer_whole(Party& party);

// The same for a nonblocking call on a team that works in the background. Returns what its request
// is to wait for, or null if it is not deferred.
Operation::Pointer defer_whole_later(std::unique_ptr<Party>& party);

// Otherwise the exchange is made in the call, and aggregators keep the windows that they have room
// for. The first is for agreed two-phase I/O, and the second for after its last vote.
bool start_deferring_windows(Party& party);
void finish_deferring_windows(Party& party);

}  // namespace gpuio
