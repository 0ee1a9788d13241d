#include "collective/own_part.hpp"

#include "writebehind/write_behind.hpp"

namespace gpuio {

void OwnPart::prepare(Party& party, bool can_end_later, bool at_once) {
  attempt(party.failure, [&] {
    if (!party.job || party.job->all().stored() == 0) return;
    Job& job = *party.job;
    if (!party.copy) wait_for_backlog(party.file, job);
    Manner manner;
    manner.nonblocking = manner.among_peers = true;
    manner.can_end_later = can_end_later;
    manner.deferred = party.copy != nullptr;
    route_ = route_for(party.file, job, manner);
    if (!party.copy) fences_ = take_fences(party.file, job);
    if (at_once && (!route_.background || party.is_wide() || !job.places().ascending()))
      start(party);
  });
}

void OwnPart::defer(Party& party, bool can_end_later) {
  std::optional<Started> started;
  attempt(party.failure, [&] {
    Manner manner;
    manner.nonblocking = manner.among_peers = true;
    manner.can_end_later = can_end_later;
    started = gpuio::defer(party.file, *party.job, manner);
  });
  if (!started) return;
  moved_ = started->moved;
  transfer_ = started->later;
  // The collective's own request tells of a failed copy.
  if (transfer_) transfer_->claim_report();
  party.job.reset();
}

void OwnPart::start(Party& party) {
  attempt(party.failure, [&] {
    if (!party.job || party.job->all().stored() == 0) return;
    if (route_.background) {
      transfer_ = std::make_shared<BackgroundTransfer>(party.file, std::move(*party.job), route_,
                                                       std::move(fences_));
      return Engine::submit(transfer_);
    }
    for (const auto& fence : fences_) fence->wait();
    moved_ = run_alone(party.file, *party.job, route_);
  });
  fences_.clear();
  party.job.reset();
}

bool OwnPart::finished(Party& party) {
  if (!transfer_) return true;
  if (!transfer_->finished()) return false;
  moved_ = transfer_->outcome().moved;
  attempt(party.failure, [&] {
    if (transfer_->outcome().failure) throw Failure(*transfer_->outcome().failure);
  });
  transfer_.reset();
  return true;
}

}  // namespace gpuio
